package memory

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// bucket gives every Put a new version, even of the same bytes, as S3 does.
type bucket struct {
	guard
	objects  map[string]platform.Object
	versions int
}

func (b *bucket) lockKey(ctx context.Context, key string) error {
	if err := platform.ValidateObjectKey(key); err != nil {
		return err
	}
	return b.lock(ctx)
}

func (b *bucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if err := b.lockKey(ctx, key); err != nil {
		return platform.Object{}, err
	}
	defer b.mu.Unlock()
	stored, ok := b.objects[key]
	if !ok {
		return platform.Object{}, fmt.Errorf("object %q: %w", key, platform.ErrNotFound)
	}
	found := platform.Object{VersionID: stored.VersionID, Tag: stored.Tag, Modified: stored.Modified}
	if int64(len(stored.Body)) > maxBytes {
		return found, platform.ObjectTooLarge(key, maxBytes)
	}
	found.Body = bytes.Clone(stored.Body)
	return found, nil
}

func (b *bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	if err := b.lockKey(ctx, key); err != nil {
		return "", err
	}
	defer b.mu.Unlock()
	b.versions++
	version := "v" + strconv.Itoa(b.versions)
	b.objects[key] = platform.Object{Body: bytes.Clone(body), VersionID: version, Tag: platform.Address(body), Modified: time.Now()}
	return version, nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	if err := b.lockKey(ctx, key); err != nil {
		return err
	}
	defer b.mu.Unlock()
	delete(b.objects, key)
	return nil
}

func (b *bucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	if err := b.lock(ctx); err != nil {
		return nil, err
	}
	defer b.mu.Unlock()
	var entries []platform.Entry
	for key, stored := range b.objects {
		if strings.HasPrefix(key, prefix) {
			entries = append(entries, platform.Entry{Key: key, Tag: stored.Tag, Modified: stored.Modified})
		}
	}
	slices.SortFunc(entries, platform.ByKey)
	return entries, nil
}

func (b *bucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	all, err := b.List(ctx, prefix)
	return platform.PageOf(all, after, limit), err
}
