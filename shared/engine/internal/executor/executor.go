// Package executor is the only writer of a spec's records, and so of intents, operations and rolls. Every
// function here marks the records that it changes, so that no caller has to know what must be saved.
//
// An Executor makes Calls in rounds, a Ledger notes which objects the spec has, and a Scaler sends sizes.
//
// A new kind of wait for one resource belongs here. If the cloud will end it, call PollAt, and the
// work's timeout applies. If only a person or another spec can, add a status.Reason and call Wait.
// A wait for a whole revision belongs in package lifecycle.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// RoundSize bounds how many intents a crash can leave unanswered.
const RoundSize = 3 * cloud.MaxCalls

// Redactor takes secrets out of text that a cloud has sent.
type Redactor interface {
	Redact(text string) string
}

// Executor serves one reconcile.
type Executor struct {
	stored   *state.Spec
	client   *cloud.Client
	observer *cloud.Observer
	redactor Redactor
	requeue  *timing.Requeue

	// deferred are the records that can do no more in this reconcile.
	deferred map[*state.Record]bool
	// throttled are those of them that a throttle stopped.
	throttled []*state.Record
	// lookedAt are the fleets whose instances this reconcile has counted since it last changed them.
	lookedAt map[*state.Record]bool
	// moved is set when a round changes something without a call.
	moved       bool
	failedRolls []status.FailedRoll
}

func New(stored *state.Spec, client *cloud.Client, observer *cloud.Observer, redactor Redactor, requeue *timing.Requeue) *Executor {
	return &Executor{
		stored: stored, client: client, observer: observer, redactor: redactor, requeue: requeue,
		deferred: map[*state.Record]bool{}, lookedAt: map[*state.Record]bool{},
	}
}

// Call is one cloud call about one record. Making one sets its intent on the record, which is saved before the call is sent.
type Call struct {
	record *state.Record
	// send changes only its own record, so calls can be made side by side.
	send func(context.Context) (outcome, error)
	// writes marks a call that changes the cloud, and withdraw takes back its intent if it surely did not.
	writes   bool
	withdraw func()
	// counts marks a look at a fleet's health.
	counts bool
	// direct marks a call whose send goes through the client itself, as it reaches another account than the record's.
	direct bool
}

// outcome is what follows from a call that succeeded.
type outcome struct {
	// again is when the record can move next. Zero is at once.
	again time.Time
	gone  bool
	// keepBackoff is for a call that only leads up to the one that has been failing.
	keepBackoff bool
	// counted is set if the call has counted a fleet's instances.
	counted bool
	// rollEnded is set when a roll has ended, well or not, and copies are the fleets that it has made so far.
	// Both count even if the call gives an error.
	rollEnded bool
	copies    []resource.Copy
	// failed has the roll, if it has failed at targets that its service names.
	failed []status.FailedRoll
}

// Rounds repeats: choose calls, save their intents, send them side by side, and save the results.
// It reports whether it ended because nothing could move, rather than for lack of time.
func (e *Executor) Rounds(ctx context.Context, choose func(context.Context) ([]Call, error)) (stalled bool, err error) {
	for !e.client.OutOfTime() {
		e.moved = false
		calls, err := choose(ctx)
		if err != nil {
			return false, err
		}
		if len(calls) == 0 && !e.moved && !e.resumeAfterThrottle(ctx) {
			return true, nil
		}
		if err := e.round(ctx, calls); err != nil {
			return false, err
		}
	}
	e.requeue.WorkAt(time.Now())
	return false, nil
}

// Moved asks for another round, because this one has changed something without a call.
func (e *Executor) Moved() { e.moved = true }

// resumeAfterThrottle frees the records that a short throttle stopped, if the reconcile has read too much to start afresh.
func (e *Executor) resumeAfterThrottle(ctx context.Context) bool {
	if len(e.throttled) == 0 || !e.observer.WaitsOutThrottling() || !e.client.WaitOutThrottle(ctx, e.throttled[0].Place) {
		return false
	}
	account := cloud.AccountOf(e.throttled[0].Place)
	for _, r := range e.throttled {
		if cloud.AccountOf(r.Place) == account {
			r.Backoff.NotBefore = time.Time{}
			delete(e.deferred, r)
		}
	}
	e.throttled = nil
	e.observer.ForgetThrottling()
	return true
}

func (e *Executor) round(ctx context.Context, calls []Call) error {
	writes := false
	for _, c := range calls {
		e.Begin(c.record)
		if c.writes {
			// Withdrawing an offer is a conditional write, so no call reaches an object that has changed hands.
			writes, c.record.Offer = true, nil
		}
	}
	if writes {
		if err := e.stored.SaveBeforeCall(ctx); err != nil {
			return err
		}
	}
	outcomes, errs := make([]outcome, len(calls)), make([]error, len(calls))
	cloud.SideBySide(calls, func(i int, c Call) { outcomes[i], errs[i] = e.send(ctx, c) })
	for i, c := range calls {
		e.noteResult(c, outcomes[i], errs[i])
	}
	var unseen []*state.Record
	for i, c := range calls {
		r := c.record
		if cloud.IsBlind(errs[i]) && r.Backoff.Attempts > 1 && !r.Failed() && !r.Deleting { // One fault is not worth another read.
			unseen = append(unseen, r)
		}
	}
	e.failIfGone(ctx, unseen)
	return e.stored.Save(ctx)
}

