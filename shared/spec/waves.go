package spec

import (
	"bytes"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// Awaits gives, by key, the resources that dependsOn lists. A resource waits for those to be healthy, but
// for what its properties name only to exist. The normal form has both in one list, and notes only the overlap.
func (s *Spec) Awaits(catalog *resource.Catalog) map[string][]string {
	var drafts []*draft
	for key, res := range s.Resources {
		if kind, known := catalog.Kind(res.Type); known && res.properties != nil {
			drafts = append(drafts, &draft{Resource: Resource{Type: res.Type, Options: res.Options, properties: res.properties}, key: key, declaration: kind.Declaration()})
		}
	}
	owners, named := ownersOfNames(drafts), map[string]map[string]bool{}
	for _, d := range drafts {
		d.findNeeds(owners)
		named[d.key] = targetsOf(d.needs)
	}
	awaits := map[string][]string{}
	for key, res := range s.Resources {
		for _, dependency := range res.DependsOn {
			if !named[key][dependency] || slices.Contains(res.alsoAwaits, dependency) {
				awaits[key] = append(awaits[key], dependency)
			}
		}
	}
	return awaits
}

func targetsOf(edges []edge) map[string]bool {
	targets := make(map[string]bool, len(edges))
	for _, e := range edges {
		targets[e.to] = true
	}
	return targets
}

// common gives the sorted keys that both lists lead to.
func common(listed, named []edge) []string {
	if len(listed) == 0 {
		return nil
	}
	both, isNamed := targetsOf(listed), targetsOf(named)
	maps.DeleteFunc(both, func(key string, _ bool) bool { return !isNamed[key] })
	return slices.Sorted(maps.Keys(both))
}

// MarshalWithoutOverlap gives the normal form that the first release made of the spec, which did not note
// where dependsOn and the properties overlap. It is nil if that is the same as what Marshal gives.
func (s *Spec) MarshalWithoutOverlap() ([]byte, error) {
	overlaps := func(res *Resource) bool { return len(res.alsoAwaits) > 0 }
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), overlaps) {
		return nil, nil
	}
	form := s.normalForm(reveal)
	for key, res := range form.Resources {
		res.AlsoAwaits = nil
		form.Resources[key] = res
	}
	return encodeJSON(form, "")
}

// ChangedBy gives the keys of the resources that another spec removes or gives other properties, itself or through a reference.
func (s *Spec) ChangedBy(other *Spec) map[string]bool {
	verdicts := map[string]bool{}
	var changed func(key string) bool
	changed = func(key string) bool {
		if verdict, known := verdicts[key]; known {
			return verdict
		}
		was, is := s.Resources[key], other.Resources[key]
		verdict := is == nil || was.Type != is.Type || was.Get != is.Get ||
			!bytes.Equal(reveal.encodeEntries(was.properties), reveal.encodeEntries(is.properties))
		if !verdict && was.properties != nil {
			referencesIn(was.properties, func(ref *value) { verdict = verdict || changed(ref.text) })
		}
		verdicts[key] = verdict
		return verdict
	}
	for key := range s.Resources {
		changed(key)
	}
	return verdicts
}
