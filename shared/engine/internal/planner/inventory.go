package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Inventory is the spec's records as one revision sees them. It calls no cloud.
type Inventory struct {
	stored  *state.Spec
	spec    *spec.Spec
	catalog cloud.Catalog
	at      map[state.Address][]*state.Record
	// unclaimed are the objects under keys that the revision no longer has.
	unclaimed []*state.Record
	// evicted are the addresses that a plan empties, with everything inside them.
	evicted map[state.Address]bool
	// planning is set while nothing has been adopted or made yet.
	planning       bool
	restoreSecrets func(*state.Record, resource.Values)
}

func (p *Planner) Inventory(s *spec.Spec) *Inventory {
	inv := &Inventory{
		stored: p.stored, spec: s, catalog: p.client.Catalog, restoreSecrets: p.snapshots.RestoreSecrets,
		at: map[state.Address][]*state.Record{}, evicted: map[state.Address]bool{},
	}
	for _, r := range p.stored.Records() {
		for _, address := range r.Claims() {
			inv.at[address] = append(inv.at[address], r)
		}
		if r.ID != "" && !r.Leftover && !inv.declares(r) {
			inv.unclaimed = append(inv.unclaimed, r)
		}
	}
	return inv
}

func (inv *Inventory) declares(r *state.Record) bool { return inv.spec.Resources[r.Key] != nil }

// keepsLeftovers reports whether the key's options forbid deleting its fleets. They then stay listed.
func (inv *Inventory) keepsLeftovers(key string) bool {
	declared := inv.spec.Resources[key]
	return declared != nil && (declared.Options.Protect || declared.Options.RetainOnDelete)
}

// Reserve notes that the record is about to take its address, so that no other key takes it in the same round.
func (inv *Inventory) Reserve(r *state.Record) { inv.at[r.Address] = append(inv.at[r.Address], r) }

// Bind finds the resource's record. It prefers the key's own objects, and then one that another key has let go of.
func (inv *Inventory) Bind(d *Desired) {
	d.Binding = Binding{Properties: d.named(d.derivedName)}
	for _, parent := range inv.at[cloud.ParentAddress(d.Decl, d.Place)] {
		if parent.Copied {
			d.Place.Parent = parent.ID
		}
	}
	var placeholder *state.Record
	for _, r := range inv.stored.RecordsOf(d.Key) {
		if !r.MayExist() {
			placeholder = r
			continue
		}
		if d.Get != "" || r.Leftover {
			continue
		}
		obstacle := inv.obstacle(d, r)
		if obstacle == "" {
			d.Binding = Binding{Record: r, Properties: d.propertiesFor(r)}
			return
		}
		// Of several, the one that serves has the sizes and attachments that a successor needs.
		if r.ID != "" && (d.Replaced == nil || r == inv.stored.Serving(d.Key)) {
			d.Replaced, d.obstacle = r, obstacle
		}
	}
	if r := inv.findUnclaimed(d); r != nil && d.Get == "" {
		d.BindTo(r)
		return
	}
	d.Record = placeholder
}

// findUnclaimed finds the resource's object under a key that has gone, by its name or by its import line.
func (inv *Inventory) findUnclaimed(d *Desired) *state.Record {
	candidates := inv.unclaimed
	if d.Options.Import == "" {
		candidates = inv.at[d.Address()]
	}
	for _, r := range candidates {
		named := r.ID == d.Options.Import || r.Address == d.Address()
		if named && d.located() && r.ID != "" && !r.Leftover && !inv.declares(r) && inv.obstacle(d, r) == "" {
			return r
		}
	}
	return nil
}

