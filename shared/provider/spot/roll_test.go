package spot_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

// inQuarters rolls in four batches, which take the sandbox a second each.
func inQuarters(more string) string {
	return "updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 25, " + more + "}}"
}

func rollOf(kind resource.Roller, ref resource.Ref) resource.RollRef {
	// The engine stores the policy as JSON.
	policy := resource.AsValues(decodeJSON([]byte(encodeJSON(kind.RollPolicy(ref.Properties)))))
	return resource.RollRef{Ref: ref, Policy: policy, StartedAt: time.Now()}
}

func (c cloud) startRoll(entries string) resource.RollRef {
	ref, _ := c.create(group(entries))
	r := rollOf(c, ref)
	r.RollID = expect.Must(c.StartRoll(c.t.Context(), r))
	return r
}

func (c cloud) rollAfter(wait time.Duration, r resource.RollRef) resource.Progress {
	time.Sleep(wait)
	return expect.Must(c.ReadRoll(c.t.Context(), r))
}

func TestOnlyShouldRollAsksForARoll(t *testing.T) {
	for _, entries := range []string{"", "updatePolicy: {shouldRoll: false, rollConfig: {batchSizePercentage: 25}}"} {
		if policy := kindOver(&script{}).RollPolicy(group(entries)); policy != nil {
			t.Errorf("%q gives the policy %v", entries, policy)
		}
	}
}

func TestARollIsFollowedToItsEnd(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll(inQuarters("waitForRollPercentage: 25, waitForRollTimeout: 1"))
		equal(c.t, "body", c.sent(resource.Inline), parse("{batchSizePercentage: 25, gracePeriod: 300}"))
		equal(c.t, "halfway", c.rollAfter(2*time.Second, r), resource.Progress{Percent: 50, Message: "batch 3 of 4"})
		equal(c.t, "rolls", expect.Must(c.Rolls(c.t.Context(), r)), []resource.Roll{{ID: r.RollID, StartedAt: r.StartedAt, Running: true}})
		equal(c.t, "at the end", c.rollAfter(2*time.Second, r), resource.Progress{State: resource.Succeeded, Percent: 100})
		equal(c.t, "rolls", expect.Must(c.Rolls(c.t.Context(), r)), []resource.Roll{{ID: r.RollID, StartedAt: r.StartedAt}})
		succeed(c.t, c.StopRoll(c.t.Context(), r))
	})
}

func TestARollCommandNeedsNoPolicy(t *testing.T) {
	for entries, want := range map[string]float64{"": 20, "updatePolicy: {rollConfig: {batchSizePercentage: 50}}": 50} {
		c := open(t)
		c.startRoll(entries)
		equal[any](t, "batch size", c.sent("batchSizePercentage"), want)
	}
}

func TestAFailedRollGivesSpotsReasonAndIsNoTimeout(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll("imageId: ami-unhealthy, " + inQuarters("waitForRollTimeout: 2"))
		progress, reason := c.rollAfter(time.Minute, r), c.Spot().Groups()[0].Rolls[0].Reason
		equal(c.t, "progress", progress, resource.Progress{
			State: resource.Failed, NeedsStop: true, Message: "it ended as FAILED at 0%: Roll " + r.RollID + " has failed. Reason: " + reason + ".",
		})
	})
}

func TestASlowRollIsOverdueAndCanBeStopped(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll(inQuarters("waitForRollPercentage: 75, waitForRollTimeout: 2"))
		equal(c.t, "in time", c.rollAfter(time.Second, r).State, resource.Running)
		equal(c.t, "late", c.rollAfter(time.Second, r).State, resource.Overdue)
		succeed(c.t, c.StopRoll(c.t.Context(), r))
		stopped := c.rollAfter(time.Minute, r)
		equal(c.t, "state", stopped.State, resource.Failed)
		equal(c.t, "says that it was stopped", strings.Contains(stopped.Message, "STOPPED at 50%"), true)
	})
}

func TestStoppingSucceedsWhenThereIsNothingLeftToStop(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll(inQuarters(""))
		c.Inject(sandbox.Fault{Operation: "StopRoll", Kind: sandbox.Refuse, Message: "not allowed"})
		failsAs(c.t, c.StopRoll(c.t.Context(), r), resource.Refused, "not allowed")

		c.OnCall(func(sandbox.Call) { time.Sleep(time.Minute) }) // The roll ends between the look and the stop.
		succeed(c.t, c.StopRoll(c.t.Context(), r))
		expect.Must(c.Delete(c.t.Context(), r.Ref))
		succeed(c.t, c.StopRoll(c.t.Context(), r))
	})
}

func TestARollWhoseReplyWasLostIsFoundAndNotRepeated(t *testing.T) {
	simulate(t, func(c cloud) {
		ref, _ := c.create(group(inQuarters("")))
		r := rollOf(c, ref)
		c.Inject(sandbox.Fault{Operation: "StartRoll", Kind: sandbox.LostReply})
		failsAs(c.t, errorOf(c.StartRoll(c.t.Context(), r)), resource.Uncertain, "/roll")
		equal(c.t, "writes", len(c.Writes()), 2)
		equal(c.t, "rolls", len(expect.Must(c.Rolls(c.t.Context(), r))), 1)
		failsAs(c.t, errorOf(c.StartRoll(c.t.Context(), r)), resource.NotYet, "DEPLOYMENT_ALREADY_IN_PROGRESS")
	})
}

