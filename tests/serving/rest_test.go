package serving_test

import (
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

// restThroughCollections leaves the spec alone for longer than its lease is remembered, and has two collections made.
func (w world) restThroughCollections() {
	w.T.Helper()
	w.Clouds.ResetCalls()
	w.Sweep()
	for range 2 {
		w.Wait(10 * 24 * time.Hour)
		w.Sweep()
	}
	w.ExpectWrites()
}

func TestALostUploadAndARollbackWorkAfterAnyOperationAndALongRest(t *testing.T) {
	t.Parallel()
	release := func(key string) string { return shop{Release: key, BlueGreen: "TERMINATE"}.String() }
	for name, c := range map[string]struct {
		operate       func(world)
		size, serving string
	}{
		"a switch":   {func(world) {}, "2", "2.zip"},
		"a rollback": {func(w world) { w.Do(rollback) }, "2", "1.zip"},
		"a scale":    {func(w world) { w.Do(scaleTo(5)) }, "5", "2.zip"},
		"a refused call": {func(w world) {
			w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Forbidden)
			w.Submit(scaleTo(5))
			w.Settle()
		}, "5", "2.zip"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(release("1.zip"))
				w.Apply(release("2.zip"))
				c.operate(w)
				w.restThroughCollections()
				w.expectFleets(c.size + " ami-1 " + c.serving)

				w.PutSilently(layout.SpecKey(web), release("3.zip"))
				w.Sweep()
				w.Settle()
				w.restThroughCollections()
				w.Expect(web, status.Ready, "")
				w.expectFleets(c.size + " ami-1 3.zip")

				w.Submit(rollback)
				w.LoseMessages()
				w.Sweep()
				w.expectFleets(c.size + " ami-1 " + c.serving)
				expect.Same(t, "warnings", 0, len(w.Expect(web, status.RolledBack, "").Warnings))
			})
		})
	}
}
