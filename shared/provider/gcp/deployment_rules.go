package gcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// checkConfig names items by their number, as any of the config's text may be secret.
func checkConfig(target resource.Values) (problems []resource.Problem) {
	text, known := target.Block("config").String("content")
	if !known {
		return nil
	}
	parsed, err := parseConfig(text)
	if err != nil {
		return resource.Reject("config.content", "%v", err)
	}
	files, namesKnown := importedFiles(target)
	for i, entry := range parsed.Imports {
		if _, held := files[entry.name()]; namesKnown && !held {
			problems = append(problems, resource.Reject("config.content", "lists an import (item %d) that target.imports lacks", i)...)
		}
	}
	if parsed.Resources == nil {
		return append(problems, resource.Warn("config.content", "has no resources list, so it deploys nothing")...)
	}
	imported := func(name string) bool {
		_, held := files[name]
		return held || !namesKnown || slices.ContainsFunc(parsed.Imports, func(e importEntry) bool { return e.Path == name || e.Name == name })
	}
	problems = append(problems, checkResources(parsed.Resources, imported)...)
	expands := parsedTarget{files: files}.expands
	if namesKnown && !slices.ContainsFunc(parsed.Resources, func(r configResource) bool { return expands(r.identity) }) {
		problems = append(problems, checkDependencies(parsed.Resources)...) // A template could make what the rest refers to.
	}
	return problems
}

func checkResources(resources []configResource, imported func(name string) bool) (problems []resource.Problem) {
	first := map[string]int{}
	for i, r := range resources {
		fault := ""
		switch earlier, repeated := first[r.Name]; {
		case r.Name == "":
			fault = "without a name"
		case r.Type == "" && r.Action == "":
			fault = "without a type"
		case repeated:
			fault = fmt.Sprintf("with the same name as item %d", earlier)
		case isTemplate(r.Type) && !strings.Contains(r.Type, ":") && !imported(r.Type):
			fault = "whose template is not among the imports"
		default:
			first[r.Name] = i
			continue
		}
		problems = append(problems, resource.Reject("config.content", "lists a resource (item %d) %s", i, fault)...)
		if len(problems) == maxErrorsShown {
			break
		}
	}
	return problems
}

// A doubled $ escapes a reference.
var reference = lazy.Regexp(`(?:^|[^$])\$\(ref\.([^.)\s]+)\.`)

// needs names the resources that must exist before this one.
func (r configResource) needs() (names []string) {
	listed, _ := resource.AsValues(asValue(r.Metadata))["dependsOn"].([]any)
	for _, name := range listed {
		names = append(names, fmt.Sprint(name))
	}
	for _, match := range reference().FindAllStringSubmatch(fmt.Sprint(r.Properties), -1) {
		names = append(names, match[1])
	}
	return names
}

// checkDependencies only warns, as it finds references by their look.
func checkDependencies(resources []configResource) []resource.Problem {
	position := map[string]int{}
	for i, r := range resources {
		position[r.Name] = i
	}
	unmet, neededBy := map[int]int{}, map[int][]int{}
	var free []int
	for i, r := range resources {
		for _, name := range r.needs() {
			needed, declared := position[name]
			if !declared {
				return resource.Warn("config.content", "lists a resource (item %d) that depends on one that the config lacks", i)
			}
			unmet[i]++
			neededBy[needed] = append(neededBy[needed], i)
		}
		if unmet[i] == 0 {
			free = append(free, i)
		}
	}
	for ; len(free) > 0; free = free[1:] {
		for _, i := range neededBy[free[0]] {
			if unmet[i]--; unmet[i] == 0 {
				delete(unmet, i)
				free = append(free, i)
			}
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	return resource.Warn("config.content", "lists a resource (item %d) whose dependencies form a cycle", slices.Min(slices.Collect(maps.Keys(unmet))))
}
