package spec

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/resource"
)

// function is one that can wait for what a resource produces. Its name is part of the normal form.
type function struct {
	parameters []*resource.Property
	result     *resource.Property
	// size estimates the result, so that one past the limits is never built.
	size func(args []*value) int
	run  func(e *evaluator, args []*value, at position) *value
}

const (
	joinFunction       = "join"
	selectFunction     = "select"
	splitFunction      = "split"
	fromBase64Function = "fromBase64"
)

var functions = map[string]function{
	joinFunction:       {[]*resource.Property{textType, textListType}, textType, joinedSize, join},
	splitFunction:      {[]*resource.Property{textType, textType}, textListType, splitSize, split},
	selectFunction:     {[]*resource.Property{intType, textListType}, textType, lastSize, selectText},
	"toJSON":           {[]*resource.Property{anyType}, textType, lastSize, toJSON},
	"toBase64":         {[]*resource.Property{textType}, textType, base64Size, toBase64},
	fromBase64Function: {[]*resource.Property{textType}, textType, lastSize, fromBase64},
}

// apply calls a function, or defers the call. What is made from a secret is secret.
func (e *evaluator) apply(name string, written []*value, at position) *value {
	f := functions[name]
	size := f.size(written)
	if !e.afford(max(size, newList(written, at).size), at) {
		return newUnknown(at)
	}
	args := make([]*value, len(written))
	for i, arg := range written {
		argName := subject("the argument of fn::" + name)
		if len(args) > 1 {
			argName = subject("fn::" + name).item(i)
		}
		args[i] = e.coerce(e.present(arg), f.parameters[i], argName)
	}
	all := newList(args, at)
	collectSecrets(all, e.ingredients)
	e.lineage.noteCall(written, at)
	var result *value
	switch {
	case all.has(someUnknown):
		result = newUnknown(at)
	case !all.has(someDeferred):
		result = f.run(e, args, at)
	default:
		if name == joinFunction {
			args = flattened(args, at)
		}
		result = newDeferred(callKind, name, args, at)
		result.link = &link{shape: f.result}
		result.size = max(result.size, size)
	}
	return e.bounded(result.secretIf(all.has(someSecret)))
}

func lastSize(args []*value) int   { return args[len(args)-1].size }
func base64Size(args []*value) int { return base64.StdEncoding.EncodedLen(args[0].size) }

func joinedSize(args []*value) int {
	return args[1].size + (args[0].size-valueWeight)*max(len(args[1].items)-1, 0)
}

func splitSize(args []*value) int {
	return args[1].size + strings.Count(args[1].text, args[0].text)*valueWeight
}

func join(_ *evaluator, args []*value, at position) *value {
	return newText(strings.Join(convertAll(args[1].items, func(item *value) string { return item.text }), args[0].text), at)
}

// flattened gives a deferred join one spelling, however variables and
// interpolation divided it up: no separator, no nesting, and no two texts in a row.
func flattened(args []*value, at position) []*value {
	separator, list := args[0], args[1]
	if separator.isDeferred() || list.isDeferred() {
		return args
	}
	var parts []*value
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			parts = append(parts, newText(literal.String(), at))
			literal.Reset()
		}
	}
	for i, item := range list.items {
		if i > 0 {
			literal.WriteString(separator.text)
		}
		for _, part := range concatenated(item) {
			if part.isDeferred() {
				flush()
				parts = append(parts, part)
			} else {
				literal.WriteString(part.text)
			}
		}
	}
	flush()
	return []*value{newText("", at), newList(parts, at)}
}

// concatenated gives the parts of a flattened join, or else the value alone.
func concatenated(v *value) []*value {
	if v.kind == callKind && v.text == joinFunction && !v.items[0].isDeferred() && !v.items[1].isDeferred() {
		return v.items[1].items
	}
	return []*value{v}
}

func split(e *evaluator, args []*value, at position) *value {
	if args[0].text == "" {
		return e.reject(args[0], "the separator of fn::split must not be empty")
	}
	if !e.afford(strings.Count(args[1].text, args[0].text)*(madeWeight-valueWeight), at) {
		return newUnknown(at)
	}
	return newList(convertAll(strings.Split(args[1].text, args[0].text), func(part string) *value { return newText(part, at) }), at)
}

// selectText finishes a select from a deferred split. Any other select is a step into a value.
func selectText(e *evaluator, args []*value, at position) *value {
	if item := args[1].child(args[0]); item != nil {
		return item
	}
	return e.fail(at, "the index is outside a list of %d item(s)", len(args[1].items))
}

func toJSON(_ *evaluator, args []*value, at position) *value {
	return newText(string(unmarked.appendValue(nil, args[0])), at)
}

func toBase64(_ *evaluator, args []*value, at position) *value {
	return newText(base64.StdEncoding.EncodeToString([]byte(args[0].text)), at)
}

func fromBase64(e *evaluator, args []*value, at position) *value {
	decoded, err := base64.StdEncoding.DecodeString(args[0].text)
	if err != nil {
		return e.reject(args[0], "the argument of fn::fromBase64 is not base64")
	}
	if !utf8.Valid(decoded) {
		return e.reject(args[0], "the result of fn::fromBase64 is not UTF-8 text")
	}
	return newText(string(decoded), at)
}
