package memory

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// blobs keeps only the last version of each.
type blobs struct {
	guard
	byAddress map[string]blob
	puts      int
}

type blob struct {
	platform.BlobVersion
	data []byte
}

func (b *blobs) Put(ctx context.Context, data []byte) (string, error) {
	address := platform.Address(data)
	if err := b.lock(ctx); err != nil {
		return "", err
	}
	defer b.mu.Unlock()
	b.puts++
	b.byAddress[address] = blob{platform.BlobVersion{Address: address, ID: strconv.Itoa(b.puts), Stored: time.Now()}, bytes.Clone(data)}
	return address, nil
}

func (b *blobs) Get(ctx context.Context, address string) ([]byte, error) {
	return platform.ReadBlob(address, func() ([]byte, error) {
		if err := b.lock(ctx); err != nil {
			return nil, err
		}
		defer b.mu.Unlock()
		stored, ok := b.byAddress[address]
		if !ok {
			return nil, platform.ErrNotFound
		}
		return bytes.Clone(stored.data), nil
	})
}

func (b *blobs) List(ctx context.Context, cursor string, limit int) (page platform.BlobPage, err error) {
	if err := b.lock(ctx); err != nil {
		return page, err
	}
	defer b.mu.Unlock()
	var addresses []string
	addresses, page.Next = platform.AddressesAfter(slices.Collect(maps.Keys(b.byAddress)), cursor, limit)
	for _, address := range addresses {
		page.Versions = append(page.Versions, b.byAddress[address].BlobVersion)
	}
	return page, nil
}

func (b *blobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	if err := version.Validate(); err != nil {
		return err
	}
	if err := b.lock(ctx); err != nil {
		return err
	}
	defer b.mu.Unlock()
	if b.byAddress[version.Address].ID == version.ID {
		delete(b.byAddress, version.Address)
	}
	return nil
}
