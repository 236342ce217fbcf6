package engine

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// remembered is how many failed revisions, and how many ready ones, a spec keeps track of.
const remembered = 20

// conclude says where the revision stands once nothing more can be done in this pass.
func (r *run) conclude() {
	var failures, working []string
	var waiting []*state.Record
	records := r.state.Records()
	for _, record := range records {
		switch {
		case hasFailed(record):
			failures = append(failures, record.Key+": "+record.Failure)
		case record.Waiting != "":
			waiting = append(waiting, record)
		case r.parked[record]:
			working = append(working, record.Key+": "+record.Note)
		}
	}
	busy := slices.ContainsFunc(records, underWay)
	switch {
	case len(failures) > 0 && (busy || r.revision.RollingBack() && len(working) > 0):
		r.stand(status.Applying, "", "waits for work in flight after a failure: "+summarize(failures))
	case len(failures) > 0:
		r.failRevision(summarize(failures))
	case len(r.done) == len(r.order) && (len(records) == len(r.kept) || r.revision.Restored && !busy):
		r.finish()
	case len(r.asked) > 0:
		r.askApproval(r.revision, status.Plan{Changes: r.unapproved}, distinct(r.asked))
		r.redact(r.revision.Plan)
	case len(working) > 0:
		r.stand(status.Applying, "", summarize(working))
	case r.hold != nil && !busy:
		r.stand(status.Waiting, r.hold.Reason, r.hold.Message)
	case len(waiting) > 0 && waiting[0].Waiting != status.ForApproval:
		r.stand(status.Waiting, waiting[0].Waiting, waiting[0].Key+": "+waiting[0].Note)
	}
}

// stand sets the standing of the revision in force, and of the one that it is rolling back.
func (p *pass) stand(phase status.Phase, reason status.Reason, message string) {
	inForce, undone := p.head.InForce, p.head.Undone
	inForce.Standing = status.Standing{Phase: phase, Reason: reason, Message: shorten(message, maxMessage)}
	if !inForce.RollingBack() || undone == nil {
		return
	}
	news := fmt.Sprintf("going back to revision %d: %s", inForce.Number, message)
	switch phase {
	case status.Applying:
		phase = status.RollingBack
	case status.Ready:
		phase, news = status.RolledBack, fmt.Sprintf("revision %d is restored", inForce.Number)
	case status.Failed:
		news = fmt.Sprintf("revision %d could not be restored: %s", inForce.Number, message)
	}
	undone.Standing = status.Standing{Phase: phase, Reason: reason, Message: shorten(undone.Undoing+"; "+news, maxMessage)}
}

func (r *run) failRevision(message string) {
	r.stand(status.Failed, "", message)
	revision := r.revision
	if revision.Restored || revision.Mending || revision.DeletesSpec() {
		return
	}
	r.noteFailedContent(revision)
	// With nothing updated since the last ready revision, or only a last delete failing, there is nothing to undo.
	records, point := r.state.Records(), r.restorePoint(0)
	updated := point != nil && slices.ContainsFunc(records, func(record *state.Record) bool { return record.UpdatedBy > point.Number })
	harmed := slices.ContainsFunc(records, func(record *state.Record) bool { return hasFailed(record) && !record.Spare })
	if updated && harmed && r.spec.Policy.OnFailure == spec.OnFailureRollback {
		r.rollBack(*point, message)
	}
}

func (p *pass) noteFailedContent(revision *state.Revision) {
	if revision.DeletesSpec() {
		return
	}
	failures := slices.DeleteFunc(p.head.Failures, func(f state.Failure) bool { return f.Snapshot == revision.Snapshot })
	p.head.Failures = lastOf(append(failures, state.Failure{Snapshot: revision.Snapshot, Revision: revision.Number}))
}

func lastOf[T any](items []T) []T { return items[max(0, len(items)-remembered):] }

func (r *run) finish() {
	head, revision := r.head, r.revision
	if revision.DeletesSpec() {
		head.Outputs, head.Guards, head.Ready, head.Values, head.LookUps, head.Skips, head.Fired = nil, nil, nil, nil, nil, nil, nil
		r.stand(status.Deleted, "", "the file is deleted, and the spec owns nothing")
		return
	}
	outputs, err := r.spec.ResolveOutputs(r.lookup)
	if err != nil && r.mode == onlyFollow {
		return // What they lack may not have been read yet.
	}
	if err != nil {
		r.failRevision(r.explain(err))
		return
	}
	head.Outputs = outputs
	for _, record := range r.state.Records() { // A rollback leaves what it has no use for.
		record.Spare = !r.kept[record]
		r.state.Touch(record)
	}
	r.stand(status.Ready, "", fmt.Sprintf("%d of %d resources match the spec", len(r.done), len(r.order)))
	if !revision.Restored {
		ready := slices.DeleteFunc(head.Ready, func(point state.RestorePoint) bool { return point.Number == revision.Number })
		head.Ready = lastOf(append(ready, state.RestorePoint{
			Number: revision.Number, Snapshot: revision.Snapshot, Source: revision.Source, Pinned: r.volatileOutputs(),
		}))
	}
	revision.Mending = false
}

func (r *run) volatileOutputs() map[string]resource.Values {
	pinned := map[string]resource.Values{}
	for key, w := range r.wants {
		for _, output := range w.decl.Outputs {
			if value := w.record.Outputs[output.Name]; value != nil && output.Has(resource.Volatile) {
				pinned[key] = pinned[key].With(resource.Values{output.Name: value})
			}
		}
	}
	return pinned
}
