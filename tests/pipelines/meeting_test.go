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

func TestReadsThatAreRefusedNeitherFailAReleaseNorLetItOn(t *testing.T) {
	for _, at := range []string{"rolling out to staging", "the stage staging soaks"} {
		t.Run(at, func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				w.release("ami-2")
				w.await(status.Applying, at)
				stop := w.Intercept(func(sandbox.Call) *enginetest.Answer { return &enginetest.Answer{Status: 503} })
				w.Wait(20 * time.Minute)
				expect.Same(w.T, "production's image", "ami-1", w.runs(prodEU))
				stop()
				w.await(status.Ready, "")
				w.expectEverywhere("ami-2")
				w.expectRolls(1, 1, 1, 1)
			})
		})
	}
}

func TestAMemberThatIsReplacedDuringASoakReturnsWithItsNewFleet(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Wait(20 * time.Minute)
		w.Drop(staging, strings.Replace(member{}.text(staging), "Linux/UNIX", "SUSE Linux", 1))
		w.Wait(time.Minute)
		w.Approve(staging)
		w.Wait(20 * time.Minute)
		w.Expect(pipeline, status.Applying, "soaks")
		w.Do(rollback)
		w.await(status.RolledBack, "no stage has it")
		w.expectEverywhere("ami-1")
		expect.Same(w.T, "groups", len(members), len(w.Clouds.Spot().Groups()))
	})
}

func TestARollbackDoesNotTakeAnEditPastItsApproval(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.Drop(prodEU, strings.Replace(member{}.text(prodEU), "Linux/UNIX", "SUSE Linux", 1))
		w.Wait(time.Minute)
		w.Do(rollback)
		w.await(status.RolledBack, "no stage has it")
		w.Wait(time.Hour)
		w.expectEverywhere("ami-2")
		w.Expect(prodEU, status.Cancelled, "a rollback was asked for before it started")
		w.expectRolls(3, 3, 3, 3)
	})
}

func TestASizeThatIsHeldOutlastsAReleaseAndItsRollback(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		expectSize := func(want int) {
			w.T.Helper()
			for _, g := range w.Clouds.Spot().Groups() {
				if g.Name == nameOf(prodEU) {
					expect.Same(w.T, "instances", want, len(g.Instances))
				}
			}
		}
		w.Do(command.Command{Action: command.Scale, Spec: prodEU, Resource: "fleet", Desired: new(5), Until: time.Now().Add(3 * time.Hour)})
		w.deliver("ami-2")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		expectSize(5)
		w.Wait(3 * time.Hour)
		expectSize(2)
		w.expectEverywhere("ami-1")
	})
}

func TestARollbackOfEverySpecAtOnceGoesBackOneRelease(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.Submit(to("**", rollback))
		w.Wait(time.Hour)
		w.Expect(pipeline, status.RolledBack, "no stage has it")
		w.expectEverywhere("ami-2")
		w.expectRolls(3, 3, 3, 3)
	})
}

func TestAMembersOwnRollbackDoesNotBringARejectedReleaseBack(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.raiseMaximum(prodEU, member{})
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.Submit(to(prodEU, rollback))
		w.Wait(time.Hour)
		w.expectEverywhere("ami-2")
	})
}
