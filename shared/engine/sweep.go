package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/rest"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
)

const (
	// sweepers is how many specs one process sweeps at a time. Each may be as large as a spec can be.
	sweepers = 3
	// batchesAtOnce is how many batches one process holds in memory. More would only wait for the same calls.
	batchesAtOnce = 1
	// mostBatched bounds the resources that a drift batch holds in memory.
	mostBatched = 1000
)

// sweepBatch reconciles each spec that is not at rest, and reads the objects of all together. The specs that it has no time for
// go back on the queue, and one that fails gets a wake-up of its own, so that none holds up another.
func (e *Engine) sweepBatch(ctx context.Context, batch wake.Batch) error {
	if batch.After != "" {
		_, err := intake.New(e.Platform).SweepAfter(ctx, batch.After)
		return err
	}
	deadline, _ := ctx.Deadline()
	length := time.Until(deadline)
	lastStart := deadline.Add(-length / 2)
	if !takeToken(e.batches, lastStart) {
		return wake.Send(ctx, e.Platform.Queue, wake.Up{Batch: &batch}, 0)
	}
	defer func() { <-e.batches }()
	turnCtx, cancel := context.WithDeadline(ctx, deadline.Add(-length/4))
	defer cancel()

	drift := &operate.DriftBatch{NewClient: e.newSweepClient, Log: e.Log}
	resting, err := e.resting(turnCtx, batch.Specs)
	if err != nil {
		e.Log.WarnContext(ctx, "could not tell which specs are at rest, so each is reconciled", "error", err)
	}
	var names []string
	for _, name := range batch.Specs {
		if one, rests := resting[name]; rests && time.Now().Before(lastStart) {
			drift.Add(one)
			drift.Read(ctx, mostBatched)
		} else {
			names = append(names, name)
		}
	}
	var running sync.WaitGroup
	for ; len(names) > 0 && takeToken(e.sweeping, lastStart); names = names[1:] {
		name := names[0]
		running.Go(func() {
			defer func() { <-e.sweeping }()
			if err := e.takeTurn(turnCtx, wake.Up{Spec: name, Sweep: true}, drift); err != nil {
				e.Log.WarnContext(ctx, "could not be swept, and will be tried alone", "spec", name, "error", err)
				drift.Suspect(name)
			}
		})
		drift.Read(ctx, mostBatched)
	}
	running.Wait()
	drift.Read(ctx, 1)

	var errs []error
	for _, name := range drift.Suspects() {
		errs = append(errs, wake.Send(ctx, e.Platform.Queue, wake.Up{Spec: name, Sweep: true}, 0))
	}
	if len(names) > 0 {
		errs = append(errs, wake.Send(ctx, e.Platform.Queue, wake.Up{Batch: &wake.Batch{Specs: names}}, 0))
	}
	return errors.Join(errs...)
}

func (e *Engine) resting(ctx context.Context, names []string) (map[string]operate.Batched, error) {
	all, err := e.Scopes.Load(ctx, scope.Recent)
	if err != nil {
		return nil, err
	}
	catalogs := map[string]*resource.Catalog{}
	catalogOf := func(own scope.Scope) *resource.Catalog {
		if catalogs[own.Prefix] == nil {
			catalogs[own.Prefix] = e.accessFor(own, all).Catalog
		}
		return catalogs[own.Prefix]
	}
	return rest.Checker{Store: e.store, Bucket: e.Platform.Bucket, Scopes: all, Catalog: catalogOf}.Resting(ctx, names)
}

func (e *Engine) newSweepClient(ctx context.Context, within scope.Scope, catalog *resource.Catalog) *cloud.Client {
	deadline, _ := ctx.Deadline()
	return cloud.NewClient(cloud.Options{
		Catalog: catalog, Scope: within, Store: e.store, Limiters: &e.limiters, Budget: timing.NewBudget(deadline),
	})
}

// takeToken waits for room in a channel, but not past a time.
func takeToken(tokens chan struct{}, by time.Time) bool {
	if !time.Now().Before(by) {
		return false
	}
	select {
	case tokens <- struct{}{}:
		return true
	case <-time.After(time.Until(by)):
		return false
	}
}
