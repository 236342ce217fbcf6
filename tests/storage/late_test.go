package storage_test

import (
	"context"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// These let the writes of a frozen worker land after their deadline.
type (
	timelessStore  struct{ platform.Store }
	timelessBucket struct{ platform.Bucket }
	timelessQueue  struct{ platform.Queue }
)

func (s timelessStore) Write(ctx context.Context, ops ...platform.Op) error {
	return s.Store.Write(context.WithoutCancel(ctx), ops...)
}

func (b timelessBucket) Delete(ctx context.Context, key string) error {
	return b.Bucket.Delete(context.WithoutCancel(ctx), key)
}

func (q timelessQueue) Send(ctx context.Context, body string, delay time.Duration) error {
	return q.Queue.Send(context.WithoutCancel(ctx), body, delay)
}
