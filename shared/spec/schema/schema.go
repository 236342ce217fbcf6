// Package schema describes specs in JSON Schema, for editors. A schema accepts
// every valid spec and flags unknown names. Only package spec finds every fault.
package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// Spec describes a whole spec, or a library.
func Spec(catalog *resource.Catalog) ([]byte, error) {
	declarations := catalog.Declarations()
	yaml := &node{Enum: []string{"yaml"}}

	root := closed(map[string]*node{
		"name":        anyText().described("A label. The file's key identifies the spec."),
		"description": anyText().described("What the spec is for."),
		"runtime":     {AnyOf: []*node{yaml, closed(map[string]*node{"name": yaml}), ofType("null")}},
		"config":      config().described("Values that a _values.yaml can override, and where resources live."),
		"variables":   mapOf(anyValue()).described("Named values."),
		"resources":   resources().described("What should exist, by key."),
		"packages":    packages(),
		"components":  components(),
		"outputs":     outputs().described("Values to show in the status, and for stack references to read."),
		"policy":      policy(),
		"schedules":   schedules().described("Commands to run at set times, by name."),
		"triggers":    triggers().described("Commands to run on an alarm or a message, by name."),
	})
	root.AllOf = append(root.AllOf, specOrLibrary())
	addPipeline(root)
	root.Definitions = map[string]*node{resourceName: resourceEntry(declarations)}
	for _, d := range declarations {
		root.Definitions[d.Type] = properties(d)
	}
	return publish(root, "specdrop spec")
}

// Properties describes the properties of one type.
func Properties(d *resource.Declaration) ([]byte, error) {
	root := properties(d)
	root.Definitions = map[string]*node{}
	return publish(root, d.Type)
}

func publish(root *node, title string) ([]byte, error) {
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", title
	root.Definitions[computedName] = computed()
	return json.MarshalIndent(root, "", "  ")
}

func properties(d *resource.Declaration) *node {
	return describer{gathers: d.Gather != nil}.fields(d.Properties).described(d.Help)
}

// mapOf has keys that the user chooses, and cannot be computed.
func mapOf(entry *node) *node {
	return &node{Type: []string{"object", "null"}, AdditionalProperties: entry}
}

func outputs() *node {
	return &node{Type: []string{"object", "string", "null"}, Pattern: interpolation}
}

// configEntry is a config value or a component's input.
func configEntry() *node {
	declaration := block(map[string]*node{
		"type":        {Examples: []any{"string", "integer", "number", "boolean", "array", "object", "List<String>"}},
		"items":       {Description: "The type of an array's items."},
		"default":     {Description: "The value if no _values.yaml has one."},
		"value":       {Description: "The same as default."},
		"secret":      boolean().described("Keeps the value out of plans, statuses and logs."),
		"description": {},
	})
	return &node{If: ofType("object"), Then: declaration}
}

func config() *node {
	entry := configEntry()
	n := mapOf(entry)
	n.Properties = map[string]*node{}
	for _, key := range spec.ProviderKeys() {
		n.Properties[key] = entry
	}
	n.PropertyNames = &node{AnyOf: []*node{{Pattern: "^[^:]*$"}, {Enum: spec.ProviderKeys()}}}
	return n
}

func resourceEntry(declarations []*resource.Declaration) *node {
	token := &node{Description: "What kind of object this is."}
	entry := closed(map[string]*node{
		"type":       token,
		"name":       anyText().described("Stands in for the key in a derived cloud name."),
		"properties": {},
		"options":    options(),
		"get":        get(),
		"forEach":    forEach(),
		"enabled":    boolean().described("If false, the entry is left out."),
	})
	entry.Required = []string{"type"}
	token.AnyOf = append(token.AnyOf, componentToken(), &node{Enum: []string{spec.StackReferenceType}, Description: "The outputs of another spec."}, oneOfInAnyCase(spec.StackReferenceType))
	entry.AllOf = append(entry.AllOf, stackReference())
	for _, d := range declarations {
		spelling := matching(tokenPattern(d.Type))
		token.AnyOf = append(token.AnyOf, &node{Enum: []string{d.Type}, Description: d.Help}, spelling)
		entry.AllOf = append(entry.AllOf, &node{
			If:   &node{Required: []string{"type"}, Properties: map[string]*node{"type": spelling}},
			Then: &node{Properties: map[string]*node{"properties": ref(d.Type), "get": {Properties: map[string]*node{"state": state(d)}}}},
		})
	}
	return entry
}

func get() *node {
	return needing(block(map[string]*node{
		"id":    anyText().described("The object's id, as import takes it."),
		"state": {Description: "The properties that say where the object lives."},
	}), "id").described("Reads an existing object without owning it.")
}

func state(d *resource.Declaration) *node {
	return describer{}.fields(slices.DeleteFunc(slices.Clone(d.Properties), func(p resource.Property) bool { return !p.Has(resource.Placing) }))
}

// tokenPattern matches "a:b:C" and "a:b/c:C", in any case.
func tokenPattern(token string) string {
	colon := strings.LastIndex(token, ":")
	module, name := inAnyCase(token[:colon]), inAnyCase(token[colon+1:])
	return "^" + module + "(/" + name + ")?:" + name + "$"
}

func options() *node {
	return block(map[string]*node{
		"dependsOn":      listOf(ref(computedName)).described(`Resources to finish first, such as "${canary}".`),
		"protect":        boolean().described("Refuses to delete or replace the object."),
		"retainOnDelete": boolean().described("Leaves the object in the cloud when the resource goes."),
		"waitForHealthy": boolean().described("False lets a revision go on before the fleet's instances are healthy."),
		"ignoreChanges":  listOf(anyText()).described("Dotted paths of properties to leave alone after create."),
		"import":         anyText().described("The id of an existing object to adopt."),
		"customTimeouts": block(map[string]*node{
			"create": duration("How long a create may take."),
			"update": duration("How long an update may take."),
			"delete": duration("How long a delete may take."),
		}),
		"rollout": block(map[string]*node{
			"bake":   duration("How long to wait after a roll before dependents start."),
			"alarms": listOf(anyText()).described("Names of CloudWatch alarms that fail the roll."),
			"checks": checks(),
		}),
	})
}
