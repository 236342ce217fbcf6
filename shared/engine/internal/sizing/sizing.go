// Package sizing works out what `scale` commands and schedules do to a fleet's sizes. It is pure.
package sizing

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Plan is the net result of a series of scale commands on one object.
type Plan struct {
	// Target holds only the sizes that a command names or has to move, and Sizes all of them.
	Target, Sizes resource.Values
	// Unscaled are the sizes that a reset returns to.
	Unscaled resource.Values
	// Doing are the ids of the commands that Target carries out.
	Doing []string
	// Overtaken are those that were held for a roll, and that a later command has made pointless.
	Overtaken []string
	// Notes say, by id, which of the commands a bound has stopped.
	Notes map[string]string
	// Before has, by id, the sizes that each command with an `until` found. It keeps those of earlier plans while they have a result.
	Before map[string]resource.Values
}

// Net applies commands, in order, to the live sizes. While something rolls, deploys or
// bakes on the fleet, a scheduled scale-down waits for that to end, or for the next command.
func Net(names resource.Sizes, r *state.Record, live resource.Values, rolling bool, commands []state.PendingCommand) Plan {
	plan := Plan{Target: resource.Values{}, Sizes: live.Only(names.Names()...), Unscaled: r.Sizing.Unscaled}
	movedByOthers := plan.Sizes[names.Desired] != r.Sizing.Sent[names.Desired]
	if movedByOthers && plan.Unscaled.Has(names.Desired) {
		plan.Unscaled = plan.Unscaled.With(live.Only(names.Desired))
	}
	plan.Before = unfinishedHolds(r)
	var held []state.PendingCommand
	for i, c := range commands {
		asked := plan.asked(names, c.Command, r.Sizes)
		for _, name := range c.IfUnmoved {
			if r.Sizing.Sent.Has(name) && live[name] != r.Sizing.Sent[name] {
				delete(asked, name)
			}
		}
		sent := names.Fit(asked, plan.Sizes)
		before, _ := plan.Sizes.Number(names.Desired)
		after, moves := sent.Number(names.Desired)
		if c.Scheduled && rolling && moves && after < before {
			held = append(held, c)
			continue
		}
		plan.noteBefore(names, r, c, i == 0, held)
		switch {
		case c.Reset:
			plan.Unscaled = nil
		case plan.Unscaled == nil:
			plan.Unscaled = plan.Sizes
		}
		plan.Target, plan.Sizes = plan.Target.With(sent), plan.Sizes.With(sent)
		plan.Doing = append(plan.Doing, c.ID)
		if wanted, named := asked.Number(names.Desired); named && wanted != after && !c.Reset {
			plan.note(c.ID, wanted, after)
		}
		for _, overtaken := range held {
			plan.Overtaken = append(plan.Overtaken, overtaken.ID)
		}
		held = nil
	}
	return plan
}

func (p *Plan) note(id string, wanted, got float64) {
	if p.Notes == nil {
		p.Notes = map[string]string{}
	}
	if wanted > got {
		p.Notes[id] = fmt.Sprintf("it stopped at the maximum of %.0f, short of %.0f: to go higher, scale with --max %.0f too", got, wanted, wanted)
	} else {
		p.Notes[id] = fmt.Sprintf("it stopped at the minimum of %.0f, above %.0f: to go lower, scale with --min %.0f too", got, wanted, wanted)
	}
}

// asked gives the sizes that one more command asks for, before they are fitted to the bounds.
func (p Plan) asked(names resource.Sizes, c command.Command, declared resource.Values) resource.Values {
	desired, _ := p.Sizes.Number(names.Desired)
	switch {
	case c.Reset:
		// Where the two disagree, the spec's bounds win over the earlier size.
		return p.Unscaled.With(names.Fit(declared, p.Sizes.With(p.Unscaled)))
	case c.By != nil:
		return resource.Values{names.Desired: max(0, desired+float64(*c.By))}
	case c.ByPercent != nil: // Rounded away from zero, so that a small group moves too.
		step := math.Copysign(math.Ceil(math.Abs(*c.ByPercent*max(desired, 1)/100)), *c.ByPercent)
		return resource.Values{names.Desired: max(0, desired+step)}
	}
	return valuesOf(names, status.Size{Min: c.Min, Max: c.Max, Desired: c.Desired})
}

func valuesOf(names resource.Sizes, size status.Size) resource.Values {
	values := resource.Values{}
	for name, n := range map[string]*int{names.Min: size.Min, names.Max: size.Max, names.Desired: size.Desired} {
		if n != nil {
			values[name] = float64(*n)
		}
	}
	return values
}

func sizeOf(names resource.Sizes, values resource.Values) status.Size {
	number := func(name string) *int {
		if n, ok := values.Int(name); ok {
			return &n
		}
		return nil
	}
	return status.Size{Min: number(names.Min), Desired: number(names.Desired), Max: number(names.Max)}
}

// Text reads as "min 0, desired 2, max 4".
func Text(names resource.Sizes, sizes resource.Values) string {
	var parts []string
	for _, size := range [][2]string{{"min", names.Min}, {"desired", names.Desired}, {"max", names.Max}} {
		if n, ok := sizes.Int(size[1]); ok {
			parts = append(parts, fmt.Sprint(size[0], " ", n))
		}
	}
	return strings.Join(parts, ", ")
}

// Status gives a record's sizes for the status file, or nil if it has none or they are secret.
func Status(names resource.Sizes, r *state.Record) *status.Sizes {
	all := names.Names()
	if len(all) == 0 || areSecret(names, r) {
		return nil
	}
	current := r.Outputs.Only(all...).With(r.Sizing.Sent)
	if r.Sizing.Unscaled == nil || r.Sizing.Sent == nil { // No command holds it away from the spec's sizes.
		current = current.With(names.Fit(r.Sizes, current))
	}
	current = current.With(r.Sizing.Seen)
	sizes := &status.Sizes{Spec: sizeOf(names, r.Sizes), Current: sizeOf(names, current)}
	if unscaled := Net(names, r, current, false, nil).Unscaled; unscaled != nil {
		sizes.BeforeScaling = new(sizeOf(names, unscaled))
	}
	return sizes
}

func areSecret(names resource.Sizes, r *state.Record) bool {
	return slices.ContainsFunc(r.Secrets, func(name string) bool { return slices.Contains(names.Names(), name) })
}
