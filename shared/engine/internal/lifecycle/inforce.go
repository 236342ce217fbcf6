package lifecycle

import (
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// This file moves the revision in force.

// Progress says what the revision in force is doing.
func (r *Revisions) Progress(message string) { r.moveInForce(progress, "", message) }

// Block says that the revision in force cannot go on by itself.
func (r *Revisions) Block(reason status.Reason, message string) {
	r.moveInForce(block, reason, message)
}

// Fail ends the revision in force. The content of a failed rollout runs again only on `retry`.
func (r *Revisions) Fail(message string) {
	r.moveInForce(fail, "", message)
	if revision := r.head.InForce; revision.Mode() == state.Rollout {
		r.noteFailure(revision)
	}
}

// Finish makes the revision in force ready. pinned are the outputs that a rollback to it has to use again.
func (r *Revisions) Finish(message string, outputs resource.Values, pinned map[string]resource.Values) {
	head, revision := r.head, r.head.InForce
	head.Outputs = outputs
	r.moveInForce(finish, "", message)
	if !revision.Restored {
		ready := slices.DeleteFunc(head.Ready, func(point state.RestorePoint) bool { return point.Number == revision.Number })
		point := state.RestorePoint{Number: revision.Number, Snapshot: revision.Snapshot, Source: revision.Source, Pinned: pinned, Origin: revision.Origin}
		head.Ready = list.Last(append(ready, point), remembered)
	}
	revision.Repairing = false
}

// UpdateOutputs shows outputs that have changed without a revision.
func (r *Revisions) UpdateOutputs(outputs resource.Values) {
	r.head.Outputs = r.head.Outputs.With(outputs)
}

// Remove ends a revision that has deleted the spec. A later file of that name starts with nothing but the numbers.
func (r *Revisions) Remove() {
	head := r.head
	head.Outputs, head.Guards, head.Ready = nil, nil, nil
	head.Values, head.LookUps, head.Rejections = nil, nil, nil
	head.Skips, head.Fired = nil, nil
	head.InForce.DeletedAt = time.Now().UTC()
	r.moveInForce(remove, "", "the file is deleted, and the spec owns nothing")
}

// Repair runs the revision in force again, on what has drifted. No approval or override carries over.
func (r *Revisions) Repair(changes []status.Change) {
	revision := r.head.InForce
	revision.Repairing = true
	revision.Reruns++
	revision.Granted, revision.Overrides = nil, nil
	revision.ApprovalWaived = guard.ApprovalIs(r.head.Guards, spec.ApprovalNever)
	revision.Plan = &status.Plan{ID: guard.PlanID(r.stored.Name, revision, nil), Changes: changes}
	r.moveInForce(repair, "", "repairing drift")
	r.announce(revision)
}

// Forget notes that the spec has given up some of its objects, or all of them.
func (r *Revisions) Forget(all bool) {
	head := r.head
	if all && slices.Contains(forget.from, head.StageOf(head.InForce)) {
		head.Halt, head.Ready, head.Outputs = nil, nil, nil
		r.moveInForce(forget, "", "forgotten: its objects keep running, and belong to no spec")
	}
	if approvable(head.Next) {
		r.Replan(planning) // Its plan may be about what is no longer there.
	}
}
