package handler

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/specdrop/specdrop/shared/intake/wake"
)

// Worker advances the specs that a batch of wake-ups names.
type Worker struct {
	// Advance is the engine's.
	Advance func(context.Context, wake.Up) error
	Log     *slog.Logger
}

// Handle works on different specs and previews side by side, and reports only the messages that failed.
func (w Worker) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	errs := make([]error, len(event.Records))
	ups := make([]wake.Up, len(event.Records))
	bySubject := map[wake.Up][]int{}
	for i, record := range event.Records {
		if ups[i], errs[i] = wake.Parse(record.Body); errs[i] == nil {
			bySubject[ups[i].Subject()] = append(bySubject[ups[i].Subject()], i)
		}
	}
	var running sync.WaitGroup
	for _, indexes := range bySubject {
		running.Go(func() {
			err := w.advance(ctx, merged(ups, indexes))
			for _, i := range indexes {
				errs[i] = err
			}
		})
	}
	running.Wait()

	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, err := range errs {
		if err != nil {
			id := event.Records[i].MessageId
			if _, inLambda := lambdacontext.FromContext(ctx); inLambda || ctx.Err() == nil { // Ctrl-C in the CLI is not worth an error line.
				w.Log.ErrorContext(ctx, "a wake-up failed, and will come again", "spec", ups[i].Spec, "messageId", id, "error", err)
			}
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	return response, nil
}

// merged combines wake-ups with one subject. The engine ignores a timer that is out of date, so the result
// has the latest timer's number, or none if one of them was not a timer.
func merged(ups []wake.Up, indexes []int) wake.Up {
	up, plain := ups[indexes[0]], false
	for _, i := range indexes {
		plain = plain || ups[i].Timer == 0
		up.Sweep = up.Sweep || ups[i].Sweep
		if ups[i].Timer > up.Timer {
			up.Timer, up.Lease = ups[i].Timer, ups[i].Lease
		}
	}
	if plain {
		up.Timer, up.Lease = 0, ""
	}
	return up
}

// advance keeps one spec's panic from failing the batch.
func (w Worker) advance(ctx context.Context, up wake.Up) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.Advance(ctx, up)
}
