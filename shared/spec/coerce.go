package spec

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	textType     = new(resource.String("", ""))
	textListType = new(resource.List(*textType))
	intType      = new(resource.Int("", ""))
	boolType     = new(resource.Bool("", ""))
	anyType      = new(resource.JSON("", ""))
)

var typeWords = map[resource.Type]string{
	resource.StringType: "text",
	resource.IntType:    "a whole number",
	resource.NumberType: "a number",
	resource.BoolType:   "true or false",
	resource.ListType:   "a list",
	resource.MapType:    "a map",
	resource.ObjectType: "a map",
}

var kindWords = map[kind]string{
	nullKind:      "null",
	textKind:      "text",
	numberKind:    "a number",
	boolKind:      "true or false",
	listKind:      "a list",
	mapKind:       "a map",
	refKind:       "a value from a resource",
	callKind:      "the result of a function",
	lookUpKind:    "the result of a look-up",
	messageKind:   "a value from the message",
	concealedKind: "a secret, which a preview cannot look into",
}

// formOf is the kind of value that a type takes, with textKind for any scalar.
func formOf(t resource.Type) kind {
	switch t {
	case resource.ListType:
		return listKind
	case resource.MapType, resource.ObjectType:
		return mapKind
	default:
		return textKind
	}
}

func blockType(d *resource.Declaration) *resource.Property {
	return &resource.Property{Type: resource.ObjectType, Fields: d.Properties}
}

// coerce brings a value to a declared type, with declared names and one spelling
// for each number and boolean. No message repeats the value, which may be secret.
func (e *evaluator) coerce(v *value, p *resource.Property, name *trail) *value {
	return e.convert(v, p, name).secretIf(p.Has(resource.Secret))
}

func (e *evaluator) convert(v *value, p *resource.Property, name *trail) *value {
	form := formOf(p.Type)
	switch {
	case v.kind == unknownKind:
		return v
	case p.Has(resource.OneOrMany) && isSingle(v):
		return e.coerceItems(newList([]*value{v}, v.at), p.Item, name)
	case v.isDeferred():
		return e.checkDeferred(v, p, name)
	case p.Type == resource.JSONType:
		return e.coerceAny(v, name)
	case form == textKind && v.isScalar():
		return spelt(e.coerceScalar(v, p.Type, name), p)
	case form != v.kind:
		return e.reject(v, "%s must be %s, not %s", name, typeWords[p.Type], kindWords[v.kind])
	case p.Type == resource.ListType:
		return e.coerceItems(v, p.Item, name)
	case p.Type == resource.MapType:
		return e.coerceEntries(v, p.Item, name)
	}
	return e.coerceBlock(v, p.Fields, name)
}

// isSingle is true of a scalar, and of a deferred value that will be one.
func isSingle(v *value) bool {
	if v.isDeferred() {
		return v.link != nil && v.link.shape.Type != resource.JSONType && formOf(v.link.shape.Type) == textKind
	}
	return v.isScalar()
}

// spelt gives a choice in its declared case, as other tools take any. One that is CaseBlind stays as it was written.
func spelt(v *value, p *resource.Property) *value {
	if v.kind != textKind || p.Has(resource.CaseBlind) || slices.Contains(p.Enum, v.text) {
		return v
	}
	if i := slices.IndexFunc(p.Enum, func(choice string) bool { return strings.EqualFold(choice, v.text) }); i >= 0 {
		return v.respelt(textKind, p.Enum[i])
	}
	return v
}

// checkDeferred finds now what would be sure to fail once the value is known.
func (e *evaluator) checkDeferred(v *value, p *resource.Property, name *trail) *value {
	if v.kind == refKind && len(v.items) == 0 {
		return e.reject(v, "%s cannot take the whole resource %s: name one of its properties, or its id", name, quoted(v.text))
	}
	if have := v.link.shape.Type; have != resource.JSONType && p.Type != resource.JSONType && formOf(have) != formOf(p.Type) {
		return e.reject(v, "%s must be %s, not %s", name, typeWords[p.Type], typeWords[have])
	}
	if !keepsSecretsAsText(v, p) {
		return e.reject(v, "%s cannot take a looked-up secret: such a value can only be used as text", name)
	}
	return v
}

func (e *evaluator) coerceScalar(v *value, t resource.Type, name *trail) *value {
	switch t {
	case resource.StringType:
		return v.respelt(textKind, v.text)
	case resource.BoolType:
		truth, ok := parseBool(v.text)
		if !ok {
			return e.reject(v, "%s must be true or false", name)
		}
		return v.respelt(boolKind, strconv.FormatBool(truth))
	default:
		n, err := parseNumber(v.text)
		if err != nil {
			return e.reject(v, "%s %v", name, err)
		}
		if t == resource.IntType && n != math.Trunc(n) {
			return e.reject(v, "%s must be a whole number", name)
		}
		return v.respelt(numberKind, formatNumber(n))
	}
}

