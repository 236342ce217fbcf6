package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/judge"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// trial is a record's checks on one side of a roll: the functions before it, or the metrics and functions of its bake.
// Package judge gives the verdicts. A trial keeps them on the record, and makes the record wait for them.
type trial struct {
	executor *Executor
	record   *state.Record
	before   bool
	run      judge.Run
	results  []status.Check
}

// trialBefore is the same trial for as long as one job, or one run of a revision, lasts.
// The record is about to roll, so what its last bake showed is dropped.
func (w *Watch) trialBefore(r *state.Record) trial {
	if w.skipsBakes {
		return trial{}
	}
	e := w.executor
	r.Checks.Results, r.Checks.Silence = list.Filter(r.Checks.Results, ranBefore), state.AlarmSilence{}
	e.stored.Touch(r)
	if len(r.Checks.Declared) == 0 {
		r.Checks.Results = nil
		return trial{}
	}
	return e.newTrial(r, true, judge.Run{Occasion: workUnderWay(&e.stored.Head)})
}

// workUnderWay names the job or, without one, the run of the revision in force. Ids are made from it, so it must not change.
func workUnderWay(head *state.Head) string {
	if head.Job != nil {
		return fmt.Sprint("job ", head.Job.Number)
	}
	return fmt.Sprintf("revision %d, run %d", head.InForce.Number, head.InForce.Reruns)
}

// trialOfBake is for a record that bakes. It is another trial if the bake starts again.
func (w *Watch) trialOfBake(r *state.Record) trial {
	if w.skipsBakes {
		return trial{}
	}
	return w.executor.newTrial(r, false, judge.Run{Since: r.Roll.HealthyAt})
}

func (e *Executor) newTrial(r *state.Record, before bool, run judge.Run) trial {
	run.Occasion, run.Place = fmt.Sprintf("%q %q %s", e.stored.Name, r.Key, run.Occasion), r.Place
	run.Checks = list.Filter(r.Checks.Declared, func(c resource.Check) bool { return (c.When == resource.BeforeRoll) == before })
	t := trial{executor: e, record: r, before: before, run: run, results: run.Results(r.Checks.Results)}
	if len(t.results) > 0 || len(r.Checks.Results) > 0 {
		t.keep()
		e.stored.Touch(r)
	}
	return t
}

func ranBefore(result status.Check) bool { return result.When == resource.BeforeRoll }

// keep puts the results on the record, beside those from the other side of the roll.
func (t trial) keep() {
	for i, result := range t.results {
		if result.Revision == 0 {
			t.results[i].Revision = t.executor.stored.Head.InForce.Number
		}
	}
	others := list.Filter(t.record.Checks.Results, func(result status.Check) bool { return ranBefore(result) != t.before })
	t.record.Checks.Results = slices.Concat(others, t.results)
	slices.SortFunc(t.record.Checks.Results, func(a, b status.Check) int { return strings.Compare(a.Name, b.Name) })
}

// failure is nil unless a check has failed.
func (t trial) failure() error {
	if verdict, why := judge.Worst(t.results); verdict == status.Fail {
		return errors.New(why)
	}
	return nil
}

func (t trial) due() bool { return slices.ContainsFunc(t.results, t.run.Due) }

// nextLook is when a check is due next, or latest if that is sooner.
func (t trial) nextLook(latest time.Time) time.Time {
	for _, result := range t.results {
		if next := t.run.NextLook(result); !next.IsZero() {
			latest = timing.Earlier(latest, next)
		}
	}
	return latest
}

// look judges the checks that are due. It needs no intent: after a crash, a function is asked again with the same id.
func (t trial) look() []Call {
	e, r := t.executor, t.record
	about := resource.Question{Spec: e.stored.Name, Revision: e.stored.Head.InForce.Number, Resource: r.Key, ResourceID: r.ID, Type: r.Type}
	return []Call{{record: r, direct: true, send: func(ctx context.Context) (outcome, error) {
		unsent := errors.Join(t.run.Measure(ctx, e.client, t.results), t.run.Ask(ctx, e.client, t.results, about, e.redactor.Redact))
		t.keep()
		return outcome{keepBackoff: true}, unsent
	}}}
}

