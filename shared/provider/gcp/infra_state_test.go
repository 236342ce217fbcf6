package gcp_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestASuspendedDeploymentIsDriftAndAnUpdateRunsTerraformAgain(t *testing.T) {
	withInfraRig(t, func(r *rig) {
		properties := module(pinned, nil)
		r.create(properties)
		expect.NoError(r.t, r.box.InfraManager().Suspend(infraName))
		live := r.observe()
		equal(r.t, "what has drifted", 1, len(r.kind.Declaration().Drift(properties, live.Properties)))
		wantWords(r.t, live.Properties.Text("serviceAccount"), "suspended")
		equal(r.t, "incomplete", false, live.Incomplete)

		equal(r.t, "the update", resource.Succeeded, r.update(properties).State)
		equal(r.t, "mask", "serviceAccount,terraformBlueprint", r.box.Writes()[0].Query.Get("updateMask"))
		equal(r.t, "changes afterwards", nil, r.plan(properties).Changes)
	})
}

func TestAnOperationDoesNotSucceedOnADeploymentThatIsSuspended(t *testing.T) {
	withInfraRig(t, func(r *rig) {
		operation := expect.Must(r.kind.Create(r.t.Context(), r.place, module(pinned, nil))).Operation
		r.follow(resource.Creating, operation)
		expect.NoError(r.t, r.box.InfraManager().Suspend(infraName))
		progress := r.follow(resource.Creating, operation)
		equal(r.t, "state", resource.Failed, progress.State)
		wantWords(r.t, progress.Message, "suspended")
	})
}

func onTerraform(constraint any) resource.Values {
	return module(pinned, nil).With(resource.Values{"tfVersionConstraint": constraint})
}

func TestOnlyAConstraintThatAllowsNoLaterTerraformIsRefused(t *testing.T) {
	withInfraRig(t, func(r *rig) {
		r.create(onTerraform("=1.4.7"))
		vetter, vets := r.kind.(resource.Vetter)
		equal(r.t, "vets its updates", true, vets)
		for _, lower := range []string{"=1.3.10", "1.3.10", "= v1.4.6", "<1.4.7", "<= 1.4", "~> 1.3.0", "~>0.15", ">= 1.2, < 1.4"} {
			wantFault(r.t, vetter.Vet(r.plan(onTerraform(lower))), resource.Refused, "runs Terraform 1.4.7")
		}
		for _, fine := range []any{"1.4.7", "=1.5.7", "=1.16.5", ">=1.2.3", "<=1.4.7", "<1.5", "~> 1.3", "~> 1.4.0", "!= 1.3.10", "latest", "", resource.Unknown{}} {
			expect.NoError(r.t, vetter.Vet(r.plan(onTerraform(fine))))
		}
	})
}

func TestADowngradeOfTerraformFailsInThePlanAndSendsNothing(t *testing.T) {
	withSite(t, infraManager, func(s *site) {
		s.drop(onTerraform("=1.4.7"), status.Ready)
		s.drop(onTerraform("=1.5.7"), status.Ready)
		s.box.ResetCalls()
		failed := s.drop(labelled(onTerraform("=1.4.7")), status.Failed)
		wantWords(s.t, failed.Message, "runs Terraform 1.5.7")
		equal(s.t, "the revision in force", 2, failed.InForce.Revision)
		equal(s.t, "writes", nil, s.world.TakeAttempts())
	})
}
