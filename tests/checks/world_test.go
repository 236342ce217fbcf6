// Package checks_test runs rollout.checks through the real engine and SDKs, and judges by what runs in the sandbox.
package checks_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	web = enginetest.DefaultSpec

	// errorRate allows one error in a hundred requests. In the sandbox it passes, until samples are put.
	errorRate = `errors: {metric: {namespace: Shop, name: Errors}, per: {namespace: Shop, name: Requests}, max: 0.01}`
	// latency is of the build that runs, so a build's name decides whether it is fine, failing or silent.
	latency = `latency: {metric: {namespace: Shop, name: Latency, stat: p99, dimensions: {Build: "${image}"}}, max: 0.5}`
	before  = `migrate: {function: migrate, when: before}`
	after   = `smoke: {function: smoke}`
)

func checks(entries ...string) string { return "checks: {" + strings.Join(entries, ", ") + "}" }

type world struct{ *enginetest.World }

var pace = sandbox.Options{RollBatch: 10 * time.Second, Operation: 5 * time.Second}

func inWorld(t *testing.T, scenario func(w world)) {
	t.Helper()
	t.Parallel()
	enginetest.Run(t, pace, func(w *enginetest.World) {
		w.SettleFor = 12 * time.Minute // A roll and a first verdict. A wait for data never comes to rest.
		scenario(world{w})
	})
}

// target is a resource with the key "fleet" that rolls when the config value image changes.
type target struct {
	// resources have %s for the rollout.
	resources string
	// runs gives the builds that are in service.
	runs func(*sandbox.Sandbox) []string
}

func (t target) spec(rollout string, more ...string) string {
	return "config: {'aws:region': eu-west-1, image: {default: ami-1}}\n" + strings.Join(more, "\n") + "\nresources:\n" + fmt.Sprintf(t.resources, rollout)
}

var elastigroup = target{`
  fleet:
    type: spotinst:aws:Elastigroup
    options: {rollout: {%s}}
    properties:
      {name: web, product: Linux/UNIX, imageId: "${image}", instanceTypesOndemand: t3.small, instanceTypesSpots: [t3.small],
       securityGroups: [sg-1], subnetIds: [subnet-1], orientation: balanced, fallbackToOndemand: true, spotPercentage: 100,
       minSize: 0, desiredCapacity: 2, maxSize: 8, updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}}
`, func(box *sandbox.Sandbox) (builds []string) {
	for _, group := range box.Spot().Groups() {
		for _, instance := range group.Instances {
			builds = append(builds, instance.Image)
		}
	}
	return builds
}}

var autoScalingGroup = target{`
  template:
    type: aws-native:ec2:LaunchTemplate
    properties: {launchTemplateName: web, launchTemplateData: {imageId: "${image}", instanceType: t3.small}}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    options: {rollout: {%s}}
    properties:
      {autoScalingGroupName: web, vpcZoneIdentifier: [subnet-1], minSize: 2, maxSize: 8, instanceRefresh: {},
       launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}}
`, func(box *sandbox.Sandbox) (builds []string) {
	for _, group := range box.AutoScaling().Groups() {
		for _, instance := range group.Instances {
			if instance.State == "InService" {
				builds = append(builds, instance.ImageID)
			}
		}
	}
	return builds
}}

const releaseResources = `
  app: {type: "aws:codedeploy:Application", properties: {name: shop}}
  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.id}
      deploymentGroupName: web
      serviceRoleArn: arn:aws:iam::123456789012:role/deploy
      ec2TagFilters: [{key: service, type: KEY_AND_VALUE, value: shop}]
  fleet:
    type: specdrop:codedeploy:Deployment
    options: {rollout: {%s}}
    properties: {appName: "${app.id}", deploymentGroupName: "${group.id}", revision: {s3Location: {bucket: builds, key: "${image}", bundleType: zip}}}
`

func lastRelease(box *sandbox.Sandbox) (builds []string) {
	for _, d := range box.CodeDeploy().Deployments() {
		if d.Status == "Succeeded" {
			builds = []string{d.Revision.S3.Key}
		}
	}
	return builds
}

// knownBuilds finds the builds that a Google deployment's settings name.
func knownBuilds(settings any) []string {
	text := string(expect.Must(json.Marshal(settings)))
	return slices.DeleteFunc([]string{"ami-1", "ami-2", "ami-failing"}, func(build string) bool { return !strings.Contains(text, build) })
}

