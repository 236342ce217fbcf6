package engine

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

const (
	// leaseMargin covers clock skew, and requests that were on the wire at the deadline.
	leaseMargin = 10 * time.Second
	// maxRaces is how often in one turn a write may lose to another spec's.
	maxRaces = 8
)

// turn is one holding of a spec's lease.
type turn struct {
	wake.Up
	lease  *state.Lease
	budget timing.Budget
	// notes are those of the reconcile under way.
	notes notes
	// driftBatch is nil unless the spec is swept together with others.
	driftBatch *operate.DriftBatch
	// checkpoint is the last turn's, for as long as nothing but the spec's own timer has asked for this one.
	checkpoint state.Checkpoint
}

func (e *Engine) takeTurn(ctx context.Context, up wake.Up, driftBatch *operate.DriftBatch) error {
	deadline, _ := ctx.Deadline()
	lease, err := e.takeLease(ctx, up, deadline.Add(leaseMargin))
	if lease == nil {
		return err
	}
	t := turn{Up: up, lease: lease, budget: timing.NewBudget(deadline), driftBatch: driftBatch}
	if up.Timer != 0 {
		lease.Timer = state.Timer{Number: up.Timer} // It has fired.
		t.checkpoint = lease.Left
	}
	err = cloud.Contain(ctx, func(ctx context.Context) error { return e.reconcileUntilQuiet(ctx, t) })
	if errors.Is(err, state.ErrLeaseLost) {
		e.Log.WarnContext(ctx, "another worker took over", "spec", up.Spec)
		return nil
	}
	if err != nil {
		// Even after a cancellation, so that the next worker need not wait for the lease to run out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseMargin/2)
		defer cancel()
		return errors.Join(err, lease.Abandon(ctx))
	}
	return nil
}

// takeLease gives nil when the wake-up is out of date, or has been passed to the lease's holder.
func (e *Engine) takeLease(ctx context.Context, up wake.Up, until time.Time) (*state.Lease, error) {
	if lease := e.store.ExpectLease(up.Spec, up.Lease); lease != nil && lease.Timer.Number == up.Timer {
		if err := lease.Take(ctx, e.process, until); err == nil {
			return lease, nil
		} else if !errors.Is(err, platform.ErrConflict) {
			return nil, err
		}
	}
	for {
		lease, err := e.store.ReadLease(ctx, up.Spec)
		if err != nil || up.Timer != 0 && up.Timer < lease.Timer.Number {
			return nil, err
		}
		if lease.Held(time.Now()) && (!e.SoleProcess || lease.Process == e.process) {
			err = e.passToHolder(ctx, up, lease)
		} else if err = lease.Take(ctx, e.process, until); err == nil {
			return lease, nil
		}
		if !errors.Is(err, platform.ErrConflict) {
			return nil, err
		}
	}
}

func (e *Engine) passToHolder(ctx context.Context, up wake.Up, lease *state.Lease) error {
	if err := lease.AskAgain(ctx); err != nil || e.SoleProcess {
		return err
	}
	// The holder may be dead already.
	return wake.Send(ctx, e.Platform.Queue, wake.Up{Spec: up.Spec}, time.Until(lease.Expires))
}

// reconcileUntilQuiet reconciles until no wake-up has come during the last time, and then releases the lease.
func (e *Engine) reconcileUntilQuiet(ctx context.Context, t turn) error {
	for races := 0; ; {
		end, err := e.reconcile(ctx, t)
		t.checkpoint = state.Checkpoint{}
		if errors.Is(err, platform.ErrConflict) && races < maxRaces {
			races++
			continue
		}
		if err != nil {
			return err
		}
		t.Sweep = false
		if end.again && !t.budget.Spent() {
			continue
		}
		parting := state.Parting{Timer: t.lease.Timer, Checkpoint: end.checkpoint, Rest: end.rest}
		if err := e.setTimer(ctx, t.Spec, &parting, end.next); err != nil {
			return err
		}
		if released, err := t.lease.Release(ctx, parting); released || err != nil {
			return err
		}
		if t.budget.Spent() {
			if err := wake.Send(ctx, e.Platform.Queue, wake.Up{Spec: t.Spec}, 0); err != nil {
				return err
			}
			return t.lease.Abandon(ctx)
		}
	}
}

// setTimer keeps one chain of wake-ups per spec. The message is sent before its
// number is saved, so a crash in between can repeat a reconcile but never lose one.
func (e *Engine) setTimer(ctx context.Context, name string, parting *state.Parting, next timing.Requeue) error {
	now, timer := time.Now(), &parting.Timer
	timer.Working = next.Working
	setSoonEnough := timer.At.After(now) && !timer.At.After(next.At)
	if next.At.IsZero() || setSoonEnough {
		return nil
	}
	delay := min(max(next.At.Sub(now), 0), platform.MaxDelay)
	timer.Number++
	timer.At = now.Add(delay)
	up := wake.Up{Spec: name, Timer: timer.Number}
	if next.Working { // During a longer wait a sweep may well take a turn, and a write that fails costs more than a read.
		up.Lease = parting.Lease()
	}
	return wake.Send(ctx, e.Platform.Queue, up, delay)
}
