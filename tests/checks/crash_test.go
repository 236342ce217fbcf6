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
	twice := map[string]int{"migrate": 2, "smoke": 2} // For the create, and for the roll.
	for name, c := range map[string]struct {
		target  target
		rollout string
		build   string
		want    ending
	}{
		"a pass":    {elastigroup, checks(before, after), "ami-2", ending{status.Ready, []string{"ami-2", "ami-2"}, twice, 1}},
		"a failure": {elastigroup, checks(before, after, latency), "ami-failing", ending{status.RolledBack, []string{"ami-1", "ami-1"}, twice, 2}},
		"in place":  {targets["Deployment Manager"], checks(before, after), "ami-2", ending{status.Ready, []string{"ami-2"}, twice, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var entries []effects.Entry
			var uploaded int
			journalled(t, func(w world, journal *effects.Journal) {
				text := c.target.spec(c.rollout, unattended)
				w.DropAndSettle(web, text)
				w.Drop(web, strings.Replace(text, "ami-1", c.build, 1))
				uploaded = len(journal.Entries())
				expect.Same(w.T, "an undisturbed run", c.want, w.ending(c.target))
				entries = journal.Entries()
			})
			for i := uploaded; i < len(entries) && !t.Failed(); i++ {
				if !entries[i].Lasting || entries[i].Kind == effects.Acknowledge {
					continue
				}
				journalled(t, func(w world, _ *effects.Journal) {
					expect.NoError(w.T, effects.Repeat(w.T.Context(), entries[:i+1], effects.Target{Platform: w.Services.Platform, Clouds: w.Transport}))
					expect.Same(w.T, fmt.Sprintf("after a crash at effect %d, %v", i, entries[i]), c.want, w.ending(c.target))
				})
			}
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
