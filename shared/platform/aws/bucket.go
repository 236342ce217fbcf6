package aws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/specdrop/specdrop/shared/platform"
)

type bucket struct {
	client *s3.Client
	name   string
}

// NewBucket needs s3:ListBucket even to read, or S3 reports a missing key as a denial.
func NewBucket(cfg awssdk.Config, name string) platform.Bucket {
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		// A stand-in has no host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		// Users upload with any tool, and many send no checksum.
		o.DisableLogOutputChecksumValidationSkipped = true
	})
	return bucket{client: client, name: name}
}

func (b bucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if err := platform.ValidateObjectKey(key); err != nil {
		return platform.Object{}, err
	}
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		err = platform.ErrNotFound
	}
	if err != nil {
		return platform.Object{}, b.failure("read", key, err)
	}
	defer out.Body.Close()
	object := platform.Object{VersionID: versionOf(out.VersionId, out.ETag), Tag: awssdk.ToString(out.ETag), Modified: awssdk.ToTime(out.LastModified)}
	if awssdk.ToInt64(out.ContentLength) > maxBytes {
		return object, platform.ObjectTooLarge(key, maxBytes)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, out.Body, maxBytes))
	if _, overflowed := errors.AsType[*http.MaxBytesError](err); overflowed {
		return object, platform.ObjectTooLarge(key, maxBytes)
	}
	if err != nil {
		return platform.Object{}, b.failure("read", key, err)
	}
	object.Body = body
	return object, nil
}

// versionOf falls back on the ETag where versioning is off or suspended.
func versionOf(versionID, etag *string) string {
	if id := awssdk.ToString(versionID); id != "" && id != "null" {
		return id
	}
	return strings.Trim(awssdk.ToString(etag), `"`)
}

func (b bucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	if err := platform.ValidateObjectKey(key); err != nil {
		return "", err
	}
	in := &s3.PutObjectInput{Bucket: &b.name, Key: &key, Body: bytes.NewReader(body)}
	if strings.EqualFold(path.Ext(key), ".json") {
		in.ContentType = new("application/json")
	}
	out, err := b.client.PutObject(ctx, in)
	if err != nil {
		return "", b.failure("write", key, err)
	}
	return versionOf(out.VersionId, out.ETag), nil
}

func (b bucket) Delete(ctx context.Context, key string) error {
	if err := platform.ValidateObjectKey(key); err != nil {
		return err
	}
	if _, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}); err != nil {
		return b.failure("delete", key, err)
	}
	return nil
}

func (b bucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	return b.ListAfter(ctx, prefix, "", math.MaxInt)
}

func (b bucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	// The reply is XML, which cannot carry every character of a key unless keys are encoded.
	in := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if after != "" {
		in.StartAfter = &after
	}
	var entries []platform.Entry
	for pages := s3.NewListObjectsV2Paginator(b.client, in); pages.HasMorePages() && len(entries) < limit; {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.failure("list", prefix, err)
		}
		for _, object := range page.Contents {
			key := awssdk.ToString(object.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				if key, err = url.QueryUnescape(key); err != nil {
					return nil, b.failure("list", prefix, err)
				}
			}
			entries = append(entries, platform.Entry{Key: key, Tag: awssdk.ToString(object.ETag), Modified: awssdk.ToTime(object.LastModified)})
		}
	}
	slices.SortFunc(entries, platform.ByKey)
	return entries[:min(len(entries), limit)], nil
}

func (b bucket) failure(verb, key string, err error) error {
	return fmt.Errorf("%s %q in bucket %s: %w", verb, key, b.name, err)
}
