// Package collector removes what nothing needs any more: the blobs that no spec refers to, and the names
// whose specs were deleted long ago. A collection is a mark and sweep in saved steps, which any worker can take on.
//
// A blob that is in use is never removed, however late a write or a delete lands:
//   - A collection first moves the fence of package state, and then reads every spec. A worker whose
//     reference it could miss either fails to save that, or has put the blob after the fence.
//   - A move gives a name references without putting their blobs, so it leaves an arrival, and that name is read again.
//   - It removes single versions, and only those from before the fence. A later Put makes another version.
//   - If a spec's state cannot be read, it removes no blob at all.
package collector

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

type Timing struct {
	// Every is the time from the start of one collection to that of the next.
	Every time.Duration
	// Skew is more than the clocks of workers and of the blobs' service can differ by.
	Skew time.Duration
	// Settle is longer than a reader without a lease takes from loading a spec to reading its blobs.
	Settle time.Duration
	// KeepDeleted is how long a deleted spec keeps its status and its history.
	KeepDeleted time.Duration
}

// Daily is the timing of an installation. KeepDeleted outlasts the memory of command ids, and any message in a queue.
func Daily() Timing {
	return Timing{Every: state.CollectEvery, Skew: time.Hour, Settle: 10 * time.Minute, KeepDeleted: 30 * 24 * time.Hour}
}

type Collector struct {
	Platform platform.Platform
	// Process is the holder of the leases that it takes.
	Process string
	Timing  Timing
	Log     *slog.Logger
}

// run is one worker's part in a collection.
type run struct {
	Collector
	store      *state.Store
	collection *state.Collection
	// lastStart is when it stops beginning new work, so that there is time to save what is done.
	lastStart time.Time
	// marks are read once.
	marks state.Marks
}

// Run does what is due, until half of the time to ctx's deadline has passed, and queues the rest. Several may run at once.
func (c Collector) Run(ctx context.Context) (err error) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return errors.New("a collection needs a deadline, for its leases to end")
	}
	r := &run{Collector: c, store: state.New(c.Platform.Store, c.Platform.Blobs), lastStart: deadline.Add(-time.Until(deadline) / 2)}
	if r.collection, err = r.store.ReadCollection(ctx); err != nil || !r.collection.IsDue() {
		return err
	}
	for err == nil && r.collection.IsDue() && r.hasTime() {
		err = r.step(ctx)
	}
	switch {
	case errors.Is(err, platform.ErrConflict): // Another worker has gone further, or the next sweep has one go on.
		return nil
	case err != nil || r.collection.Stage == state.NotCollecting:
		return err
	}
	return wake.Send(ctx, c.Platform.Queue, wake.Up{Batch: &wake.Batch{Collect: true}}, time.Until(r.collection.Due))
}

func (r *run) hasTime() bool { return time.Now().Before(r.lastStart) }

func (r *run) step(ctx context.Context) error {
	if !r.collection.ClockWentBack() {
		switch r.collection.Stage {
		case state.Marking:
			return r.markPage(ctx)
		case state.Settling:
			return r.endSettling(ctx)
		case state.Removing:
			return r.removePage(ctx)
		case state.NotCollecting:
		}
	}
	r.marks = nil
	return r.collection.Begin(ctx)
}

func (r *run) enter(ctx context.Context, stage state.CollectionStage, due time.Time) error {
	r.collection.Stage, r.collection.Due, r.collection.Cursor = stage, due.UTC(), ""
	return r.collection.Save(ctx)
}

func (r *run) finish(ctx context.Context) error {
	c := r.collection
	due := c.Began.Add(r.Timing.Every)
	if !due.After(time.Now()) { // It was held up, and the next must not follow at once.
		due = time.Now().Add(r.Timing.Every)
	}
	if err := r.enter(ctx, state.NotCollecting, due); err != nil {
		return err
	}
	if c.Removed+c.Purged > 0 {
		r.Log.InfoContext(ctx, "removed what is no longer needed", "blobs", c.Removed, "deletedSpecs", c.Purged)
	}
	return nil
}
