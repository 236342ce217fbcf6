package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
)

// source is a local spec or folder, seen as keys of the bucket. No link leads out of its root.
type source struct {
	root *os.Root
	// mounts say where keys lie below the root. The first that fits counts.
	mounts []mount
	// reach starts every key that the command may write.
	reach string
	// name is that of the one spec, and folder the key of the folder, that was asked for. One is empty.
	name, folder string
	// mirrors says that the root is a folder called specs, whose files keep their names.
	mirrors bool
}

type mount struct{ key, path string }

func notASpecName(name string) error {
	return usageError("%q cannot be a spec's name: give --as a key under specs/, such as shop/web.yaml", name)
}

// openSource takes the nearest folder called specs for the bucket's. Without one, the
// folder at hand stands for the prefix.
func openSource(given, as, prefix string) (*source, error) {
	info, err := os.Stat(given)
	if err != nil {
		return nil, err
	}
	dir, file := given, ""
	if !info.IsDir() {
		if dir, file = filepath.Dir(given), filepath.Base(given); file == layout.ValuesFile {
			return nil, usageError("%s holds values, and is not a spec: push its folder, or plan that", given)
		}
	} else if as != "" {
		return nil, usageError("--as names one spec, and %s is a folder", given)
	}
	root, below, inSpecs, err := specsFolderOf(dir)
	if err != nil {
		return nil, err
	}
	if inner, err := os.Lstat(filepath.Join(dir, layout.Specs)); file == "" && !inSpecs && err == nil && inner.IsDir() {
		root, inSpecs = filepath.Join(dir, layout.Specs), true
	}
	base := layout.Specs
	if !inSpecs {
		base += prefix
	}
	src := &source{reach: layout.Specs + prefix, mounts: []mount{{key: base}}, mirrors: inSpecs && as == ""}
	if file == "" {
		if src.folder = base + below; strings.HasPrefix(src.reach, src.folder) {
			src.folder = src.reach
		}
	} else if src.name = strings.TrimPrefix(base, layout.Specs) + below + file; as != "" {
		src.name = as
		if !inSpecs { // The values beside it are another folder's, and must not replace those that other specs read.
			src.mounts = nil
		}
		src.mounts = slices.Insert(src.mounts, 0, mount{layout.SpecKey(as), below + file}, mount{layout.FileKey(as, "files/"), below + "files/"})
	}
	if err := src.checkReach(); err != nil {
		return nil, err
	}
	src.root, err = os.OpenRoot(root)
	return src, err
}

func (src *source) checkReach() error {
	key := src.folder
	if key == "" {
		if key = layout.SpecKey(src.name); !layout.IsSpecName(src.name) {
			return notASpecName(src.name)
		}
	}
	if !strings.HasPrefix(key, src.reach) {
		return fmt.Errorf("%s is outside %s, to which %s limits this command", key, src.reach, envPrefix)
	}
	return nil
}

// read gives fs.ErrNotExist for a key that a push would leave alone. Of a long file it gives enough to show that it is too long.
func (src *source) read(key string) ([]byte, error) {
	name, ok := src.pathOf(key)
	if !ok {
		return nil, fs.ErrNotExist
	}
	info, err := src.root.Stat(name)
	if err == nil && !info.Mode().IsRegular() { // Opening a pipe would block.
		err = errors.New("it is not a plain file")
	}
	var file *os.File
	if err == nil {
		file, err = src.root.Open(name)
	}
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, src.failure(key, err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, spec.MaxFileBytes+1))
}

func (src *source) failure(key string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if name, _ := src.pathOf(key); !errors.Is(err, fs.ErrNotExist) && src.leadsOut(name) {
		err = fmt.Errorf("a link that is absolute, or leads out of %s, is not followed", src.root.Name())
	}
	return fmt.Errorf("%s: %w", src.shown(key), err)
}

// leadsOut tells by the difference, as the os package does not export that error.
func (src *source) leadsOut(name string) bool {
	_, confined := src.root.Stat(name)
	_, free := os.Stat(filepath.Join(src.root.Name(), name))
	return confined != nil && (free == nil || errors.Is(free, fs.ErrNotExist))
}

func (src *source) pathOf(key string) (string, bool) {
	for _, m := range src.mounts {
		if rest, ok := strings.CutPrefix(key, m.key); ok && strings.HasPrefix(key, src.reach) {
			return path.Clean(m.path + rest), true
		}
	}
	return "", false
}

// shown is a key's path, where it has a local file.
func (src *source) shown(key string) string {
	if name, ok := src.pathOf(key); ok {
		if _, err := src.root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return filepath.Join(src.root.Name(), name)
		}
	}
	return key
}

// localized gives faults the paths of the files that they are in.
func (src *source) localized(err error) error {
	faults, ok := errors.AsType[spec.Errors](err)
	if !ok {
		return err
	}
	faults = slices.Clone(faults)
	for i, fault := range faults {
		if fault.File != "" && fault.File != "set" {
			faults[i].File = src.shown(layout.Specs + fault.File)
		}
	}
	return faults
}

func (src *source) specsBelow(folder string) ([]string, error) {
	keys, err := src.walk(folder)
	return specsAmong(keys), err
}

// walk gives the keys of the specs, values and files below a folder's key. Hidden names count only among files.
func (src *source) walk(folder string, above ...fs.FileInfo) ([]string, error) {
	name, _ := src.pathOf(folder)
	self, err := src.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, src.failure(folder, err)
	}
	if slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, self) }) {
		return nil, nil
	}
	entries, err := fs.ReadDir(src.root.FS(), name)
	if err != nil {
		return nil, src.failure(folder, err)
	}
	var keys []string
	for _, entry := range entries {
		key := folder + entry.Name()
		_, isRead := layout.ReadersOf(key)
		if strings.HasPrefix(entry.Name(), ".") && !isRead {
			continue
		}
		if err := platform.ValidateObjectKey(key); err != nil {
			return nil, src.failure(key, err)
		}
		// A link is looked through only to learn that it is a folder, which then fails if it lies outside.
		if info, err := os.Stat(filepath.Join(src.root.Name(), name, entry.Name())); err == nil && info.IsDir() {
			inside, err := src.walk(key+"/", append(above, self)...)
			if err != nil {
				return nil, err
			}
			keys = append(keys, inside...)
		} else if _, isSpec := layout.SpecName(key); isSpec || isRead {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
