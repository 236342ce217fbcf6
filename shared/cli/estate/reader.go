// Package estate reads the statuses of all specs at once, and says which are problems, and why.
// The status table, `why` and the web page all go by it, so that they agree.
package estate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// sideBySide is how many statuses are read at once.
const sideBySide = 32

// ErrDamaged passes, as the worker writes a status again at its next look at the spec.
var ErrDamaged = errors.New("is damaged")

// ReadStatus reads one spec's status file.
func ReadStatus(ctx context.Context, bucket platform.Bucket, name string) (current status.Status, err error) {
	key := layout.StatusKey(name)
	object, err := bucket.Get(ctx, key, status.MaxBytes)
	if err != nil && !errors.Is(err, platform.ErrTooLarge) {
		return current, fmt.Errorf("reading the status of %q: %w", name, err)
	}
	if err == nil {
		current, err = status.Parse(object.Body)
	}
	if err != nil {
		return status.Status{}, fmt.Errorf("%q %w: %w; the worker writes it again when it next looks at the spec", key, ErrDamaged, err)
	}
	return current, nil
}

// IsLeftOver reports whether a status is that of a hidden file, which an earlier release took for an invalid spec.
func IsLeftOver(s status.Status) bool {
	return layout.Hidden(s.Spec) && s.Revision == 0 && s.InForce == nil
}

// Entry is one spec of the estate. Its Status shares maps with later reads, and must not be changed.
type Entry struct {
	Name   string
	Status status.Status
	// Err says why there is no Status.
	Err error
	// Tag changes whenever the status file does.
	Tag string
}

// Reader remembers what it has read, so that a refresh costs one listing and the files that have changed.
// It is safe for concurrent use.
type Reader struct {
	// Only, if set before the first Read, picks the specs to read from the names that there are.
	Only func(names []string) ([]string, error)

	bucket platform.Bucket
	prefix string
	mu     sync.Mutex
	known  map[string]Entry
}

// NewReader is for the specs whose names start with prefix.
func NewReader(bucket platform.Bucket, prefix string) *Reader {
	return &Reader{bucket: bucket, prefix: prefix}
}

// Read gives the specs in order of name. A status that cannot be read is an entry with an Err, and hides no other.
func (r *Reader) Read(ctx context.Context) ([]Entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
		entry := &entries[i]
		if before, ok := r.known[entry.Name]; ok && before.Tag == entry.Tag {
			*entry = before
			continue
		}
		group.Go(func() error {
			entry.Status, entry.Err = ReadStatus(ctx, r.bucket, entry.Name)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its entry.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.known = make(map[string]Entry, len(entries))
	for _, entry := range entries {
		if entry.Err == nil || errors.Is(entry.Err, ErrDamaged) { // Any other fault may pass while the file stays the same.
			r.known[entry.Name] = entry
		}
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return errors.Is(e.Err, platform.ErrNotFound) || IsLeftOver(e.Status) }), nil
}

// list gives entries that have only a name and a tag.
func (r *Reader) list(ctx context.Context) ([]Entry, error) {
	listed, err := r.bucket.List(ctx, layout.Status+r.prefix)
	if err != nil {
		return nil, err
	}
	var names []string
	tags := make(map[string]string, len(listed))
	for _, file := range listed {
		if name, ok := layout.StatusName(file.Key); ok {
			names, tags[name] = append(names, name), file.Tag
		}
	}
	if r.Only != nil {
		if names, err = r.Only(names); err != nil {
			return nil, err
		}
	}
	entries := make([]Entry, len(names))
	for i, name := range names {
		entries[i] = Entry{Name: name, Tag: tags[name]}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
