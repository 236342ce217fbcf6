package state

import (
	"context"
	"sync"

	"github.com/specdrop/specdrop/shared/platform"
)

// LoadNew is Load for a name that probably has no head. It reads the numbers to count on from beside the
// state, and not after it. The lease keeps a purge of the name from coming between the two.
func (l *Lease) LoadNew(ctx context.Context) (*Spec, error) {
	early := &earlyGet{Store: l.store.items}
	early.key, _ = purgedAt(l.spec)
	early.reading.Go(func() { early.data, early.err = early.Store.Get(ctx, early.key) })
	defer early.reading.Wait()
	store := *l.store
	store.items = early
	spec, err := store.Load(ctx, l.spec)
	if err == nil {
		spec.store, spec.blobs.store, spec.lease = l.store, l.store, l
	}
	return spec, err
}

// earlyGet answers for one key with a read that has been sent already.
type earlyGet struct {
	platform.Store
	key     platform.Key
	reading sync.WaitGroup
	data    []byte
	err     error
}

func (g *earlyGet) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if key != g.key {
		return g.Store.Get(ctx, key)
	}
	g.reading.Wait()
	return g.data, g.err
}
