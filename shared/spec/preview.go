package spec

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// withheld marks what a previewed text must not learn about: looked-up secrets, and concealed ones.
const withheld = someSecretLookUp | someConcealed

// ReadPreview is Read for a text whose author may not know the spec's secrets. current is the spec's
// own upload, with the same Set and LookUp, and with no text if there is none.
//
// The draft is never evaluated with the value of a secret, not even one that it writes itself, so no
// answer about it can test a guess. Resolve gives Unknown for each, and Compare tells which are used as before.
//
// The result is for planning. It must not be stored or applied.
func ReadPreview(draft, current Input) (*Spec, error) {
	base, err := readBaseline(current)
	if err != nil {
		return nil, err
	}
	texts := newReading(draft)
	texts.foresees = true
	checked, err := texts.check(base.concealing(draft))
	if err != nil {
		return nil, err
	}
	inline := map[string][]string{}
	for key, res := range checked.Resources {
		if paths := pathsWith(someInline, res.properties, ""); len(paths) > 0 {
			inline[key] = paths
		}
	}
	base.fillIn(checked)
	s, err := texts.finish(checked)
	if err == nil {
		s.preview, s.inline, s.unmatched = true, inline, base.blind == nil
	}
	return s, err
}

// Blind is the spec as a preview may see it: Resolve gives Unknown for each of its secrets.
func (s *Spec) Blind() *Spec {
	blind := *s
	blind.preview = true
	return &blind
}

// HasInlineSecrets reports whether a preview's resources have secrets from its own text or values files.
// It is then not known whether its content is the same as any other.
func (s *Spec) HasInlineSecrets() bool { return len(s.inline) > 0 }

// isLocated is false if a place key or the id of a get is not known. A plan would then be about the wrong objects.
func (s *Spec) isLocated() bool {
	return !slices.Contains(slices.Collect(maps.Values(s.Config)), "") &&
		!slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), func(res *Resource) bool { return res.Get == notLookedUp })
}

// baseline is the upload that a preview is compared with.
type baseline struct {
	// public and private are the config keys that the upload declares as not secret, and as secret. A draft cannot overrule that.
	public, private map[string]bool
	// blind is the upload with its secrets concealed, and actual with their values. Both are nil if it has faults.
	blind, actual *Spec
}

// concealing is for a reading that looks at no secret.
func (b baseline) concealing(in Input) *setValues {
	set := newSetValues(in.Set, func(key string, secret bool) bool { return secret || !b.public[key] })
	set.concealsInline, set.wasPrivate = true, b.private
	return set
}

func readBaseline(current Input) (baseline, error) {
	texts, set := newReading(current), newSetValues(current.Set, concealNothing)
	actual, err := texts.check(set)
	b := baseline{public: set.public, private: set.private, actual: actual}
	if err == nil {
		b.blind, err = texts.check(b.concealing(current))
	}
	_, invalid := errors.AsType[Errors](err)
	_, waits := errors.AsType[*AwaitedError](err)
	if _, incomplete := errors.AsType[*MissingFilesError](err); invalid || incomplete || waits {
		return baseline{public: set.public, private: set.private}, nil
	}
	return b, err
}

// fillIn leaves nothing withheld in a draft but what the baseline has in the same place.
func (b baseline) fillIn(draft *Spec) {
	unchanged := b.blind != nil && sameSpec(draft, b.blind)
	for key, res := range draft.Resources {
		var blind, actual *value
		if b.blind != nil && b.blind.Resources[key] != nil && b.blind.Resources[key].Type == res.Type {
			blind, actual = b.blind.Resources[key].properties, b.actual.Resources[key].properties
		}
		res.properties = fillIn(res.properties, blind, actual)
	}
	if unchanged { // The snapshot is then the upload's own, by which content that has failed is recognised.
		draft.outputs, draft.ingredients = b.actual.outputs, b.actual.ingredients
	} else if draft.outputs != nil {
		draft.outputs = fillIn(draft.outputs, nil, nil)
	}
}

func sameSpec(a, b *Spec) bool {
	first, errA := a.Marshal()
	second, errB := b.Marshal()
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// fillIn takes the values at one place in the draft, the blind baseline and the actual one. The last two may be nil.
func fillIn(draft, blind, actual *value) *value {
	wasWithheld := blind != nil && blind.has(withheld)
	switch {
	case draft.kind == nullKind, !draft.has(withheld) && !wasWithheld:
		return draft
	case actual != nil && sameValue(draft, blind):
		return actual.secretIf(draft.secret)
	case draft.kind == listKind && (!wasWithheld || blind.kind == listKind):
		items := make([]*value, len(draft.items))
		for i, item := range draft.items {
			items[i] = fillIn(item, itemAt(blind, i), itemAt(actual, i))
		}
		return newList(items, draft.at).replacing(draft)
	case draft.kind == mapKind && (!wasWithheld || blind.kind == mapKind):
		return newMap(convertAll(draft.fields, func(f field) field {
			return field{f.key, f.at, fillIn(f.value, entryAt(blind, f.key), entryAt(actual, f.key))}
		}), draft.at).replacing(draft)
	}
	return newUnknown(draft.at).secretIf(true)
}

func itemAt(list *value, i int) *value {
	if list == nil || list.kind != listKind || i < 0 || i >= len(list.items) {
		return nil
	}
	return list.items[i]
}

func entryAt(entries *value, key string) *value {
	if entries == nil {
		return nil
	}
	f, _ := entries.field(key)
	return f.value
}

func sameValue(a, b *value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return bytes.Equal(reveal.appendValue(nil, a), reveal.appendValue(nil, b))
}

// concealInline takes the secrets that are written out of a value, in a reading for a preview.
// It passes over calls that have any of spared in them.
func (r *reader) concealInline(v *value, spared content) *value {
	switch {
	case !r.set.concealsInline || !v.has(someSecret):
	case v.kind == listKind || v.kind == mapKind:
		if r.afford(valueWeight*(len(v.items)+len(v.fields)), v.at) {
			return v.rebuilt(func(part *value) *value { return r.concealInline(part.secretIf(v.secret), spared) })
		}
		return newUnknown(v.at)
	case v.isScalar():
		return newInline(textType, v.at)
	case v.kind == callKind && !v.has(spared):
		return newInline(v.link.shape, v.at)
	}
	return v
}

func newInline(shape *resource.Property, at position) *value {
	v := newConcealed("", shape, at)
	v.contains |= someInline
	return v
}

// withoutSecrets has Unknown in the place of each secret.
func withoutSecrets(v *value) *value {
	switch {
	case v.isSecret():
		return newUnknown(v.at)
	case v.has(someSecret):
		return v.rebuilt(withoutSecrets)
	}
	return v
}
