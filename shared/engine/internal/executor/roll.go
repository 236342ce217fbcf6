package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

func rollRef(r *state.Record) resource.RollRef {
	roll := r.Roll
	return resource.RollRef{
		Ref: r.Ref(), Policy: roll.Policy, Commanded: roll.Commanded, Marker: roll.Marker, IgnoreAlarms: roll.IgnoreAlarms,
		NewFleets: roll.NewFleets, RollID: roll.ID, StartedAt: roll.StartedAt,
	}
}

// startRoll takes an owed roll towards its start. That takes two rounds: first the rolls
// that exist are listed, which lets a later reconcile tell which one is ours.
func (w *Watch) startRoll(ctx context.Context, r *state.Record, kind resource.Kind) []Call {
	e := w.executor
	roll := r.Roll
	roller, ok := kind.(resource.Roller)
	if !ok {
		e.Fail(r, fmt.Errorf("this version of specdrop cannot roll a %s", r.Type))
		return nil
	}
	e.stored.Touch(r)
	roll.IgnoreAlarms = w.ignoresAlarms
	if policy := roller.RollPolicy(r.Applied); policy != nil {
		roll.Policy = policy
	}
	if timing.MayLag(time.Now(), roll.EmptyAt) {
		e.requeueAt(r, roll.EmptyAt.Add(timing.ReadLag))
		return nil
	}
	if emptiedAt := e.lastEmptied(r); e.observer.MayMiss(emptiedAt) { // A read may still show instances to release to.
		e.requeueAt(r, emptiedAt.Add(timing.ReadLag))
		return nil
	}
	if calls, may := w.MayRoll(r); !may {
		roll.Listed = false // Other rolls may begin while it is held.
		return calls
	}
	if !roll.Listed {
		return []Call{{record: r, send: func(ctx context.Context) (outcome, error) { return listRolls(ctx, r, roller) }}}
	}
	if !w.alarmsAllow(ctx, r) {
		return nil
	}
	watched := w.watches(r)
	roll.Intent, r.Note = &state.Intent{At: time.Now()}, "starting a roll"
	return []Call{{
		record: r, writes: true,
		withdraw: func() { roll.Intent, roll.Listed = nil, false },
		send:     func(ctx context.Context) (outcome, error) { return sendRoll(ctx, r, roller, watched) },
	}}
}

// lastEmptied is when a fleet that the record releases to was last given a size of 0, if one has that size.
func (e *Executor) lastEmptied(r *state.Record) (at time.Time) {
	for _, fleet := range e.stored.Records() {
		if fleet.Obsolete || !e.client.IsFleet(fleet) || !e.client.Reaches(e.stored, r, fleet) {
			continue
		}
		if size, sent := fleet.Sizing.Sent.Int(e.client.Declaration(fleet.Type).Sizes.Desired); sent && size == 0 {
			at = timing.Later(at, fleet.Sizing.SentAt)
		}
	}
	return at
}

func listRolls(ctx context.Context, r *state.Record, roller resource.Roller) (outcome, error) {
	r.Roll.Marker = uuid.NewString()
	rolls, err := roller.Rolls(ctx, rollRef(r))
	if err != nil {
		return outcome{}, cloud.Blind(err)
	}
	r.Waiting, r.Roll.Earlier = "", nil
	for _, other := range rolls {
		if other.Running {
			r.Note = fmt.Sprintf("waits for roll %s, which is not its own, to end", other.ID)
			return outcome{again: timing.NextPoll(r.StartedAt)}, nil
		}
		r.Roll.Earlier = append(r.Roll.Earlier, other.ID)
	}
	r.Roll.Listed = true
	return outcome{keepBackoff: true}, nil
}

