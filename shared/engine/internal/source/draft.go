package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// MaxDraftBytes bounds an encoded draft.
	MaxDraftBytes = 16 << 20
	draftFormat   = 1
	// plannedKey is no key of the bucket's.
	plannedKey = "planned outputs"
)

// Draft holds, by key, a spec and the values and files that stand in for the bucket's.
// A key that the spec would not read has no effect. Nil content stands for an object that is absent.
type Draft map[string][]byte

// Removes reports whether the draft has the key as absent.
func (d Draft) Removes(key string) bool {
	content, listed := d[key]
	return listed && content == nil
}

// Foresee has the draft's stack references read these in place of the named specs' present outputs.
func (d Draft) Foresee(outputs map[string]status.PlannedOutputs) (err error) {
	if len(outputs) > 0 {
		d[plannedKey], err = json.Marshal(outputs)
	}
	return err
}

// Foreseen gives what Foresee was given.
func (d Draft) Foreseen() (outputs map[string]status.PlannedOutputs, err error) {
	if d[plannedKey] != nil && json.Unmarshal(d[plannedKey], &outputs) != nil {
		return nil, errors.New("the draft's planned outputs cannot be read")
	}
	return outputs, nil
}

// Over gives the bucket as it would read, had the draft been uploaded.
func (d Draft) Over(bucket platform.Bucket) platform.Bucket { return draftBucket{bucket, d} }

type encodedDraft struct {
	Format  int   `json:"format"`
	Objects Draft `json:"objects"`
}

func (d Draft) Encode() ([]byte, error) {
	body, err := json.Marshal(encodedDraft{Format: draftFormat, Objects: d})
	if len(body) > MaxDraftBytes {
		return nil, fmt.Errorf("the spec, its values and its files are too large for a preview, which holds %d MiB once encoded", MaxDraftBytes>>20)
	}
	return body, err
}

// DecodeDraft reads an encoded draft of the named spec.
func DecodeDraft(name string, body []byte) (Draft, error) {
	var encoded encodedDraft
	if json.Unmarshal(body, &encoded) != nil || encoded.Format != draftFormat {
		return nil, fmt.Errorf("the file is not a draft of format %d: use the specdrop command of the stack's release", draftFormat)
	}
	if _, ok := encoded.Objects[layout.SpecKey(name)]; !ok {
		return nil, fmt.Errorf("the draft does not hold %q, the spec that its key names", layout.SpecKey(name))
	}
	return encoded.Objects, nil
}

// DraftInput gives the named spec's text, values and files as the bucket would, had the draft been uploaded.
func DraftInput(ctx context.Context, bucket platform.Bucket, name string, draft Draft) (spec.Input, error) {
	files := newFiles(draftBucket{bucket, draft}, name)
	object, err := files.get(ctx, layout.SpecKey(name))
	if err != nil {
		return spec.Input{}, err
	}
	return files.input(ctx, object.Body)
}

// CurrentInput gives the named spec as the bucket has it. It has no text if the spec is absent, or too large to be one.
func CurrentInput(ctx context.Context, bucket platform.Bucket, name string) (spec.Input, error) {
	input, err := DraftInput(ctx, bucket, name, nil)
	if errors.Is(err, platform.ErrNotFound) || errors.Is(err, spec.ErrFileTooLarge) {
		return spec.Input{}, nil
	}
	return input, err
}

type draftBucket struct {
	platform.Bucket
	draft Draft
}

func (b draftBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	body, ok := b.draft[key]
	switch {
	case !ok:
		return b.Bucket.Get(ctx, key, maxBytes)
	case body == nil:
		return platform.Object{}, platform.ErrNotFound
	case int64(len(body)) > maxBytes:
		return platform.Object{}, platform.ObjectTooLarge(key, maxBytes)
	}
	return platform.Object{Body: body}, nil
}
