package apply

import (
	"context"
	"errors"

	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// converge turns the resources whose turn has come into about limit calls at most.
func (t *attempt) converge(ctx context.Context, inv *planner.Inventory, movable []*planner.Desired, limit int) ([]executor.Call, error) {
	unconverged := list.Filter(movable, func(d *planner.Desired) bool { return !d.Converged() })
	if err := t.Planner.Prefetch(ctx, unconverged); err != nil {
		return nil, err
	}
	var calls []executor.Call
	for _, d := range movable {
		if len(calls) >= limit {
			break
		}
		if d.Converged() {
			calls = append(calls, t.prove(ctx, d)...)
			continue
		}
		decision, err := t.Planner.Decide(ctx, inv, d)
		if err != nil {
			return nil, err
		}
		more, err := t.act(ctx, inv, planner.Entry{Desired: d, Decision: decision})
		if err != nil {
			return nil, err
		}
		calls = append(calls, more...)
	}
	return calls, nil
}

// prove is for an object that has its settings: it still owes a roll, or has yet to be seen healthy.
func (t *attempt) prove(ctx context.Context, d *planner.Desired) []executor.Call {
	t.Ledger.Attach(d)
	if d.Record.Roll.Stage() == state.RollOwed && t.changedByNext[d.Key] {
		t.awaitNext(d.Record)
		return nil
	}
	if d.Record.Waiting == status.ForNewer {
		t.Executor.Resume(d.Record)
	}
	return t.watch.Prove(ctx, d.Record, d.Kind)
}

// act carries out one decision, as far as the revision's permits go.
func (t *attempt) act(ctx context.Context, inv *planner.Inventory, e planner.Entry) ([]executor.Call, error) {
	if e.Action == planner.Reference {
		t.Ledger.Reference(e.Desired, e.Update)
		t.Executor.Moved()
		return nil, nil
	}
	if !t.startsWork && e.Action != planner.Keep {
		return nil, nil
	}
	e.Decision = t.restrictToMode(e)
	firing, err := t.alarmsInTheWay(ctx, e)
	if err != nil {
		e.Decision = planner.Decision{Action: planner.Refuse, Err: err}
	}
	if e.Adoption != nil {
		lifecycle.LimitWaiver(t.revision, t.spec)
	}
	lacking := guard.Lacking(t.revision, e.Permits)
	if e.Adoption != nil && len(lacking) == 0 && e.Action != planner.Refuse && e.Action != planner.AwaitReads {
		t.Ledger.Adopt(e.Desired, e.Adoption)
		t.Executor.Moved()
		return nil, t.Stored.Save(ctx)
	}
	t.Ledger.Attach(e.Desired)
	r := e.Record
	t.Executor.Resume(r)
	switch {
	case e.Action == planner.Refuse:
		t.Executor.NoteFault(r, e.Err)
	case e.Action == planner.AwaitReads:
		t.Executor.RequeueAt(r, e.Until, planner.AwaitingReads)
	case e.Action == planner.AwaitOwner:
		t.Executor.Wait(r, status.ForOwner, e.OwnedBy())
		return nil, t.HandOver.Await(ctx, e.Decision)
	case t.changedByNext[e.Key] && t.bringsInstances(e):
		t.awaitNext(r)
	case len(firing) > 0 && t.revision.Mode() == state.Repair: // It has passed no gate, where a revision would have waited.
		t.Executor.Wait(r, status.ForAlarm, executor.FiringNote(firing))
	case len(firing) > 0:
		t.Executor.Fail(r, errors.New(executor.FiringNote(firing)))
	case e.Update.Live.Busy:
		t.Executor.PollAt(r, timing.NextPoll(r.StartedAt), "waits for an operation that is under way")
	case len(lacking) > 0:
		t.needApproval(r, lacking, e.Describe()...)
	default:
		if calls, passed := t.checkBefore(e); !passed {
			return calls, nil
		}
		return t.write(ctx, inv, e), nil
	}
	return nil, nil
}

// alarmsInTheWay are those that would stop an update's roll at once. The update is then not sent either.
func (t *attempt) alarmsInTheWay(ctx context.Context, e planner.Entry) ([]string, error) {
	if e.Action != planner.Update || !e.Update.WillRoll || guard.IgnoresAlarms(t.revision) {
		return nil, nil
	}
	return t.Client.Firing(ctx, e.Place, e.Options.Alarms)
}

func (t *attempt) needApproval(r *state.Record, tokens []string, changes ...status.Change) {
	t.lacking = append(t.lacking, tokens...)
	t.unapproved = append(t.unapproved, changes...)
	t.Executor.Wait(r, status.ForApproval, "needs an approval that the plan did not foresee")
}

func (t *attempt) write(ctx context.Context, inv *planner.Inventory, e planner.Entry) []executor.Call {
	t.Executor.Expect(e)
	switch e.Action {
	case planner.Create:
		call := executor.Create(e.Desired)
		inv.Reserve(e.Record)
		return []executor.Call{call}
	case planner.Evict:
		return t.delete(ctx, inv, e.Destroyed)
	case planner.Update:
		return []executor.Call{t.Executor.Update(e.Desired, e.Update, t.revision.Number)}
	}
	t.Executor.Keep(e.Desired, e.Update)
	return nil
}
