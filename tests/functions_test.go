package tests

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// journey is the life of one spec. Each step starts where the last one ended, so a failure ends it.
type journey struct {
	*stack
	text string
}

func TestFunctionsCarryASpecFromItsFirstUploadToItsDeletion(t *testing.T) {
	t.Parallel()
	j := &journey{stack: startStack(t, harness.StartMoto(t)), text: shopSpec}
	_ = t.Run("a spec reaches ready in three clouds", j.create) &&
		t.Run("a new image gives one update and one roll", j.changeImage) &&
		t.Run("the CodeDeploy group and the Google deployment are updated", j.changeTheOthers) &&
		t.Run("the same spec again writes nothing", j.dropAgain) &&
		t.Run("repeated, reordered and stale events write nothing", j.replayEvents) &&
		t.Run("a broken spec makes no call and leaves the revision in force", j.dropBroken) &&
		t.Run("a deleted file waits until approve deletes", j.deleteFile) &&
		t.Run("results reached the topic and no secret did", j.readResults)
}

func (j *journey) create(t *testing.T) {
	version := j.drop(t, j.text)
	got := j.await(t, 1, status.Ready)
	expect.Same(t, "the source", status.Source{VersionID: version, SHA256: platform.Address([]byte(j.text))}, got.Source)
	j.clouds.wantWrites(t, "codedeploy CreateApplication", "codedeploy CreateDeploymentGroup", "spot CreateGroup", "deploymentmanager insert")
	j.clouds.wantOneFleet(t, got, "ami-00000001")
	j.wantTheOthers(t, "CodeDeployDefault.HalfAtATime", "STANDARD")
}

func (j *journey) wantTheOthers(t *testing.T, deploymentConfig, storageClass string) {
	t.Helper()
	groups, deployments := j.clouds.CodeDeploy().Groups(), j.clouds.DeploymentManager().Deployments()
	if len(groups) != 1 || len(deployments) != 1 {
		t.Fatalf("got %+v and %+v, want one of each", groups, deployments)
	}
	g, d := groups[0], deployments[0]
	expect.Same(t, "the deployment group", []string{"eu-west-1", "shop", "web", deploymentConfig}, []string{g.Region, g.Application, g.Name, g.DeploymentConfigName})
	if d.Project != "shop-test" || d.Busy || len(d.Resources) != 1 || !strings.Contains(d.Resources[0].Properties, storageClass) {
		t.Fatalf("got %+v, want a finished deployment of one %s bucket", d, storageClass)
	}
}

func (j *journey) changeImage(t *testing.T) {
	j.text = edited(t, j.text, "ami-00000001", "ami-00000002")
	j.drop(t, j.text)
	j.clouds.wantOneFleet(t, j.await(t, 2, status.Ready), "ami-00000002")
	j.clouds.wantWrites(t, "spot UpdateGroup", "spot StartRoll")
	if rolls := j.clouds.Spot().Groups()[0].Rolls; len(rolls) != 1 || rolls[0].Status != "FINISHED" {
		t.Errorf("got %+v, want one finished roll", rolls)
	}
}

func (j *journey) changeTheOthers(t *testing.T) {
	j.text = edited(t, edited(t, j.text, "HalfAtATime", "OneAtATime"), "STANDARD", "NEARLINE")
	j.drop(t, j.text)
	j.await(t, 3, status.Ready)
	j.clouds.wantWrites(t, "codedeploy UpdateDeploymentGroup", "deploymentmanager update")
	j.wantTheOthers(t, "CodeDeployDefault.OneAtATime", "NEARLINE")
}

func (j *journey) dropAgain(t *testing.T) {
	for _, text := range []string{j.text, "\ufeff# Saved on Windows\r\n" + strings.ReplaceAll(j.text, "\n", "\r\n")} {
		version := j.drop(t, text)
		expect.Same(t, "the version in the status", version, j.await(t, 3, status.Ready).Source.VersionID)
	}
	j.clouds.wantWrites(t)
}

func (j *journey) replayEvents(t *testing.T) {
	j.remove(t) // Its event comes only once the file is back.
	version := j.drop(t, j.text)
	for _, event := range slices.Backward(j.sent) {
		j.notify(t, event)
		j.notify(t, event)
		expect.Same(t, "the version in the status", version, j.await(t, 3, status.Ready).Source.VersionID)
	}
	j.clouds.wantWrites(t)
}

