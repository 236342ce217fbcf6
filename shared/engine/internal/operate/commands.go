// Package operate does all that happens to a spec apart from applying its revisions: uploads, commands, schedules, triggers and drift.
//
// A new command belongs here, once the command package knows its fields. One that only changes
// what is stored is a case in Commands.run. One that takes time on resources is a job, in jobs.go.
// `scale` has a lane of its own, in scaling.go.
package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Commands carries out the commands that take no time. They queue behind neither jobs nor scaling.
type Commands struct {
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Executor  *executor.Executor
	Ledger    executor.Ledger
	Outcomes  Outcomes
	Uploads   Uploads
	Schedules Schedules
	Triggers  Triggers
	Drift     Drift
	// ForPipeline, if set, picks the commands that are about a pipeline's releases. They are left to that package.
	ForPipeline func(state.PendingCommand) bool
}

// refusedError is a command's refusal. Any other error is the platform's, and the command is tried again.
type refusedError struct{ error }

func refusal(format string, args ...any) error { return refusedError{fmt.Errorf(format, args...)} }

// refusing takes the results of a function whose every error is a refusal.
func refusing(revision *state.Revision, err error) (*state.Revision, error) {
	if err != nil {
		return nil, refusedError{err}
	}
	return revision, nil
}

// errNotNow leaves a command waiting for a later reconcile.
var errNotNow = errors.New("not now")

// Run takes the commands in the order recorded. While a `set` has to wait for the bucket, only the commands that read it too wait behind it.
func (c Commands) Run(ctx context.Context) error {
	bucketIsBusy := false
	for {
		i := slices.IndexFunc(c.Stored.Commands, func(p state.PendingCommand) bool {
			if c.ForPipeline != nil && c.ForPipeline(p) {
				return false
			}
			readsBucket := p.Refusal == "" && (p.Action == command.Set || p.Action == command.Sync)
			return !isJob(p) && !isScale(p) && !awaitsDriftCheck(&c.Stored.Head, p) && (!bucketIsBusy || !readsBucket)
		})
		if i < 0 {
			return nil
		}
		switch err := c.runAndFinish(ctx, c.Stored.Commands[i]); {
		case errors.Is(err, errNotNow):
			bucketIsBusy = true
		case err != nil:
			return err
		}
	}
}

func (c Commands) runAndFinish(ctx context.Context, pending state.PendingCommand) error {
	switch {
	case pending.Message != nil:
		return c.Triggers.Fire(ctx, pending)
	case pending.Refusal != "":
		return c.Outcomes.Finish(ctx, pending, status.Refused, pending.Refusal)
	case pending.Action == command.Rollback:
		return c.rollback(ctx, pending)
	case pending.Action == command.Sync:
		return c.sync(ctx, pending)
	}
	revision, err := c.run(ctx, pending)
	if _, refused := errors.AsType[refusedError](err); refused {
		return c.Outcomes.Finish(ctx, pending, status.Refused, err.Error())
	}
	if err != nil {
		return err
	}
	return c.Outcomes.Done(ctx, pending, revision)
}

// run gives the revision that the command has set going, if there is one.
func (c Commands) run(ctx context.Context, pending state.PendingCommand) (*state.Revision, error) {
	switch pending.Action {
	case command.Approve:
		return refusing(c.approve(pending.Command))
	case command.Retry:
		return refusing(c.Revisions.Retry())
	case command.Continue:
		return refusing(c.continueRolls(pending.Command))
	case command.Cancel:
		return c.cancel(ctx)
	case command.Forget:
		return refusing(c.forget(pending.Command))
	case command.Pause:
		return refusing(nil, c.Revisions.Pause(pending.Until))
	case command.Resume:
		return refusing(openRevision(&c.Stored.Head), c.Revisions.Resume())
	case command.Skip:
		return nil, c.Schedules.Skip(ctx, pending)
	case command.Set:
		return promoted{c.Stored, c.Uploads}.set(ctx, pending)
	case command.Promote:
		return nil, refusal("promote is for a pipeline, and this is a spec")
	}
	return nil, refusal("this release does not know the action %q", pending.Action)
}

