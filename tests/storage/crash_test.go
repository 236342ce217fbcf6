package storage_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
)

var errCrashed = errors.New("the process has died")

// crashAt lets a collection of garbage, a deleted spec and a move die before or after its numbered effect. It reports whether there was one.
func crashAt(t *testing.T, point int, after bool) (crashed bool) {
	t.Helper()
	const gone = "gone.yaml"
	inWorld(t, func(w *world) {
		last := w.makeAndDelete(gone)
		time.Sleep(timing.KeepDeleted)
		w.revise(1, 2)
		w.move(layout.Move{ID: "1", From: web, To: renamed}, version("shop", 2))
		time.Sleep(2 * timing.Skew)

		count := 0
		dying := effects.Gate(func(_ effects.Effect, do func() error) error {
			if count++; count < point {
				return do()
			}
			if count == point && after {
				expect.NoError(t, do())
			}
			crashed = true
			return errCrashed
		}).Platform(w.plain)
		for range 2 {
			if err := w.collectOn(dying); err != nil && !errors.Is(err, errCrashed) {
				t.Fatal(err)
			}
			time.Sleep(timing.Settle)
		}
		w.expectWhole(renamed)
		w.LoseMessages()

		w.nextDay()
		w.nextDay()
		expect.Same(t, "blobs", 2, w.blobs())
		expect.Equivalent(t, "what is left of the deleted spec", nil, w.traces(gone))
		w.expectRollback(renamed, 1)
		w.DropAndSettle(gone, version("back", 1))
		expect.Same(t, "the revision of its successor", last.Revision+1, w.Expect(gone, status.Ready, "").Revision)
	})
	return crashed
}

func TestACollectionSurvivesACrashAtEachStep(t *testing.T) {
	t.Parallel()
	const fewestSteps = 14
	point := 1
	for crashed := true; crashed; point++ {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprint("step ", point, ", after: ", after), func(t *testing.T) { crashed = crashAt(t, point, after) })
		}
		if t.Failed() {
			return
		}
	}
	if point < fewestSteps {
		t.Errorf("a collection has only %d steps", point)
	}
}
