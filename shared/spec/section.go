package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// keys are those of one part of the language.
type keys struct{ known, required []string }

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
		if !slices.Contains(allowed.known, f.key) {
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
// neither deferred nor secret. For nil, a fault or a look-up that was not made,
// the result is unknown and its text empty.
func (r *reader) setting(v *value, p *resource.Property, name *trail) *value {
	switch {
	case v == nil:
		return newUnknown(position{})
	case v.has(someAbsent):
		return newUnknown(r.present(v).at)
	case v.has(someMessage):
		return r.reject(v, "%s cannot come from the message", name)
	case !r.isPublic(v, name) || !r.afford(v.size, v.at):
		return newUnknown(v.at)
	}
	if coerced := r.coerce(v, p, name); !coerced.has(someDeferred) {
		return coerced
	}
	return newUnknown(v.at)
}

// isPublic refuses a value that takes from a resource or a secret.
func (r *reader) isPublic(v *value, name *trail) bool {
	switch {
	case v.has(someReference):
		r.reject(v, "%s cannot come from a resource", name)
	case v.has(someSecret):
		r.reject(v, "%s cannot be secret", name)
	}
	return !v.has(someReference | someSecret)
}

// choice is a setting that is one of a few words, by default the first.
func choice[Word ~string](r *reader, v *value, name *trail, choices ...Word) Word {
	chosen := r.setting(v, textType, name)
	if chosen.kind == unknownKind {
		return choices[0]
	}
	words := convertAll(choices, func(w Word) string { return string(w) })
	if !slices.Contains(words, chosen.text) {
		r.reject(chosen, "%s must be one of %s%s", name, strings.Join(words, ", "), among(chosen.text, words))
	}
	return Word(chosen.text)
}

// checked is a text setting with a check of its own, whose error reads on from the name. With a fault it is empty.
func (r *reader) checked(v *value, name *trail, check func(string) error) string {
	text := r.setting(v, textType, name)
	if text.kind == unknownKind {
		return ""
	}
	if err := check(text.text); err != nil {
		return r.reject(text, "%s %v", name, err).text
	}
	return text.text
}

// oneOf gives the only one of the keys that a section has, or "" after reporting that there is no such key.
func (r *reader) oneOf(section *value, name *trail, at position, keys ...string) string {
	written := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return section.get(key) == nil })
	if len(written) == 1 {
		return written[0]
	}
	r.fail(at, "%s needs exactly one of %s", name, strings.Join(keys, ", "))
	return ""
}

// fewEnough refuses more than MaxEntries of something.
func (r *reader) fewEnough(v *value, name *trail) bool {
	count := len(v.items) + len(v.fields)
	if count > MaxEntries {
		r.reject(v, "%s has %d entries, and at most %d are allowed", name, count, MaxEntries)
	}
	return count <= MaxEntries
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
	switch v = r.evaluate(v); {
	case v.kind != nullKind:
		return v
	case v.has(someAbsent):
		return r.present(v)
	}
	return nil
}
