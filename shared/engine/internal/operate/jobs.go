package operate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/apply"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Jobs runs the commands that take time on resources: one at a time, in the order recorded, while no revision is being applied.
type Jobs struct {
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Client    *cloud.Client
	Ledger    executor.Ledger
	Executor  *executor.Executor
	Copies    executor.Copies
	Outcomes  Outcomes
	Requeue   *timing.Requeue
	Log       *slog.Logger
}

var switches = map[command.Action]resource.Verb{command.Stop: resource.Stopping, command.Start: resource.Starting}

func isJob(c state.PendingCommand) bool {
	return c.Refusal == "" && (c.Action == command.Roll || switches[c.Action] != "")
}

// Start makes a job of the first command that it does not have to refuse, if the spec is free.
func (j Jobs) Start(ctx context.Context) error {
	head := &j.Stored.Head
	head.HeldCommand = nil
	if head.InForce.Applying() || head.Next.Applying() || apply.BusyRecord(j.Stored) != nil || head.Halt != nil {
		return nil
	}
	for _, pending := range list.Filter(j.Stored.Commands, isJob) {
		serials, hold, err := j.admit(ctx, pending)
		switch {
		case hold != nil:
			head.HeldCommand = cmp.Or(head.HeldCommand, &status.HeldCommand{ID: pending.ID, Action: string(pending.Action), Condition: *hold})
			continue
		case err == nil:
			head.Jobs++
			head.Job = &state.Job{Number: head.Jobs, CommandID: pending.ID, Serials: serials}
			return j.Stored.Save(ctx)
		case resource.Classify(err).Class != resource.Refused:
			j.Stored.Logger(j.Log).WarnContext(ctx, "could not start a command yet", "error", j.Snapshots.Explain(err))
			trying := status.Condition{Phase: status.Applying, Message: "trying again: " + j.Snapshots.Explain(err)}
			head.HeldCommand = &status.HeldCommand{ID: pending.ID, Action: string(pending.Action), Condition: trying}
			j.Requeue.WorkAt(timing.NextPoll(pending.RecordedAt()))
			return nil
		}
		if err := j.Outcomes.Finish(ctx, pending, status.Refused, err.Error()); err != nil {
			return err
		}
	}
	return nil
}

// admit is a job's gate. A roll is a change like any other, so it waits for a freeze, a pause and its alarms as a revision does.
func (j Jobs) admit(ctx context.Context, c state.PendingCommand) (serials []int, hold *status.Condition, err error) {
	rolls := c.Action == command.Roll
	if rolls {
		if hold := j.hold(); hold != nil {
			return nil, hold, nil
		}
	}
	if serials, err = j.targets(c.Command); err != nil {
		return nil, nil, err
	}
	if err := j.Planner.CheckScope(ctx, serials); err != nil {
		return nil, nil, err
	}
	if _, err := j.Copies.Refresh(ctx); err != nil || !rolls {
		return serials, nil, err
	}
	if err := j.guardRecords(ctx); err != nil {
		return nil, nil, err
	}
	var firing []string
	for _, serial := range serials {
		r := j.Stored.Record(serial)
		some, err := j.Client.Firing(ctx, r.Place, r.Alarms)
		if err != nil {
			return nil, nil, err
		}
		firing = append(firing, some...)
	}
	if len(firing) > 0 {
		j.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
		return nil, &status.Condition{Phase: status.Waiting, Reason: status.ForAlarm, Message: executor.FiringNote(firing)}, nil
	}
	return serials, nil, nil
}

func (j Jobs) hold() *status.Condition {
	return guard.Hold(&j.Stored.Head, &state.Revision{}, j.Requeue)
}

// guardRecords gives the records the bakes, alarms and checks of the revision in force.
// It also fills in the secrets that a roll may send, and that messages must not show.
func (j Jobs) guardRecords(ctx context.Context) error {
	resources, err := j.Planner.InForce(ctx)
	for _, d := range list.Filter(resources, (*planner.Desired).Exists) {
		j.Ledger.Guard(d)
	}
	return err
}

