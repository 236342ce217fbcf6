package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	if names, err = c.Specs(names); err != nil {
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

// runCommands carries out those that steer a revision. They never queue behind an errand.
func (p *pass) runCommands(ctx context.Context) error {
	for _, pending := range p.state.Commands {
		if isErrand(pending) {
			continue
		}
		outcome := status.Event{Command: &status.Command{Outcome: status.Done}}
		if revision, err := p.runCommand(pending.Command); err != nil {
			outcome = refused(err)
		} else {
			outcome.Revision, outcome.Message = revision.Number, fmt.Sprintf("revision %d goes ahead", revision.Number)
		}
		if err := p.finishCommand(ctx, pending, outcome); err != nil {
			return err
		}
	}
	return nil
}

func refused(err error) status.Event {
	return status.Event{Command: &status.Command{Outcome: status.Refused}, Message: err.Error()}
}

func (p *pass) finishCommand(ctx context.Context, c state.PendingCommand, outcome status.Event) error {
	outcome.Command.ID, outcome.Command.Action = c.ID, string(c.Action)
	outcome.Message = shorten(outcome.Message, maxMessage)
	return p.state.FinishCommand(ctx, p.lease, c, p.emit(outcome))
}

func (p *pass) runCommand(c command.Command) (*state.Revision, error) {
	switch c.Action {
	case command.Approve:
		return approve(p.head, c.Plan)
	case command.Retry:
		return retry(p.head)
	case command.Continue:
		return p.head.InForce, p.continueRolls(c)
	}
	return nil, fmt.Errorf("this release does not know the action %q", c.Action)
}

// targets are the objects that stand for the keys a command names.
func (p *pass) targets(c command.Command) ([]*state.Record, error) {
	byKey := map[string]*state.Record{}
	for _, r := range p.state.Records() {
		if r.ID != "" && !r.Spare {
			byKey[r.Key] = r
		}
	}
	keys, err := c.Resources(slices.Sorted(maps.Keys(byKey)))
	records := make([]*state.Record, len(keys))
	for i, key := range keys {
		records[i] = byKey[key]
	}
	return records, err
}

func (p *pass) continueRolls(c command.Command) error {
	records, err := p.targets(c)
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *state.Record) bool { return r.Waiting != status.ForContinue || r.Roll == nil })
	if len(records) == 0 {
		return errors.New("no deployment waits for continue")
	}
	for _, r := range records {
		r.Roll.Continue = true
		p.state.Touch(r)
	}
	if inForce := p.head.InForce; inForce.Reason == status.ForContinue {
		inForce.Standing = status.Standing{Phase: status.Applying, Message: "shifting traffic"}
	}
	return nil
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
