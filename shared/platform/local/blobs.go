package local

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/specdrop/specdrop/shared/platform"
)

type blobs struct{ folder string }

// Put also repairs a damaged copy.
func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	address := platform.Address(data)
	err := withRoot(ctx, b.folder, func(root *os.Root) error {
		if stored, err := root.ReadFile(address); err == nil && bytes.Equal(stored, data) {
			// Its writer may have died between the rename and this step.
			return syncFolder(root, ".")
		}
		return replaceFile(root, address, data, privateFile)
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
