package runner

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/cli/filewatch"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/tests/expect"
)

// patience is far more than a notification takes, and far less than a watchedFolder rests.
const patience = time.Minute

// countedBucket counts the scans, and makes each take time.
type countedBucket struct {
	platform.Bucket
	scans int
	takes time.Duration
}

func (b *countedBucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	if prefix == "specs/" {
		b.scans++
		time.Sleep(b.takes)
	}
	return b.Bucket.List(ctx, prefix)
}

// watchedFolder is a real folder, with a watcher on its bucket.
type watchedFolder struct {
	t       *testing.T
	dir     string
	bucket  *countedBucket
	watcher watcher
}

func newFolder(t *testing.T, files ...string) *watchedFolder {
	t.Helper()
	f := &watchedFolder{t: t, dir: t.TempDir()}
	f.bucket = &countedBucket{Bucket: expect.Must(local.Open(f.dir)).Bucket}
	f.watcher = watcher{bucket: f.bucket, rest: restAfter}
	for _, name := range files {
		f.write(name, "first")
	}
	return f
}

// notifiedFolder has the system's notifications, and no slow scan that could find a change in their place.
func notifiedFolder(t *testing.T, files ...string) *watchedFolder {
	t.Helper()
	t.Parallel()
	f := newFolder(t, files...)
	f.watcher.rest = func(time.Duration) time.Duration { return 24 * time.Hour }
	notifications := filewatch.New(f.dir, Folders(), slog.New(slog.DiscardHandler))
	t.Cleanup(notifications.Close)
	expect.Must(f.watcher.start(t.Context(), notifications))
	return f
}

