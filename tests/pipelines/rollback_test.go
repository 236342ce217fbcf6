package pipelines_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

// toldBy names, for each rollback in a member's history, the pipeline that tells of it too.
func (w world) toldBy(spec string) (pipelines []string) {
	for _, e := range w.events(spec) {
		if e.Phase == status.RolledBack {
			pipelines = append(pipelines, e.Pipeline)
		}
	}
	return pipelines
}

func TestAMemberThatFailsReturnsItsWholeStageAndNoEarlierOne(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.release("ami-3")
		w.until("the second member's roll", func(status.Status) bool { return strings.Contains(w.runs(prodUS), "ami-3") })
		w.alarm(prodUS, true)
		w.await(status.RolledBack, "it stays in dev, staging")
		w.expectImages("ami-3", "ami-3", "ami-2", "ami-2")
		w.expectStages(2, 2, 1)
		expect.Same(w.T, "who tells", []string{pipeline, pipeline}, append(w.toldBy(prodEU), w.toldBy(prodUS)...))
		events := w.events(pipeline)
		if last := events[len(events)-1]; last.Stage != "prod" || !strings.Contains(last.Rollback.Failure, prodUS) {
			w.T.Fatalf("the last event is %+v", last)
		}

		w.Do(rollback)
		w.await(status.RolledBack, "no stage has it")
		w.expectEverywhere("ami-2")
	})
}

func TestAfterAFailureNoOtherMemberStarts(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.until("the first member's roll", func(status.Status) bool { return strings.Contains(w.runs(prodEU), "ami-2") })
		w.alarm(prodEU, true)
		w.await(status.RolledBack, prodEU)
		w.expectRolls(1, 1, 2, 0)

		w.alarm(prodEU, false)
		w.follow(command.Retry, pipeline)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
		w.expectRolls(1, 1, 3, 1)
	})
}

func TestAFixFollowsABadRelease(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-unhealthy")
		w.release("ami-3")
		w.await(status.Ready, "")
		w.expectReleases(status.RolledBack, status.Ready)
		w.expectEverywhere("ami-3")
	})
}

func TestADryRunChangesNothingAndARollbackGoesToARelease(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Send(rollback, status.Refused, "no stage has a release")
		for _, image := range []string{"ami-2", "ami-3", "ami-4"} {
			w.deliver(image)
		}
		w.Clouds.ResetCalls()
		expect.Same(w.T, "to", 2, w.Send(command.Command{Action: command.Rollback, DryRun: true}, status.Done, "prod returns to release 2").Command.To)
		w.Send(command.Command{Action: command.Rollback, Of: "another"}, status.Done, "nothing to do")
		w.Send(command.Command{Action: command.Rollback, To: 7}, status.Refused, "release 7 is not among")
		w.Wait(time.Hour)
		w.ExpectWrites()

		w.Send(command.Command{Action: command.Rollback, To: 1}, status.Done, "releases 2 to 3 are rejected")
		w.await(status.RolledBack, "")
		w.expectEverywhere("ami-2")
		w.expectRolls(4, 4, 4, 4)
	})
}

func TestRollbackOfACommandLeavesANewerReleaseAlone(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		bad := setImage("ami-2")
		bad.ID = "build-2"
		w.Do(bad)
		w.await(status.Ready, "")
		w.release("ami-3")
		w.awaitSoak("staging")
		w.Do(command.Command{Action: command.Rollback, Of: bad.ID})
		w.Wait(5 * time.Minute)
		w.expectImages("ami-3", "ami-3", "ami-1", "ami-1")
		w.await(status.Ready, "")
		w.expectEverywhere("ami-3")
	})
}

func TestAStageGoesFurtherBackIfItsTargetIsRejectedOnTheWay(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		for _, image := range []string{"ami-2", "ami-3", "ami-4"} {
			w.deliver(image)
		}
		w.Do(rollback)
		w.Wait(time.Minute)
		w.Send(rollback, status.Done, "release 3 is rejected") // The same again goes no further.
		w.Do(command.Command{Action: command.Rollback, To: 1})
		w.await(status.RolledBack, "")
		w.expectEverywhere("ami-2")
		w.expectStages(1, 1, 1)
	})
}

func TestARollbackKeepsAnEditAndASizeAndPassesAFreeze(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.Drop(prodEU, strings.Replace(member{}.text(prodEU), "maxSize: 8", "maxSize: 9", 1))
		w.Drop(pipeline, unattended+"policy: {freeze: [{cron: '0 0 * * *', duration: 20h}]}")
		w.Do(command.Command{Action: command.Scale, Spec: prodUS, Resource: "fleet", Desired: new(5)})
		w.Wait(5 * time.Minute)
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.expectEverywhere("ami-2")
		sizes := map[string][2]int{}
		for _, g := range w.Clouds.Spot().Groups() {
			sizes[g.Name] = [2]int{len(g.Instances), g.Maximum}
		}
		expect.Same(w.T, "instances and maximums", map[string][2]int{"dev": {2, 8}, "staging": {2, 8}, "prod-eu": {2, 9}, "prod-us": {5, 8}}, sizes)
	})
}

