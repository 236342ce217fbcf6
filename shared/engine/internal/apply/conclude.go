package apply

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// conclude moves the revision once nothing more can be done in this reconcile.
func (t *attempt) conclude() {
	if t.blind == nil {
		t.Revisions.BackOff(t.revision, state.Backoff{})
	}
	var failures, working []string
	var waiting []*state.Record
	records := t.Stored.Records()
	for _, r := range records {
		switch stage := r.Stage(); {
		case stage == state.RecordFailed:
			failures = append(failures, r.Key+": "+r.Failure)
		case stage == state.RecordWaiting:
			waiting = append(waiting, r)
		case t.Executor.Deferred(r):
			working = append(working, r.Key+": "+r.Note)
		}
	}
	busy := slices.ContainsFunc(records, (*state.Record).Busy)
	nothingToDelete := list.All(records, func(r *state.Record) bool { return t.kept[r] || t.spares(r) }) || t.revision.Restored && !busy
	switch damage := t.Snapshots.Damage(t.revision); {
	case damage != nil && !busy:
		t.Revisions.Fail(t.Snapshots.Explain(damage))
	case len(failures) > 0 && (busy || t.rollingBack() && len(working) > 0):
		t.Revisions.Progress("waits for work in flight after a failure: " + wording.Summarize(failures))
	case len(failures) > 0:
		t.fail(wording.Summarize(failures))
	case t.blind != nil:
		t.awaitSight()
	case len(t.done) == len(t.order) && t.looked && nothingToDelete && damage == nil:
		t.finish()
	case len(t.lacking) > 0:
		plan := status.Plan{Changes: t.unapproved}
		t.Snapshots.RedactPlan(&plan)
		t.Revisions.AskApproval(t.revision, plan, list.Distinct(t.lacking))
	case len(working) > 0:
		t.Revisions.Progress(wording.Summarize(working))
	case t.hold != nil && !busy:
		t.Revisions.Block(t.hold.Reason, t.hold.Message)
	case len(waiting) > 0 && waiting[0].Waiting != status.ForApproval:
		t.Revisions.Block(waiting[0].Waiting, waiting[0].Key+": "+waiting[0].Note)
	}
}

// awaitSight is for when it is not known which fleets serve. Nothing can be done or judged until it is.
func (t *attempt) awaitSight() {
	backoff := timing.BackOff(t.revision.Backoff)
	t.Revisions.BackOff(t.revision, backoff)
	if time.Since(backoff.Since) > timing.DefaultTimeout && !slices.ContainsFunc(t.Stored.Records(), (*state.Record).Busy) {
		t.Revisions.Fail(t.Snapshots.Explain(fmt.Errorf("timed out after %s: %w", timing.DefaultTimeout, t.blind)))
		return
	}
	t.Revisions.Progress("trying again: " + t.Snapshots.Explain(t.blind))
	t.Requeue.WorkAt(backoff.NotBefore)
}

// harmed reports whether a rollback could put right what has failed on the record. It cannot for a last
// delete, nor for a fleet that was short of instances before a change that brought no roll, and still is.
func harmed(r *state.Record) bool {
	wasShort := !r.Health.ShortSince.IsZero() && r.Health.ShortSince.Before(r.WrittenAt)
	stayedShort := r.NeedsHealth && wasShort && r.Roll == nil && !r.NeedsDiff && !r.AwaitingHealth
	return r.Failed() && !r.Obsolete && !stayedShort
}

// fail ends the revision, and rolls it back if the spec says so and there is something to undo.
func (t *attempt) fail(message string) {
	t.Revisions.Fail(message)
	if t.revision.Mode() != state.Rollout || t.revision.DeletesSpec() || t.spec.Policy.OnFailure != spec.OnFailureRollback {
		return
	}
	point := lifecycle.Fallback(&t.Stored.Head)
	if point == nil {
		return
	}
	records := t.Stored.Records()
	updated := slices.ContainsFunc(records, func(r *state.Record) bool { return r.UpdatedBy > point.Number })
	if updated && slices.ContainsFunc(records, harmed) {
		t.Revisions.RollBack(*point, message)
	}
}

func (t *attempt) finish() {
	if t.revision.DeletesSpec() {
		t.Revisions.Remove()
		return
	}
	outputs, err := t.spec.ResolveOutputs(t.lookup)
	if err != nil {
		if t.startsWork { // Otherwise what they lack may not have been read yet.
			t.fail(t.Snapshots.Explain(err))
		}
		return
	}
	for _, r := range t.Stored.Records() { // A rollback leaves what it has no use for.
		t.Ledger.MarkObsolete(r, !t.kept[r])
	}
	for key, pinned := range t.revision.Pinned {
		if d := t.desired[key]; d != nil && d.Exists() {
			t.Ledger.KeepVersions(d, pinned)
		}
	}
	t.Revisions.Finish(fmt.Sprintf("%d of %d resources match the spec", len(t.done), len(t.order)), outputs, t.volatileOutputs())
}

// volatileOutputs are those that a later update may change, and that a rollback to this revision will need.
func (t *attempt) volatileOutputs() map[string]resource.Values {
	pinned := map[string]resource.Values{}
	for key, d := range t.desired {
		for name, value := range d.Record.Outputs { // All that a `get` has read is for its owner to change.
			if d.Get != "" && t.spec.Uses(key, name) && !slices.Contains(d.Record.Encrypted, name) {
				pinned[key] = pinned[key].With(resource.Values{name: value})
			}
		}
		for _, output := range d.Decl.Outputs {
			if output.Has(resource.Volatile) && d.Record.Outputs.Has(output.Name) && !slices.Contains(d.Record.Encrypted, output.Name) {
				pinned[key] = pinned[key].With(t.exposed[key].Only(output.Name))
			}
		}
	}
	return pinned
}
