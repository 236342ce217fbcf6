package schema

import "github.com/specdrop/specdrop/shared/spec"

const (
	// resourceName names the definition of an entry in `resources`.
	resourceName = "resource"
	identifier   = `[A-Za-z][\w-]{0,63}`
)

func resources() *node {
	return &node{Type: []string{"object"}, AdditionalProperties: ref(resourceName), MaxProperties: spec.MaxResources}
}

// specOrLibrary wants resources of a file, unless it has components and only what else a library may have.
func specOrLibrary() *node {
	library := &node{Required: []string{"components"}, PropertyNames: &node{Enum: spec.LibraryKeys()}}
	pipeline := &node{Required: []string{"pipeline"}}
	return &node{If: &node{Not: &node{AnyOf: []*node{library, pipeline}}}, Then: &node{Required: []string{"resources"}}}
}

func byIdentifier(entry *node) *node {
	n := mapOf(entry)
	n.PropertyNames = &node{Pattern: "^" + identifier + "$"}
	return n
}

func packages() *node {
	n := byIdentifier(anyText().described("The path from this file to a library, such as ../lib/platform.yaml."))
	n.MaxProperties = spec.MaxEntries
	return n.described("Libraries of components, by the name that their types start with.")
}

func components() *node {
	inside := resources()
	inside.Type = append(inside.Type, "null")
	component := closed(map[string]*node{
		"description": anyText().described("What the component is for."),
		"inputs":      mapOf(configEntry()).described("What a use gives as its properties. One without a default is required."),
		"variables":   mapOf(anyValue()).described("Named values."),
		"resources":   inside.described("What each use makes, by key."),
		"schedules":   schedules().described("Commands that each use runs at set times, by name."),
		"triggers":    triggers().described("Commands that each use runs on an alarm or a message, by name."),
		"outputs":     outputs().described("All that a reference to a use can read."),
	})
	return byIdentifier(component).described("Groups of resources to use as types, by name.")
}

func componentToken() *node {
	return matching("^(" + identifier + ":(index:)?)?" + identifier + "$").described("A component: package:index:Name, or Name for one of this file.")
}

func forEach() *node {
	return orComputed(ofType("object"), &node{Type: []string{"array"}, Items: anyText()}).
		described("A map, or a list of text. The entry is repeated for each key, with ${each.key} and ${each.value}.")
}

func stackReference() *node {
	properties := needing(block(map[string]*node{"name": anyText().described("A spec's name under specs/, such as prod/eu/network.yaml.")}), "name")
	return &node{
		If:   &node{Required: []string{"type"}, Properties: map[string]*node{"type": oneOfInAnyCase(spec.StackReferenceType)}},
		Then: &node{Required: []string{"properties"}, Properties: map[string]*node{"properties": properties}},
	}
}