// failIfGone looks up the objects whose service keeps failing to say how their work is going. Only their absence ends that work.
func (e *Executor) failIfGone(ctx context.Context, records []*state.Record) {
	objects := map[*state.Record][]*state.Record{}
	for _, r := range records {
		if objects[r] = []*state.Record{r}; e.client.Virtual(r) {
			objects[r] = e.client.ActedOn(e.stored, r)
		}
		for _, object := range objects[r] {
			e.observer.AskBrief(object.Address, object.ID)
		}
	}
	e.observer.Fetch(ctx)
	for _, r := range records {
		if slices.ContainsFunc(objects[r], e.hasGone) {
			endRoll(r)
			e.Fail(r, errGone)
		}
	}
}

var errGone = errors.New("it has gone from the cloud")

// hasGone needs the object to have been fetched.
func (e *Executor) hasGone(r *state.Record) bool {
	live, err := e.observer.ByID(r.Address, r.ID)
	return err == nil && live == nil && !e.observer.MayMiss(r.WrittenAt)
}

func (e *Executor) send(ctx context.Context, c Call) (result outcome, err error) {
	if c.direct {
		return c.send(ctx)
	}
	route := cloud.Route{Type: c.record.Type, Purpose: cloud.Following}
	switch {
	case c.writes:
		route.Purpose = cloud.Writing
	case c.counts:
		route.Purpose = cloud.Counting
	}
	err = e.client.Call(ctx, c.record.Place, route, func(ctx context.Context) (err error) {
		result, err = c.send(resource.WithWriteID(ctx, e.writeID(c.record)))
		return err
	})
	return result, err
}

// writeID stays the same while one piece of work is repeated, since StartedAt is saved before its first call.
func (e *Executor) writeID(r *state.Record) string {
	work := fmt.Appendf(nil, "%q %d %q %t %d", e.stored.Name, r.Serial, r.ID, r.Obsolete, r.StartedAt.UnixNano())
	return uuid.NewSHA1(uuid.NameSpaceOID, work).String()
}

func (e *Executor) noteResult(c Call, result outcome, err error) {
	r := c.record
	e.stored.Touch(r)
	if _, unsent := cloud.HeldBack(err); !unsent {
		e.observer.Forget(r)
	}
	switch {
	case c.writes && (err == nil || resource.Classify(err).Class == resource.Uncertain):
		r.WrittenAt = time.Now()
	case c.withdraw != nil:
		c.withdraw()
	}
	e.lookedAt[r] = result.counted
	r.Health.Cause = e.redactor.Redact(r.Health.Cause)
	e.noteNewFleet(r)
	noteCopies(e.stored, r, result.copies)
	if result.rollEnded {
		e.failedRolls = append(e.failedRolls, result.failed...)
		e.noteRollEnded(r, len(result.copies) > 0)
	}
	if err != nil {
		e.NoteFault(r, err)
		return
	}
	if !result.keepBackoff {
		r.Backoff = state.Backoff{}
	}
	r.Note = e.redactor.Redact(r.Note)
	if r.Roll != nil {
		r.Roll.Detail, r.Roll.Failure = e.redactor.Redact(r.Roll.Detail), e.redactor.Redact(r.Roll.Failure)
	}
	switch {
	case result.gone:
		e.dropDeleted(r)
	case r.Waiting != "":
		e.Wait(r, r.Waiting, r.Note)
	case !result.again.IsZero():
		e.PollAt(r, result.again, r.Note)
	}
}

// dropDeleted also forgets the obsolete parts that went with the object. Reads may show
// them for a while, and a later revision would take them for still being there.
func (e *Executor) dropDeleted(r *state.Record) {
	e.stored.Head.DeletedAt = time.Now()
	e.stored.Drop(r)
	for _, part := range e.client.PartsOf(e.stored, r.AsParent()) {
		if part.Obsolete && !part.InFlight() {
			e.stored.Drop(part)
		}
	}
}

// defaultRollTimeout is for a roll whose spec and type set no limit.
const defaultRollTimeout = 24 * time.Hour

// timeout is how long the record's present work may take.
func timeout(r *state.Record) time.Duration {
	creating := r.ID == "" || r.WarmingUp() || r.Operation != nil && r.Operation.Verb == resource.Creating
	rolling := r.Roll.InFlight() || r.Roll.Stage() == state.RollOwed && !r.NeedsDiff && r.Operation == nil
	switch {
	case r.Obsolete:
		return cmp.Or(r.DeleteTimeout, timing.DefaultTimeout)
	case creating:
		return cmp.Or(r.CreateTimeout, timing.DefaultTimeout)
	case rolling:
		return cmp.Or(r.UpdateTimeout, r.RollTimeout, defaultRollTimeout)
	}
	return cmp.Or(r.UpdateTimeout, timing.DefaultTimeout)
}

func overdue(r *state.Record) bool {
	return !r.StartedAt.IsZero() && time.Since(r.StartedAt) > timeout(r)
}
