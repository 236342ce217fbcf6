// Package meter counts the requests that reach a platform, for tests and benchmarks of what work costs.
package meter

import (
	"context"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// Request is a sort of call that AWS bills.
type Request string

const (
	StoreGet    Request = "store get"
	StoreList   Request = "store list"
	StoreWrite  Request = "store write"
	BucketGet   Request = "bucket get"
	BucketList  Request = "bucket list"
	BucketWrite Request = "bucket write"
	BlobGet     Request = "blob get"
	BlobWrite   Request = "blob write"
	QueueSend   Request = "queue send"
)

// Meter is safe for concurrent use. The zero value is ready.
type Meter struct {
	mu         sync.Mutex
	counts     map[Request]int
	storeBytes int
}

// Platform counts the requests to p's store, buckets and queue.
func (m *Meter) Platform(p platform.Platform) platform.Platform {
	p.Store, p.Bucket, p.Blobs, p.Queue = store{p.Store, m}, bucket{p.Bucket, m}, blobs{p.Blobs, m}, queue{p.Queue, m}
	return p
}

// Take gives the requests since it was last called.
func (m *Meter) Take() map[Request]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := m.counts
	m.counts = nil
	return counts
}

// StoreBytes is all the data that has gone to and from the store.
func (m *Meter) StoreBytes() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.storeBytes
}

// Stored adds up the requests to the store and the buckets.
func Stored(counts map[Request]int) int {
	return Writes(counts) + counts[StoreGet] + counts[StoreList] + counts[BucketGet] + counts[BucketList] + counts[BlobGet]
}

// Writes adds up those of Stored that change something.
func Writes(counts map[Request]int) int {
	return counts[StoreWrite] + counts[BucketWrite] + counts[BlobWrite]
}

func (m *Meter) count(request Request, storeBytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts == nil {
		m.counts = map[Request]int{}
	}
	m.counts[request]++
	m.storeBytes += storeBytes
}

type store struct {
	platform.Store
	meter *Meter
}

func (s store) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	data, err := s.Store.Get(ctx, key)
	s.meter.count(StoreGet, len(data))
	return data, err
}

func (s store) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	items, err := s.Store.List(ctx, r)
	size := 0
	for _, item := range items {
		size += len(item.Data)
	}
	s.meter.count(StoreList, size)
	return items, err
}

func (s store) Write(ctx context.Context, ops ...platform.Op) error {
	size := 0
	for _, op := range ops {
		size += len(op.Data) + len(op.If.Data)
	}
	s.meter.count(StoreWrite, size)
	return s.Store.Write(ctx, ops...)
}

type bucket struct {
	platform.Bucket
	meter *Meter
}

func (b bucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	b.meter.count(BucketGet, 0)
	return b.Bucket.Get(ctx, key, maxBytes)
}

func (b bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	b.meter.count(BucketWrite, 0)
	return b.Bucket.Put(ctx, key, body)
}

func (b bucket) Delete(ctx context.Context, key string) error {
	b.meter.count(BucketWrite, 0)
	return b.Bucket.Delete(ctx, key)
}

func (b bucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	b.meter.count(BucketList, 0)
	return b.Bucket.List(ctx, prefix)
}

func (b bucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	b.meter.count(BucketList, 0)
	return b.Bucket.ListAfter(ctx, prefix, after, limit)
}

type blobs struct {
	platform.Blobs
	meter *Meter
}

func (b blobs) Get(ctx context.Context, address string) ([]byte, error) {
	b.meter.count(BlobGet, 0)
	return b.Blobs.Get(ctx, address)
}

func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	b.meter.count(BlobWrite, 0)
	return b.Blobs.Put(ctx, data)
}

type queue struct {
	platform.Queue
	meter *Meter
}

func (q queue) Send(ctx context.Context, body string, delay time.Duration) error {
	q.meter.count(QueueSend, 0)
	return q.Queue.Send(ctx, body, delay)
}
