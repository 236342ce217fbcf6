package spot_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestNamesThatAreAskedAboutAtOnceShareOneList(t *testing.T) {
	for name, c := range map[string]struct {
		last         string
		refused      bool
		lists, found int
	}{
		"all are free":        {last: "free", lists: 1},
		"one is taken":        {last: "web", lists: 2, found: 1},
		"the list is refused": {last: "web", refused: true, lists: 10, found: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				box := expect.Must(sandbox.New(sandbox.Options{Latency: time.Second}))
				spot := cloud{box, kindOver(box.Client().Transport), t}
				spot.create(group(""))
				box.ResetCalls()
				if c.refused {
					box.Inject(sandbox.Fault{Operation: "ListGroups", Kind: sandbox.Refuse, Times: 1})
				}
				var asking sync.WaitGroup
				ask := func(name string) ([]resource.Live, error) {
					return spot.Observe(t.Context(), resource.Query{Place: home, Names: []string{name}})
				}
				for i := range 9 {
					asking.Go(func() {
						_, err := ask(fmt.Sprint("new-", i))
						expect.Same(t, "it failed", c.refused && i == 0, err != nil)
					})
					synctest.Wait()
				}
				expect.Same(t, "found", c.found, len(expect.Must(ask(c.last))))
				asking.Wait()
				expect.Same(t, "lists", c.lists, len(box.Calls()))
			})
		})
	}
}
