package filewatch

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/specdrop/specdrop/tests/expect"
)

// folder has specs/shop/, and a watcher on specs/ that has not begun.
type folder struct {
	*Watcher
	t      *testing.T
	logged strings.Builder
}

func newFolder(t *testing.T) *folder {
	t.Helper()
	t.Parallel()
	f := &folder{t: t}
	f.Watcher = New(t.TempDir(), []string{"specs"}, slog.New(slog.NewTextHandler(&f.logged, nil)))
	t.Cleanup(f.Close)
	f.write("specs/shop/web.yaml")
	return f
}

func (f *folder) write(name string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	expect.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.NoError(f.t, os.WriteFile(path, []byte("text"), 0o600))
}

func (f *folder) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// takeUntil gives all that is touched up to a path.
func (f *folder) takeUntil(path string) (touched []string) {
	f.t.Helper()
	f.await(path, func() bool {
		if f.Pending() {
			touched = append(touched, f.Take()...)
		}
		return slices.Contains(touched, path)
	})
	slices.Sort(touched)
	return slices.Compact(touched)
}

func TestWritesOutsideTheTopsAndChangesOfAttributesAreNoNews(t *testing.T) {
	f := newFolder(t)
	f.write(".specdrop/state.db")
	f.Take()
	watches := f.current
	for _, name := range []string{".specdrop/state.db", "status/shop/web.yaml.json", "plans/web.yaml.json", "specs.txt"} {
		f.write(name)
	}
	expect.NoError(t, os.Chmod(filepath.Join(f.dir, "specs/shop/web.yaml"), 0o644))
	f.write("specs/last.yaml") // Events come in order.
	expect.Same(t, "touched", []string{"specs/last.yaml"}, f.takeUntil("specs/last.yaml"))
	expect.Same(t, "the watches are kept", true, f.current == watches)
}

func TestFolderBehindALinkIsWatchedWhereverTheLinkLeadsNow(t *testing.T) {
	f := newFolder(t)
	first := f.dir
	f.dir = filepath.Join(t.TempDir(), "site")
	for _, target := range []string{first, t.TempDir()} {
		expect.NoError(t, os.RemoveAll(f.dir))
		expect.NoError(t, os.Symlink(target, f.dir))
		f.write("specs/shop/web.yaml")
		f.Take()
		name := "specs/shop/" + filepath.Base(target)
		f.write(name)
		f.takeUntil(name)
	}
}

func TestRefusedWatchIsLoggedOnceAndReleasesTheOthers(t *testing.T) {
	f := newFolder(t)
	var system *fsnotify.Watcher
	f.add = func(to *fsnotify.Watcher, path string) error {
		if system = to; filepath.Base(path) == "more" {
			return syscall.ENOSPC
		}
		return to.Add(path)
	}
	f.Take()
	f.write("specs/more/web.yaml")
	f.takeUntil("specs/more")
	f.Take()
	f.Take()
	expect.Same(t, "warnings", 1, strings.Count(f.logged.String(), "found by scanning alone"))
	expect.Same(t, "watches", 0, len(system.WatchList()))
	expect.Same(t, "a scan is asked for", false, f.Pending())
}

func TestFolderThatGoesAsItIsWatchedIsNoRefusal(t *testing.T) {
	f := newFolder(t)
	f.add = func(*fsnotify.Watcher, string) error { return syscall.ENOENT }
	f.Take()
	expect.Same(t, "a scan is asked for", true, f.Pending())
	f.add = (*fsnotify.Watcher).Add
	f.Take()
	f.write("specs/shop/api.yaml")
	f.takeUntil("specs/shop/api.yaml")
	expect.Same(t, "the log", "", f.logged.String())
}

func TestNoFolderInsideATopIsWatchedWhereThatWouldLockItsParent(t *testing.T) {
	f := newFolder(t)
	f.nested = false
	f.Take()
	root := expect.Must(realPath(f.dir))
	expect.Same(t, "watches", []string{root, filepath.Join(root, "specs")}, slices.Sorted(slices.Values(f.current.system.WatchList())))
}
