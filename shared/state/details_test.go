package state_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestOutlinesAreKeptForTheLastRevisionsAsFarAsTheyFit(t *testing.T) {
	const name = "web.yaml"
	services := memory.New()
	store := state.New(services.Store, services.Blobs)
	lease := expect.Must(store.ReadLease(t.Context(), name))
	expect.NoError(t, lease.Take(t.Context(), "test", time.Now().Add(time.Hour)))
	stored := expect.Must(lease.Load(t.Context()))
	keep := func(revision int, script string) *status.Outline {
		properties := map[string]json.RawMessage{"userData": expect.Must(json.Marshal(script))}
		stored.KeepOutline(status.Outline{Revision: revision, Resources: map[string]status.OutlinedResource{"fleet": {Type: "a:b:C", Properties: properties}}})
		expect.NoError(t, stored.Save(t.Context()))
		return expect.Must(store.Outline(t.Context(), name, revision))
	}

	repetitive := keep(1, strings.Repeat("a", 1<<20))
	expect.Same(t, "the length of what compresses well", 1<<20+len(`""`), len(repetitive.Resources["fleet"].Properties["userData"]))

	var noise strings.Builder
	for noise.Len() < 2*platform.MaxItemBytes {
		noise.WriteString(rand.Text())
	}
	tooLarge := keep(2, noise.String())
	expect.Same(t, "partial", true, tooLarge.Partial)
	expect.Same(t, "what is left", status.OutlinedResource{Type: "a:b:C"}, tooLarge.Resources["fleet"])

	keep(1+state.KeptOutlines, "")
	_, err := store.Outline(t.Context(), name, 1)
	expect.Same(t, "the oldest has gone", true, errors.Is(err, platform.ErrNotFound))
	expect.Must(store.Outline(t.Context(), name, 2))
	expect.Same(t, "events", 0, len(expect.Must(store.History(t.Context(), name, 0, 10))))
}

func TestARevisionWithoutAnOutlineLeavesNoOldOneBehind(t *testing.T) {
	services := memory.New()
	lease := expect.Must(state.New(services.Store, services.Blobs).ReadLease(t.Context(), "web.yaml"))
	expect.NoError(t, lease.Take(t.Context(), "test", time.Now().Add(time.Hour)))
	stored := expect.Must(lease.Load(t.Context()))
	for revision := 1; revision < 10*state.KeptOutlines; revision += 3 {
		stored.KeepOutline(status.Outline{Revision: revision})
		expect.NoError(t, stored.Save(t.Context()))
	}
	outlines := expect.Must(services.Store.List(t.Context(), platform.Range{Partition: "history#web.yaml#details"}))
	expect.Same(t, "outlines", state.KeptOutlines/3+1, len(outlines))
}