// holds leaves the record until a check's next look, if one is not known. No timeout runs meanwhile.
// A verdict that time alone will bring is waited for as work. Any other is a wait for data, which an override ends.
func (t trial) holds() bool {
	unknown := list.Filter(t.results, func(result status.Check) bool { return result.Verdict == status.NotKnown })
	if len(unknown) == 0 {
		return false
	}
	e, r, next := t.executor, t.record, t.nextLook(time.Now().Add(time.Hour))
	if coming := list.Filter(unknown, func(result status.Check) bool { return !judge.Stuck(result) }); len(coming) > 0 {
		_, why := judge.Worst(coming)
		r.StartedAt = time.Now()
		e.RequeueAt(r, next, why)
		return true
	}
	if checksOverridden(&e.stored.Head) {
		return false
	}
	_, why := judge.Worst(unknown)
	e.Wait(r, status.ForData, fmt.Sprintf("%s; to go on without it, approve plan %s with the override %q", why, OverrideID(e.stored), command.Checks))
	e.requeueAt(r, next)
	return true
}

func checksOverridden(head *state.Head) bool {
	if head.Job != nil {
		return head.Job.SkipsChecks
	}
	return slices.Contains(head.InForce.Overrides, command.Checks)
}

// OverrideID is the plan id that `approve` takes to end a wait for data. A job has no plan, and gets an id of its own.
func OverrideID(stored *state.Spec) string {
	if job := stored.Head.Job; job != nil {
		return guard.PlanID(stored.Name, &state.Revision{}, []string{fmt.Sprint("job ", job.Number)})
	}
	if plan := stored.Head.InForce.Plan; plan != nil {
		return plan.ID
	}
	return guard.PlanID(stored.Name, stored.Head.InForce, nil)
}

// stopWaitingForData has the record judged afresh. Its timeouts start again, as none ran while it waited.
func (w *Watch) stopWaitingForData(r *state.Record) {
	if r.Waiting == status.ForData && !w.executor.Deferred(r) {
		w.executor.Resume(r)
	}
}

// MayRoll reports whether the record's `before` checks let a roll, or the write that leads to one, go ahead.
// If not, there are calls to make first, or the record has failed, or it waits.
func (w *Watch) MayRoll(r *state.Record) (calls []Call, may bool) {
	w.stopWaitingForData(r)
	t := w.trialBefore(r)
	switch failure := t.failure(); {
	case failure != nil:
		w.executor.Fail(r, fmt.Errorf("it was not rolled: %w", failure))
		return nil, false
	case t.due():
		return t.look(), false
	}
	return nil, !t.holds()
}

// OweBake is for a write that is itself the roll. A bake that is under way was of the earlier settings, and ends.
func (w *Watch) OweBake(r *state.Record) {
	if r.Roll != nil && r.Roll.BakeOnly {
		r.Roll = nil
	}
	r.Checks.OwesBake = w.hasChecksAfter(r)
	w.executor.stored.Touch(r)
}

// startOwedBake leaves the record until the bake's start has been saved, since the ids of its checks are made from that.
func (w *Watch) startOwedBake(r *state.Record) {
	if !r.Checks.OwesBake || r.Roll != nil {
		return
	}
	if r.Checks.OwesBake = w.hasChecksAfter(r); r.Checks.OwesBake {
		r.Roll = &state.Roll{BakeOnly: true, HealthyAt: time.Now(), Percent: 100}
		w.executor.RequeueAt(r, time.Now(), "starts to bake")
	}
	w.executor.stored.Touch(r)
}

func (w *Watch) hasChecksAfter(r *state.Record) bool {
	return !w.skipsBakes && slices.ContainsFunc(r.Checks.Declared, func(c resource.Check) bool { return c.When != resource.BeforeRoll })
}

// noteSilence takes the alarms that have no data at one reading during a bake.
func noteSilence(r *state.Record, noData []string) {
	earlier, start := r.Checks.Silence, r.Roll.HealthyAt
	r.Checks.Silence = state.AlarmSilence{Since: start, Alarms: judge.StillSilent(earlier.Alarms, noData, !earlier.Since.Equal(start))}
}

// endSilence keeps, for the status, the alarms that had no data for the whole of a bake that has now passed.
func endSilence(r *state.Record) {
	if silence := &r.Checks.Silence; r.Bake > 0 && silence.Since.Equal(r.Roll.HealthyAt) && len(silence.Alarms) > 0 {
		silence.Ended = true
	} else {
		*silence = state.AlarmSilence{}
	}
}
