// Package filewatch gathers the system's notifications about files. They are hints that say when a scan
// is worth making: some file systems give none, and any system may drop some.
package filewatch

import (
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// Watcher watches some of a folder's subfolders, which need not exist, from the first Take on.
// Its methods are for one goroutine.
type Watcher struct {
	dir  string
	tops []string
	log  *slog.Logger
	// nested is false on Windows, which refuses to rename a folder while one inside it is watched.
	nested bool
	// add is where a test refuses a watch.
	add func(*fsnotify.Watcher, string) error

	current *watches
	refused bool

	mu      sync.Mutex
	touched map[string]bool
	// unsure means that notifications may have been lost, or that a watch may have ended.
	unsure bool
}

// New is for the subfolders of dir that tops names.
func New(dir string, tops []string, log *slog.Logger) *Watcher {
	return &Watcher{dir: dir, tops: tops, log: log, nested: runtime.GOOS != "windows", add: (*fsnotify.Watcher).Add, touched: map[string]bool{}}
}

// Pending reports whether anything has happened since the last Take. It calls no system.
func (w *Watcher) Pending() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unsure || len(w.touched) > 0
}

// Take gives the files and folders that were written, made, moved or removed since the last call, as slash-separated
// paths inside dir. It also watches the folders that there are now, so a scan that follows it leaves no gap.
func (w *Watcher) Take() []string {
	w.mu.Lock()
	touched, unsure := slices.Sorted(maps.Keys(w.touched)), w.unsure
	w.touched, w.unsure = map[string]bool{}, false
	w.mu.Unlock()
	// If dir is not there, the scan says so.
	if root, err := realPath(w.dir); err == nil && !w.refused && (unsure || !w.current.cover(w.folders(root))) {
		w.renew(root)
	}
	return touched
}

// Close ends the watches.
func (w *Watcher) Close() {
	w.current.close()
	w.current = nil
}

// renew starts afresh, since each system has its own idea of what becomes of a watch when its folder moves.
func (w *Watcher) renew(root string) {
	w.Close()
	var err error
	if w.current, err = w.watchAll(root); err != nil {
		w.refused = true
		w.log.Warn("the system refuses to watch more files, so changes are found by scanning alone, which takes longer; raise "+limitName()+", and start again", "error", err)
	}
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func limitName() string {
	if runtime.GOOS == "linux" {
		return "fs.inotify.max_user_watches and max_user_instances"
	}
	return "the limit on open files"
}

// note takes an event about a path, which isFolder if it has a watch of its own.
func (w *Watcher) note(path string, op fsnotify.Op, isFolder bool) {
	// Indexers and backups change attributes all the time. A write to a folder only repeats the event of a file in it.
	if op &^= fsnotify.Chmod; op == 0 || isFolder && op == fsnotify.Write {
		return
	}
	top, _, _ := strings.Cut(path, "/")
	wanted := slices.Contains(w.tops, top)
	w.mu.Lock()
	defer w.mu.Unlock()
	if wanted {
		w.touched[path] = true
	}
	w.unsure = w.unsure || isFolder
}

func (w *Watcher) doubt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsure = true
}
