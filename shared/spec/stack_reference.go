package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
)

// StackReferenceType reads another spec's outputs. Like a look-up's results, they go into the
// normal form as plain values, and the reference itself is no resource there.
const StackReferenceType = "pulumi:pulumi:StackReference"

// referred asks for each spec's outputs once, however often a spec is checked.
type referred struct {
	// source is nil when offline.
	source func(name string) (Referred, error)
	known  map[string]Referred
	// outage is a failure that is no fault of the spec's.
	outage error
}

func (r *referred) ask(name string) (found Referred, answered bool) {
	found, answered = r.known[name]
	if !answered && r.source != nil && r.outage == nil {
		if found, r.outage = r.source(name); r.outage == nil {
			r.known[name], answered = found, true
		}
	}
	return found, answered
}

// stackReferences are those of one reading of a spec.
type stackReferences struct {
	r *reader
	// own is the spec's name.
	own      string
	referred *referred
	bySpec   map[string]*stack
	// awaited is a set of reasons to wait.
	awaited map[string]bool
}

// stack is a spec that is referred to.
type stack struct {
	*stackReferences
	name string
	// outputs is unknown if there are none to be had.
	outputs *value
	used    map[string]bool
}

// read gives the value of a reference to the entry.
func (s *stackReferences) read(m member) *value {
	r, name := s.r, named(m.key)
	for _, key := range []string{"name", "get", "options"} {
		if m.body.get(key) != nil {
			r.fail(m.body.placeOf(key), "%s cannot have %s: a stack reference takes only properties: {name: ...}", name, key)
		}
	}
	written, required := r.present(r.evaluated(m.body.get("properties"))), []string{"name"}
	if written == nil {
		return r.fail(m.at, "%s needs properties: {name: ...}, with the name of a spec", name)
	}
	target := r.section(written, name.key("properties"), keys{known: required, required: required}).get("name")
	spec := r.checked(target, name.key("name"), s.checkName)
	if spec == "" {
		return newUnknown(m.at)
	}
	if s.bySpec[spec] == nil {
		if len(s.bySpec) == MaxEntries {
			return r.fail(m.at, "a spec may refer to at most %d others", MaxEntries)
		}
		s.bySpec[spec] = &stack{s, spec, s.outputsOf(spec, target.at), map[string]bool{}}
	}
	return newAbsent(&link{stack: s.bySpec[spec], absence: fmt.Sprintf("%s is a stack reference: name one of its outputs", name)}, m.at)
}

func (s *stackReferences) checkName(name string) error {
	switch {
	case !layout.IsSpecName(name) || hasOddCharacters(name):
		return errors.New("must be the name of a spec under specs/, such as prod/eu/network.yaml")
	case name == s.own:
		return errors.New("is this spec itself, and references cannot form a cycle")
	}
	return nil
}

func (s *stackReferences) outputsOf(spec string, at position) *value {
	switch found, answered := s.referred.ask(spec); {
	case !answered:
	case found.Refusal != "":
		s.r.fail(at, "cannot refer to %s: %s", quoted(spec), found.Refusal)
	case found.Pending != "":
		s.awaited[fmt.Sprintf("%s %s", quoted(spec), found.Pending)] = true
	default:
		all := found.Outputs.With(nil)
		for _, name := range found.Unknown {
			all[name] = "" // It exists. No reference gets this value.
		}
		if outputs := fromPlain(all, at); s.r.afford(outputs.size, at) {
			return outputs
		}
	}
	return newUnknown(at)
}

// follow takes the first steps of a path into a stack reference, and gives the rest.
func (s *stack) follow(steps []*value, name *trail, at position) (v *value, taken int) {
	r := s.r
	switch first := steps[0].text; {
	case first == "name" || first == "id":
		return newText(s.name, at), 1
	case first != "outputs":
		return r.fail(at, "%s has no %s: a stack reference has outputs, as in ${%s.outputs.%s}", name, quoted(first), name, named(first)), 1
	case len(steps) > 1:
		return s.output(steps[1].text, at), 2
	case !r.afford(len(s.outputs.fields)*valueWeight, at):
		return newUnknown(at), 1
	}
	for _, f := range s.outputs.fields {
		if s.output(f.key, at).kind == unknownKind {
			return newUnknown(at), 1
		}
	}
	return s.outputs, 1
}

func (s *stack) output(key string, at position) *value {
	s.used[key] = true
	switch v := s.outputs.get(key); {
	case s.outputs.kind == unknownKind:
	case v == nil: // The revision that adds it may be on its way.
		if len(s.awaited) < maxNamesListed {
			s.awaited[fmt.Sprintf("%s has no output %s%s", quoted(s.name), quoted(key), resource.Suggest(key, s.outputs.keys()))] = true
		}
	case slices.Contains(s.referred.known[s.name].Unknown, key):
		if len(s.awaited) < maxNamesListed {
			s.awaited[fmt.Sprintf("the output %s of %s is not known until that is applied", quoted(key), quoted(s.name))] = true
		}
	case v.kind == textKind && v.text == Mask:
		s.r.fail(at, "the output %s of %s is secret, and a stack reference reads no secrets: use a look-up", quoted(key), quoted(s.name))
	default:
		return v
	}
	return newUnknown(at)
}

func (s *stackReferences) reasonsToWait() []string { return slices.Sorted(maps.Keys(s.awaited)) }

func (s *stackReferences) outputsUsed() map[string][]string {
	return convertValues(s.bySpec, func(other *stack) []string { return slices.Sorted(maps.Keys(other.used)) })
}

// OutputNames are sorted.
func (s *Spec) OutputNames() []string {
	if s.outputs == nil {
		return nil
	}
	return s.outputs.keys()
}
