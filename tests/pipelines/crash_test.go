package pipelines_test

import (
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/sample"
)

// fourClouds has a pipeline, and a member for each of its stages.
var fourClouds = os.DirFS("testdata/clouds")

// cloudStages are those stages, each with the writes that one release takes.
var cloudStages = []struct {
	spec   string
	writes []string
	soak   time.Duration
}{
	{"spot/api.yaml", []string{"UpdateGroup", "StartRoll"}, 24 * time.Hour},
	{"autoscaling/api.yaml", []string{"CreateLaunchTemplateVersion", "StartInstanceRefresh"}, 24 * time.Hour},
	{"codedeploy/api.yaml", []string{"CreateDeployment"}, 48 * time.Hour},
	{"google/api.yaml", []string{"update"}, 24 * time.Hour},
}

// TestACrashAtAnyStepOfAReleaseEndsLikeNoCrash runs a release once, and then restarts from each state that the run passed through.
func TestACrashAtAnyStepOfAReleaseEndsLikeNoCrash(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // Hundreds of small worlds come and go.
	var entries []effects.Entry
	var asked int
	var want ending
	inJournalledWorld(t, func(w journalledWorld) {
		for _, name := range expect.Must(fs.Glob(fourClouds, "*/api.yaml")) {
			w.Drop(name, string(expect.Must(fs.ReadFile(fourClouds, name))))
		}
		w.Wait(time.Hour)
		w.Submit(setImage("ami-2"))
		asked = len(w.journal.Entries())
		want = w.finish()
		entries = w.journal.Entries()
	})
	expect.Same(t, "what runs", []string{"ami-2", "ami-2", "ami-2", "image: ami-2\n"}, want.Runs)

	restarts := 0
	for i := asked; i < len(entries) && !t.Failed(); i++ {
		if !entries[i].Lasting || entries[i].Kind == effects.Acknowledge { // The first leaves the state as it was, and after the second no worker runs.
			continue
		}
		if restarts++; !sample.Has(t, restarts) {
			continue
		}
		inJournalledWorld(t, func(w journalledWorld) {
			defer func() {
				if w.T.Failed() {
					w.T.Logf("the worker had died after %v, at %s", entries[max(i-5, 0):i+1], entries[i].At)
				}
			}()
			expect.NoError(w.T, effects.Repeat(w.T.Context(), entries[:i+1], w.target))
			expect.Same(w.T, "the ending", want, w.finish())
		})
	}
	t.Logf("%d effects, and %d restarts", len(entries)-asked, restarts)
}

type journalledWorld struct {
	world
	journal *effects.Journal
	target  effects.Target
	// releasedAt is when the release is asked for.
	releasedAt time.Time
}

func inJournalledWorld(t *testing.T, scenario func(journalledWorld)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := enginetest.New(t, expect.Must(sandbox.New(sandbox.Options{RollBatch: 400 * time.Millisecond}))) // Short rolls: one poll is like the next.
		journal := effects.NewJournal(w.Clouds)
		gate := effects.Gate(journal.Note)
		w.Spec, w.Services.Platform, w.Transport = pipeline, gate.Platform(w.Services.Platform), gate.Transport(w.Transport)
		w.Restart()
		scenario(journalledWorld{world{w}, journal, effects.Target{Platform: w.Services.Platform, Clouds: w.Transport}, time.Now().Add(time.Hour)})
	})
}

// ending is what a crash must not change.
type ending struct {
	Runs, Events []string
	Revisions    []int
}

// finish approves when asked to, and checks the way that the release took. One look of a soak is
// like the next, so after the first the queue is held up until the soak is over.
func (w journalledWorld) finish() (end ending) {
	w.T.Helper()
	for steps := 0; ; steps++ {
		w.Wait(time.Minute)
		s := w.Status(pipeline)
		if _, due := w.Services.NextDue(); !due && s.Phase == status.Ready && s.Revision == 1 {
			break
		}
		if steps > 200 {
			w.T.Fatalf("the release is stuck: %+v", s)
		}
		if s.Reason == status.ForApproval {
			w.Submit(command.Command{ID: "go-ahead", Action: command.Approve, Plan: s.Plan.ID})
		}
		for _, stage := range s.Stages {
			if left := time.Until(stage.SoakUntil); left > 0 && left < time.Duration(stage.SoakSeconds)*time.Second-time.Minute {
				time.Sleep(left - time.Second)
			}
		}
	}
	w.expectEachStageOnceAndInTurn()

	deployments := w.Clouds.CodeDeploy().Deployments()
	end.Runs = []string{
		w.runs(cloudStages[0].spec), w.Clouds.AutoScaling().Groups()[0].Instances[0].ImageID,
		deployments[len(deployments)-1].Revision.S3.Key, w.Clouds.DeploymentManager().Deployments()[0].Resources[0].Properties,
	}
	for _, stage := range cloudStages {
		end.Revisions = append(end.Revisions, w.Expect(stage.spec, status.Ready, "").Revision)
	}
	for _, e := range w.events(pipeline) {
		end.Events = append(end.Events, fmt.Sprint(e.Headline(), " ", e.Release, " ", e.Stage))
	}
	return end
}

// expectEachStageOnceAndInTurn goes by the clouds' writes: each stage has its own once, and none before the soak of the one before is over.
func (w journalledWorld) expectEachStageOnceAndInTurn() {
	w.T.Helper()
	writes := slices.DeleteFunc(slices.Clone(w.journal.Entries()), func(e effects.Entry) bool {
		return e.Kind != effects.CloudCall || !e.Lasting || e.At.Before(w.releasedAt)
	})
	var want, got []string
	for _, stage := range cloudStages {
		want = append(want, stage.writes...)
	}
	for _, write := range writes {
		got = append(got, write.Operation)
	}
	expect.Same(w.T, "writes", want, got)
	for _, stage := range cloudStages {
		rolled, next := writes[len(stage.writes)-1].At, time.Now()
		if writes = writes[len(stage.writes):]; len(writes) > 0 {
			next = writes[0].At
		}
		if next.Sub(rolled) < stage.soak {
			w.T.Fatalf("the release left %s after %s", stage.spec, next.Sub(rolled))
		}
	}
}
