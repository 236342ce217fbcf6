package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// hiddenEdits warns of each config key whose value in the files differs from the newest upload's, while `set` decides
// it. A secret is never compared, as the answer would test a guess: it has a warning whether it was edited or not.
func hiddenEdits(head *state.Head, draft *spec.Spec) (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(draft.Overridden)) {
		switch was, is := head.Overridden[key], draft.Overridden[key]; {
		case was == spec.SecretOverridden || is == spec.SecretOverridden:
			warnings = append(warnings, fmt.Sprintf("the secret %q has a value from set, which hides any edit of it in the files", key))
		case head.Overridden != nil && was != is:
			warnings = append(warnings, fmt.Sprintf("the edit of %q has no effect, as a value from set hides it: to remove that, set %s:=null", key, key))
		}
	}
	return warnings
}
