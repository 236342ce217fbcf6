package operate

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Drift compares a ready spec's objects with what was applied to them, on a sweep or a `sync`.
type Drift struct {
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Observer  *cloud.Observer
	Ledger    executor.Ledger
	Copies    executor.Copies
	Outcomes  Outcomes
	Requeue   *timing.Requeue
	Log       *slog.Logger
	// Sweep is set if a sweep woke the spec. Defer, if set, takes the resources to be read together with other specs'.
	Sweep bool
	Defer func(resources []*planner.Desired, repairs bool)
}

// Ask notes that a `sync` wants a check. It reports whether the check can be made now, in which case that ends the command.
func (d Drift) Ask(c state.PendingCommand) (endsCommand bool) {
	head := &d.Stored.Head
	if head.DriftCheck == nil {
		head.DriftCheck = &state.DriftCheck{}
	}
	head.DriftCheck.Correct = head.DriftCheck.Correct || c.Correct
	if d.atRest() {
		head.DriftCheck.Commands = append(head.DriftCheck.Commands, c.ID)
	}
	return d.atRest()
}

func awaitsDriftCheck(head *state.Head, c state.PendingCommand) bool {
	return head.DriftCheck != nil && slices.Contains(head.DriftCheck.Commands, c.ID)
}

func (d Drift) atRest() bool {
	head := &d.Stored.Head
	return !head.InForce.Open() && head.Job == nil && !head.Next.Applying()
}

// Check looks only at a spec that is at rest: any other is about to be compared anyway.
// It reports whether it has started a repair or a revision, which then has to be applied.
func (d Drift) Check(ctx context.Context) (repairing bool, err error) {
	head, asked := &d.Stored.Head, d.Stored.Head.DriftCheck
	if !d.atRest() || asked == nil && !d.Sweep {
		return false, d.answer(ctx, asked, nil)
	}
	if goesOn, renewed, err := d.reread(ctx, asked); !goesOn {
		return renewed, err
	}
	forced := asked != nil && asked.Correct
	s, err := d.Snapshots.InForce(ctx)
	if err != nil {
		return false, err
	}
	if head.StageOf(head.InForce) != state.Complete || s.Policy.Drift == spec.DriftIgnore && !forced {
		head.DriftCheck = nil
		return false, d.answer(ctx, asked, nil)
	}
	repairs := forced || s.Policy.Drift == spec.DriftCorrect
	if asked == nil && d.Defer != nil {
		resources, err := d.resources(ctx)
		d.Defer(list.Filter(resources, func(r *planner.Desired) bool { return !d.Observer.MayMiss(r.Record.WrittenAt) }), repairs)
		return false, err
	}
	found, err := d.find(ctx)
	if err != nil || asked != nil && d.looksAgain(asked, found) {
		return false, err
	}
	head.DriftCheck = nil
	repairing = repairs && d.repair(found.drifted, forced)
	return repairing, d.answer(ctx, asked, found.unread)
}

// looksAgain keeps a `sync` open while there is something that it could not see. It gives up after an hour.
func (d Drift) looksAgain(asked *state.DriftCheck, found findings) bool {
	if found.unread != nil {
		asked.Backoff = timing.BackOff(asked.Backoff)
		if time.Since(asked.Backoff.Since) > timing.DefaultTimeout {
			return false
		}
		found.lagsUntil = timing.Later(found.lagsUntil, asked.Backoff.NotBefore)
	}
	if !found.lagsUntil.IsZero() {
		d.Requeue.WorkAt(found.lagsUntil)
	}
	return !found.lagsUntil.IsZero()
}

// answer ends the `sync` commands that wait for the check.
func (d Drift) answer(ctx context.Context, asked *state.DriftCheck, unread error) (err error) {
	if asked == nil {
		return nil
	}
	ids := asked.Commands
	asked.Commands = nil
	for _, c := range d.Stored.Commands {
		switch {
		case !slices.Contains(ids, c.ID) || err != nil:
		case unread != nil:
			err = d.Outcomes.Finish(ctx, c, status.Unsuccessful, "could not check for drift: "+unread.Error())
		default:
			err = d.Outcomes.Done(ctx, c, d.Stored.Head.Newest())
		}
	}
	return err
}

