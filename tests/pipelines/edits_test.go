package pipelines_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

var (
	// splitProd gives prodUS a stage of its own.
	splitProd   = strings.Replace(unattended, "prod/**/api.yaml", "prod/eu/*", 1) + "    - {name: us, specs: ['prod/us/*'], soak: 10m}\n"
	renamedProd = strings.Replace(unattended, "name: prod", "name: production", 1)
)

// editFile drops the pipeline's file, and approves it if it waits.
func (w world) editFile(file string) {
	w.T.Helper()
	if s := w.DropAndSettle(pipeline, file); s.File == nil {
		w.Approve(pipeline)
	}
}

func TestAStageThatIsSplitOrRenamedRemembersWhatItsMembersRun(t *testing.T) {
	for name, file := range map[string]string{"split": splitProd, "renamed": renamedProd} {
		t.Run(name+", then a rollback", func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				w.deliver("ami-2")
				w.deliver("ami-3")
				w.editFile(file)
				w.Do(rollback)
				w.await(status.RolledBack, "no stage has it")
				w.expectEverywhere("ami-2")
			})
		})
		t.Run(name+", then a failure", func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				w.deliver("ami-2")
				w.editFile(file)
				w.release("ami-3")
				w.until("the last member's roll", func(status.Status) bool { return strings.Contains(w.runs(prodUS), "ami-3") })
				w.alarm(prodUS, true)
				w.await(status.RolledBack, "")
				if got := w.runs(prodUS); got != "ami-2" {
					w.T.Fatalf("%s went back to %s", prodUS, got)
				}
			})
		})
		for ending, want := range map[string]string{"arrives": "ami-3", "is rolled back": "ami-2"} {
			t.Run(name+" during a release that "+ending, func(t *testing.T) {
				inEstate(t, unattended, func(w world) {
					w.deliver("ami-2")
					w.release("ami-3")
					w.awaitSoak("prod")
					w.editFile(file)
					if want == "ami-2" {
						w.Do(rollback)
					}
					w.Wait(time.Hour)
					w.expectEverywhere(want)
					w.Expect(pipeline, map[string]status.Phase{"ami-2": status.RolledBack, "ami-3": status.Ready}[want], "")
				})
			})
		}
	}
}

func TestAMemberThatChangesStageIsStillRolledBack(t *testing.T) {
	t.Run("between releases", func(t *testing.T) {
		inEstate(t, splitProd, func(w world) {
			w.deliver("ami-2")
			w.deliver("ami-3")
			w.editFile(unattended)
			w.Do(rollback)
			w.await(status.RolledBack, "no stage has it")
			w.expectEverywhere("ami-2")
		})
	})
	t.Run("to a stage that the release has yet to reach", func(t *testing.T) {
		const both = `"staging/**/api.yaml", "prod/eu/*"`
		inEstate(t, strings.Replace(threeStages, `"staging/**/api.yaml"`, both, 1), func(w world) {
			w.release("ami-2")
			w.awaitApproval()
			w.editFile(threeStages)
			w.Do(rollback)
			w.await(status.RolledBack, "no stage has it")
			w.expectEverywhere("ami-1")
		})
	})
}

func TestAMemberCannotPassAnApprovalByLeavingThePipelineAndComingBack(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		without := strings.Replace(threeStages, "prod/**/api.yaml", "prod/us/*", 1)
		w.DropAndSettle(pipeline, without)
		w.Sweep()
		w.DropAndSettle(pipeline, strings.Replace(without, `"dev/**/api.yaml"`, `"dev/**/api.yaml", "prod/eu/*"`, 1))
		w.release("ami-2")
		w.Wait(time.Hour)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
	})
}
