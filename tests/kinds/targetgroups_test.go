package kinds_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func onAnotherPort(spec string) string { return strings.Replace(spec, "port: 80", "port: 8080", 1) }

func TestFleetJoinsTheNewTargetGroupBeforeTheOldOneGoes(t *testing.T) {
	inWorld(t, func(w *world) {
		nameless := strings.Replace(stepScaled, "name: front, ", "", 1)
		w.Apply(nameless)
		w.expectQuietSweep() // The fleet's instances are targets, and no drift.
		w.DropAndSettle(w.Spec, onAnotherPort(nameless))
		w.Expect(w.Spec, status.Ready, "")
		w.ExpectWrites("CreateTargetGroup", "AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups", "DeleteTargetGroup")
		made, attached := w.Clouds.LoadBalancing().TargetGroups(), w.Clouds.AutoScaling().Groups()[0].Attachments
		if len(made) != 1 || made[0].Fixed.Int("Port") != 8080 || attached[len(attached)-1].Identifier != made[0].ARN {
			w.T.Errorf("the target groups are %+v, and the fleet has %+v", made, attached)
		}
	})
}

func TestTargetGroupInUseIsNeitherReplacedNorDeleted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(stepScaled)
		w.Clouds.ResetCalls()
		w.DropAndSettle(w.Spec, onAnotherPort(stepScaled))
		w.Expect(w.Spec, status.Failed, `"fleet" uses it`)

		expect.NoError(w.T, w.Clouds.LoadBalancing().SetLoadBalancers("eu-west-1", "front", "shop"))
		w.DropAndSettle(w.Spec, strings.Replace(onAnotherPort(stepScaled), "name: front", "name: back", 1))
		w.Expect(w.Spec, status.Failed, "would have no targets")
		w.expectNoWrites()

		w.DropAndSettle(w.Spec, withoutApproval+nothing)
		w.Expect(w.Spec, status.Failed, "in use by a listener")
		expect.Same(w.T, "a delete was tried", true, slices.Contains(w.TakeAttempts(), "DeleteTargetGroup"))
		expect.Same(w.T, "target groups", 1, len(w.Clouds.LoadBalancing().TargetGroups()))
	})
}
