package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// graph says, for each name, what it needs and where it says so.
type graph map[string][]edge

type edge struct {
	to string
	at position
}

// sort puts each name after those that it needs, and reports every cycle. It starts with the given names.
func (e *evaluator) sort(g graph, first ...string) (order []string, acyclic bool) {
	const done = -1
	acyclic = true
	// place holds a name's index in path while it is being visited.
	place := make(map[string]int, len(g))
	var path []string
	var visit func(name string)
	visit = func(name string) {
		place[name] = len(path)
		path = append(path, name)
		closed := false
		for _, next := range g[name] {
			switch start, seen := place[next.to]; {
			case !seen:
				visit(next.to)
			case start != done && !closed:
				acyclic, closed = false, true
				e.fail(next.at, "these depend on each other in a cycle: %s", describeRing(path[start:]))
			}
		}
		path = path[:len(path)-1]
		place[name] = done
		order = append(order, name)
	}
	for _, name := range slices.Concat(first, slices.Sorted(maps.Keys(g))) {
		_, exists := g[name]
		if _, seen := place[name]; exists && !seen {
			visit(name)
		}
	}
	return order, acyclic
}

func describeRing(ring []string) string {
	describe := func(name string) string { return named(name).String() }
	names := convertAll(ring[:min(len(ring), maxNamesListed)], describe)
	if more := len(ring) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("(%d more)", more))
	}
	return strings.Join(append(names, names[0]), " -> ")
}
