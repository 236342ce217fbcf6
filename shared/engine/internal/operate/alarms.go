package operate

import (
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// FollowCopies starts a repair if a blue/green deployment outside any revision has left alarms on a group that no longer
// serves, and reports whether it did. It does so whatever policy.drift says, as the group that serves would otherwise not scale.
func (d Drift) FollowCopies() bool {
	head := &d.Stored.Head
	if head.InForce == nil || !d.atRest() || head.StageOf(head.InForce) != state.Complete {
		return false
	}
	var changes []status.Change
	for _, r := range d.Copies.AlarmsLeftBehind() {
		changes = append(changes, planner.ChangeTo(r, status.Update, "a copy of its group serves now"))
	}
	if len(changes) > 0 {
		d.Revisions.Repair(changes)
	}
	return len(changes) > 0
}
