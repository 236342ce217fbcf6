package planner

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// inherit works out what a new object takes over from the one that it replaces, or from its own record if it has vanished.
func (decision *Decision) inherit(inv *Inventory, d *Desired, o observation) {
	old := d.Replaced
	if standIn := inv.standIn(d); standIn != nil && old == nil {
		decision.Inherited = inheritSizes(d, standIn, standIn.Sizing.Seen)
		return
	}
	if o.replaced == nil || old.Type != d.Decl.Type {
		if gone := cmp.Or(old, d.Record); gone != nil && gone.Type == d.Decl.Type && gone.ID != "" && gone.Sizing.Unscaled != nil {
			decision.Inherited = inheritSizes(d, gone, gone.Sizing.Sent) // A command had asked for these.
		}
		return
	}
	live := o.replaced.Properties
	if o.mayMiss(old.Sizing.SentAt) {
		live = live.With(old.Sizing.Sent)
	}
	decision.Inherited = inheritSizes(d, old, live)
	stays := d.PlaceKnown && d.Place == old.Place
	for _, name := range setFromOutside(d, old, live) {
		if stays {
			decision.Inherited[name], decision.Carried = live[name], append(decision.Carried, name)
		} else {
			decision.Lost = append(decision.Lost, name)
		}
	}
	for _, a := range o.attachments {
		if stays && !a.Lost {
			decision.Carried, decision.attached = append(decision.Carried, a.Description), append(decision.attached, a.Description)
		} else {
			decision.Lost = append(decision.Lost, a.Description)
		}
	}
	for _, field := range o.replaced.Undeclared {
		decision.Lost = append(decision.Lost, field+", which a spec cannot set")
	}
}

// standIn gives the object that runs for a key whose own has vanished, or nil. A spec
// that goes back to an object whose delete was never confirmed has one: that object's successor.
func (inv *Inventory) standIn(d *Desired) *state.Record {
	for _, r := range inv.stored.RecordsOf(d.Key) {
		runs := r.ID != "" && !r.Deleting && !r.Leftover && !r.AwaitingHealth
		if d.Exists() && r != d.Record && r.Type == d.Decl.Type && runs && r.Sizing.Seen != nil {
			return r
		}
	}
	return nil
}

// refill gives the sizes for a fleet that an unfinished delete has emptied: those of what runs in its place, or else its own from before.
func (inv *Inventory) refill(d *Desired, r *state.Record, live resource.Values) resource.Values {
	if most, known := live.Int(d.Decl.Sizes.Max); r.Sizing.Drain == nil || !known || most > 0 {
		return nil
	}
	if standIn := inv.standIn(d); standIn != nil {
		return inheritSizes(d, standIn, standIn.Sizing.Seen)
	}
	return inheritSizes(d, r, r.Sizing.Drain.Before)
}

// inheritSizes keeps the old sizes, except those that the spec has just changed.
func inheritSizes(d *Desired, old *state.Record, sizes resource.Values) resource.Values {
	inherited := d.Decl.Inherit(d.Properties, old.Applied, sizes)
	maps.DeleteFunc(inherited, func(name string, _ any) bool { return !d.Decl.Property(name).Has(resource.Size) })
	return inherited
}

// setFromOutside names the Carried properties that the old object has, and that its spec has never set.
func setFromOutside(d *Desired, old *state.Record, live resource.Values) (names []string) {
	for _, p := range d.Decl.Properties {
		everSet := d.Properties.Has(p.Name) || slices.ContainsFunc(old.Previous(), func(v resource.Values) bool { return v.Has(p.Name) })
		if p.Has(resource.Carried) && !p.Contains(resource.Secret) && live.Has(p.Name) && !everSet && !reflect.DeepEqual(live[p.Name], p.Default) {
			names = append(names, p.Name)
		}
	}
	return names
}
