package operate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// These bound the values in the head, and so in the status.
const mostShownValues, longestShownValue = 100, 200

// outline keeps what people may see of an upload: its values, and all of it if it is the newest revision's content.
func outline(ctx context.Context, stored *state.Spec, read *spec.Spec, address string) error {
	head, newest := &stored.Head, stored.Head.Newest()
	values := map[string]status.Value{}
	for _, key := range list.First(slices.Sorted(maps.Keys(read.Values)), mostShownValues) {
		value := read.Values[key]
		value.Value = text.Shorten(value.Value, longestShownValue)
		values[key] = value
	}
	sameValues := maps.Equal(values, head.ShownValues)
	head.ShownValues = values
	label := fmt.Sprintf("%s#%d", stored.Name, newest.Number) // A spec that has moved is outlined again under its new name.
	if newest.Snapshot != address || sameValues && head.Outlined == label {
		return nil
	}
	shown, err := read.Outline()
	if err != nil {
		return err
	}
	shown.Spec, shown.Revision, shown.Time, shown.Source = stored.Name, newest.Number, time.Now().UTC(), newest.Source
	shown.Cause, shown.Attribution = cmp.Or(newest.Cause, newest.Push), newest.By
	before, err := stored.LastOutline(ctx)
	if err != nil {
		return err
	}
	if before != nil && before.Revision == shown.Revision {
		shown.Time = before.Time
	}
	if before != nil && spec.MasksMore(shown, *before) {
		stored.DropOutlines(before.Revision)
	}
	head.Outlined = label
	stored.KeepOutline(shown)
	return nil
}
