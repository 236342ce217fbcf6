package pipeline

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// forward takes one member to its stage's release.
type forward struct {
	board
	members Members
	stage   *state.Stage
	release *state.Release
}

// move is what a look at a member comes to: a command to send it, the reason why it has failed, or neither.
type move struct {
	send    *command.Command
	failure string
}

func setTo(values state.SetValues) move {
	return move{send: &command.Command{Action: command.Set, Values: overlay(values)}}
}

// start is for a member whose turn has come. One that is held is sent the release too, and has it when the hold ends.
func (f forward) start(ctx context.Context, m *state.Member, s sight) (move, error) {
	m.Step = state.MemberMoving
	if !s.Head.Seen() { // It would not take a command yet.
		names, err := f.members.under(ctx, m.Spec)
		if s.mirror(m); err == nil && !slices.Contains(names, m.Spec) {
			showGone(m)
		}
		return move{}, nil
	}
	enrolment, given := f.Enrolled[m.Spec], s.given()
	if enrolment.First == 0 {
		enrolment.First = f.release.Number
	}
	enrolment.Original = overlay(enrolment.Original)
	for key := range f.release.Values {
		if _, known := enrolment.Original[key]; !known {
			enrolment.Original[key], _ = json.Marshal(given[key]) // No value comes out as null.
		}
	}
	m.Revision = s.Head.Revisions
	return setTo(f.release.Values), nil
}

// follow is for a member that has had its turn, and has no command outstanding.
func (f forward) follow(ctx context.Context, m *state.Member, s sight) (move, error) {
	values, newest := f.release.Values, s.Head.Newest()
	inForce := s.Head.InForce
	m.Begun = m.Begun || inForce != nil && carries(inForce.Values, values)
	switch {
	case s.gone() && !s.uploadedAgain(ctx, f.members):
		showGone(m)
	case len(m.Ordered) == 0 && len(values) > 0:
		return f.start(ctx, m, s)
	case refusedSet(m):
		return afterRefusal(ctx, f.members, f.stage, m, s, values)
	case s.held():
		s.showHeld(m)
	case s.runs(values):
		m.Step, m.Revision = state.MemberDone, s.lastStarted()
		show(m, status.Ready, "", "", nil)
	case !carries(s.Head.Values, values):
		return move{failure: s.whyLost()}, nil
	case f.release.Retries > 0 && !slices.Contains(m.Ordered, command.Retry) && remembersFailure(&s.Head, m):
		// A person has asked for another try.
		return move{send: &command.Command{Action: command.Retry}}, nil
	case endedBadly(newest) && (!inForce.Open() || !carries(inForce.Values, values)):
		return move{failure: s.trouble()}, nil
	default:
		s.mirror(m)
	}
	return move{}, nil
}

// remembersFailure reports whether what stops a member is an earlier try of the release, and not something that has happened in this one.
func remembersFailure(head *state.Head, m *state.Member) bool {
	newest := head.Newest()
	return newest.Reason == status.Rejected || endedBadly(newest) && (newest.Number <= m.Revision || newest == head.Next && newest.Phase == status.Failed)
}

// uploadedAgain reports whether a spec that was last seen deleted has a file again, which the worker has yet to read.
func (s sight) uploadedAgain(ctx context.Context, members Members) bool {
	names, err := members.under(ctx, s.Name)
	return err != nil || slices.Contains(names, s.Name)
}

// whyLost is for a member whose values are no longer the release's.
func (s sight) whyLost() string {
	if newest := s.Head.Newest(); endedBadly(newest) || newest != nil && newest.RollbackCause != "" {
		return s.trouble()
	}
	if s.Head.Halt != nil {
		return rollbackAsked
	}
	return "the release's values have been taken from it"
}

// afterRefusal finds out why a member refused values. Only values that make a valid spec invalid are a failure.
// A bad upload, or a look-up that gets no answer, is waited for.
func afterRefusal(ctx context.Context, members Members, stage *state.Stage, m *state.Member, s sight, values state.SetValues) (move, error) {
	_, reader, err := members.Enter(ctx, s.Spec)
	if err != nil {
		return move{}, err
	}
	with, err := reader.Read(ctx, overlay(s.Head.Values, values))
	if err != nil {
		return move{}, err
	}
	takes := func(key string) bool {
		return slices.Contains(with.Spec.ConfigKeys, key) || string(values[key]) == "null"
	}
	// Each refusal is an event, so a member that goes on refusing is asked only once a minute.
	if with.Spec != nil && list.All(keysOf(values), takes) && time.Since(stage.OrderedAt) >= timing.IdlePoll {
		return setTo(values), nil
	}
	if with.Unusable != nil && with.Unusable.Phase == status.Invalid {
		if without, err := reader.Read(ctx, s.Head.Values); err != nil || without.Spec != nil {
			return move{failure: "the spec would not be valid: " + reader.Snapshots.Redact(with.Unusable.Message)}, err
		}
	}
	show(m, status.Waiting, status.ForMember, m.Refusal, look(m.Spec))
	return move{}, nil
}

// stop is for a member of a cancelled release. What it has done stays done.
func (f forward) stop(m *state.Member, s sight) move {
	head, values := &s.Head, f.release.Values
	taking := func(r *state.Revision) bool {
		return r.Open() && r.Mode() == state.Rollout && carries(r.Values, values)
	}
	switch {
	case !taking(head.InForce) && !taking(head.Next):
		m.Step = state.MemberDone
		if show(m, status.Cancelled, "", "", nil); s.runs(values) {
			m.Phase = status.Ready
		}
	case len(m.Ordered) == 0 && !taking(head.InForce) && head.InForce != nil && state.IsOrderOf(f.name, head.Next.Cause):
		// `cancel` would leave it the values, and its next edit would roll them out.
		return move{send: &command.Command{Action: command.Rollback, Of: head.Next.Cause}}
	case len(m.Ordered) == 0 && head.Job == nil && (taking(head.InForce) || !head.InForce.Open()): // `cancel` would end other work first.
		return move{send: &command.Command{Action: command.Cancel}}
	default:
		m.Step = state.MemberMoving
		s.mirror(m)
	}
	return move{}
}
