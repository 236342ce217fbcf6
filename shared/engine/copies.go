package engine

import (
	"context"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// followCopies points records at the copies that a service has put in their objects'
// place, as a blue/green deployment does. Otherwise the original would be built again.
func (p *pass) followCopies(ctx context.Context) {
	copiers := map[*state.Record]resource.Copier{}
	for _, r := range p.state.Records() {
		kind, _ := p.Catalog.Kind(r.Type)
		if copier, ok := kind.(resource.Copier); ok && r.ID != "" {
			copiers[r] = copier
			p.observer.wantID(r.Address, r.ID)
		}
	}
	p.observer.fetch(ctx)
	for r, copier := range copiers {
		// A failed read is remembered, and stops the plan when it comes to this record.
		if live, _ := p.observer.byID(r.Address, r.ID); live != nil {
			for _, c := range copier.Copies(r.Applied, *live) {
				p.followCopy(state.Address{Type: c.Type, Place: outermost(r.Place), Name: c.Name}, c.ID)
			}
		}
	}
}

func (p *pass) followCopy(original state.Address, id string) {
	h := p.holdings(&spec.Spec{})
	for _, r := range h.at[original] {
		if r.ID == "" || r.ID == id {
			continue
		}
		for _, part := range h.inside(state.Address{Type: r.Type, Place: r.Place, Name: r.ID}) {
			part.Place.Parent = id
			p.state.Touch(part)
		}
		r.ID, r.Copied = id, true
		p.state.Touch(r)
	}
}
