package engine

import (
	"context"
	"sync"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/state"
)

// notes are those beside a spec that were read while its state was loaded. Each is nil if it was not
// asked for, or could not be read. Whoever needs it then reads it, and reports any fault.
type notes struct {
	push *layout.Push
	move *layout.Move
}

// load gives the spec's state. If an upload may have caused the turn, it reads meanwhile what has to come before the spec's file.
func (e *Engine) load(ctx context.Context, t turn) (*state.Spec, notes, error) {
	var found notes
	var reads sync.WaitGroup
	load := t.lease.Load
	if t.Timer == 0 && !t.Sweep {
		reads.Go(func() {
			if push, err := layout.ReadPush(ctx, e.Platform.Bucket, t.Spec); err == nil {
				found.push = &push
			}
		})
		if t.lease.Left == (state.Checkpoint{}) { // The last turn has left no status, so the name is probably new.
			load = t.lease.LoadNew
			reads.Go(func() {
				if move, err := layout.ReadMove(ctx, e.Platform.Bucket, t.Spec); err == nil {
					found.move = &move
				}
			})
		}
	}
	stored, err := load(ctx)
	reads.Wait()
	return stored, found, err
}
