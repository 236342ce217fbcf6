package resourcetest

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// coverage holds the uses of properties that no case has made yet.
type coverage map[use]bool

type use struct{ verb, path string }

func newCoverage(d *resource.Declaration, exempt []string) coverage {
	owed := coverage{}
	walk(d.Properties, "", func(path string, p *resource.Property) {
		if p.Retired == "" {
			owed[use{"set", path}] = true
		}
	})
	for i := range d.Properties {
		p := &d.Properties[i]
		if updatable(d, p) && len(p.Enum) != 1 && len(p.Samples) != 1 || removable(d, p) {
			owed[use{"change", p.Name}] = true
		}
		if removable(d, p) {
			owed[use{"remove", p.Name}] = true
		}
	}
	maps.DeleteFunc(owed, func(u use, _ bool) bool {
		return slices.ContainsFunc(exempt, func(path string) bool { return strings.HasPrefix(u.path+".", path+".") })
	})
	return owed
}

func updatable(d *resource.Declaration, p *resource.Property) bool {
	return p.Retired == "" && p.Name != d.NameProperty && !p.Contains(resource.Fixed|resource.Placing) && !p.Has(resource.Local)
}

func removable(d *resource.Declaration, p *resource.Property) bool {
	return updatable(d, p) && !p.Has(resource.Required)
}

// settle strikes off what the edit exercises, and reports whether that was anything.
func (c coverage) settle(d *resource.Declaration, e edit) bool {
	owed := len(c)
	for i := range d.Properties {
		p := &d.Properties[i]
		before, after := e.before[p.Name], e.after[p.Name]
		c.settleSet(p, p.Name, before)
		c.settleSet(p, p.Name, after)
		if after != nil && !reflect.DeepEqual(before, after) {
			delete(c, use{"change", p.Name})
		}
		if after == nil && before != nil && !isNothing(p, before) {
			delete(c, use{"remove", p.Name})
		}
	}
	return len(c) < owed
}

// isNothing is true of a value whose removal would show nothing.
func isNothing(p *resource.Property, value any) bool {
	return pruned(clone(value)) == nil || len(p.Enum) != 1 && reflect.DeepEqual(value, p.Default)
}

func (c coverage) settleSet(p *resource.Property, path string, value any) {
	if value == nil {
		return
	}
	delete(c, use{"set", path})
	for i := range p.Fields {
		field := &p.Fields[i]
		c.settleSet(field, path+"."+field.Name, resource.AsValues(value)[field.Name])
	}
	if p.Item != nil {
		items, _ := value.([]any)
		for _, item := range slices.Concat(items, slices.Collect(maps.Values(resource.AsValues(value)))) {
			c.settleSet(p.Item, path, item)
		}
	}
}

func (c coverage) String() string {
	var uses []string
	for u := range c {
		uses = append(uses, u.verb+" "+u.path)
	}
	slices.Sort(uses)
	return strings.Join(uses, ", ")
}

// walk visits every named property, at any depth, under its dotted path.
func walk(fields []resource.Property, prefix string, visit func(path string, p *resource.Property)) {
	for i := range fields {
		p := &fields[i]
		visit(prefix+p.Name, p)
		if p.Retired == "" {
			walk(innermost(p).Fields, prefix+p.Name+".", visit)
		}
	}
}

// innermost is the item of a list or map, or else the property itself.
func innermost(p *resource.Property) *resource.Property {
	for p.Item != nil {
		p = p.Item
	}
	return p
}
