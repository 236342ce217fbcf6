package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/judge"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

const alarmPoll = 30 * time.Second

// Watch is the one way from an object that has its settings to one that is proven: it is given what its
// predecessor had, rolled, seen healthy and baked, under its alarms and checks. Revisions, repairs and commands all take it.
// A Watch lasts for one series of rounds.
type Watch struct {
	executor *Executor
	// A rollback skips bakes and checks, and ignores alarms as an urgent fix does.
	ignoresAlarms, skipsBakes bool
	// quiet are the records whose alarms have been read, and do not fire. unread has the error for those that could not be read.
	quiet  map[*state.Record]bool
	unread map[*state.Record]error
}

func (e *Executor) Watch(ignoresAlarms, skipsBakes bool) *Watch {
	return &Watch{
		executor: e, ignoresAlarms: ignoresAlarms, skipsBakes: skipsBakes,
		quiet: map[*state.Record]bool{}, unread: map[*state.Record]error{},
	}
}

// FiringNote says that alarms are in the way.
func FiringNote(firing []string) string { return judge.FiringNote(firing) }

func (w *Watch) bake(r *state.Record) time.Duration {
	if w.skipsBakes {
		return 0
	}
	return r.Bake
}

// watches reports whether the record's instances have to prove themselves beyond being healthy.
func (w *Watch) watches(r *state.Record) bool {
	return !w.skipsBakes && (r.Bake > 0 || len(r.Alarms) > 0 || w.hasChecksAfter(r))
}

// readAlarms gives a refusal if one of the record's alarms fires or does not exist. Any other error means that it is not known.
func (w *Watch) readAlarms(ctx context.Context, r *state.Record) error {
	if w.ignoresAlarms || w.quiet[r] || w.unread[r] != nil {
		return w.unread[r]
	}
	states, err := w.executor.client.AlarmStates(ctx, r.Place, r.Alarms)
	switch {
	case len(states.Firing) > 0:
		return resource.Refuse(errors.New(FiringNote(states.Firing)))
	case err == nil:
		w.quiet[r] = true
		if r.Roll.Stage() == state.RollBaking && len(r.Alarms) > 0 {
			noteSilence(r, states.NoData)
			w.executor.stored.Touch(r)
		}
	case !refused(err):
		w.unread[r] = err
	}
	return err
}

func refused(err error) bool { return err != nil && resource.Classify(err).Class == resource.Refused }

// alarmsAllow reports whether a roll may start. If not, the record has failed or will be tried again.
func (w *Watch) alarmsAllow(ctx context.Context, r *state.Record) bool {
	err := w.readAlarms(ctx, r)
	if err != nil {
		w.executor.NoteFault(r, err)
	}
	return err == nil
}

// CheckAlarms stops a roll, or fails a bake, whose alarm fires. Either way the roll is owed again.
func (w *Watch) CheckAlarms(ctx context.Context, records []*state.Record) {
	e := w.executor
	for _, r := range records {
		stage := r.Roll.Stage()
		if stage != state.RollRunning && stage != state.RollBaking || r.Failed() {
			continue
		}
		switch err := w.readAlarms(ctx, r); {
		case !refused(err):
		case stage == state.RollRunning:
			r.Roll.Stop = e.redactor.Redact(err.Error())
			e.stored.Touch(r)
		default:
			w.failBake(r, err)
		}
	}
}

func (w *Watch) failBake(r *state.Record, cause error) {
	endRoll(r)
	w.executor.Fail(r, fmt.Errorf("the bake failed: %w", cause))
}

// Proven reports whether a record with nothing in flight owes nothing more. If it is baking, it is left until there may be news.
func (w *Watch) Proven(r *state.Record) bool {
	e := w.executor
	e.noteNewFleet(r)
	if r.SkipHealth && (r.NeedsHealth || r.AwaitingHealth) {
		r.NeedsHealth, r.AwaitingHealth, r.Health.Stale = false, false, true
		e.stored.Touch(r)
	}
	w.startOwedBake(r)
	if r.OwesFleets() || r.Roll.Stage() != state.RollBaking {
		return !r.OwesFleets() && r.Roll == nil && !r.NeedsHealth && !r.AwaitingHealth
	}
	w.stopWaitingForData(r)
	w.judgeBake(r)
	return r.Roll == nil && !r.Failed()
}

