package platform

import "context"

// Blobs keeps immutable values where spec writers can neither read nor write.
type Blobs interface {
	// Put stores data under its SHA-256, in lower-case hex, and returns that address.
	Put(ctx context.Context, data []byte) (address string, err error)
	// Get fails if the content no longer matches its address.
	Get(ctx context.Context, address string) ([]byte, error)
}
