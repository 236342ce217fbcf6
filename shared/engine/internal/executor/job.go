package executor

import (
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// TakeOn gives each record its step of the job, unless it has one.
func (e *Executor) TakeOn(job *state.Job, records []*state.Record) {
	for _, r := range records {
		if !r.Step.Of(job) {
			r.Step, r.Offer, r.StartedAt = &state.Step{Job: job.Number}, nil, time.Time{}
			e.stored.Touch(r)
		}
	}
}

// RollStep takes a record one call further through a commanded roll, by the same way as a revision's roll.
// Unless mayStart is set, it only sees to their end a roll that has begun, and its bake.
func (w *Watch) RollStep(ctx context.Context, r *state.Record, mayStart bool) []Call {
	e := w.executor
	if !r.Step.Sent && mayStart {
		r.Roll, r.Step.Sent = &state.Roll{Commanded: true}, true
		e.stored.Touch(r)
	}
	kind, err := e.client.Kind(r.Type)
	switch {
	case r.Failed():
		e.EndStep(r, r.Failure)
	case err != nil:
		e.EndStep(r, err.Error())
	case !r.Step.Sent || r.InFlight():
	case w.Proven(r):
		e.EndStep(r, "")
	case e.Due(r) && (mayStart || w.OnlyLooks(r)):
		return w.Prove(ctx, r, kind)
	}
	return nil
}

// SwitchStep takes a record one call further through being stopped or started.
func (e *Executor) SwitchStep(r *state.Record, verb resource.Verb) []Call {
	kind, err := e.client.Kind(r.Type)
	switch {
	case r.Failed():
		e.EndStep(r, r.Failure)
	case err != nil:
		e.EndStep(r, err.Error())
	case r.InFlight():
	case r.Step.Sent:
		r.Health.Stale = true
		e.EndStep(r, "")
	case e.Due(r):
		return []Call{switchCall(r, kind, verb)}
	}
	return nil
}

// EndStep leaves the record as a revision would expect to find it. A failure belongs to the command, not to the spec.
func (e *Executor) EndStep(r *state.Record, failure string) {
	r.Step.Done, r.Step.Failure, r.Failure = true, failure, ""
	e.End(r)
	if r.Roll != nil && r.Roll.Commanded {
		r.Roll, r.NeedsHealth = nil, false
	}
	delete(e.deferred, r)
	e.moved = true
}

// EndLook ends a job's last look at a record, and gives why it failed, if it did.
func (e *Executor) EndLook(r *state.Record) (failure string) {
	failure, r.Failure = r.Failure, ""
	r.NeedsHealth, r.NeedsLastLook, r.Backoff = false, false, state.Backoff{}
	e.End(r)
	return failure
}

func switchCall(r *state.Record, kind resource.Kind, verb resource.Verb) Call {
	return Call{record: r, writes: true, send: func(ctx context.Context) (outcome, error) {
		switcher, ok := kind.(resource.Switcher)
		if !ok {
			return outcome{}, resource.Refuse(fmt.Errorf("this version of specdrop cannot %s a %s", verb, r.Type))
		}
		result, err := switcher.Switch(ctx, r.Ref(), verb)
		r.Step.Sent = err == nil
		if err != nil {
			return outcome{}, err
		}
		return noteOperation(r, verb, result), nil
	}}
}
