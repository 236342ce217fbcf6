package spec

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
)

var (
	componentKeys = keys{known: []string{"description", "inputs", "variables", resourcesKey, "schedules", "triggers", "outputs"}}
	identifier    = lazy.Regexp(`^[A-Za-z][\w-]{0,63}$`)
)

const identifierWords = "has up to 64 letters, digits, hyphens and underscores, and starts with a letter"

// definitions are the components that the text of one file can use: its own, and those of its packages.
type definitions struct {
	// name is the file's, under specs/, and label its top-level `name`.
	name, label string
	// library is false for the spec itself.
	library    bool
	components map[string]*component
	packages   *value
	// imported has the packages that have been loaded, with nil for one that cannot be used.
	imported map[string]*definitions
}

// component is a definition, with its parts as they were written.
type component struct {
	name string
	at   position
	file *definitions
	// inputs are sorted by key.
	inputs                                             []input
	variables, resources, schedules, triggers, outputs *value
	// includesItself is set where a cycle of components has been reported. Such a one is never expanded.
	includesItself bool
	// order is that in which its names are evaluated. It is worked out at the first use.
	order []string
}

type input struct {
	key    string
	at     position
	wanted *resource.Property
	secret bool
	// byDefault is nil for an input that is required.
	byDefault *value
}

func newDefinitions(r *reader, top *value, name string) *definitions {
	file := &definitions{
		name: name, label: r.setting(top.get("name"), textType, subject("name")).text,
		components: map[string]*component{}, packages: r.entries(top.get(packagesKey), subject(packagesKey)), imported: map[string]*definitions{},
	}
	if !r.fewEnough(file.packages, subject(packagesKey)) {
		r.halted = true
	}
	for _, f := range r.entries(top.get(componentsKey), subject(componentsKey)).fields {
		if !identifier().MatchString(f.key) {
			r.fail(f.at, "a component's name %s, unlike %s", identifierWords, quoted(f.key))
		}
		file.components[f.key] = newComponent(r, file, f)
	}
	file.refuseCycles(r)
	return file
}

func newComponent(r *reader, file *definitions, f field) *component {
	name := named(f.key)
	body := r.section(f.value, name, componentKeys)
	entries := func(key string) *value { return r.entries(body.get(key), name.key(key)) }
	r.setting(body.get("description"), textType, name.key("description"))
	c := &component{
		name: f.key, at: f.at, file: file, variables: entries("variables"), resources: entries(resourcesKey),
		schedules: body.get("schedules"), triggers: body.get("triggers"), outputs: body.get("outputs"),
	}
	for _, f := range entries("inputs").fields {
		name := name.key("inputs").key(f.key)
		declaration, byDefault := r.configDeclaration(f.value, name)
		secret := r.flag(declaration.get("secret"), name.key("secret"))
		c.inputs = append(c.inputs, input{f.key, f.at, r.configType(declaration, name), secret, byDefault})
	}
	return c
}

// input is nil if the component has none with that key.
func (c *component) input(key string) *input {
	i, found := slices.BinarySearchFunc(c.inputs, key, func(in input, key string) int { return strings.Compare(in.key, key) })
	if !found {
		return nil
	}
	return &c.inputs[i]
}

func (c *component) inputKeys() []string {
	return convertAll(c.inputs, func(in input) string { return in.key })
}

func (d *definitions) componentNames() []string { return slices.Sorted(maps.Keys(d.components)) }

// filesFolder starts the key of each file that the text reads. It is empty for the spec itself.
func (d *definitions) filesFolder() string {
	if d == nil || !d.library {
		return ""
	}
	return path.Dir(layout.Specs+d.name) + "/"
}

// splitToken takes a component's type apart: pkg:index:Name, pkg:Name, or Name alone.
func splitToken(token string) (pkg, name string, ok bool) {
	switch parts := strings.Split(token, ":"); {
	case len(parts) == 1:
		return "", token, true
	case len(parts) == 2, len(parts) == 3 && parts[1] == "index":
		return parts[0], parts[len(parts)-1], parts[0] != ""
	}
	return "", "", false
}

// packageOf gives the entry of packages that a resource's type names.
func (d *definitions) packageOf(token *value) (field, bool) {
	if token == nil || len(d.packages.fields) == 0 {
		return field{}, false
	}
	pkg, _, ok := splitToken(token.text)
	entry, found := d.packages.field(pkg)
	return entry, ok && found
}

// own gives the file's own component that a resource's type names, or nil.
func (d *definitions) own(token *value) *component {
	if _, foreign := d.packageOf(token); token == nil || foreign {
		return nil
	}
	if pkg, name, ok := splitToken(token.text); ok && (pkg == "" || pkg == d.label) {
		return d.components[name]
	}
	return nil
}

// refuseCycles needs to look at one file only, since libraries cannot name each other in a cycle.
func (d *definitions) refuseCycles(r *reader) {
	includes := func(name string) (names []string) {
		for _, f := range d.components[name].resources.fields {
			if inner := d.own(f.value.get("type")); inner != nil {
				names = append(names, inner.name)
			}
		}
		return names
	}
	order.ByDependency(d.componentNames(), includes, func(ring []string) {
		first, last := d.components[ring[0]], d.components[ring[len(ring)-1]]
		if last.includesItself {
			return
		}
		last.includesItself = true
		closing := slices.IndexFunc(last.resources.fields, func(f field) bool { return d.own(f.value.get("type")) == first })
		r.fail(last.resources.fields[closing].at, "the component %s, defined at %s, includes itself: %s", named(first.name), first.at, describeRing(ring))
	})
}
