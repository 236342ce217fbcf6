package lifecycle

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Announce emits an event for each revision whose phase, reason or plan is not the one last reported.
func (r *Revisions) Announce() {
	r.announce(r.head.InForce)
	r.announce(r.head.Undone)
	r.announce(r.head.Next)
}

func (r *Revisions) announce(revision *state.Revision) {
	if revision == nil {
		return
	}
	event := status.Event{
		Revision: revision.Number, Phase: revision.Phase, Reason: revision.Reason,
		Message: revision.Message, Source: revision.Source, Cause: revision.Cause, Attribution: revision.By, Rollback: r.rollbackOf(revision),
	}
	if approvable(revision) {
		event.PlanID = revision.Plan.ID
	}
	if revision.Plan != nil && revision.Open() && revision.Mode() != state.Repair {
		event.Changes = brief(revision.Plan.Changes)
	}
	// This text is stored, so a change to it would announce every revision again.
	if condition := fmt.Sprintf("%s/%s/%s", event.Phase, event.Reason, event.PlanID); condition != revision.Announced {
		revision.Announced = condition
		r.stored.Emit(event)
	}
}

// announceSuperseded is the last word on an unfinished revision that the head is about to drop.
func (r *Revisions) announceSuperseded(revision *state.Revision, why string) {
	if revision.Open() {
		r.stored.Emit(status.Event{Revision: revision.Number, Phase: status.Superseded, Message: why, Source: revision.Source, Rollback: r.rollbackOf(revision)})
	}
}

// rollbackOf gives the rollback that a revision takes part in, if any.
func (r *Revisions) rollbackOf(revision *state.Revision) *status.Rollback {
	restored, undone := r.head.InForce, r.head.Undone
	if undone == nil || restored.Mode() != state.Rollback || revision != restored && revision != undone {
		return nil
	}
	rollback := &status.Rollback{From: undone.Number, To: restored.Number}
	if undone.RollbackCause != RollbackAsked {
		rollback.Failure = undone.RollbackCause
	}
	return rollback
}

// brief keeps an event well within a message's size.
func brief(changes []status.Change) []status.Change {
	const mostChanges, mostProperties, longestReason = 10, 5, 300
	changes = slices.Clone(list.First(changes, mostChanges))
	for i, c := range changes {
		changes[i].Properties = list.First(c.Properties, mostProperties)
		changes[i].Reason = text.Shorten(c.Reason, longestReason)
	}
	return changes
}
