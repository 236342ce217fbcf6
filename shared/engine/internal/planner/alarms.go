package planner

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// existingAlarms leaves out of a rollout's alarms those that the spec has yet to make. Reading one would fail as a misspelt name does.
func (p *Planner) existingAlarms(s *spec.Spec, names []string) []string {
	if len(names) == 0 {
		return names
	}
	own := s.OwnAlarms(p.client.Kinds)
	return list.Filter(names, func(name string) bool {
		key, isOwn := own[name]
		return !isOwn || slices.ContainsFunc(p.stored.Records(), func(r *state.Record) bool {
			appearing := r.Operation != nil && r.Operation.Verb == resource.Creating
			return r.Type == s.Resources[key].Type && r.ID == name && !appearing
		})
	})
}

// alarmWarnings name the alarms that cannot watch the entry's roll, because they are made after it.
func (e Entry) alarmWarnings(catalog *resource.Catalog) (found []string) {
	named := e.spec.Resources[e.Key].Options.Rollout.Alarms
	if !e.Update.WillRoll || len(named) == len(e.Options.Alarms) {
		return nil
	}
	own, awaited := e.spec.OwnAlarms(catalog), e.spec.AwaitedAlarms(catalog)[e.Key]
	for _, name := range named {
		if !slices.Contains(e.Options.Alarms, name) && !slices.Contains(awaited, own[name]) {
			found = append(found, fmt.Sprintf("%s: the alarm %q needs this resource, so it is made after the roll and does not watch it: add it in a drop of its own", e.Key, name))
		}
	}
	return found
}
