package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

const (
	invokeKey = "fn::invoke"
	// invokeName names the definition of that key's value, which lies inside that of a computed value.
	invokeName = "invoke"
	invokePath = computedName + "/definitions/" + invokeName
)

// anyValue takes whatever is written, and looks into it only if it is a call of fn::invoke.
func anyValue() *node { return &node{Properties: map[string]*node{invokeKey: ref(invokePath)}} }

// invoke knows each function's arguments and results.
func invoke() *node {
	arguments, results := spec.LookUpKeys()
	arguments["std:file"], results["std:file"] = []string{"input"}, []string{"result"}
	function := &node{Description: "The look-up to make, or std:file."}
	call := closed(map[string]*node{"function": function, "arguments": {}, "return": {Description: "The one result to give. The default is a map of all."}})
	call.Required = []string{"function"}
	for _, token := range slices.Sorted(maps.Keys(results)) {
		spelling := matching(functionPattern(token))
		function.AnyOf = append(function.AnyOf, &node{Enum: []string{token}}, spelling)
		call.AllOf = append(call.AllOf, &node{
			If: &node{Required: []string{"function"}, Properties: map[string]*node{"function": spelling}},
			Then: &node{Properties: map[string]*node{
				"arguments": argumentsOf(token, arguments[token]), "return": orComputed(&node{Enum: results[token]}),
			}},
		})
	}
	return call
}

func argumentsOf(token string, names []string) *node {
	if source := datasource.Find(platform.LookUpSource(token)); source != nil {
		return describer{}.fields(source.Arguments)
	}
	n := block(map[string]*node{})
	for _, name := range names {
		n.Properties[name] = anyText()
	}
	return n
}

// functionPattern is tokenPattern, except that a function in no module may also be written "a:index:b" or "a:index/b:b".
func functionPattern(token string) string {
	pkg, name, _ := strings.Cut(token, ":")
	if strings.Contains(name, ":") {
		return tokenPattern(token)
	}
	return "^" + inAnyCase(token) + "$|" + tokenPattern(pkg+":index:"+name)
}
