package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	pipelineName = "pipelines/api.yaml"
	oldImage     = "ami-1"
	// newImage is the one that events/trigger/new-image.json announces.
	newImage = "ami-0a11c0de00000a002"
)

// TestFunctionsCarryAReleaseThroughFourClouds takes the release that tests/pipelines crashes at every step.
// The clock is real here, so each soak lasts seconds.
func TestFunctionsCarryAReleaseThroughFourClouds(t *testing.T) {
	t.Parallel()
	s := startStack(t, harness.StartMoto(t))
	s.startWorker(t, "AWS_ENDPOINT_URL_CLOUDWATCH="+s.clouds.url, "AWS_ENDPOINT_URL_AUTO_SCALING="+s.clouds.url, "AWS_ENDPOINT_URL_EC2="+s.clouds.url)
	s.trigger = harness.StartFunction(t, harness.BuildFunction(t, "trigger"), append(s.Env(), "SPECDROP_EXTRA_TOPICS="+sampleTopics+"images"))
	read := func(name string) string {
		return string(expect.Must(os.ReadFile(filepath.Join("pipelines", "testdata", "clouds", name))))
	}
	members := []string{"spot/api.yaml", "autoscaling/api.yaml", "codedeploy/api.yaml", "google/api.yaml"}
	for _, name := range members {
		s.dropAs(t, name, read(name))
	}
	for _, name := range members {
		s.awaitSpec(t, name, 1, status.Ready)
	}
	s.dropAs(t, pipelineName, regexp.MustCompile(`soak: \d+h`).ReplaceAllString(read(pipelineName), "soak: 2s"))
	s.deliver(t)
	s.clouds.ResetCalls()

	message := expect.Must(os.ReadFile(filepath.Join("..", "events", "trigger", "new-image.json")))
	var first, again handler.Reply
	expect.NoError(t, json.Unmarshal(s.trigger.Invoke(t, message), &first))
	expect.NoError(t, json.Unmarshal(s.trigger.Invoke(t, message), &again))
	expect.Same(t, "accepted, and then a duplicate", [][]string{{pipelineName}, {pipelineName}}, [][]string{first.Accepted, again.Duplicate})

	waiting := s.awaitSpec(t, pipelineName, 1, status.Waiting)
	expect.Same(t, "the reason", status.ForApproval, waiting.Reason)
	expect.Same(t, "what runs before the approval", []string{newImage, newImage, oldImage, oldImage}, s.clouds.images())
	s.clouds.wantWrites(t, "spot UpdateGroup", "spot StartRoll", "ec2 CreateLaunchTemplateVersion", "autoscaling StartInstanceRefresh")

	wantExit(t, s.cli(t, "approve", pipelineName, waiting.Plan.ID, "--wait"), 0, "google")
	expect.Same(t, "what runs at the end", slices.Repeat([]string{newImage}, 4), s.clouds.images())
	s.clouds.wantWrites(t, "codedeploy CreateDeployment", "deploymentmanager update")

	wantExit(t, s.cli(t, "rollback", pipelineName, "--wait"), 0, "rolledBack")
	expect.Same(t, "what runs after the rollback", slices.Repeat([]string{oldImage}, 4), s.clouds.images())
}

// images are what Spot, Auto Scaling, CodeDeploy and Google run. A fleet on several gives them all, with spaces between.
func (c clouds) images() []string {
	var spot, autoScaling []string
	for _, instance := range c.Spot().Groups()[0].Instances {
		spot = append(spot, instance.Image)
	}
	for _, instance := range c.AutoScaling().Groups()[0].Instances {
		autoScaling = append(autoScaling, instance.ImageID)
	}
	deployments, machine := c.CodeDeploy().Deployments(), c.DeploymentManager().Deployments()[0].Resources[0]
	return []string{
		strings.Join(slices.Compact(spot), " "), strings.Join(slices.Compact(autoScaling), " "),
		deployments[len(deployments)-1].Revision.S3.Key, strings.TrimSpace(strings.TrimPrefix(machine.Properties, "image:")),
	}
}
