package lifecycle

import (
	"maps"

	"github.com/specdrop/specdrop/shared/state"
)

// MayRenew reports whether the spec is ready, with nothing newer than the revision in force and nothing rolled back.
func (r *Revisions) MayRenew() bool {
	head := r.head
	return head.StageOf(head.InForce) == state.Complete && head.Newest() == head.InForce && head.Unusable == nil
}

// Renew proposes the content in force again, because something that it reads with `get` has changed. cause is the command's id.
func (r *Revisions) Renew(cause string) {
	head := r.head
	origin := state.Origin{Cause: cause, Values: state.SetValues{}, Renewed: true}
	maps.Copy(origin.Values, head.Values)
	head.Revisions++
	r.propose(&state.Revision{Number: head.Revisions, Snapshot: head.InForce.Snapshot, Source: head.Source, Origin: origin, ValueFiles: head.ValueFiles})
}