func (f *watchedFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *watchedFolder) write(name, text string) {
	f.t.Helper()
	expect.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	expect.NoError(f.t, os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f *watchedFolder) move(from, to string) {
	f.t.Helper()
	expect.NoError(f.t, os.Rename(f.path(from), f.path(to)))
}

func (f *watchedFolder) remove(name string) {
	f.t.Helper()
	expect.NoError(f.t, os.RemoveAll(f.path(name)))
}

func (f *watchedFolder) link(name, target string) {
	f.t.Helper()
	expect.NoError(f.t, os.Symlink(target, f.path(name)))
}

// look is one round of the runner's.
func (f *watchedFolder) look() []string {
	time.Sleep(tick)
	return expect.Must(f.watcher.settled(f.t.Context()))
}

// reports waits until the watcher has given the keys, and has nothing left to do. It must give no others.
func (f *watchedFolder) reports(want ...string) {
	f.t.Helper()
	got := map[string]bool{}
	busy := func() bool {
		return len(got) < len(want) || len(f.watcher.moving) > 0 || f.watcher.notifications.Pending()
	}
	for deadline := time.Now().Add(patience); busy() && time.Now().Before(deadline); {
		for _, key := range f.look() {
			got[key] = true
		}
	}
	expect.Same(f.t, "the changed keys", want, slices.Sorted(maps.Keys(got)))
}

func TestNotificationsFollowFoldersThatAreMadeMovedAndRemoved(t *testing.T) {
	f := notifiedFolder(t, "specs/other.yaml")
	f.write("specs/dev/eu/web.yaml", "first")
	f.reports("specs/dev/eu/web.yaml")
	f.write("specs/dev/eu/web.yaml", "second")
	f.reports("specs/dev/eu/web.yaml")

	f.move("specs/dev", "specs/prod")
	f.reports("specs/dev/eu/web.yaml", "specs/prod/eu/web.yaml")
	f.write("specs/prod/eu/web.yaml", "third")
	f.reports("specs/prod/eu/web.yaml")

	f.remove("specs/prod") // The new folders may get the inodes of the old.
	f.write("specs/prod/eu/web.yaml", "fourth")
	f.reports("specs/prod/eu/web.yaml")
	f.write("specs/prod/eu/web.yaml", "fifth")
	f.reports("specs/prod/eu/web.yaml")

	f.move("specs/prod", "attic")
	f.reports("specs/prod/eu/web.yaml")
}

func TestNotificationsFollowATopFolderThatComesLaterOrIsReplaced(t *testing.T) {
	for _, top := range Folders() {
		t.Run(top, func(t *testing.T) {
			f := notifiedFolder(t, "next/shop/api.yaml")
			web, api := top+"/shop/web.yaml", top+"/shop/api.yaml"
			f.write(web, "first")
			f.reports(web)
			f.move(top, "last")
			f.move("next", top)
			f.reports(api, web)
			f.write(api, "second")
			f.reports(api)
			f.remove(top)
			f.reports(api)
			f.write(web, "back")
			f.reports(web)
		})
	}
}

func TestNotificationsFollowLinksAsTheBucketDoes(t *testing.T) {
	f := notifiedFolder(t, "specs/.v1/web.yaml", "specs/.v2/web.yaml", "outside.yaml")
	f.link("specs/current", ".v1")
	f.link("specs/web.yaml", "current/web.yaml")
	f.link("specs/loop", ".")
	f.reports("specs/current/web.yaml", "specs/web.yaml")

	f.write("specs/.v1/web.yaml", "second")
	f.reports("specs/.v1/web.yaml", "specs/current/web.yaml", "specs/web.yaml")

	f.link("next", ".v2") // As Kubernetes updates a mounted volume.
	f.move("next", "specs/current")
	f.reports("specs/current/web.yaml", "specs/web.yaml")

	f.link("specs/early.yaml", "later/web.yaml")
	f.link("specs/escape.yaml", "../outside.yaml")
	f.reports("specs/escape.yaml") // The worker says why it cannot be read.
	f.write("specs/later/web.yaml", "first")
	f.reports("specs/early.yaml", "specs/later/web.yaml")
}

func TestNotificationsFollowEachWayOfSaving(t *testing.T) {
	const key = "specs/web.yaml"
	for name, save := range map[string]func(f *watchedFolder, text string){
		"in place": func(f *watchedFolder, text string) {
			f.write(key, "")
			f.write(key, text)
		},
		"by rename": func(f *watchedFolder, text string) {
			f.write(key+".tmp", text)
			f.move(key+".tmp", key)
		},
		"beside a backup": func(f *watchedFolder, text string) {
			f.move(key, key+"~")
			f.write(key, text)
			f.remove(key + "~")
		},
		"through the bucket": func(f *watchedFolder, text string) {
			expect.Must(f.bucket.Put(f.t.Context(), key, []byte(text)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := notifiedFolder(t, key, "specs/other.yaml")
			for _, text := range []string{"second", "third"} {
				save(f, text)
				f.reports(key)
			}
		})
	}
}

func TestNotifiedFileIsLeftAloneUntilItsLastStep(t *testing.T) {
	f := notifiedFolder(t, "specs/web.yaml")
	for _, text := range []string{"", "sec", "second"} {
		scans := f.bucket.scans
		f.write("specs/web.yaml", text)
		for deadline := time.Now().Add(patience); f.bucket.scans == scans && time.Now().Before(deadline); {
			expect.Same(t, "the keys given in the middle of a save", 0, len(f.look()))
		}
	}
	f.reports("specs/web.yaml")
}

// No listing shows these changes, and the worker may have read the file in between.
func TestNotificationsShowAFileThatChangedAndChangedBack(t *testing.T) {
	const key = "specs/shop/web.yaml"
	f := notifiedFolder(t, key, "specs/shopping.yaml")
	modified := expect.Must(os.Stat(f.path(key))).ModTime()
	f.write(key, "second")
	f.write(key, "first")
	expect.NoError(t, os.Chtimes(f.path(key), modified, modified))
	f.reports(key)
	for _, name := range []string{key, "specs/shop"} {
		f.move(name, "aside")
		f.move("aside", name)
		f.reports(key)
	}
	f.write(key, "third")
	f.reports(key)
}

func TestNotifiedFolderAtRestIsNotScanned(t *testing.T) {
	f := notifiedFolder(t, "specs/shop/web.yaml")
	for range 3 {
		f.look()
	}
	expect.Same(t, "scans", 1, f.bucket.scans)
}

func TestSlowScanRestsInProportionToItsOwnTime(t *testing.T) {
	for takes, rest := range map[time.Duration]time.Duration{
		100 * time.Microsecond: tick, 40 * time.Millisecond: 8 * time.Second, 5 * time.Second: longestRest,
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFolder(t, "specs/web.yaml")
			f.bucket.takes = takes
			expect.Must(f.watcher.start(t.Context(), nil))
			f.write("specs/web.yaml", "second")
			began := time.Now()
			for f.bucket.scans == 1 {
				f.look()
			}
			expect.Same(t, "the rest", rest, time.Since(began)-takes)
			expect.Same(t, "the keys of the next look", []string{"specs/web.yaml"}, f.look())
		})
	}
}

func TestOneStalledScanDoesNotStretchTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFolder(t, "specs/web.yaml")
		expect.Must(f.watcher.start(t.Context(), nil))
		f.bucket.takes = time.Second
		f.look()
		f.bucket.takes = 0
		f.look()
		expect.Same(t, "scans", 3, f.bucket.scans)
	})
}
