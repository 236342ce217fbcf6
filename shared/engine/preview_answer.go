package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Draft holds, by key, a spec and the values and files that stand in for the bucket's in a preview.
type Draft = source.Draft

// MaxDraftBytes bounds an encoded draft.
const MaxDraftBytes = source.MaxDraftBytes

// Planned is the phase of a preview that has a plan. Any other is invalid or failed.
const Planned status.Phase = "planned"

// Answer is the content of a file under plans/. Every JSON name here is a public contract.
type Answer struct {
	Format int    `json:"format"`
	Spec   string `json:"spec"`
	status.Condition
	Source status.Source        `json:"source"`
	Errors []status.SourceError `json:"errors,omitempty"`
	// MovedFrom is set if the plan is that of another spec, once it has moved to this name.
	MovedFrom string `json:"movedFrom,omitempty"`
	Preview
}

// answerPreview takes no lease. It fails only if the bucket does: all other trouble goes into the answer.
func (e *Engine) answerPreview(ctx context.Context, up wake.Up) error {
	preview, _ := layout.PreviewAt(up.Preview)
	bucket, limit := e.Platform.Bucket, int64(spec.MaxFileBytes)
	if preview.Draft != "" {
		limit = MaxDraftBytes
	}
	object, err := bucket.Get(ctx, up.Preview, limit)
	var answer Answer
	switch {
	case errors.Is(err, platform.ErrNotFound):
		return nil
	case errors.Is(err, platform.ErrTooLarge):
		answer = unplanned(preview.Spec, source.WholeFileFault(preview.Spec, fmt.Sprintf("the file is larger than %d MiB", limit>>20)))
	case err != nil:
		return fmt.Errorf("reading a preview: %w", err)
	default:
		answer = e.answerTo(ctx, preview, object.Body)
		answer.Source.SHA256 = state.Digest(object.Body)
	}
	answer.Source.VersionID = object.VersionID
	body, err := json.MarshalIndent(answer, "", "  ")
	if err == nil {
		_, err = bucket.Put(ctx, preview.AnswerKey(), append(body, '\n'))
	}
	if err != nil {
		return fmt.Errorf("answering a preview: %w", err)
	}
	// This answer may have overwritten that to a newer upload.
	if now, err := bucket.Get(ctx, up.Preview, 0); now.VersionID != object.VersionID && !errors.Is(err, platform.ErrNotFound) {
		return wake.Send(ctx, e.Platform.Queue, up, 0)
	}
	return nil
}

func (e *Engine) answerTo(ctx context.Context, preview layout.Preview, body []byte) Answer {
	draft := Draft{layout.SpecKey(preview.Spec): append([]byte{}, body...)} // An empty file is not an absent one.
	if preview.Draft != "" {
		var err error
		if draft, err = source.DecodeDraft(preview.Spec, body); err != nil {
			return unplanned(preview.Spec, source.WholeFileFault(preview.Spec, err.Error()))
		}
	}
	length := turnLength
	if deadline, ok := ctx.Deadline(); ok {
		length = min(length, time.Until(deadline))
	}
	// However slow a cloud is, time must be left to write the answer.
	ctx, cancel := context.WithTimeout(ctx, length*3/4)
	defer cancel()
	return e.Answer(ctx, preview.Spec, draft)
}

// Answer plans a draft as the named spec. Values and files that the draft lacks come from the bucket.
func (e *Engine) Answer(ctx context.Context, name string, draft Draft) Answer {
	var of subject
	var preview Preview
	// A panic's text is for the log alone, as nothing has taken secrets out of it.
	failure := errors.New("internal error: see the worker's log")
	if err := cloud.Contain(ctx, func(ctx context.Context) error {
		var err error
		if of, err = e.subjectOf(ctx, name, draft); err == nil {
			preview, err = e.previewDraft(ctx, of, draft)
		}
		failure = err
		return nil
	}); err != nil {
		e.Log.ErrorContext(ctx, "a preview failed", "spec", name, "error", err)
	}
	answer := Answer{Format: status.Format, Spec: name, Condition: status.Condition{Phase: Planned, Message: "a preview, which is never applied"}, Preview: preview}
	if failure != nil {
		answer = unplanned(name, failure)
	}
	answer.MovedFrom = of.movedFrom
	return answer
}

func (e *Engine) previewDraft(ctx context.Context, of subject, draft Draft) (Preview, error) {
	name := of.stored.Name
	if draft.Removes(layout.SpecKey(name)) {
		return e.previewOf(ctx, of, nil)
	}
	input, err := source.DraftInput(ctx, e.Platform.Bucket, name, draft)
	if err != nil {
		return Preview{}, err
	}
	if of.planned, err = draft.Foreseen(); err != nil {
		return Preview{}, err
	}
	return e.previewOf(ctx, of, &input)
}

func unplanned(name string, why error) Answer {
	answer := Answer{Format: status.Format, Spec: name}
	answer.Changes = []status.Change{}
	answer.Condition = status.Condition{Phase: status.Failed, Message: "the preview has no plan: " + wording.Fit(why.Error())}
	if unusable := source.UnusableFor(why); unusable != nil && unusable.Reason != status.ForLookUp {
		answer.Condition = status.Condition{Phase: status.Invalid, Message: "the preview has errors: " + unusable.Message}
		answer.Errors = unusable.Errors
	}
	return answer
}
