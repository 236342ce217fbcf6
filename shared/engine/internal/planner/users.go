package planner

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// mostUsersNamed keeps a warning short enough to be shown whole.
const mostUsersNamed = 10

// addOutputs compares the outputs that the plan leads to with the present ones. A new value is given
// only if it comes from no resource, so nothing that a cloud holds shows here before a status has it.
func (p *Plan) addOutputs(s *spec.Spec, present resource.Values, expected expectations) {
	// An output that cannot be worked out is not known. Applying the revision reports why.
	foreseen, _ := s.ResolveOutputs(expected.lookup)
	written, _ := s.ResolveOutputs(expectations{}.lookup)
	planned := &status.PlannedOutputs{Values: resource.Values{}}
	for _, name := range s.OutputNames() {
		was, had := present[name]
		is, isKnown := foreseen[name]
		if had && (isKnown && reflect.DeepEqual(was, is) || !isKnown && was == spec.Mask) {
			planned.Values[name] = was
			continue
		}
		p.changedOutputs = append(p.changedOutputs, name)
		if value, isWritten := written[name]; isWritten {
			planned.Values[name] = value
		} else {
			planned.Unknown = append(planned.Unknown, name)
		}
	}
	if len(p.changedOutputs) > 0 || len(planned.Values) < len(present) {
		p.Outputs = planned
	}
}

// WarnOfUsers names the specs whose stack references the plan would leave waiting, by deleting the spec or an output,
// and those that it would give a revision, by changing one.
func (p *Planner) WarnOfUsers(ctx context.Context, plan *Plan, s *spec.Spec, deletesSpec bool) error {
	kept := s.OutputNames()
	removed := list.Filter(slices.Sorted(maps.Keys(p.stored.Head.Outputs)), func(name string) bool { return !slices.Contains(kept, name) })
	if !deletesSpec && len(removed)+len(plan.changedOutputs) == 0 {
		return nil
	}
	if err := p.readListeners(ctx); err != nil {
		return err
	}
	var users []string
	byOutput := map[string][]string{}
	for _, name := range list.Filter(p.owners.listeners, p.scope.includes) {
		head, err := p.owners.store.ReadHead(ctx, name)
		if err != nil {
			return err
		}
		outputs, refers := head.Links.Uses[p.stored.Name]
		if refers {
			users = append(users, name)
		}
		for _, output := range outputs {
			byOutput[output] = append(byOutput[output], name)
		}
	}
	warn := func(what string, users []string) {
		if len(users) > 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s is used by %s, whose next revision would wait for it", what, quoteSome(users)))
		}
	}
	if deletesSpec {
		warn("the spec", users)
		return nil
	}
	for _, output := range removed {
		warn(fmt.Sprintf("the output %.100q is removed, but", output), byOutput[output])
	}
	for _, output := range plan.changedOutputs {
		if users := byOutput[output]; len(users) > 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the output %.100q may change, which would make a revision of %s", output, quoteSome(users)))
		}
	}
	return nil
}

func (p *Planner) readListeners(ctx context.Context) error {
	if p.owners.listeners != nil {
		return nil
	}
	names, err := p.owners.store.Listeners(ctx, state.OutputsSubject(p.stored.Name))
	if err == nil {
		p.owners.listeners = append([]string{}, names...)
	}
	return err
}

func quoteSome(names []string) string {
	var quoted []string
	for _, name := range list.First(names, mostUsersNamed) {
		quoted = append(quoted, strconv.Quote(name))
	}
	if more := len(names) - len(quoted); more > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(quoted, ", ")
}

// includes reports whether another spec is in this one's scope.
func (c scopeCheck) includes(name string) bool { return c.all.Of(name).Prefix == c.own.Prefix }