// openRevision is the newest one that has yet to end, or nil.
func openRevision(head *state.Head) *state.Revision {
	for _, revision := range []*state.Revision{head.Next, head.InForce} {
		if revision.Open() {
			return revision
		}
	}
	return nil
}

func (c Commands) continueRolls(cmd command.Command) (*state.Revision, error) {
	records, err := c.Stored.Targets(cmd)
	if err != nil {
		return nil, err
	}
	records = list.Filter(records, func(r *state.Record) bool { return r.Waiting == status.ForContinue && r.Roll != nil })
	if len(records) == 0 {
		return nil, errors.New("no deployment waits for continue")
	}
	for _, r := range records {
		c.Executor.ContinueRoll(r)
	}
	inForce := c.Stored.Head.InForce
	if inForce.Reason == status.ForContinue {
		c.Revisions.Progress("shifting traffic")
	}
	return inForce, nil
}

// cancel ends the first that there is of: a job, the revision in force, a revision that waits, a job that waits.
func (c Commands) cancel(ctx context.Context) (*state.Revision, error) {
	switch head := &c.Stored.Head; {
	case head.Job != nil:
		c.stopWork(lifecycle.CancelAsked)
		return nil, nil
	case head.InForce.Open():
		c.Revisions.AskCancel()
		c.stopWork(lifecycle.CancelAsked)
		return head.InForce, nil
	case head.Next.MayStart():
		c.Revisions.Withdraw("cancelled before it started")
		return nil, nil
	}
	if i := slices.IndexFunc(c.Stored.Commands, isJob); i >= 0 {
		return nil, c.Outcomes.Finish(ctx, c.Stored.Commands[i], status.Unsuccessful, "cancelled before it started")
	}
	return nil, refusal("nothing is under way")
}

func (c Commands) rollback(ctx context.Context, pending state.PendingCommand) error {
	target, err := lifecycle.ChooseTarget(&c.Stored.Head, pending.To, pending.Of)
	if err != nil {
		return c.Outcomes.Finish(ctx, pending, status.Refused, err.Error())
	}
	event := status.Event{Command: &status.Command{Outcome: status.Done}, Message: target.Message}
	if target.Point != nil {
		event.Command.To = target.Point.Number
	} else if inForce := c.Stored.Head.InForce; target.Withdraws && inForce != nil {
		event.Command.To = inForce.Number
	}
	if pending.DryRun {
		return c.Outcomes.finish(ctx, pending, event)
	}
	if revision := c.Revisions.AskRollback(target); revision != nil {
		event.Revision, event.Message = revision.Number, fmt.Sprintf("%s: see revision %d", event.Message, revision.Number)
	}
	if target.Point != nil && !target.UnderWay {
		c.stopWork(lifecycle.RollbackAsked)
	}
	return c.Outcomes.finish(ctx, pending, event)
}

// sync ends once the check for drift has been made, unless a revision is on its way, which compares everything anyway.
func (c Commands) sync(ctx context.Context, pending state.PendingCommand) error {
	if err := c.Uploads.Sync(ctx, pending.Command); err != nil {
		return err
	}
	if c.Drift.Ask(pending) {
		return nil
	}
	return c.Outcomes.Done(ctx, pending, c.Stored.Head.Newest())
}

func (c Commands) stopWork(why string) {
	if job := c.Stored.Head.Job; job != nil {
		job.Cancelled = true
	}
	c.Executor.StopRolls(why)
}

// forget gives up objects, and leaves the clouds as they are.
func (c Commands) forget(cmd command.Command) (*state.Revision, error) {
	var keys []string
	for _, r := range c.Stored.Records() {
		keys = append(keys, r.Key)
	}
	keys, err := cmd.Resources(list.Distinct(keys))
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		for _, r := range c.Stored.RecordsOf(key) {
			c.Ledger.Drop(r)
		}
	}
	c.Revisions.Forget(cmd.Resource == "")
	return c.Stored.Head.Next, nil
}
