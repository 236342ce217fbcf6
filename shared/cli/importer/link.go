package importer

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// reference is a value such as ${template.id}.
type reference struct{ key, attribute string }

func (r reference) String() string { return "${" + r.key + "." + r.attribute + "}" }

// link puts a reference in place of each text that names another entry.
func (e *entry) link(entries []*entry) {
	var replacements []func() // A mention reads the texts beside it, so none is replaced until all are known.
	for _, m := range mentionsIn(e.kind, e.properties) {
		i := slices.IndexFunc(entries, func(other *entry) bool { return other != e && other.attributeFor(m) != "" })
		if i < 0 {
			continue
		}
		target := entries[i]
		e.needs = append(e.needs, target.key)
		if named := (reference{target.key, target.attributeFor(m)}); e.linkVersion(m, target, named) {
			replacements = append(replacements, func() { m.replace(named) })
		}
	}
	for _, replace := range replacements {
		replace()
	}
}

// linkVersion deals with a version that stands beside a mention, and reports whether the mention may become a reference.
func (e *entry) linkVersion(m mention, target *entry, named reference) bool {
	i := slices.IndexFunc(m.fields, func(p resource.Property) bool { return p.Follows != nil })
	if i < 0 {
		return true
	}
	field := m.fields[i]
	latest := reference{target.key, field.Follows.Output}
	switch version := m.block.Text(field.Name); version {
	case target.live.Outputs.Text(latest.attribute):
		m.block[field.Name] = latest
	case field.Follows.Text: // With a reference, the spec would turn it into a number, which is a change.
		e.left.add(fmt.Sprintf("The cloud follows %s by itself, so a new version of %s starts no roll. For that, write %s: %s, which is one update.",
			version, target.key, m.property.Name, named))
		return false
	default:
		e.left.add(fmt.Sprintf("It stays on version %s of %s, whose properties here are those of its latest, %s. To follow that, write %s: %s.",
			version, target.key, target.live.Outputs.Text(latest.attribute), field.Name, latest))
	}
	return true
}
