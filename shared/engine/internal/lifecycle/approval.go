package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// overrideFor lists the waits that `approve` can end, with the override that it must carry, if any.
var overrideFor = map[status.Reason]command.Guard{
	status.ForApproval: "",
	status.Rejected:    "",
	status.ForFreeze:   command.Freeze,
	status.ForAlarm:    command.Alarms,
	status.ForData:     command.Checks,
}

func approvable(r *state.Revision) bool {
	if r == nil || r.Phase != status.Waiting || r.Plan == nil {
		return false
	}
	_, listed := overrideFor[r.Reason]
	return listed
}

// AskApproval makes a revision, before the gate or in force, wait for the permits that its plan lacks.
// reasons are those that the plan's destructive changes do not show.
func (r *Revisions) AskApproval(revision *state.Revision, plan status.Plan, asked []string, reasons ...string) {
	r.showPlan(revision, plan, asked)
	for _, change := range plan.Changes {
		if change.Destructive {
			reasons = append(reasons, strings.TrimSpace(fmt.Sprintf("%s %s", change.Action, change.Resource)))
		}
	}
	message := "plan " + revision.Plan.ID + " needs approval"
	if len(reasons) > 0 {
		message += ": " + wording.Summarize(reasons)
	}
	wait := hold
	if revision == r.head.InForce {
		wait = block
	}
	r.move(revision, wait, status.ForApproval, message)
}

// AskToBringBack makes the next revision wait, because it would roll out again what a person has rolled back.
func (r *Revisions) AskToBringBack(plan status.Plan, asked []string, why string) {
	next := r.head.Next
	r.showPlan(next, plan, asked)
	r.move(next, hold, status.Rejected, fmt.Sprintf("%s: take that out of the spec, or approve plan %s, or retry", why, next.Plan.ID))
}

// Approve grants what the plan with that id asks for, and gives its revision.
func (r *Revisions) Approve(planID string, overrides []command.Guard) (*state.Revision, error) {
	waiting := list.Filter([]*state.Revision{r.head.Next, r.head.InForce}, approvable)
	if len(waiting) == 0 {
		return nil, errors.New("no plan waits for approval")
	}
	i := slices.IndexFunc(waiting, func(revision *state.Revision) bool { return revision.Plan.ID == planID })
	if i < 0 {
		return nil, fmt.Errorf("plan %.80q is not the one that waits: read plan %s in the status", planID, waiting[0].Plan.ID)
	}
	revision := waiting[i]
	if needed := overrideFor[revision.Reason]; needed != "" && !slices.Contains(overrides, needed) {
		return nil, fmt.Errorf("the plan needs no approval, but %s: override %q, with a reason, to let it through", revision.Message, needed)
	}
	revision.Granted, revision.Asked = list.Distinct(revision.Granted, revision.Asked), nil
	revision.Overrides = list.Distinct(revision.Overrides, overrides)
	r.move(revision, approve, "", "approved")
	return revision, nil
}

// InheritWaiver lets a revision go without approvals if the guards before it said `approval: never`.
func InheritWaiver(revision *state.Revision, before *state.Guards) {
	revision.ApprovalWaived = guard.ApprovalIs(before, spec.ApprovalNever)
}

// LimitWaiver is for a revision that adopts an object. An earlier revision's `approval: never`
// must not reach an object that it never had, so the waiver holds only if the spec says so itself.
func LimitWaiver(revision *state.Revision, s *spec.Spec) {
	if s.Policy.Approval != spec.ApprovalNever {
		revision.ApprovalWaived = false
	}
}

// RaiseApproval brings the stored guards up to a scope's lowest approval mode, which may have risen since they were stored.
func RaiseApproval(head *state.Head, raise func(mode string) string) {
	if head.Guards == nil || raise(head.Guards.Approval) == head.Guards.Approval {
		return
	}
	head.Guards.Approval = raise(head.Guards.Approval)
	if head.InForce != nil {
		head.InForce.ApprovalWaived = false
	}
}
