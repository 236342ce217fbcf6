package kinds_test

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/sample"
)

// scenario is one thing that a person asks for. Nobody acts after that.
type scenario struct {
	prepare, ask func(*world)
	ends         status.Phase
	// sparesClouds is set if it takes no write to a cloud.
	sparesClouds bool
	// racing is set if the end depends on how long the worker stays away.
	racing bool
	// resends names a write whose failure looks like its never having been sent.
	resends string
}

// restart is how a dead worker comes back.
type restart string

const (
	// inLambda, the wake-up comes again once the lease has run out. By then the clouds have finished.
	inLambda restart = "after its lease"
	// atOnce is `specdrop run`, started again while the clouds are still at work.
	atOnce restart = "at once"
)

// tally counts the moments before and after each effect, and the runs that cover them.
type tally struct{ scenarios, points, runs atomic.Int64 }

func TestACrashAtAnyPointEndsLikeNoCrash(t *testing.T) {
	var count tally
	usual := debug.SetGCPercent(1000) // Thousands of small worlds come and go.
	t.Cleanup(func() {
		debug.SetGCPercent(usual)
		t.Logf("%d scenarios have %d crash points, covered by %d restarts", count.scenarios.Load(), count.points.Load(), count.runs.Load())
	})
	scenarios := kindScenarios(t)
	maps.Copy(scenarios, otherScenarios)
	maps.Copy(scenarios, alarmScenarios)
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.crashEverywhere(t, &count)
		})
	}
}

// crashEverywhere runs the scenario once, and then restarts from each state that the run passed through.
// That covers a crash before and after every effect, as nothing that outlives the worker changes between two that last.
func (s scenario) crashEverywhere(t *testing.T, count *tally) {
	t.Helper()
	entries, asked, want := s.runUndisturbed(t)
	count.scenarios.Add(1)
	count.points.Add(2 * int64(len(entries)-asked))
	for i, play := asked, 0; i < len(entries) && !t.Failed(); i++ {
		for _, how := range s.restartsAfter(entries[i]) {
			if play++; !sample.Has(t, play) {
				continue
			}
			count.runs.Add(1)
			s.inWorld(t, func(w *journalledWorld) {
				expect.NoError(w.T, effects.Repeat(w.T.Context(), entries[:i+1], w.target))
				if how == atOnce {
					w.Engine.SoleProcess = true
					w.Wake(w.Spec)
				}
				crash := fmt.Sprintf("a worker that died after %v, and came back %s,", lasting(entries[asked:i+1]), how)
				got := w.finish()
				if diff := w.differences(want.state, got.state); diff != "" {
					w.T.Errorf("%s ended otherwise (-undisturbed +crashed):\n%s", crash, diff)
				}
				if got.toldEarly && !want.toldEarly {
					w.T.Errorf("%s told of the end while a cloud was still at work", crash)
				}
			})
		}
	}
}

func (s scenario) restartsAfter(last effects.Entry) []restart {
	switch {
	case !last.Lasting, last.Kind == effects.Acknowledge: // After that, no worker runs.
		return nil
	case s.racing:
		return []restart{atOnce}
	case last.Kind == effects.CloudCall:
		return []restart{inLambda, atOnce}
	}
	return []restart{inLambda}
}

// runUndisturbed gives the run's effects, how many of them came before the worker's, and how it ended.
func (s scenario) runUndisturbed(t *testing.T) (entries []effects.Entry, asked int, end ending) {
	t.Helper()
	s.inWorld(t, func(w *journalledWorld) {
		s.prepare(w.world)
		s.ask(w.world)
		asked = len(w.journal.Entries())
		end = w.finish()
		entries = w.journal.Entries()
		w.Expect(w.Spec, s.ends, "")
		expect.Equivalent(w.T, "the clouds were written to", !s.sparesClouds, len(cloudWrites(entries[asked:])) > 0)
	})
	return entries, asked, end
}

func lasting(entries []effects.Entry) []effects.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e effects.Entry) bool { return !e.Lasting })
}

type journalledWorld struct {
	*world
	scenario
	journal *effects.Journal
	target  effects.Target
}

func (s scenario) inWorld(t *testing.T, test func(*journalledWorld)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, expect.Must(sandbox.New(sandbox.Options{}))) // Short rolls: one poll is like the next.
		journal := effects.NewJournal(w.Clouds)
		gate := effects.Gate(journal.Note)
		w.Services.Platform = gate.Platform(w.Services.Platform)
		w.Transport = gate.Transport(w.Transport)
		w.Restart()
		target := effects.Target{Platform: w.Services.Platform, Clouds: w.Transport}
		test(&journalledWorld{w, s, journal, target})
	})
}