// sendRoll takes whether the roll has a bake, alarms or checks, which an empty fleet cannot satisfy.
func sendRoll(ctx context.Context, r *state.Record, roller resource.Roller, watched bool) (outcome, error) {
	roll := r.Roll
	id, err := roller.StartRoll(ctx, rollRef(r))
	empty, starved := errors.Is(err, resource.ErrNothingToRoll), errors.Is(err, resource.ErrNeedsCapacity)
	switch {
	case (empty || starved) && roll.CatchUp: // There is no release yet, or no instance that lacks it.
		r.Roll, r.NewFleets = nil, nil
	case empty && len(roll.NewFleets) > 0: // That answer is about the new fleets, but the roll has a cause of its own too.
		roll.Intent, roll.Listed, roll.NewFleets, r.NewFleets = nil, false, nil, nil
	case starved && roll.Commanded:
		return outcome{}, resource.Refuse(err)
	case starved, empty && watched && !roll.Commanded:
		roll.Intent, roll.Listed = nil, false
		r.Waiting, r.Note = status.ForCapacity, "a deployment or a bake needs instances, and there are none"
	case empty && !roll.Commanded && roll.EmptyAt.IsZero(): // It may have gained instances of the old settings a moment ago.
		roll.Intent, roll.Listed, roll.EmptyAt = nil, false, time.Now()
		r.Note = "makes sure that there are no instances to roll"
	case empty:
		r.Roll = nil
	case errors.Is(err, resource.ErrAlreadyRolled): // It still has to bake.
		roll.Intent, roll.Earlier = nil, nil
		noteRollHealthy(r)
		return outcome{rollEnded: true}, nil
	case err != nil:
		return outcome{}, err
	default:
		return noteRollStarted(r, id, time.Now()), nil
	}
	return outcome{}, nil
}

func noteRollStarted(r *state.Record, id string, at time.Time) outcome {
	roll := r.Roll
	roll.ID, roll.StartedAt = id, at
	roll.Intent, roll.Earlier = nil, nil
	r.StartedAt, r.Note = at, "rolling: 0%"
	return outcome{again: timing.NextPoll(time.Now())}
}

func noteRollHealthy(r *state.Record) {
	r.Roll.HealthyAt, r.Roll.Percent, r.Note = time.Now(), 100, ""
	r.NewFleets = nil
}

// endRoll notes that the record's roll is not running, and has not done its work. It is owed again, unless it was only a bake.
func endRoll(r *state.Record) {
	if roll := r.Roll; roll == nil || roll.BakeOnly {
		r.Roll = nil
	} else {
		r.Roll = &state.Roll{Policy: roll.Policy, Commanded: roll.Commanded, CatchUp: roll.CatchUp}
	}
}

// followRoll ends a roll only on its service's own word. A read that fails leaves it running.
func followRoll(ctx context.Context, r *state.Record, roller resource.Roller) (outcome, error) {
	roll, askedAt := r.Roll, time.Now()
	if roll.Failure != "" {
		return closeRoll(ctx, r, roller)
	}
	unsteered := steerRoll(ctx, r, roller)
	progress, err := roller.ReadRoll(ctx, rollRef(r))
	if roll.Abandoned && refused(err) { // The service no longer knows of it.
		endRoll(r)
		return outcome{}, nil
	}
	if err != nil {
		return outcome{}, cloud.Blind(err)
	}
	roll.Percent, roll.Detail, r.Waiting = progress.Percent, progress.Message, ""
	if progress.NeedsStop && roll.StoppedAt.IsZero() {
		roll.Failure = cmp.Or(progress.Message, noReason)
		return outcome{}, nil
	}
	if progress.State != resource.Running && progress.State != resource.Overdue {
		ended := outcome{rollEnded: true, copies: progress.Copies, failed: failedRoll(r, progress)}
		return ended, noteRollEnd(r, progress)
	}
	result := outcome{copies: progress.Copies}
	switch stopping := roll.Stage() == state.RollStopping; {
	case unsteered != nil && !cloud.Throttled(unsteered):
		return result, resource.Postpone(unsteered, 0)
	case unsteered != nil:
		return result, unsteered
	case stopping && time.Since(timing.Later(roll.StoppedAt, r.StartedAt)) >= timing.DefaultTimeout:
		return result, resource.Refuse(fmt.Errorf("roll %s is still running, although it was told to stop: %s", roll.ID, roll.Stop))
	case stopping:
		r.Note, result.again = "stopping its roll: "+roll.Stop, timing.NextPoll(roll.StoppedAt) // The service may be rolling it back.
	case progress.State == resource.Overdue:
		roll.Stop = cmp.Or(progress.Message, "it is past the spec's limit")
	case overdue(r):
		roll.Stop = fmt.Sprintf("timed out after %s", timeout(r))
	default:
		if !timing.MayLag(askedAt, roll.ContinuedAt) {
			r.Waiting = status.Reason(progress.WaitingFor)
		}
		r.Note, result.again = fmt.Sprintf("rolling: %d%%", progress.Percent), timing.NextRollPoll(roll.StartedAt, len(r.Alarms) > 0)
		if progress.Message != "" {
			r.Note += " (" + progress.Message + ")"
		}
	}
	return result, nil
}

