package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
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
	// concealedKey only serves to compare two readings. No snapshot has it.
	concealedKey = marker + "concealed"
)

// encoding is a way to write values as JSON, with the bytes that encoding/json gives to maps and slices.
type encoding int

const (
	reveal encoding = iota
	conceal
	// unmarked is for fn::toJSON, whose argument is coerced and has nothing deferred.
	unmarked
)

// encodeEntries gives nil for no entries.
func (e encoding) encodeEntries(v *value) json.RawMessage {
	if v == nil || len(v.fields) == 0 {
		return nil
	}
	return e.appendEntries(nil, v.fields)
}

func (e encoding) appendValue(out []byte, v *value) []byte {
	switch {
	case !v.isSecret(), e == unmarked, e == conceal && v.kind == lookUpKind && v.has(someUnaskedLookUp):
		return e.appendBare(out, v)
	case e == conceal:
		return appendJSONText(out, Mask)
	}
	return append(e.appendBare(appendMark(out, secretKey), v), '}')
}

// appendMark opens an object, for the caller to close.
func appendMark(out []byte, key string) []byte {
	return append(appendJSONText(append(out, '{'), key), ':')
}

func (e encoding) appendBare(out []byte, v *value) []byte {
	switch v.kind {
	case nullKind:
		return append(out, "null"...)
	case textKind:
		return appendJSONText(out, v.text)
	case numberKind:
		return appendNumber(out, v.text)
	case boolKind:
		return strconv.AppendBool(out, v.text == "true")
	case listKind:
		return e.appendItems(out, v.items)
	case mapKind:
		return e.appendEntries(out, v.fields)
	case refKind:
		out = e.appendItems(appendMark(out, refKey), slices.Concat([]*value{newText(v.text, v.at)}, v.items))
	case concealedKind:
		out = e.appendItems(appendMark(out, concealedKey), slices.Concat([]*value{newText(v.text, v.at)}, v.items))
	case callKind:
		out = e.appendItems(appendMark(out, marker+v.text), v.items)
	case lookUpKind:
		out = e.appendBare(appendMark(out, lookUpKey), v.items[0])
	case messageKind:
		out = e.appendItems(appendMark(out, messageKey), v.items)
	case unknownKind:
		out = e.appendItems(appendMark(out, unknownKey), nil)
	}
	return append(out, '}')
}

func appendNumber(out []byte, text string) []byte {
	if isPlainInteger(text) {
		return append(out, text...)
	}
	n, err := parseNumber(text)
	if err != nil || formatNumber(n) != text {
		return append(appendJSONText(appendMark(out, numberKey), text), '}')
	}
	digits, _ := json.Marshal(n) // It is finite.
	return append(out, digits...)
}

func (e encoding) appendItems(out []byte, items []*value) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = e.appendValue(out, item)
	}
	return append(out, ']')
}

func (e encoding) appendEntries(out []byte, fields []field) []byte {
	out = append(out, '{')
	for i, f := range fields {
		if i > 0 {
			out = append(out, ',')
		}
		if e != unmarked && strings.HasPrefix(f.key, marker) {
			f.key = marker + f.key // This keeps the keys in order.
		}
		out = e.appendValue(append(appendJSONText(out, f.key), ':'), f.value)
	}
	return append(out, '}')
}

// decoder is the reverse of an encoding. It keeps the first thing that it could not read.
type decoder struct {
	jsonTokens
	// fields is a stack of the entries of the maps that are open.
	fields []field
	err    error
}

func (d *decoder) refuse(key string) *value {
	if d.err == nil {
		d.err = fmt.Errorf("a stored spec has %s in a form that this version of specdrop cannot read", quoted(key))
	}
	return newUnknown(position{})
}

func isMarked(key string) bool {
	return strings.HasPrefix(key, marker) && !strings.HasPrefix(key, marker+marker)
}

// entries takes valid JSON, or nothing.
func (d *decoder) entries(encoded json.RawMessage) *value {
	if len(encoded) == 0 {
		return newMap(nil, position{})
	}
	d.start(encoded)
	v := d.value(d.next())
	if v.kind != mapKind || v.secret {
		return d.refuse("a map")
	}
	return v
}

func (d *decoder) value(token jsontext.Token) *value {
	switch token.Kind() {
	case '"':
		return newText(token.String(), position{})
	case '[':
		var items []*value
		for token := d.next(); !closes(token); token = d.next() {
			items = append(items, d.value(token))
		}
		return newList(items, position{})
	case '{':
		return d.object()
	case 'n':
		return fromPlain(nil, position{})
	case 't', 'f':
		return fromPlain(token.Kind() == 't', position{})
	}
	text := token.String()
	if isPlainInteger(text) {
		return newScalar(numberKind, text, position{})
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return d.refuse("a number")
	}
	return newNumber(n, position{})
}

func (d *decoder) object() *value {
	start := len(d.fields)
	for token := d.next(); !closes(token); token = d.next() {
		key := token.String()
		entry := d.value(d.next())
		d.fields = append(d.fields, field{key: key, value: entry})
	}
	fields := slices.Clone(d.fields[start:])
	d.fields = d.fields[:start]
	for i, f := range fields {
		switch {
		case !isMarked(f.key):
			fields[i].key = strings.TrimPrefix(f.key, marker)
		case len(fields) == 1:
			return d.expression(f.key, f.value)
		default:
			return d.refuse(f.key)
		}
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
