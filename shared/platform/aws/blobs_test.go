package aws_test

import (
	"errors"
	"net/http"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/expect"
)

func earlierBlobsAreRemovedOnlyWithVersioning(t *testing.T, cfg awssdk.Config) {
	t.Helper()
	ctx, client, blobs := t.Context(), s3.NewFromConfig(cfg), aws.NewBlobs(cfg, "upgraded")
	expect.Must(client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("upgraded")}))
	address := expect.Must(blobs.Put(ctx, []byte("content")))
	_, err := blobs.List(ctx, "", 10)
	expect.Same(t, "a listing is refused", true, errors.Is(err, platform.ErrUnversioned))

	expect.Must(client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket: new("upgraded"), VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	}))
	earlier := expect.Must(blobs.List(ctx, "", 10)).Versions[0]
	expect.Must(blobs.Put(ctx, []byte("content")))
	expect.NoError(t, blobs.Remove(ctx, earlier))
	expect.Same(t, "versions", 1, len(expect.Must(blobs.List(ctx, "", 10)).Versions))
	expect.Same(t, "what was put again", "content", string(expect.Must(blobs.Get(ctx, address))))
}

func TestABlobIsMissingOnlyIfAListingAgrees(t *testing.T) {
	address := platform.Address(nil)
	noSuchKey := reply{status: http.StatusNotFound, body: "<Error><Code>NoSuchKey</Code></Error>"}
	for listing, missing := range map[string]bool{"": true, "<Contents><Key>blobs/" + address + "</Key></Contents>": false} {
		_, cfg := scripted(noSuchKey, reply{status: http.StatusOK, body: "<ListBucketResult>" + listing + "</ListBucketResult>"})
		_, err := aws.NewBlobs(cfg, "state").Get(t.Context(), address)
		if err == nil || errors.Is(err, platform.ErrNotFound) != missing {
			t.Errorf("with the listing %q: got %v", listing, err)
		}
	}
}