const noReason = "the service gave no reason"

// closeRoll stops a roll that has failed, so that its new instances do not run on. If that is refused, the failure is still the news.
func closeRoll(ctx context.Context, r *state.Record, roller resource.Roller) (outcome, error) {
	if err := roller.StopRoll(ctx, rollRef(r)); err != nil && !refused(err) {
		return outcome{}, fmt.Errorf("stopping roll %s, which has failed: %w", r.Roll.ID, err)
	}
	return outcome{rollEnded: true}, noteRollEnd(r, resource.Progress{State: resource.Failed, Message: r.Roll.Failure})
}

// noteRollEnd gives the refusal that fails the record, unless the roll has done its work.
func noteRollEnd(r *state.Record, progress resource.Progress) error {
	roll := r.Roll
	if progress.State == resource.Succeeded && roll.Stage() == state.RollRunning && !roll.Abandoned {
		noteRollHealthy(r)
		r.Outputs = r.Outputs.With(progress.Outputs)
		return nil
	}
	endRoll(r)
	switch {
	case roll.Abandoned:
		return nil
	case roll.Stop != "":
		return resource.Refuse(fmt.Errorf("roll %s was stopped: %s", roll.ID, roll.Stop))
	}
	return resource.Refuse(fmt.Errorf("roll %s failed: %s", roll.ID, cmp.Or(progress.Message, noReason)))
}

// steerRoll passes on a request to stop or to continue. Both are safe to repeat.
func steerRoll(ctx context.Context, r *state.Record, roller resource.Roller) error {
	roll := r.Roll
	if roll.Stage() == state.RollStopping && roll.StoppedAt.IsZero() {
		if err := roller.StopRoll(ctx, rollRef(r)); err != nil {
			return fmt.Errorf("stopping roll %s: %w", roll.ID, err)
		}
		roll.StoppedAt = time.Now()
	}
	if continuer, ok := roller.(resource.Continuer); ok && roll.Continue && roll.Stage() == state.RollRunning {
		if err := continuer.ContinueRoll(ctx, rollRef(r)); err != nil {
			return fmt.Errorf("continuing roll %s: %w", roll.ID, err)
		}
		roll.Continue, roll.ContinuedAt = false, time.Now()
	}
	return nil
}

// StopRolls has every roll in flight stopped when it is next followed.
func (e *Executor) StopRolls(why string) {
	for _, r := range e.stored.Records() {
		if r.Roll.InFlight() && r.Roll.Stop == "" {
			r.Roll.Stop = why
			e.stored.Touch(r)
		}
	}
}

// ContinueRoll has a roll that waits half way told to go on when it is next followed.
func (e *Executor) ContinueRoll(r *state.Record) {
	r.Roll.Continue = true
	e.stored.Touch(r)
}
