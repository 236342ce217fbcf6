package engine_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

var errDead = errors.New("the process has died")

// fuse kills the process at a chosen edge of one of its effects. From then on nothing that it does lands.
type fuse struct {
	mu sync.Mutex
	// edges counts the moments before and after each effect. The fuse blows at number blowAt.
	edges, blowAt  int
	blown, didBlow bool
}

func (f *fuse) edge() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.blown {
		f.edges++
		f.blown = f.edges == f.blowAt
		f.didBlow = f.didBlow || f.blown
	}
	return f.blown
}

func (f *fuse) guard(effect func() error) error {
	if f.edge() {
		return errDead
	}
	err := effect()
	if f.edge() {
		return errDead
	}
	return err
}

// mend reports whether the fuse had blown.
func (f *fuse) mend() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	blown := f.blown
	f.blown = false
	return blown
}

func fused(p platform.Platform, f *fuse) platform.Platform {
	p.Store, p.Queue, p.Bucket = fusedStore{p.Store, f}, fusedQueue{p.Queue, f}, fusedBucket{p.Bucket, f}
	p.Notifier = fusedNotifier{p.Notifier, f}
	return p
}

type fusedStore struct {
	platform.Store
	fuse *fuse
}

func (s fusedStore) Write(ctx context.Context, ops ...platform.Op) error {
	return s.fuse.guard(func() error { return s.Store.Write(ctx, ops...) })
}

type fusedQueue struct {
	platform.Queue
	fuse *fuse
}

func (q fusedQueue) Send(ctx context.Context, body string, delay time.Duration) error {
	return q.fuse.guard(func() error { return q.Queue.Send(ctx, body, delay) })
}

type fusedBucket struct {
	platform.Bucket
	fuse *fuse
}

func (b fusedBucket) Put(ctx context.Context, key string, body []byte) (version string, err error) {
	err = b.fuse.guard(func() error {
		version, err = b.Bucket.Put(ctx, key, body)
		return err
	})
	return version, err
}

type fusedNotifier struct {
	platform.Notifier
	fuse *fuse
}

func (n fusedNotifier) Publish(ctx context.Context, notice platform.Notice) error {
	return n.fuse.guard(func() error { return n.Notifier.Publish(ctx, notice) })
}

type fusedTransport struct {
	next http.RoundTripper
	fuse *fuse
}

func (t fusedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.fuse.edge() {
		return nil, errDead
	}
	response, err := t.next.RoundTrip(request)
	if t.fuse.edge() && err == nil {
		return nil, errors.Join(errDead, response.Body.Close())
	}
	return response, err
}
