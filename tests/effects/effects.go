// Package effects stands between a worker and all that outlives it, so that tests can kill it at any moment.
package effects

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

type Kind string

const (
	CloudCall   Kind = "cloud call"
	StoreWrite  Kind = "store write"
	BlobWrite   Kind = "blob write"
	BlobRemoval Kind = "blob removal"
	BucketWrite Kind = "bucket write"
	Notice      Kind = "notice"
	Send        Kind = "wake-up sent"
	Receive     Kind = "wake-up received"
	Acknowledge Kind = "wake-up acknowledged"
)

type Effect struct {
	Kind Kind
	// Ops are those of a store write.
	Ops []platform.Op
	// repeat has the same effect on another target.
	repeat func(context.Context, Target) error
}

// Target is what effects land on.
type Target struct {
	platform.Platform
	Clouds http.RoundTripper
}

// Gate lets an effect happen by calling do. Its error is the one that the worker sees.
type Gate func(e Effect, do func() error) error

// Platform passes every change to p's services through the gate.
func (g Gate) Platform(p platform.Platform) platform.Platform {
	at := gated{g, Target{Platform: p}}
	p.Store, p.Blobs, p.Bucket = store{p.Store, at}, blobs{p.Blobs, at}, bucket{p.Bucket, at}
	p.Queue, p.Notifier = queue{at}, notifier{at}
	return p
}

// Transport passes every cloud call through the gate, reads too.
func (g Gate) Transport(next http.RoundTripper) http.RoundTripper {
	return transport{gated{g, Target{Clouds: next}}}
}

type gated struct {
	gate   Gate
	target Target
}

func (g gated) pass(ctx context.Context, e Effect, do func(context.Context, Target) error) error {
	e.repeat = do
	return g.gate(e, func() error { return do(ctx, g.target) })
}

// passFor is pass for an effect with a result.
func passFor[T any](ctx context.Context, g gated, kind Kind, do func(context.Context, Target) (T, error)) (result T, err error) {
	repeat := func(ctx context.Context, on Target) error {
		_, err := do(ctx, on)
		return err
	}
	err = g.gate(Effect{Kind: kind, repeat: repeat}, func() (err error) {
		result, err = do(ctx, g.target)
		return err
	})
	return result, err
}

type store struct {
	platform.Store
	gated
}

func (s store) Write(ctx context.Context, ops ...platform.Op) error {
	return s.pass(ctx, Effect{Kind: StoreWrite, Ops: ops}, func(ctx context.Context, on Target) error { return on.Store.Write(ctx, ops...) })
}

type blobs struct {
	platform.Blobs
	gated
}

func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	return passFor(ctx, b.gated, BlobWrite, func(ctx context.Context, on Target) (string, error) { return on.Blobs.Put(ctx, data) })
}

func (b blobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	return b.pass(ctx, Effect{Kind: BlobRemoval}, func(ctx context.Context, on Target) error { return on.Blobs.Remove(ctx, version) })
}

type bucket struct {
	platform.Bucket
	gated
}

func (b bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	return passFor(ctx, b.gated, BucketWrite, func(ctx context.Context, on Target) (string, error) { return on.Bucket.Put(ctx, key, body) })
}

func (b bucket) Delete(ctx context.Context, key string) error {
	return b.pass(ctx, Effect{Kind: BucketWrite}, func(ctx context.Context, on Target) error { return on.Bucket.Delete(ctx, key) })
}

type queue struct{ gated }

func (q queue) Send(ctx context.Context, body string, delay time.Duration) error {
	return q.pass(ctx, Effect{Kind: Send}, func(ctx context.Context, on Target) error { return on.Queue.Send(ctx, body, delay) })
}

func (q queue) Receive(ctx context.Context, limit int, hideFor time.Duration) ([]platform.Message, error) {
	return passFor(ctx, q.gated, Receive, func(ctx context.Context, on Target) ([]platform.Message, error) {
		return on.Queue.Receive(ctx, limit, hideFor)
	})
}

func (q queue) Acknowledge(ctx context.Context, m platform.Message) error {
	return q.pass(ctx, Effect{Kind: Acknowledge}, func(ctx context.Context, on Target) error { return on.Queue.Acknowledge(ctx, m) })
}

type notifier struct{ gated }

func (n notifier) Publish(ctx context.Context, notice platform.Notice) error {
	return n.pass(ctx, Effect{Kind: Notice}, func(ctx context.Context, on Target) error { return on.Notifier.Publish(ctx, notice) })
}

type transport struct{ gated }

// RoundTrip is for clouds in memory, whose replies hold nothing that a failed call would have to close.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		if err := errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	response, err := passFor(request.Context(), t.gated, CloudCall, func(ctx context.Context, on Target) (*http.Response, error) {
		sent := request.Clone(ctx)
		sent.Body = io.NopCloser(bytes.NewReader(body))
		return on.Clouds.RoundTrip(sent)
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}
