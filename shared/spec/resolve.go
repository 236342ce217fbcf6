package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// Lookup gives a resource's properties, outputs and "id", which may hold Unknown.
// While it is not complete, a name that it lacks is Unknown. After that it is an error.
type Lookup func(key string) (values resource.Values, complete bool)

// Resolve fills in what a resource takes from others, and checks the result
// against the declaration. The values are the caller's to change.
//
// No error tells more of a secret than that it does not fit. In a preview, each secret is Unknown.
func (s *Spec) Resolve(key string, d *resource.Declaration, lookup Lookup) (resource.Values, error) {
	res := s.Resources[key]
	if res == nil {
		return nil, fmt.Errorf("the spec has no resource %s", quoted(key))
	}
	if res.Get != "" {
		d = placingOnly(d)
	}
	name, written := named(key), s.marked(res.properties)
	for _, f := range written.fields {
		if f.value.has(someHidden) && identifies(d, f.key) {
			return nil, fmt.Errorf("%s %s", name.key(f.key), identifiesWords)
		}
	}
	if s.preview {
		written = withoutSecrets(written)
	}
	r := resolver{evaluator: newEvaluator(), lookup: lookup, secrets: s.secrets}
	properties, values := r.resolve(d, written, name)
	if written.has(someDeferred) {
		collectSecrets(properties, r.ingredients)
		s.secrets.add(r.ingredients)
	}
	switch err := r.err(); {
	case err == nil:
		if err := s.resolvesChecks(key, lookup); err != nil {
			return nil, err
		}
		follower{s, res, lookup}.resolve(d.Properties, values)
		return values, nil
	case !s.hasGivenSecret(written):
		return nil, err
	}
	blind := resolver{evaluator: newEvaluator(), lookup: lookup, secrets: s.secrets, blind: true}
	blind.resolve(d, written, name)
	return nil, cmp.Or(blind.err(), error(misfitIn(written, name)))
}

// ResolvePublic gives the properties that depend on no secret and no other resource. The others are Unknown.
func (s *Spec) ResolvePublic(key string, d *resource.Declaration) (resource.Values, error) {
	public := *s
	public.preview = true
	return public.Resolve(key, d, func(string) (resource.Values, bool) { return nil, false })
}

// resolve gives the properties, and their plain values unless a limit was passed.
func (r resolver) resolve(d *resource.Declaration, written *value, name *trail) (*value, resource.Values) {
	properties := r.coerce(r.substitute(written), blockType(d), name)
	if r.halted {
		return properties, nil
	}
	return properties, r.check(d, properties, name, position{})
}

// hasGivenSecret is false if the only secrets in a value are outputs that it takes whole from a cloud.
func (s *Spec) hasGivenSecret(v *value) bool {
	switch {
	case !v.has(someSecret):
		return false
	case v.has(someHidden):
		return true
	case v.kind == refKind:
		target := s.Resources[v.text]
		return target != nil && target.properties.get(v.items[0].text) != nil
	}
	return v.isSecret() || slices.ContainsFunc(slices.Collect(v.parts()), s.hasGivenSecret)
}

// misfitIn names every property with a secret, since naming the one at fault would tell about the value.
func misfitIn(properties *value, name *trail) Errors {
	secret := slices.DeleteFunc(properties.keys(), func(key string) bool { return !entryAt(properties, key).has(someSecret) })
	var found findings
	found.add(position{}, "%s: a secret in %s %s", name, strings.Join(secret, " or "), misfitWords)
	return found.list()
}

// ResolveOutputs masks secret outputs and leaves out unknown ones. With an error it still returns the others.
func (s *Spec) ResolveOutputs(lookup Lookup) (resource.Values, error) {
	r := resolver{evaluator: newEvaluator(), lookup: lookup, secrets: s.secrets}
	outputs := resource.Values{}
	if s.outputs == nil {
		return outputs, nil
	}
	// An output that is masked anyway needs no secret revealed.
	written := s.marked(s.outputs)
	wanted := written.rebuilt(func(output *value) *value {
		if output.has(someSecretLookUp | someHidden) {
			return newText(Mask, output.at)
		}
		return output
	})
	for _, f := range r.substitute(wanted).fields {
		switch {
		case f.value.has(someUnknown):
		case entryAt(written, f.key).has(someSecret):
			outputs[f.key] = Mask
		default:
			outputs[f.key] = f.value.plain()
		}
	}
	if r.err() == nil || !s.hasGivenSecret(wanted) {
		return outputs, r.err()
	}
	blind := resolver{evaluator: newEvaluator(), lookup: lookup, secrets: s.secrets, blind: true}
	blind.substitute(wanted)
	return outputs, cmp.Or(blind.err(), error(misfitIn(wanted, subject("outputs"))))
}

type resolver struct {
	*evaluator
	lookup  Lookup
	secrets *secretSet
	message *value
	// blind takes every secret for unknown, once it has seen that there is a value.
	blind bool
}

func (r resolver) err() error {
	if r.errors.count == 0 {
		return nil
	}
	return r.errors.list()
}

func (r resolver) substitute(v *value) *value {
	filled := r.fill(v)
	if r.blind && v.isSecret() {
		return newUnknown(v.at)
	}
	return filled
}

func (r resolver) fill(v *value) *value {
	holdsSecrets := (v.kind == listKind || v.kind == mapKind) && v.has(someSecret)
	switch {
	case !v.has(someDeferred) && (!r.blind || !holdsSecrets):
		return v
	case r.halted:
		return newUnknown(v.at)
	case v.kind == refKind:
		return r.fetch(v).secretIf(v.isSecret())
	case v.kind == lookUpKind:
		return r.revealed(v)
	case v.kind == messageKind:
		return r.fromMessage(v)
	case v.kind == callKind:
		return r.apply(v.text, convertAll(v.items, r.substitute), v.at).secretIf(v.isSecret())
	}
	return r.bounded(v.rebuilt(r.substitute))
}

func (r resolver) fetch(ref *value) *value {
	values, complete := r.lookup(ref.text)
	var found any = values
	for _, step := range ref.items {
		found = plainChild(found, step)
	}
	switch {
	case found != nil:
		if r.blind && ref.isSecret() {
			break // Even its size must not count.
		}
		if v := fromPlain(found, ref.at); r.afford(v.size, ref.at) {
			return v
		}
	case complete:
		path := append([]*value{newText(ref.text, ref.at)}, ref.items...)
		return r.fail(ref.at, "${%s} has no value", pathName(path))
	}
	return newUnknown(ref.at)
}

func plainChild(parent any, step *value) any {
	switch p := parent.(type) {
	case resource.Unknown:
		return p
	case resource.Values:
		return p[step.text]
	case map[string]any:
		return p[step.text]
	case []any:
		if i, err := strconv.Atoi(step.text); err == nil && i >= 0 && i < len(p) {
			return p[i]
		}
	}
	return nil
}
