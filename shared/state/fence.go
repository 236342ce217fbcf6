package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"strconv"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// The fence holds the time at which the last collection began. That collection removes only versions from before then,
// and reads the specs only afterwards. So a new reference is safe if it is saved before the fence moves, as the
// collection then sees it, or if its blob was put after the fence's time. A blobWriter makes sure of one or the other.

// fences is how many copies there are. DynamoDB lets only one transaction at a time check an item.
const fences = 16

func fenceKey(shard int) platform.Key {
	return platform.Key{Partition: "fence", Sort: strconv.Itoa(shard)}
}

func fenceOf(spec string) platform.Key { return fenceKey(int(sha256.Sum256([]byte(spec))[0]) % fences) }

func moveFence(to time.Time) []platform.Op {
	ops := make([]platform.Op, fences)
	for shard := range ops {
		ops[shard] = platform.Op{Key: fenceKey(shard), Data: encodeItem(to)}
	}
	return ops
}

// blobWriter puts the blobs that one Save will refer to.
type blobWriter struct {
	store *Store
	fence platform.Key
	// check holds while the fence is as it was read. It is empty until a blob has been put.
	check []platform.Op
}

func (w *blobWriter) put(ctx context.Context, data []byte) (string, error) {
	if w.check != nil {
		return w.store.blobs.Put(ctx, data)
	}
	var fence struct {
		at   time.Time
		data []byte
		err  error
	}
	var reading sync.WaitGroup // Side by side, so that the fence costs no time.
	began := time.Now()
	reading.Go(func() { fence.at, fence.data, fence.err = read[time.Time](ctx, w.store, w.fence) })
	address, err := w.store.blobs.Put(ctx, data)
	reading.Wait()
	if err := cmp.Or(err, fence.err); err != nil {
		return "", err
	}
	w.check = []platform.Op{{Action: platform.Check, Key: w.fence, If: platform.Unchanged(fence.data)}}
	if began.Before(fence.at) {
		return w.store.blobs.Put(ctx, data)
	}
	return address, nil
}

// takeCheck gives what each transaction of the Save has to include.
func (w *blobWriter) takeCheck() (check []platform.Op) {
	check, w.check = w.check, nil
	return check
}

// PutBlob stores data that the next Save will refer to. That Save fails with platform.ErrConflict if a collection has begun meanwhile.
func (s *Spec) PutBlob(ctx context.Context, data []byte) (address string, err error) {
	return s.blobs.put(ctx, data)
}
