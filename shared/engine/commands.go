package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/wake"
)

// Receipt says that a command has been recorded for a spec.
type Receipt struct {
	ID   string
	Spec string
	// Duplicate is set if the id had been seen. The command does not take effect again.
	Duplicate bool
}

// Submit records a command for each spec that it names, and wakes the worker.
func (e *Engine) Submit(ctx context.Context, c command.Command) ([]Receipt, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if c.ID == "" {
		c.ID = uuid.NewString()
	}
	names, err := e.store.Specs(ctx)
	if err != nil {
		return nil, err
	}
	if names, err = c.Targets(names); err != nil {
		return nil, err
	}
	var receipts []Receipt
	for _, name := range names {
		fresh, err := e.store.RecordCommand(ctx, name, c, time.Now())
		if err != nil {
			return receipts, err
		}
		// A duplicate wakes too: the first sender may have died before it could.
		if err := wake.Send(ctx, e.Platform.Queue, wake.Up{Spec: name}, 0); err != nil {
			return receipts, err
		}
		receipts = append(receipts, Receipt{ID: c.ID, Spec: name, Duplicate: !fresh})
	}
	return receipts, nil
}

// Outcome is nil until the worker has dealt with the command.
func (e *Engine) Outcome(ctx context.Context, r Receipt) (*status.Event, error) {
	return e.store.CommandOutcome(ctx, r.ID, r.Spec)
}

func (p *pass) runCommands(ctx context.Context) error {
	for _, pending := range p.state.Commands {
		outcome := status.Event{Command: &status.Command{ID: pending.ID, Action: string(pending.Action), Outcome: status.Done}}
		revision, err := p.runCommand(pending.Command)
		if err != nil {
			outcome.Command.Outcome, outcome.Message = status.Refused, p.explain(err)
		} else {
			outcome.Revision, outcome.Message = revision.Number, fmt.Sprintf("revision %d goes ahead", revision.Number)
		}
		if err := p.state.FinishCommand(ctx, p.lease, pending, p.emit(outcome)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) runCommand(c command.Command) (*state.Revision, error) {
	switch c.Action {
	case command.Approve:
		return approve(p.head, c.Plan)
	case command.Retry:
		return retry(p.head)
	}
	return nil, fmt.Errorf("this release does not know the action %q", c.Action)
}

func awaitsApproval(r *state.Revision) bool {
	return r != nil && r.Phase == status.Waiting && r.Reason == status.ForApproval
}

func approve(head *state.Head, planID string) (*state.Revision, error) {
	for _, revision := range []*state.Revision{head.Next, head.InForce} {
		if !awaitsApproval(revision) {
			continue
		}
		if revision.Plan.ID != planID {
			return nil, fmt.Errorf("plan %.80q is not the one that waits: read plan %s in the status", planID, revision.Plan.ID)
		}
		revision.Granted, revision.Asked = distinct(slices.Concat(revision.Granted, revision.Asked)), nil
		revision.Standing = status.Standing{Phase: status.Applying, Message: "approved"}
		return revision, nil
	}
	return nil, errors.New("no plan waits for approval")
}

func retry(head *state.Head) (*state.Revision, error) {
	newest := head.Newest()
	if newest == nil || newest.Phase != status.Failed {
		return nil, errors.New("the newest revision has not failed")
	}
	again := *newest // It goes through the gate again, since the clouds may have moved on.
	again.Standing, again.Backoff, again.Announced = planning, state.Backoff{}, ""
	head.Next = &again
	head.Failures = slices.DeleteFunc(head.Failures, func(f state.Failure) bool { return f.Snapshot == again.Snapshot })
	return head.Next, nil
}
