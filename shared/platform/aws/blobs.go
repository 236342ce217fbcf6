package aws

import (
	"context"
	"math"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/platform"
)

const blobPrefix = "blobs/"

type blobs struct{ bucket platform.Bucket }

// NewBlobs keeps blobs under blobs/ in the state bucket.
func NewBlobs(cfg awssdk.Config, stateBucket string) platform.Blobs {
	return blobs{bucket: NewBucket(cfg, stateBucket)}
}

func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	address := platform.Address(data)
	if _, err := b.bucket.Put(ctx, blobPrefix+address, data); err != nil {
		return "", err
	}
	return address, nil
}

func (b blobs) Get(ctx context.Context, address string) ([]byte, error) {
	return platform.ReadBlob(address, func() ([]byte, error) {
		object, err := b.bucket.Get(ctx, blobPrefix+address, math.MaxInt64)
		return object.Body, err
	})
}
