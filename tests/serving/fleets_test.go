package serving_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestASizeAskedForDuringABlueGreenSwitchHoldsAfterIt(t *testing.T) {
	inWorld(t, func(w world) {
		w.DropAndSettle(web, shop{Release: "1.zip", BlueGreen: "TERMINATE", Manual: true}.String())
		w.Expect(web, status.Waiting, "continue")
		w.Do(scaleTo(10))
		w.expectFleets("10 ami-1", "2 ami-1 1.zip")
		w.Do(proceed)
		w.Expect(web, status.Ready, "")
		w.expectFleets("10 ami-1 1.zip")
	})
}

func TestTheOldFleetServesWhileItsSuccessorDoesNot(t *testing.T) {
	renamed := shop{Name: "web2", Image: "ami-unhealthy", More: "policy: {onFailure: halt}"}.String()
	for name, c := range map[string]struct {
		successor string
		fleets    []string
	}{
		"cannot be made": {strings.Replace(renamed, "${template.latestVersionNumber}", "9", 1), []string{"9 ami-1"}},
		"is unhealthy":   {renamed, []string{"9 ami-1", "2 ami-unhealthy"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(shop{}.String())
				w.DropAndSettle(web, c.successor)
				w.Approve(web)
				w.Expect(web, status.Failed, "")
				w.Do(scaleTo(9))
				expect.Same(t, "the serving fleet", "web", w.fleet().ID)
				w.expectFleets(c.fleets...)

				w.DropAndSettle(web, shop{Name: "web2", Image: "ami-2"}.String())
				w.Approve(web)
				w.Expect(web, status.Ready, "")
				w.expectFleets("9 ami-2")
			})
		})
	}
}

func TestAFleetThatIsDeletedDuringItsBakeIsNotReady(t *testing.T) {
	inWorld(t, func(w world) {
		baking := shop{Options: "rollout: {bake: 10m}", More: "policy: {onFailure: halt}"}
		w.Apply(baking.String())
		baking.Image = "ami-2"
		w.Drop(web, baking.String())
		w.waitFor("fleet", "baking")
		w.deleteByHand("web")
		w.Settle()
		w.Expect(web, status.Failed, "it has gone from the cloud")
	})
}

func TestAnEarlierWaveGetsALastLook(t *testing.T) {
	inWorld(t, func(w world) {
		spec := shop{Release: "1.zip", ReleaseOptions: "rollout: {bake: 10m}", More: "policy: {onFailure: halt}"}
		w.Apply(spec.String())
		spec.Image, spec.Release = "ami-2", "2.zip"
		w.Drop(web, spec.String())
		w.waitFor("release", "baking")
		w.Clouds.MarkUnhealthy("ami-2")
		w.Settle()
		w.Expect(web, status.Failed, "waits for its instances: 0 of 2 healthy")
	})
}

func TestAReplacementGetsItsReleaseBeforeTheOldFleetGoes(t *testing.T) {
	declared := shop{Release: "1.zip"}.String()
	undeclared, _, _ := strings.Cut(declared, "  release:")
	for name, spec := range map[string]string{"that the spec declares": declared, "that was deployed before": undeclared} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(declared)
				w.Apply(spec)
				w.DropAndSettle(web, strings.Replace(spec, "autoScalingGroupName: web", "autoScalingGroupName: web2", 1))
				w.Submit(command.Command{Action: command.Approve, Plan: w.Status(web).Plan.ID})
				for w.group("web") != nil && w.group("web").Desired() > 0 && w.Status(web).Phase != status.Failed {
					w.Wait(time.Second)
				}
				expect.Same(t, "the successor, as the old fleet begins to go", "2 ami-1 1.zip", w.running(w.group("web2")))
				w.Settle()
				w.Expect(web, status.Ready, "")
				w.expectFleets("2 ami-1 1.zip")
			})
		})
	}
}

func TestARepairedFleetGetsItsSizeItsHookAndItsRelease(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip"}.String())
		w.Do(scaleTo(5))
		w.deleteByHand("web")
		w.Settle()
		w.Do(repair)
		w.Expect(web, status.Ready, "")
		w.expectFleets("5 ami-1 1.zip")
		w.Do(scaleTo(7))
		w.expectFleets("7 ami-1 1.zip")
	})
}

func TestAReplacementIsGivenWhatWasAttachedFromOutside(t *testing.T) {
	inWorld(t, func(w world) {
		const targets = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/web/0123456789abcdef"
		w.Apply(shop{}.String())
		w.byHand("AttachLoadBalancerTargetGroups", "web", "TargetGroupARNs.member.1="+targets)
		w.byHand("PutScheduledUpdateGroupAction", "web", "ScheduledActionName=night", "Recurrence=0 20 * * *", "MinSize=2")
		w.byHand("SuspendProcesses", "web", "ScalingProcesses.member.1=AZRebalance")
		plan := w.DropAndSettle(web, shop{Name: "web2"}.String()).Plan
		expect.Same(t, "the plan names the action", true, strings.Contains(plan.Changes[0].Reason, "night"))
		w.Approve(web)
		w.expectFleets("2 ami-1")
		g := w.group("web2")
		expect.Same(t, "attachments", 1, len(g.Attachments))
		expect.Same(t, "target group, action and suspension", []string{targets, "night", "AZRebalance"},
			slices.Concat([]string{g.Attachments[0].Identifier}, slices.Collect(maps.Keys(g.Actions)), g.Suspended))
	})
}

