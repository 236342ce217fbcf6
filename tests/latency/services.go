package latency

import (
	"context"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// delayed gives the services with each of a function's requests passed to wait first.
func delayed(p platform.Platform, wait func(what string)) platform.Platform {
	p.Bucket, p.Blobs, p.Store = bucket{p.Bucket, wait}, blobs{p.Blobs, wait}, store{p.Store, wait}
	p.Queue, p.Notifier = queue{p.Queue, wait}, notifier{p.Notifier, wait}
	return p
}

type bucket struct {
	platform.Bucket
	wait func(string)
}

func (b bucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	b.wait("bucket get " + key)
	return b.Bucket.Get(ctx, key, maxBytes)
}

func (b bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	b.wait("bucket put " + key)
	return b.Bucket.Put(ctx, key, body)
}

func (b bucket) Delete(ctx context.Context, key string) error {
	b.wait("bucket delete " + key)
	return b.Bucket.Delete(ctx, key)
}

func (b bucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	b.wait("bucket list " + prefix)
	return b.Bucket.List(ctx, prefix)
}

func (b bucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	b.wait("bucket list " + prefix)
	return b.Bucket.ListAfter(ctx, prefix, after, limit)
}

type blobs struct {
	platform.Blobs
	wait func(string)
}

func (b blobs) Get(ctx context.Context, address string) ([]byte, error) {
	b.wait("blob get")
	return b.Blobs.Get(ctx, address)
}

func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	b.wait("blob put")
	return b.Blobs.Put(ctx, data)
}

type store struct {
	platform.Store
	wait func(string)
}

// sortOf drops the part of a key that tells items of one sort apart.
func sortOf(key string) string {
	sort, _, _ := strings.Cut(key, "#")
	return sort
}

func (s store) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	s.wait("store get " + sortOf(key.Partition) + "/" + sortOf(key.Sort))
	return s.Store.Get(ctx, key)
}

func (s store) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	s.wait("store list " + sortOf(r.Partition))
	return s.Store.List(ctx, r)
}

func (s store) Write(ctx context.Context, ops ...platform.Op) error {
	what := []string{"store write"}
	for _, op := range ops {
		if op.Action != platform.Check {
			what = append(what, sortOf(op.Key.Partition)+"/"+sortOf(op.Key.Sort))
		}
	}
	s.wait(strings.Join(what, " "))
	return s.Store.Write(ctx, ops...)
}

// queue does not delay receiving, which is the work of Lambda's event source.
type queue struct {
	platform.Queue
	wait func(string)
}

func (q queue) Send(ctx context.Context, body string, delay time.Duration) error {
	q.wait("queue send")
	return q.Queue.Send(ctx, body, delay)
}

type notifier struct {
	platform.Notifier
	wait func(string)
}

func (n notifier) Publish(ctx context.Context, notice platform.Notice) error {
	n.wait("topic publish")
	return n.Notifier.Publish(ctx, notice)
}
