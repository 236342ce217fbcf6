package apply

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// addPipeline adds to a plan what a change of a pipeline's stages needs, or a file's change from a spec to a pipeline or back.
func addPipeline(ctx context.Context, p Planning, plan *planner.Plan, s *spec.Spec) error {
	if s.Pipeline == nil && p.Head.Pipeline == nil {
		return nil
	}
	inForce, err := p.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	var members []string
	if p.Head.Pipeline != nil {
		members = slices.Collect(maps.Keys(p.Head.Pipeline.Enrolled))
	}
	for _, why := range guard.LoweredStages(inForce.Pipeline, s.Pipeline, members) {
		plan.Permits = append(plan.Permits, guard.Permit{Token: why, Always: true})
		plan.Changes = append(plan.Changes, status.Change{Action: status.Weaken, Reason: why, Destructive: true})
	}
	if s.Pipeline == nil {
		return nil
	}
	if len(plan.Obsolete) > 0 {
		plan.Demand(guard.Permit{Token: "become a pipeline", Why: "the file becomes a pipeline, which owns no resources", Always: true})
	}
	if !reflect.DeepEqual(inForce.Pipeline, s.Pipeline) {
		plan.Changes = append(plan.Changes, status.Change{Action: status.Update, Reason: "the pipeline's values or stages change"})
		if s.Policy.Approval == spec.ApprovalAlways { // Its scope says so.
			plan.Permits = append(plan.Permits, guard.Permit{Token: "apply", Always: true})
		}
	}
	for _, stage := range s.Pipeline.Stages {
		for _, glob := range stage.Specs {
			if !strings.HasPrefix(glob, p.Head.Scope) {
				plan.Refusals = append(plan.Refusals, scope.Outside("stage %s: %q is outside the scope %q", stage.Name, glob, p.Head.Scope))
			}
		}
	}
	return nil
}
