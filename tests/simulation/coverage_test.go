package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// cover notes that something has really happened in this run.
func (w *world) cover(what string) { w.covered[what] = true }

// coverage counts the runs in which each thing happened.
type coverage struct {
	mu   sync.Mutex
	runs map[string]int
}

func (c *coverage) add(r result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for what := range r.covered {
		c.runs[what]++
	}
}

func (c *coverage) String() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c.runs)) {
		fmt.Fprintf(&text, "%6d  %s\n", c.runs[what], what)
	}
	return text.String()
}

func (c *coverage) missing(wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(what string) bool { return c.runs[what] > 0 })
}

var wantedOfPipelines = []string{
	"two releases under way", "a stage entered after a proof", "a stage entered by promotion", "a hot fix",
	"a member added", "a member edited", "a member deleted",
	"a release: approve done", "a release: rollback done", "a release: rolledBack", "a release: superseded",
}

func wantedOfSpecs() []string {
	wanted := []string{
		"a copy serves", "a size owed to a successor", "an old fleet removed", "a fleet among the others", "a short fleet in a status",
		"a rejected build held", "a failure for a sick build", "a failure for a lasting denial", "continue done", "rollback done",
		"an import", "a push", "a preview planned", "a spec outside its scope", "a command outside its scope",
	}
	for _, f := range slices.Concat(faults, []fate{echoed}) {
		wanted = append(wanted, "a call: "+string(f))
	}
	for _, f := range families {
		wanted = append(wanted, string(f)+" created")
		if !f.in(application, emr, manager, infra) {
			wanted = append(wanted, string(f)+" rolled")
		}
		if f.in(emr, manager, infra) {
			wanted = append(wanted, string(f)+" updated")
		}
		if f.sized() {
			wanted = append(wanted, string(f)+" scaled")
		}
		if f.fleet() && f.replaceable() {
			wanted = append(wanted, string(f)+" replaced")
		}
	}
	return wanted
}
