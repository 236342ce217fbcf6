package planner

import (
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Desired is one resource of a spec, with its references filled in as far as they are known.
type Desired struct {
	Key     string
	Kind    resource.Kind
	Decl    *resource.Declaration
	Options state.Options
	// Get is the id of an object to read, rather than own.
	Get        string
	Place      resource.Place
	PlaceKnown bool
	// Restoring is set if the revision is one that a rollback put back in force.
	Restoring bool
	Binding

	// written is what the spec says, and derivedName the name to use if that has none.
	written     resource.Values
	derivedName string
	// ignored are the paths of the properties that are left as they are.
	ignored []string
	// spec is the one that declares the resource.
	spec *spec.Spec
	// lookup gives what the spec's other resources expose.
	lookup spec.Lookup
	// veil is nil outside a preview.
	veil *veil
}

// Binding ties a resource to the record that can become it by updates alone.
type Binding struct {
	// Record is nil if there is none. It may also be one whose object does not exist yet.
	Record *state.Record
	// Properties are what the object should have, its name included.
	Properties resource.Values
	// Replaced is the key's object that cannot be updated to fit, and obstacle says why not.
	Replaced *state.Record
	obstacle string
}

// Ignore leaves more properties as they are. Call it before binding.
func (d *Desired) Ignore(properties ...string) { d.ignored = slices.Concat(d.ignored, properties) }

// BindTo makes an adopted record the resource's.
func (d *Desired) BindTo(r *state.Record) { d.Record, d.Properties = r, d.propertiesFor(r) }

// BindToNew is for an object that is about to be created. It gets what ignoreChanges would have kept from it.
func (d *Desired) BindToNew() { d.Properties = d.named(d.Address().Name) }

// propertiesFor keeps the name that the record's object has, and what ignoreChanges pins.
func (d *Desired) propertiesFor(r *state.Record) resource.Values {
	return withPaths(withPaths(d.named(r.Name), d.ignored, d.seen(r).Applied), d.coverOf(r).skipped, nil)
}

// named gives the written properties, with a name if they have none.
func (d *Desired) named(fallback string) resource.Values {
	if d.derivedName == "" {
		return d.written
	}
	return d.written.With(resource.Values{d.Decl.NameProperty: fallback})
}

// Address is where the object is, or will be. It is complete only if the resource is located.
func (d *Desired) Address() state.Address {
	return state.Address{Type: d.Decl.Type, Place: d.Place, Name: d.Properties.Text(d.Decl.NameProperty)}
}

// located reports whether both the place and the name are known.
func (d *Desired) located() bool {
	if d.derivedName != "" && !d.Exists() && !fixedKnown(d.Decl, d.written) {
		return false // The derived name depends on the fixed properties.
	}
	return d.PlaceKnown && resource.IsKnown(d.Properties[d.Decl.NameProperty])
}

func fixedKnown(decl *resource.Declaration, values resource.Values) bool {
	return !slices.ContainsFunc(decl.Properties, func(p resource.Property) bool {
		return p.Contains(resource.Fixed) && !resource.IsKnown(values[p.Name])
	})
}

// Exists reports whether the resource has an object, as far as its record knows.
func (d *Desired) Exists() bool { return d.Record != nil && d.Record.ID != "" }

// Spent reports whether the object has done its work, so that it is right for it to have gone.
func (d *Desired) Spent() bool {
	return d.Exists() && d.Decl.Spent != nil && d.Decl.Spent(d.Record.Applied)
}

// Converged reports whether the object has been sent all that the spec says.
func (d *Desired) Converged() bool {
	return d.Exists() && !d.Record.NeedsDiff && len(d.Record.Tried) == 0 && d.Decl.Same(d.Properties, d.Record.Applied)
}

// Referenced reports whether the resource is a `get` that this revision has read.
func (d *Desired) Referenced() bool {
	r := d.Record
	return d.Get != "" && r != nil && r.Reference == d.Get && r.Place == d.Place && !r.NeedsDiff
}

// Importing reports whether the resource has an import line that has yet to be carried out.
// Once it has been, the line does not stop the object from being replaced or made again.
func (d *Desired) Importing() bool {
	id := d.Options.Import
	if d.Exists() || id == "" {
		return false
	}
	replacesImported := d.Replaced != nil && (d.Replaced.Import == id || d.Replaced.ID == id)
	remakesImported := d.Record != nil && d.Record.Import == id
	return !replacesImported && !remakesImported
}

// RollPolicy is nil if a change to the resource's launch settings asks for no roll.
func (d *Desired) RollPolicy() resource.Values {
	roller, ok := d.Kind.(resource.Roller)
	if !ok {
		return nil
	}
	policy := roller.RollPolicy(d.Properties)
	if policy == nil && d.Restoring && d.Exists() {
		return roller.RollPolicy(d.Record.Applied) // Instances that a roll brought in need a roll to take them out.
	}
	return policy
}

// Exposed is what references to the resource see. id is empty if it is not known yet.
func (d *Desired) Exposed(id string, outputs resource.Values) resource.Values {
	values := resource.Values{}
	for _, p := range d.Decl.Properties {
		if p.Default != nil {
			values[p.Name] = p.Default
		}
	}
	d.hideExports(outputs)
	values = values.With(outputs).With(d.Properties)
	if d.Exists() {
		for _, alias := range d.Record.Aliases {
			if values.Text(alias.Output) == alias.Actual {
				values[alias.Output] = alias.Shown
			}
		}
	}
	if d.Record != nil && len(d.ignored) > 0 { // ignoreChanges can keep a secret that the spec no longer knows to be one.
		values = withPaths(values, list.Filter(d.Record.Secrets, d.Properties.Has), d.written)
	}
	if d.Exists() {
		values = withPaths(values, d.coverOf(d.Record).skipped, d.written)
	}
	if id != "" {
		values["id"] = id
	}
	if !d.located() {
		delete(values, d.Decl.NameProperty)
	}
	return values
}

// Ask queues a read of as much of the resource's object as its spec has a say in.
func (d *Desired) Ask(observer *cloud.Observer) {
	if d.Decl.HasCostly(append(d.Record.Previous(), d.written)...) {
		observer.AskID(d.Record.Address, d.Record.ID)
	} else {
		observer.AskBrief(d.Record.Address, d.Record.ID)
	}
}

// AskExactUnlessKnown queues a read by id, unless a list has shown that the object is as it was last known, and needs no write.
func (d *Desired) AskExactUnlessKnown(observer *cloud.Observer) {
	r := d.Record
	live, _ := observer.ByID(r.Address, r.ID)
	if live == nil || !live.Listed {
		return
	}
	edited := len(r.Tried) > 0 || len(d.coverOf(r).changed) > 0 || !d.Decl.Same(d.Properties, r.Applied)
	if edited || len(r.Drift) > 0 || d.MayHaveChanged(*live) || len(d.Drift(live)) > 0 {
		observer.AskExact(r.Address, r.ID)
	}
}

// MayHaveChanged reports whether a list hints at a change in what it leaves out of the object, and the spec sets.
func (d *Desired) MayHaveChanged(listed resource.Live) bool {
	unseen := slices.ContainsFunc(listed.Omitted, d.Record.Applied.Has)
	return listed.Listed && unseen && (listed.Stamp == "" || listed.Stamp != d.Record.Stamp)
}

// unread are the paths that a comparison with the live object has to leave out.
func (d *Desired) unread(live *resource.Live) []string {
	if !live.Listed {
		return d.ignored
	}
	return slices.Concat(d.ignored, live.Omitted)
}

// OutputsOf is what can be referred to beyond the spec's own values: the type's outputs, and the properties that the cloud chose.
func OutputsOf(decl *resource.Declaration, u resource.Update) resource.Values {
	outputs := resource.Values{}
	for name, value := range u.Live.Properties {
		everSet := u.Properties.Has(name) || slices.ContainsFunc(u.Previous, func(values resource.Values) bool { return values.Has(name) })
		if p := decl.Property(name); p != nil && !p.Contains(resource.Secret) && !everSet {
			outputs[name] = value
		}
	}
	return outputs.With(u.Live.Outputs)
}

// withPaths copies values, taking what lies at each dotted path from another set.
func withPaths(values resource.Values, paths []string, from resource.Values) resource.Values {
	for _, path := range paths {
		values = values.With(nil)
		name, rest, nested := strings.Cut(path, ".")
		switch {
		case nested && values.Block(name) != nil:
			values[name] = map[string]any(withPaths(values.Block(name), []string{rest}, from.Block(name)))
		case !nested && from.Has(name):
			values[name] = from[name]
		case !nested:
			delete(values, name)
		}
	}
	return values
}
