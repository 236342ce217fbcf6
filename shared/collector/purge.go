package collector

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// leaseMargin covers clock skew, and requests that were on the wire at the deadline.
const leaseMargin = 10 * time.Second

// purge removes a name if it may. One that it fails on holds up nothing, and is left to the next collection.
func (r *run) purge(ctx context.Context, survey state.Survey) {
	purged, err := r.tryPurge(ctx, survey)
	if purged {
		r.collection.Purged++
	}
	if err != nil && !errors.Is(err, platform.ErrConflict) && !errors.Is(err, state.ErrLeaseLost) {
		r.Log.WarnContext(ctx, "could not purge a deleted spec", "spec", survey.Name, "error", err)
	}
}

func (r *run) tryPurge(ctx context.Context, survey state.Survey) (purged bool, err error) {
	if may, err := r.mayPurge(ctx, survey); !may {
		return false, err
	}
	lease, err := r.store.ReadLease(ctx, survey.Name)
	if err != nil || lease.Held(time.Now()) {
		return false, err
	}
	deadline, _ := ctx.Deadline()
	if err := lease.Take(ctx, r.Process, deadline.Add(leaseMargin)); err != nil {
		return false, err
	}
	if purged, err = r.purgeHeld(ctx, lease, survey.Name); purged {
		return true, nil
	}
	// A turn makes up for any wake-up that came meanwhile, and writes the status again.
	return false, errors.Join(err, lease.Abandon(ctx), wake.Send(ctx, r.Platform.Queue, wake.Up{Spec: survey.Name}, 0))
}

func (r *run) mayPurge(ctx context.Context, survey state.Survey) (bool, error) {
	return r.store.MayPurge(ctx, survey, time.Now().Add(-r.Timing.KeepDeleted))
}

// purgeHeld looks again, now that the name cannot change.
func (r *run) purgeHeld(ctx context.Context, lease *state.Lease, name string) (purged bool, err error) {
	survey, err := r.store.Survey(ctx, name)
	if err != nil {
		return false, err
	}
	if may, err := r.mayPurge(ctx, survey); !may {
		return false, err
	}
	if err := lease.DropHistory(ctx); err != nil {
		return false, err
	}
	if err := r.Platform.Bucket.Delete(ctx, layout.StatusKey(name)); err != nil {
		return false, err
	}
	err = lease.Purge(ctx, &survey.Head)
	return err == nil, err
}
