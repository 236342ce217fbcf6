package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/tests/expect"
)

const pipelineFile = `pipeline:
  values: [location]
  stages:
    - {name: staging, specs: [staging.yaml], soak: 5s}
    - {name: prod, specs: ["prod/*"], approval: true, atOnce: 1}
`

// withPipeline leaves three members that are ready, and api.yaml with no release.
func (f *folder) withPipeline() {
	f.t.Helper()
	for i, name := range []string{"staging.yaml", "prod/eu.yaml", "prod/us.yaml"} {
		own := strings.NewReplacer("name: assets", fmt.Sprint("name: assets", i), "EU", "${location}").Replace(deploymentSpec)
		f.write(name, "config: {location: {default: EU}}\n"+own)
	}
	f.write("api.yaml", pipelineFile)
	f.apply().exits(0).prints("api.yaml: ready: there is no release yet")
}

func TestWaitFollowsAReleaseThroughItsStages(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		waiting := f.run("set", "api.yaml", "location=US", "--wait")
		approve := "specdrop approve --dir " + f.dir + " api.yaml " + f.status("api.yaml").Plan.ID
		waiting.exits(3).prints(
			"see release 1", `api.yaml staging: release 1 location="US"  applying: the stage staging soaks until`,
			"api.yaml release 1: waiting (approval): the stage prod needs approval", "To let release 1 go on: "+approve)
		f.run("status", "api.yaml").exits(3).omits("In force").prints(`api.yaml release 1: waiting (approval): the stage prod needs approval
  ● staging  release 1 location="US"  ready
  │   staging.yaml: ready
  ▼          release 1 location="US"  waiting (approval): the stage prod needs approval
  ○ prod     no release
`, approve)

		f.run(append(strings.Fields(approve)[1:], "--wait")...).exits(0).prints("1 of 2 done", "release 1: ready: every stage has proved it")
		f.run("rollback", "api.yaml", "--dry-run").exits(0).prints("prod returns to its values from before any release")
		f.run("rollback", "api.yaml", "--wait").exits(0).prints("api.yaml release 1: rolledBack", "try release 1 again: specdrop retry")
	})
}

func TestWaitFailsWithAReleaseThatIsStoppedOrRefused(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		f.run("set", "api.yaml", "location=unhealthy", "--wait").exits(1).prints("api.yaml release 1: rolledBack\n  staging.yaml: ")
		f.run("set", "api.yaml", "place=US", "--wait").exits(1).prints(`the pipeline has no value "place"`)
		f.run("promote", "api.yaml", "--to", "prod", "--reason", "why not", "--wait").exits(1).prints("is rejected")
		f.run("push", f.path("api.yaml"), "--wait").exits(0) // The file is fine, whatever its last release came to.
	})
}

func TestPlanShowsTheWayOfAReleaseAndHistoryItsSteps(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		f.run("set", "api.yaml", "location=US", "--wait").exits(3)
		f.run("history", "api.yaml").exits(0).prints("api.yaml revision 1: ready", "api.yaml release 1: applying", "api.yaml release 1: waiting (approval)")
		edited := strings.Replace(pipelineFile, "5s", "1s", 1) + "    - {name: asia, specs: [asia.yaml], soak: 2h}\n"
		f.run("plan", f.write("api.yaml", edited)).exits(0).prints(
			"the soak of the stage staging goes from 5s to 1s", `stage asia: "asia.yaml" matches no spec`, "A release would go through:",
			"1. staging", "all at once, soaks for 1s", "staging.yaml", "2. prod", "waits for approval, 1 at a time", "prod/eu.yaml, prod/us.yaml",
			"3. asia", "soaks for 2h", "It would wait for approval.")
	})
}

func TestTheEstatesPipelineIsPlannedWithItsFolderAndDeliversABuild(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply().exits(0)
		repo := newFolder(f.t)
		expect.NoError(f.t, os.CopyFS(repo.path(""), os.DirFS(estate)))
		for _, other := range expect.Must(filepath.Glob(repo.path("*/*/w*.yaml"))) { // They have no part in it.
			expect.NoError(f.t, os.Remove(other))
		}
		repo.edit("pipelines/api.yaml", "soak: 30m", "soak: 3s")
		repo.edit("pipelines/api.yaml", "soak: 2h", "soak: 2s")
		f.run("plan", repo.dir).exits(0).omits("warning").prints("A release would go through:", "3. prod", "prod/eu/api.yaml, prod/us/api.yaml")
		f.run("push", repo.dir, "--wait").exits(0)
		f.run("set", "pipelines/api.yaml", "build=102", "--wait").exits(3)
		expect.Same(f.t, "what runs", []string{
			"eu-west-1 1 [api/102.zip]", "eu-west-1 2 [api/102.zip]", "eu-west-1 3 [api/101.zip]", "us-east-1 3 [api/101.zip]",
		}, f.running())
		f.run("approve", "pipelines/api.yaml", f.status("pipelines/api.yaml").Plan.ID, "--wait").exits(0)
		expect.Same(f.t, "groups on the build", 4, strings.Count(fmt.Sprint(f.running()), "[api/102.zip]"))
	})
}

func TestInAWindowThePipelineIsRedrawnAndLeftStanding(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		f.inWindow(120, 24)
		r := f.run("set", "api.yaml", "location=US", "--wait").exits(3).prints("◐ ", "soaks until", "\x1b[J")
		last := ownEscapes.ReplaceAllString(r.out[strings.LastIndex(r.out, "\x1b[J"):], "")
		r.require(inOrder(last, []string{"● staging", "▼", "○ prod", "To let release 1 go on"}), "the stages in", last)
	})
}

func TestWatchTellsOfAnOlderReleaseThatComesToWait(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		f.watch()
		stop := f.watchStatus("api.yaml")
		f.run("set", "api.yaml", "location=US").exits(0)
		time.Sleep(2 * time.Second)
		f.run("set", "api.yaml", "location=ASIA").exits(0)
		time.Sleep(time.Minute)
		stop().exits(0).prints("api.yaml staging: release 1", "api.yaml release 1: waiting (approval)", "To let release 1 go on", "api.yaml release 2: waiting (approval)")
	})
}

func TestAMemberThatHasGoneBackIsReadyForItsStageAndSaysWhyItsOwnStatusDiffers(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withPipeline()
		f.run("set", "api.yaml", "location=US", "--wait").exits(3)
		f.run("status", "api.yaml").omits("its own status")
		f.run("set", "api.yaml", "location=unhealthy", "--wait").exits(1)
		expect.Same(f.t, "its own phase", "rolledBack", string(f.status("staging.yaml").Phase))
		f.run("status", "api.yaml").prints("staging.yaml: ready", "its own status is rolledBack, for revision 3: it runs revision 2\n")
	})
}
