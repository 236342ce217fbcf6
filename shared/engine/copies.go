package engine

import (
	"context"
	"slices"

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
			p.followCopiesOf(r, copier.Copies(r.Applied, *live))
		}
	}
}

func (p *pass) followCopiesOf(copier *state.Record, copies []resource.Copy) {
	if len(copies) == 0 || len(copier.Copying) == 0 {
		copier.Copying = nil
		for _, c := range copies {
			copier.Copying = append(copier.Copying, c.Name)
		}
		p.state.Touch(copier)
	}
	for _, c := range copies {
		for _, r := range p.state.Records() {
			// A group that the spec named only after the copying began was never copied.
			original := (r.Name == c.Name || r.Copied) && slices.Contains(copier.Copying, r.Name) || r.Copied && r.ID == c.Name
			if original && r.Type == c.Type && r.Place == outermost(copier.Place) && r.ID != "" && r.ID != c.ID {
				// A reference to its id names an earlier copy, which will not lead here again.
				copier.Copying = distinct(append(copier.Copying, r.Name))
				p.state.Touch(copier)
				p.followCopy(r, c.ID)
			}
		}
	}
}

func (p *pass) followCopy(r *state.Record, id string) {
	for _, part := range p.holdings(&spec.Spec{}).inside(state.Address{Type: r.Type, Place: r.Place, Name: r.ID}) {
		if part.Name == "" && part.ID == r.ID { // A nameless part goes by its parent's id.
			part.ID = id
		}
		part.Place.Parent = id
		p.state.Touch(part)
	}
	r.ID, r.Copied = id, true
	p.state.Touch(r)
}
