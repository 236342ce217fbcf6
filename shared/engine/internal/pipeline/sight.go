package pipeline

import (
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// sight is a member's stored state, as a pipeline reads it.
type sight struct {
	*state.Spec
	pipeline string
}

func (s sight) gone() bool {
	newest := s.Head.Newest()
	return newest != nil && newest.DeletesSpec() && s.Head.Unusable == nil
}

func (s sight) held() bool { return len(s.HeldKeys(s.pipeline)) > 0 }

// given are the member's values, with those that a hold keeps from it in place of the direct ones.
func (s sight) given() state.SetValues {
	if s.held() {
		return overlay(s.Head.Values, s.Head.DirectSets[s.pipeline].Deferred)
	}
	return s.Head.Values
}

// runs reports whether a ready revision carries the values. A phase alone proves nothing: it may be an earlier revision's.
func (s sight) runs(values state.SetValues) bool {
	inForce := s.Head.InForce
	return inForce != nil && inForce.Phase == status.Ready && carries(inForce.Values, values) && carries(s.Head.Values, values)
}

// current is the revision that says most about what the member is doing, or nil.
func (s sight) current() *state.Revision {
	if head := &s.Head; head.InForce.Open() && (!head.Next.Open() || head.Next.Applying()) {
		return head.InForce
	}
	return s.Head.Newest()
}

func endedBadly(r *state.Revision) bool {
	return r != nil && (r.Phase == status.Failed || r.Phase == status.Invalid || r.Phase == status.Cancelled || r.Phase == status.RolledBack)
}

// maxMemberMessage keeps a large stage's state small.
const maxMemberMessage = 1000

func show(m *state.Member, phase status.Phase, reason status.Reason, message string, next *status.Step) {
	m.Condition, m.Next = status.Condition{Phase: phase, Reason: reason, Message: text.Shorten(message, maxMemberMessage)}, next
}

// mirror shows a member that is on its way in its own words, with the command that ends its wait.
func (s sight) mirror(m *state.Member) {
	switch current := s.current(); {
	case current == nil:
		show(m, status.Applying, "", "has yet to be read", nil)
	case endedBadly(current):
		show(m, status.Waiting, status.ForMember, s.trouble(), step(command.Retry, m.Spec))
	case current.Phase == status.Waiting:
		show(m, status.Waiting, current.Reason, current.Message, wayOut(m.Spec, current))
	default:
		show(m, status.Applying, "", current.Message, nil)
	}
}

// trouble is the member's own account of its last revision.
func (s sight) trouble() string {
	r := s.Head.Newest()
	if r == nil {
		return "it has no revision"
	}
	if r.RollbackCause != "" {
		return r.RollbackCause
	}
	return fmt.Sprintf("revision %d is %s: %s", r.Number, r.Phase, r.Message)
}

func (s sight) showHeld(m *state.Member) { showHeld(m, s.HeldKeys(s.pipeline)) }

func showHeld(m *state.Member, keys []string) {
	next := step(command.Set, m.Spec)
	for _, key := range keys {
		next.Args = append(next.Args, key+":=null")
	}
	m.Step = state.MemberHeld
	show(m, status.Waiting, status.Held, wording.Fit(strings.Join(keys, ", ")+" was set directly, and holds until it is removed"), next)
}

func showDone(m *state.Member, message string) {
	m.Step = state.MemberDone
	show(m, status.Ready, "", message, nil)
}

func showGone(m *state.Member) {
	m.Step = state.MemberGone
	show(m, status.Deleted, "", "its file is deleted", nil)
}

func step(action command.Action, spec string, args ...string) *status.Step {
	return &status.Step{Action: string(action), Spec: spec, Args: args}
}

func overriding(guard command.Guard, spec, plan string) *status.Step {
	next := step(command.Approve, spec, plan)
	next.Flags = []string{"--override", string(guard), "--reason", "WHY"}
	return next
}

// look is for a wait that no one command ends. The spec's status says what it needs.
func look(spec string) *status.Step { return &status.Step{Action: "status", Spec: spec} }

var overrides = map[status.Reason]command.Guard{
	status.ForFreeze: command.Freeze, status.ForAlarm: command.Alarms, status.ForData: command.Checks,
}

func wayOut(spec string, r *state.Revision) *status.Step {
	switch guard := overrides[r.Reason]; {
	case r.Reason == status.Paused:
		return step(command.Resume, spec)
	case r.Reason == status.ForContinue:
		return step(command.Continue, spec)
	case r.Plan == nil:
	case r.Reason == status.ForApproval || r.Reason == status.Rejected:
		return step(command.Approve, spec, r.Plan.ID)
	case guard != "":
		return overriding(guard, spec, r.Plan.ID)
	}
	return look(spec)
}
