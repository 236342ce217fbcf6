package lifecycle

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Why rolls are stopped, as the status gives it.
const (
	RollbackAsked = "a rollback was asked for"
	CancelAsked   = "it was cancelled"
)

// AskRollback carries out a target. To go back, it halts the revision in force until its rolls have stopped.
// It gives the revision whose status will say how that goes, or nil if there is nothing to follow.
func (r *Revisions) AskRollback(target Target) *state.Revision {
	head, current := r.head, r.head.InForce
	switch {
	case target.Agrees:
		return r.agree()
	case target.Withdraws:
		r.takeBackNext()
		return nil
	case target.Point == nil:
		return nil
	}
	if head.Next.MayStart() { // It was written before the trouble was seen, and may bring it back.
		r.Withdraw("a rollback was asked for before it started")
	}
	r.restoreValues(target.Point.Values)
	if !target.UnderWay {
		r.halt(state.Halt{To: target.Point.Number}, RollbackAsked)
	} else if current.AutoRestored && head.Undone != nil {
		r.agree()
	}
	if current.Restored && head.Undone != nil {
		return head.Undone
	}
	return current
}

// agree makes a rollback that a failure caused count as a person's.
func (r *Revisions) agree() *state.Revision {
	head := r.head
	head.InForce.AutoRestored = false
	for i, rejection := range head.Rejections {
		if rejection.Revision == head.Undone.Number {
			head.Rejections[i].Commanded = true
		}
	}
	if head.InForce.Mode() == state.Rollback && head.InForce.Open() {
		return head.Undone
	}
	return nil
}

// takeBackNext undoes a revision that has not started, and leaves the one in force alone.
func (r *Revisions) takeBackNext() {
	head, next := r.head, r.head.Next
	if next.MayStart() {
		r.Withdraw("it was rolled back before it started")
	}
	if head.InForce != nil {
		r.restoreValues(head.InForce.Values)
		r.reject(next, head.InForce.Snapshot, true)
	}
}

// AskCancel halts the revision in force, to give it up once its rolls have stopped.
func (r *Revisions) AskCancel() { r.halt(state.Halt{}, CancelAsked) }

func (r *Revisions) halt(then state.Halt, why string) {
	r.head.Halt = &then
	r.moveInForce(halt, "", "stopping what is rolling: "+why)
}

// EndHalt cancels or rolls back, now that nothing is in flight.
func (r *Revisions) EndHalt() {
	head, to := r.head, r.head.Halt.To
	head.Halt = nil
	if point := numbered(head, to); point != nil {
		r.rollBack(*point, RollbackAsked, true)
		return
	}
	if head.InForce.Mode() == state.Rollout {
		r.noteFailure(head.InForce)
	}
	r.startAfresh()
	r.moveInForce(cancel, "", "what was done stays done, and a roll that was stopped has yet to be finished or rolled back")
}

// RollBack returns to a ready revision because the one in force has failed.
// Of the `set` values, it leaves those that have been given since, which may be the fix.
func (r *Revisions) RollBack(point state.RestorePoint, why string) {
	if failed := r.head.InForce.Values; failed != nil && point.Values != nil {
		values := maps.Clone(point.Values)
		for _, key := range list.Distinct(slices.Collect(maps.Keys(r.head.Values)), slices.Collect(maps.Keys(failed))) {
			if value := r.head.Values[key]; !bytes.Equal(value, failed[key]) {
				values[key] = value
			}
		}
		maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return value == nil })
		r.restoreValues(values)
	}
	r.rollBack(point, why, false)
}

// rollBack puts an earlier revision in force, past the gate.
func (r *Revisions) rollBack(point state.RestorePoint, why string, commanded bool) {
	head, current := r.head, r.head.InForce
	if current.Number != point.Number {
		r.reject(current, point.Snapshot, commanded)
	}
	if !current.Restored && current.Number != point.Number {
		head.Undone = current
		r.noteFailure(current)
	}
	if head.Undone != nil {
		head.Undone.RollbackCause = why
	}
	// A later failure must not return to what has just been found bad.
	head.Ready = slices.DeleteFunc(head.Ready, func(other state.RestorePoint) bool { return other.Number > point.Number })
	head.InForce = &state.Revision{
		Number: point.Number, Snapshot: point.Snapshot, Source: point.Source, Origin: point.Origin,
		Restored: true, AutoRestored: !commanded, Pinned: point.Pinned, Condition: status.Condition{Phase: status.Applying},
	}
	r.startAfresh()
	r.work.WithdrawOffers()
	r.work.DiffAll()
	r.Progress("starting")
}

func (r *Revisions) reject(revision *state.Revision, restored string, commanded bool) {
	if revision.DeletesSpec() {
		return
	}
	rejection := state.Rejection{Revision: revision.Number, Snapshot: revision.Snapshot, Restored: restored, Commanded: commanded}
	r.head.Rejections = list.Last(append(r.head.Rejections, rejection), remembered)
}

// NoteBuilds keeps the hashes of what the rejection at an index brought.
func NoteBuilds(head *state.Head, i int, builds []string) {
	head.Rejections[i].Builds, head.Rejections[i].Hashed = builds, true
}

// restoreValues takes nil for values that are not known, and then leaves them as they are.
func (r *Revisions) restoreValues(values state.SetValues) {
	head := r.head
	if values == nil || maps.EqualFunc(values, head.Values, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		return
	}
	if head.Rebase == nil {
		head.Rebase = &state.Rebase{Values: head.Values}
	}
	head.Values = values
}

// DropBaseline is for a `set`, after which the spec's content is no longer a rollback's doing.
func (r *Revisions) DropBaseline() { r.head.Rebase, r.head.Baseline = nil, "" }

// EndRebase takes the content that the upload gave with the values from before a rollback, and with the restored ones.
// If the first is nothing new, the second comes of the rollback alone, and makes no revision. Either may be empty.
func (r *Revisions) EndRebase(before, after string) {
	head, newest := r.head, r.head.Newest()
	unchanged := before != "" && (before == newest.Snapshot || before == head.Baseline)
	head.Rebase, head.Baseline = nil, ""
	if unchanged && !head.Next.Open() { // One that is still to start must not do so with the old values.
		head.Baseline = after
	}
}
