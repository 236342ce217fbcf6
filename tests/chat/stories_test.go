// Package chat_test checks what chat says of the engine's real results, and the real function with a webhook on loopback.
package chat_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const web = enginetest.DefaultSpec

func fleet(image string) string {
	return fmt.Sprintf(`config: {'aws:region': eu-west-1, image: {default: %s}}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateData: {imageId: "${image}", instanceType: t3.small}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    options: {rollout: {bake: 10m}}
    properties:
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      vpcZoneIdentifier: [subnet-1]
      minSize: 2
      maxSize: 8
      instanceRefresh: {minHealthyPercentage: 50}
`, image)
}

// twoFleets rolls in two waves, of which the second watches an alarm.
func twoFleets(image string) string {
	return fleet(image) + `  second:
    type: aws-native:autoscaling:AutoScalingGroup
    options: {dependsOn: ["${fleet}"], rollout: {bake: 10m, alarms: [errors]}}
    properties:
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      vpcZoneIdentifier: [subnet-1]
      minSize: 2
      maxSize: 8
      instanceRefresh: {minHealthyPercentage: 50}
`
}

type world struct {
	*enginetest.World
	// told counts the results that have been looked at.
	told int
}

func inWorld(t *testing.T, scenario func(*world)) {
	t.Helper()
	t.Parallel()
	enginetest.Run(t, sandbox.Options{RollBatch: 20 * time.Second, Operation: 5 * time.Second}, func(w *enginetest.World) { scenario(&world{World: w}) })
}

// expectMessages takes the messages since the last call. Each is wanted as its title and then words that it holds, with " | " between them.
func (w *world) expectMessages(want ...string) (told []status.Event) {
	w.T.Helper()
	var got []string
	notices := w.Services.Notices()
	for _, notice := range notices[w.told:] {
		var event status.Event
		expect.NoError(w.T, json.Unmarshal([]byte(notice.Body), &event))
		if len(chat.KindsOf(event)) > 0 && event.Pipeline == "" { // The stack's chat hears every pipeline.
			m := chat.Compose(event)
			got, told = append(got, fmt.Sprint(m.Title, " | ", m.Account, m.Steps)), append(told, event)
		}
	}
	w.told = len(notices)
	fits := len(got) == len(want)
	for i := 0; fits && i < len(want); i++ {
		parts := strings.Split(want[i], " | ")
		fits = strings.HasPrefix(got[i], parts[0]+" | ")
		for _, words := range parts[1:] {
			fits = fits && strings.Contains(got[i], words)
		}
	}
	if !fits {
		w.T.Fatalf("got the messages\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return told
}

func (w *world) workUntil(reached func(status.Status) bool) {
	w.T.Helper()
	for range 1000 {
		w.Wait(5 * time.Second)
		if reached(w.Status(web)) {
			return
		}
	}
	w.T.Fatalf("it came only as far as %+v", w.Status(web))
}

func TestAGoodReleaseAndAScaleAreNoNews(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.Set(web, "image", "ami-2")
		w.Do(command.Command{Action: command.Scale, Resource: "fleet", Desired: new(4)})
		w.Sweep()
		w.expectMessages()
	})
}

func TestAFailureThatRollsBackIsOneMessageEachTime(t *testing.T) {
	inWorld(t, func(w *world) {
		const told = "Failed, and rolled back | Revision 2 of shop/web.yaml | fleet: | revision 1 is restored | specdrop retry shop/web.yaml"
		w.Apply(fleet("ami-1"))
		w.DropAndSettle(web, fleet("ami-unhealthy"))
		w.Sweep()
		w.expectMessages(told)
		w.Do(command.Command{Action: command.Retry})
		w.expectMessages(told)
		w.Do(command.Command{Action: command.Rollback})
		w.expectMessages()
	})
}

func TestARollbackThatIsAskedForIsNoFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.Apply(fleet("ami-2"))
		w.Do(command.Command{Action: command.Rollback})
		w.expectMessages("Rolled back | Revision 2 of | a rollback was asked for")
		w.DropAndSettle(web, fleet("ami-2")+"outputs: {a: b}")
		w.expectMessages("Waiting for a person | what was rolled back | specdrop approve shop/web.yaml " + w.Status(web).Plan.ID)
	})
}

func TestARollbackThatFailsIsOneMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.Apply(fleet("ami-2"))
		w.Clouds.MarkUnhealthy("ami-1")
		w.Do(command.Command{Action: command.Rollback})
		w.expectMessages("A rollback failed | revision 1 could not be restored")
	})
}

