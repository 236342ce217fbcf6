package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// blobs keeps a file for each, whose modification time is its version.
type blobs struct{ folder string }

// lockFile keeps a Put from coming between a removal's look at the version and its delete. There are 16, so that Puts seldom wait.
func (b blobs) lockFile(address string) string { return filepath.Join(b.folder, ".lock-"+address[:1]) }

// Put also repairs a damaged copy.
func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	address := platform.Address(data)
	err := withLock(ctx, b.lockFile(address), func() error {
		return withRoot(ctx, b.folder, func(root *os.Root) error {
			version := time.Now()
			if before, err := root.Stat(address); err == nil && version.Sub(before.ModTime()).Abs() < time.Microsecond {
				version = before.ModTime().Add(time.Microsecond)
			}
			if err := replaceFile(root, address, data, privateFile); err != nil {
				return err
			}
			return root.Chtimes(address, version, version)
		})
	})
	if err != nil {
		return "", fmt.Errorf("write blob %s: %w", address, err)
	}
	return address, nil
}

func (b blobs) Get(ctx context.Context, address string) ([]byte, error) {
	return platform.ReadBlob(address, func() (data []byte, err error) {
		err = withRoot(ctx, b.folder, func(root *os.Root) error {
			data, err = root.ReadFile(address)
			return asNotFound(err)
		})
		return data, err
	})
}

func (b blobs) List(ctx context.Context, cursor string, limit int) (page platform.BlobPage, err error) {
	err = withRoot(ctx, b.folder, func(root *os.Root) error {
		names, err := namesIn(root, ".")
		if err != nil {
			return err
		}
		names, page.Next = platform.AddressesAfter(names, cursor, limit)
		for _, address := range names {
			switch version, err := versionAt(root, address); {
			case err == nil:
				page.Versions = append(page.Versions, version)
			case !errors.Is(err, fs.ErrNotExist):
				return err
			}
		}
		return nil
	})
	if err != nil {
		return platform.BlobPage{}, fmt.Errorf("list the blobs: %w", err)
	}
	return page, nil
}

func (b blobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	if err := version.Validate(); err != nil {
		return err
	}
	err := withLock(ctx, b.lockFile(version.Address), func() error {
		return withRoot(ctx, b.folder, func(root *os.Root) error {
			switch current, err := versionAt(root, version.Address); {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil || current.ID != version.ID:
				return err
			}
			return root.Remove(version.Address)
		})
	})
	if err != nil {
		return fmt.Errorf("remove blob %s: %w", version.Address, err)
	}
	return nil
}

func versionAt(root *os.Root, address string) (platform.BlobVersion, error) {
	info, err := root.Stat(address)
	if err != nil {
		return platform.BlobVersion{}, err
	}
	return platform.BlobVersion{Address: address, ID: strconv.FormatInt(info.ModTime().UnixNano(), 10), Stored: info.ModTime()}, nil
}
