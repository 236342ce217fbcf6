// Package engine makes the clouds match a spec, a few saved steps at a time. It knows kinds only through the
// resource contract, and services only through the platform contract. docs/architecture.md has its map and its rules.
//
// This package takes leases and sets the order of a reconcile. The work is done in internal/, where
//   - a new guard belongs in guard,
//   - a new command belongs in operate,
//   - a new kind of wait belongs in executor if one resource waits, and in lifecycle if a whole revision does.
package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/collector"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
)

// turnLength bounds a turn whose context has no nearer deadline.
const turnLength = 120 * time.Second

type Options struct {
	Platform platform.Platform
	Catalog  *resource.Catalog
	Alarms   resource.Alarms
	Checks   resource.Checks
	// Scopes may be nil. While there are any, Connect stands in for Catalog, Alarms, Checks and the platform's look-ups.
	Scopes  scope.Source
	Connect func(scope.Scope, scope.Set) Access
	Log     *slog.Logger
	// Degraded, if set, hears of each degraded fleet at each sweep, so that an alarm can stay on while one is.
	Degraded func(ctx context.Context, spec, resource string)
	// SoleProcess promises that no other process advances specs in this store,
	// so a lease from another process was left by a crash and need not run out.
	SoleProcess bool
	// ReportFirst has a revision reported before its first call rather than beside it, for a person who sees both as they come.
	ReportFirst bool
}

// Access is the way to the clouds for the specs of one scope.
type Access struct {
	Catalog *resource.Catalog
	Alarms  resource.Alarms
	Checks  resource.Checks
	LookUps platform.LookUps
}

// Engine is one process's worker. It is safe for concurrent use.
type Engine struct {
	Options
	store    *state.Store
	process  string
	limiters cloud.Limiters
	// snapshots are those that polls have read.
	snapshots snapshotCache
	// sweeping holds a token for each spec that is being swept, and batches one for each batch.
	sweeping, batches chan struct{}
}

func New(options Options) *Engine {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	return &Engine{
		Options: options,
		store:   state.New(options.Platform.Store, options.Platform.Blobs),
		process: uuid.NewString(), sweeping: make(chan struct{}, sweepers), batches: make(chan struct{}, batchesAtOnce),
	}
}

// Advance takes the spec's lease and does whatever can be done now. It never waits for
// a cloud: it asks to be woken. After an error, the wake-up must be delivered again.
func (e *Engine) Advance(ctx context.Context, up wake.Up) error {
	if up.Preview != "" {
		return e.answerPreview(ctx, up)
	}
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	if up.Batch != nil && up.Batch.Collect {
		return collector.Collector{Platform: e.Platform, Process: e.process, Timing: collector.Daily(), Log: e.Log}.Run(ctx)
	}
	if up.Batch != nil {
		return e.sweepBatch(ctx, *up.Batch)
	}
	return e.takeTurn(ctx, up, nil)
}
