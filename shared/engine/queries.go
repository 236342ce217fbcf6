package engine

import (
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Specs names every spec that the worker has seen, and deleted ones until they are purged.
func (e *Engine) Specs(ctx context.Context) ([]string, error) { return e.store.Specs(ctx) }

// History gives a spec's events, newest first: those before a sequence number, or with 0 the latest.
func (e *Engine) History(ctx context.Context, name string, before, limit int) ([]status.Event, error) {
	return e.store.History(ctx, name, before, limit)
}

// Outline gives a revision as people may see it, or platform.ErrNotFound.
func (e *Engine) Outline(ctx context.Context, name string, revision int) (*status.Outline, error) {
	return e.store.Outline(ctx, name, revision)
}

// FailedRolls gives the latest of a spec's rolls that failed at some target, newest first.
func (e *Engine) FailedRolls(ctx context.Context, name string, limit int) ([]status.FailedRoll, error) {
	return e.store.FailedRolls(ctx, name, limit)
}

// OwnsAnything reports whether any spec has an object in a cloud.
func (e *Engine) OwnsAnything(ctx context.Context) (bool, error) {
	names, err := e.Specs(ctx)
	for _, name := range names {
		loaded, err := e.store.Load(ctx, name)
		if err != nil || slices.ContainsFunc(loaded.Records(), (*state.Record).MayExist) {
			return err == nil, err
		}
	}
	return false, err
}

// Working reports whether any of the specs is on its way somewhere, rather than done or waiting for a person.
func (e *Engine) Working(ctx context.Context, names []string) (bool, error) {
	for _, name := range names {
		lease, err := e.store.ReadLease(ctx, name)
		if err != nil || lease.Timer.Working {
			return err == nil, err
		}
	}
	return false, nil
}

// Forecast is what a spec's schedules will do, if nothing else acts on it, and SizeFrom one of its sizes.
type (
	Forecast = sizing.Forecast
	SizeFrom = sizing.SizeFrom
)

// Foresee needs only a status, and works out sizes from now to until by the rules that the worker follows.
func Foresee(s status.Status, now, until time.Time) Forecast { return sizing.Foresee(s, now, until) }
