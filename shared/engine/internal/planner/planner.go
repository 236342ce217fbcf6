// Package planner works out what a spec needs done, with reads alone. For each resource it resolves the
// Desired state, binds that to a record in the Inventory, gathers an Observation, and comes to a Decision.
// A Plan is those decisions for a whole spec. The applier asks for the same decisions one at a time,
// so what was approved is what happens.
package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

type Options struct {
	Stored *state.Spec
	// Store is where other specs' claims and records are read.
	Store     *state.Store
	Client    *cloud.Client
	Observer  *cloud.Observer
	Snapshots *snapshot.Store
	// Scope is the spec's, and Scopes are all that there are.
	Scope  scope.Scope
	Scopes scope.Set
	// Preview is set when a person asks. They are better served by what a cloud says now than by a wait for its reads.
	Preview bool
}

// Planner serves one reconcile or preview. It remembers who owns the addresses that it has looked at.
type Planner struct {
	stored    *state.Spec
	client    *cloud.Client
	observer  *cloud.Observer
	snapshots *snapshot.Store
	preview   bool
	owners    *owners
	scope     scopeCheck
	// keepers are the specs that were asked about their objects' secrets since the clouds were last read.
	keepers map[string]*state.Spec
	// applied is what a preview compares secrets with. It is nil until CompareWithInForce has been called.
	applied *applied
}

func New(o Options) *Planner {
	owners := &owners{store: o.Store, claims: map[state.Address]state.Claim{}, specs: map[string]*state.Spec{}}
	return &Planner{
		stored: o.Stored, client: o.Client, observer: o.Observer, snapshots: o.Snapshots, preview: o.Preview, owners: owners,
		keepers: map[string]*state.Spec{},
		scope:   scopeCheck{own: o.Scope, all: o.Scopes, stored: o.Stored, client: o.Client, observer: o.Observer, owners: owners},
	}
}

// Order lists a spec's keys so that each comes after those that it depends on.
func Order(s *spec.Spec) []string {
	dependencies := func(key string) []string { return s.Resources[key].DependsOn }
	return order.ByDependency(slices.Sorted(maps.Keys(s.Resources)), dependencies, nil)
}

// Resolve fills in a resource's references, and finds out where it lives. The result is not bound to a record yet.
func (p *Planner) Resolve(ctx context.Context, s *spec.Spec, key string, lookup spec.Lookup) (*Desired, error) {
	declared := s.Resources[key]
	kind, err := p.client.Kind(declared.Type)
	if err != nil {
		return nil, err
	}
	decl := kind.Declaration()
	secrets := p.secretsOf(s, key, decl)
	written, err := s.Resolve(key, decl, lookup)
	if err != nil {
		if fault := p.snapshots.RevealFault(s); fault != nil {
			return nil, resource.Postpone(fault, 0)
		}
		return nil, resource.Refuse(err)
	}
	d := &Desired{
		Key: key, Kind: kind, Decl: decl, Get: declared.Get, Options: optionsOf(s, key, decl, written).WithSecretsOf(secrets),
		spec: s, lookup: lookup, written: written, ignored: declared.Options.IgnoreChanges,
		PlaceKnown: !slices.ContainsFunc(decl.Properties, func(p resource.Property) bool {
			return p.Has(resource.Placing) && !resource.IsKnown(written[p.Name])
		}),
	}
	d.Options.Alarms = p.existingAlarms(s, d.Options.Alarms)
	if p.preview {
		d.veil = &veil{lookup: lookup, applied: p.applied, covers: map[*state.Record]cover{}}
	}
	derivesName := decl.NameProperty != "" && !written.Has(decl.NameProperty) && d.Get == ""
	// A name is public, so a guess must not be enough to work out the one that a secret leads to.
	keyed := list.Filter(d.Options.Secrets, func(name string) bool {
		return derivesName && written.Has(name) && decl.Property(name).Contains(resource.Fixed)
	})
	if err := p.needKey(ctx, keyed, d.Options.Encrypted); err != nil {
		return nil, resource.Postpone(err, 0)
	}
	if derivesName {
		d.derivedName = decl.DeriveName(p.stored.NameSeed(), cmp.Or(declared.Name, key), p.snapshots.HashSecrets(written, keyed))
	}
	if d.PlaceKnown {
		d.Place, err = p.client.Locate(ctx, kind, s.Config, written)
		if decl.ParentProperty != "" {
			d.Place.Parent = written.Text(decl.ParentProperty)
		}
	}
	return d, err
}

