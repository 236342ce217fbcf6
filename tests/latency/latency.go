// Package latency times the way from an upload's event to the first write that a cloud gets. The real handlers
// and engine run on a platform in memory that takes RoundTrip for each request, and the clouds answer at once.
// So on a virtual clock, the time is exactly that of the requests which wait for each other.
package latency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/sandbox"
)

// RoundTrip is what each request to the bucket, the blobs, the store, the queue or the topic takes.
const RoundTrip = 10 * time.Millisecond

const bucketName = "specs"

// Request is one request to the platform, and when it was sent.
type Request struct {
	What string
	At   time.Duration
}

// Trace is what came between an event and the first write to a cloud.
type Trace struct {
	Took     time.Duration
	Requests []Request
}

func (t Trace) String() string {
	var text strings.Builder
	for _, r := range t.Requests {
		fmt.Fprintf(&text, "%6s %s\n", r.At, r.What)
	}
	return fmt.Sprintf("%s%6s the first write to a cloud", &text, t.Took)
}

// Stack is one installation, with warm functions and clouds of its own.
type Stack struct {
	services *memory.Platform
	upload   handler.Upload
	worker   handler.Worker

	mu    sync.Mutex
	began time.Time
	trace Trace
	wrote bool
}

func NewStack() (*Stack, error) {
	clouds, err := sandbox.New(sandbox.Options{})
	if err != nil {
		return nil, err
	}
	s := &Stack{services: memory.New()}
	clouds.OnCall(s.noteCall)
	services, providers, log := delayed(s.services.Platform, s.wait), provider.Simulated(clouds.Client()), slog.New(slog.DiscardHandler)
	worker := engine.New(engine.Options{Platform: services, Catalog: providers.Catalog(), Alarms: providers.Alarms()})
	s.upload = handler.Upload{BucketName: bucketName, Bucket: services.Bucket, Queue: services.Queue, Log: log}
	s.worker = handler.Worker{Advance: worker.Advance, Log: log}
	return s, nil
}

func (s *Stack) wait(what string) {
	s.mu.Lock()
	if !s.wrote {
		s.trace.Requests = append(s.trace.Requests, Request{what, time.Since(s.began)})
	}
	s.mu.Unlock()
	time.Sleep(RoundTrip)
}

func (s *Stack) noteCall(call sandbox.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call.Write && !s.wrote {
		s.wrote, s.trace.Took = true, time.Since(s.began)
	}
}

// Upload puts a spec in the bucket, hands its event to the upload function, and lets the worker come to rest.
func (s *Stack) Upload(ctx context.Context, name, text string) (Trace, error) {
	key := layout.SpecKey(name)
	if _, err := s.services.Bucket.Put(ctx, key, []byte(text)); err != nil {
		return Trace{}, err
	}
	event := fmt.Sprintf(`{"Records": [{"eventSource": "aws:s3", "s3": {"bucket": {"name": %q}, "object": {"key": %q}}}]}`, bucketName, key)
	s.began, s.trace, s.wrote = time.Now(), Trace{}, false
	if _, err := s.upload.Handle(ctx, json.RawMessage(event)); err != nil {
		return Trace{}, err
	}
	for due, ok := s.services.NextDue(); ok; due, ok = s.services.NextDue() {
		time.Sleep(time.Until(due))
		if err := s.deliver(ctx); err != nil {
			return Trace{}, err
		}
	}
	if !s.wrote {
		return Trace{}, fmt.Errorf("the upload of %q wrote nothing to a cloud", name)
	}
	s.trace.Requests = slices.DeleteFunc(s.trace.Requests, func(r Request) bool { return r.At >= s.trace.Took })
	return s.trace, nil
}

// deliver gives the worker the wake-up that is due.
func (s *Stack) deliver(ctx context.Context) error {
	messages, err := s.services.Queue.Receive(ctx, 1, time.Minute)
	if err != nil || len(messages) == 0 {
		return err
	}
	response, err := s.worker.Handle(ctx, events.SQSEvent{Records: []events.SQSMessage{{Body: messages[0].Body}}})
	if err != nil || len(response.BatchItemFailures) > 0 {
		return errors.Join(fmt.Errorf("the wake-up %s failed", messages[0].Body), err)
	}
	return s.services.Queue.Acknowledge(ctx, messages[0])
}

// Fleet is a spec of one Elastigroup that rolls when its image changes, and gives its id as an output.
func Fleet(image string) string {
	return `resources:
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      name: web
      region: eu-west-1
      product: Linux/UNIX
      imageId: ` + image + `
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small]
      securityGroups: [sg-1]
      subnetIds: [subnet-1]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 0
      desiredCapacity: 2
      maxSize: 20
      updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50, gracePeriod: 60}}
outputs:
  group: ${fleet.id}
`
}
