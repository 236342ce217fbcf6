package lifecycle

import (
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/state"
)

// This file lets a pipeline's `set` of earlier values stand in for a rollback.

// OverrideNext lets a revision that has just been proposed past these guards.
func (r *Revisions) OverrideNext(overrides []command.Guard) { r.head.Next.Overrides = overrides }

// DropPointsAfter forgets the restore points since the last that had these values, so that no rollback goes to a rejected release.
func (r *Revisions) DropPointsAfter(values state.SetValues) {
	for i, point := range slices.Backward(r.head.Ready) {
		had := true
		for key, value := range values {
			had = had && state.ValueDigest(point.Values[key]) == state.ValueDigest(value)
		}
		if had {
			r.head.Ready = r.head.Ready[:i+1]
			return
		}
	}
}