func TestAFailedLookBeforeARollLeavesNoDoubt(t *testing.T) {
	simulate(t, func(c cloud) {
		ref, _ := c.create(group(inQuarters("")))
		c.Inject(sandbox.Fault{Kind: sandbox.ServerError, Times: 3})
		failsAs(c.t, errorOf(c.StartRoll(c.t.Context(), rollOf(c, ref))), resource.NotYet, "502")
	})
}

func TestOnlyAGroupThatWantsNoInstancesHasNothingToRoll(t *testing.T) {
	c := open(t)
	ref, _ := c.create(group(inQuarters("")))
	succeed(t, c.Spot().SetTarget(ref.ID, 0))
	if _, err := c.StartRoll(t.Context(), rollOf(c, ref)); !errors.Is(err, resource.ErrNothingToRoll) {
		t.Errorf("got %v, want ErrNothingToRoll", err)
	}
	equal(t, "writes", len(c.Writes()), 1)

	sized := items(`{"id":"` + ref.ID + `","capacity":{"target":2}}`)
	for says, api := range map[string]*script{
		"no instances to roll yet":  answering(sized, items("")),
		"too few":                   answering(sized, items(`{"status":"pending"}`), items(""), failure(400, "CANT_ROLL_CAPACITY_BELOW_MINIMUM", "too few")),
		"lacks the target capacity": answering(items(`{"id":"` + ref.ID + `"}`)),
	} {
		failsAs(t, errorOf(kindOver(api).StartRoll(t.Context(), rollOf(c, ref))), resource.NotYet, says)
	}
}

func TestRollStatusesAreReadInAnyCase(t *testing.T) {
	for status, want := range map[string]resource.State{
		"finished": resource.Succeeded, "COMPLETED": resource.Succeeded, "Failed": resource.Failed, "stopped": resource.Failed,
		"starting": resource.Running, "IN_PROGRESS": resource.Running, "PONDERING": resource.Running, "": resource.Running,
	} {
		kind := kindOver(answering(items(`{"id":"sbgd-1","status":"` + status + `","progress":{"value":100}}`)))
		r := resource.RollRef{Ref: resource.Ref{Place: home, ID: "sig-1"}, RollID: "sbgd-1"}
		equal(t, status, expect.Must(kind.ReadRoll(t.Context(), r)).State, want)
	}
}

func TestAnECSRollKeepsItsRouteAfterTheSpecDropsECS(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll("integrationEcs: {clusterName: c}, " + inQuarters("gracePeriod: 9"))
		equal(c.t, "body", c.sent(resource.Inline), parse("{roll: {batchSizePercentage: 25}}"))
		r.Properties = group("")
		equal(c.t, "rolls", expect.Must(c.Rolls(c.t.Context(), r)), []resource.Roll{{ID: r.RollID, StartedAt: r.StartedAt, Running: true}})
		equal(c.t, "halfway", c.rollAfter(2*time.Second, r).Percent, 50)
		equal(c.t, "at the end", c.rollAfter(2*time.Second, r), resource.Progress{State: resource.Succeeded, Percent: 100})
	})
}

func TestAnECSRollIsSentTheShareThatMustBeHealthy(t *testing.T) {
	for written, sent := range map[string]float64{"100": 100, "0": 1} {
		simulate(t, func(c cloud) {
			c.startRoll("integrationEcs: {clusterName: c}, " + inQuarters("strategy: {batchMinHealthyPercentage: "+written+"}"))
			equal[any](c.t, "sent for "+written, c.sent("roll.batchMinHealthyPercentage"), sent)
		})
	}
	ecs := func(strategy string) string {
		return "integrationEcs: {clusterName: c}, " + inQuarters("strategy: {"+strategy+"}")
	}
	checkCases(t, declaration(), group, [][2]string{
		{ecs("batchMinHealthyPercentage: 80"), ""},
		{ecs("batchMinHealthyPercentage: 0"), "warning: updatePolicy.rollConfig.strategy.batchMinHealthyPercentage is sent as 1"},
		{ecs("onFailure: {actionType: DETACH_NEW}"), "warning: updatePolicy.rollConfig.strategy.onFailure has no effect"},
	})
}

func TestStoppingAnECSRollSparesALaterOne(t *testing.T) {
	simulate(t, func(c cloud) {
		first := c.startRoll("integrationEcs: {clusterName: c}, " + inQuarters(""))
		succeed(c.t, c.StopRoll(c.t.Context(), first))
		equal(c.t, "says that it was stopped", strings.Contains(c.rollAfter(time.Minute, first).Message, "ended as STOPPED"), true)

		later := first
		later.RollID = expect.Must(c.StartRoll(c.t.Context(), later))
		succeed(c.t, c.StopRoll(c.t.Context(), first))
		equal(c.t, "the later roll", c.rollAfter(time.Minute, later).State, resource.Succeeded)
	})
}

func TestAFailedECSRollIsNoTimeout(t *testing.T) {
	simulate(t, func(c cloud) {
		r := c.startRoll("imageId: ami-unhealthy, integrationEcs: {clusterName: c}, " + inQuarters("waitForRollTimeout: 2"))
		equal(c.t, "state", c.rollAfter(time.Hour, r).State, resource.Failed)
	})
}
