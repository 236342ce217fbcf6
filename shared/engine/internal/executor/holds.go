package executor

import (
	"maps"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// KeepOwed is for a command with an `until` that is about to take the place of a scale that failed. Its hold returns to those sizes.
func (s Scaler) KeepOwed(r *state.Record, id string) {
	if !r.Sizing.Retrying {
		return
	}
	before := map[string]resource.Values{id: r.Sizing.Owed}
	maps.Copy(before, r.Sizing.Before)
	r.Sizing.Before = before
	s.Stored.Touch(r)
}
