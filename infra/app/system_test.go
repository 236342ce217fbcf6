package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

// system is what a template deploys, in a form that CDK and SAM share. A
// reference reads as ${Name}, and policies are flattened into grants.
type system struct {
	Resources map[string]deployed
	// Grants holds, for each role or policy, one line per action and resource.
	Grants  map[string][]string
	Outputs any
}

type deployed struct {
	Type       string
	Kept       bool
	Properties object
}

var cdkName = regexp.MustCompile(`^Specdrop(\w+?)(?:DefaultPolicy)?[0-9A-F]{8}$`)

// shortName turns CDK's logical id into SAM's. A role's policy gets the role's.
func shortName(id string) string { return cdkName.ReplaceAllString(id, "$1") }

func describe(template object, parameters map[string]string) system {
	e := evaluator{values: map[string]string{}, conditions: asObject(template["Conditions"])}
	for name, declared := range asObject(template["Parameters"]) {
		e.values[name], _ = asObject(declared)["Default"].(string)
	}
	maps.Copy(e.values, parameters)

	s := system{Resources: map[string]deployed{}, Grants: map[string][]string{}, Outputs: e.eval(template["Outputs"])}
	for id, declared := range asObject(e.eval(template["Resources"])) {
		name, r := shortName(id), asObject(declared)
		if condition, ok := r["Condition"].(string); ok && !e.eval(e.conditions[condition]).(bool) {
			continue
		}
		kind, properties := r["Type"].(string), asObject(r["Properties"])
		if strings.HasPrefix(name, "Extra") { // CDK and SAM number these differently.
			name = fmt.Sprint(kind, " ", cmp.Or(properties["TopicArn"], properties["SourceArn"]))
		}
		if kind == "AWS::Serverless::Function" {
			kind = "AWS::Lambda::Function"
			s.expandFunction(name, properties, asObject(asObject(e.eval(template["Globals"]))["Function"]))
		}
		for _, policy := range append(asList(properties["Policies"]), properties) {
			s.addGrants(name, asObject(asObject(policy)["PolicyDocument"]))
		}
		for _, key := range []string{"Policies", "PolicyDocument", "Code", "CodeUri"} {
			delete(properties, key)
		}
		if kind != "AWS::IAM::Policy" {
			s.Resources[name] = deployed{kind, r["DeletionPolicy"] == "RetainExceptOnCreate" && r["UpdateReplacePolicy"] == "Retain", properties}
		}
	}
	return s
}

// expandFunction does what SAM's transform does to the properties that template.yaml uses.
func (s system) expandFunction(name string, properties, globals object) {
	maps.Copy(asObject(asObject(globals["Environment"])["Variables"]), asObject(asObject(properties["Environment"])["Variables"]))
	maps.Copy(properties, globals)
	if queue := asObject(properties["DeadLetterQueue"]); queue != nil {
		properties["DeadLetterConfig"] = object{"TargetArn": queue["TargetArn"]}
	}
	for event, declared := range asObject(properties["Events"]) {
		mapping := asObject(asObject(declared)["Properties"])
		mapping["EventSourceArn"], mapping["FunctionName"] = mapping["Queue"], "${"+name+"}"
		delete(mapping, "Queue")
		s.Resources[name+event] = deployed{Type: "AWS::Lambda::EventSourceMapping", Properties: mapping}
	}
	delete(properties, "DeadLetterQueue")
	delete(properties, "Events")
}

func (s system) addGrants(holder string, document object) {
	for _, item := range asList(document["Statement"]) {
		statement := maps.Clone(asObject(item))
		effect, actions, resources := statement["Effect"], asList(statement["Action"]), asList(statement["Resource"])
		maps.DeleteFunc(statement, func(key string, _ any) bool {
			return slices.Contains([]string{"Sid", "Effect", "Action", "Resource"}, key)
		})
		for _, action := range actions {
			for _, resource := range resources {
				grant := fmt.Sprintf("%s %s %s", effect, action, resource)
				if len(statement) > 0 {
					grant += fmt.Sprint(" ", statement)
				}
				s.Grants[holder] = append(s.Grants[holder], grant)
			}
		}
	}
	slices.Sort(s.Grants[holder])
}

// evaluator works out CloudFormation's functions. It gives nil for AWS::NoValue.
type evaluator struct {
	values     map[string]string
	conditions object
}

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
		if value, found := e.values[first]; found {
			return value
		} else if first == "AWS::NoValue" {
			return nil
		}
		return "${" + shortName(first) + "}"
	case "Fn::GetAtt":
		return "${" + strings.Join(append([]string{shortName(first)}, asStrings(args[1:])...), ".") + "}"
	case "Fn::Sub":
		return placeholder.ReplaceAllStringFunc(first, func(name string) string { return e.call("Ref", []any{name[2 : len(name)-1]}).(string) })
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
