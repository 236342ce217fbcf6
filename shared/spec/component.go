package spec

import (
	"cmp"
	"fmt"
	"slices"
)

// useOptions are those that a use of a component takes. They hold for each resource in it.
var useOptions = []string{"dependsOn", "protect", "retainOnDelete"}

// use is one use of a component. Its methods take nil for the spec itself.
type use struct {
	component *component
	// key starts the keys of its children, and name their logical names.
	key, name string
	at        position
	outer     *use
	// needs, protect and retainOnDelete come from its options, and from those of the uses around it.
	needs                   []edge
	protect, retainOnDelete bool
	// keys are those of the resources in it, once it has been read.
	keys []string
}

func (u *use) childKey(own string) string {
	if u == nil {
		return own
	}
	return u.key + "-" + own
}

func (u *use) childName(own string) string {
	if u == nil {
		return own
	}
	return u.name + "-" + own
}

// note names the use beside a fault in the definition. Of nested uses it names the nearest, and the spec's own.
func (u *use) note() note {
	if u == nil || u.at == u.component.at {
		return nil
	}
	return func() string {
		text := fmt.Sprintf("in the component %s, used as %s at %s", u.component.name, quoted(u.key), u.at)
		outermost := u
		for outermost.outer != nil {
			outermost = outermost.outer
		}
		if outermost != u {
			text += fmt.Sprintf(", inside %s at %s", quoted(outermost.key), outermost.at)
		}
		return text
	}
}

// whose reads on from the place of a resource.
func (u *use) whose() string {
	if u == nil {
		return ""
	}
	return fmt.Sprintf(" in %s, used at %s", quoted(u.key), u.at)
}

// bequeath gives a resource the options of the use that it lies in.
func (u *use) bequeath(r *reader, d *draft) {
	if u == nil || !r.afford(len(u.needs)*valueWeight, u.at) {
		return
	}
	d.needs = slices.Concat(d.needs, u.needs)
	if d.Get == "" {
		d.Options.Protect = d.Options.Protect || u.protect
		d.Options.RetainOnDelete = d.Options.RetainOnDelete || u.retainOnDelete
	}
}

// instantiate reads one use of a component, and gives its outputs.
func (x *expansion) instantiate(c *component, m member) *value {
	r := x.r
	u := &use{component: c, key: m.key, name: x.logicalName(m), at: m.at, outer: m.use}
	if m.body.get("get") != nil {
		r.fail(m.body.placeOf("get"), "%s cannot have get: it is a component", named(m.key))
	}
	u.readOptions(r, m)
	given := givenInputs(r, c, m)
	if x.probing {
		x.incomplete = true
		return newUnknown(m.at)
	}
	return x.expand(u, given)
}

func (u *use) readOptions(r *reader, m member) {
	name := named(m.key).key("options")
	options := r.section(r.evaluated(m.body.get("options")), name, optionKeys)
	for _, f := range options.fields {
		if f.value.kind != nullKind && slices.Contains(optionKeys.known, f.key) && !slices.Contains(useOptions, f.key) {
			r.fail(f.at, "%s cannot be used on a component: set it on a resource inside", name.key(f.key))
		}
	}
	options = r.presentOptions(options)
	u.needs = r.dependsOn(options.get("dependsOn"), name.key("dependsOn"))
	u.protect, u.retainOnDelete = r.flag(options.get("protect"), name.key("protect")), r.flag(options.get("retainOnDelete"), name.key("retainOnDelete"))
	if outer := u.outer; outer != nil && r.afford(len(outer.needs)*valueWeight, u.at) {
		u.needs = slices.Concat(u.needs, outer.needs)
		u.protect, u.retainOnDelete = u.protect || outer.protect, u.retainOnDelete || outer.retainOnDelete
	}
}

