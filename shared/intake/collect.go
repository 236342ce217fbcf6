package intake

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// CollectIfDue has the worker begin a collection of what is no longer needed, or go on with one.
// An installation's first call only sets the time of the first.
func (r *Recorder) CollectIfDue(ctx context.Context) error {
	collection, err := r.store.ReadCollection(ctx)
	switch {
	case err != nil:
		return err
	case collection.Due.IsZero():
		collection.Due = time.Now().Add(state.CollectEvery)
		if err := collection.Save(ctx); !errors.Is(err, platform.ErrConflict) {
			return err
		}
	case collection.IsDue():
		return wake.Send(ctx, r.services.Queue, wake.Up{Batch: &wake.Batch{Collect: true}}, 0)
	}
	return nil
}
