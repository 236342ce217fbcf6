package apply

import (
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
)

const (
	// absencePatience is how long a `get` may miss its object before the revision is refused. A spec that was
	// uploaded at the same time needs a moment to pass its gate, and reads need one to show what it has made.
	absencePatience = timing.ReadLag
	absencePoll     = absencePatience / 3
)

// awaitsAbsent reports whether the next revision is to be planned again, in case what it gets turns up.
func (g *Gate) awaitsAbsent(plan *planner.Plan) bool {
	absence, next := &g.Head.Links.Absence, g.Head.Next
	if !plan.OnlyAbsent() || !next.Open() {
		*absence = state.Absence{}
		return false
	}
	if absence.Revision != next.Number {
		*absence = state.Absence{Revision: next.Number, Since: time.Now()}
	}
	if time.Since(absence.Since) >= absencePatience {
		*absence = state.Absence{}
		return false
	}
	g.Revisions.Replan("looking again: " + g.Snapshots.Explain(plan.Refusals...))
	g.Requeue.WorkAt(time.Now().Add(absencePoll))
	return true
}