// targets gives the serials of the command's records. It passes over what a glob matches but the action means nothing for.
func (j Jobs) targets(c command.Command) ([]int, error) {
	records, err := j.Stored.Targets(c)
	if err != nil {
		return nil, resource.Refuse(err)
	}
	virtuals := list.Filter(records, j.Client.Virtual)
	var serials []int
	for _, r := range records {
		_, able := cloud.KindAs[resource.Switcher](j.Client.Catalog, r.Type)
		if c.Action == command.Roll {
			_, able = cloud.KindAs[resource.Roller](j.Client.Catalog, r.Type)
		}
		covered := slices.ContainsFunc(virtuals, func(virtual *state.Record) bool { return j.Client.ActsOn(virtual, r) })
		switch {
		case !able || covered:
		case r.Failed() || r.InFlight() || c.Action == command.Roll && (r.Roll != nil || r.NeedsDiff || r.Obsolete || r.OwesFleets()):
			return nil, resource.Refuse(fmt.Errorf("%q has unfinished work from a revision: fix the spec, or send retry", r.Key))
		default:
			serials = append(serials, r.Serial)
		}
	}
	if len(serials) == 0 {
		return nil, resource.Refuse(meansNothing(c.Action, records[0]))
	}
	return serials, nil
}

func meansNothing(action command.Action, r *state.Record) error {
	return fmt.Errorf("%s does not apply to %q, whose type is %s", action, r.Key, r.Type)
}

// Run takes the job that is under way as far as it can go now, and finishes its command once every step is done.
func (j Jobs) Run(ctx context.Context) error {
	head, job := &j.Stored.Head, j.Stored.Head.Job
	i := slices.IndexFunc(j.Stored.Commands, func(c state.PendingCommand) bool { return c.ID == job.CommandID })
	if i < 0 {
		return fmt.Errorf("the command %q of %q is under way, but is not in the store", job.CommandID, j.Stored.Name)
	}
	pending := j.Stored.Commands[i]
	var records []*state.Record
	for _, serial := range job.Serials {
		if r := j.Stored.Record(serial); r != nil { // It may have passed to another spec.
			records = append(records, r)
		}
	}
	s, err := j.Snapshots.InForce(ctx)
	if err == nil {
		err = j.guardRecords(ctx)
	}
	if err != nil {
		return err
	}
	run := newJobRun(j, job, switches[pending.Action], records, s)
	run.watch.CheckAlarms(ctx, records)
	stalled, err := j.Executor.Rounds(ctx, run.choose)
	j.delayNext(pending.Action, run.hold)
	earlierHold := head.HeldCommand
	head.HeldCommand = nil
	if err != nil || !stalled || !run.ended() {
		if hold := cmp.Or(run.hold, waitForData(records)); hold != nil {
			head.HeldCommand = &status.HeldCommand{ID: pending.ID, Action: string(pending.Action), Condition: *hold}
			j.offerOverride(earlierHold)
		}
		return err
	}
	head.Job = nil
	if err := j.refreshOutputs(ctx); err != nil {
		return err
	}
	outcome, message := run.outcome()
	return j.Outcomes.Finish(ctx, pending, outcome, message)
}

// delayNext has the next revision say that it waits for the job, and for a person if a pause holds that.
func (j Jobs) delayNext(action command.Action, hold *status.Condition) {
	head, message := &j.Stored.Head, fmt.Sprintf("starts when the %s command has ended", action)
	switch stage := head.StageOf(head.Next); {
	case stage == state.Proposed && hold != nil && hold.Reason == status.Paused:
		j.Revisions.Hold(status.Paused, message+": "+hold.Message)
	case stage == state.Held && head.Next.Reason == status.Paused && !head.Paused():
		j.Revisions.Replan(message)
	default:
		j.Revisions.Delay(message)
	}
}

// refreshOutputs shows what a commanded roll has changed, such as a deployment's id.
func (j Jobs) refreshOutputs(ctx context.Context) error {
	s, err := j.Snapshots.InForce(ctx)
	if err == nil && j.Stored.Head.InForce.Phase == status.Ready {
		j.Revisions.UpdateOutputs(j.Planner.Outputs(ctx, s))
	}
	return err
}
