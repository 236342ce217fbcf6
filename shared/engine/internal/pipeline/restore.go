package pipeline

import (
	"context"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// restore takes one member back to its stage's last good release.
type restore struct {
	board
	members Members
	stage   *state.Stage
	// good is nil if the stage has none.
	good *state.Release
}

// target is the last good release's values, or for a member that never had that one, those that it had before its first.
func (r restore) target(enrolment *state.Enrolment) state.SetValues {
	target := overlay(enrolment.Original)
	// A member may have had a release before its first, under another name.
	inherited := slices.ContainsFunc(r.Releases, func(release *state.Release) bool {
		return release.Number < enrolment.First && release.End == state.Rejected && carries(target, release.Values)
	})
	if r.good != nil && (r.good.Number >= enrolment.First || inherited) {
		target = overlay(target, r.good.Values)
	}
	for key := range target {
		if !slices.Contains(r.file.Values, key) {
			delete(target, key)
		}
	}
	return target
}

// unwanted reports whether values are those of a release that came after the last good one.
func (r restore) unwanted(values, target state.SetValues) bool {
	return !carries(values, target) && slices.ContainsFunc(r.Releases, func(release *state.Release) bool {
		return (r.good == nil || release.Number > r.good.Number) && carries(values, release.Values)
	})
}

// follow prefers `rollback`, which stops a roll and is held up by no freeze or alarm. Where that would undo
// someone's edit too, it sets the earlier values instead, and the member's own approval, pause and freeze hold.
func (r restore) follow(ctx context.Context, m *state.Member, s sight) (move, error) {
	enrolment, head := r.Enrolled[m.Spec], &s.Head
	target, inForce := r.target(enrolment), head.InForce
	given := r.unwanted(s.given(), target)
	running := inForce != nil && r.unwanted(inForce.Values, target)
	m.Step = state.MemberMoving
	switch undo := r.undo(s, target); {
	case s.gone():
		showGone(m)
	case enrolment.First == 0:
		showDone(m, "")
	case s.held() && !given:
		s.showHeld(m)
	case refusedSet(m) && given:
		return r.afterRefusal(ctx, m, s, target)
	case (given || running) && undo != nil && !s.held() && len(m.Ordered) == 0:
		return move{send: undo}, nil
	case given && !s.held() && r.hasNothingEarlier(s, enrolment, target):
		showDone(m, "has no earlier revision to return to")
	case given && head.Halt == nil && !slices.Contains(m.Ordered, command.Set):
		return asRollback(setTo(target)), nil
	case head.Next.Open() && running, inForce.Open() && (given || running || inForce.Mode() == state.Rollback || len(m.Ordered) > 0):
		s.mirror(m)
	case given || running || endedBadly(inForce) && (inForce.Restored || len(m.Ordered) > 0 && !r.onlyWithdrew(m, head)):
		show(m, status.Failed, "", "could not be restored: "+s.current().Message, look(m.Spec))
	default:
		showDone(m, "")
	}
	return move{}, nil
}

// onlyWithdrew reports whether the release was taken back before it started, so that the revision in force is none of the pipeline's doing.
func (r restore) onlyWithdrew(m *state.Member, head *state.Head) bool {
	withdrawn := head.Next != nil && head.Next.Phase == status.Cancelled && state.IsOrderOf(r.name, head.Next.Cause)
	return withdrawn && slices.Equal(m.Ordered, []command.Action{command.Rollback})
}

func (r restore) afterRefusal(ctx context.Context, m *state.Member, s sight, target state.SetValues) (move, error) {
	next, err := afterRefusal(ctx, r.members, r.stage, m, s, target)
	if next.failure != "" {
		show(m, status.Failed, "", "could not be restored: "+next.failure, look(m.Spec))
	}
	return asRollback(move{send: next.send}), err
}

// asRollback lets a `set` past the member's alarms and checks. The rejected release may be what keeps them from passing.
func asRollback(set move) move {
	if set.send != nil {
		set.send.Override = []command.Guard{command.Alarms, command.Checks}
	}
	return set
}

// hasNothingEarlier is true of a spec that has only ever run unwanted releases, as when it needed the first to be valid at all.
func (r restore) hasNothingEarlier(s sight, enrolment *state.Enrolment, target state.SetValues) bool {
	return (r.good == nil || r.good.Number < enrolment.First) &&
		list.All(s.Head.Ready, func(point state.RestorePoint) bool { return r.unwanted(point.Values, target) })
}

// undo is the `rollback` that takes back only what the pipeline has done, or nil if there is none.
func (r restore) undo(s sight, target state.SetValues) *command.Command {
	head := &s.Head
	ours := func(o state.Origin) bool { return state.IsOrderOf(r.name, o.Cause) && r.unwanted(o.Values, target) }
	switch inForce := head.InForce; {
	case inForce != nil && ours(inForce.Origin):
		points := list.Filter(head.Ready, func(point state.RestorePoint) bool { return point.Number < inForce.Number })
		for i, point := range slices.Backward(points) {
			if ours(point.Origin) {
				continue
			}
			if r.unwanted(point.Values, target) && !inForce.Open() { // It is an edit made under another unwanted release, and there is no roll to stop.
				return nil
			}
			if i < len(points)-1 { // Several releases go at once, and the member rolls once.
				return &command.Command{Action: command.Rollback, To: point.Number}
			}
			break
		}
		if len(points) > 0 {
			return &command.Command{Action: command.Rollback, Of: inForce.Cause}
		}
	case head.Next != nil && ours(head.Next.Origin) && inForce != nil:
		return &command.Command{Action: command.Rollback, Of: head.Next.Cause}
	}
	return nil
}
