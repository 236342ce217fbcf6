package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Gate decides whether the next revision comes into force.
type Gate struct {
	Planning
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Client    *cloud.Client
	Executor  *executor.Executor
	Ledger    executor.Ledger
	HandOver  HandOver
	Requeue   *timing.Requeue
	// Report saves the state, and has it reported soon. It is for an admitted revision with work to do, since that may take a while.
	Report func(context.Context) error
}

// Consider plans the next revision, and then admits, holds or refuses it.
func (g *Gate) Consider(ctx context.Context) error {
	next := g.Head.Next
	hold := guard.Hold(g.Head, next, g.Requeue)
	if hold != nil && hold.Reason == status.Paused {
		if next.Open() {
			g.Revisions.Hold(hold.Reason, hold.Message)
		}
		return nil
	}
	if time.Now().Before(next.Backoff.NotBefore) {
		g.Requeue.WorkAt(next.Backoff.NotBefore)
		return nil
	}
	s, err := g.Snapshots.Of(ctx, next)
	if damage := g.Snapshots.Damage(next); damage != nil {
		g.Revisions.Refuse(g.Snapshots.Explain(damage), true) // A valid upload of the same content makes it whole.
		return nil
	}
	if err != nil {
		return err
	}
	plan, err := g.Plan(ctx, next, s)
	if err != nil {
		return err
	}
	firing := g.alarmsInTheWay(ctx, next, plan)
	if plan.Fault != nil && len(plan.Refusals) == 0 {
		g.postpone(next, plan.Fault)
		return nil
	}
	g.Revisions.DropPlan()
	if errors.Is(errors.Join(plan.Refusals...), scope.ErrOutside) {
		g.Revisions.RefuseOutsideScope(g.Snapshots.Explain(plan.Refusals...))
		return nil
	}
	g.Ledger.Offer(plan.Offered)
	if g.awaitsAbsent(plan) {
		return nil
	}

	switch lacking := guard.Lacking(next, plan.Permits); {
	case len(plan.Refusals) > 0:
		g.Revisions.Refuse(g.Snapshots.Explain(plan.Refusals...), plan.OnlyProtected())
	case len(plan.Owners) > 0:
		return g.awaitOwners(ctx, plan.Owners)
	case !plan.StaleUntil.IsZero():
		g.Revisions.Replan(planner.AwaitingReads)
		g.Requeue.WorkAt(plan.StaleUntil)
	case len(lacking) > 0:
		g.askApproval(next, plan, lacking)
	case hold != nil && len(plan.Changes) > 0:
		g.Revisions.HoldPlan(plan.Plan, hold.Reason, hold.Message)
	case len(firing) > 0:
		g.Revisions.HoldPlan(plan.Plan, status.ForAlarm, executor.FiringNote(firing))
		g.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	default:
		return g.admit(ctx, s, plan)
	}
	return nil
}

func (g *Gate) askApproval(next *state.Revision, plan *planner.Plan, lacking []string) {
	for _, permit := range plan.Permits {
		if permit.Rejected && slices.Contains(lacking, permit.Token) {
			g.Revisions.AskToBringBack(plan.Plan, lacking, permit.Why)
			return
		}
	}
	var reasons []string
	for _, key := range next.Fallbacks {
		reasons = append(reasons, guard.ToFallBack(key).Why)
	}
	g.Revisions.AskApproval(next, plan.Plan, lacking, reasons...)
}

// alarmsInTheWay are those that would stop one of the plan's rolls as soon as it began. A failed read blocks the plan.
func (g *Gate) alarmsInTheWay(ctx context.Context, revision *state.Revision, plan *planner.Plan) []string {
	if guard.IgnoresAlarms(revision) {
		return nil
	}
	var all []string
	for _, e := range plan.Entries {
		if e.Update.WillRoll || e.Exists() && e.Record.Roll != nil {
			firing, err := g.Client.Firing(ctx, e.Place, e.Options.Alarms)
			if err != nil {
				plan.Block(e.Key, err)
			}
			all = append(all, firing...)
		}
	}
	return all
}

// postpone has the revision planned again after a transient fault, until that has gone on for too long.
func (g *Gate) postpone(next *state.Revision, fault error) {
	if until, held := cloud.HeldBack(fault); held {
		g.Requeue.WorkAt(until)
		return
	}
	g.Revisions.BackOff(next, timing.BackOff(next.Backoff))
	if time.Since(next.Backoff.Since) > timing.DefaultTimeout {
		g.Revisions.Refuse(g.Snapshots.Explain(fmt.Errorf("gave up planning after %s: %w", timing.DefaultTimeout, fault)), next.Replan)
		return
	}
	g.Revisions.Delay("trying again: " + g.Snapshots.Explain(fault))
	g.Requeue.WorkAt(next.Backoff.NotBefore)
}

func (g *Gate) awaitOwners(ctx context.Context, waits []planner.Decision) error {
	var messages []string
	for _, decision := range waits {
		if err := g.HandOver.Await(ctx, decision); err != nil {
			return err
		}
		messages = append(messages, decision.OwnedBy())
	}
	g.Revisions.Hold(status.ForOwner, wording.Summarize(messages))
	g.Requeue.IdleUntil(time.Now().Add(platform.MaxDelay))
	return nil
}

func (g *Gate) admit(ctx context.Context, s *spec.Spec, plan *planner.Plan) error {
	if !g.Head.InForce.Open() { // No alarm has been watched since the last revision ended.
		g.Executor.RestartBakes()
	}
	g.Revisions.Admit(plan.Plan, guard.Of(s), plan.BringsBack)
	g.Ledger.Prepare(plan)
	if slices.ContainsFunc(plan.Changes, func(c status.Change) bool { return c.Action != status.Weaken }) {
		return g.Report(ctx)
	}
	return g.Stored.Save(ctx)
}
