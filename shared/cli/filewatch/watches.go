package filewatch

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// watches has a watch on each folder that there was at one time. A nil one has none.
type watches struct {
	system    *fsnotify.Watcher
	listening sync.WaitGroup

	mu sync.Mutex
	// folders has each watched folder by its full path.
	folders map[string]fs.FileInfo
}

// folders gives root and the folders to watch in it, each before it is read: what is made in it later than
// that gives an event. It follows no link. A bucket follows only those that stay in their top folder,
// and what they lead to is watched where it lies.
func (w *Watcher) folders(root string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		for next := []string{root}; len(next) > 0; next = next[1:] {
			folder := next[0]
			info, err := os.Lstat(folder)
			if err != nil || !info.IsDir() {
				continue
			}
			if !yield(folder, info) {
				return
			}
			if folder != root && !w.nested {
				continue
			}
			children, _ := os.ReadDir(folder) // The scan reports one that cannot be read.
			for _, child := range children {
				if child.IsDir() && (folder != root || slices.Contains(w.tops, child.Name())) {
					next = append(next, filepath.Join(folder, child.Name()))
				}
			}
		}
	}
}

// watchAll gives up every watch if one is refused: on macOS each holds open files, and the scan needs some too.
func (w *Watcher) watchAll(root string) (*watches, error) {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	all := &watches{system: system, folders: map[string]fs.FileInfo{}}
	all.listening.Go(func() { w.listen(root, all) }) // On Windows, an event that nobody reads blocks the next watch.
	for folder, info := range w.folders(root) {
		all.mu.Lock()
		all.folders[folder] = info
		all.mu.Unlock()
		switch err := w.add(system, folder); {
		case err == nil, errors.Is(err, fs.ErrPermission): // The scan reports a folder that cannot be read.
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			w.doubt() // It has just gone, and may be back before the next look.
		default:
			all.close()
			return nil, err
		}
	}
	return all, nil
}

// listen ends when the watches are closed.
func (w *Watcher) listen(root string, all *watches) {
	for events, faults := all.system.Events, all.system.Errors; events != nil || faults != nil; {
		select {
		case event, open := <-events:
			if !open {
				events = nil
				continue
			}
			path, _ := filepath.Rel(root, event.Name) // Events are named after the watches, which are all in root.
			w.note(filepath.ToSlash(path), event.Op, all.folder(event.Name) != nil)
		case _, open := <-faults:
			if !open {
				faults = nil
				continue
			}
			w.doubt() // Mostly an overflow. A limit that has been reached shows again when the watches are renewed.
		}
	}
}

// folder is nil for a path that has no watch.
func (all *watches) folder(path string) fs.FileInfo {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.folders[path]
}

// cover reports whether each of the folders has a watch.
func (all *watches) cover(folders iter.Seq2[string, fs.FileInfo]) bool {
	if all == nil {
		return false
	}
	for folder, info := range folders {
		if watched := all.folder(folder); watched == nil || !os.SameFile(watched, info) {
			return false
		}
	}
	return true
}

func (all *watches) close() {
	if all != nil && all.system.Close() == nil {
		all.listening.Wait()
	}
}
