package intake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/wake"
)

const (
	sweepSenders = 16
	// sweepPace and sweepSpread space the wake-ups out, so that a sweep never fills the queue ahead of real work.
	sweepPace   = 200 * time.Millisecond
	sweepSpread = 10 * time.Minute
)

// Sweep wakes every spec that is in the bucket or was. One pass over each makes
// up for a lost event, a dead worker or a wake-up that never came, and looks for drift.
func (d *Desk) Sweep(ctx context.Context) (specs int, err error) {
	names, err := d.store.Specs(ctx)
	if err != nil {
		return 0, err
	}
	entries, err := d.services.Bucket.List(ctx, layout.Specs)
	if err != nil {
		return 0, fmt.Errorf("listing specs: %w", err)
	}
	for _, entry := range entries {
		if name, ok := layout.SpecName(entry.Key); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)

	var senders errgroup.Group
	senders.SetLimit(sweepSenders)
	for i, name := range names {
		delay := (time.Duration(i) * sweepPace % sweepSpread).Truncate(time.Second)
		senders.Go(func() error { return wake.Send(ctx, d.services.Queue, wake.Up{Spec: name, Sweep: true}, delay) })
	}
	return len(names), senders.Wait()
}
