package lifecycle

import (
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// This file moves a whole spec to another name.

// MoveHead gives the new name all that the old one knows: revisions, guards, `set` values, look-ups, holds and
// how far the schedules have run. The old name is left as a deleted spec. The records have yet to follow.
func MoveHead(from, to *state.Spec, note layout.Move) {
	old, own := from.Head, to.Head
	to.Head = withName(old, own)
	moved := &to.Head
	moved.Source, moved.Unusable = status.Source{}, nil // The file has yet to be read.
	moved.ValueFiles = nil                              // Those above the old name are not lost, and need no approval.
	moved.Revisions, moved.Jobs = max(old.Revisions, own.Revisions), max(old.Jobs, own.Jobs)
	if moved.Next != nil && moved.Next.DeletesSpec() {
		moved.Next = nil
	}
	moved.Move.ID, moved.Move.From, moved.Move.InferredFrom = note.ID, from.Name, ""
	if note.Inferred {
		moved.Move.InferredFrom = from.Name
	}
	newest := moved.Newest()
	to.Emit(status.Event{Revision: newest.Number, Phase: newest.Phase, Reason: newest.Reason, Message: fmt.Sprintf("it has moved here from %q", from.Name)})

	last := &state.Revision{Number: old.Revisions + 1, MovedTo: to.Name, DeletedAt: time.Now().UTC()}
	last.Condition = status.Condition{Phase: status.Deleted, Message: fmt.Sprintf("it has moved to %q", to.Name)}
	from.Head = withName(state.Head{InForce: last, Revisions: last.Number, Serials: old.Serials, Jobs: old.Jobs}, old)
	from.Head.Move = state.Move{ID: note.ID, To: to.Name, Departures: old.Move.Departures + 1}
}

// withName gives a head the parts that belong to a name, and not to the spec that has it:
// its events, and what is registered under it elsewhere. The next reconcile brings those up to date.
func withName(head, name state.Head) state.Head {
	head.Push, head.UnreadableSince, head.Move = name.Push, name.UnreadableSince, name.Move
	head.Events, head.Outbox, head.UpdatedAt = name.Events, name.Outbox, name.UpdatedAt
	head.Subjects, head.WakeAt, head.Links, head.Pipeline = name.Subjects, name.WakeAt, name.Links, name.Pipeline
	return head
}
