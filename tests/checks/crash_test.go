package checks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

// ending is what a crash must not change.
type ending struct {
	Phase status.Phase
	Runs  []string
	// IDs counts, by function, the different ids that it was asked with.
	IDs   map[string]int
	Rolls int
}

func (w world) ending(t target) ending {
	w.Work(time.Hour)
	end := ending{Phase: w.Status(web).Phase, Runs: t.runs(w.Clouds), IDs: map[string]int{}, Rolls: w.calls("StartRoll")}
	for _, function := range []string{"migrate", "smoke"} {
		var ids []string
		for _, question := range w.questions(function) {
			ids = append(ids, question.ID)
		}
		end.IDs[function] = len(slices.Compact(ids))
	}
	return end
}

func TestACrashAtAnyPointChangesNoVerdictAndNoID(t *testing.T) {
	t.Parallel()
	once, twice := map[string]int{"migrate": 1, "smoke": 1}, map[string]int{"migrate": 2, "smoke": 2} // For the create, and for a roll.
	first, second := []string{"ami-1", "ami-1"}, []string{"ami-2", "ami-2"}
	create := func(w world, text string) { w.Drop(web, text) }
	release := func(build string) func(world, string) {
		return func(w world, text string) {
			w.DropAndSettle(web, text)
			w.Drop(web, strings.Replace(text, "ami-1", build, 1))
		}
	}
	rollAgain := func(w world, text string) {
		w.DropAndSettle(web, text)
		w.Submit(roll)
	}
	for name, c := range map[string]struct {
		target  target
		rollout string
		ask     func(w world, text string)
		want    ending
	}{
		"a create":  {elastigroup, checks(before, after), create, ending{status.Ready, first, once, 0}},
		"a pass":    {elastigroup, checks(before, after), release("ami-2"), ending{status.Ready, second, twice, 1}},
		"a failure": {elastigroup, checks(before, after, latency), release("ami-failing"), ending{status.RolledBack, first, twice, 2}},
		"a command": {elastigroup, checks(before, after), rollAgain, ending{status.Ready, first, twice, 1}},
		"in place":  {targets["Deployment Manager"], checks(before, after), release("ami-2"), ending{status.Ready, []string{"ami-2"}, twice, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var entries []effects.Entry
			var asked int
			journalled(t, func(w world, journal *effects.Journal) {
				c.ask(w, c.target.spec(c.rollout, unattended))
				asked = len(journal.Entries())
				expect.Same(w.T, "an undisturbed run", c.want, w.ending(c.target))
				entries = journal.Entries()
			})
			points := 0
			for i := asked; i < len(entries) && !t.Failed(); i++ {
				if !entries[i].Lasting || entries[i].Kind == effects.Acknowledge {
					continue
				}
				points++
				journalled(t, func(w world, _ *effects.Journal) {
					expect.NoError(w.T, effects.Repeat(w.T.Context(), entries[:i+1], effects.Target{Platform: w.Services.Platform, Clouds: w.Transport}))
					expect.Same(w.T, fmt.Sprintf("after a crash at effect %d, %v", i, entries[i]), c.want, w.ending(c.target))
				})
			}
			t.Logf("%d crash points", points)
			expect.Same(t, "there are crash points", true, points > 0)
		})
	}
}

// journalled runs a scenario in a world that notes all that outlives its worker.
func journalled(t *testing.T, scenario func(world, *effects.Journal)) {
	t.Helper()
	enginetest.Run(t, pace, func(w *enginetest.World) {
		journal := effects.NewJournal(w.Clouds)
		gate := effects.Gate(journal.Note)
		w.Services.Platform, w.Transport = gate.Platform(w.Services.Platform), gate.Transport(w.Transport)
		w.Restart()
		scenario(world{w}, journal)
	})
}
