package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	errTooManyResources = fmt.Errorf("the spec has more than %d resources once components and forEach are expanded", MaxResources)
	errTooManyNames     = errors.New("the spec has more than 20,000 config values, variables, inputs and uses of components once those are expanded")
)

// expansion turns the entries of `resources` into the resources that they stand for: none, one,
// the members of a forEach, or the children of a component. Nothing of it is left in the normal form.
type expansion struct {
	r *reader
	// keys are those of the resources so far. Each entry's are next to each other.
	keys   []string
	claims map[string]claim
	// names counts toward maxNames.
	names int
	// commanding are the uses of components that have schedules or triggers.
	commanding []*namespace
	// probing is set while a body is read for its faults alone, because it is not known whether or how often it counts.
	probing bool
	// incomplete says that some resources are not known, and leftOut that some were disabled.
	incomplete, leftOut bool
	// cyclic says that a cycle of names has been reported.
	cyclic bool
}

// claim is where the resource with some key is written.
type claim struct {
	at  position
	use *use
}

// member is one resource, or one use of a component, that an entry stands for.
type member struct {
	// key is complete, with the keys of the uses around it. own is its last part.
	key, own string
	// entry is the key as it is written.
	entry string
	at    position
	body  *value
	// use is the one that it lies in, or nil.
	use *use
}

// entry reads one entry of `resources`, and returns the value of a reference to it.
func (x *expansion) entry(f field) *value {
	r := x.r
	in := r.namespace.use
	m := member{key: in.childKey(f.key), own: f.key, entry: f.key, at: f.at, use: in}
	m.body = r.section(f.value, named(m.key), resourceKeys)
	build := x.builder(m.body.get("type"), named(m.key))
	forEach := m.body.get("forEach")
	if forEach == nil {
		return x.ifEnabled(m, build)
	}
	items, known := x.items(r.evaluate(forEach), named(m.key).key("forEach"))
	defer func(names *namespace) { names.each = nil }(r.namespace)
	if !known || x.probing {
		r.namespace.each = newUnknown(f.at)
		return x.probe(func() { x.ifEnabled(m, build) }, f.at)
	}
	first := len(x.keys)
	x.leftOut = x.leftOut || len(items) == 0
	var members []field
	disabled := map[string]*value{}
	for _, item := range items {
		if !r.afford(madeWeight, item.at) {
			break
		}
		r.namespace.each = newMap([]field{{"key", item.at, newText(item.key, item.at)}, {"value", item.at, item.value}}, item.at)
		one := m
		one.key, one.own = m.key+"-"+item.key, m.own+"-"+item.key
		if v := x.ifEnabled(one, build); v.kind != nullKind || v.link.stack != nil {
			members = append(members, field{item.key, item.at, v})
		} else {
			disabled[item.key] = v
		}
	}
	group := asGroup(newMap(members, f.at), x.keys[first:])
	group.link.disabled = disabled
	return r.bounded(group)
}

// items gives the keys and values of a forEach. They are not known after a fault, or for want of a look-up.
func (x *expansion) items(v *value, name *trail) (items []field, known bool) {
	r := x.r
	switch count := len(v.items) + len(v.fields); {
	case v.kind == nullKind && v.has(someAbsent):
		r.present(v)
		return nil, false
	case v.kind == mapKind && !v.secret:
		items = v.fields
	case v.kind == unknownKind || !r.isPublic(v, name) || v.isDeferred():
		return nil, false
	case v.kind != listKind:
		r.reject(v, "%s must be a map or a list of text, not %s", name, kindWords[v.kind])
		return nil, false
	case count > MaxResources:
		items = make([]field, count)
	default:
		if items, known = x.listed(v, name); !known {
			return nil, false
		}
	}
	if len(items) > MaxResources {
		r.reject(v, "%s has %d members, and at most %d are allowed", name, len(items), MaxResources)
		return nil, false
	}
	if slices.ContainsFunc(items, func(item field) bool { return item.key == "" }) {
		r.reject(v, "%s has an empty key", name)
		return nil, false
	}
	return items, true
}

// listed makes each item of a list both a key and a value.
func (x *expansion) listed(list *value, name *trail) (items []field, known bool) {
	texts, seen := x.r.setting(list, textListType, name), map[string]bool{}
	if texts.has(someUnknown) {
		return nil, false
	}
	for i, text := range texts.items {
		if seen[text.text] {
			x.r.reject(list, "%s has %s twice", name, quoted(text.text))
			return nil, false
		}
		seen[text.text], items = true, append(items, field{text.text, text.at, list.items[i]})
	}
	return items, true
}

