package spec

import (
	"fmt"
	"strings"
)

// In the normal form a value is plain JSON, except for an object whose one key
// starts with a single $:
//
//	{"$ref": ["app", "tags", 0]}   part of another resource
//	{"$secret": value}
//	{"$lookUp": {...}}             a secret's version and hash, or a look-up that was not made
//	{"$unknown": []}               what could not be worked out without such a look-up
//	{"$message": ["a", 0]}         part of the message that fires a trigger
//	{"$number": "1.10"}            a number that has to keep its digits
//	{"$join": ["", [...]]}         and the other functions, with their arguments
//
// A user's key that starts with $ gets a second one. Text is never interpreted.
const (
	marker     = "$"
	refKey     = marker + "ref"
	secretKey  = marker + "secret"
	lookUpKey  = marker + "lookUp"
	unknownKey = marker + "unknown"
	messageKey = marker + "message"
	numberKey  = marker + "number"
)

type secrecy bool

const (
	reveal  secrecy = true
	conceal secrecy = false
)

func (s secrecy) encode(v *value) any {
	switch {
	case !v.isSecret(), s == conceal && v.kind == lookUpKind && v.has(someUnaskedLookUp):
		return s.encodeBare(v)
	case s == conceal:
		return Mask
	}
	return map[string]any{secretKey: s.encodeBare(v)}
}

func (s secrecy) encodeBare(v *value) any {
	switch v.kind {
	case listKind:
		return convertAll(v.items, s.encode)
	case mapKind:
		return s.encodeEntries(v)
	case refKind:
		return map[string]any{refKey: append([]any{v.text}, convertAll(v.items, (*value).plain)...)}
	case callKind:
		return map[string]any{marker + v.text: convertAll(v.items, s.encode)}
	case lookUpKind:
		return map[string]any{lookUpKey: v.items[0].plain()}
	case unknownKind:
		return map[string]any{unknownKey: []any{}}
	case messageKind:
		return map[string]any{messageKey: convertAll(v.items, (*value).plain)}
	case numberKind:
		if n, err := parseNumber(v.text); err != nil || newNumber(n, v.at).text != v.text {
			return map[string]any{numberKey: v.text}
		}
	}
	return v.plain()
}

func (s secrecy) encodeEntries(v *value) map[string]any {
	if v == nil {
		return nil
	}
	entries := make(map[string]any, len(v.fields))
	for _, f := range v.fields {
		key := f.key
		if strings.HasPrefix(key, marker) {
			key = marker + key
		}
		entries[key] = s.encode(f.value)
	}
	return entries
}

// decoder is the reverse of encode. It keeps the first thing that it could not read.
type decoder struct{ err error }

func (d *decoder) refuse(key string) *value {
	if d.err == nil {
		d.err = fmt.Errorf("a stored spec has %s in a form that this release cannot read", quoted(key))
	}
	return newUnknown(position{})
}

func isMarked(key string) bool {
	return strings.HasPrefix(key, marker) && !strings.HasPrefix(key, marker+marker)
}

func (d *decoder) value(encoded any) *value {
	switch e := encoded.(type) {
	case []any:
		return newList(convertAll(e, d.value), position{})
	case map[string]any:
		for key, operand := range e {
			if len(e) == 1 && isMarked(key) {
				return d.expression(key, d.value(operand))
			}
		}
		return d.entries(e)
	}
	return fromPlain(encoded, position{})
}

func (d *decoder) entries(encoded map[string]any) *value {
	fields := make([]field, 0, len(encoded))
	for key, entry := range encoded {
		if isMarked(key) {
			return d.refuse(key)
		}
		fields = append(fields, field{key: strings.TrimPrefix(key, marker), value: d.value(entry)})
	}
	return newMap(fields, position{})
}

func (d *decoder) expression(key string, operand *value) *value {
	name := strings.TrimPrefix(key, marker)
	f, isFunction := functions[name]
	switch {
	case key == secretKey:
		return operand.secretIf(true)
	case key == lookUpKey && isLookUpDescription(operand):
		return newLookUp(operand)
	case key == numberKey && operand.kind == textKind:
		return newScalar(numberKind, operand.text, position{})
	case operand.kind != listKind:
	case key == unknownKey:
		return newUnknown(position{})
	case key == messageKey:
		return newDeferred(messageKind, "", operand.items, position{})
	case key == refKey && len(operand.items) > 1:
		return newDeferred(refKind, operand.items[0].text, operand.items[1:], position{})
	case isFunction && len(operand.items) == len(f.parameters):
		return newDeferred(callKind, name, operand.items, position{})
	}
	return d.refuse(key)
}
