package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/tests/meter"
)

// load does what `specdrop run --once` does, or a sweep, and prints the figures of a traffic.
func load(dir string, sweep bool) {
	ctx, services := context.Background(), must(local.Open(dir)).Platform
	requests := &meter.Meter{}
	services = requests.Platform(services)
	clouds, log := provider.FromEnv(os.Getenv, services.Secrets), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	r := runner.New(engine.New(engine.Options{Platform: services, Catalog: clouds.Catalog(), Log: log, SoleProcess: true}), log)
	if sweep {
		services.Queue = promptQueue{services.Queue}
		must(intake.New(services).Sweep(ctx))
		check(r.Drain(ctx))
	} else {
		check(r.Once(ctx))
	}
	counts := requests.Take()
	fmt.Println(counts[meter.StoreGet]+counts[meter.StoreList]+counts[meter.StoreWrite], requests.StoreBytes(), meter.Stored(counts), meter.Writes(counts))
}

// promptQueue leaves out the pauses between a sweep's batches.
type promptQueue struct{ platform.Queue }

func (q promptQueue) Send(ctx context.Context, body string, _ time.Duration) error {
	return q.Queue.Send(ctx, body, 0)
}
