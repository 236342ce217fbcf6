package guard

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/spec"
)

// LoweredStages gives a sentence for each way in which a pipeline would prove less than before. Either may be nil.
// members are those that it has now. The sentences are stored as the tokens of permits, so they must not change.
func LoweredStages(before, after *spec.Pipeline, members []string) (ways []string) {
	switch {
	case before == nil:
		return nil
	case after == nil:
		return []string{"the pipeline is removed, and its members keep the values that they have"}
	}
	last := -1
	for _, old := range before.Stages {
		i := after.Index(old.Name)
		if i < 0 {
			ways = append(ways, fmt.Sprintf("the stage %s is dropped", old.Name))
			continue
		}
		if i < last {
			ways = append(ways, fmt.Sprintf("the stage %s moves ahead of %s", old.Name, after.Stages[last].Name))
		}
		last = max(last, i)
		if old.Approval && !after.Stages[i].Approval {
			ways = append(ways, fmt.Sprintf("the stage %s no longer needs approval", old.Name))
		}
		if soak := after.Stages[i].Soak; soak < old.Soak {
			ways = append(ways, fmt.Sprintf("the soak of the stage %s goes from %s to %s", old.Name, old.Soak, soak))
		}
	}
	return append(ways, movedMembers(before, after, members)...)
}

// movedMembers tells of specs that would get a release sooner, and of those that leave: a second edit could bring them back at any stage.
func movedMembers(before, after *spec.Pipeline, members []string) (ways []string) {
	for _, name := range members {
		was, is := before.StageOf(name), after.StageOf(name)
		if was < 0 {
			continue
		}
		switch stage := before.Stages[was].Name; {
		case after.Index(stage) < 0: // That is told of already.
		case is < 0:
			ways = append(ways, fmt.Sprintf("members leave the stage %s, and the pipeline", stage))
		case is < after.Index(stage):
			ways = append(ways, fmt.Sprintf("members move from the stage %s to %s, which comes before it", stage, after.Stages[is].Name))
		}
	}
	slices.Sort(ways)
	return slices.Compact(ways)
}
