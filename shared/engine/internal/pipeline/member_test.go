package pipeline

import (
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// released is the origin of a revision that release n made, and edited that of an upload while the member had that release.
func released(n int) state.Origin {
	return state.Origin{Cause: state.OrderID("p.yaml", n), Values: build(n)}
}
func edited(n int) state.Origin { return state.Origin{Values: build(n)} }

// memberAfter has had a ready revision from each origin.
func memberAfter(origins ...state.Origin) sight {
	s := sight{&state.Spec{Name: "dev/api.yaml"}, "p.yaml"}
	for i, origin := range origins {
		s.Head.InForce = &state.Revision{Number: i + 1, Snapshot: "some", Origin: origin, Condition: status.Condition{Phase: status.Ready}}
		s.Head.Ready = append(s.Head.Ready, state.RestorePoint{Number: i + 1, Origin: origin})
		s.Head.Values = origin.Values
	}
	return s
}

func TestAMemberIsDoneOnlyWhenAReadyRevisionCarriesTheRelease(t *testing.T) {
	b := newBoard(3, 0)
	for name, c := range map[string]struct {
		change func(*state.Head)
		step   state.MemberStep
		fails  bool
	}{
		"ready with it": {func(*state.Head) {}, state.MemberDone, false},
		"still rolling": {func(h *state.Head) { h.InForce.Phase = status.Applying }, state.MemberMoving, false},
		"ready with the one before": {func(h *state.Head) {
			h.InForce.Origin, h.Next = released(1), &state.Revision{Snapshot: "next", Origin: released(2), Condition: status.Condition{Phase: status.Waiting}}
		}, state.MemberMoving, false},
		"failed":      {func(h *state.Head) { h.InForce.Phase = status.Failed }, state.MemberMoving, true},
		"rolled back": {func(h *state.Head) { h.InForce.Origin, h.Values = released(1), build(1) }, state.MemberMoving, true},
	} {
		s, m := memberAfter(released(1), released(2)), &state.Member{Step: state.MemberMoving, Ordered: []command.Action{command.Set}}
		c.change(&s.Head)
		next := expect.Must(forward{board: b, stage: b.Stages[0], release: b.newest()}.follow(t.Context(), m, s))
		expect.Same(t, name+": step", c.step, m.Step)
		expect.Same(t, name+": fails", c.fails, next.failure != "")
	}
}

func TestAMemberReturnsByRollbackUnlessThatWouldUndoAnEdit(t *testing.T) {
	b, overrides := newBoard(3, 3, 3), []command.Guard{command.Alarms, command.Checks}
	b.enrolment("dev/api.yaml").First = 1
	for name, c := range map[string]struct {
		member sight
		want   *command.Command
	}{
		"one release":       {memberAfter(released(1), released(2)), &command.Command{Action: command.Rollback, Of: released(2).Cause}},
		"two releases":      {memberAfter(released(1), edited(1), released(2), released(3)), &command.Command{Action: command.Rollback, To: 2}},
		"an edit since":     {memberAfter(released(1), released(2), edited(2)), &command.Command{Action: command.Set, Values: build(1), Override: overrides}},
		"an edit between":   {memberAfter(released(1), released(2), edited(2), released(3)), &command.Command{Action: command.Set, Values: build(1), Override: overrides}},
		"it never had them": {memberAfter(released(1)), nil},
	} {
		next := expect.Must(restore{board: b, good: b.release(1)}.follow(t.Context(), &state.Member{Spec: "dev/api.yaml"}, c.member))
		expect.Same(t, name, c.want, next.send)
	}
}

func TestARefusalFromBeforeAReturnIsPassedOver(t *testing.T) {
	b := newBoard(3, 3)
	b.enrolment("dev/api.yaml").First = 1
	m := &state.Member{Spec: "dev/api.yaml", Refusal: "the spec would not be valid"}
	expect.Must(restore{board: b, good: b.release(1)}.follow(t.Context(), m, memberAfter(released(1))))
	expect.Same(t, "step", state.MemberDone, m.Step)
}

func TestAMemberThatJoinedLaterReturnsToItsOwnValues(t *testing.T) {
	b := newBoard(3, 3)
	r := restore{board: b, good: b.release(1)}
	expect.Same(t, "an old member", build(1), r.target(&state.Enrolment{First: 1, Original: build(77)}))
	expect.Same(t, "a new member", build(77), r.target(&state.Enrolment{First: 2, Original: build(77)}))

	b.enrolment("dev/api.yaml").First = 2
	expect.Same(t, "it answers for release 1", false, soak{board: b, stage: b.Stages[0], release: b.release(1)}.watches(b.Stages[0].Members[0]))
}

func TestWhatIsNotKnownToLeaveInstancesAloneCountsAsARoll(t *testing.T) {
	planned := func(number int, change status.Change) *state.Revision {
		return &state.Revision{Number: number, Plan: &status.Plan{Changes: []status.Change{change}}}
	}
	quiet := status.Change{Action: status.Update}
	for name, c := range map[string]struct {
		head state.Head
		want bool
	}{
		"no revision":         {state.Head{InForce: planned(4, status.Change{Rolls: true})}, false},
		"an update":           {state.Head{InForce: planned(5, quiet)}, false},
		"a roll":              {state.Head{InForce: planned(5, status.Change{Action: status.Update, Rolls: true})}, true},
		"a replacement":       {state.Head{InForce: planned(5, status.Change{Action: status.Replace})}, true},
		"two revisions":       {state.Head{InForce: planned(6, quiet)}, true},
		"one that was undone": {state.Head{InForce: planned(4, quiet), Undone: planned(5, quiet)}, true},
	} {
		expect.Same(t, name, c.want, rolledSince(4, &c.head))
	}
}
