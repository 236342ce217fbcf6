// Package memory is a platform for tests. It starts no goroutine and opens no
// socket, so it runs in the virtual time of testing/synctest.
package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// Platform is safe for concurrent use. Its helper methods keep working when a
// test wraps one of the embedded services.
type Platform struct {
	platform.Platform

	store    *store
	blobs    *blobs
	queue    *queue
	notifier *notifier
	vault    *vault
}

func New() *Platform {
	p := &Platform{
		store:    &store{partitions: map[string]map[string]item{}},
		blobs:    &blobs{byAddress: map[string]blob{}},
		queue:    &queue{},
		notifier: &notifier{},
		vault:    &vault{versions: map[entry][]platform.Found{}},
	}
	p.Platform = platform.Platform{
		Bucket:   &bucket{objects: map[string]platform.Object{}},
		Blobs:    p.blobs,
		Store:    p.store,
		Queue:    p.queue,
		Notifier: p.notifier,
		Secrets:  p.vault,
		LookUps:  p.vault,
	}
	return p
}

// Notices returns everything published so far, oldest first.
func (p *Platform) Notices() []platform.Notice {
	p.notifier.mu.Lock()
	defer p.notifier.mu.Unlock()
	return slices.Clone(p.notifier.published)
}

// NextDue tells when the earliest message becomes visible, which may be in the
// past. It reports false for an empty queue.
func (p *Platform) NextDue() (time.Time, bool) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if len(p.queue.messages) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(p.queue.messages, byDue).due, true
}

// guard makes a call fail once its context has ended, as a call over a network would.
type guard struct{ mu sync.Mutex }

func (g *guard) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g.mu.Lock()
	return nil
}

type notifier struct {
	guard
	published []platform.Notice
}

func (n *notifier) Publish(ctx context.Context, notice platform.Notice) error {
	notice, err := notice.Clean()
	if err != nil {
		return err
	}
	if err := n.lock(ctx); err != nil {
		return err
	}
	defer n.mu.Unlock()
	n.published = append(n.published, notice)
	return nil
}
