package platform

import (
	"context"
	"errors"
	"time"
)

// ErrUnversioned means that a removal could not be limited to one version, so none is safe.
var ErrUnversioned = errors.New("versioning is not enabled")

// Blobs keeps immutable values where spec writers can neither read nor write.
type Blobs interface {
	// Put stores data under its SHA-256, in lower-case hex, and returns that address. Each Put makes a new version.
	Put(ctx context.Context, data []byte) (address string, err error)
	// Get fails if the content no longer matches its address.
	Get(ctx context.Context, address string) ([]byte, error)
	// List gives up to limit versions from a cursor on, which is empty at first. It may fail with ErrUnversioned.
	List(ctx context.Context, cursor string, limit int) (BlobPage, error)
	// Remove deletes a version that List gave, and succeeds if that is gone. However late it
	// takes effect, it leaves what a later Put has stored.
	Remove(ctx context.Context, version BlobVersion) error
}

// BlobPage is a part of a listing. It may be empty before the end, and may lack some versions of its last address.
type BlobPage struct {
	Versions []BlobVersion
	// Next is the cursor of the next page, and is empty after the last.
	Next string
}

// BlobVersion is what one Put has stored.
type BlobVersion struct {
	Address string
	// ID is opaque.
	ID     string
	Stored time.Time
}
