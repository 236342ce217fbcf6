// Package lifecycle is the only writer of a spec's revisions. It calls no cloud and saves nothing: its callers
// decide what has happened, and it moves the revisions by the table in transitions.go.
//
// A new reason for a whole revision to wait needs no new transition. Add a status.Reason, and pass it
// to Hold before the gate or to Block after it. If `approve` should end the wait, list it in approval.go.
// A wait for one resource belongs in package executor.
package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// remembered is how many failed revisions, and how many ready ones, a spec keeps track of.
const remembered = 20

// Work is what a change of revision has to tell the owner of the spec's records.
type Work interface {
	// WithdrawOffers is for when the revision that gave objects up will not run.
	WithdrawOffers()
	// Reset clears what applying one revision leaves on the records, but nothing that is owed.
	Reset()
	// DiffAll has every object compared with the spec again.
	DiffAll()
}

// Revisions moves the revisions of one spec, for one reconcile.
type Revisions struct {
	stored *state.Spec
	head   *state.Head
	work   Work
	// began is the instant up to which this reconcile applies schedules.
	began time.Time
}

func New(stored *state.Spec, work Work, began time.Time) *Revisions {
	return &Revisions{stored: stored, head: &stored.Head, work: work, began: began}
}

const planning = "planning"

// Content is a valid upload, or a deleted file.
type Content struct {
	Source status.Source
	// Snapshot is its address, which is empty for a deleted file.
	Snapshot string
	// Cause is the id of the command that brought it, if one did, and Push that of the last push of the spec.
	Cause, Push string
	// By is who sent that command, and PushedBy who made that push.
	By, PushedBy command.Attribution
	// ValueFiles and Fallbacks are as in a revision.
	ValueFiles map[string]string
	Fallbacks  []string
}

// Propose makes the content the next revision, unless the newest one has it, or a rollback has left the spec with it.
func (r *Revisions) Propose(c Content) {
	head, newest := r.head, r.head.Newest()
	wasUnusable := head.Unusable != nil
	origin := state.Origin{Cause: c.Cause, Values: state.SetValues{}}
	maps.Copy(origin.Values, head.Values)
	if c.Push != "" && c.Push != head.Push { // A push's note stays in the bucket, so only the first upload after it is the push's.
		origin.Push, head.Push = c.Push, c.Push
		if c.Cause == "" {
			c.By = c.PushedBy
		}
	}
	head.Source, head.Unusable = c.Source, nil
	if newest != nil && (newest.Snapshot == c.Snapshot || head.Baseline != "" && head.Baseline == c.Snapshot) {
		if wasUnusable {
			newest.Announced = "" // Those who heard of the bad upload should hear that it is gone.
		}
		if newest.Snapshot == c.Snapshot {
			r.keepCurrent(newest, c, origin.Values)
		}
		return
	}
	head.Revisions++
	head.Baseline = ""
	r.work.WithdrawOffers()
	r.announceSuperseded(head.Next, fmt.Sprintf("revision %d came before it started", head.Revisions))
	r.propose(&state.Revision{
		Number: head.Revisions, Snapshot: c.Snapshot, Source: c.Source, Origin: origin, By: c.By, ValueFiles: c.ValueFiles, Fallbacks: c.Fallbacks,
	})
	if message := FailedAs(head, c.Snapshot); message != "" {
		r.move(head.Next, refuse, "", message)
	}
}

// PassOverPush notes that a push has made no revision, so that the upload which corrects it is not taken for the push's.
func (r *Revisions) PassOverPush(id string) { r.head.Push = cmp.Or(id, r.head.Push) }

// keepCurrent notes where the newest revision's values now come from. That can change while its content does not.
func (r *Revisions) keepCurrent(newest *state.Revision, c Content, values state.SetValues) {
	newest.Values, newest.ValueFiles, newest.Fallbacks = values, c.ValueFiles, c.Fallbacks
	if newest != r.head.InForce {
		return
	}
	r.head.ValueFiles, newest.ValueFiles, newest.Fallbacks = c.ValueFiles, nil, nil
	for i, point := range r.head.Ready {
		if point.Number == newest.Number {
			r.head.Ready[i].Values = values
		}
	}
}

// NoteUnreadable notes whether the bucket has failed to give the upload. It gives when those failures began, or the zero time.
func (r *Revisions) NoteUnreadable(unreadable bool) time.Time {
	switch {
	case !unreadable:
		r.head.UnreadableSince = time.Time{}
	case r.head.UnreadableSince.IsZero():
		r.head.UnreadableSince = time.Now()
	}
	return r.head.UnreadableSince
}

