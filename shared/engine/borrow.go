package engine

import (
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

func decideBorrowing(w *want, f facts) verdict {
	switch {
	case !w.placeKnown:
		return verdict{action: borrow}
	case f.live == nil:
		return refusal("there is no %q in %s to get", w.get, w.place)
	}
	return verdict{action: borrow, update: resource.Update{Live: *f.live}}
}

// borrowed reports whether the resource is a `get` that this revision has read.
func (w *want) borrowed() bool {
	return w.get != "" && w.record != nil && w.record.Borrowed == w.get && w.record.Place == w.place && !w.record.Unsettled
}

// noteBorrowed keeps what was read, so that a revision sees one value from start to end.
func (p *pass) noteBorrowed(w *want, u resource.Update) {
	if w.record == nil {
		w.record = &state.Record{}
	}
	r := w.record
	r.Address = state.Address{Type: w.decl.Type, Place: w.place, Name: u.Live.Name}
	r.Borrowed, r.Unsettled, r.Contents = w.get, !w.placeKnown, state.Contents{}
	noteRead(r, w.decl, u)
	p.attach(w)
}
