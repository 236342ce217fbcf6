// Package runner stands in for S3's notifications and Lambda's event sources:
// it watches a bucket, and feeds the handlers in one process.
package runner

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/wake"
)

const (
	tick = 200 * time.Millisecond
	// A batch is acknowledged before the next is received, so this is only the pause after a failure.
	redeliverAfter = 5 * time.Second
	batchSize      = 10
)

type Runner struct {
	engine *engine.Engine
	upload handler.Upload
	worker handler.Worker
	// handled and seen are the objects' tags as last acted on, and as last listed.
	handled, seen map[string]string
}

func New(e *engine.Engine, log *slog.Logger) *Runner {
	return &Runner{
		engine: e,
		upload: handler.Upload{Bucket: e.Platform.Bucket, Queue: e.Platform.Queue, Log: log},
		worker: handler.Worker{Advance: e.Advance, Log: log},
	}
}

// Watch acts on the bucket as it is, and then on every change, until ctx ends.
func (r *Runner) Watch(ctx context.Context) error {
	err := r.wakeAll(ctx)
	for err == nil {
		if err = r.wakeChanged(ctx); err == nil {
			err = r.workOrPause(ctx)
		}
		if errors.Is(err, errWakeUpFailed) {
			err = nil // It has been logged, and comes again.
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Once acts on the bucket as it is, and returns when every spec is at rest.
func (r *Runner) Once(ctx context.Context) error {
	if err := r.wakeAll(ctx); err != nil {
		return err
	}
	return r.Drain(ctx)
}

// Drain works off the queue until no spec is on its way anywhere.
func (r *Runner) Drain(ctx context.Context) error {
	woken := map[string]bool{}
	for {
		names, err := r.work(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			woken[name] = true
		}
		if len(names) > 0 {
			continue
		}
		working, err := r.engine.Working(ctx, slices.Collect(maps.Keys(woken)))
		if err != nil || !working {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// wakeAll includes the specs whose files went while nothing was watching.
func (r *Runner) wakeAll(ctx context.Context) error {
	tags, err := r.list(ctx)
	if err != nil {
		return err
	}
	r.handled, r.seen = maps.Clone(tags), tags
	known, err := r.engine.Specs(ctx)
	if err != nil {
		return err
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(tags)), func(key string) bool {
		_, isSpec := layout.SpecName(key)
		return !isSpec
	})
	for _, name := range known {
		keys = append(keys, layout.SpecKey(name))
	}
	_, err = r.upload.Changed(ctx, keys)
	return err
}

// wakeChanged waits for a file to look the same twice, since editors save in several steps.
func (r *Runner) wakeChanged(ctx context.Context) error {
	tags, err := r.list(ctx)
	if err != nil {
		return err
	}
	var changed []string
	for _, source := range []map[string]string{tags, maps.Clone(r.handled)} {
		for key := range source {
			if tag := tags[key]; tag != r.handled[key] && tag == r.seen[key] {
				changed, r.handled[key] = append(changed, key), tag
			}
		}
	}
	maps.DeleteFunc(r.handled, func(_, tag string) bool { return tag == "" })
	r.seen = tags
	slices.Sort(changed)
	_, err = r.upload.Changed(ctx, changed)
	return err
}

func (r *Runner) list(ctx context.Context) (map[string]string, error) {
	entries, err := r.upload.Bucket.List(ctx, layout.Specs)
	tags := make(map[string]string, len(entries))
	for _, entry := range entries {
		tags[entry.Key] = entry.Tag
	}
	return tags, err
}

func (r *Runner) workOrPause(ctx context.Context) error {
	names, err := r.work(ctx)
	if err != nil || len(names) > 0 {
		return err
	}
	return pause(ctx)
}

var errWakeUpFailed = errors.New("the worker failed: see the error above")

// work hands one batch to the worker, and names the specs in it.
func (r *Runner) work(ctx context.Context) ([]string, error) {
	queue := r.upload.Queue
	messages, err := queue.Receive(ctx, batchSize, redeliverAfter)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	var event events.SQSEvent
	for _, m := range messages {
		event.Records = append(event.Records, events.SQSMessage{MessageId: m.ID, Body: m.Body, EventSource: "aws:sqs"})
	}
	response, err := r.worker.Handle(ctx, event)
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		if slices.Contains(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: m.ID}) {
			continue
		}
		if err := queue.Acknowledge(ctx, m); err != nil {
			return nil, err
		}
	}
	if len(response.BatchItemFailures) > 0 {
		return nil, errWakeUpFailed
	}
	return specsOf(messages), nil
}

func specsOf(messages []platform.Message) []string {
	names := make([]string, len(messages))
	for i, m := range messages {
		up, _ := wake.Parse(m.Body) // The worker has read them all.
		names[i] = up.Spec
	}
	return names
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(tick):
		return nil
	}
}
