package spec

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	nullKind kind = iota
	textKind
	numberKind
	boolKind
	listKind
	mapKind
	// refKind is deferred: text is a resource's key, and items are the steps into it.
	refKind
	// callKind is deferred: text is a function's name, and items are its arguments.
	callKind
	// lookUpKind is deferred: its one item describes a secret, or a look-up that was not made.
	lookUpKind
	// messageKind is deferred: items are the steps into the message that fires a trigger.
	messageKind
	// concealedKind is deferred, and never leaves Read: text is a config key whose secret value from `set`
	// is not looked at, or empty for an inline secret, and items are the steps into it.
	concealedKind
	// unknownKind is not produced yet, or has a fault that was already reported. It raises no error of its own.
	unknownKind
)

// content says what a value is or has anywhere inside.
type content uint16

const (
	someSecret content = 1 << iota
	someDeferred
	someUnknown
	// The rest say what a deferred value waits for.
	someReference
	someMessage
	someSecretLookUp
	someUnaskedLookUp
	someConcealed
	// someInline is a concealed secret from the text or a values file, and someHidden a reference to what was given to Hide.
	someInline
	someHidden
	// someAbsent is a null that stands for a disabled resource, or a whole stack reference. Its link says which.
	someAbsent
	// someExpression is a ${...}, a $$ or a call in a value as it was written. Without one there is nothing to evaluate.
	someExpression
)

const (
	// valueWeight is what a value counts against the limits besides its text.
	valueWeight = 32
	// mapWeight is more, as a Go map takes several times the memory.
	mapWeight = 96
)

// value is never changed once it is built, so aliases and variables share it.
// Its size and depth are those of the expanded tree, known without expanding it.
type value struct {
	kind kind
	// secret covers the whole value, its keys included.
	secret   bool
	contains content
	depth    int32
	size     int
	// text is a scalar as it was typed.
	text   string
	items  []*value
	fields []field // sorted by key

	at position
	// origin is where the value was written, if at is a ${reference} to it.
	origin *position
	// link is what Read knows about a deferred value, or one that stands for resources.
	link *link
}

type field struct {
	key   string
	at    position
	value *value
}

func newScalar(k kind, text string, at position) *value {
	return &value{kind: k, text: text, at: at, size: valueWeight + len(text)}
}

func newText(text string, at position) *value {
	return &value{kind: textKind, text: text, at: at, size: valueWeight + escapedLength(text)}
}

func newNumber(n float64, at position) *value { return newScalar(numberKind, formatNumber(n), at) }

func newUnknown(at position) *value {
	return &value{kind: unknownKind, contains: someUnknown, at: at, size: valueWeight}
}

func newList(items []*value, at position) *value {
	v := &value{kind: listKind, items: items, at: at, size: valueWeight, depth: 1}
	for _, item := range items {
		v.include(item)
	}
	return v
}

func newMap(fields []field, at position) *value {
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
	v := &value{kind: mapKind, fields: fields, at: at, size: mapWeight, depth: 1}
	for _, f := range fields {
		v.include(f.value)
		v.size += escapedLength(f.key)
	}
	return v
}

func newDeferred(k kind, name string, items []*value, at position) *value {
	v := newList(items, at)
	v.kind, v.text = k, name
	v.size += len(name)
	v.contains |= someDeferred
	switch k {
	case refKind:
		v.contains |= someReference
	case messageKind:
		v.contains |= someMessage
	case concealedKind:
		v.contains |= someConcealed
	}
	return v
}

func (v *value) include(part *value) {
	v.contains |= part.contains
	v.size += part.size
	v.depth = max(v.depth, part.depth+1)
}

func (v *value) has(c content) bool { return v.contains&c != 0 }
func (v *value) isScalar() bool {
	return v.kind == textKind || v.kind == numberKind || v.kind == boolKind
}
func (v *value) isDeferred() bool {
	return v.kind == refKind || v.kind == callKind || v.kind == lookUpKind || v.kind == messageKind || v.kind == concealedKind
}

// isSecret is also true of a deferred value with a secret somewhere in what it will become.
func (v *value) isSecret() bool { return v.secret || v.isDeferred() && v.has(someSecret) }

func (v *value) secretIf(secret bool) *value {
	if !secret || v.secret || v.kind == nullKind {
		return v
	}
	marked := *v
	marked.secret = true
	marked.contains |= someSecret
	return &marked
}

// usedAt moves the value to the reference that names it, and remembers where it came from.
func (v *value) usedAt(at position) *value {
	moved := *v
	moved.at = at
	if v.origin == nil && !v.isDeferred() {
		moved.origin = &v.at
	}
	return &moved
}

// respelt is a scalar with another kind or text, or itself if it has them already.
func (v *value) respelt(k kind, text string) *value {
	if v.kind == k && v.text == text {
		return v
	}
	return newScalar(k, text, v.at).replacing(v)
}

// withItems is a list in place of this one, or itself if nothing differs.
func (v *value) withItems(items []*value) *value {
	if slices.Equal(items, v.items) {
		return v
	}
	return newList(slices.Clone(items), v.at).replacing(v)
}

// withFields is withItems for a map.
func (v *value) withFields(fields []field) *value {
	if slices.Equal(fields, v.fields) {
		return v
	}
	return newMap(slices.Clone(fields), v.at).replacing(v)
}

// fewParts is how many parts of a list or map are gathered on the stack, in case none has changed.
const fewParts = 16

// replacing gives a newly built value the secrecy and origin of the one that it stands in for.
func (v *value) replacing(old *value) *value {
	v.origin = old.origin
	return v.secretIf(old.secret)
}

func (v *value) field(key string) (field, bool) {
	i, found := slices.BinarySearchFunc(v.fields, key, func(f field, key string) int { return strings.Compare(f.key, key) })
	if !found {
		return field{}, false
	}
	return v.fields[i], true
}

// placeOf is where a key is written, or else the map.
func (v *value) placeOf(key string) position {
	if f, found := v.field(key); found {
		return f.at
	}
	return v.at
}

// get returns nil for an entry that is absent or null, and for anything in nil.
func (v *value) get(key string) *value {
	if v == nil {
		return nil
	}
	f, found := v.field(key)
	if !found || f.value.kind == nullKind {
		return nil
	}
	return f.value.secretIf(v.secret)
}

// child follows a key or an index, and returns nil if it leads nowhere.
func (v *value) child(step *value) *value {
	if step.kind == textKind {
		if f, found := v.field(step.text); found {
			return f.value.secretIf(v.secret)
		}
	} else if i, err := strconv.Atoi(step.text); err == nil && v.kind == listKind && i >= 0 && i < len(v.items) {
		return v.items[i].secretIf(v.secret)
	}
	return nil
}

func (v *value) keys() []string {
	keys := make([]string, len(v.fields))
	for i, f := range v.fields {
		keys[i] = f.key
	}
	return keys
}

// parts are the values directly inside.
func (v *value) parts() iter.Seq[*value] {
	return func(yield func(*value) bool) {
		for _, item := range v.items {
			if !yield(item) {
				return
			}
		}
		for _, f := range v.fields {
			if !yield(f.value) {
				return
			}
		}
	}
}

// rebuilt is a list or map with each of its parts converted.
func (v *value) rebuilt(convert func(*value) *value) *value {
	if v.kind == listKind {
		return newList(convertAll(v.items, convert), v.at).replacing(v)
	}
	fields := slices.Clone(v.fields)
	for i := range fields {
		fields[i].value = convert(fields[i].value)
	}
	return newMap(fields, v.at).replacing(v)
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
