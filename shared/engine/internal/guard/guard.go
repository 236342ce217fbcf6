// Package guard holds the rules that keep a change from going ahead: approvals, freezes and pauses. It changes nothing.
//
// A new guard belongs here. One that a person lifts by approving a plan is a Permit, which the planner
// attaches to a decision. One that ends by itself or by a command is a case in Hold, which the gate,
// the applier and the jobs all ask. One that has to read a cloud, as alarms do, belongs in executor.Watch.
package guard

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/timetable"
)

// Of gives the guards that a spec's policy sets.
func Of(s *spec.Spec) *state.Guards {
	guards := &state.Guards{Approval: string(s.Policy.Approval)}
	if automation := s.Automation(); automation != nil {
		guards.Automation = state.Digest(automation)
	}
	for _, w := range s.Policy.Freeze {
		guards.Freeze = append(guards.Freeze, state.Window{Cron: w.Cron, Duration: w.Duration, Dates: w.Dates, TimeZone: w.TimeZone})
	}
	return guards
}

func windowsOf(guards *state.Guards) (windows []timetable.Window) {
	for _, w := range guards.Freeze {
		windows = append(windows, timetable.Window{Cron: w.Cron, Duration: w.Duration, Dates: w.Dates, TimeZone: w.TimeZone})
	}
	return windows
}

// ApprovalIs reports whether there are guards, and they have that approval mode.
func ApprovalIs(guards *state.Guards, mode spec.Approval) bool {
	return guards != nil && spec.Approval(guards.Approval) == mode
}

// Lowered gives a sentence for each way in which after guards less than before, which may be nil.
// The sentences are stored as the tokens of permits, so they must not change.
func Lowered(before, after *state.Guards) []string {
	if before == nil {
		return nil
	}
	var ways []string
	modes := []spec.Approval{spec.ApprovalNever, spec.ApprovalDestructive, spec.ApprovalAlways}
	if slices.Index(modes, spec.Approval(after.Approval)) < slices.Index(modes, spec.Approval(before.Approval)) {
		ways = append(ways, fmt.Sprintf("approval goes from %s to %s", before.Approval, after.Approval))
	}
	for _, old := range windowsOf(before) {
		for _, dates := range old.DatesLostIn(windowsOf(after), time.Now()) {
			ways = append(ways, fmt.Sprintf("the freeze on %s is shortened, moved or removed", dates))
		}
		covers := func(w state.Window) bool {
			return w.Cron == old.Cron && w.TimeZone == old.TimeZone && w.Duration >= old.Duration
		}
		if old.Cron != "" && !slices.ContainsFunc(after.Freeze, covers) {
			ways = append(ways, fmt.Sprintf("the freeze of %s at %q is shortened, moved or removed", old.Duration, old.Cron))
		}
	}
	return ways
}

// Hold is what keeps a revision from starting work now, or nil. It asks for a reconcile at the hold's end.
// A change that no revision makes, such as a commanded roll, passes an empty revision.
func Hold(head *state.Head, revision *state.Revision, requeue *timing.Requeue) *status.Condition {
	switch {
	case revision.Mode() == state.Rollback:
		return nil
	case head.Paused():
		message := "the spec is paused until it is resumed"
		if until := head.Pause.Until; !until.IsZero() {
			message = "the spec is paused until " + wording.Time(until)
			requeue.IdleUntil(until)
		}
		return &status.Condition{Phase: status.Waiting, Reason: status.Paused, Message: message}
	case head.Guards == nil || slices.Contains(revision.Overrides, command.Freeze):
		return nil
	}
	until, frozen := timetable.Frozen(windowsOf(head.Guards), time.Now())
	if !frozen {
		return nil
	}
	requeue.IdleUntil(until)
	return &status.Condition{Phase: status.Waiting, Reason: status.ForFreeze, Message: "changes are frozen until " + wording.Time(until)}
}

// IgnoresAlarms reports whether the revision's rolls go on while their alarms fire: it is a rollback, or an urgent fix.
func IgnoresAlarms(revision *state.Revision) bool {
	return revision.Mode() == state.Rollback || slices.Contains(revision.Overrides, command.Alarms)
}