func (d Drift) resources(ctx context.Context) ([]*planner.Desired, error) {
	resources, err := d.Planner.InForce(ctx)
	return list.Filter(resources, func(r *planner.Desired) bool { return r.Exists() && !r.Spent() }), err
}

// findings are what one look for drift has come to.
type findings struct {
	drifted []*state.Record
	// unread is set if an object could not be read. lagsUntil is set if one differs, but was written too recently to believe that.
	unread    error
	lagsUntil time.Time
}

// find notes each object's drift, and reports what is new.
func (d Drift) find(ctx context.Context) (found findings, err error) {
	if _, found.unread = d.Copies.Refresh(ctx); found.unread != nil {
		return found, nil //nolint:nilerr // A cloud's error is one of the findings.
	}
	resources, err := d.resources(ctx)
	if err != nil {
		return found, err
	}
	for _, desired := range resources {
		desired.Ask(d.Observer)
	}
	d.Observer.Fetch(ctx)
	for _, desired := range resources {
		desired.AskExactUnlessKnown(d.Observer)
	}
	d.Observer.Fetch(ctx)
	var news []string
	for _, desired := range resources {
		r := desired.Record
		live, err := d.Observer.ByID(r.Address, r.ID)
		if err != nil {
			found.unread = err
			d.Stored.Logger(d.Log).WarnContext(ctx, "could not check for drift", "resource", r.Key, "error", d.Snapshots.Explain(err))
			continue
		}
		if live != nil && live.Busy {
			continue
		}
		drift := desired.Drift(live)
		if d.Observer.MayMiss(r.WrittenAt) {
			if len(drift) > 0 {
				found.lagsUntil = timing.Later(found.lagsUntil, r.WrittenAt.Add(timing.ReadLag))
			}
			continue
		}
		if live != nil {
			d.Ledger.NoteLook(r, desired.Decl.Sizes, *live, d.Observer.MayMiss(r.Sizing.SentAt))
		}
		if d.Ledger.NoteDrift(r, drift) {
			news = append(news, r.Key+": "+driftText(drift))
		}
		if len(drift) > 0 {
			found.drifted = append(found.drifted, r)
		}
	}
	d.announce(news)
	return found, nil
}

func driftText(drift []status.PropertyChange) string {
	if len(drift) == 0 {
		return "it matches the spec again"
	}
	parts := make([]string, len(drift))
	for i, c := range drift {
		switch {
		case c.Name == "id" && c.Old == "":
			parts[i] = "it has gone from the cloud"
		case c.Old == "":
			parts[i] = fmt.Sprintf("%s is not set, and the spec says %s", c.Name, c.New)
		default:
			parts[i] = fmt.Sprintf("%s is %s, and the spec says %s", c.Name, c.Old, c.New)
		}
	}
	return strings.Join(parts, ", ")
}

func (d Drift) announce(news []string) {
	if len(news) > 0 {
		d.Stored.Emit(status.Event{Revision: d.Stored.Head.InForce.Number, Drift: true, Message: wording.Summarize(news)})
	}
}

// repair reports whether any of the drift is still worth repairing, and then runs the revision in force again.
func (d Drift) repair(drifted []*state.Record, forced bool) bool {
	var news []string
	var changes []status.Change
	for _, r := range drifted {
		gaveUpOn := len(r.Unrepaired)
		if d.Ledger.CountRepair(r, forced) {
			change := planner.ChangeTo(r, status.Update, "it has drifted")
			change.Properties = r.Drift
			changes = append(changes, change)
		}
		if len(r.Unrepaired) > gaveUpOn {
			news = append(news, r.Key+": "+report.GaveUp(r))
		}
	}
	d.announce(news)
	if len(changes) > 0 {
		d.Revisions.Repair(changes)
	}
	return len(changes) > 0
}
