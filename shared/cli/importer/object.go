package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// object is a live object, with the texts by which it names others.
type object struct {
	kind     resource.Kind
	where    whereabouts
	live     resource.Live
	mentions []mention
	// exact is set if it was read by itself. A list may leave properties out.
	exact bool
}

func newObject(kind resource.Kind, where whereabouts, live resource.Live) *object {
	return &object{kind: kind, where: where, live: live, mentions: mentionsIn(kind, live.Properties.With(where.properties))}
}

type identity struct{ typeName, parent, id string }

func (o *object) identity() identity {
	return identity{o.declaration().Type, o.where.Parent, o.live.ID}
}

func (o *object) declaration() *resource.Declaration { return o.kind.Declaration() }

func (o *object) String() string {
	return fmt.Sprintf("%s %q", typeName(o.declaration()), cmp.Or(o.live.Name, o.live.ID))
}

// typeName is the end of the token, such as "AutoScalingGroup".
func typeName(d *resource.Declaration) string { return d.Type[strings.LastIndex(d.Type, ":")+1:] }

func (o *object) isFleet() bool {
	_, fleet := o.kind.(resource.Fleet)
	return fleet
}

// isCore is true of a fleet, and of a part of another object. Whatever names one of those belongs with it.
func (o *object) isCore() bool { return o.isFleet() || o.where.Parent != "" }

func (o *object) names(other *object) bool {
	return o.identity() != other.identity() && slices.ContainsFunc(o.mentions, func(m mention) bool { return other.attributeFor(m) != "" })
}

// attributeFor gives the attribute of the object that a mention holds, or "" if that is not about this object.
func (o *object) attributeFor(m mention) string {
	d := o.declaration()
	if parent := m.parentAs(d); m.Type != d.Type || parent != "" && parent != o.where.Parent {
		return ""
	}
	if m.Split != nil || strings.HasPrefix(m.text, "arn:") { // An output says more than "id" does.
		for _, output := range d.Outputs {
			if o.live.Outputs.Text(output.Name) == m.text && !output.Has(resource.Volatile) {
				return output.Name
			}
		}
	}
	switch {
	case m.Split != nil:
		return ""
	case m.text == o.live.ID && (m.ByID || o.isFleet()): // A fleet's id follows it through a blue/green deployment.
		return "id"
	case m.text == o.live.Name && !m.ByID:
		return d.NameProperty
	}
	return ""
}

func guideOf(kind resource.Kind) resource.ImportGuide {
	if guided, ok := kind.(resource.Guided); ok {
		return guided.ImportGuide()
	}
	return resource.ImportGuide{}
}

// slot is a text among an object's properties.
type slot struct {
	text string
	// path is dotted, without indexes or a map's keys. property is the innermost that has a name: a list, and not its item.
	path     string
	property *resource.Property
	// block holds the property, and fields declare that block.
	block  resource.Values
	fields []resource.Property
	// replace puts something else in the text's place.
	replace func(any)
}

func pathEnds(path, end string) bool { return strings.HasSuffix("."+path, "."+end) }

func slotsIn(fields []resource.Property, block resource.Values, prefix string) (slots []slot) {
	for i := range fields {
		p := &fields[i]
		at := slot{path: prefix + p.Name, property: p, block: block, fields: fields, replace: func(with any) { block[p.Name] = with }}
		slots = append(slots, at.within(p, block[p.Name])...)
	}
	return slots
}

func (s slot) within(p *resource.Property, value any) (slots []slot) {
	switch v := value.(type) {
	case string:
		if s.text = v; p.Type == resource.StringType && v != "" {
			return []slot{s}
		}
	case []any:
		for i := 0; i < len(v) && p.Item != nil; i++ {
			s.replace = func(with any) { v[i] = with }
			slots = append(slots, s.within(p.Item, v[i])...)
		}
	case map[string]any:
		if p.Item == nil {
			return slotsIn(p.Fields, v, s.path+".")
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.replace = func(with any) { v[key] = with }
			slots = append(slots, s.within(p.Item, v[key])...)
		}
	}
	return slots
}

// mention is a slot whose text may name another object.
type mention struct {
	slot
	resource.Link
}

func mentionsIn(kind resource.Kind, properties resource.Values) (mentions []mention) {
	guide := guideOf(kind)
	for _, s := range slotsIn(kind.Declaration().Properties, properties, "") {
		for _, link := range linksAt(guide, s.path, s.property) {
			if fits(s.block, link.Beside) {
				mentions = append(mentions, mention{s, link})
			}
		}
	}
	return mentions
}

func fits(block resource.Values, texts map[string]string) bool {
	for field, text := range texts {
		if block.Text(field) != text {
			return false
		}
	}
	return true
}

// linksAt gives what the guide and the declaration say of a property.
func linksAt(guide resource.ImportGuide, path string, p *resource.Property) (links []resource.Link) {
	for _, link := range guide.Links {
		if pathEnds(path, link.Path) {
			links = append(links, link)
		}
	}
	item := cmp.Or(p.Item, p)
	if target := cmp.Or(p.RefersTo, p.Touches, item.RefersTo, item.Touches); target != "" && len(links) == 0 {
		links = append(links, resource.Link{Type: target, ByID: p.Has(resource.HoldsID) || item.Has(resource.HoldsID)})
	}
	return links
}

// parentAs gives the parent of the object that is mentioned, if it is declared as d and the mention says.
func (m mention) parentAs(d *resource.Declaration) string {
	if m.Split != nil {
		parent, _ := m.Split(m.text)
		return parent
	}
	for _, field := range m.fields {
		if field.RefersTo != "" && field.RefersTo == d.ParentType() {
			return m.block.Text(field.Name)
		}
	}
	return ""
}

// mayName reports whether an object of a kind can be seen to mention one of a type, other than as its parent.
func mayName(kind resource.Kind, typeName string) bool {
	guide := guideOf(kind)
	var within func(fields []resource.Property, prefix string) bool
	within = func(fields []resource.Property, prefix string) bool {
		return slices.ContainsFunc(fields, func(p resource.Property) bool {
			if p.Has(resource.Unread | resource.Local) {
				return false
			}
			return slices.ContainsFunc(linksAt(guide, prefix+p.Name, &p), func(link resource.Link) bool { return link.Type == typeName }) ||
				within(cmp.Or(p.Item, &p).Fields, prefix+p.Name+".")
		})
	}
	return kind.Declaration().ParentType() != typeName && within(kind.Declaration().Properties, "")
}
