package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// awaitDispatches follows a command in all of its specs at once.
func (a *app) awaitDispatches(ctx context.Context, s *site, out *printer, dispatches []*dispatch, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	progress := newTracker(out)
	defer progress.close()
	open := slices.Clone(dispatches)
	err := a.pollSpecs(ctx, s, specNames(dispatches), (*runner.Runner).Drain, func() (bool, error) {
		for _, d := range open {
			if err := d.look(ctx, s, progress); err != nil {
				return false, err
			}
		}
		open = slices.DeleteFunc(open, func(d *dispatch) bool { return d.settled })
		return len(open) == 0, nil
	})
	switch {
	case err == nil:
		progress.leaveStages()
		for _, d := range dispatches {
			if d.Outcome != nil && d.Outcome.Release != 0 {
				a.printWaysOn(out, aboutRelease(*d.Status, d.Outcome.Release), d.Status.ReleaseAdvice(d.Outcome.Release))
			} else if out == a.out && d.needsPerson() {
				if len(dispatches) > 1 {
					out.printf("Next, for %s:", d.Spec)
				}
				a.printNextStep(*d.Status)
			}
		}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		out.printf("To see where it stands: %s", a.suggestion("status", open[0].Spec))
		return &exitError{code: exitWaiting, cause: fmt.Errorf("%s has not finished after %s; the command stays recorded", open[0].Spec, timeout)}
	case ctx.Err() != nil:
		return fmt.Errorf("stopped before %s had finished; the command stays recorded", open[0].Spec)
	default:
		return err
	}
	return exitWith(exitForDispatches(dispatches))
}

// needsPerson reports whether the command's revision is the newest, and has ended or waits in a way that was not asked for.
func (d *dispatch) needsPerson() bool {
	return d.Revision != nil && d.Revision.Revision == d.Status.Revision && d.exitStatus() != exitFine
}

func specNames(dispatches []*dispatch) (names []string) {
	for _, d := range dispatches {
		names = append(names, d.Spec)
	}
	return names
}

func exitForDispatches(dispatches []*dispatch) int {
	code := exitFine
	for _, d := range dispatches {
		code = worse(code, d.exitStatus())
	}
	return code
}

// findOutcome leaves Outcome nil until there is one.
func (d *dispatch) findOutcome(ctx context.Context, s *site) (err error) {
	for i := 0; i < len(d.refusals) && d.Outcome == nil; i++ {
		d.Outcome = d.refusals[i].find(ctx, s, d.ID)
	}
	if d.Outcome == nil && time.Now().After(d.doubtUntil) {
		d.Outcome, err = s.recorder.Outcome(ctx, intake.Receipt{ID: d.ID, Spec: d.Spec})
		d.Duplicate = d.Duplicate || d.Outcome != nil && !d.doubtUntil.IsZero()
	}
	return err
}

// look waits for the command's own outcome, then for a status that includes it, and then for its revision or its instances.
func (d *dispatch) look(ctx context.Context, s *site, progress *tracker) error {
	pending, knownDuplicate := d.Outcome == nil, d.Duplicate
	if err := d.findOutcome(ctx, s); err != nil {
		return err
	}
	if d.Duplicate && !knownDuplicate {
		d.print(progress.out, command.Action(d.Outcome.Command.Action))
	}
	if d.Outcome != nil && pending {
		progress.out.print(describeEvent(*d.Outcome))
	}
	current, err := s.status(ctx, d.Spec)
	if err != nil {
		return err
	}
	d.Status = &current
	switch {
	case d.Outcome == nil:
		d.lookAtHold(current.HeldCommand, progress)
	case d.Outcome.Command.Outcome == status.Refused:
		d.settled = true
	case current.Sequence < d.Outcome.Sequence:
	case d.Outcome.Command.Outcome == status.Done && d.sent.Action == command.Scale:
		d.lookAtInstances(current, s.Catalog, progress)
	case d.Outcome.Command.Outcome != status.Done || d.Outcome.Revision == 0: // It was about resources, and has ended.
		d.settled = true
	default:
		if d.sent.Action == command.Sync && d.Revision == nil {
			d.printSyncFindings(ctx, s, progress.out, current)
		}
		d.lookAtRevision(current, progress)
	}
	progress.resources(current)
	return nil
}

func (d *dispatch) lookAtRevision(current status.Status, progress *tracker) {
	revision := d.Outcome.Revision
	if d.Outcome.Release != 0 {
		own := aboutRelease(current, revision)
		progress.show(own)
		d.Revision, d.settled = &status.InForce{Revision: revision, Condition: own.Condition}, atRest(own.Phase)
		return
	}
	if command.Action(d.Outcome.Command.Action) == command.Rollback && current.Revision != revision && current.InForce != nil {
		revision = current.InForce.Revision // A newer revision hides the one that is rolled back.
	}
	own := aboutRevision(current, revision)
	progress.show(own)
	d.Revision, d.settled = &status.InForce{Revision: revision, Condition: own.Condition}, atRest(own.Phase)
}

// holdPatience lets the worker look at an alarm again: a repeated command may meet the status that its first sending left.
const holdPatience = 2 * time.Second

// lookAtHold tells what holds the command. A firing alarm or a lack of data ends the wait, but a pause or a freeze is waited out.
// The status names only the first command that is held, so of a later one it can tell only what is ahead of it.
func (d *dispatch) lookAtHold(held *status.HeldCommand, progress *tracker) {
	own := held != nil && held.ID == d.ID
	if own {
		progress.tell(d.Spec, "hold", slices.Concat(paint(unpainted, "%s: %s is held: ", d.Spec, held.Action), standingText(held.Condition)))
	} else if held != nil && d.sent.Action == command.Roll {
		progress.tell(d.Spec, "hold", slices.Concat(paint(unpainted, "%s: the earlier ", d.Spec), heldText(*held)))
	}
	if !own || holdEnds[held.Reason] == "" {
		d.heldSince = time.Time{}
		return
	}
	d.heldSince = cmp.Or(d.heldSince, time.Now())
	if d.settled = time.Since(d.heldSince) >= holdPatience; d.settled {
		progress.out.printf("%s: the command stays recorded, and goes on when %s", d.Spec, holdEnds[held.Reason])
	}
}

// lookAtInstances settles once every fleet that the command has scaled is healthy or degraded.
func (d *dispatch) lookAtInstances(current status.Status, catalog *resource.Catalog, progress *tracker) {
	keys, _ := d.sent.Resources(slices.Sorted(maps.Keys(current.Resources))) // What has gone since is not waited for.
	d.settled, d.degraded = true, false
	for _, key := range keys {
		r := current.Resources[key]
		kind, known := catalog.Kind(r.Type)
		if r.Health == nil || known && len(kind.Declaration().Sizes.Names()) == 0 { // A glob passes over what has no size.
			continue
		}
		progress.tell(d.Spec, "health of "+key, healthLine(d.Spec, key, *r.Health))
		d.settled = d.settled && r.Health.State != status.Unknown
		d.degraded = d.degraded || r.Health.State == status.Degraded
	}
}

// asked are the endings that count as success only for the action that asked for them.
var asked = map[command.Action]status.Phase{
	command.Rollback: status.RolledBack, command.Cancel: status.Cancelled,
}

func (d *dispatch) exitStatus() int {
	if d.Outcome == nil { // An alarm holds it.
		return exitWaiting
	}
	switch told := d.Outcome.Command; {
	case told.Outcome != status.Done || d.degraded:
		return exitFailed
	case d.Revision == nil || d.Revision.Phase == asked[command.Action(told.Action)]:
		return exitFine
	}
	return exitFor(d.Revision.Phase)
}
