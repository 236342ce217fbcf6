package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
)

const functionPrefix = "fn::"

// FunctionKeys are the keys that make a map a call, such as "fn::join".
func FunctionKeys() []string {
	names := slices.AppendSeq([]string{"secret", "readFile", "invoke"}, maps.Keys(functions))
	slices.Sort(names)
	return convertAll(names, func(name string) string { return functionPrefix + name })
}

// evaluate folds in the names and functions of a value as it was written.
func (r *reader) evaluate(v *value) *value {
	if r.halted {
		return newUnknown(v.at)
	}
	switch {
	case !v.has(someExpression):
		return v
	case !r.affordRepeat(v):
		return newUnknown(v.at)
	case v.kind == textKind:
		return r.interpolate(v)
	case v.kind == listKind:
		return r.bounded(v.rebuilt(r.evaluate))
	}
	if call, isCall := callIn(v); isCall {
		return r.call(v, call, textOnly)
	}
	return r.bounded(r.evaluateMap(v))
}

// affordRepeat counts the work on text that components and forEach have evaluated many times, even if nothing comes of it.
func (r *reader) affordRepeat(v *value) bool {
	const bytesPerWeight = 4
	once := r.namespace.use == nil && r.namespace.each == nil
	return once || r.afford((len(v.items)+len(v.fields))*valueWeight+len(v.text)/bytesPerWeight, v.at)
}

func (r *reader) evaluateSecretIf(secret bool, v *value) *value {
	defer func(was bool) { r.inSecret = was }(r.inSecret)
	r.inSecret = r.inSecret || secret
	if !secret {
		return r.evaluate(v)
	}
	return r.concealInline(r.evaluate(v).secretIf(true), 0)
}

// isFunctionKey ignores the prefix's case, so that Fn::Join is an error and not a plain key.
func isFunctionKey(key string) bool {
	return len(key) >= len(functionPrefix) && strings.EqualFold(key[:len(functionPrefix)], functionPrefix)
}

func callIn(v *value) (field, bool) {
	for _, f := range v.fields {
		if isFunctionKey(f.key) {
			return f, true
		}
	}
	return field{}, false
}

func (r *reader) evaluateMap(v *value) *value {
	fields := make([]field, len(v.fields))
	complete := true
	for i, f := range v.fields {
		fields[i] = field{f.key, f.at, r.evaluate(f.value)}
		if isTemplate(f.key) {
			key := r.setting(r.interpolate(newText(f.key, f.at)), textType, subject("a key"))
			fields[i].key = key.text
			complete = complete && key.kind == textKind
		}
	}
	if !complete {
		return newUnknown(v.at)
	}
	evaluated := r.bounded(newMap(fields, v.at))
	for i := 1; i < len(evaluated.fields); i++ {
		if f := evaluated.fields[i]; f.key == evaluated.fields[i-1].key {
			return r.fail(f.at, "duplicate key %s once ${...} is filled in", quoted(f.key))
		}
	}
	return evaluated
}

// interpolate gives the named value itself for a lone ${...}, and text otherwise.
func (r *reader) interpolate(v *value) *value {
	segments, err := r.parseTemplate(v.text, v.at)
	if err != nil {
		return r.fail(v.at, "%v; %s", err, escapeHint)
	}
	if v.secret && len(segments) > 1 {
		defer func(was bool) { r.inSecret = was }(r.inSecret)
		r.inSecret = true
	}
	parts := convertAll(segments, func(s segment) *value {
		if s.path == nil {
			return newText(s.literal, v.at)
		}
		part := r.follow(s.path, v.at)
		if len(segments) > 1 && part.kind != textKind {
			part = r.coerce(r.present(part), textType, subject("inside text, ${"+text.Fit(pathName(s.path).String(), maxQuotedBytes)+"}"))
		}
		return part
	})
	if len(parts) == 1 {
		return parts[0]
	}
	return r.apply(joinFunction, []*value{newText("", v.at), newList(parts, v.at)}, v.at)
}

