package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// mostUsersNamed keeps a warning short enough to be shown whole.
const mostUsersNamed = 10

// WarnOfUsers names the specs whose stack references the plan would leave waiting, by deleting the spec or an output.
func (p *Planner) WarnOfUsers(ctx context.Context, plan *Plan, s *spec.Spec, deletesSpec bool) error {
	kept := s.OutputNames()
	removed := list.Filter(slices.Sorted(maps.Keys(p.stored.Head.Outputs)), func(name string) bool { return !slices.Contains(kept, name) })
	if !deletesSpec && len(removed) == 0 {
		return nil
	}
	listeners, err := p.owners.store.Listeners(ctx, state.OutputsSubject(p.stored.Name))
	if err != nil {
		return err
	}
	var users []string
	byOutput := map[string][]string{}
	for _, name := range list.Filter(listeners, p.scope.includes) {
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
	return nil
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
