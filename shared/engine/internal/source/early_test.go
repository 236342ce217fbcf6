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

// overtakenBucket has new values, and then a new spec, uploaded while a read of the spec is on its way.
type overtakenBucket struct{ platform.Bucket }

func (b overtakenBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if key == specKey {
		time.Sleep(time.Second)
		expect.Must(b.Put(ctx, valuesKey, []byte("note: new")))
		expect.Must(b.Put(ctx, specKey, []byte(withConfig)))
	}
	return b.Bucket.Get(ctx, key, maxBytes)
}

func TestASpecGetsTheValuesThatWereUploadedBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := overtakenBucket{bucketWith(t, map[string]string{specKey: "resources: {}", valuesKey: "note: old"})}
		expect.Same(t, "note", `"new"`, read(t, bucket).Spec.Values["note"].Value)
	})
}

func TestAPushThatEndsAfterItsNoteWasReadAheadIsReadAgain(t *testing.T) {
	bucket := bucketWith(t, map[string]string{specKey: withConfig})
	expect.NoError(t, layout.WritePush(t.Context(), bucket, name, layout.Push{ID: "later"}))
	upload := expect.Must(source.Reader{Name: name, Bucket: bucket, PushBefore: &layout.Push{ID: "earlier"}}.Read(t.Context(), nil))
	expect.Same(t, "it waits", true, upload.Spec == nil && !upload.SettlesAt.IsZero())
}
