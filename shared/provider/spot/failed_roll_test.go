package spot_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	spotbox "github.com/specdrop/specdrop/shared/sandbox/spot"
	"github.com/specdrop/specdrop/tests/expect"
)

// send applies an edit, and keeps it if Spot takes it.
func (f *fleet) send(entries string, willRoll bool) error {
	u := f.updateTo(entries)
	u.WillRoll = willRoll
	_, err := f.kind.Update(f.t.Context(), u)
	if err == nil {
		f.ref = u.Ref
	}
	return err
}

func (f *fleet) rollTo(entries string) resource.RollRef {
	f.t.Helper()
	time.Sleep(time.Minute)
	succeed(f.t, f.send(entries, true))
	return f.roll()
}

func (f fleet) endOf(r resource.RollRef) resource.Progress {
	f.t.Helper()
	return untilEnded(f.t, func() (resource.Progress, error) { return f.kind.(resource.Roller).ReadRoll(f.t.Context(), r) })
}

func (c cloud) images() []string {
	return each(c.Spot().Groups()[0].Instances, func(i spotbox.Instance) string { return i.Image })
}

func says(t *testing.T, progress resource.Progress, state resource.State, inMessage string) {
	t.Helper()
	if progress.State != state || !strings.Contains(progress.Message, inMessage) {
		t.Errorf("got %+v, want state %d and %q", progress, state, inMessage)
	}
}

// afterAFailedRoll runs a scenario under each reading of what such a roll holds up, and of how it reads once stopped.
func afterAFailedRoll(t *testing.T, scenario func(f fleet, failed resource.RollRef)) {
	t.Helper()
	for reading := range 4 {
		t.Run(fmt.Sprint("reading ", reading), func(t *testing.T) {
			simulate(t, func(c cloud) {
				c.configure(func(b *spotbox.Behaviour) {
					b.FailedRollsAllowUpdates, b.FailedRollsKeepStatus = reading&1 > 0, reading&2 > 0
				})
				f := groupSample.launch(c, inQuarters(""))
				failed := f.rollTo("imageId: ami-unhealthy")
				says(c.t, f.endOf(failed), resource.Failed, "Instances of image ami-unhealthy in batch 1")
				equal(c.t, "images", c.images(), []string{"ami-1", "ami-1", "ami-1", "ami-1", "ami-unhealthy"})
				scenario(f, failed)
				equal(c.t, "still open", c.Spot().Groups()[0].Rolls[0].Open, false)
			})
		})
	}
}

func TestStoppingAFailedRollRemovesItsNewInstancesAndKeepsTheTarget(t *testing.T) {
	afterAFailedRoll(t, func(f fleet, failed resource.RollRef) {
		for range 2 {
			succeed(f.t, f.StopRoll(f.t.Context(), failed))
		}
		equal(f.t, "images", f.images(), slices.Repeat([]string{"ami-1"}, 4))
		equal(f.t, "target", f.Spot().Groups()[0].Target, 4)
		says(f.t, f.endOf(failed), resource.Failed, "Instances of image ami-unhealthy")
	})
}

func TestAFailedRollCanBeRolledBack(t *testing.T) {
	for _, announced := range []bool{true, false} {
		afterAFailedRoll(t, func(f fleet, _ resource.RollRef) {
			succeed(f.t, f.send("imageId: ami-2", announced))
			equal(f.t, "end", f.endOf(f.roll()), done)
			equal(f.t, "images", f.images(), slices.Repeat([]string{"ami-2"}, 4))
		})
	}
}

func TestAFailedRollHoldsUpNoScaleDown(t *testing.T) {
	afterAFailedRoll(t, func(f fleet, _ resource.RollRef) {
		succeed(f.t, f.send("desiredCapacity: 1", false))
		equal(f.t, "images", f.images(), []string{"ami-1"})
	})
}

