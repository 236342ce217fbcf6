package lifecycle

import (
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
)

// OverrideInForce lets the revision in force past these guards. Unlike Approve it grants no permit,
// and the revision need not be blocked: one resource may wait for data while others are still at work.
func (r *Revisions) OverrideInForce(overrides []command.Guard) *state.Revision {
	revision := r.head.InForce
	revision.Overrides = list.Distinct(revision.Overrides, overrides)
	r.Progress("approved")
	return revision
}
