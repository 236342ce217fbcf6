package serving_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/sandbox/spot"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func (w world) expectHealth(state status.HealthState, healthy, desired int, cause string) {
	w.T.Helper()
	got := *w.fleet().Health
	if strings.Contains(got.Cause, cause) {
		got.Cause = cause
	}
	expect.Same(w.T, "health", status.Health{State: state, Healthy: healthy, Desired: desired, Cause: cause}, got)
}

func (w world) healthEvents() (states []status.HealthState) {
	for _, e := range w.events() {
		if e.Health != nil {
			states = append(states, e.Health.State)
		}
	}
	return states
}

func TestAFirstCreateWaitsForHealthyInstances(t *testing.T) {
	for name, spec := range map[string]string{"Auto Scaling": shop{Image: "ami-unhealthy"}.String(), "Spot": elastigroups("", "ami-unhealthy", "fleet")} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Drop(web, spec)
				w.Wait(11 * time.Minute)
				w.Expect(web, status.Applying, "waits for its instances: 0 of")
				expect.Same(t, "health", status.Degraded, w.fleet().Health.State)
				w.Settle()
				w.Expect(web, status.Failed, "timed out after 1h")
				w.Set(web, "image", "ami-2")
				w.Expect(web, status.Ready, "")
				expect.Same(t, "events", []status.HealthState{status.Degraded, status.Healthy}, w.healthEvents())
			})
		})
	}
}

func TestASpecCanOptOutOfWaitingForHealth(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop(web, shop{Image: "ami-unhealthy", Options: "waitForHealthy: false"}.String())
		w.Work(0)
		w.Expect(web, status.Ready, "")
		w.Wait(11 * time.Minute)
		w.expectHealth(status.Degraded, 0, 2, "")
	})
}

func TestAReferenceWaitsForTheObjectAndDependsOnForItsHealth(t *testing.T) {
	hook := func(key, group, options string) string {
		return "  " + key + ":\n    type: aws-native:autoscaling:LifecycleHook\n    options: {" + options + "}\n    properties: {autoScalingGroupName: '" + group +
			"', lifecycleHookName: " + key + ", lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING'}\n"
	}
	inWorld(t, func(w world) {
		const awaits = "dependsOn: ['${fleet}']"
		expect.NoError(t, w.Clouds.AutoScaling().FailLaunches("web", autoscaling.NoQuota))
		w.Drop(web, shop{}.String()+hook("refers", "${fleet.id}", "")+hook("names", "web", "")+hook("both", "${fleet.id}", awaits)+
			"  app: {type: 'aws:codedeploy:Application', options: {"+awaits+"}}\n")
		w.Wait(5 * time.Minute)
		phases := func() (all []status.Phase) {
			for key := range strings.FieldsSeq("refers names both app") {
				all = append(all, w.Status(web).Resources[key].Phase)
			}
			return all
		}
		expect.Same(t, "phases", []status.Phase{status.Ready, status.Ready, status.Pending, status.Pending}, phases())
		expect.NoError(t, w.Clouds.AutoScaling().FailLaunches("web", autoscaling.NoFailure))
		w.Settle()
		w.Expect(web, status.Ready, "6 of 6")
	})
}

func TestANewFleetBakesUnderItsAlarms(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop(web, shop{Options: "rollout: {bake: 10m, alarms: [errors]}"}.String())
		w.waitFor("fleet", "baking")
		w.Clouds.SetAlarm("errors", true)
		w.Settle()
		w.Expect(web, status.Failed, "the bake failed")
		w.Clouds.SetAlarm("errors", false)
		w.Clouds.ResetCalls()
		start := time.Now()
		w.Do(retry)
		w.ExpectWrites()
		expect.Same(t, "it baked again", true, w.Expect(web, status.Ready, "").UpdatedAt.Sub(start) >= 10*time.Minute)
	})
}