func (r *Revisions) propose(revision *state.Revision) {
	revision.Condition = status.Condition{Phase: status.Applying, Message: planning}
	r.head.Next = revision
}

// NoteUnusable reports an upload that cannot become a revision. The revisions that there are go on.
func (r *Revisions) NoteUnusable(source status.Source, why *state.Unusable) {
	head := r.head
	unreadable := !head.UnreadableSince.IsZero()
	if head.Next != nil && head.Next.DeletesSpec() && (!unreadable || source != status.Source{}) {
		r.announceSuperseded(head.Next, "the file is back") // Its plan must not be approved now.
		head.Next = nil
		r.work.WithdrawOffers()
	}
	repeated := head.Unusable != nil && head.Unusable.Condition == why.Condition
	if why.Reason == status.ForLookUp || unreadable { // Its message may differ at each try.
		repeated = head.Unusable != nil && head.Unusable.Reason == why.Reason
	}
	if !repeated || head.Source != source {
		r.stored.Emit(status.Event{Phase: why.Phase, Reason: why.Reason, Message: why.Message, Source: source})
	}
	head.Source, head.Unusable = source, why
}

// KeepInputs stores what later uploads are read with: the values of `set` commands, and the answers of look-ups.
func (r *Revisions) KeepInputs(values state.SetValues, lookUps map[string]state.LookedUp) {
	r.head.Values, r.head.LookUps = values, lookUps
}

// Retry sends the newest revision through the gate again, with its `set` values, since the clouds may have moved on.
// No approval or override carries over. It also ends the wait of a revision that would bring back what was rolled back.
func (r *Revisions) Retry() (*state.Revision, error) {
	head, newest := r.head, r.head.Newest()
	if head.StageOf(newest) == state.Held && newest.Reason == status.Rejected {
		newest.Retried = true
		r.Replan(planning)
		return newest, nil
	}
	if newest == nil || !slices.Contains([]status.Phase{status.Failed, status.RolledBack, status.Cancelled}, newest.Phase) {
		return nil, errors.New("the newest revision has not failed")
	}
	r.propose(&state.Revision{
		Number: newest.Number, Snapshot: newest.Snapshot, Source: newest.Source, Origin: newest.Origin, By: newest.By,
		ValueFiles: newest.ValueFiles, Fallbacks: newest.Fallbacks, Reruns: newest.Reruns + 1, Retried: true,
	})
	if (head.Baseline != "" || head.Rebase != nil) && newest.Values != nil { // Otherwise the values are still its own.
		head.Values, head.Baseline, head.Rebase = newest.Values, "", nil
	}
	r.forgetFailure(newest.Snapshot)
	return head.Next, nil
}

// FailedAs says why content will not run by itself, or nothing if it will.
func FailedAs(head *state.Head, snapshot string) string {
	for _, failure := range head.Failures {
		if failure.Snapshot == snapshot {
			return fmt.Sprintf("this content did not succeed as revision %d, and runs again only on retry", failure.Revision)
		}
	}
	return ""
}

func (r *Revisions) noteFailure(revision *state.Revision) {
	if revision.DeletesSpec() {
		return
	}
	r.forgetFailure(revision.Snapshot)
	failure := state.Failure{Snapshot: revision.Snapshot, Revision: revision.Number}
	r.head.Failures = list.Last(append(r.head.Failures, failure), remembered)
}

func (r *Revisions) forgetFailure(snapshot string) {
	r.head.Failures = slices.DeleteFunc(r.head.Failures, func(f state.Failure) bool { return f.Snapshot == snapshot })
}

// startAfresh is for when another revision comes into force, or the one in force is given up.
func (r *Revisions) startAfresh() {
	r.work.Reset()
	if !r.head.Paused() {
		r.head.ScheduledTo = r.began // The new schedules hold from their next due time.
	}
}

// Pause holds changes and schedules until a time, or with the zero time until Resume.
func (r *Revisions) Pause(until time.Time) error {
	if !until.IsZero() && !until.After(time.Now()) {
		return errors.New(`"until" has passed`)
	}
	r.head.Pause = &state.Pause{Until: until}
	return nil
}

func (r *Revisions) Resume() error {
	if !r.head.Paused() {
		return errors.New("the spec is not paused")
	}
	r.head.Pause = nil
	return nil
}
