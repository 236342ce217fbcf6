package spec

import (
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/resource"
)

// link is what can be told about a deferred value while the spec is read.
type link struct {
	shape *resource.Property
	// written is what the other resource sets at that place, or nil.
	written *value
	// unowned is set inside a resource that is only read.
	unowned bool

	// group is set for a value that is not deferred, but that dependsOn takes for the resources in members.
	group   bool
	members []string
	// disabled has, by key, the members of a forEach that are not enabled.
	disabled map[string]*value
	// absence is the fault in taking from something absent, and stack is set if that is a stack reference.
	absence string
	stack   *stack
}

// newResourceRef is the value of ${key}.
func newResourceRef(key string, to *link) *value {
	ref := newDeferred(refKind, key, nil, to.written.at)
	ref.link = to
	return ref
}

// readableType has everything that a reference may name in a resource.
func readableType(d *resource.Declaration) *resource.Property {
	id := []resource.Property{resource.String("id", d.IDHelp)}
	return &resource.Property{Type: resource.ObjectType, Fields: slices.Concat(id, d.Properties, d.Outputs)}
}

func stepName(name *trail, step *value) *trail {
	if index, err := strconv.Atoi(step.text); err == nil && step.kind == numberKind {
		return name.item(index)
	}
	return name.key(step.text)
}

func pathName(path []*value) *trail {
	name := subject("")
	for _, step := range path {
		name = stepName(name, step)
	}
	return name
}

// follow gives the value of a ${...}.
func (r *reader) follow(path []*value, at position) *value {
	first := path[0].text
	v, name := r.valueOf(first, at), named(first)
	for steps := path[1:]; len(steps) > 0; {
		taken := 1
		if v.link != nil && v.link.stack != nil {
			v, taken = v.link.stack.follow(steps, name, at)
		} else {
			v = r.step(v, steps[0], name, at)
		}
		for _, step := range steps[:taken] {
			name = stepName(name, step)
		}
		steps = steps[taken:]
	}
	return v.usedAt(at)
}

// valueOf gives the value of the first name in a ${...}.
func (r *reader) valueOf(name string, at position) *value {
	if name == messageName && r.inTrigger {
		return newMessage(at)
	}
	switch s := r.namespace.find(name); {
	case s == nil:
	case s.result != nil:
		return s.result
	case r.expansion.cyclic: // It is in a cycle, which is reported.
		return newUnknown(at)
	default:
		return r.fail(at, "%s cannot be read here, as it depends on this", named(name))
	}
	if builtin := r.builtins.lookUp(name, at); builtin != nil {
		return builtin
	}
	switch {
	case name == messageName && !r.inSecret:
		return r.fail(at, "${message...} has a value only inside a trigger; %s", escapeHint)
	case name == "pulumi":
		return r.fail(at, "${pulumi...} is not supported: use a config value")
	case r.inSecret:
		return r.fail(at, "a ${...} in this secret names no config value, variable or resource; %s", escapeHint)
	case name == eachName:
		return r.fail(at, "${each...} has a value only inside an entry with forEach; %s", escapeHint)
	case r.namespace.use == nil:
		return r.fail(at, "no config value, variable or resource is called %s%s; %s", quoted(name), suggestion{name, r.namespace.names}, escapeHint)
	case r.symbols[name] != nil:
		return r.fail(at, "a component cannot see the spec's %s: pass it as an input", quoted(name))
	}
	return r.fail(at, "no input, variable or resource is called %s%s; %s", quoted(name), suggestion{name, r.namespace.names}, escapeHint)
}

// step goes into a value by a key or an index.
func (r *reader) step(v, step *value, name *trail, at position) *value {
	wanted := mapKind
	if step.kind == numberKind {
		wanted = listKind
	}
	switch {
	case v.kind == unknownKind, v.kind == nullKind && v.has(someAbsent):
		return v
	case v.isDeferred():
		return r.stepDeferred(v, step, wanted, name, at)
	case v.kind != wanted:
		return r.fail(at, "%s must be %s, not %s", name, kindWords[wanted], kindWords[v.kind])
	}
	child := v.child(step)
	switch {
	case child != nil:
		return child
	case v.link != nil && v.link.disabled[step.text] != nil:
		return v.link.disabled[step.text]
	case wanted == listKind:
		return r.fail(at, "%s has only %d item(s), counted from 0", name, len(v.items))
	case v.secret:
		return r.fail(at, "%s has no key %s", name, quoted(step.text))
	}
	return r.fail(at, "%s has no key %s%s", name, quoted(step.text), suggestion{step.text, v.keys})
}

func (r *reader) stepDeferred(v, step *value, wanted kind, name *trail, at position) *value {
	shape := v.link.shape
	switch {
	case shape.Type == resource.JSONType:
	case formOf(shape.Type) != wanted:
		return r.fail(at, "%s must be %s, not %s", name, kindWords[wanted], typeWords[shape.Type])
	case v.kind == callKind:
		return r.apply(selectFunction, []*value{step, v}, at)
	case shape.Type != resource.ObjectType:
		shape = shape.Item
	default:
		declared := resource.Field(shape.Fields, step.text)
		if declared == nil || declared.Retired != "" {
			return r.fail(at, "%s has no property %s%s", name, quoted(step.text), suggestProperty(step.text, shape.Fields))
		}
		if v.link.unowned && declared.Has(resource.Secret) {
			return r.fail(at, "%s is secret, and get reads no secrets", name.key(step.text))
		}
		shape, step = declared, newText(declared.Name, at)
	}
	return r.bounded(extendRef(v, step, shape, at))
}

// extendRef takes the secrecy and the size of what the longer reference leads to.
func extendRef(v, step *value, shape *resource.Property, at position) *value {
	ref := newDeferred(v.kind, v.text, append(slices.Clip(v.items), step), at)
	ref.depth += int32(len(ref.items))
	written := v.link.written
	if written != nil && !written.isDeferred() {
		written = written.child(step)
	}
	ref.link = &link{shape: shape, written: written, unowned: v.link.unowned}
	if written != nil {
		ref.size = max(ref.size, written.size)
		ref.contains |= written.contains & (someSecret | someInline | withheld)
	}
	if shape.Contains(resource.Secret) {
		ref.contains |= someSecret
	}
	return ref.secretIf(v.secret || shape.Has(resource.Secret))
}

// referencesIn visits every reference to a resource in an evaluated value.
func referencesIn(v *value, visit func(ref *value)) {
	switch {
	case v.kind == refKind:
		visit(v)
	case v.has(someDeferred):
		for part := range v.parts() {
			referencesIn(part, visit)
		}
	}
}
