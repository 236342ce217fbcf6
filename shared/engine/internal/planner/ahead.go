package planner

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// ReadAhead works out what a plan of the spec is going to ask the store, and gives a function that asks it all at once.
// That may run beside anything but the planner. It has no error, as the plan asks again for whatever is missing.
func (p *Planner) ReadAhead(ctx context.Context, s *spec.Spec) (read func()) {
	places, addresses := p.foresee(ctx, s)
	changesOutputs := p.changesOutputs(s)
	return func() {
		var reads sync.WaitGroup
		reads.Go(func() {
			for _, place := range places {
				p.client.ReadThrottle(ctx, place)
			}
		})
		if changesOutputs {
			reads.Go(func() { _ = p.readListeners(ctx) })
		}
		p.owners.findUnclaimed(ctx, addresses)
		reads.Wait()
	}
}

// foresee gives the places of the spec's resources, and the addresses of the new ones that depend on no other.
func (p *Planner) foresee(ctx context.Context, s *spec.Spec) (places []resource.Place, addresses []state.Address) {
	for _, key := range Order(s) {
		declared := s.Resources[key]
		if records := p.stored.RecordsOf(key); len(records) > 0 {
			if records[0].ID != "" {
				places = append(places, records[0].Place)
			}
			continue
		}
		if len(declared.DependsOn) > 0 || declared.Get != "" || declared.Options.Import != "" {
			continue
		}
		d, err := p.Resolve(ctx, s, key, expectations{}.lookup)
		if err != nil { // The plan will say why. It may be a slow fault that the others would meet too.
			break
		}
		if d.Properties = d.named(d.derivedName); d.located() && !p.stored.Owns(d.Address()) {
			places, addresses = append(places, d.Place), append(addresses, d.Address())
		}
	}
	return places, addresses
}

// changesOutputs reports whether an output is new, or is given another value in the spec itself.
func (p *Planner) changesOutputs(s *spec.Spec) bool {
	written, _ := s.ResolveOutputs(expectations{}.lookup) // It still gives those that need no resource.
	return slices.ContainsFunc(s.OutputNames(), func(name string) bool {
		was, had := p.stored.Head.Outputs[name]
		is, isWritten := written[name]
		return !had || isWritten && !reflect.DeepEqual(was, is)
	})
}

func (o *owners) findUnclaimed(ctx context.Context, addresses []state.Address) {
	free := make([]bool, len(addresses))
	cloud.SideBySide(addresses, func(i int, address state.Address) {
		claim, err := o.store.ReadClaim(ctx, address)
		free[i] = err == nil && claim.Spec == ""
	})
	o.unclaimed = map[state.Address]bool{}
	for i, address := range addresses {
		o.unclaimed[address] = free[i]
	}
}

// confirmUnclaimed believes a claim's absence that was read ahead, if the cloud has since shown nothing of that name.
// An object that it does show may be another spec's by now, so its claim is read after it.
func (p *Planner) confirmUnclaimed(all []*Desired) {
	for _, d := range all {
		if !d.located() || !p.owners.unclaimed[d.Address()] {
			continue
		}
		address := d.Address()
		delete(p.owners.unclaimed, address)
		if sameName, err := p.observer.ByName(address); err == nil && len(sameName) == 0 && !d.Exists() && !d.Importing() && d.Get == "" {
			p.owners.claims[address] = state.Claim{}
		}
	}
}
