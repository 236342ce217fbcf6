package aws

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/specdrop/specdrop/shared/platform"
)

const blobPrefix = "blobs/"

// errLagging is not ErrNotFound, which would have a revision fail as damaged.
var errLagging = errors.New("it is listed, but cannot be read yet")

type blobs struct {
	bucket platform.Bucket
	client *s3.Client
	name   string
}

// NewBlobs keeps blobs under blobs/ in the state bucket.
func NewBlobs(cfg awssdk.Config, stateBucket string) platform.Blobs {
	// A stand-in has no host name for each bucket.
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	return blobs{bucket: NewBucket(cfg, stateBucket), client: client, name: stateBucket}
}

func (b blobs) Put(ctx context.Context, data []byte) (string, error) {
	address := platform.Address(data)
	if _, err := b.bucket.Put(ctx, blobPrefix+address, data); err != nil {
		return "", err
	}
	return address, nil
}

// Get asks twice before it calls a blob missing: for some minutes after an upgrade has
// enabled versioning, S3 may answer "no such key" for an object that has just been put.
func (b blobs) Get(ctx context.Context, address string) ([]byte, error) {
	return platform.ReadBlob(address, func() ([]byte, error) {
		object, err := b.bucket.Get(ctx, blobPrefix+address, math.MaxInt64)
		if !errors.Is(err, platform.ErrNotFound) {
			return object.Body, err
		}
		switch listed, listErr := b.bucket.List(ctx, blobPrefix+address); {
		case listErr != nil:
			return nil, listErr
		case len(listed) > 0:
			return nil, errLagging
		}
		return nil, err
	})
}

// List refuses a bucket without versioning. There every Put has the version "null", so a late removal could take a new one.
func (b blobs) List(ctx context.Context, cursor string, limit int) (page platform.BlobPage, err error) {
	versioning, err := b.client.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: &b.name})
	if err == nil && versioning.Status != types.BucketVersioningStatusEnabled {
		err = platform.ErrUnversioned
	}
	if err != nil {
		return page, fmt.Errorf("list the blobs in bucket %s: %w", b.name, err)
	}
	in := &s3.ListObjectVersionsInput{Bucket: &b.name, Prefix: new(blobPrefix), MaxKeys: new(int32(min(limit, math.MaxInt32)))}
	if cursor != "" {
		in.KeyMarker = &cursor
	}
	out, err := b.client.ListObjectVersions(ctx, in)
	if err != nil {
		return page, fmt.Errorf("list the blobs in bucket %s: %w", b.name, err)
	}
	for _, v := range out.Versions {
		version := platform.BlobVersion{
			Address: strings.TrimPrefix(awssdk.ToString(v.Key), blobPrefix), ID: awssdk.ToString(v.VersionId), Stored: awssdk.ToTime(v.LastModified),
		}
		if version.Validate() == nil && !version.Stored.IsZero() {
			page.Versions = append(page.Versions, version)
		}
	}
	if awssdk.ToBool(out.IsTruncated) {
		page.Next = awssdk.ToString(out.NextKeyMarker)
	}
	return page, nil
}

func (b blobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	if err := version.Validate(); err != nil {
		return err
	}
	in := &s3.DeleteObjectInput{Bucket: &b.name, Key: new(blobPrefix + version.Address), VersionId: &version.ID}
	if _, err := b.client.DeleteObject(ctx, in); err != nil {
		return fmt.Errorf("remove blob %s in bucket %s: %w", version.Address, b.name, err)
	}
	return nil
}