// obstacle says why the record's object cannot become the resource, or nothing if it can.
func (inv *Inventory) obstacle(d *Desired, r *state.Record) string {
	switch imported := d.Options.Import; {
	case r.Type != d.Decl.Type:
		return "its type was " + r.Type
	case !d.PlaceKnown:
		return "where it lives depends on a value that is not known yet"
	case r.Place != d.Place:
		return fmt.Sprintf("it moves from %s to %s", r.Place, d.Place)
	case inv.evicted[inv.catalog.ParentOf(r)]:
		return fmt.Sprintf("%q, which holds it, is replaced", r.Place.Parent)
	case imported != "" && r.ID != "" && imported != r.ID && imported != r.Import:
		return "import names another object"
	}
	inv.restoreSecrets(r, d.written)
	if fixed := d.Decl.Replaces(d.propertiesFor(r), d.seen(r).Applied, d.seen(r).Outputs); len(fixed) > 0 {
		return strings.Join(fixed, ", ") + " cannot be updated"
	}
	return ""
}

// rival finds an object at the address that another key of the revision still has.
func (inv *Inventory) rival(d *Desired, address state.Address) *state.Record {
	for _, r := range inv.at[address] {
		if r.Key != d.Key && inv.declares(r) {
			return r
		}
	}
	return nil
}

// clashing finds the outgoing objects, under other names, that the cloud does not allow beside the resource's.
func (inv *Inventory) clashing(d *Desired) []*state.Record {
	if d.Decl.Clashes == nil {
		return nil
	}
	return list.Filter(inv.stored.Records(), func(r *state.Record) bool {
		outgoing := r.ID != "" && r != d.Record && (r.Key == d.Key || r.Obsolete || !inv.declares(r))
		beside := r.Type == d.Decl.Type && r.Place == d.Place && r.Address != d.Address()
		return outgoing && beside && d.Decl.Clashes(d.Properties, r.Applied)
	})
}

// userOf finds an object of the spec that names the one at address without being inside it.
func (inv *Inventory) userOf(address state.Address) *state.Record {
	for _, r := range inv.stored.Records() {
		if r.ID == "" || r.Place.Account != address.Place.Account || r.Place.Region != address.Place.Region {
			continue
		}
		for _, p := range inv.catalog.Declaration(r.Type).Properties {
			if p.RefersTo == address.Type && !p.Has(resource.Placing) && r.Applied.Text(p.Name) == address.Name {
				return r
			}
		}
		for _, m := range inv.catalog.Declaration(r.Type).Mentions(r.Applied) {
			if m.ByID && m.Type == address.Type && slices.ContainsFunc(inv.at[address], func(used *state.Record) bool { return used.ID == m.Text }) {
				return r
			}
		}
	}
	return nil
}

// Unrecorded keeps those of the objects at an address that the spec has no record of.
func (inv *Inventory) Unrecorded(address state.Address, lives []resource.Live) []resource.Live {
	return slices.DeleteFunc(slices.Clone(lives), func(live resource.Live) bool {
		return slices.ContainsFunc(inv.at[address], func(r *state.Record) bool { return r.ID == live.ID })
	})
}

// PermitsToDestroy is empty for a record that has no object.
func (inv *Inventory) PermitsToDestroy(r *state.Record) []guard.Permit {
	if inv.catalog.Virtual(r) {
		return nil
	}
	return []guard.Permit{guard.To("destroy", r)}
}

// canOffer reports whether another spec could take the record's object as it is.
func (inv *Inventory) canOffer(r *state.Record) bool {
	return r.ID != "" && !r.Leftover && !inv.declares(r) && !r.InFlight() && len(r.Claims()) == 1 && len(inv.at[r.Address]) == 1
}

// willImport gives a plan the benefit of the doubt. The applier has none: by then the spec holds what it has imported.
func (inv *Inventory) willImport(typeName, id string) bool {
	for key, declared := range inv.spec.Resources {
		if inv.planning && declared.Type == typeName && declared.Options.Import == id {
			return !slices.ContainsFunc(inv.stored.RecordsOf(key), func(r *state.Record) bool { return r.ID == id || r.Import == id })
		}
	}
	return false
}
