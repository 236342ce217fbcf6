package operate

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Schedules turns the schedules of the revision in force into commands, and keeps a wake-up set for the next.
type Schedules struct {
	Stored    *state.Spec
	Snapshots *snapshot.Store
	// Scheduler is nil where the queue's own timers are enough.
	Scheduler platform.Scheduler
	Requeue   *timing.Requeue
	Log       *slog.Logger
	// Began is the instant up to which this reconcile applies schedules.
	Began time.Time
	// Sweep has the wake-up set again even if it has not moved, in case it has been lost.
	Sweep bool
}

// Run records a command for each run that is due. Their ids make each happen once, however often a reconcile is repeated.
func (s Schedules) Run(ctx context.Context) error {
	head := &s.Stored.Head
	inForce, err := s.Snapshots.InForce(ctx)
	if err != nil || head.Paused() { // What a pause held runs at its end, as after an outage.
		return err
	}
	due := sizing.DueBetween(inForce.Schedules, head.ScheduledTo, s.Began)
	for i, run := range due {
		// The nanoseconds keep the runs of one instant in the order of their names.
		if err := s.Stored.AddCommand(ctx, s.requestFor(run), run.At.Add(time.Duration(i))); err != nil {
			return err
		}
	}
	if len(due) > 0 {
		head.ScheduledTo = s.Began
		maps.DeleteFunc(head.Skips, func(_ string, until time.Time) bool { return until.Before(s.Began) })
	}
	return nil
}

func (s Schedules) requestFor(run sizing.Due) state.Request {
	request := state.Request{Command: run.Command, Origin: "schedule " + run.Name, Scheduled: true}
	request.ID = intake.OwnID("schedule", run.Name, wording.Time(run.At))
	stillRolling := slices.ContainsFunc(s.Stored.Commands, func(c state.PendingCommand) bool {
		return c.Origin == request.Origin && c.Action == command.Roll && isJob(c)
	})
	switch {
	case !run.At.After(s.Stored.Head.Skips[run.Name]):
		request.Refusal = "it is skipped"
	case stillRolling:
		request.Refusal = "its last roll has not ended"
	}
	return request
}

// SetWakeUp keeps one wake-up at the next due time or end of a hold, in the scheduler if there is one.
func (s Schedules) SetWakeUp(ctx context.Context) error {
	head := &s.Stored.Head
	inForce, err := s.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	from := head.ScheduledTo // Not from now, which would miss a run that fell due during this reconcile.
	if head.Paused() {
		from = time.Now()
		s.Requeue.IdleUntil(head.Pause.Until)
	}
	next := nextRun(inForce.Schedules, from)
	if end := nextHoldEnd(head, s.Began); next.IsZero() || !end.IsZero() && end.Before(next) {
		next = end
	}
	switch {
	case s.Scheduler == nil || !next.IsZero() && !next.After(time.Now()):
		s.Requeue.IdleUntil(next)
		return nil
	case next.Equal(head.WakeAt) && (next.IsZero() || !s.Sweep):
		return nil
	case next.IsZero():
		err = s.Scheduler.Remove(ctx, s.Stored.Name)
	default:
		err = s.Scheduler.Set(ctx, s.Stored.Name, next)
	}
	if err != nil { // The queue stands in, and the next reconcile tries again.
		s.Stored.Logger(s.Log).ErrorContext(ctx, "could not set the schedule", "error", err)
		s.Requeue.IdleUntil(next)
		return nil
	}
	head.WakeAt = next
	return nil
}

// nextRun is zero if no schedule will run again.
func nextRun(schedules map[string]spec.Schedule, after time.Time) (next time.Time) {
	for _, schedule := range schedules {
		if at, ok := schedule.Next(after); ok && !schedule.Disabled && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

// Skip holds a schedule until a time, or else for the one run that was next when the command was sent.
func (s Schedules) Skip(ctx context.Context, c state.PendingCommand) error {
	inForce, err := s.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	schedule, ok := inForce.Schedules[c.Schedule]
	if !ok {
		hint := resource.Suggest(c.Schedule, slices.Collect(maps.Keys(inForce.Schedules)))
		return refusal("the revision in force has no schedule %.100q%s", c.Schedule, hint)
	}
	until := c.Until
	if until.IsZero() {
		if until, ok = schedule.Next(c.RecordedAt()); !ok {
			return refusal("that schedule will not run again")
		}
	}
	head := &s.Stored.Head
	if head.Skips == nil {
		head.Skips = map[string]time.Time{}
	}
	head.Skips[c.Schedule] = until
	return nil
}