// coerceAny has no type to go by, so it refuses a number that could be meant as text and would not survive.
func (e *evaluator) coerceAny(v *value, name *trail) *value {
	switch v.kind {
	case numberKind:
		if hasLeadingZero(v.text) {
			return e.reject(v, "%s has a leading zero: put quotes around it for text, or drop the zero for a number", name)
		}
		if _, err := parseNumber(v.text); err != nil {
			return e.reject(v, "%s %v, or else in quotes", name, err)
		}
		return e.coerceScalar(v, resource.NumberType, name)
	case boolKind:
		return e.coerceScalar(v, resource.BoolType, name)
	case listKind:
		return e.coerceItems(v, anyType, name)
	case mapKind:
		fields := make([]field, 0, fewParts)
		for _, f := range v.fields {
			fields = append(fields, field{f.key, f.at, e.coerce(f.value, anyType, name.key(f.key))})
		}
		return v.withFields(fields)
	default:
		return v
	}
}

func (e *evaluator) coerceItems(v *value, item *resource.Property, name *trail) *value {
	items := make([]*value, 0, fewParts)
	for i, written := range v.items {
		items = append(items, e.coerce(written, item, name.item(i)))
	}
	return v.withItems(items)
}

func (e *evaluator) coerceEntries(v *value, item *resource.Property, name *trail) *value {
	fields := make([]field, 0, fewParts)
	for _, f := range v.fields {
		if f.value.kind != nullKind {
			fields = append(fields, field{f.key, f.at, e.coerce(f.value, item, name.key(f.key))})
		}
	}
	return v.withFields(fields)
}

func (e *evaluator) coerceBlock(v *value, declared []resource.Property, name *trail) *value {
	fields := make([]field, 0, fewParts)
	aliased := map[string]bool{}
	for _, f := range v.fields {
		p := resource.Field(declared, f.key)
		switch {
		case p == nil:
			e.fail(f.at, "%s has no property %s%s", name, quoted(f.key), suggestProperty(f.key, declared))
			continue
		case f.value.kind == nullKind, p.Has(resource.Blank) && f.value.kind == textKind && f.value.text == "":
			continue
		case p.Retired != "":
			e.fail(f.at, "%s is no longer available: %s", name.key(f.key), p.Retired)
			continue
		case f.key == p.Name:
		case v.get(p.Name) != nil || aliased[p.Name]:
			e.fail(f.at, "%s is another name for %s, which is already set", name.key(f.key), p.Name)
			continue
		default:
			aliased[p.Name] = true
		}
		fields = append(fields, field{p.Name, f.at, e.coerce(f.value, p, name.key(f.key))})
	}
	return v.withFields(fields)
}

func suggestProperty(word string, declared []resource.Property) suggestion {
	return suggestion{word, func() []string {
		var names []string
		for i := range declared {
			if declared[i].Retired == "" {
				names = append(names, declared[i].Name)
			}
		}
		return names
	}}
}

// check runs the declaration's own checks, and points each problem at the
// deepest part of its path that was written. It gives the values that it checked.
func (e *evaluator) check(d *resource.Declaration, properties *value, name *trail, at position) resource.Values {
	values := resource.AsValues(properties.plain())
	e.report(d.Check(values), properties, name, at)
	return values
}

func (e *evaluator) report(problems []resource.Problem, properties *value, name *trail, at position) {
	for _, problem := range problems {
		if e.halted {
			break
		}
		culprit, path := locate(properties, problem.Path, name, at)
		if problem.Warning {
			e.warnings.add(culprit.at, "%s %s", path, problem.Message)
		} else {
			e.reject(culprit, "%s %s", path, problem.Message)
		}
	}
}

func locate(v *value, steps []string, name *trail, at position) (culprit *value, path *trail) {
	culprit = newUnknown(at)
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && v.kind == listKind && i >= 0 && i < len(v.items) {
			v, culprit, name = v.items[i], v.items[i], name.item(i)
			continue
		}
		name = name.key(step)
		f, written := v.field(step)
		switch {
		case !written:
			v = newUnknown(at)
		case f.value.isScalar():
			v, culprit = f.value, f.value
		default:
			v, culprit = f.value, newUnknown(f.at)
		}
	}
	return culprit, name
}
