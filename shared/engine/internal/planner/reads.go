package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// This file is about `get`, whose object another spec may be making or changing.

// absentError is the refusal of a `get` whose object does not exist.
type absentError struct {
	id    string
	place resource.Place
}

func (e absentError) Error() string { return fmt.Sprintf("there is no %q in %s to get", e.id, e.place) }

// OnlyAbsent reports whether the plan is refused for nothing but objects that `get` has not found.
func (p *Plan) OnlyAbsent() bool {
	return len(p.Refusals) > 0 && list.All(p.Refusals, func(err error) bool { return errors.As(err, &absentError{}) })
}

// observeApplier sets the observation's claim if another spec is still applying the object that the resource gets.
func (p *Planner) observeApplier(ctx context.Context, o *observation, d *Desired) error {
	address := state.Address{Type: d.Decl.Type, Place: d.Place, Name: d.Get}
	if o.live != nil {
		address.Name = o.live.Name
	}
	claim, err := p.owners.claim(ctx, address)
	if err != nil {
		return err
	}
	candidates := []string{claim.Spec}
	if claim.Spec == "" && o.live == nil { // An address is claimed only when its create is sent.
		if candidates, err = p.owners.applying(ctx, p.scope); err != nil {
			return err
		}
	}
	for _, name := range candidates {
		if name == "" || name == p.stored.Name {
			continue
		}
		owner, err := p.owners.load(ctx, name)
		if err != nil {
			return err
		}
		if owner.IsApplying(address) {
			o.claim = state.Claim{Spec: name, Address: address}
			break
		}
	}
	return nil
}

// applying names the specs of a scope whose revision in force has not ended.
func (o *owners) applying(ctx context.Context, within scopeCheck) ([]string, error) {
	if o.busy != nil {
		return o.busy, nil
	}
	names, err := o.store.SpecsUnder(ctx, within.own.Prefix, 0)
	if err != nil {
		return nil, err
	}
	names = list.Filter(names, within.includes)
	cloud.SideBySide(slices.Clone(names), func(i int, name string) {
		// A head that cannot be read is passed over, so that one damaged spec does not stop the plans of all others.
		if head, err := o.store.ReadHead(ctx, name); err != nil || !head.InForce.Open() {
			names[i] = ""
		}
	})
	o.busy = append([]string{}, list.Filter(names, func(name string) bool { return name != "" })...)
	return o.busy, nil
}

// Rereading is what came of reading again the objects that the revision in force gets.
type Rereading struct {
	// Changed has the keys of those in which something that the spec refers to has changed.
	Changed []string
	// Lost says which can no longer be had, and Unread is a fault that may pass.
	Lost   []string
	Unread error
}

// Reread changes no record. Its error is the store's.
func (p *Planner) Reread(ctx context.Context) (found Rereading, err error) {
	s, err := p.snapshots.InForce(ctx)
	if err != nil || !slices.ContainsFunc(p.stored.Records(), func(r *state.Record) bool { return r.Reference != "" }) {
		return found, err
	}
	all, err := p.InForce(ctx)
	if err != nil {
		return found, err
	}
	inv, gets := p.Inventory(s), list.Filter(all, (*Desired).Referenced)
	if err := p.Prefetch(ctx, gets); err != nil {
		return found, err
	}
	for _, d := range gets {
		decision, err := p.Decide(ctx, inv, d)
		switch {
		case err != nil:
			return found, err
		case decision.Action == Reference:
			was, is := d.Record.Outputs, OutputsOf(d.Decl, decision.Update)
			differs := func(name string) bool { return !reflect.DeepEqual(was[name], is[name]) && s.Uses(d.Key, name) }
			if slices.ContainsFunc(slices.Collect(maps.Keys(was.With(is))), differs) {
				found.Changed = append(found.Changed, d.Key)
			}
		case resource.Classify(decision.Err).Class == resource.Refused:
			found.Lost = append(found.Lost, d.Key+": "+p.snapshots.Explain(decision.Err))
		default:
			found.Unread = fmt.Errorf("%s: %w", d.Key, decision.Err)
		}
	}
	return found, nil
}
