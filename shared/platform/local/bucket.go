package local

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
)

// bucket maps keys to paths. Each top-level folder is a root of its own, so a
// link in specs/ can lead neither out of the folder nor into the state.
type bucket struct{ dir string }

func (b bucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	var object platform.Object
	var size int64
	err := b.at(ctx, key, false, func(root *os.Root, name string) (err error) {
		object, size, err = readObject(root, name, maxBytes)
		return err
	})
	if err != nil {
		return platform.Object{}, fmt.Errorf("read object %q: %w", key, err)
	}
	if size > maxBytes {
		object.Body = nil
		return object, platform.ObjectTooLarge(key, maxBytes)
	}
	return object, nil
}

// readObject keeps at most keepBytes of a file, and versions all of it.
func readObject(root *os.Root, name string, keepBytes int64) (object platform.Object, size int64, err error) {
	err = readRegular(root, name, func(file *os.File, info fs.FileInfo) error {
		var body bytes.Buffer
		hash := sha256.New()
		kept, err := io.Copy(io.MultiWriter(hash, &body), io.LimitReader(file, keepBytes))
		if err != nil {
			return err
		}
		// The wrapper keeps the file from copying itself, through a buffer far larger than most are.
		rest, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, make([]byte, min(info.Size()+1, 32<<10)))
		size = kept + rest
		version := hex.EncodeToString(hash.Sum(nil))
		object = platform.Object{Body: body.Bytes(), VersionID: version, Tag: version, Modified: info.ModTime()}
		return err
	})
	return object, size, err
}

func (b bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	err := b.at(ctx, key, true, func(root *os.Root, name string) error {
		if err := makeFolders(root, path.Dir(name), publicFolder); err != nil {
			return err
		}
		return replaceFile(root, name, body, publicFile)
	})
	if err != nil {
		return "", fmt.Errorf("write object %q: %w", key, err)
	}
	return platform.Address(body), nil
}

func (b bucket) Delete(ctx context.Context, key string) error {
	err := b.at(ctx, key, false, func(root *os.Root, name string) error {
		if info, err := root.Stat(name); err == nil && info.IsDir() {
			return platform.ErrNotFound
		}
		if err := root.Remove(name); err != nil {
			return asNotFound(err)
		}
		return syncFolder(root, path.Dir(name))
	})
	if err != nil && !errors.Is(err, platform.ErrNotFound) {
		return fmt.Errorf("delete object %q: %w", key, err)
	}
	return nil
}

// at calls work with the root that confines key, and key's name inside that root.
func (b bucket) at(ctx context.Context, key string, create bool, work func(root *os.Root, name string) error) error {
	if err := validateKey(key); err != nil {
		return err
	}
	return b.open(ctx, func(dir folder) error {
		top, rest, nested := strings.Cut(key, "/")
		if _, err := dir.inspect(top); err != nil && !errors.Is(err, platform.ErrNotFound) {
			return err
		}
		if !nested {
			return work(dir.root, top)
		}
		if create {
			if err := makeFolders(dir.root, top, publicFolder); err != nil {
				return err
			}
		}
		return dir.enter(top, func(root *os.Root) error { return work(root, pathOf(rest)) })
	})
}

func validateKey(key string) error {
	if err := platform.ValidateObjectKey(key); err != nil {
		return err
	}
	if _, err := filepath.Localize(key); err != nil || key == "." {
		return errors.New("the key is not a path inside the folder")
	}
	if slices.ContainsFunc(strings.Split(key, "/"), reserved) {
		return errReserved
	}
	return nil
}

var errReserved = errors.New("the name is reserved for specdrop's own files")

// reserved ignores case, as some file systems do.
func reserved(name string) bool {
	name = strings.ToLower(name)
	return name == stateFolder || strings.HasPrefix(name, tempPrefix) || strings.HasSuffix(name, continued)
}

// folder is the bucket's own folder, open.
type folder struct {
	root  *os.Root
	state fs.FileInfo
}

// open insists on the state folder: an unmounted volume or a folder that is
// being replaced must not read as one whose specs were all deleted.
func (b bucket) open(ctx context.Context, work func(folder) error) error {
	return withRoot(ctx, b.dir, func(root *os.Root) error {
		state, err := root.Stat(stateFolder)
		if err != nil {
			return fmt.Errorf("%s has lost its state: %w", b.dir, err)
		}
		return work(folder{root: root, state: state})
	})
}

// inspect refuses a top-level name that could be another way into the state.
func (f folder) inspect(top string) (fs.FileInfo, error) {
	info, err := f.root.Lstat(top)
	switch {
	case err != nil:
		return nil, asNotFound(err)
	case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // A Windows junction is irregular.
		return nil, fmt.Errorf("%q is a link, and links at the top of the folder are not followed", top)
	case os.SameFile(info, f.state):
		return nil, errReserved
	}
	return info, nil
}

func (f folder) enter(top string, work func(*os.Root) error) error {
	info, err := f.inspect(top)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return platform.ErrNotFound
	}
	root, err := f.root.OpenRoot(top)
	if err != nil {
		return asNotFound(err)
	}
	defer root.Close()
	return work(root)
}