func TestAFailureIsToldThoughItsRollbackIsCutShort(t *testing.T) {
	for name, cut := range map[string]func(*world){
		"by a newer revision": func(w *world) { w.DropAndSettle(web, twoFleets("ami-3")) },
		"by cancel":           func(w *world) { w.Do(command.Command{Action: command.Cancel}) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Clouds.SetAlarm("errors", false)
				w.Apply(twoFleets("ami-1"))
				w.Drop(web, twoFleets("ami-2"))
				w.workUntil(func(s status.Status) bool { return strings.Contains(s.Resources["second"].Message, "baking") })
				w.Clouds.SetAlarm("errors", true)
				w.workUntil(func(s status.Status) bool { return s.Phase == status.RollingBack })
				w.Clouds.SetAlarm("errors", false)
				cut(w)
				w.expectMessages("Failed, and the rollback was cut short | evision 2 | errors | specdrop status shop/web.yaml")
			})
		})
	}
}

func TestAMistakeAndADeleteAreEachToldOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.DropAndSettle(web, strings.Replace(fleet("ami-1"), "minSize", "minSise", 1))
		w.Sweep()
		w.expectMessages("Invalid spec | minSise | specdrop status shop/web.yaml")
		w.Remove(web)
		w.Settle()
		w.Sweep()
		w.expectMessages("Waiting for a person | delete fleet (destructive) | specdrop approve shop/web.yaml " + w.Status(web).Plan.ID)
		w.Approve(web)
		w.expectMessages()
	})
}

func TestADegradedFleetIsToldOnceHoweverLongItStaysSo(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.Clouds.MarkUnhealthy("ami-1")
		for range 4 {
			w.Sweep()
		}
		w.expectMessages("A fleet is degraded | 0 healthy of 2 desired | specdrop rollback shop/web.yaml")
	})
}

func TestAWriteThatStaysRefusedIsOneFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.AnswerNext("UpdateAutoScalingGroup", 1000, enginetest.Forbidden)
		w.Submit(command.Command{Action: command.Scale, Resource: "fleet", Desired: new(4)})
		w.Wait(time.Hour)
		w.expectMessages("A command failed | The command scale for shop/web.yaml has failed")
	})
}

func TestABlueGreenSwitchAsksOnceForItsWord(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(web, fleet("ami-1")+`  app: {type: "aws:codedeploy:Application", properties: {name: shop}}
  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.id}
      deploymentGroupName: web
      serviceRoleArn: arn:aws:iam::123456789012:role/deploy
      autoscalingGroups: ["${fleet.id}"]
      loadBalancerInfo: {targetGroupInfos: [{name: web}]}
      deploymentStyle: {deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL}
      blueGreenDeploymentConfig:
        deploymentReadyOption: {actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 600}
        greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP}
        terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE}
  release:
    type: specdrop:codedeploy:Deployment
    properties: {appName: "${app.id}", deploymentGroupName: "${group.id}", revision: {s3Location: {bucket: builds, key: 1.zip, bundleType: zip}}}
`)
		w.Sweep()
		w.expectMessages("Waiting for a person | shift traffic | specdrop continue shop/web.yaml")
		w.Do(command.Command{Action: command.Continue})
		w.Sweep()
		expect.Same(w.T, "the deployment", "Succeeded", w.Clouds.CodeDeploy().Deployments()[0].Status)
		w.expectMessages()
	})
}

func TestAWaitForDataNamesTheOverrideThatEndsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(fleet("ami-1"))
		w.Apply(strings.Replace(fleet("ami-1"), "bake: 10m", "bake: 10m, checks: {cpu: {metric: {namespace: Shop, name: silent, stat: Average}, max: 80}}", 1))
		for _, step := range []struct {
			start   command.Command
			subject string
		}{{setImage(web, "ami-2"), "Revision 3 of"}, {command.Command{Action: command.Roll, Resource: "fleet"}, "A command for"}} {
			w.Submit(step.start)
			w.Wait(time.Hour)
			plan := w.expectMessages("Waiting for a person | " + step.subject + " shop/web.yaml | cpu | specdrop approve --override checks --reason WHY shop/web.yaml p-")[0].PlanID
			w.Do(command.Command{Action: command.Approve, Plan: plan, Override: []command.Guard{command.Checks}, Reason: "it is idle"})
			w.Expect(web, status.Ready, "")
			w.expectMessages()
		}
	})
}

func TestDriftIsToldOnceHoweverLongItLasts(t *testing.T) {
	inWorld(t, func(w *world) {
		group := w.Apply(fleet("ami-1")).Resources["fleet"].ID
		byHand := autoscaling.New(autoscaling.Options{
			Region: "eu-west-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: w.Client(), Credentials: credentials.NewStaticCredentialsProvider("by-hand", "dummy", ""),
		})
		expect.Must(byHand.UpdateAutoScalingGroup(w.T.Context(), &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, VPCZoneIdentifier: new("subnet-2")}))
		for range 3 {
			w.Sweep()
		}
		w.expectMessages("Drift | fleet | specdrop sync --correct shop/web.yaml")
	})
}
