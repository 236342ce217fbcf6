package schema

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/spec"
)

// node is the part of JSON Schema draft 7 that is used here. Editors support no later draft as well.
type node struct {
	Schema      string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type     []string `json:"type,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	Pattern  string   `json:"pattern,omitempty"`
	Minimum  *float64 `json:"minimum,omitempty"`
	Maximum  *float64 `json:"maximum,omitempty"`
	Default  any      `json:"default,omitempty"`
	Examples []any    `json:"examples,omitempty"`
	Items    *node    `json:"items,omitempty"`

	Properties        map[string]*node `json:"properties,omitempty"`
	PatternProperties map[string]*node `json:"patternProperties,omitempty"`
	// AdditionalProperties is a *node or false.
	AdditionalProperties any      `json:"additionalProperties,omitempty"`
	PropertyNames        *node    `json:"propertyNames,omitempty"`
	Required             []string `json:"required,omitempty"`
	MinProperties        int      `json:"minProperties,omitempty"`
	MaxProperties        int      `json:"maxProperties,omitempty"`

	AllOf []*node `json:"allOf,omitempty"`
	AnyOf []*node `json:"anyOf,omitempty"`
	Not   *node   `json:"not,omitempty"`
	If    *node   `json:"if,omitempty"`
	Then  *node   `json:"then,omitempty"`

	Definitions map[string]*node `json:"definitions,omitempty"`
}

const (
	interpolation = `\$\{`
	// computedName names the definition of what any value may be instead: ${...}, a call, or null for "omitted".
	computedName = "computed"
)

func ofType(types ...string) *node { return &node{Type: types} }
func ref(name string) *node        { return &node{Ref: "#/definitions/" + name} }

func matching(pattern string) *node { return &node{Type: []string{"string"}, Pattern: pattern} }

func (n *node) described(help string) *node {
	n.Description = help
	return n
}

func computed() *node {
	call := &node{Type: []string{"object"}, Properties: map[string]*node{}, AdditionalProperties: false, MinProperties: 1, MaxProperties: 1}
	for _, key := range spec.FunctionKeys() {
		call.Properties[key] = &node{}
	}
	call.Properties[invokeKey] = ref(invokePath)
	return &node{AnyOf: []*node{matching(interpolation), call, ofType("null")}, Definitions: map[string]*node{invokeName: invoke()}}
}

func orComputed(literals ...*node) *node { return &node{AnyOf: append(literals, ref(computedName))} }

func callKey() string { return "^(" + strings.Join(spec.FunctionKeys(), "|") + ")$" }

// closed is a map with only these keys.
func closed(properties map[string]*node) *node {
	return &node{Type: []string{"object"}, Properties: properties, AdditionalProperties: false}
}

// block is closed, but may be computed. It is one schema and not a choice of
// two, so that an editor points at a misspelt name and not at the whole block.
func block(properties map[string]*node) *node {
	n := closed(properties)
	n.Type, n.Pattern = []string{"object", "string", "null"}, interpolation
	n.PatternProperties = map[string]*node{callKey(): {}, interpolation: {}, "^" + invokeKey + "$": ref(invokePath)}
	return n
}

// spelledOut is a map without a call or a computed key, either of which may stand for any name.
func spelledOut() *node {
	return &node{PropertyNames: &node{Not: &node{Pattern: "^fn::|" + interpolation}}}
}

func needing(n *node, keys ...string) *node {
	n.If, n.Then = spelledOut(), &node{Required: keys}
	return n
}

// inAnyCase is a pattern for the text. JSON Schema's patterns take no flags.
func inAnyCase(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper {
			pattern.WriteString("[" + string(lower) + string(upper) + "]")
		} else {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String()
}

func oneOfInAnyCase(words ...string) *node {
	patterns := make([]string, len(words))
	for i, word := range words {
		patterns[i] = inAnyCase(word)
	}
	return matching("^(" + strings.Join(patterns, "|") + ")$")
}
