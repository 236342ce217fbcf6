package planner

import (
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Resting is a resource whose object has been sent all that its spec says, so that it can be read and compared without that spec.
func Resting(kind resource.Kind, r *state.Record, ignored []string) *Desired {
	return &Desired{
		Key: r.Key, Kind: kind, Decl: kind.Declaration(), Place: r.Place, PlaceKnown: true,
		Binding: Binding{Record: r, Properties: r.Applied}, written: r.Applied, ignored: ignored,
	}
}
