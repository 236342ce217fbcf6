package planner

import (
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// Checks gives the resource's checks, with what their dimensions take from other resources and from its own object.
func (d *Desired) Checks() []resource.Check {
	checks, _ := d.spec.ResolveChecks(d.Key, func(key string) (resource.Values, bool) { // A check with a fault says so itself.
		switch {
		case key != d.Key:
			return d.lookup(key)
		case d.Exists():
			return d.Exposed(d.Record.ID, d.Record.Outputs), true
		}
		return nil, false
	})
	return checks
}

// RefuseUnlistedFunctions blocks a plan whose checks name a function that the operator does not list.
func (p *Planner) RefuseUnlistedFunctions(plan *Plan, s *spec.Spec) {
	for _, key := range Order(s) {
		for _, c := range s.Resources[key].Options.Rollout.Checks {
			if c.Function == "" {
				continue
			}
			if err := p.scope.own.CheckFunction(c.Function); err != nil {
				plan.Block(key, err)
			}
		}
	}
}
