package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/specdrop/specdrop/shared/platform"
)

const (
	privateFolder fs.FileMode = 0o700
	privateFile   fs.FileMode = 0o600
	publicFolder  fs.FileMode = 0o755
	publicFile    fs.FileMode = 0o644

	tempPrefix = ".specdrop-tmp-"
)

// withLock runs work while this call alone, of all processes, holds the lock file.
func withLock(ctx context.Context, lockFile string, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lock := flock.New(lockFile)
	// A blocking lock cannot be interrupted, and its holder may be a suspended process.
	acquired := make(chan error)
	go func() {
		err := lock.Lock()
		select {
		case acquired <- err:
		case <-ctx.Done():
			lock.Close()
		}
	}()
	select {
	case err := <-acquired:
		if err != nil {
			return err
		}
		defer lock.Close()
		return work()
	case <-ctx.Done():
		return fmt.Errorf("wait for %s: %w", lockFile, ctx.Err())
	}
}

// withRoot runs work on a folder that must exist. Its absence is never ErrNotFound.
func withRoot(ctx context.Context, folder string, work func(*os.Root) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

// asNotFound turns the ways in which a path can name nothing into ErrNotFound.
func asNotFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return platform.ErrNotFound
	}
	return err
}

// readRegular passes an open file to read. It reports anything but a regular
// file as ErrNotFound, and looks first because opening a pipe would block.
func readRegular(root *os.Root, name string, read func(*os.File, fs.FileInfo) error) error {
	info, err := root.Stat(name)
	if err != nil {
		return asNotFound(err)
	}
	if !info.Mode().IsRegular() {
		return platform.ErrNotFound
	}
	file, err := root.Open(name)
	if err != nil {
		return asNotFound(err)
	}
	defer file.Close()
	// The file may have been replaced since the first look.
	if info, err = file.Stat(); err != nil {
		return err
	}
	return read(file, info)
}

// replaceFile gives name its new content durably and in one step.
func replaceFile(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	folder := path.Dir(name)
	temp := path.Join(folder, tempPrefix+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temp))
	}
	return syncFolder(root, folder)
}

// makeFolders is MkdirAll, with each new folder on disk before it returns.
func makeFolders(root *os.Root, name string, mode fs.FileMode) error {
	if info, err := root.Stat(name); err == nil && info.IsDir() {
		return nil
	}
	if err := root.MkdirAll(name, mode); err != nil {
		return err
	}
	for name != "." {
		name = path.Dir(name)
		if err := syncFolder(root, name); err != nil {
			return err
		}
	}
	return nil
}

func syncFolder(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows refuses to flush a folder.
	}
	folder, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
