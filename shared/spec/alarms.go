package spec

import (
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/resource"
)

// OwnAlarms gives the key of each alarm that the spec makes, by its name. It leaves out
// an alarm that exists without the spec, and one whose name is not known as the spec is read.
func (s *Spec) OwnAlarms(catalog *resource.Catalog) map[string]string {
	keys := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		res := s.Resources[key]
		kind, known := catalog.Kind(res.Type)
		if !known || !kind.Declaration().IsAlarm || res.Get != "" || res.Options.Import != "" {
			continue
		}
		if name := res.properties.get(kind.Declaration().NameProperty); name != nil && name.kind == textKind {
			keys[name.text] = key
		}
	}
	return keys
}

// AwaitedAlarms gives, by key, the spec's own alarms that are applied before a resource whose rollout
// names them. An alarm that needs the resource, as one on a fleet's own metric does, has to come after it.
func (s *Spec) AwaitedAlarms(catalog *resource.Catalog) map[string][]string {
	own, awaited := s.OwnAlarms(catalog), map[string][]string{}
	needs := func(key string) []string { return slices.Concat(s.Resources[key].DependsOn, awaited[key]) }
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		for _, name := range s.Resources[key].Options.Rollout.Alarms {
			if alarm, isOwn := own[name]; isOwn && !slices.Contains(order.ByDependency([]string{alarm}, needs, nil), key) {
				awaited[key] = append(awaited[key], alarm)
			}
		}
	}
	return awaited
}