func TestAReleaseAndItsRollbackSwitchBlueAndGreenFleetsAndKeepTheirSize(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop(dev, blueGreen)
		w.Drop(pipeline, "pipeline: {values: [image], stages: [{name: dev, specs: ['dev/*'], soak: 10m}]}")
		w.Wait(time.Hour)
		expectFleet := func(build string) {
			w.T.Helper()
			var got []string
			for _, g := range w.Clouds.AutoScaling().Groups() {
				for _, instance := range g.Instances {
					got = append(got, w.Clouds.CodeDeploy().Installed()[instance.ID].S3.Key)
				}
			}
			expect.Same(w.T, "what all instances run", []string{build, build, build}, got)
		}
		w.release("102")
		w.Wait(time.Minute)
		w.Submit(command.Command{Action: command.Scale, Spec: dev, Resource: "fleet", Desired: new(3)})
		w.await(status.Ready, "")
		expectFleet("102")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.Wait(10 * time.Minute)
		expectFleet("101")
	})
}

const blueGreen = `config: {"aws:region": eu-west-1, image: {default: "101"}}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties: {launchTemplateName: api, launchTemplateData: {imageId: ami-1, instanceType: t3.small}}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      {autoScalingGroupName: api, vpcZoneIdentifier: [subnet-1], minSize: 2, maxSize: 9,
       launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}}
  app: {type: "aws:codedeploy:Application", properties: {name: api}}
  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: api
      serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy
      autoscalingGroups: ["${fleet.id}"]
      deploymentStyle: {deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL}
      loadBalancerInfo: {targetGroupInfos: [{name: api}]}
      blueGreenDeploymentConfig:
        deploymentReadyOption: {actionOnTimeout: CONTINUE_DEPLOYMENT}
        greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP}
        terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE, terminationWaitTimeInMinutes: 1}
  release:
    type: specdrop:codedeploy:Deployment
    properties: {appName: "${app.name}", deploymentGroupName: "${group.deploymentGroupName}", revision: {s3Location: {bucket: builds, key: "${image}", bundleType: zip}}}
`

func TestAMemberThatFailedByItselfAndNeverRanTheReleaseDoesNotBlockItsRollback(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.AnswerNext("UpdateGroup", 1, enginetest.Answer{Status: 400, Body: `{"response": {"errors": [{"code": "VALIDATION_ERROR", "message": "no"}]}}`})
		w.Drop(dev, strings.Replace(member{Top: "policy: {onFailure: halt}"}.text(dev), "spotPercentage: 100", "spotPercentage: 50", 1))
		w.Wait(2 * time.Minute)
		w.Expect(dev, status.Failed, "")
		w.alarm(dev, true)
		w.release("ami-2")
		w.Wait(time.Minute)
		w.Expect(dev, status.Waiting, "alarm")

		w.Submit(rollback)
		w.await(status.RolledBack, "")
		w.alarm(dev, false)
		w.deliver("ami-3")
		w.expectImages("ami-3", "ami-3", "ami-3", "ami-3")
	})
}

func TestAMemberThatCannotBeRestoredIsNamedAndBlocksItsStage(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		stop := w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation != "UpdateGroup" {
				return nil
			}
			return &enginetest.Answer{Status: 400, Body: `{"response": {"errors": [{"code": "VALIDATION_ERROR", "message": "no such image"}]}}`}
		})
		w.alarm(staging, true)
		w.await(status.Failed, staging+": could not be restored")
		stop()
		w.alarm(staging, false)
		w.release("ami-3")
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, staging+": could not be restored")
		w.expectImages("ami-3", "ami-2", "ami-1", "ami-1")

		w.Send(cancel, status.Done, "the stage staging is left as it is")
		w.await(status.Ready, "")
		w.expectEverywhere("ami-3")
	})
}

func TestARollbackOfOneMemberRejectsTheReleaseThatItIsProving(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Do(to(staging, rollback))
		w.await(status.RolledBack, staging+": a rollback was asked for")
		w.Wait(time.Hour)
		w.expectImages("ami-2", "ami-1", "ami-1", "ami-1")
	})
}

func TestARollbackOfOneMemberAfterwardsIsItsOwnNewsAndHolds(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.Do(to(prodUS, rollback))
		w.Sweep()
		expect.Same(w.T, "who tells", []string{""}, w.toldBy(prodUS))
		expect.Same(w.T, "the stage's message", prodUS+" does not have release 1", w.Status(pipeline).Stages[2].Message)
		w.Send(setImage("ami-2"), status.Done, "it makes a release")
		w.Wait(2 * time.Hour)
		w.expectImages("ami-2", "ami-2", "ami-2", "ami-1")
	})
}

func TestTheAlarmOfARejectedReleaseIsNotHeldAgainstTheOneBefore(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitApproval()
		w.release("ami-3")
		w.awaitSoak("staging")
		w.alarm(staging, true)
		w.await(status.RolledBack, "")
		w.Wait(5 * time.Minute)
		w.alarm(staging, false)
		w.Wait(time.Hour)
		w.expectReleases(status.Waiting, status.RolledBack)

		w.alarm(staging, true)
		w.Wait(10 * time.Minute)
		w.expectReleases(status.RolledBack, status.RolledBack)
		w.expectImages("ami-3", "ami-1", "ami-1", "ami-1")
	})
}

func TestAHeldMemberDoesNotGetARejectedReleaseWhenItsHoldEnds(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.Do(to(prodEU, setImage("ami-9")))
		w.release("ami-3")
		expect.Same(w.T, "what the release's sender sees", status.Held, w.Status(pipeline).Stages[2].Members[0].Reason)
		w.await(status.Ready, "")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.expectImages("ami-2", "ami-2", "ami-9", "ami-2")
		w.Set(prodEU, "image", nil)
		w.Wait(10 * time.Minute)
		w.expectEverywhere("ami-2")
	})
}