func TestClosingAFailedRollLeavesWhatServes(t *testing.T) {
	simulate(t, func(c cloud) {
		f := groupSample.launch(c, inQuarters(""))
		r := f.rollTo("imageId: ami-2")
		time.Sleep(2500 * time.Millisecond)
		c.MarkUnhealthy("ami-2")
		equal(c.t, "end", f.endOf(r).State, resource.Failed)
		succeed(c.t, c.StopRoll(c.t.Context(), r))
		equal(c.t, "the earlier batches stay", c.images(), []string{"ami-2", "ami-2", "ami-1", "ami-1"})
	})
	simulate(t, func(c cloud) {
		f := groupSample.launch(c, inQuarters("strategy: {onFailure: {actionType: DETACH_OLD}}"))
		r := f.rollTo("imageId: ami-unhealthy")
		f.endOf(r)
		succeed(c.t, c.StopRoll(c.t.Context(), r))
		equal(c.t, "the side that onFailure kept stays", c.images(), []string{"ami-unhealthy", "ami-1", "ami-1", "ami-1"})
		equal(c.t, "detached by specdrop", slices.Contains(c.writeNames(), "DetachFromRoll"), false)
	})
}

func TestTheSideThatOnFailureKeepsStaysWhileSpotStillShowsBoth(t *testing.T) {
	simulate(t, func(c cloud) {
		c.configure(func(b *spotbox.Behaviour) { b.OnFailureLags = true })
		f := groupSample.launch(c, inQuarters("strategy: {onFailure: {actionType: DETACH_OLD}}"))
		r := f.rollTo("imageId: ami-unhealthy")
		equal(c.t, "needs a stop", f.endOf(r).NeedsStop, true)
		equal(c.t, "instances of both sides", len(c.images()), 5)
		succeed(c.t, c.StopRoll(c.t.Context(), r))
		equal(c.t, "the new instance stays", slices.Contains(c.images(), "ami-unhealthy"), true)
		equal(c.t, "still open", c.Spot().Groups()[0].Rolls[0].Open, false)
	})
}

func TestAFailedRollThatIsClosedLaterKeepsTheSideThatOnFailureKeeps(t *testing.T) {
	for name, closeIt := range map[string]func(fleet) error{
		"a scale-down":                 func(f fleet) error { return f.send("desiredCapacity: 3", false) },
		"a refused update":             func(f fleet) error { return f.send("description: later", false) },
		"an edit that drops onFailure": func(f fleet) error { return f.send("imageId: ami-2, "+inQuarters(""), true) },
		"the next roll":                func(f fleet) error { f.roll(); return nil },
	} {
		simulate(t, func(c cloud) {
			c.configure(func(b *spotbox.Behaviour) { b.OnFailureLags = true })
			f := groupSample.launch(c, inQuarters("strategy: {onFailure: {actionType: DETACH_OLD}}"))
			f.endOf(f.rollTo("imageId: ami-unhealthy"))
			succeed(c.t, closeIt(f))
			equal(c.t, name+" detaches the new side too", slices.Contains(c.writeNames(), "DetachFromRoll"), false)
			equal(c.t, name+" leaves it open", c.Spot().Groups()[0].Rolls[0].Open, false)
		})
	}
}

func TestARollThatCannotLaunchSaysWhy(t *testing.T) {
	for _, s := range []sample{groupSample, oceanSample} {
		simulate(t, func(c cloud) {
			f := s.launch(c, "")
			says(c.t, f.endOf(f.rollTo("imageId: ami-noquota")), resource.Failed, "VcpuLimitExceeded")
		})
	}
}

func TestAnUpdateDuringARollIsPostponed(t *testing.T) {
	for _, tc := range []struct {
		sample
		entries, edit string
	}{
		{groupSample, "", "desiredCapacity: 8"},
		{groupSample, "integrationEcs: {clusterName: c}", "desiredCapacity: 8"},
		{beanstalkSample, "", "desiredCapacity: 2"},
		{oceanSample, "", "desiredCapacity: 8"},
	} {
		simulate(t, func(c cloud) {
			c.configure(func(b *spotbox.Behaviour) { b.ClusterRollsBlockUpdates = true })
			f := tc.launch(c, tc.entries)
			r := f.roll()
			err := f.send(tc.edit, false)
			failsAs(c.t, err, resource.NotYet, "roll "+r.RollID+" is under way")
			equal(c.t, "patience", resource.Classify(err).Patience, 0)
			f.endOf(r)
			c.Inject(sandbox.Fault{Operation: map[bool]string{true: "UpdateOcean", false: "UpdateGroup"}[tc.sample == oceanSample], Kind: sandbox.Refuse})
			failsAs(c.t, f.send(tc.edit, false), resource.Refused, "refused")
			succeed(c.t, f.send(tc.edit, false))
		})
	}
}

