package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

func (r *run) noteResult(s step, result outcome, err error) {
	record := s.record
	r.state.Touch(record)
	r.observer.forget(record)
	switch {
	case s.writes && (err == nil || resource.Classify(err).Class == resource.Uncertain):
		record.WrittenAt = time.Now()
	case s.withdraw != nil:
		s.withdraw()
	}
	if err != nil {
		r.noteFault(record, err)
		return
	}
	if !result.keepBackoff {
		record.Backoff = state.Backoff{}
	}
	record.Note = r.explain(errors.New(record.Note))
	switch {
	case result.gone:
		r.head.DeletedAt = time.Now()
		r.state.Drop(record)
	case record.Waiting != "":
		r.wait(record, record.Waiting, record.Note)
	case !result.again.IsZero():
		r.later(record, result.again)
	}
}

// later leaves the record until a time, unless its work has taken too long already.
func (r *run) later(record *state.Record, until time.Time) {
	if overdue(record) && !record.Roll.Running() { // A roll is stopped first, when it is next read.
		r.fail(record, fmt.Errorf("timed out after %s: %s", timeout(record), record.Note))
		return
	}
	r.park(record, until)
}

// wait is for what only a person or another spec can bring about, so no timeout runs.
func (r *run) wait(record *state.Record, reason status.Reason, note string) {
	record.Waiting, record.Note, record.StartedAt = reason, note, time.Time{}
	r.state.Touch(record)
	r.parked[record] = true
	if reason != status.ForApproval {
		r.park(record, time.Now().Add(idlePoll))
	}
}

// noteFault fails the record on a refusal, and otherwise has it tried again for as long as is worth it.
func (r *run) noteFault(record *state.Record, err error) {
	if held, ok := errors.AsType[*heldBackError](err); ok {
		r.park(record, held.until)
		return
	}
	fault := resource.Classify(err)
	record.Backoff = backOff(record.Backoff, time.Now())
	switch failing := time.Since(record.Backoff.Since); {
	case fault.Class == resource.Refused, fault.Patience > 0 && failing >= fault.Patience:
		r.fail(record, err)
	case overdue(record):
		r.fail(record, fmt.Errorf("timed out after %s: %w", timeout(record), err))
	default:
		record.Waiting, record.Note = "", "trying again: "+r.explain(err)
		r.state.Touch(record)
		r.park(record, record.Backoff.NotBefore)
	}
}

// fail keeps what a later revision needs: an unanswered intent, and that a roll is owed.
func (r *run) fail(record *state.Record, err error) {
	record.Failure, record.Note, record.Waiting, record.Backoff = r.explain(err), "", "", state.Backoff{}
	if record.Operation != nil {
		record.Operation, record.Unsettled = nil, true
	}
	if roll := record.Roll; roll != nil && roll.Intent == nil && roll.HealthyAt.IsZero() {
		record.Roll = &state.Roll{Policy: roll.Policy}
	}
	r.state.Touch(record)
	r.moved = true
}

// patiently keeps a refusal from counting while the cloud may not show a write yet.
func patiently(err error, since time.Time) error {
	if resource.Classify(err).Class == resource.Refused && time.Since(since) < readLag {
		return resource.Postpone(err, 0)
	}
	return err
}
