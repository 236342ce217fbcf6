package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
)

// unreadableTag marks a file that exists but cannot be read, such as a link
// that leads outside. Listing it lets Get name the cause for that one key,
// where leaving it out would look like a deletion.
const unreadableTag = "unreadable"

// List hashes every match, since an edit can leave size and time as they were.
func (b bucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	return b.ListAfter(ctx, prefix, "", math.MaxInt)
}

// ListAfter opens few files besides those of its page.
func (b bucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	found := &listing{prefix: prefix, after: after, limit: limit}
	err := b.open(ctx, func(dir folder) error {
		tops, err := fs.ReadDir(dir.root.FS(), ".")
		if err != nil {
			return err
		}
		for _, top := range tops {
			if err := found.addTop(ctx, dir, top.Name()); err != nil && !errors.Is(err, platform.ErrNotFound) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list objects under %q: %w", prefix, err)
	}
	slices.SortFunc(found.entries, platform.ByKey)
	return platform.PageOf(found.entries, after, limit), nil
}

type listing struct {
	prefix, after string
	limit         int
	entries       []platform.Entry
	// end is empty until a page's worth has been found. No key of the page can then lie past it.
	end string
}

// outsidePage reports whether key, and every key below it, is sure to be on another page.
func (l *listing) outsidePage(key string) bool {
	const afterSlash = "0"
	return key+afterSlash <= l.after || l.end != "" && key > l.end
}

// concerns reports whether key, or a key below it, can be listed.
func (l *listing) concerns(key string) bool {
	return (strings.HasPrefix(key, l.prefix) || strings.HasPrefix(l.prefix, key+"/")) && validateKey(key) == nil
}

func (l *listing) addTop(ctx context.Context, dir folder, top string) error {
	if !l.concerns(top) {
		return nil
	}
	info, err := dir.inspect(top)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		l.addFile(dir.root, top, top)
		return nil
	}
	return dir.enter(top, func(root *os.Root) error {
		return l.addFolder(ctx, root, top, ".", []fs.FileInfo{info})
	})
}

// addFolder follows links as Get does, except those that lead back to a folder it is in.
func (l *listing) addFolder(ctx context.Context, root *os.Root, top, folder string, within []fs.FileInfo) error {
	children, err := namesIn(root, folder)
	if err != nil {
		return asNotFound(err)
	}
	for _, child := range children {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := path.Join(folder, child)
		key := top + "/" + keyOf(name)
		// A folder that continues a long name has no key of its own to go by.
		if !continuesName(root, name) && (l.outsidePage(key) || !l.concerns(key) || pathOf(keyOf(name)) != name) {
			continue
		}
		info, err := root.Stat(name)
		if err != nil || !info.IsDir() {
			l.addFile(root, name, key)
			continue
		}
		if slices.ContainsFunc(within, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
			continue
		}
		if err := l.addFolder(ctx, root, top, name, append(within, info)); err != nil && !errors.Is(err, platform.ErrNotFound) {
			return err
		}
	}
	return nil
}

// namesIn is fs.ReadDir without a look at each child.
func namesIn(root *os.Root, folder string) ([]string, error) {
	file, err := root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func continuesName(root *os.Root, name string) bool {
	if !strings.HasSuffix(name, continued) {
		return false
	}
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}

func (l *listing) addFile(root *os.Root, name, key string) {
	if !strings.HasPrefix(key, l.prefix) || key <= l.after {
		return
	}
	switch object, _, err := readObject(root, name, 0); {
	case err == nil:
		l.entries = append(l.entries, platform.Entry{Key: key, Tag: object.Tag, Modified: object.Modified})
	case !errors.Is(err, platform.ErrNotFound):
		l.entries = append(l.entries, platform.Entry{Key: key, Tag: unreadableTag})
	}
	if l.end == "" && len(l.entries) > 0 && len(l.entries) >= l.limit {
		l.end = slices.MaxFunc(l.entries, platform.ByKey).Key
	}
}