func TestARefusalThatNamesARollIsPostponedThoughNoneIsListed(t *testing.T) {
	for message, want := range map[string]resource.FaultClass{"a deployment is running": resource.NotYet, "the controller is down": resource.Refused} {
		kind := kindOver(routes{"": failure(400, "CANT_UPDATE", message), "roll": items("")})
		u := resource.Update{Ref: resource.Ref{Place: home, ID: "sig-1"}, Changes: []resource.Change{{Name: "name", New: "a"}}}
		failsAs(t, errorOf(kind.Update(t.Context(), u)), want, message)
	}
}

func TestAnOceanRollThatLeavesOldNodesFailsAndNamesThem(t *testing.T) {
	for _, s := range []sample{oceanSample, launchSpecSample} {
		simulate(t, func(c cloud) {
			c.configure(func(b *spotbox.Behaviour) { b.BudgetsHoldNodes = true })
			f := s.launch(c, inQuarters("respectPdb: true"))
			r := f.rollTo("imageId: ami-2")
			says(c.t, f.endOf(r), resource.Failed, "COMPLETED, but some instances keep the old settings: NOT_REPLACED_DUE_TO_PDB: "+c.Spot().Oceans()[0].Instances[0].ID)
			succeed(c.t, c.Spot().SetTarget(c.Spot().Oceans()[0].ID, 0))
			equal(c.t, "once those nodes have gone", f.endOf(r), done)
		})
	}
}

func TestAnOceanRollWithAnUnhealthyHalfFailsWhateverSpotCallsIt(t *testing.T) {
	for _, mixedFails := range []bool{false, true} {
		simulate(t, func(c cloud) {
			c.configure(func(b *spotbox.Behaviour) { b.MixedRollsFail = mixedFails })
			f := oceanSample.launch(c, "desiredCapacity: 2, updatePolicy: {rollConfig: {batchSizePercentage: 100}}")
			createThrough(c.t, launchSpecSample.kind(c.Client().Transport), launchSpecSample.with("imageId: ami-unhealthy, oceanId: "+f.ref.ID))
			says(c.t, f.endOf(f.rollTo("imageId: ami-2")), resource.Failed, "COULD_NOT_BE_REPLACED: i-")
		})
	}
}

func TestAnOceanRollWithoutDetailsIsJudgedByTheNodesAge(t *testing.T) {
	clusters, _ := oceanKindsOver(routes{
		"":      items(`{"id":"scr-1","status":"COMPLETED","createdAt":"2030-01-01T12:00:00.000Z"}`),
		"nodes": items(`{"instanceId":"i-1","createdAt":"2030-01-01T11:00:00.000Z"},{"instanceId":"i-2","createdAt":"2030-01-01T12:01:00.000Z"}`),
	})
	progress := expect.Must(clusters.ReadRoll(t.Context(), resource.RollRef{Ref: resource.Ref{Place: home, ID: "o-1"}, RollID: "scr-1"}))
	equal(t, "progress", progress, resource.Progress{
		State: resource.Failed, Percent: 100, Message: "it ended as COMPLETED, but some instances keep the old settings: older than the roll: i-1",
	})
}

func TestAnECSRollThatLeavesAnOldInstanceFails(t *testing.T) {
	kind := kindOver(routes{
		"":       items(`{"id":"scr-1","status":"COMPLETED","progress":{"detailedStatus":{"oldInstances":[{"instanceId":"i-1","status":"COULD_NOT_BE_REPLACED"}]}}}`),
		"status": items(`{"instanceId":"i-1"},{"instanceId":"i-2"}`),
	})
	r := resource.RollRef{Ref: resource.Ref{Place: home, ID: "sig-1", Properties: group("integrationEcs: {clusterName: c}")}, RollID: "scr-1"}
	says(t, expect.Must(kind.ReadRoll(t.Context(), r)), resource.Failed, "keep the old settings: COULD_NOT_BE_REPLACED: i-1")
}

func TestAFleetThatWantsInstancesAndHasNoneIsNotEmpty(t *testing.T) {
	for _, s := range []sample{groupSample, oceanSample, launchSpecSample, managedSample} {
		simulate(t, func(c cloud) {
			f := s.launch(c, "imageId: ami-nocapacity")
			time.Sleep(time.Hour)
			roller := f.kind.(resource.Roller)
			err := errorOf(roller.StartRoll(c.t.Context(), rollOf(roller, f.ref)))
			equal(c.t, s.typeName+" has nothing to roll", errors.Is(err, resource.ErrNothingToRoll), false)
			failsAs(c.t, err, resource.NotYet, "yet")
		})
	}
}
