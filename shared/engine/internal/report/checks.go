package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// addChecks shows what each resource's checks came to, and warns of the alarms that proved nothing.
func addChecks(s *status.Status, stored *state.Spec) {
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		shown := s.Resources[key]
		for _, r := range stored.RecordsOf(key) {
			if latestRevision(r.Checks.Results) > latestRevision(shown.Checks) { // It may be a replacement that failed, and was set aside.
				shown.Checks = r.Checks.Results
			}
			for _, alarm := range r.Checks.Silence.Alarms {
				if r.Checks.Silence.Ended && !r.Obsolete && slices.Contains(r.Alarms, alarm) {
					s.Warnings = append(s.Warnings, fmt.Sprintf("%s: alarm %q had no data for the whole of the last bake, so it could not have fired", key, alarm))
				}
			}
		}
		s.Resources[key] = shown
	}
}

// latestRevision is 0 for no results.
func latestRevision(results []status.Check) (number int) {
	for _, result := range results {
		number = max(number, result.Revision)
	}
	return number
}