// givenInputs checks a use's properties against the component's inputs. Those that take their default are left out.
func givenInputs(r *reader, c *component, m member) map[string]*value {
	name := named(m.key)
	written := r.evaluated(withSecretInputsMarked(c, m.body.get("properties")))
	properties := r.entries(written, name.key("properties"))
	defer r.explain(explanation("%s is defined at %s", c.name, c.at).after(r.errors.note))()
	for _, f := range properties.fields {
		if c.input(f.key) == nil {
			r.fail(f.at, "%s has no input %s%s", name, quoted(f.key), suggestion{f.key, c.inputKeys})
		}
	}
	given := map[string]*value{}
	if !r.afford(len(c.inputs)*valueWeight, m.at) {
		return given
	}
	for _, in := range c.inputs {
		switch f, found := properties.field(in.key); {
		case written != nil && written != properties:
			given[in.key] = newUnknown(m.at)
		case found && (f.value.kind != nullKind || f.value.has(someAbsent)):
			given[in.key] = in.checked(r, f.value.secretIf(properties.secret), name.key(in.key))
		case in.byDefault == nil:
			given[in.key] = r.fail(m.at, "%s needs the input %s", name, quoted(in.key))
		}
	}
	return given
}

// withSecretInputsMarked does for inputs what markSecretTemplates does for properties. It takes nil too.
func withSecretInputsMarked(c *component, written *value) *value {
	if written == nil || written.kind != mapKind || !written.has(someExpression) {
		return written
	}
	marked := *written
	marked.fields = convertAll(written.fields, func(f field) field {
		if in := c.input(f.key); in != nil && in.secret {
			f.value = markSecretTemplates(f.value, in.wanted, true)
		}
		return f
	})
	return &marked
}

func (in input) checked(r *reader, v *value, name *trail) *value {
	if in.secret {
		v = r.concealInline(v.secretIf(true), withheld)
	}
	return r.typed(v, in.wanted, name)
}

// expand evaluates a component's names for one use.
func (x *expansion) expand(u *use, given map[string]*value) *value {
	r, c := x.r, u.component
	if x.names += 1 + len(c.inputs) + len(c.variables.fields); x.names > maxNames {
		r.halt(u.at, errTooManyNames)
	}
	if r.halted {
		return newUnknown(u.at)
	}
	inside := &namespace{symbols: make(map[string]*symbol, len(c.inputs)+len(c.variables.fields)+len(c.resources.fields)), file: c.file, use: u}
	defer r.enter(inside)()
	for _, in := range c.inputs {
		r.declare(field{in.key, in.at, cmp.Or(in.byDefault, newUnknown(in.at))}, inputRole, func() *value {
			if v := given[in.key]; v != nil {
				return v
			}
			return in.defaultValue(r)
		})
	}
	r.declareVariables(c.variables)
	r.declareResources(c.resources)
	if c.order == nil {
		c.order = r.orderSymbols()
	}
	first := len(x.keys)
	inside.evaluate(c.order)
	if u.keys = slices.Clip(x.keys[first:]); c.schedules != nil || c.triggers != nil {
		x.commanding = append(x.commanding, inside)
	}
	written := r.evaluated(c.outputs)
	outputs := r.entries(written, subject("outputs"))
	if written != nil && written != outputs {
		return newUnknown(u.at)
	}
	return asGroup(new(*outputs), u.keys)
}

func (in input) defaultValue(r *reader) *value {
	return r.typed(r.evaluateSecretIf(in.secret, in.byDefault), in.wanted, subject("inputs").key(in.key))
}

// checkAlone reads a component as if nothing were known of its inputs. It expands no other, and so takes time only for its own text.
func (x *expansion) checkAlone(c *component) {
	r := x.r
	*x = expansion{r: r, probing: true, incomplete: true}
	given := map[string]*value{}
	for _, in := range c.inputs {
		given[in.key] = newUnknown(in.at)
		if in.byDefault != nil && !in.byDefault.has(someExpression) {
			in.defaultValue(r)
		}
	}
	x.expand(&use{component: c, key: c.name, name: c.name, at: c.at}, given)
	x.schedules(nil)
	x.triggers(nil)
}
