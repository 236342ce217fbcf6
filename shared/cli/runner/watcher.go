package runner

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
)

const (
	// restPerScan keeps the scans that nothing has asked for to half a percent of the time.
	restPerScan = 200
	longestRest = 2 * time.Minute
)

// restAfter is how long a bucket is left alone after a scan that took so long.
func restAfter(scan time.Duration) time.Duration { return min(restPerScan*scan, longestRest) }

// Folders are the folders at the top of the bucket in which a change wakes something.
func Folders() []string { return []string{path.Clean(layout.Specs), path.Clean(layout.Previews)} }

// Notifications are hints about changes in Folders.
type Notifications interface {
	// Pending reports, at next to no cost, whether something may have changed since the last Take.
	Pending() bool
	// Take is called before each scan. It gives the keys, and the folders of keys, that are known to have been touched.
	Take() []string
}

type noNotifications struct{}

func (noNotifications) Pending() bool  { return false }
func (noNotifications) Take() []string { return nil }

// watcher finds changes by comparing listings. It scans when it is notified, while a file is changing, and after
// each rest. A file that changes and changes back counts too, since the worker may have read it in between.
type watcher struct {
	bucket        platform.Bucket
	notifications Notifications
	rest          func(scan time.Duration) time.Duration

	listing  map[string]version
	listedAt time.Time
	// took has the times of the last two scans. The rest goes by the shorter, so that one stall does not stretch it.
	took [2]time.Duration
	// moving are the keys that the last scan found changed or touched.
	moving map[string]bool
}

type version struct {
	tag      string
	modified int64
}

// start returns every key. The notifications may be nil.
func (w *watcher) start(ctx context.Context, notifications Notifications) ([]string, error) {
	w.notifications = cmp.Or[Notifications](notifications, noNotifications{})
	w.notifications.Take()
	err := w.list(ctx)
	w.took[1] = w.took[0]
	return slices.Sorted(maps.Keys(w.listing)), err
}

func (w *watcher) due() bool {
	since := time.Since(w.listedAt)
	return since >= tick && (len(w.moving) > 0 || w.notifications.Pending() || since >= w.rest(min(w.took[0], w.took[1])))
}

// settled returns the keys that changed and have since stayed the same for a tick. Editors save in several steps.
func (w *watcher) settled(ctx context.Context) ([]string, error) {
	if !w.due() {
		return nil, nil
	}
	touched := map[string]bool{}
	for _, name := range w.notifications.Take() {
		touched[name] = true
	}
	before, moved := w.listing, slices.Sorted(maps.Keys(w.moving))
	if err := w.list(ctx); err != nil {
		return nil, err
	}
	w.moving = map[string]bool{}
	for _, key := range slices.Concat(moved, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(w.listing))) {
		if before[key] != w.listing[key] || within(touched, key) {
			w.moving[key] = true
		}
	}
	return slices.DeleteFunc(moved, func(key string) bool { return w.moving[key] }), nil
}

// within reports whether key, or a folder that it is in, is among the names.
func within(names map[string]bool, key string) bool {
	for ; len(names) > 0 && key != "."; key = path.Dir(key) {
		if names[key] {
			return true
		}
	}
	return false
}

func (w *watcher) list(ctx context.Context) error {
	began := time.Now()
	var entries []platform.Entry
	for _, folder := range Folders() {
		found, err := w.bucket.List(ctx, folder+"/")
		if err != nil {
			return err
		}
		entries = append(entries, found...)
	}
	w.listing, w.listedAt = make(map[string]version, len(entries)), time.Now()
	w.took = [2]time.Duration{w.listedAt.Sub(began), w.took[0]}
	for _, entry := range entries {
		w.listing[entry.Key] = version{entry.Tag, entry.Modified.UnixNano()}
	}
	return nil
}
