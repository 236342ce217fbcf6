package rest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// version is the same in a listing and in a read. It has the time, since an upload of the same content is news too.
func version(tag string, modified time.Time) string {
	return state.Digest(fmt.Appendf(nil, "%s %d", tag, modified.Unix()))[:16]
}

// Files is a bucket that remembers the versions which one reconcile has read. It is safe for concurrent use.
type Files struct {
	platform.Bucket

	mu   sync.Mutex
	read map[string]string
	// written has the version id of each key that has been put.
	written map[string]string
	// unsure is set once a request has failed, or two reads of a key have differed.
	unsure bool
}

func NewFiles(bucket platform.Bucket) *Files {
	return &Files{Bucket: bucket, read: map[string]string{}, written: map[string]string{}}
}

func (f *Files) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	object, err := f.Bucket.Get(ctx, key, maxBytes)
	found := err == nil || errors.Is(err, platform.ErrTooLarge)
	seen := ""
	if found {
		seen = version(object.Tag, object.Modified)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	before, again := f.read[key]
	f.unsure = f.unsure || !found && !errors.Is(err, platform.ErrNotFound) || again && before != seen
	f.read[key] = seen
	return object, err
}

func (f *Files) Put(ctx context.Context, key string, body []byte) (string, error) {
	versionID, err := f.Bucket.Put(ctx, key, body)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written[key], f.unsure = versionID, f.unsure || err != nil
	return versionID, err
}

// versions comes after all other requests. It reads back what has been put, since a put gives neither tag nor time.
func (f *Files) versions(ctx context.Context) (versions map[string]string, known bool) {
	if f.unsure {
		return nil, false
	}
	versions = maps.Clone(f.read)
	for key, versionID := range f.written {
		object, _ := f.Bucket.Get(ctx, key, 0) // After a fault it has no version. One that is too large has.
		if object.VersionID != versionID {
			return nil, false
		}
		versions[key] = version(object.Tag, object.Modified)
	}
	return versions, true
}

func hasFile(versions map[string]string, name string) bool {
	return versions[layout.SpecKey(name)] != ""
}

// A listing asks for about as many keys as are wanted, within these bounds. S3 gives no more than the larger in one call.
const leastListed, mostListed = 100, 1000

// currentVersions gives the versions of those of the sorted keys that exist, and perhaps of others.
// It lists the bucket's top folders, such as those of specs and of statuses, side by side.
func currentVersions(ctx context.Context, bucket platform.Bucket, keys []string) (map[string]string, error) {
	byFolder := map[string][]string{}
	for _, key := range keys {
		folder := key[:strings.Index(key, "/")+1]
		byFolder[folder] = append(byFolder[folder], key)
	}
	var listings errgroup.Group
	found := make([][]platform.Entry, len(byFolder))
	for i, folder := range slices.Sorted(maps.Keys(byFolder)) {
		listings.Go(func() (err error) {
			found[i], err = listAround(ctx, bucket, folder, byFolder[folder])
			return err
		})
	}
	if err := listings.Wait(); err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for _, entry := range slices.Concat(found...) {
		versions[entry.Key] = version(entry.Tag, entry.Modified)
	}
	return versions, nil
}

// listAround starts each listing just before the next key that is wanted, so that neighbours take one call, however large the folder is.
func listAround(ctx context.Context, bucket platform.Bucket, folder string, keys []string) (found []platform.Entry, err error) {
	for after := ""; len(keys) > 0; {
		limit := min(max(len(keys), leastListed), mostListed)
		entries, err := bucket.ListAfter(ctx, folder, max(after, text.Cut(keys[0], len(keys[0])-1)), limit)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", folder, err)
		}
		if found = append(found, entries...); len(entries) < limit {
			break
		}
		for after = entries[len(entries)-1].Key; len(keys) > 0 && keys[0] <= after; {
			keys = keys[1:]
		}
	}
	return found, nil
}
