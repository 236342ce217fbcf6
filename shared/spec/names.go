package spec

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	eachName = "each"
	specName = "spec"

	nativeRegionKey = "aws-native:region"
)

// namespace is what ${...} can name in one place: in the spec itself, or inside one use of a component.
type namespace struct {
	symbols map[string]*symbol
	// each is set while a member of a forEach is read.
	each *value
	// self is set while a resource's options are read. Its key then names that one resource.
	self field
	// file is where the text is written, and use is nil for the spec itself.
	file *definitions
	use  *use
}

type role string

const (
	configRole   role = "config value"
	inputRole    role = "component's input"
	variableRole role = "variable"
	resourceRole role = "resource"
)

// symbol is a config value, input, variable or resource: something that ${...} can name.
type symbol struct {
	role     role
	at       position
	written  *value
	evaluate func() *value
	result   *value
}

// enter makes a namespace the one that is evaluated in, until leave is called.
func (r *reader) enter(inside *namespace) (leave func()) {
	outside, restore := r.namespace, r.explain(inside.use.note())
	r.namespace = inside
	return func() {
		r.namespace = outside
		restore()
	}
}

func (r *reader) declare(f field, as role, evaluate func() *value) {
	symbols := r.namespace.symbols
	if other := symbols[f.key]; other != nil {
		r.fail(f.at, "%s is already the name of a %s, at %s", quoted(f.key), other.role, other.at)
		return
	}
	symbols[f.key] = &symbol{role: as, at: f.at, written: f.value, evaluate: evaluate}
}

func (r *reader) declareVariables(variables *value) {
	for _, f := range variables.fields {
		r.declare(f, variableRole, func() *value { return r.evaluate(f.value) })
	}
}

// orderSymbols puts each after those that it names, starting with the given ones, and reports every cycle.
func (r *reader) orderSymbols(first ...string) []string {
	symbols := r.namespace.symbols
	uses := make(graph, len(symbols))
	for name, s := range symbols {
		var edges []edge
		for part, except := range s.parts(name) {
			r.namesIn(part, func(used string, at position) {
				if symbols[used] != nil && !slices.Contains(except, used) {
					edges = append(edges, edge{used, at})
				}
			})
		}
		uses[name] = edges
	}
	order, acyclic := r.sort(uses, first...)
	r.expansion.cyclic = r.expansion.cyclic || !acyclic
	return order
}

// parts gives the written parts of a symbol, each with the names that mean something else there.
func (s *symbol) parts(name string) iter.Seq2[*value, []string] {
	return func(yield func(*value, []string) bool) {
		if s.role != resourceRole {
			yield(s.written, nil)
			return
		}
		for _, f := range s.written.fields {
			var except []string
			if f.key == "options" {
				except = append(except, name)
			}
			if f.key != "forEach" && s.written.get("forEach") != nil {
				except = append(except, eachName)
			}
			if !yield(f.value, except) {
				return
			}
		}
	}
}

func (n *namespace) evaluate(order []string) {
	for _, name := range order {
		s := n.symbols[name]
		s.result = s.evaluate()
	}
}

// find gives nil for a name that means nothing here.
func (n *namespace) find(name string) *symbol {
	switch {
	case name == eachName && n.each != nil:
		return &symbol{result: n.each}
	case name == n.self.key && n.self.value != nil:
		return &symbol{result: n.self.value}
	}
	return n.symbols[name]
}

func (n *namespace) names() []string { return slices.Collect(maps.Keys(n.symbols)) }

// builtins are the values that every namespace has, unless it declares their names itself.
type builtins struct {
	r *reader
	// spec is the spec's name. It is empty while a library is checked alone, and the values are then unknown.
	spec string
}

// newSpecValue takes a name such as prod/eu/api.yaml.
func newSpecValue(name string, at position) *value {
	steps := strings.Split(name, "/")
	file, folders := steps[len(steps)-1], steps[:len(steps)-1]
	text := func(step string) *value { return newText(step, at) }
	return newMap([]field{
		{"name", at, text(strings.TrimSuffix(file, path.Ext(file)))},
		{"folders", at, newList(convertAll(folders, text), at)},
	}, at)
}

// lookUp gives nil for a name that is not built in.
func (b builtins) lookUp(name string, at position) *value {
	switch {
	case name != specName && !slices.Contains(ProviderKeys(), name):
		return nil
	case b.spec == "":
		return newUnknown(at)
	case name == specName:
		if !b.r.afford(madeWeight*strings.Count(b.spec, "/"), at) {
			return newUnknown(at)
		}
		return newSpecValue(b.spec, at)
	}
	return b.place(name, at)
}

// place gives what a resource would get for a place key: either AWS key stands in for the other, and specdrop's own region for both.
func (b builtins) place(key string, at position) *value {
	isRegion := key == regionKey || key == nativeRegionKey
	candidates := []string{key}
	if isRegion {
		candidates = append(candidates, regionKey, nativeRegionKey)
	}
	for _, candidate := range candidates {
		switch s := b.r.symbols[candidate]; {
		case s == nil || s.role != configRole:
		case s.result == nil:
			return b.r.fail(at, "${%s} cannot be read here, as %s depends on it", key, candidate)
		case s.result.kind != nullKind:
			return s.result
		}
	}
	if !isRegion {
		return b.r.fail(at, "%s has no value: set it in config, or in a _values.yaml", key)
	}
	return b.r.invoke(fromPlain(map[string]any{"function": "aws:getRegion", "return": "region"}, at), textOnly)
}
