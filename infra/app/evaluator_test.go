package main

import (
	"maps"
	"regexp"
	"strings"
)

// evaluator works out CloudFormation's functions. It gives nil for AWS::NoValue.
// What the resulting policies allow is for the simulator to say.
type evaluator struct {
	values     map[string]string
	conditions object
	// namespace starts the name of each resource, and imports are what other stacks export.
	namespace string
	imports   map[string]string
	// nested is the template of the stack's one nested stack.
	nested object
}

func (e evaluator) nameOf(id string) string { return e.namespace + shortName(id) }

var placeholder = regexp.MustCompile(`\$\{[^}]+\}`)

func (e evaluator) eval(node any) any {
	if list, ok := node.([]any); ok {
		var items []any
		for _, item := range list {
			if item = e.eval(item); item != nil {
				items = append(items, item)
			}
		}
		return items
	}
	block, ok := node.(object)
	if !ok {
		return node
	}
	result := object{}
	for key, item := range block {
		if key == "Ref" || strings.HasPrefix(key, "Fn::") {
			return e.call(key, asList(item))
		}
		if item = e.eval(item); item != nil {
			result[key] = item
		}
	}
	return result
}

func (e evaluator) call(function string, args []any) any {
	first, _ := e.eval(args[0]).(string)
	switch function {
	case "Ref":
		return e.ref(first)
	case "Fn::ImportValue":
		return e.imports[first]
	case "Fn::GetAtt":
		return e.ref(strings.Join(asStrings(args), "."))
	case "Fn::Sub":
		return e.substitute(first, asObject(e.eval(args[len(args)-1])))
	case "Fn::Join":
		return strings.Join(asStrings(e.eval(args[1])), first)
	case "Fn::Split":
		var parts []any
		for part := range strings.SplitSeq(e.eval(args[1]).(string), first) {
			parts = append(parts, part)
		}
		return parts
	case "Fn::Equals":
		return first == e.eval(args[1])
	case "Fn::Not":
		return !e.eval(args[0]).(bool)
	case "Fn::Select":
		return asList(e.eval(args[1]))[int(args[0].(float64))]
	case "Fn::If":
		if e.eval(e.conditions[first]).(bool) {
			return e.eval(args[1])
		}
		return e.eval(args[2])
	}
	panic("the test cannot evaluate " + function)
}

// ref spells out a role's ARN, because scope.yaml takes the name from it.
func (e evaluator) ref(name string) any {
	if value, found := e.values[name]; found {
		return value
	}
	id, attribute, dotted := strings.Cut(name, ".")
	switch id = e.nameOf(id); {
	case name == "AWS::NoValue":
		return nil
	case strings.HasSuffix(id, "Role") && attribute == "Arn":
		return roleARN(id)
	case dotted:
		return "${" + id + "." + attribute + "}"
	}
	return "${" + id + "}"
}

func roleARN(id string) string { return "arn:aws:iam::111122223333:role/${" + id + "}" }

func (e evaluator) substitute(text string, variables object) string {
	e.values = maps.Clone(e.values)
	for name, value := range variables {
		e.values[name] = value.(string)
	}
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return e.ref(name[2 : len(name)-1]).(string) })
}

func asObject(value any) object {
	block, _ := value.(object)
	return block
}

// asList takes a lone value as a list of one, as CloudFormation does.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func asStrings(value any) (texts []string) {
	for _, item := range asList(value) {
		texts = append(texts, item.(string))
	}
	return texts
}