func optionsOf(s *spec.Spec, key string, decl *resource.Declaration, written resource.Values) state.Options {
	declared := s.Resources[key]
	options, names := declared.Options, slices.Sorted(maps.Keys(written))
	return state.Options{
		DependsOn: declared.DependsOn, Protect: options.Protect, Retain: options.RetainOnDelete, Import: options.Import,
		Secrets: list.Filter(names, func(name string) bool { return s.IsSecret(key, name) }), SecretPaths: s.SecretPaths(key),
		Hashed: list.Filter(names, func(name string) bool { return s.UsesSecretLookUp(key, name) }),
		Sizes:  known(written.Only(decl.Sizes.Names()...)),
		Bake:   options.Rollout.Bake, Alarms: options.Rollout.Alarms, RollTimeout: decl.RollTimeout, SkipHealth: options.SkipHealth,
		CreateTimeout: options.Timeouts.Create, UpdateTimeout: options.Timeouts.Update, DeleteTimeout: options.Timeouts.Delete,
	}
}

// known drops the values that are not known yet, which cannot be stored.
func known(values resource.Values) resource.Values {
	kept := values.With(nil)
	maps.DeleteFunc(kept, func(_ string, value any) bool { return !resource.IsKnown(value) })
	return kept
}

// fromRecords resolves and binds a spec from its records alone, without reading a cloud.
// It leaves out what cannot be resolved: a plan will say why.
func (p *Planner) fromRecords(ctx context.Context, inv *Inventory, keys []string) ([]*Desired, expectations) {
	var all []*Desired
	expected := expectations{}
	for _, key := range keys {
		d, err := p.Resolve(ctx, inv.spec, key, expected.lookup)
		if err != nil {
			continue
		}
		inv.Bind(d)
		if d.Exists() || d.Referenced() {
			expected[key] = expectation{values: d.Exposed(cmp.Or(d.Record.ID, d.Get), d.Record.Outputs)}
		} else {
			expected[key] = expectation{values: d.Exposed("", nil)}
		}
		all = append(all, d)
	}
	return all, expected
}

// InForce binds the resources of the revision in force to their records, without reading a cloud. That also
// puts looked-up secrets back into the records, and teaches the snapshots all the secrets that they must redact.
func (p *Planner) InForce(ctx context.Context) ([]*Desired, error) {
	s, err := p.snapshots.RevealInForce(ctx)
	if err != nil {
		return nil, err
	}
	all, _ := p.fromRecords(ctx, p.Inventory(s), Order(s))
	return all, nil
}

// Outputs gives those of a spec's outputs that its records are enough to work out.
func (p *Planner) Outputs(ctx context.Context, s *spec.Spec) resource.Values {
	_, expected := p.fromRecords(ctx, p.Inventory(s), Order(s))
	outputs, _ := s.ResolveOutputs(expected.lookup) // It still gives those that have no fault.
	return outputs
}

// CheckScope holds the records with these serials to the scope as it is now, and to who owns what now.
func (p *Planner) CheckScope(ctx context.Context, serials []int) error {
	if !p.scope.applies() {
		return nil
	}
	s, err := p.snapshots.RevealInForce(ctx)
	if err != nil {
		return err
	}
	inv := p.Inventory(s)
	all, _ := p.fromRecords(ctx, inv, Order(s))
	for _, d := range all {
		if d.Exists() && slices.Contains(serials, d.Record.Serial) {
			if err := p.scope.check(ctx, inv, d, observation{}); err != nil {
				return err
			}
		}
	}
	return nil
}
