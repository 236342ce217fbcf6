package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/scope"
)

type object = map[string]any

// system is what a template deploys, in a form that CDK and SAM share. A
// reference reads as ${Name}, and policies are flattened into grants.
type system struct {
	Resources map[string]deployed
	// Grants holds, for each role or policy, one line per action and resource.
	Grants map[string][]string
	// Documents holds the same policies whole, for the simulator.
	Documents map[string][]object
	// trust holds the trust policies of other accounts' roles, by ARN.
	trust map[string]object
	// Waits holds each resource's DependsOn, of which CDK adds more than SAM needs.
	Waits map[string][]string
	// Outputs holds each value under its description.
	Outputs object
	exports map[string]string
}

type deployed struct {
	Type       string
	Kept       bool
	Properties object
}

var (
	cdkName = regexp.MustCompile(`^(?:Specdrop)?(\w+)[0-9A-F]{8}$`)
	// CDK and SAM number the resources of extra topics differently.
	extraName = regexp.MustCompile(`Extra[0-9a-f]+(Permission|Subscription)$`)
)

// shortName turns CDK's logical id into SAM's.
func shortName(id string) string { return cdkName.ReplaceAllString(id, "$1") }

// describe deploys a template in one account and region.
func describe(template object, parameters map[string]string) system {
	return evaluator{}.describe(template, parameters)
}

func (e evaluator) describe(template object, parameters map[string]string) system {
	s := system{
		Resources: map[string]deployed{}, Grants: map[string][]string{}, Documents: map[string][]object{},
		Waits: map[string][]string{}, Outputs: object{}, exports: map[string]string{},
	}
	for _, output := range e.deploy(s, template, parameters) {
		s.Outputs[output["Description"].(string)] = output["Value"]
		if name, exported := asObject(output["Export"])["Name"].(string); exported {
			s.exports[name] = output["Value"].(string)
		}
	}
	return s
}

// deploy adds a template's resources to a system, those of its nested stack too, and gives its outputs.
func (e evaluator) deploy(s system, template object, parameters map[string]string) map[string]object {
	e.conditions = asObject(template["Conditions"])
	e.values = map[string]string{"AWS::Partition": "aws", "AWS::Region": "eu-west-1", "AWS::AccountId": "111122223333", "AWS::StackName": "specdrop"}
	for name, declared := range asObject(template["Parameters"]) {
		e.values[name], _ = asObject(declared)["Default"].(string)
	}
	maps.Copy(e.values, parameters)
	for id, r := range e.present(template["Resources"]) {
		if r["Type"] != "AWS::CloudFormation::Stack" {
			e.add(s, e.nameOf(id), r, asObject(e.eval(template["Globals"])))
			continue
		}
		given := map[string]string{}
		for name, value := range asObject(asObject(r["Properties"])["Parameters"]) {
			given[name] = value.(string)
		}
		for name, output := range e.deploy(s, e.nested, given) {
			e.values[id+".Outputs."+name] = output["Value"].(string)
		}
	}
	return e.present(template["Outputs"])
}

// present evaluates the resources or the outputs whose conditions hold.
func (e evaluator) present(section any) map[string]object {
	found := map[string]object{}
	for id, declared := range asObject(section) {
		if condition, ok := asObject(declared)["Condition"].(string); !ok || e.eval(e.conditions[condition]).(bool) {
			found[id] = asObject(e.eval(declared))
		}
	}
	return found
}

func (e evaluator) add(s system, name string, r, globals object) {
	kind, properties := r["Type"].(string), asObject(r["Properties"])
	if extraName.MatchString(name) {
		name = fmt.Sprint(extraName.ReplaceAllString(name, "Extra$1 "), cmp.Or(properties["TopicArn"], properties["SourceArn"]))
	}
	for _, id := range asStrings(r["DependsOn"]) {
		s.Waits[name] = append(s.Waits[name], e.nameOf(id))
	}
	holder := name
	switch kind {
	case "AWS::Serverless::Function":
		kind = "AWS::Lambda::Function"
		s.expandFunction(name, properties, asObject(globals["Function"]))
	case "AWS::IAM::Policy":
		holder = strings.Trim(asStrings(properties["Roles"])[0], "${}")
	case "AWS::CloudWatch::Dashboard":
		properties["DashboardBody"] = readJSON(properties["DashboardBody"].(string))
	case "AWS::SSM::Parameter":
		properties["Value"] = readScope(properties["Value"].(string))
	}
	for _, policy := range append(asList(properties["Policies"]), properties) {
		s.addGrants(holder, asObject(asObject(policy)["PolicyDocument"]))
	}
	for _, key := range []string{"Policies", "PolicyDocument", "Code", "CodeUri"} {
		delete(properties, key)
	}
	if !strings.HasSuffix(name, "DefaultPolicy") { // SAM writes this inside its role.
		s.Resources[name] = deployed{kind, r["DeletionPolicy"] == "RetainExceptOnCreate" && r["UpdateReplacePolicy"] == "Retain", properties}
	}
}

func readJSON(text string) (value any) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// readScope gives the scope that the functions would read, and the text itself if they could not.
func readScope(text string) any {
	if parsed, err := scope.Parse([]byte(text)); err == nil {
		return parsed
	}
	return text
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
	if document != nil {
		s.Documents[holder] = append(s.Documents[holder], document)
	}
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

func (s system) grants(holder, words string) []string {
	return slices.DeleteFunc(slices.Clone(s.Grants[holder]), func(grant string) bool { return !strings.Contains(grant, words) })
}

// rights are a role's own grants, and those of its managed policies.
func (s system) rights(role string) []string {
	all := slices.Clone(s.Grants[role])
	for _, policy := range s.managedPolicies(role) {
		all = append(all, s.Grants[policy]...)
	}
	return all
}

func (s system) managedPolicies(role string) (names []string) {
	for _, policy := range asStrings(s.Resources[role].Properties["ManagedPolicyArns"]) {
		names = append(names, strings.Trim(policy, "${}"))
	}
	return names
}

func (s system) environment(function string) object {
	return maps.Clone(asObject(asObject(s.Resources[function].Properties["Environment"])["Variables"]))
}

func (s system) ofType(kind string) (names []string) {
	for name, r := range s.Resources {
		if r.Type == kind {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}
