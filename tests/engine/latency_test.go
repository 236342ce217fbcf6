package engine_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/latency"
)

func TestAnUploadReachesTheCloudInNineRoundTrips(t *testing.T) {
	for name, requests := range map[string][]int{"web.yaml": {20, 16}, "shop/eu/web.yaml": {24, 20}} {
		synctest.Test(t, func(t *testing.T) {
			stack := expect.Must(latency.NewStack())
			for i, image := range []string{"ami-1", "ami-2"} {
				trace := expect.Must(stack.Upload(t.Context(), name, latency.Fleet(image)))
				if trace.Took != 9*latency.RoundTrip || len(trace.Requests) != requests[i] {
					t.Errorf("upload %d of %s should take 9 round trips and %d requests:\n%s", i+1, name, requests[i], trace)
				}
			}
		})
	}
}

func TestASlowFirstCallDoesNotHoldBackTheStatusOrTheResults(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Write {
				expect.Same(w.T, "results before the call", 0, len(w.Services.Notices()))
				time.Sleep(200 * time.Millisecond)
				expect.Same(w.T, "the phase during the call", status.Applying, w.Status(web).Phase)
				expect.Same(w.T, "results during the call", 1, len(w.Services.Notices()))
			}
			return nil
		})
		w.Apply(specOf(app("app")))
		expect.Same(w.T, "history", []string{"1 applying", "1 ready"}, w.Phases(web))
		expect.Same(w.T, "results", 2, len(w.Services.Notices()))
	})
}

func TestASlowTopicHoldsUpNoCallAndKeepsTheOrderOfResults(t *testing.T) {
	inWorld(t, func(w *world) {
		slow := effects.Gate(func(e effects.Effect, do func() error) error {
			if e.Kind == effects.Notice && len(w.Services.Notices()) == 0 {
				time.Sleep(10 * time.Second)
				expect.Same(w.T, "writes meanwhile", []string{"CreateApplication", "CreateDeploymentGroup"}, w.Writes())
			}
			return do()
		})
		w.Services.Platform = slow.Platform(w.Services.Platform)
		w.Restart()
		w.Intercept(func(sandbox.Call) *enginetest.Answer { time.Sleep(time.Second); return nil })
		w.Apply(specOf(app("app"), deployGroup("group")))
		var phases []string
		for _, notice := range w.Services.Notices() {
			phases = append(phases, notice.Attributes["phase"])
		}
		expect.Same(w.T, "results", []string{"applying", "ready"}, phases)
	})
}

func TestAnAdmittedRevisionIsReportedEvenIfItsTurnThenFails(t *testing.T) {
	inWorld(t, func(w *world) {
		errDown := errors.New("the store is down")
		intent := func(op platform.Op) bool { return op.Key.Sort == "owner" }
		failing := effects.Gate(func(e effects.Effect, do func() error) error {
			if slices.ContainsFunc(e.Ops, intent) {
				return errDown
			}
			return do()
		})
		w.Services.Platform = failing.Platform(w.Services.Platform)
		w.Restart()
		w.Drop(web, specOf(app("app")))
		expect.Same(w.T, "the turn failed", true, errors.Is(w.Engine.Advance(w.T.Context(), wake.Up{Spec: web}), errDown))
		w.Expect(web, status.Applying, "")
		w.ExpectWrites()
	})
}

func TestANameThatIsTakenAfterItsClaimWasReadAheadIsWaitedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		const rival = "shop/rival.yaml"
		w.Drop(rival, specOf(app("app")))
		w.LoseMessages()
		var first sync.Once
		w.Intercept(func(sandbox.Call) *enginetest.Answer {
			overtake := false
			if first.Do(func() { overtake = true }); overtake {
				expect.NoError(w.T, w.NewEngine().Advance(w.T.Context(), wake.Up{Spec: rival}))
			}
			return nil
		})
		w.Drop(web, specOf(app("app")))
		w.Wait(time.Minute)
		w.Expect(rival, status.Ready, "")
		w.Expect(web, status.Waiting, `belongs to the spec "shop/rival.yaml"`)
	})
}
