package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/sample"
)

func numbered(i int) string { return fmt.Sprintf("team/%04d.yaml", i) }

func (w *world) callsByOperation() map[string]int {
	calls := map[string]int{}
	for _, call := range w.Clouds.Calls() {
		calls[call.Operation]++
	}
	return calls
}

// runWorkers plays Lambda's event source with several processes at once, until the queue is empty.
func (w *world) runWorkers(count int) {
	const batchSize = 5
	var workers sync.WaitGroup
	for range count {
		process := w.NewEngine()
		workers.Go(func() {
			for due, ok := w.Services.NextDue(); ok; due, ok = w.Services.NextDue() {
				time.Sleep(min(time.Until(due), time.Second))
				messages, _ := w.Services.Queue.Receive(w.T.Context(), batchSize, enginetest.Visibility)
				var batch sync.WaitGroup
				for _, m := range messages {
					batch.Go(func() {
						up, _ := wake.Parse(m.Body)
						if err := process.Advance(w.T.Context(), up); err != nil || w.Services.Queue.Acknowledge(w.T.Context(), m) != nil {
							w.T.Errorf("%s: %v", m.Body, err)
						}
					})
				}
				batch.Wait()
			}
		})
	}
	workers.Wait()
}

func TestAThousandSpecsDroppedAtOnceConvergeUnderARateLimit(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const perSecond = 20
		specs := sample.Size(t, 1000)
		w = newWorld(w.T, sandbox.Options{Latency: 100 * time.Millisecond, CallsPerSecond: perSecond})
		for i := range specs {
			w.Drop(numbered(i), specOf(app("app", edits{"name": fmt.Sprint("app-", i)})))
		}
		w.runWorkers(10)

		created, throttled := 0, 0
		for _, call := range w.Clouds.Calls() {
			if call.Operation == "CreateApplication" && call.Status == http.StatusOK {
				created++
			} else if call.Operation == "CreateApplication" {
				throttled++
			}
		}
		for i := range specs {
			w.Expect(numbered(i), status.Ready, "")
		}
		expect.Same(w.T, "creates", specs, created)
		if throttled == 0 || throttled > specs {
			t.Errorf("%d creates were throttled, want some, and fewer than got through", throttled)
		}
	})
}

func TestALargeSpecConvergesUnderARateLimit(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w = newWorld(w.T, sandbox.Options{Latency: 50 * time.Millisecond, CallsPerSecond: 10})
		tagged := func(stage string) string {
			resources := []string{app("app")}
			for i := range 120 {
				resources = append(resources, deployGroup(fmt.Sprint("g", i), edits{"tags": "{stage: " + stage + "}"}))
			}
			return specOf(resources...)
		}
		w.Apply(tagged("one"))
		start := time.Now()
		took := w.Apply(tagged("two")).UpdatedAt.Sub(start)
		expect.Same(w.T, "it took under ten minutes of virtual time", true, took < 10*time.Minute)
	})
}

func TestASweepReadsManySpecsInFewCalls(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const specs = 30
		for i := range specs {
			name := edits{"name": fmt.Sprint("n", i)}
			w.Drop(numbered(i), specOf(fleet("fleet", name), app("app", name)))
		}
		w.Settle()
		w.Clouds.ResetCalls()
		w.Sweep()
		expect.Same(w.T, "calls", map[string]int{"ListGroups": 1, "BatchGetApplications": 1}, w.callsByOperation())

		w.byHand(http.MethodPut, "/"+w.Status(numbered(7)).Resources["fleet"].ID, `{"group": {"compute": {"launchSpecification": {"imageId": "ami-9"}}}}`)
		w.Sweep()
		expect.Same(w.T, "drift", 1, len(w.Status(numbered(7)).Resources["fleet"].Drift))
		w.Clouds.ResetCalls()
		w.Sweep()
		expect.Same(w.T, "calls, with drift that is known", map[string]int{"ListGroups": 1, "BatchGetApplications": 1}, w.callsByOperation())
	})
}

func TestAReadThatFailsInASweepHidesNoDrift(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.Drop(numbered(0), specOf(fleet("other")))
		id := w.Apply(specOf(fleet("fleet"))).Resources["fleet"].ID
		w.byHand(http.MethodPut, "/"+id, `{"group": {"compute": {"launchSpecification": {"imageId": "ami-9"}}}}`)
		w.Clouds.Inject(sandbox.Fault{Operation: "ListGroups", Kind: sandbox.ServerError, Times: 100})
		w.Sweep()
		expect.Same(w.T, "drift", 1, len(w.Status(web).Resources["fleet"].Drift))
	})
}

// slowBucket takes a second over each read, and cannot read one key at all.
type slowBucket struct {
	platform.Bucket
	broken string
}

func (b slowBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if time.Sleep(time.Second); key == b.broken {
		return platform.Object{}, context.DeadlineExceeded
	}
	return b.Bucket.Get(ctx, key, maxBytes)
}

func TestASweepFitsItsTurnsAndPassesOverASpecThatFails(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const specs = 100
		for i := range specs {
			w.Drop(numbered(i), specOf())
		}
		w.LoseMessages()
		bucket := w.Services.Bucket
		w.Services.Bucket = slowBucket{bucket, layout.SpecKey(numbered(0))}
		w.Restart()
		_, err := w.Intake().Sweep(w.T.Context())
		expect.NoError(w.T, err)

		var failed []string
		var longest time.Duration
		for _, ok := w.Services.NextDue(); ok; _, ok = w.Services.NextDue() {
			messages, err := w.Services.Queue.Receive(w.T.Context(), 1, enginetest.Visibility)
			expect.NoError(w.T, err)
			up, err := wake.Parse(messages[0].Body)
			expect.NoError(w.T, err)
			start := time.Now()
			if w.Engine.Advance(w.T.Context(), up) != nil {
				failed = append(failed, up.Spec)
			}
			longest = max(longest, time.Since(start))
			expect.NoError(w.T, w.Services.Queue.Acknowledge(w.T.Context(), messages[0]))
		}
		expect.Same(w.T, "wake-ups that failed", []string{numbered(0)}, failed)
		expect.Same(w.T, "every turn ended in time", true, longest < 2*time.Minute)
		w.Services.Bucket = bucket
		for i := 1; i < specs; i++ {
			w.Expect(numbered(i), status.Ready, "")
		}
	})
}
