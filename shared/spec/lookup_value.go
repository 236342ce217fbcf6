package spec

import (
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
)

// A deferred look-up is described by its request and one detail: a secret's
// hash, or the name of the result that is wanted from one that was not made.
const (
	hashDetail   = "hash"
	resultDetail = "result"
)

func describeLookUp(l platform.LookUp, detail, text string, at position) *value {
	description := map[string]any{"source": string(l.Source), "name": l.Name, "region": l.Region, "version": l.Version, "stage": l.Stage}
	maps.DeleteFunc(description, func(_ string, part any) bool { return part == "" })
	description[detail] = text
	return fromPlain(description, at)
}

func describedLookUp(description *value) platform.LookUp {
	parts := resource.AsValues(description.plain())
	return platform.LookUp{
		Source: platform.LookUpSource(parts.Text("source")), Name: parts.Text("name"),
		Region: parts.Text("region"), Version: parts.Text("version"), Stage: parts.Text("stage"),
	}
}

// isLookUpDescription reports whether a stored description has nothing but what this release writes.
func isLookUpDescription(v *value) bool {
	known := []string{"source", "name", "region", "version", "stage", hashDetail, resultDetail}
	return slices.ContainsFunc(lookUpFunctions, func(f lookUpFunction) bool { return f.source == describedLookUp(v).Source }) &&
		!slices.ContainsFunc(v.fields, func(f field) bool { return !slices.Contains(known, f.key) })
}

func newLookUp(description *value) *value {
	result := description.get(resultDetail)
	if result != nil {
		description.contains |= someUnaskedLookUp // From here it also passes to any part that is taken of the result.
	}
	v := newDeferred(lookUpKind, "", []*value{description}, description.at)
	v.link = &link{shape: textType}
	if result == nil || result.text == getSecretVersion.value {
		v.contains |= someSecretLookUp
	}
	return v.secretIf(v.has(someSecretLookUp))
}

// keepsSecretsAsText reports whether every looked-up secret in a value would be text under that type.
func keepsSecretsAsText(v *value, p *resource.Property) bool {
	takesText := func(p *resource.Property) bool {
		return p != nil && (p.Type == resource.StringType || p.Type == resource.JSONType)
	}
	switch {
	case !v.has(someSecretLookUp) || takesText(p):
		return true
	case p == nil:
		return false
	case v.kind == refKind:
		return keepsSecretsAsText(v.link.written, p)
	case v.isDeferred():
		return takesText(p.Item) // Functions give only text and lists of it.
	case p.Type == resource.ObjectType:
		return !slices.ContainsFunc(v.fields, func(f field) bool { return !keepsSecretsAsText(f.value, resource.Field(p.Fields, f.key)) })
	}
	for part := range v.parts() {
		if !keepsSecretsAsText(part, p.Item) {
			return false
		}
	}
	return true
}

// SecretLookUps are the secrets that Resolve needs revealed, each with its Version and without a label.
func (s *Spec) SecretLookUps() []platform.LookUp {
	found := map[platform.LookUp]bool{}
	var visit func(v *value)
	visit = func(v *value) {
		switch {
		case !v.has(someSecretLookUp):
		case v.kind != lookUpKind:
			for part := range v.parts() {
				visit(part)
			}
		case !v.has(someUnaskedLookUp):
			found[describedLookUp(v.items[0])] = true
		}
	}
	for _, res := range s.Resources {
		visit(res.properties)
	}
	return slices.SortedFunc(maps.Keys(found), compareLookUps)
}

// Reveal supplies the value of one of SecretLookUps, for Resolve and Redact alone.
func (s *Spec) Reveal(l platform.LookUp, value string) {
	if s.secrets == nil {
		return
	}
	s.secrets.add(map[string]bool{value: true})
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	s.secrets.revealed[l] = value
}

// UsesSecretLookUp reports whether a looked-up secret goes into a top-level
// property, also by way of another resource. It is then only ever in text.
func (s *Spec) UsesSecretLookUp(key, property string) bool {
	res := s.Resources[key]
	return res != nil && slices.Contains(res.lookedUp, property)
}

func (r resolver) revealed(v *value) *value {
	if v.has(someUnaskedLookUp) {
		return newUnknown(v.at)
	}
	l := describedLookUp(v.items[0])
	r.secrets.mu.Lock()
	text, known := r.secrets.revealed[l]
	r.secrets.mu.Unlock()
	switch {
	case !known:
		return r.fail(v.at, "version %s of the %s %s has not been read", quoted(l.Version), l.Source, quoted(l.Name))
	case r.blind, !r.afford(len(text), v.at):
		return newUnknown(v.at)
	}
	return newText(text, v.at).secretIf(true)
}
