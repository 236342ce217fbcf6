// Package wake asks the worker to look at a spec. A wake-up is only a hint: it
// says nothing of what changed, so repeats and disorder do no harm.
package wake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
)

// Up is one wake-up, as a message on the worker's queue.
type Up struct {
	Spec string `json:"spec"`
	// Timer numbers the wake-ups that the worker sends itself, so that only the latest counts.
	Timer int `json:"timer,omitempty"`
	// Lease is what the sender of a Timer expects the spec's lease to hold by then, which spares a poll the read of it.
	Lease string `json:"lease,omitempty"`
	// Sweep also asks for a check for drift.
	Sweep bool `json:"sweep,omitempty"`
	// Preview is the key of a preview to plan as the spec. The spec itself is then left alone.
	Preview string `json:"preview,omitempty"`
	// Batch is set, with no Spec, on a part of a sweep.
	Batch *Batch `json:"batch,omitempty"`
}

// Batch is a part of a sweep: Specs to check together, the name After which the listing has to go on,
// or with Collect the removal of what is no longer needed.
type Batch struct {
	Specs   []string `json:"specs,omitempty"`
	After   string   `json:"after,omitempty"`
	Collect bool     `json:"collect,omitempty"`
}

// Subject is what the wake-up is about. Wake-ups with the same subject can be merged into one.
func (up Up) Subject() Up { return Up{Spec: up.Spec, Preview: up.Preview, Batch: up.Batch} }

// Name is the spec's, or the preview's key.
func (up Up) Name() string { return cmp.Or(up.Preview, up.Spec) }

// unsendable escapes the two characters that a key may hold, JSON leaves as they are, and SQS refuses.
var unsendable = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

func Send(ctx context.Context, queue platform.Queue, up Up, delay time.Duration) error {
	body, err := json.Marshal(up)
	if err == nil {
		err = queue.Send(ctx, unsendable.Replace(string(body)), max(delay, 0))
	}
	if err != nil {
		return fmt.Errorf("waking %q: %w", up.Spec, err)
	}
	return nil
}

func Parse(body string) (Up, error) {
	var up Up
	if err := json.Unmarshal([]byte(body), &up); err != nil {
		return Up{}, fmt.Errorf("reading a wake-up: %w", err)
	}
	names := []string{up.Spec}
	if up.Batch != nil {
		up, names = Up{Batch: up.Batch}, up.Batch.Specs
	}
	for _, name := range names {
		if !layout.IsSpecName(name) {
			return Up{}, fmt.Errorf("reading a wake-up: %.200q is not the name of a spec", name)
		}
	}
	if preview, ok := layout.PreviewAt(up.Preview); up.Preview != "" && (!ok || preview.Spec != up.Spec) {
		return Up{}, fmt.Errorf("reading a wake-up: %.200q is not a preview of %q", up.Preview, up.Spec)
	}
	return up, nil
}

// For gives the wake-ups that an object's change calls for.
func For(ctx context.Context, bucket platform.Bucket, key string) ([]Up, error) {
	if preview, ok := layout.PreviewAt(key); ok {
		return []Up{{Spec: preview.Spec, Preview: key}}, nil
	}
	names, err := Affected(ctx, bucket, key)
	ups := make([]Up, len(names))
	for i, name := range names {
		ups[i] = Up{Spec: name}
	}
	return ups, err
}

// Affected names the specs that an object's change may concern.
func Affected(ctx context.Context, bucket platform.Bucket, key string) ([]string, error) {
	if name, ok := layout.SpecName(key); ok {
		return []string{name}, nil
	}
	if name, ok := layout.PushName(key); ok {
		return []string{name}, nil
	}
	if name, ok := layout.MoveName(key); ok {
		return []string{name}, nil
	}
	readers, ok := layout.ReadersOf(key)
	if !ok {
		return nil, nil
	}
	entries, err := bucket.List(ctx, readers.Prefix)
	if err != nil {
		return nil, fmt.Errorf("finding the specs that read %q: %w", key, err)
	}
	var names []string
	for _, entry := range entries {
		if name, ok := layout.SpecName(entry.Key); ok && readers.Include(entry.Key) {
			names = append(names, name)
		}
	}
	return names, nil
}
