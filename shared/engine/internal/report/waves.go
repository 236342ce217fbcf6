package report

import (
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// addWaves gives what a reader needs to draw the order of the resources, and the time that a bake has left.
// The Read policy reaches no snapshot, so the status has to hold it.
func addWaves(s *status.Status, stored *state.Spec, inForce *spec.Spec) {
	for key, declared := range inForce.Resources {
		if shown, listed := s.Resources[key]; listed {
			shown.DependsOn = declared.DependsOn
			s.Resources[key] = shown
		}
	}
	for _, r := range stored.Records() {
		if roll := s.Resources[r.Key].Roll; roll != nil && r.Roll.Stage() == state.RollBaking && r.Roll.ID == roll.ID && r.Bake > 0 {
			roll.BakeUntil = r.Roll.HealthyAt.Add(r.Bake).UTC()
		}
	}
}
