package operate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// approve ends a wait for data, of a job or of the revision in force, if the id is that wait's. Any other id is a plan's.
func (c Commands) approve(cmd command.Command) (*state.Revision, error) {
	head := &c.Stored.Head
	underWay := head.Job != nil || head.InForce.Open() && len(head.InForce.Asked) == 0
	if !underWay || waitForData(c.Stored.Records()) == nil {
		return c.Revisions.Approve(cmd.Plan, cmd.Override)
	}
	switch id := executor.OverrideID(c.Stored); {
	case cmd.Plan != id && head.Next.Open():
		return c.Revisions.Approve(cmd.Plan, cmd.Override)
	case cmd.Plan != id:
		return nil, fmt.Errorf("plan %.80q is not the one that waits: read plan %s in the status", cmd.Plan, id)
	case !slices.Contains(cmd.Override, command.Checks):
		return nil, fmt.Errorf("nothing needs approval, but a check is not known: override %q, with a reason, to go on without it", command.Checks)
	case head.Job == nil:
		return c.Revisions.OverrideInForce(cmd.Override), nil
	case slices.ContainsFunc(cmd.Override, func(g command.Guard) bool { return g != command.Checks }):
		return nil, errors.New(`a roll command takes no override but "checks"`)
	}
	head.Job.SkipsChecks = true
	return nil, nil
}

// waitForData is the condition of the first record that waits for a check, or nil if none does.
func waitForData(records []*state.Record) *status.Condition {
	for _, r := range records {
		if r.Waiting == status.ForData {
			return &status.Condition{Phase: status.Waiting, Reason: status.ForData, Message: r.Key + ": " + r.Note}
		}
	}
	return nil
}

// offerOverride gives a job that waits for data the id to approve, and announces the wait once. It holds up every
// revision, and a schedule may have started it with nobody watching. The event is about no revision, so it has no number.
func (j Jobs) offerOverride(earlier *status.HeldCommand) {
	held := j.Stored.Head.HeldCommand
	if held.Reason != status.ForData {
		return
	}
	held.PlanID = executor.OverrideID(j.Stored)
	if earlier != nil && earlier.PlanID == held.PlanID {
		return
	}
	j.Stored.Emit(status.Event{
		Phase: held.Phase, Reason: held.Reason, PlanID: held.PlanID, Cause: held.ID,
		Message: wording.Fit("the roll command waits: " + held.Message),
	})
}
