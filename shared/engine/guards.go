package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/timetable"
)

func guardsOf(s *spec.Spec) *state.Guards {
	guards := &state.Guards{Approval: string(s.Policy.Approval)}
	if automation := s.Automation(); automation != nil {
		guards.Automation = state.Digest(automation)
	}
	for _, w := range s.Policy.Freeze {
		guards.Freeze = append(guards.Freeze, state.Window{Cron: w.Cron, Duration: w.Duration, TimeZone: w.TimeZone})
	}
	return guards
}

func approvesAll(guards *state.Guards) bool {
	return guards != nil && spec.Approval(guards.Approval) == spec.ApprovalAlways
}

// lowered says how after guards less than before, which may be nil.
func lowered(before, after *state.Guards) []string {
	if before == nil {
		return nil
	}
	var ways []string
	modes := []spec.Approval{spec.ApprovalNever, spec.ApprovalDestructive, spec.ApprovalAlways}
	if slices.Index(modes, spec.Approval(after.Approval)) < slices.Index(modes, spec.Approval(before.Approval)) {
		ways = append(ways, fmt.Sprintf("approval goes from %s to %s", before.Approval, after.Approval))
	}
	for _, old := range before.Freeze {
		covers := func(w state.Window) bool {
			return w.Cron == old.Cron && w.TimeZone == old.TimeZone && w.Duration >= old.Duration
		}
		if !slices.ContainsFunc(after.Freeze, covers) {
			ways = append(ways, fmt.Sprintf("the freeze of %s at %q is shortened, moved or removed", old.Duration, old.Cron))
		}
	}
	return ways
}

func (p *pass) paused() bool {
	pause := p.head.Pause
	return pause != nil && (pause.Until.IsZero() || time.Now().Before(pause.Until))
}

// hold is what keeps a revision from starting work now, or nil. It asks for a pass at the hold's end.
func (p *pass) hold(revision *state.Revision) *status.Standing {
	if revision.RollingBack() {
		return nil
	}
	if p.paused() {
		message := "the spec is paused until it is resumed"
		if until := p.head.Pause.Until; !until.IsZero() {
			message = "the spec is paused until " + timeText(until)
			p.alarm.idleUntil(until)
		}
		return &status.Standing{Phase: status.Waiting, Reason: status.Paused, Message: message}
	}
	if p.head.Guards == nil || slices.Contains(revision.Overrides, command.Freeze) {
		return nil
	}
	var windows []timetable.Window
	for _, w := range p.head.Guards.Freeze {
		windows = append(windows, timetable.Window{Cron: w.Cron, Duration: w.Duration, TimeZone: w.TimeZone})
	}
	until, frozen := timetable.Frozen(windows, time.Now())
	if !frozen {
		return nil
	}
	p.alarm.idleUntil(until)
	return &status.Standing{Phase: status.Waiting, Reason: status.ForFreeze, Message: "changes are frozen until " + timeText(until)}
}

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }
