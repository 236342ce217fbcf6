package source_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/tests/expect"
)

// overtakenBucket has new values, and then a new spec, uploaded while a read of the spec is on its way. Its times are in seconds, as S3's are.
type overtakenBucket struct{ platform.Bucket }

func (b overtakenBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if key == specKey {
		time.Sleep(200 * time.Millisecond)
		expect.Must(b.Put(ctx, valuesKey, []byte("note: new")))
		expect.Must(b.Put(ctx, specKey, []byte(withConfig)))
	}
	object, err := b.Bucket.Get(ctx, key, maxBytes)
	object.Modified = object.Modified.Truncate(time.Second)
	return object, err
}

func TestASpecGetsTheValuesThatWereUploadedBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := overtakenBucket{bucketWith(t, map[string]string{specKey: "resources: {}", valuesKey: "note: old"})}
		first := read(t, bucket)
		expect.Same(t, "it waits", true, first.Spec == nil && !first.SettlesAt.IsZero())
		expect.Same(t, "note", `"new"`, read(t, bucket.Bucket).Spec.Values["note"].Value)
	})
}

func TestAPushThatEndsAfterItsNoteWasReadAheadIsReadAgain(t *testing.T) {
	bucket := bucketWith(t, map[string]string{specKey: withConfig})
	expect.NoError(t, layout.WritePush(t.Context(), bucket, name, layout.Push{ID: "later"}))
	upload := expect.Must(source.Reader{Name: name, Bucket: bucket, PushBefore: &layout.Push{ID: "earlier"}}.Read(t.Context(), nil))
	expect.Same(t, "it waits", true, upload.Spec == nil && !upload.SettlesAt.IsZero())
}
