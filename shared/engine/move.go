package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
)

const leaseTaken = "a worker is busy with it"

// mover moves a spec's state to a new name, in a turn of that name. It calls no cloud.
//
// It holds the leases of both names. One transaction swaps the heads, and marks both. The records follow, and then
// the marks are cleared. A marked name is not reconciled, so after a crash the move is finished before anything else happens.
type mover struct {
	engine *Engine
	turn   turn
}

// loadMoved loads the spec for a reconcile, after any move to its name that can be made now. It leaves the notes that it has read in the turn.
// It gives nil while a move is half done or waits for a lease, and then when to look again.
func (e *Engine) loadMoved(ctx context.Context, t *turn) (*state.Spec, timing.Requeue, error) {
	stored, found, err := e.load(ctx, *t)
	if err != nil {
		return nil, timing.Requeue{}, err
	}
	t.notes = found
	m := mover{e, *t}
	if stored.Head.Move.To != "" { // The new name finishes the move, and then wakes this one.
		return nil, timing.Requeue{At: time.Now().Add(timing.IdlePoll)}, nil
	}
	if !stored.Head.MoveInDoubt() {
		stored.Head.Move.InferredFrom = ""
	}
	note, due := m.dueNote(ctx, stored)
	if !due {
		return stored, timing.Requeue{}, nil
	}
	obstacle, err := m.move(ctx, stored, note)
	switch {
	case err != nil:
		return nil, timing.Requeue{}, err
	case obstacle == "":
		stored, err = t.lease.Load(ctx)
	case obstacle == leaseTaken: // That is over soon. The jitter keeps this name out of step with the other.
		return nil, timing.Requeue{At: timing.BackOff(state.Backoff{}).NotBefore, Working: true}, nil
	default:
		stored.Head.Move.Obstacle = obstacle
	}
	return stored, timing.Requeue{}, err
}

// dueNote gives the move that is half done, or that the bucket asks for. If the bucket cannot be
// read there is none for now: the reconcile reads the same keys, and reports the failure.
func (m mover) dueNote(ctx context.Context, stored *state.Spec) (note layout.Move, due bool) {
	head := &stored.Head
	if head.Move.From != "" || !head.Vacant() {
		return layout.Move{From: head.Move.From}, head.Move.From != ""
	}
	if early := m.turn.notes.move; early != nil {
		note = *early
	} else {
		note, _ = layout.ReadMove(ctx, m.engine.Platform.Bucket, stored.Name)
	}
	if note.To != stored.Name || note.ID == head.Move.ID {
		return layout.Move{}, false
	}
	arrived, _ := m.hasFile(ctx, stored.Name)
	return note, arrived
}

func (m mover) hasFile(ctx context.Context, name string) (bool, error) {
	_, err := m.engine.Platform.Bucket.Get(ctx, layout.SpecKey(name), 0)
	switch {
	case errors.Is(err, platform.ErrNotFound):
		return false, nil
	case errors.Is(err, platform.ErrTooLarge):
		return true, nil
	}
	return err == nil, err
}

// move says what keeps it from being done now, if anything does.
func (m mover) move(ctx context.Context, stored *state.Spec, note layout.Move) (obstacle string, err error) {
	begun := stored.Head.Move.From != ""
	if !begun {
		if obstacle, err = m.checkFiles(ctx, note); obstacle != "" || err != nil {
			return obstacle, err
		}
	}
	lease, err := m.leaseOf(ctx, note.From)
	if lease == nil {
		return leaseTaken, err
	}
	old, err := lease.Load(ctx)
	if err == nil && !begun {
		obstacle, err = m.begin(ctx, old, stored, note)
	}
	if err == nil && old.Head.Move.To == stored.Name {
		if err = stored.TakeRecords(ctx, old); err == nil {
			old.Head.Move.To = ""
			err = old.Save(ctx)
		}
	}
	// Any wake-up that came for the old name meanwhile is made up for.
	if err = errors.Join(err, lease.Abandon(ctx)); err == nil {
		err = wake.Send(ctx, m.engine.Platform.Queue, wake.Up{Spec: note.From}, 0)
	}
	if errors.Is(err, state.ErrLeaseLost) { // It may be the old name's, and this turn must then come again.
		return "", fmt.Errorf("moving %q: %w", note.From, platform.ErrConflict)
	}
	if err != nil || obstacle != "" {
		return obstacle, err
	}
	stored.Head.Move.From = ""
	return "", stored.Save(ctx)
}

// checkFiles makes sure that the old name has been given up, by someone who may write it, and within one scope.
func (m mover) checkFiles(ctx context.Context, note layout.Move) (obstacle string, err error) {
	if obstacle, err = m.engine.scopeObstacle(ctx, note); obstacle != "" || err != nil {
		return obstacle, err
	}
	if stays, err := m.hasFile(ctx, note.From); stays || err != nil {
		return "its file is still there, so push again", err
	}
	if other, err := layout.ReadMove(ctx, m.engine.Platform.Bucket, note.From); other.ID != note.ID || other.To != note.To {
		return "the note beside it names another move, so push again", err
	}
	return "", nil
}

func (e *Engine) scopeObstacle(ctx context.Context, note layout.Move) (string, error) {
	all, err := e.Scopes.Load(ctx, scope.Fresh)
	if all.Of(note.From).Prefix != all.Of(note.To).Prefix {
		return "a spec cannot move to another scope, so put its file back", err
	}
	return "", err
}

// leaseOf gives nil while another worker has the spec.
func (m mover) leaseOf(ctx context.Context, name string) (*state.Lease, error) {
	e := m.engine
	lease, err := e.store.ReadLease(ctx, name)
	if err != nil || lease.Held(time.Now()) && (!e.SoleProcess || lease.Process == e.process) {
		return nil, err
	}
	switch err := lease.Take(ctx, e.process, m.turn.lease.Expires); {
	case errors.Is(err, platform.ErrConflict):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return lease, nil
}

// begin swaps the heads. Commands and the ids of writes belong to a name, so it waits until the old one has none under way.
func (m mover) begin(ctx context.Context, old, stored *state.Spec, note layout.Move) (obstacle string, err error) {
	writing := func(r *state.Record) bool { return r.Intent != nil }
	switch {
	case old.Head.Move.From != "":
		return "it is being moved itself", nil
	case !old.Head.Movable():
		stored.Head.Move.ID = note.ID // There is nothing to move, so the file is a new spec.
		return "", nil
	case len(old.Commands) > 0 || old.Head.Job != nil:
		return "its commands have to end first", nil
	case slices.ContainsFunc(old.Records(), writing):
		return "a write to a cloud has to be answered first", nil
	}
	executor.NewLedger(old).WithdrawOffers()
	if err := old.Save(ctx); err != nil {
		return "", err
	}
	lifecycle.MoveHead(old, stored, note)
	return "", stored.SaveHeadWith(ctx, old)
}
