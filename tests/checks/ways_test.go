package checks_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestANewFleetIsAskedAboutBeforeItExistsAndAfterItServes(t *testing.T) {
	inWorld(t, func(w world) {
		w.Clouds.SetFunction("smoke", lambda.Verdict("fail", "no basket"))
		w.DropAndSettle(web, elastigroup.spec(checks(before, after)))
		w.Expect(web, status.Failed, "no basket")
		ids := []string{w.questions("migrate")[0].ResourceID, w.questions("smoke")[0].ResourceID}
		expect.Same(w.T, "the ids that were asked about", []string{"", w.Clouds.Spot().Groups()[0].ID}, ids)
		w.ExpectWrites("Invoke", "CreateGroup", "Invoke")

		w.Do(command.Command{Action: command.Retry})
		w.Expect(web, status.Failed, "no basket") // It is not waved through for existing already.
	})
}

func TestAReplacementThatFailsACheckLeavesTheOldFleetServing(t *testing.T) {
	inWorld(t, func(w world) {
		text := autoScalingGroup.spec(checks(after), unattended)
		w.Apply(text)
		w.Clouds.SetFunction("smoke", lambda.Verdict("fail", "no basket"), lambda.Verdict("pass", ""))
		w.DropAndSettle(web, strings.Replace(text, "autoScalingGroupName: web", "autoScalingGroupName: web2", 1))
		fleet := w.Expect(web, status.Failed, "no basket").Resources["fleet"]
		expect.Same(w.T, "serving, asked about", []string{"web", "web2"}, []string{fleet.ID, w.questions("smoke")[0].ResourceID})
		expect.Same(w.T, "deletes", 0, w.calls("DeleteAutoScalingGroup"))
		expect.Same(w.T, "verdict", status.Fail, w.check("smoke").Verdict)

		w.Do(command.Command{Action: command.Retry})
		expect.Same(w.T, "serving", "web2", w.Expect(web, status.Ready, "").Resources["fleet"].ID)
		expect.Same(w.T, "groups", 1, len(w.Clouds.AutoScaling().Groups()))
	})
}

func TestAWaveThatIsNotKnownHoldsTheNextAndOneThatFailsStopsIt(t *testing.T) {
	inWorld(t, func(w world) {
		rest := strings.NewReplacer("  fleet:", "  rest:", "name: web", "name: rest", "rollout: {%s}", `dependsOn: ["${fleet}"]`).Replace(elastigroup.resources)
		w.Apply(elastigroup.spec(checks(errorRate)) + rest)
		w.quiet()
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Waiting, "data")
		w.expectRuns(elastigroup, "ami-1", "ami-2")
		w.traffic(time.Now(), 10*time.Minute, 100, 50)
		w.Settle()
		w.Expect(web, status.RolledBack, `check "errors" failed`)
		w.expectRuns(elastigroup, "ami-1")
		expect.Same(w.T, "rolls, of the first wave there and back", 2, w.calls("StartRoll"))
	})
}

func TestAScheduledRollThatWaitsForDataSaysSoOnceAndTakesAnOverride(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(errorRate), `schedules: {fresh: {cron: "30 0 * * *", action: roll, resource: fleet}}`))
		w.quiet()
		w.Wait(20 * time.Minute)
		w.Wake(web)
		w.Wait(30 * time.Minute)
		held := w.Status(web).HeldCommand
		expect.Same(w.T, "reason", status.ForData, held.Reason)
		told := w.events(waitsForData)
		expect.Same(w.T, "one event, with the id to approve", true, len(told) == 1 && told[0].PlanID == held.PlanID && held.PlanID != "")

		w.Send(override(w.Status(web).Plan.ID), status.Refused, "read plan "+held.PlanID)
		w.Do(override(held.PlanID))
		expect.Same(w.T, "the held command", nil, w.Status(web).HeldCommand)
		done := w.events(func(e status.Event) bool { return e.Command != nil && e.Command.ID == held.ID })
		expect.Same(w.T, "the roll's outcome", status.Done, done[0].Command.Outcome)

		w.Submit(roll)
		w.Settle()
		expect.Same(w.T, "the next roll", status.ForData, w.Status(web).HeldCommand.Reason)
	})
}

func TestARollThatWaitsForDataGivesWayToCancelAndRollback(t *testing.T) {
	t.Parallel()
	for action, build := range map[command.Action]string{command.Cancel: "ami-2", command.Rollback: "ami-1"} {
		t.Run(string(action), func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(elastigroup.spec(checks(errorRate)))
				w.Set(web, "image", "ami-2")
				w.quiet()
				receipt := w.Submit(roll)
				w.Settle()
				w.Do(command.Command{Action: action})
				expect.Same(w.T, "the roll has ended, and holds nothing", true, w.Outcome(receipt) != nil && w.Status(web).HeldCommand == nil)
				w.expectRuns(elastigroup, build)
			})
		})
	}
}

