package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
)

const (
	// pageSize is what one call to S3 lists.
	pageSize = 1000
	// A batch is the specs that one worker checks for drift together. batchBytes bounds their names,
	// so that they fit in one queue message however they are escaped.
	batchSpecs, batchBytes = 200, 32 << 10
	// sweepPace and sweepSpread space the batches out, so that a sweep never fills the queue ahead of real work.
	sweepPace   = 5 * time.Second
	sweepSpread = 10 * time.Minute
	// pageTime is how long before the deadline the sweep stops listing pages.
	pageTime = 20 * time.Second
)

// Sweep wakes every spec that has a file or stored state. That makes up for a lost event,
// a dead worker or a wake-up that never came, and has each spec checked for drift. It also starts a collection when one is due.
func (r *Recorder) Sweep(ctx context.Context) (specs int, err error) {
	if specs, err = r.SweepAfter(ctx, ""); err != nil {
		return specs, err
	}
	return specs, r.CollectIfDue(ctx)
}

// SweepAfter sweeps the specs whose names sort after the given one. Near ctx's deadline it queues
// the rest of the listing for a worker to continue, and does not count those specs.
func (r *Recorder) SweepAfter(ctx context.Context, after string) (specs int, err error) {
	for sent := 0; ; {
		var names []string
		if names, after, err = r.page(ctx, after); err != nil {
			return specs, err
		}
		for _, batch := range batches(names) {
			delay := time.Duration(sent) * sweepPace % sweepSpread
			if err := wake.Send(ctx, r.services.Queue, wake.Up{Batch: &wake.Batch{Specs: batch}}, delay); err != nil {
				return specs, err
			}
			specs, sent = specs+len(batch), sent+1
		}
		if after == "" {
			return specs, nil
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pageTime {
			return specs, wake.Send(ctx, r.services.Queue, wake.Up{Batch: &wake.Batch{After: after}}, 0)
		}
	}
}

// page reads one page each of the index of known specs and of the bucket, and merges them up to
// where the shorter one ends. The next page starts after last, which is empty if there is none.
func (r *Recorder) page(ctx context.Context, after string) (names []string, last string, err error) {
	if names, err = r.store.SpecsAfter(ctx, after, pageSize); err != nil {
		return nil, "", err
	}
	if len(names) == pageSize {
		last = names[pageSize-1]
	}
	entries, err := r.services.Bucket.ListAfter(ctx, layout.Specs, layout.SpecKey(after), pageSize)
	if err != nil {
		return nil, "", fmt.Errorf("listing specs: %w", err)
	}
	if len(entries) == pageSize {
		if end := strings.TrimPrefix(entries[pageSize-1].Key, layout.Specs); last == "" || end < last {
			last = end
		}
	}
	for _, entry := range entries {
		if name, ok := layout.SpecName(entry.Key); ok && !layout.Hidden(name) { // A hidden one with a revision is in the index.
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return last != "" && name > last }), last, nil
}

func batches(names []string) (all [][]string) {
	size := 0
	for _, name := range names {
		if len(all) == 0 || len(all[len(all)-1]) == batchSpecs || size+len(name) > batchBytes {
			all, size = append(all, nil), 0
		}
		all[len(all)-1], size = append(all[len(all)-1], name), size+len(name)
	}
	return all
}