func (x *expansion) ifEnabled(m member, build func(member) *value) *value {
	r := x.r
	if written := m.body.get("enabled"); written != nil {
		switch enabled := r.setting(r.evaluate(written), boolType, named(m.key).key("enabled")); {
		case enabled.kind == unknownKind:
			return x.probe(func() { build(m) }, m.at)
		case enabled.text == "false":
			x.leftOut = true
			return newAbsent(&link{absence: fmt.Sprintf("%s is not enabled, so nothing can be taken from it", named(m.key))}, m.at)
		}
	}
	if !r.checkKey(m.key, m.at, "a resource's key", maxKeyBytes) && m.use != nil { // This also bounds how deep components nest.
		x.incomplete = true
		return newUnknown(m.at)
	}
	return build(m)
}

func (x *expansion) probe(read func(), at position) *value {
	was := x.probing
	x.probing, x.incomplete = true, true
	read()
	x.probing = was
	return newUnknown(at)
}

// builder gives the way to read the members of an entry with that type.
func (x *expansion) builder(written *value, name *trail) func(member) *value {
	r, file := x.r, x.r.namespace.file
	token := r.setting(written, textType, name.key("type"))
	if kind, known := r.catalog.Kind(token.text); known {
		return func(m member) *value { return r.resource(m, kind.Declaration()) }
	}
	if strings.EqualFold(token.text, StackReferenceType) {
		return r.references.read
	}
	c := file.own(token)
	pkg, bare, isComponent := splitToken(token.text)
	entry, foreign := file.packageOf(token)
	switch {
	case token.kind == unknownKind:
		return func(m member) *value { return r.resource(m, nil) }
	case c != nil:
	case foreign:
		if library := r.packages.named(file, entry); library != nil {
			if c = library.components[bare]; c == nil {
				r.fail(token.at, "the library %s has no component %s%s", quoted(library.name), quoted(bare), suggestion{bare, library.componentNames})
			}
		}
	case isComponent && file.components[bare] != nil:
		r.fail(token.at, "unknown type %s: a component of the same file is just %s", quoted(token.text), quoted(bare))
	case isComponent && pkg == "" && len(file.components) > 0:
		r.fail(token.at, "this file has no component %s%s", quoted(bare), suggestion{bare, file.componentNames})
	case isComponent && strings.Contains(token.text, ":index:"):
		r.fail(token.at, "unknown type %s: packages has no %s%s", quoted(token.text), quoted(pkg), suggestion{pkg, file.packages.keys})
	default:
		r.fail(token.at, "unknown type %s%s", quoted(token.text), suggestion{foldToken(token.text), func() []string {
			return append(convertAll(r.catalog.Declarations(), func(d *resource.Declaration) string { return d.Type }), StackReferenceType)
		}})
		return func(m member) *value { return r.resource(m, nil) }
	}
	if c == nil || c.includesItself {
		x.incomplete = true
		return func(m member) *value { return newUnknown(m.at) }
	}
	return func(m member) *value { return x.instantiate(c, m) }
}

// claim takes a resource's key, and reports whether the resource counts.
func (x *expansion) claim(m member) bool {
	other, taken := x.claims[m.key]
	switch {
	case x.probing:
		return false
	case taken:
		x.r.fail(m.at, "two resources get the key %s: this one, and the one at %s%s", quoted(m.key), other.at, other.use.whose())
		return false
	case len(x.keys) == MaxResources:
		x.r.halt(m.at, errTooManyResources)
		return false
	}
	x.keys, x.claims[m.key] = append(x.keys, m.key), claim{m.at, m.use}
	return true
}

// logicalName is what stands for a member in derived cloud names.
func (x *expansion) logicalName(m member) string {
	r := x.r
	written := r.setting(r.evaluated(m.body.get("name")), textType, named(m.key).key("name"))
	name := m.use.childName(cmp.Or(written.text, m.own))
	if written.kind == textKind && r.checkKey(written.text, written.at, "a resource's name", maxKeyBytes) && m.use != nil {
		r.checkKey(name, written.at, "a resource's name", maxKeyBytes)
	}
	return name
}

// asGroup lets dependsOn take a newly built value for the resources with these keys.
func asGroup(v *value, keys []string) *value {
	v.link = &link{group: true, members: slices.Clip(keys)}
	return v
}

// newAbsent stands for what is not there to be read. Outputs leave it out, dependsOn passes over it, and present refuses it.
func newAbsent(why *link, at position) *value {
	v := newScalar(nullKind, "", at)
	v.contains, v.link, why.group = someAbsent, why, true
	return v
}

// present refuses a value that takes from something absent. It takes nil too.
func (e *evaluator) present(v *value) *value {
	if v == nil || !v.has(someAbsent) {
		return v
	}
	if v.kind == nullKind {
		return e.fail(v.at, "%s", v.link.absence)
	}
	if !e.afford(v.size, v.at) {
		return newUnknown(v.at)
	}
	return v.rebuilt(e.present)
}