func TestAFailedCopyIsNamedAndOfferedForDeletion(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip", BlueGreen: "TERMINATE"}.String())
		serving := w.fleet().ID
		w.DropAndSettle(web, shop{Release: "unhealthy.zip", BlueGreen: "TERMINATE"}.String())
		w.Expect(web, status.RolledBack, "")
		w.ExpectWrites("CreateDeployment")
		expect.Same(t, "the serving fleet, and how many others", []any{serving, 1}, []any{w.fleet().ID, len(w.fleet().Others)})
		w.expectAllNamed()

		w.DropAndSettle(web, shop{Release: "3.zip", BlueGreen: "TERMINATE"}.String())
		w.ExpectChanges(web, "update release", "delete fleet")
		w.Approve(web)
		w.expectFleets("2 ami-1 3.zip")
	})
}

func TestAKeptOriginalIsNamedAndGoesWithItsSpec(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip", BlueGreen: "KEEP_ALIVE"}.String())
		w.expectFleets("2 ami-1 1.zip", "2 ami-1")
		w.Sweep()
		w.ExpectWrites()
		w.DropAndSettle(web, "resources: {}")
		w.Approve(web)
		expect.Same(t, "groups", 0, len(w.Clouds.AutoScaling().Groups()))
	})
}

func TestAScaleAndARollbackMeetABlueGreenSwitchAndADeniedCall(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip", BlueGreen: "TERMINATE"}.String())
		w.Drop(web, shop{Release: "2.zip", BlueGreen: "TERMINATE"}.String())
		w.waitFor("release", "rolling")
		w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Forbidden)
		w.Submit(scaleTo(7))
		w.Settle()
		w.expectFleets("7 ami-1 2.zip")
		w.AnswerNext("CreateDeployment", 1, enginetest.Forbidden)
		w.Submit(rollback)
		w.Settle()
		w.Expect(web, status.RolledBack, "")
		w.expectFleets("7 ami-1 1.zip")
	})
}

func TestASuccessorThatGetsOneSizeLateStillGetsTheNext(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.DropAndSettle(web, shop{Name: "web2", Options: "rollout: {bake: 20m}"}.String())
		w.Submit(command.Command{Action: command.Approve, Plan: w.Status(web).Plan.ID})
		w.waitFor("fleet", "baking")
		stop := w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation == "UpdateAutoScalingGroup" && strings.Contains(string(call.Body), "=web2") {
				return &enginetest.Forbidden
			}
			return nil
		})
		w.Submit(scaleTo(5))
		w.Wait(10 * time.Second)
		stop()
		time.Sleep(time.Minute) // The successor's next try falls due, and so shares a round with the next command.
		w.Do(scaleTo(7))
		w.Expect(web, status.Ready, "")
		w.expectFleets("7 ami-1")
	})
}

func TestASizeThatOnlyTheCopyTakesIsNotUndoneByAnEarlierOne(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "v1.zip", BlueGreen: "TERMINATE"}.String())
		original := w.fleet().ID
		w.Drop(web, shop{Release: "v2.zip", BlueGreen: "TERMINATE"}.String())
		w.waitFor("release", "rolling")
		w.Submit(scaleTo(5))
		w.Wait(time.Second)
		w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation == "UpdateAutoScalingGroup" && strings.Contains(string(call.Body), "="+original+"&") {
				return &enginetest.Forbidden
			}
			return nil
		})
		w.Do(scaleTo(7))
		w.expectFleets("7 ami-1 v2.zip")
	})
}

func TestAnOldFleetThatGrewWithoutItsHookGetsItsReleaseAfterARollback(t *testing.T) {
	for name, c := range map[string]struct{ size, deployments int }{"it grew": {4, 1}, "it did not": {2, 0}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(shop{Release: "1.zip"}.String())
				w.DropAndSettle(web, shop{Name: "web2", Release: "1.zip", Options: "rollout: {bake: 30m}"}.String())
				w.Submit(command.Command{Action: command.Approve, Plan: w.Status(web).Plan.ID})
				w.Wait(10 * time.Minute)
				w.Submit(scaleTo(c.size))
				w.Wait(5 * time.Minute)
				before := len(w.Clouds.CodeDeploy().Deployments())
				w.Do(command.Command{Action: command.Rollback})
				expect.Same(t, "the old fleet", fmt.Sprint(c.size, " ami-1 1.zip"), w.running(w.group("web")))
				expect.Same(t, "deployments by the rollback", c.deployments, len(w.Clouds.CodeDeploy().Deployments())-before)
			})
		})
	}
}
