package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// checkAcross runs the rules that look at several resources. They are spared a spec that has other faults, or unknown resources.
func (r *reader) checkAcross() {
	drafts := slices.DeleteFunc(slices.Clone(r.drafts), func(d *draft) bool { return d.Get != "" })
	if r.errors.count > 0 || r.expansion.incomplete || !slices.ContainsFunc(drafts, func(d *draft) bool { return len(d.declaration.SpecRules) > 0 }) {
		return
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return strings.Compare(a.key, b.key) })
	for i, declared := range linked(drafts) {
		d := drafts[i]
		restore := r.explain(d.use.note())
		for _, rule := range d.declaration.SpecRules {
			r.report(rule(declared), d.properties, named(d.key), d.at)
		}
		restore()
	}
}

// linker finds the resources that properties name.
type linker struct {
	byKey  map[string]*resource.Declared
	byName map[typedName][]*draft
}

// linked gives each draft as a resource.SpecRule sees it.
func linked(drafts []*draft) []*resource.Declared {
	all, l := make([]*resource.Declared, len(drafts)), linker{map[string]*resource.Declared{}, map[typedName][]*draft{}}
	for i, d := range drafts {
		all[i] = &resource.Declared{
			Key: d.key, Type: d.Type, Imported: d.Options.Import != "",
			Properties: resource.AsValues(d.properties.plain()), Links: map[string]*resource.Declared{}, Spec: all,
		}
		l.byKey[d.key] = all[i]
		if name := all[i].Properties.Text(d.declaration.NameProperty); name != "" {
			l.byName[typedName{d.Type, name}] = append(l.byName[typedName{d.Type, name}], d)
		}
	}
	for _, d := range drafts {
		l.link(d, d.properties, blockType(d.declaration), "", "")
	}
	return all
}

// link takes the type that the enclosing list names, if it names one.
func (l linker) link(from *draft, v *value, p *resource.Property, path, typeName string) {
	typeName = cmp.Or(p.RefersTo, p.Touches, typeName)
	switch {
	case v.kind == refKind:
		l.add(from, path, v.text)
	case v.kind == textKind && typeName != "":
		namesakes := slices.DeleteFunc(slices.Clone(l.byName[typedName{typeName, v.text}]), func(d *draft) bool { return l.apart(from, d) })
		if len(namesakes) == 1 {
			l.add(from, path, namesakes[0].key)
		}
	case v.isDeferred():
	case p.Type == resource.ObjectType:
		for _, f := range v.fields {
			l.link(from, f.value, resource.Field(p.Fields, f.key), path+"."+f.key, "")
		}
	case p.Type == resource.ListType:
		for i, item := range v.items {
			l.link(from, item, p.Item, path+"."+strconv.Itoa(i), typeName)
		}
	}
}

func (l linker) add(from *draft, path, key string) {
	user, used := l.byKey[from.key], l.byKey[key]
	if used == nil || used == user {
		return
	}
	user.Links[strings.TrimPrefix(path, ".")] = used
	if !slices.Contains(used.LinkedBy, user) {
		used.LinkedBy = append(used.LinkedBy, user)
	}
}

// apart reports whether two resources are known to live in different places, such as two regions.
func (l linker) apart(a, b *draft) bool {
	return slices.ContainsFunc(a.declaration.Properties, func(p resource.Property) bool {
		other := b.declaration.Property(p.Name)
		if !p.Has(resource.Placing) || other == nil || !other.Has(resource.Placing) {
			return false
		}
		here, there := l.byKey[a.key].Properties, l.byKey[b.key].Properties
		return resource.IsKnown(here[p.Name]) && resource.IsKnown(there[p.Name]) && here.Text(p.Name) != there.Text(p.Name)
	})
}
