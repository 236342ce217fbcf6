package spec

import (
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

const notInThisRelease = "is not supported in this release"

// keys are those of one part of the language.
type keys struct {
	known, required []string
	// later are refused with notInThisRelease.
	later []string
}

// entries gives a map whose keys the user chooses. For nil, or a fault, it gives an empty one.
func (r *reader) entries(v *value, name *trail) *value {
	switch {
	case v == nil:
		return newMap(nil, position{})
	case v.kind == mapKind:
		return v
	case v.kind != unknownKind:
		r.reject(v, "%s must be a map, not %s", name, kindWords[v.kind])
	}
	return newMap(nil, v.at)
}

// section is entries for a part of the language, where every key has to be known.
func (r *reader) section(v *value, name *trail, allowed keys) *value {
	section := r.entries(v, name)
	if !r.afford(len(section.fields)*valueWeight, section.at) {
		return newMap(nil, section.at)
	}
	for _, f := range section.fields {
		switch {
		case slices.Contains(allowed.later, f.key):
			r.fail(f.at, "%s in %s %s", quoted(f.key), name, notInThisRelease)
		case !slices.Contains(allowed.known, f.key):
			r.fail(f.at, "unknown key %s in %s%s", quoted(f.key), name, among(f.key, allowed.known))
		}
	}
	for _, key := range allowed.required {
		if section == v && v.get(key) == nil {
			r.fail(v.at, "%s needs the key %q", name, key)
		}
	}
	return section
}

// setting coerces a value that specdrop itself acts on and shows, so it can be
// neither deferred nor secret. For nil, or a fault, the result is unknown and its text empty.
func (r *reader) setting(v *value, p *resource.Property, name *trail) *value {
	switch {
	case v == nil:
		return newUnknown(position{})
	case v.has(someDeferred):
		return r.reject(v, "%s cannot come from a resource", name)
	case v.has(someSecret):
		return r.reject(v, "%s cannot be secret", name)
	case !r.afford(v.size, v.at):
		return newUnknown(v.at)
	}
	return r.coerce(v, p, name)
}

// word is a text setting that may be omitted, but not empty.
func (r *reader) word(v *value, name *trail) string {
	text := r.setting(v, textType, name)
	if text.kind == textKind && text.text == "" {
		r.reject(text, "%s must not be empty", name)
	}
	return text.text
}

func (r *reader) flag(v *value, name *trail) bool { return r.setting(v, boolType, name).text == "true" }

func (r *reader) duration(v *value, name *trail, least time.Duration) time.Duration {
	text := r.setting(v, textType, name)
	if text.kind == unknownKind {
		return 0
	}
	d, err := time.ParseDuration(text.text)
	switch {
	case err != nil:
		r.reject(text, "%s must be a duration, such as 90s, 10m or 1h30m", name)
	case d < least:
		r.reject(text, "%s must be at least %s", name, least)
	}
	return d
}

// evaluated is evaluate for a value that may be absent. Null counts as absent.
func (r *reader) evaluated(v *value) *value {
	if v == nil {
		return nil
	}
	if v = r.evaluate(v); v.kind == nullKind {
		return nil
	}
	return v
}
