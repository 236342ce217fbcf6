package importer

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// omissions collects the paths of what a spec leaves out, by the reason.
type omissions struct {
	secret, unread, local []string
	undeclared            []string
	defaults              bool
	// others are whole sentences.
	others []string
}

func (o *omissions) add(sentence string) { addOnce(&o.others, sentence) }

// block copies what a spec can and need say of a live block.
func (o *omissions) block(fields []resource.Property, live resource.Values, prefix string) resource.Values {
	kept := resource.Values{}
	for i := range fields {
		p := &fields[i]
		switch value, path := live[p.Name], prefix+p.Name; {
		case p.Retired != "" || p.Has(resource.Placing):
		case p.Has(resource.Secret) || p.Item != nil && p.Item.Has(resource.Secret):
			addOnce(&o.secret, path)
		case p.Has(resource.Local):
			addOnce(&o.local, path)
		case p.Has(resource.Unread):
			addOnce(&o.unread, path)
		case value == nil:
		case p.Has(resource.Transient):
			o.add("Left out " + path + ": its items come and go. List those that the spec should keep there.")
		case reflect.DeepEqual(value, p.Default) && !p.Has(resource.Required):
			o.defaults = true
		default:
			kept[p.Name] = o.value(p, value, path)
		}
	}
	return kept
}

func (o *omissions) value(p *resource.Property, value any, path string) any {
	switch p.Type {
	case resource.ObjectType:
		return map[string]any(o.block(p.Fields, resource.AsValues(value), path+"."))
	case resource.ListType:
		live, _ := value.([]any)
		items := make([]any, len(live))
		for i, item := range live {
			items[i] = o.value(p.Item, item, path)
		}
		return items
	case resource.MapType:
		entries := map[string]any{}
		for key, item := range resource.AsValues(value) {
			entries[key] = o.value(p.Item, item, path)
		}
		return entries
	default:
		return value
	}
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// dropRepeats takes the properties that say nothing new, each with the one that says it.
func (o *omissions) dropRepeats(properties resource.Values, repeats map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(repeats)) {
		if properties.Has(name) {
			delete(properties, name)
			o.add("Left out " + name + ": it follows from " + repeats[name] + ".")
		}
	}
}

// dropRefused removes what a cloud reports but a spec may not say, such as both the id and the name of one thing.
func (o *omissions) dropRefused(d *resource.Declaration, properties resource.Values) {
	root := &resource.Property{Type: resource.ObjectType, Fields: d.Properties}
	fix := func(problem resource.Problem) bool {
		if problem.Warning || len(problem.Path) > 0 && problem.Path[0] == d.NameProperty {
			return false
		}
		depth := drop(root, map[string]any(properties), problem.Path)
		if depth > 0 {
			subject := strings.Join(problem.Path[depth:], ".")
			o.add("Left out " + strings.Join(problem.Path[:depth], ".") + ": " + cmp.Or(subject, "it") + " " + problem.Message + ".")
		}
		return depth > 0
	}
	for again := true; again; {
		again = slices.ContainsFunc(d.Check(properties), fix)
	}
}

// drop removes the deepest optional field on the path, and returns how many steps lead to it, or 0.
// It never removes one item of a list or map, as the rest would then differ from the cloud's.
func drop(p *resource.Property, value any, path []string) (depth int) {
	if len(path) == 0 {
		return 0
	}
	block := resource.AsValues(value)
	inner, next := p.Item, block[path[0]]
	if items, isList := value.([]any); isList {
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(items) {
			next = items[i]
		}
	}
	if p.Type == resource.ObjectType {
		inner = resource.Field(p.Fields, path[0])
	}
	if inner == nil || next == nil {
		return 0
	}
	if below := drop(inner, next, path[1:]); below > 0 {
		return below + 1
	}
	if p.Type != resource.ObjectType || inner.Has(resource.Required|resource.Placing) {
		return 0
	}
	delete(block, path[0])
	return 1
}

// dropDiffering removes what would plan as a change. A property that a spec omits is left alone.
func (o *omissions) dropDiffering(d *resource.Declaration, properties, live resource.Values) {
	for _, change := range d.Drift(properties, live) {
		if !d.Property(change.Name).Has(resource.Required) {
			delete(properties, change.Name)
			o.add("Left out " + change.Name + ": it cannot be written as the cloud has it.")
		}
	}
}

// notes say nothing of defaults, which one note covers for the whole spec.
func (o *omissions) notes() (notes []string) {
	list := func(why string, paths []string) {
		if len(paths) > 0 {
			notes = append(notes, "Left out, "+why+": "+strings.Join(paths, ", ")+".")
		}
	}
	list("as secret", o.secret)
	list("as they cannot be read back", o.unread)
	list("as they steer specdrop and the cloud does not hold them", o.local)
	list("as no property can express them, so that a replacement would lose them", o.undeclared)
	return append(notes, o.others...)
}
