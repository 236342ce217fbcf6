package engine

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// maxFailures is how many failed revisions a spec remembers the content of.
const maxFailures = 20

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
	switch {
	case len(failures) > 0 && slices.ContainsFunc(records, underWay):
		r.stand(status.Applying, "", "waits for work in flight after a failure: "+summarize(failures))
	case len(failures) > 0:
		r.failRevision(summarize(failures))
	case len(r.done) == len(r.order) && len(records) == len(r.kept):
		r.finish()
	case len(r.asked) > 0:
		r.askApproval(r.revision, status.Plan{Changes: r.unapproved}, distinct(r.asked))
		r.redact(r.revision.Plan)
	case len(working) > 0:
		r.stand(status.Applying, "", summarize(working))
	case len(waiting) > 0 && waiting[0].Waiting != status.ForApproval:
		r.stand(status.Waiting, waiting[0].Waiting, waiting[0].Key+": "+waiting[0].Note)
	}
}

func (r *run) stand(phase status.Phase, reason status.Reason, message string) {
	r.revision.Standing = status.Standing{Phase: phase, Reason: reason, Message: shorten(message, maxMessage)}
}

func (r *run) failRevision(message string) {
	r.stand(status.Failed, "", message)
	if !r.revision.DeletesSpec() {
		failures := append(r.head.Failures, state.Failure{Snapshot: r.revision.Snapshot, Revision: r.revision.Number})
		r.head.Failures = failures[max(0, len(failures)-maxFailures):]
	}
}

func (r *run) finish() {
	if r.revision.DeletesSpec() {
		r.head.Outputs = nil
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
	r.head.Outputs = outputs
	r.stand(status.Ready, "", fmt.Sprintf("%d of %d resources match the spec", len(r.done), len(r.order)))
}