func TestAFleetThatStaysShortAfterAScaleIsDegraded(t *testing.T) {
	inWorld(t, func(w world) {
		heard := 0
		w.Engine.Degraded = func(context.Context, string, string) { heard++ }
		w.Apply(shop{}.String())
		w.expectHealth(status.Healthy, 2, 2, "")
		expect.NoError(t, w.Clouds.AutoScaling().FailLaunches("web", autoscaling.NoCapacity))
		receipt := w.Submit(scaleTo(6))
		w.Wait(9 * time.Minute)
		expect.Same(t, "the command", status.Done, w.Outcome(receipt).Command.Outcome)
		w.expectHealth(status.Unknown, 2, 6, "capacity")
		w.Wait(2 * time.Minute)
		w.expectHealth(status.Degraded, 2, 6, "capacity")
		w.Expect(web, status.Ready, "")
		w.Sweep()
		w.Sweep()
		expect.NoError(t, w.Clouds.AutoScaling().FailLaunches("web", autoscaling.NoFailure))
		w.Wait(6 * time.Minute)
		w.Sweep()
		w.expectHealth(status.Healthy, 6, 6, "")
		expect.Same(t, "events", []status.HealthState{status.Degraded, status.Healthy}, w.healthEvents())
		expect.Same(t, "sweeps that counted it for the alarm", 2, heard)
	})
}

func TestSweepsFindAFleetThatBecomesShortAtRest(t *testing.T) {
	for name, c := range map[string]struct {
		spec   string
		harm   func(w world)
		sweeps int
	}{
		"Auto Scaling, by the next": {shop{More: "policy: {drift: ignore}"}.String(), func(w world) { w.Clouds.MarkUnhealthy("ami-1") }, 1},
		"one that has gone":         {shop{}.String(), func(w world) { w.deleteByHand("web"); w.Settle() }, 1},
		"Spot, within an hour": {elastigroups("", "ami-1", "fleet"), func(w world) {
			expect.NoError(w.T, w.Clouds.Spot().Configure(func(b *spot.Behaviour) { b.Shortage = spot.NoCapacity }))
			expect.NoError(w.T, w.Clouds.Spot().SetTarget(w.fleet().ID, 8))
		}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(c.spec)
				w.Wait(time.Hour)
				c.harm(w)
				for range c.sweeps {
					w.Sweep()
				}
				expect.Same(t, "events", []status.HealthState{status.Degraded}, w.healthEvents())
			})
		})
	}
}

func TestAChangeToAFleetThatWasShortAlreadyIsNotRolledBack(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		expect.NoError(t, w.Clouds.AutoScaling().FailLaunches("web", autoscaling.NoCapacity))
		w.Do(scaleTo(6))
		w.DropAndSettle(web, strings.Replace(shop{}.String(), "minSize: 2", "minSize: 2\n      capacityRebalance: true", 1))
		w.Expect(web, status.Failed, "2 of 6 healthy")
	})
}

func TestAScaleSaysWhereABoundStoppedIt(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Max: 4}.String())
		w.Send(scaleTo(30), status.Done, "it stopped at the maximum of 4, short of 30: to go higher, scale with --max 30")
		w.Send(command.Command{Action: command.Scale, Resource: "fleet", By: new(-3)}, status.Done, "it stopped at the minimum of 2, above 1")
	})
}

func TestAnEmptyFleetThatHasGoneIsNotHealthy(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Do(command.Command{Action: command.Scale, Resource: "fleet", Min: new(0), Desired: new(0)})
		w.deleteByHand("web")
		w.Wait(5 * time.Minute)
		w.Sweep()
		expect.Same(t, "the cause", "it has gone from the cloud", w.fleet().Health.Cause)
	})
}

func TestAFleetThatARollbackLeavesRunningIsCountedAndRaisesNoAlarm(t *testing.T) {
	for image, want := range map[string]status.Health{
		"ami-1":         {State: status.Healthy, Healthy: 4, Desired: 4},
		"ami-unhealthy": {State: status.Unknown, Desired: 4},
	} {
		t.Run(image, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(elastigroups("", "ami-1", "api: "))
				w.Drop(web, strings.Replace(elastigroups("", "ami-1", "fleet: ", "api: "), "${image}", image, 1))
				w.waitFor("fleet", "waits for its instances")
				w.Do(command.Command{Action: command.Rollback})
				w.Wait(time.Hour)
				w.Sweep()
				w.expectHealth(want.State, want.Healthy, want.Desired, "")
				expect.Same(t, "events about health", 0, len(w.healthEvents()))
			})
		})
	}
}

func TestASizeWhoseReplyWasLostIsAwaitedAlthoughReadsLag(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Clouds.SetReadLag(10 * time.Second)
		w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Answer{Status: http.StatusBadGateway, Lands: true})
		w.Submit(scaleTo(6))
		w.Drop(web, shop{Max: 41}.String())
		for s := w.Status(web); s.Revision != 2 || s.Phase != status.Ready; s = w.Status(web) {
			w.Wait(100 * time.Millisecond)
		}
		w.expectHealth(status.Healthy, 6, 6, "")
	})
}
