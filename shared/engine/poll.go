package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// isPoll reports whether a reconcile has only rolls and bakes to follow, and so reads neither the upload nor the status file.
// An upload brings a wake-up of its own, and the sweep makes up for one that is lost.
func isPoll(t turn, stored *state.Spec) bool {
	head, commands := &stored.Head, len(stored.Commands)
	if head.Job != nil { // Its own command is pending until it ends.
		commands--
	}
	rolling := slices.ContainsFunc(stored.Records(), func(r *state.Record) bool { return r.Roll != nil || r.Operation != nil })
	return t.checkpoint != state.Checkpoint{} && rolling && commands == 0 && (head.InForce.Open() || head.Job != nil) &&
		head.Next == nil && head.Unusable == nil && head.Rebase == nil
}

// readNewest reads the snapshot that stands in for the upload in a poll, and reports whether it could.
// During a rollback that is not the one in force, but a cloud may still echo its secrets.
func readNewest(ctx context.Context, v view) bool {
	newest := v.stored.Head.Newest()
	if newest == nil {
		return false
	}
	_, err := v.snapshots.Of(ctx, newest)
	return err == nil
}

// statusFile is a bucket that keeps track of what one spec's status file holds.
type statusFile struct {
	platform.Bucket
	key string
	// digest is empty while the content is not known.
	digest string
	// unread is set if the digest is a checkpoint's. The file then reads as missing, and a put of what it holds is left out.
	unread bool
}

func newStatusFile(bucket platform.Bucket, name string, from state.Checkpoint) *statusFile {
	return &statusFile{Bucket: bucket, key: layout.StatusKey(name), digest: from.Status, unread: from.Status != ""}
}

func (f *statusFile) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if key == f.key && f.unread {
		return platform.Object{}, fmt.Errorf("a poll does not read %q: %w", key, platform.ErrNotFound)
	}
	object, err := f.Bucket.Get(ctx, key, maxBytes)
	if key == f.key && err == nil {
		f.digest = state.Digest(object.Body)
	}
	return object, err
}

func (f *statusFile) Put(ctx context.Context, key string, body []byte) (versionID string, err error) {
	if key != f.key {
		return f.Bucket.Put(ctx, key, body)
	}
	if digest := state.Digest(body); digest != f.digest {
		versionID, err = f.Bucket.Put(ctx, key, body)
		if f.digest = digest; err != nil {
			f.digest = ""
		}
	}
	return versionID, err
}

// mostCachedBytes holds the snapshots of some thousands of rolls.
const mostCachedBytes = 16 << 20

// snapshotCache spares a process's polls from fetching the same snapshot again and again. A blob never changes. The zero value is ready.
type snapshotCache struct {
	mu        sync.Mutex
	byAddress map[string][]byte
	size      int
}

func (c *snapshotCache) get(address string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byAddress[address]
}

func (c *snapshotCache) add(address string, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += len(data); c.size > mostCachedBytes || c.byAddress == nil {
		c.byAddress, c.size = map[string][]byte{}, len(data)
	}
	c.byAddress[address] = data
}

// cachedBlobs reads through a snapshotCache.
type cachedBlobs struct {
	platform.Blobs
	cache *snapshotCache
}

func (b cachedBlobs) Get(ctx context.Context, address string) ([]byte, error) {
	if data := b.cache.get(address); data != nil {
		return data, nil
	}
	data, err := b.Blobs.Get(ctx, address)
	if err == nil {
		b.cache.add(address, data)
	}
	return data, err
}
