package kinds_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/status"
)

// copyingSpec deploys each build to a copy of the declared Auto Scaling group.
func copyingSpec(build, ready string, parts ...entry) string {
	copying, bundle := group, release
	copying.properties = webGroup + `autoscalingGroups: ["${fleet.id}"], deploymentStyle: {deploymentType: BLUE_GREEN},
    blueGreenDeploymentConfig: {deploymentReadyOption: {` + ready + `}, greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP},
    terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE}}`
	bundle.properties = strings.Replace(release.properties, "${image}", build, 1)
	return specOf(oldImage, append(parts, template, fleet, app, copying, bundle), declared)
}

// latestCopy checks that the only Auto Scaling group is the one that the last of so many deployments made.
func (w *world) latestCopy(deployed int) *autoscaling.Group {
	w.t.Helper()
	deployments, groups := w.clouds.CodeDeploy().Deployments(), w.clouds.AutoScaling().Groups()
	equal(w, "deployments", len(deployments), deployed)
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	equal(w, "groups", names, []string{deployments[deployed-1].Copy})
	return groups[0]
}

func TestBlueGreenTrafficWaitsForContinue(t *testing.T) {
	inWorld(t, func(w *world) {
		for i, key := range []string{"", release.key} {
			build := "build-" + key
			w.drop(copyingSpec(build, "actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 120"))
			w.expect(status.Waiting, "continue")
			equal(w, "the deployment", w.clouds.CodeDeploy().Deployments()[i].Status, "Ready")
			w.do(command.Command{Action: command.Continue, Resource: key})
			w.expect(status.Ready, "")
			equal(w, "deployed", lastDeployed(w.clouds)[0].image, build)
		}
		w.send(command.Command{Action: command.Continue}, status.Refused, "")
	})
}

func TestDeclaredGroupFollowsItsCopies(t *testing.T) {
	inWorld(t, func(w *world) {
		spec := func(build string) string {
			return copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT", policy, hook, action, warmPool)
		}
		w.apply(spec("v1"))
		w.expectQuietSweep()
		w.drop(spec("v2"))
		equal(w, "writes of the second build", w.writes(), []string{"CreateDeployment"})
		w.do(command.Command{Action: command.Scale, Resource: fleet.key, By: new(1)})
		equal(w, "desired size, before any sweep", w.latestCopy(2).Desired(), 3)
		w.expectQuietSweep()
		equal(w, "id", w.expect(status.Ready, "").Resources[fleet.key].ID, w.latestCopy(2).Name)

		edited := strings.NewReplacer("maxSize: 6", "maxSize: 9", "targetValue: 60", "targetValue: 45").Replace(spec("v2"))
		w.drop(edited)
		w.expect(status.Ready, "")
		equal(w, "writes of an edit", w.writes(), []string{"UpdateAutoScalingGroup", "PutScalingPolicy"})
		equal(w, "target", w.latestCopy(2).Policies["cpu"].Doc("TargetTrackingConfiguration").Int("TargetValue"), 45)
		equal(w, "sizes", fleetSizes(w.clouds), [3]int{1, 3, 9})

		w.apply(strings.Replace(edited, oldImage, newImage, 1))
		equal(w, "images", row{members: fleetMembers}.images(w), []string{newImage})
		w.expectQuietSweep()
	})
}

func TestCommandsReachEachNewCopyHoweverTheGroupIsNamed(t *testing.T) {
	for _, named := range []string{"${fleet.id}", "${fleet.autoScalingGroupName}", "web"} {
		inWorld(t, func(w *world) {
			spec := func(build string) string {
				text := copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT", policy)
				text = strings.Replace(text, `autoscalingGroups: ["${fleet.id}"]`, `autoscalingGroups: ["`+named+`"]`, 1)
				return strings.Replace(text, `DeploymentGroup", `, `DeploymentGroup", options: {dependsOn: ["${fleet}"]}, `, 1)
			}
			w.apply(spec("v1"))
			w.apply(spec("v1") + "outputs: {note: edited}")
			w.expectQuietSweep()
			for copies := 2; copies <= 4; copies++ {
				w.do(command.Command{Action: command.Roll, Resource: release.key})
				w.do(command.Command{Action: command.Scale, Resource: fleet.key, By: new(1)})
				equal(w, "desired size", w.latestCopy(copies).Desired(), copies+1)
			}
			w.apply(spec("v2"))
			w.do(command.Command{Action: command.Roll, Resource: fleet.key})
			equal(w, "refreshes", len(w.latestCopy(5).Refreshes), 1)

			w.do(command.Command{Action: command.Rollback})
			w.expect(status.RolledBack, "")
			w.expectQuietSweep()
			equal(w, "desired size after a rollback", w.latestCopy(6).Desired(), 5)
		})
	}
}

func TestFailedBuildIsRolledBackWithoutRebuildingTheOriginal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(copyingSpec("v1", "actionOnTimeout: CONTINUE_DEPLOYMENT", policy))
		w.drop(copyingSpec("unhealthy", "actionOnTimeout: CONTINUE_DEPLOYMENT", policy))
		w.expect(status.RolledBack, "")
		equal(w, "writes", w.writes(), []string{"CreateDeployment", "CreateDeployment"})
		w.expectQuietSweep()
		equal(w, "id", w.status().Resources[fleet.key].ID, w.clouds.CodeDeploy().Groups()[0].AutoScalingGroups[0])
	})
}

func TestPartsThatNameTheOriginalAreMadeInTheCopy(t *testing.T) {
	inWorld(t, func(w *world) {
		spec := func(build string, parts ...entry) string {
			text := copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT", parts...)
			return strings.ReplaceAll(text, inFleet, `autoScalingGroupName: "${fleet.autoScalingGroupName}", `)
		}
		w.apply(spec("v1"))
		w.apply(spec("v1", policy, hook, action, warmPool))
		made := w.latestCopy(1)
		equal(w, "parts", []bool{made.Policies["cpu"] != nil, made.Hooks["drain"] != nil, made.Actions["monday"] != nil, made.WarmPool != nil}, []bool{true, true, true, true})
		w.expectQuietSweep()
		w.apply(spec("v2", policy, hook, action, warmPool))
		w.expectQuietSweep()
	})
}