func (j *journey) dropBroken(t *testing.T) {
	broken := edited(t, edited(t, j.text, "ami-00000002", "ami-00000003"), "maxSize:", "maxSzie:")
	before, _, _ := strings.Cut(broken, "maxSzie")
	j.drop(t, broken)
	got := j.await(t, 0, status.Invalid)
	place := fmt.Sprintf("%s:%d:7: ", specName, strings.Count(before, "\n")+1)
	if !strings.HasPrefix(got.Message, place) || !strings.Contains(got.Message, `"maxSzie" (did you mean "maxSize"?)`) {
		t.Errorf("got %q, want %q and the cause", got.Message, place)
	}
	if got.InForce == nil || got.InForce.Revision != 3 || got.InForce.Phase != status.Ready {
		t.Errorf("in force is %+v, want revision 3, ready", got.InForce)
	}
	expect.Same(t, "the number of cloud calls", 0, len(j.clouds.Calls()))
	j.clouds.wantOneFleet(t, got, "ami-00000002")
	wantExit(t, j.cli(t, "status", specName), 1, "In force is revision 3")
}

func (j *journey) deleteFile(t *testing.T) {
	j.notify(t, j.remove(t))
	waiting := j.await(t, 4, status.Waiting)
	expect.Same(t, "the reason", status.ForApproval, waiting.Reason)
	wantExit(t, j.cli(t, "approve", specName, "p-another", "--wait"), 1, "approve refused")
	j.clouds.wantWrites(t)

	wantExit(t, j.cli(t, "approve", specName, waiting.Plan.ID, "--wait"), 0, "revision 4: deleted")
	j.clouds.wantWrites(t, "codedeploy DeleteDeploymentGroup", "codedeploy DeleteApplication", "spot DeleteGroup", "deploymentmanager delete")
	c := j.clouds
	expect.Same(t, "the objects left", []int{0, 0, 0}, []int{len(c.Spot().Groups()), len(c.CodeDeploy().Applications()), len(c.DeploymentManager().Deployments())})
}

func (j *journey) readResults(t *testing.T) {
	var told []string
	shown := []string{j.worker.Logs(), j.upload.Logs()}
	for i, notice := range j.TakeNotices(t) {
		var event status.Event
		expect.NoError(t, json.Unmarshal([]byte(notice.Body), &event))
		expect.Same(t, "the sequence", i+1, event.Sequence)
		expect.Same(t, "the attributes", []string{specName, string(event.Phase)}, []string{notice.Attributes["spec"], notice.Attributes["phase"]})
		shown = append(shown, notice.Body)
		if c := event.Command; c != nil {
			told = append(told, fmt.Sprint(c.Action, " ", c.Outcome))
		} else if event.Phase != status.Applying {
			told = append(told, fmt.Sprint(event.Revision, " ", event.Phase))
		}
	}
	expect.Same(t, "the results", []string{"1 ready", "2 ready", "3 ready", "0 invalid", "4 waiting", "approve refused", "approve done", "4 deleted"}, told)
	if strings.Contains(strings.Join(shown, "\n"), spotToken) {
		t.Error("the Spot token is in a log or a result")
	}
}

func TestWorkerKilledRightAfterACreateLeavesOneGroup(t *testing.T) {
	t.Parallel()
	// The next worker has to wait for the dead one's lease, which outlasts this timeout by ten seconds.
	s := startStack(t, harness.StartMoto(t), "AWS_LAMBDA_FUNCTION_TIMEOUT=20")
	killed := s.clouds.killAfterCreate(s.worker.Kill)
	s.drop(t, fleetSpec)
	harness.Await(t, func() (bool, string) {
		if killed() {
			return true, ""
		}
		return false, fmt.Sprintf("no group is created; the last delivery ended with %v", s.tryDeliver(t))
	})
	s.clouds.wantWrites(t, "spot CreateGroup")

	s.startWorker(t)
	s.clouds.wantOneFleet(t, s.await(t, 1, status.Ready), "ami-00000001")
	s.clouds.wantWrites(t)
}

func TestFunctionsNameTheSettingsThatTheyLack(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"upload", "trigger", "schedule", "worker", "chat"} {
		function := harness.StartFunction(t, harness.BuildFunction(t, name), harness.EnvFor(startClouds(t).url))
		if _, err := function.TryInvoke(t.Context(), []byte("{}")); err == nil || !strings.Contains(function.Logs(), "missing settings: set SPECDROP_") {
			t.Errorf("%s gives %v, want it to fail and name the setting", name, err)
		}
	}
}
