package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/spec"
)

// referenceCycles describes each cycle of stack references, in which no spec could ever start. A spec with faults is nil.
func referenceCycles(specs map[string]*spec.Spec) (faults []string) {
	referred := func(name string) []string {
		if specs[name] == nil {
			return nil
		}
		return slices.Sorted(maps.Keys(specs[name].References))
	}
	order.ByDependency(slices.Sorted(maps.Keys(specs)), referred, func(ring []string) {
		faults = append(faults, "these specs refer to each other in a cycle: "+strings.Join(ring, " -> ")+" -> "+ring[0])
	})
	return faults
}