var targets = map[string]target{
	"Elastigroup":  elastigroup,
	"Auto Scaling": autoScalingGroup,
	"CodeDeploy":   {releaseResources, lastRelease},
	"Ocean": {`
  fleet:
    type: spotinst:aws:Ocean
    options: {rollout: {%s}}
    properties:
      {name: nodes, controllerId: nodes, imageId: "${image}", minSize: 1, desiredCapacity: 2, maxSize: 6, subnetIds: [subnet-1],
       securityGroups: [sg-1], updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}}
`, func(box *sandbox.Sandbox) (builds []string) {
		for _, instance := range box.Spot().Oceans()[0].Instances {
			builds = append(builds, instance.Image)
		}
		return builds
	}},
	"Deployment Manager": {`
  fleet:
    type: gcp:deploymentmanager:Deployment
    options: {rollout: {%s}}
    properties:
      name: web
      target: {config: {content: "resources: [{name: web, type: compute.v1.instanceGroupManager, properties: {description: ${image}}}]"}}
`, func(box *sandbox.Sandbox) []string {
		return knownBuilds(box.DeploymentManager().Deployments()[0].Resources)
	}},
	"Infrastructure Manager": {`
  fleet:
    type: specdrop:inframanager:Deployment
    options: {rollout: {%s}}
    properties:
      name: web
      location: europe-west1
      serviceAccount: projects/sandbox/serviceAccounts/infra@sandbox.iam.gserviceaccount.com
      terraformBlueprint: {gcsSource: "gs://modules/web.zip#1", inputValues: {image: "${image}"}}
`, func(box *sandbox.Sandbox) []string { return knownBuilds(box.InfraManager().Deployments()[0]) }},
}

func (w world) expectRuns(t target, want ...string) {
	w.T.Helper()
	expect.Same(w.T, "what runs", want, slices.Compact(slices.Sorted(slices.Values(t.runs(w.Clouds)))))
}

// check is the fleet's result of that name in the status.
func (w world) check(name string) status.Check {
	w.T.Helper()
	results := w.Status(web).Resources["fleet"].Checks
	i := slices.IndexFunc(results, func(c status.Check) bool { return c.Name == name })
	if i < 0 {
		w.T.Fatalf("the status has no check %q: %+v", name, w.Status(web))
	}
	return results[i]
}

// questions are those that a function has been asked since the calls were last forgotten.
func (w world) questions(function string) (asked []resource.Question) {
	w.T.Helper()
	for _, call := range w.Clouds.Calls() {
		if call.Operation == "Invoke" && path.Base(path.Dir(call.Path)) == function {
			var question resource.Question
			expect.NoError(w.T, json.Unmarshal(call.Body, &question))
			asked = append(asked, question)
		}
	}
	return asked
}

func (w world) calls(operation string) int {
	return len(slices.DeleteFunc(w.Clouds.Calls(), func(call sandbox.Call) bool { return call.Operation != operation }))
}

// traffic gives errorRate these numbers in each minute of a span. As a load balancer does, it leaves out a count of 0.
func (w world) traffic(from time.Time, span time.Duration, requests, errors float64) {
	for at := from; at.Before(from.Add(span)); at = at.Add(time.Minute) {
		w.Clouds.PutMetric("Requests", at, requests)
		if errors > 0 {
			w.Clouds.PutMetric("Errors", at, errors)
		}
	}
}

// quiet leaves errorRate with no data but what is put from now on.
func (w world) quiet() { w.traffic(time.Now().Add(-time.Hour), time.Minute, 1, 1) }

func (w world) events(keep func(status.Event) bool) []status.Event {
	return slices.DeleteFunc(expect.Must(w.Engine.History(w.T.Context(), web, 0, 1000)), func(e status.Event) bool { return !keep(e) })
}

func waitsForData(e status.Event) bool { return e.Reason == status.ForData }

func override(planID string) command.Command {
	return command.Command{Action: command.Approve, Plan: planID, Override: []command.Guard{command.Checks}, Reason: "the shop is closed"}
}

var roll = command.Command{Action: command.Roll, Resource: "fleet"}

// changeImageByHand is drift on an Elastigroup.
func (w world) changeImageByHand(groupID, image string) {
	w.T.Helper()
	body := fmt.Sprintf(`{"group": {"compute": {"launchSpecification": {"imageId": %q}}}}`, image)
	account := w.Clouds.Spot().Groups()[0].Account
	request := expect.Must(http.NewRequestWithContext(w.T.Context(), http.MethodPut, "http://127.0.0.1/aws/ec2/group/"+groupID+"?accountId="+account, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer by-hand")
	request.Header.Set("Content-Type", "application/json")
	response, err := w.Clouds.Client().Do(request)
	expect.NoError(w.T, err)
	defer response.Body.Close()
	expect.Same(w.T, "the answer to the change", http.StatusOK, response.StatusCode)
	w.Clouds.ResetCalls()
}