func (r *reader) call(v *value, call field, encoding fileEncoding) *value {
	name, at := strings.TrimPrefix(call.key, functionPrefix), call.at
	if len(v.fields) > 1 {
		return r.fail(at, "%s must be the only key of its map", quoted(call.key))
	}
	switch name {
	case "secret":
		return r.evaluateSecretIf(true, call.value)
	case "readFile":
		return r.readFile(r.evaluatePath(call.value), encoding)
	case "invoke":
		return r.invoke(call.value, encoding)
	case "toBase64":
		if inner, isCall := callIn(call.value); isCall {
			return r.apply(name, []*value{r.call(call.value, inner, anyBytes)}, at)
		}
	}
	f, known := functions[name]
	switch {
	case !known && strings.Contains(name, ":") && name != call.key:
		return r.fail(at, "%s is not supported: call a provider's function with fn::invoke", quoted(call.key))
	case !known:
		return r.fail(at, "unknown function %s%s", quoted(call.key), suggestion{call.key, FunctionKeys})
	}
	argument := r.evaluate(call.value)
	switch {
	case len(f.parameters) == 1:
		return r.apply(name, []*value{argument}, at)
	case argument.kind == unknownKind, argument.kind == callKind && argument.has(someUnaskedLookUp):
		return newUnknown(argument.at)
	case argument.kind != listKind || len(argument.items) != len(f.parameters):
		return r.reject(argument, "%s takes a list of %d items", call.key, len(f.parameters))
	}
	args := convertAll(argument.items, func(arg *value) *value { return arg.secretIf(argument.secret) })
	if name == selectFunction {
		return r.selectItem(args[0], args[1], at)
	}
	return r.apply(name, args, at)
}

// takesKey reports whether fn::select goes into a value by a key. Where the value's form is not known, the index decides.
func takesKey(index, from *value) bool {
	switch {
	case from.kind == unknownKind, from.has(someAbsent) && from.kind == nullKind, from.isDeferred() && from.link.shape.Type == resource.JSONType:
		_, err := parseNumber(index.text)
		return index.isScalar() && err != nil
	case from.isDeferred():
		return formOf(from.link.shape.Type) == mapKind
	}
	return from.kind == mapKind
}

func (r *reader) selectItem(index, list *value, at position) *value {
	if takesKey(index, list) {
		key := r.setting(withPlainBooleans(index), textType, subject("the key of fn::select"))
		if key.kind == unknownKind {
			return key
		}
		return r.step(list, key, subject("the map of fn::select"), at).usedAt(at)
	}
	index = r.setting(index, intType, subject("the index of fn::select"))
	switch {
	case index.kind == unknownKind:
		return index
	case strings.HasPrefix(index.text, "-"):
		return r.reject(index, "the index of fn::select must not be negative")
	}
	return r.step(list, index, subject("the list of fn::select"), at).usedAt(at)
}

func (r *reader) invoke(written *value, encoding fileEncoding) *value {
	name := subject("fn::invoke")
	call := r.section(written, name, keys{known: []string{"function", "arguments", "return"}, required: []string{"function"}})
	token := call.get("function")
	if token == nil {
		return newUnknown(written.at)
	}
	folded := foldToken(token.text)
	for _, f := range lookUpFunctions {
		if folded == foldToken(f.token) {
			return r.lookUp(f, call)
		}
	}
	if folded != "std:file" {
		return r.unknownFunction(token)
	}
	given := call.get("arguments")
	if given == nil {
		return r.fail(written.at, "std:file needs arguments: {input: files/...}")
	}
	input := []string{"input"}
	path := r.section(r.evaluatePath(given), name.key("arguments"), keys{known: input, required: input}).get("input")
	if path == nil {
		return newUnknown(written.at)
	}
	const result = "result"
	switch returned := call.get("return"); {
	case returned == nil:
		return newMap([]field{{result, written.at, r.readFile(path, textOnly)}}, written.at)
	case returned.text != result:
		return r.fail(returned.at, "std:file returns only %s", result)
	}
	return r.readFile(path, encoding)
}

// foldToken turns "aws:ssm/getParameter:getParameter" into "aws:ssm:getparameter", and "std:index:file" into "std:file".
func foldToken(token string) string {
	parts := strings.Split(strings.ToLower(token), ":")
	if len(parts) == 3 {
		if parts[1] = strings.TrimSuffix(parts[1], "/"+parts[2]); parts[1] == "index" {
			parts = slices.Delete(parts, 1, 2)
		}
	}
	return strings.Join(parts, ":")
}