func TestARepairMeetsTheChecks(t *testing.T) {
	inWorld(t, func(w world) {
		id := w.Apply(elastigroup.spec(checks(before, errorRate))).Resources["fleet"].ID
		w.changeImageByHand(id, "ami-other")
		w.quiet()
		w.Do(command.Command{Action: command.Sync, Correct: true})
		planID := w.Expect(web, status.Waiting, "data").Plan.ID
		w.ExpectWrites("Invoke", "UpdateGroup", "StartRoll")
		w.Do(override(planID))
		w.Expect(web, status.Ready, "")

		w.changeImageByHand(id, "ami-other")
		w.Do(command.Command{Action: command.Sync, Correct: true})
		w.Expect(web, status.Waiting, "data") // The override was for one repair.
		w.ExpectWrites("Invoke", "UpdateGroup", "StartRoll")
	})
}

func TestARollbackEndsAWaitForDataAndMeetsNoCheck(t *testing.T) {
	inWorld(t, func(w world) {
		w.releaseIntoSilence(checks(before, after, errorRate))
		w.Clouds.ResetCalls()
		w.Do(command.Command{Action: command.Rollback})
		w.Expect(web, status.RolledBack, "")
		w.expectRuns(elastigroup, "ami-1")
		w.ExpectWrites("UpdateGroup", "StartRoll")
	})
}

func TestANewerBuildEndsAWaitForDataAndIsJudgedOnItsOwn(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(latency)))
		w.Set(web, "image", "ami-silent")
		w.Expect(web, status.Waiting, "data")
		w.Set(web, "image", "ami-failing")
		w.Expect(web, status.RolledBack, "revision 1 is restored") // Not the one that was never proven.
		w.expectRuns(elastigroup, "ami-1")
	})
}

func TestSizesAreSentWhileABakeWaitsForData(t *testing.T) {
	inWorld(t, func(w world) {
		w.releaseIntoSilence(checks(errorRate), `schedules: {night: {cron: "0 1 * * *", action: scale, resource: fleet, desired: 1}}`)
		w.Do(command.Command{Action: command.Scale, Resource: "fleet", Desired: new(5)})
		expect.Same(w.T, "instances after the command", 5, len(elastigroup.runs(w.Clouds)))
		w.Wait(30 * time.Minute)
		expect.Same(w.T, "instances after the schedule", 1, len(elastigroup.runs(w.Clouds)))
		w.Expect(web, status.Waiting, "data")
		w.traffic(time.Now(), 10*time.Minute, 100, 0)
		w.Settle()
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "instances at the end", []string{"ami-2"}, elastigroup.runs(w.Clouds))
	})
}

func TestABlueGreenReleaseThatFailsACheckIsSwitchedBack(t *testing.T) {
	inWorld(t, func(w world) {
		servers := strings.NewReplacer("  fleet:", "  servers:", "rollout: {%s}", "", "${image}", "ami-base").Replace(autoScalingGroup.resources)
		blueGreen := target{servers + strings.Replace(releaseResources, "ec2TagFilters: [{key: service, type: KEY_AND_VALUE, value: shop}]", `autoscalingGroups: ["${servers.id}"]
      deploymentStyle: {deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL}
      loadBalancerInfo: {targetGroupInfos: [{name: web}]}
      blueGreenDeploymentConfig:
        deploymentReadyOption: {actionOnTimeout: CONTINUE_DEPLOYMENT}
        greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP}
        terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE, terminationWaitTimeInMinutes: 1}`, 1), installed}
		w.SettleFor = 25 * time.Minute
		w.Apply(blueGreen.spec(checks(after, latency)))
		w.Set(web, "image", "ami-failing")
		w.Expect(web, status.RolledBack, `check "latency" failed`)
		expect.Same(w.T, "what runs", []string{"ami-1", "ami-1"}, installed(w.Clouds))
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "what runs", []string{"ami-2", "ami-2"}, installed(w.Clouds))
	})
}

// installed gives the release of each instance that is in service.
func installed(box *sandbox.Sandbox) (builds []string) {
	releases := box.CodeDeploy().Installed()
	for _, group := range box.AutoScaling().Groups() {
		for _, instance := range group.Instances {
			if release, has := releases[instance.ID]; has && instance.State == "InService" {
				builds = append(builds, release.S3.Key)
			}
		}
	}
	return slices.Sorted(slices.Values(builds))
}