// judgeBake ends a bake, fails it or leaves it for later. If it does none of these, Prove has a look to take first.
func (w *Watch) judgeBake(r *state.Record) {
	e := w.executor
	end, look := r.Roll.HealthyAt.Add(w.bake(r)), timing.Later(time.Now().Add(alarmPoll), timing.NextRollPoll(r.Roll.HealthyAt, true))
	if r.StartedAt.Before(end) && r.Waiting != status.ForData { // What may go wrong from here has its time from the end of the bake.
		r.StartedAt = end
		e.stored.Touch(r)
	}
	unread, checks := w.unread[r], w.trialOfBake(r)
	switch {
	case e.Deferred(r):
	case checks.failure() != nil:
		w.failBake(r, checks.failure())
	case unread != nil && overdue(r):
		w.failBake(r, fmt.Errorf("its alarms could not be read for %s: %w", timeout(r), unread))
	case checks.due():
	case unread != nil:
		e.RequeueAt(r, look, "waits until its alarms can be read: "+e.redactor.Redact(unread.Error()))
	case time.Now().Before(end):
		if len(r.Alarms) == 0 {
			look = end
		}
		e.RequeueAt(r, checks.nextLook(timing.Earlier(end, look)), "baking until "+wording.Time(end))
	case r.NeedsHealth || !w.ignoresAlarms && len(r.Alarms) > 0 && !w.quiet[r]:
	case checks.holds(): // The bake goes on, so its alarms stay armed, and the instances are counted again before it ends.
		r.NeedsHealth = e.client.IsFleet(r) && !r.SkipHealth
		if len(r.Alarms) > 0 {
			e.requeueAt(r, look)
		}
	default:
		endSilence(r)
		r.Roll, r.AwaitingHealth, r.Checks.OwesBake = nil, false, false
		e.stored.Touch(r)
	}
}

// OnlyLooks reports whether all that the record still needs is to be looked at, which is safe while nothing may start.
func (w *Watch) OnlyLooks(r *state.Record) bool { return !r.OwesFleets() && !r.Roll.Unfinished() }

// Prove gives the next call for a record that is due, has nothing in flight, and is not Proven.
func (w *Watch) Prove(ctx context.Context, r *state.Record, kind resource.Kind) []Call {
	e := w.executor
	switch {
	case r.CarryFrom != 0:
		return e.carry(r, kind)
	case r.NeedsEnroll:
		return enroll(r, kind)
	case len(r.NewFleets) > 0 && !e.oweCatchUp(r):
		return nil
	case r.Roll.Stage() == state.RollOwed:
		return w.startRoll(ctx, r, kind)
	case r.Roll.Stage() == state.RollBaking && w.trialOfBake(r).due():
		return w.trialOfBake(r).look()
	case r.Roll.Stage() == state.RollBaking && !r.NeedsHealth:
		w.CheckAlarms(ctx, []*state.Record{r})
		e.moved = true
		return nil
	}
	return w.awaitHealth(r, kind)
}

// LastLook looks once more at what has been changed, rolled or baked, now that all else is done. It reports
// whether all of that is still there and healthy. A fleet that is not is waited for again, as after its change.
func (w *Watch) LastLook(ctx context.Context, records []*state.Record) (calls []Call, passed bool) {
	e := w.executor
	records = list.Filter(records, func(r *state.Record) bool { return r.NeedsLastLook })
	isCounted := func(r *state.Record) bool { return e.client.IsFleet(r) && !r.SkipHealth }
	for _, r := range records {
		if !isCounted(r) && !e.client.Virtual(r) && e.Due(r) {
			e.observer.AskBrief(r.Address, r.ID)
		}
	}
	e.observer.Fetch(ctx)
	passed = true
	for _, r := range records {
		switch {
		case e.client.Virtual(r), isCounted(r) && e.lookedAt[r] && r.Health.ShortSince.IsZero() && !r.NeedsHealth:
		case !e.Due(r):
			passed = false
		case isCounted(r):
			if passed = false; len(calls) < RoundSize {
				kind, _ := e.client.Kind(r.Type) // It is known to be a fleet.
				calls = append(calls, w.lastCount(r, kind)...)
			}
		default:
			passed = e.stillExists(r) && passed
		}
	}
	for _, r := range records {
		if passed {
			r.NeedsLastLook = false
			e.End(r)
		}
	}
	return calls, passed
}

// lastCount ends a fleet's last look as soon as it is passed, since a large spec's fleets cannot all be counted in one turn.
func (w *Watch) lastCount(r *state.Record, kind resource.Kind) []Call {
	calls := w.awaitHealth(r, kind)
	for i, call := range calls {
		calls[i].send = func(ctx context.Context) (outcome, error) {
			result, err := call.send(ctx)
			if err == nil && !r.NeedsHealth && r.Roll == nil {
				r.NeedsLastLook, r.StartedAt, r.Waiting = false, time.Time{}, ""
			}
			return result, err
		}
	}
	return calls
}

func (e *Executor) stillExists(r *state.Record) bool {
	live, err := e.observer.ByID(r.Address, r.ID)
	switch {
	case err != nil:
		e.Begin(r)
		e.NoteFault(r, cloud.Blind(err))
	case e.hasGone(r):
		e.Fail(r, errGone)
	case live == nil:
		e.RequeueAt(r, r.WrittenAt.Add(timing.ReadLag), planner.AwaitingReads)
	}
	return live != nil
}

// RestartBakes is for when nobody has watched their alarms for a while, so that the time which has passed proves nothing.
func (e *Executor) RestartBakes() {
	for _, r := range e.stored.Records() {
		if r.Roll.Stage() == state.RollBaking {
			r.Roll.HealthyAt = time.Now()
			e.stored.Touch(r)
		}
	}
}
