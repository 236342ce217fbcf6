// Package runner stands in for S3's notifications and Lambda's event sources:
// it watches a bucket, and feeds the handlers in one process.
package runner

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
)

const (
	tick = 200 * time.Millisecond
	// A batch is acknowledged before the next is received, so this is only the pause after a failure.
	redeliverAfter = 5 * time.Second
	batchSize      = 10
	sweepEvery     = 15 * time.Minute
)

type Runner struct {
	// BeforeWake, if set, is called before files wake their specs: with no keys at the start, and then with those that have changed.
	BeforeWake func(ctx context.Context, changed []string) error
	// Notifications, if set, tell Watch when to look at the bucket. Without them it finds changes by its slow scan alone.
	Notifications Notifications

	engine  *engine.Engine
	upload  handler.Upload
	worker  handler.Worker
	watcher watcher
}

func New(e *engine.Engine, log *slog.Logger) *Runner {
	return &Runner{
		engine:  e,
		upload:  handler.Upload{Bucket: e.Platform.Bucket, Queue: e.Platform.Queue, Log: log},
		worker:  handler.Worker{Advance: e.Advance, Log: log},
		watcher: watcher{bucket: e.Platform.Bucket, rest: restAfter},
	}
}

// Watch acts on the bucket as it is, and then on every change, until ctx ends.
// A wake-up that fails is logged, and comes again.
func (r *Runner) Watch(ctx context.Context) error {
	err := r.wakeAll(ctx)
	for swept := time.Now(); err == nil; {
		if err = r.wakeChanged(ctx); err == nil {
			err = r.workOrPause(ctx)
		}
		if err == nil && time.Since(swept) >= sweepEvery {
			_, err = intake.New(r.engine.Platform).Sweep(ctx)
			swept = time.Now()
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped is how watching ends, whichever call it cuts short.
	}
	return err
}

// Once acts on the bucket as it is, and returns when every spec is at rest.
func (r *Runner) Once(ctx context.Context) error {
	if err := r.wakeAll(ctx); err != nil {
		return err
	}
	if err := r.Drain(ctx); err != nil {
		return err
	}
	// Such a folder has no sweep to start a collection. It comes last, as it passes over a spec whose lease is held.
	if err := intake.New(r.engine.Platform).CollectIfDue(ctx); err != nil {
		return err
	}
	return r.WorkDue(ctx)
}

// FailedError names the specs and previews whose wake-ups failed, and are still in the queue. The log says why.
type FailedError struct{ Specs []string }

func (e *FailedError) Error() string {
	return fmt.Sprintf("the worker failed on %q: see the errors above", e.Specs)
}

// Drain works off the queue until no spec is on its way anywhere. It finishes
// the others before it reports the specs that the worker failed on.
func (r *Runner) Drain(ctx context.Context) error { return r.drain(ctx, true) }

// WorkDue is Drain for the wake-ups that are due now. It leaves a roll where it is.
func (r *Runner) WorkDue(ctx context.Context) error { return r.drain(ctx, false) }

func (r *Runner) drain(ctx context.Context, untilAtRest bool) error {
	woken := outcomes{}
	for {
		batch, err := r.work(ctx)
		if err != nil {
			return err
		}
		if woken.add(batch) {
			continue
		}
		working, err := r.engine.Working(ctx, woken.names(succeeded))
		if err != nil {
			return err
		}
		if !working || !untilAtRest {
			break
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	if names := woken.names(failed); len(names) > 0 {
		return &FailedError{Specs: names}
	}
	return nil
}

// wakeAll includes the specs whose files went while nothing was watching.
func (r *Runner) wakeAll(ctx context.Context) error {
	keys, err := r.watcher.start(ctx, r.Notifications)
	if err == nil && r.BeforeWake != nil {
		err = r.BeforeWake(ctx, nil)
	}
	if err != nil {
		return err
	}
	known, err := r.engine.Specs(ctx)
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		name, isSpec := layout.SpecName(key)
		_, isPreview := layout.PreviewAt(key)
		return (!isSpec || layout.Hidden(name)) && !isPreview // A hidden one with a revision is known.
	})
	for _, name := range known {
		keys = append(keys, layout.SpecKey(name))
	}
	_, err = r.upload.Changed(ctx, keys)
	return err
}

func (r *Runner) wakeChanged(ctx context.Context) error {
	keys, err := r.watcher.settled(ctx)
	if err == nil && r.BeforeWake != nil && len(keys) > 0 {
		err = r.BeforeWake(ctx, keys)
	}
	if err == nil {
		_, err = r.upload.Changed(ctx, keys)
	}
	return err
}

func (r *Runner) workOrPause(ctx context.Context) error {
	batch, err := r.work(ctx)
	if err != nil || len(batch) > 0 {
		return err
	}
	return pause(ctx)
}

// work hands one batch to the worker.
func (r *Runner) work(ctx context.Context) (outcomes, error) {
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
	batch := outcomes{}
	for _, m := range messages {
		up, unreadable := wake.Parse(m.Body)
		if unreadable == nil {
			if slices.Contains(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: m.ID}) {
				batch[up.Name()] = failed
				continue
			}
			batch[up.Name()] = succeeded
		}
		// The worker has logged an unreadable message, and there is no dead-letter queue to end its round.
		if err := queue.Acknowledge(ctx, m); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

type outcome int

const (
	succeeded outcome = iota + 1
	failed
)

// outcomes say how each spec's or preview's latest wake-up ended.
type outcomes map[string]outcome

// add reports whether the batch did more than repeat known failures, which it could do for ever.
func (o outcomes) add(batch outcomes) (progressed bool) {
	for name, result := range batch {
		progressed = progressed || result == succeeded || o[name] != failed
		o[name] = result
	}
	return progressed
}

func (o outcomes) names(with outcome) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(name string) bool { return o[name] != with })
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(tick):
		return nil
	}
}
