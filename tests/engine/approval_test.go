package engine_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

func (w *world) dropAndSettle(name, text string) {
	w.t.Helper()
	w.drop(name, text)
	w.settle()
}

func approving(plan string) command.Command {
	return command.Command{Action: command.Approve, Spec: web, Plan: plan}
}

func TestADeleteHoldsTheWholeRevisionAndRunsLast(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(app("app"), deployGroup("group"), fleet("fleet")))
		w.dropAndSettle(web, specOf(fleet("fleet", image("ami-2"))))
		w.expectChanges(web, "update fleet", "delete app", "delete group")
		w.expectWrites()
		w.approve(web)
		w.expectWrites("UpdateGroup", "StartRoll", "DeleteDeploymentGroup", "DeleteApplication")
		equal(w, "resources", len(w.expect(web, status.Ready, "").Resources), 1)
	})
}

func TestNothingIsDeletedAfterAFailedWave(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(app("app"), fleet("fleet")))
		w.dropAndSettle(web, halting+specOf(fleet("fleet", image("ami-unhealthy"))))
		w.approve(web)
		w.expect(web, status.Failed, "roll")
		w.expectWrites("UpdateGroup", "StartRoll")
		w.dropAndSettle(web, specOf(app("app"), fleet("fleet")))
		w.expect(web, status.Ready, "")
		w.expectWrites("UpdateGroup", "StartRoll")
	})
}

func TestAPlanIDWorksOnceAndOnlyForItsPlan(t *testing.T) {
	inWorld(t, func(w *world) {
		both, one := specOf(app("app"), fleet("fleet")), specOf(app("app"))
		w.apply(both)
		w.dropAndSettle(web, one)
		first := w.status(web).Plan.ID
		w.send(approving("p-0"), status.Refused, first)

		w.dropAndSettle(web, specOf())
		w.send(approving(first), status.Refused, "not the one that waits")
		w.dropAndSettle(web, one)
		w.send(approving(first), status.Refused, "not the one that waits")
		w.expectWrites()

		used := w.status(web).Plan.ID
		w.approve(web)
		w.send(approving(used), status.Refused, "no plan waits")
		w.apply(both)
		w.dropAndSettle(web, one)
		w.send(approving(used), status.Refused, "not the one that waits")
		w.group()
	})
}

func TestADeletedFileWaitsWhateverItsPolicy(t *testing.T) {
	inWorld(t, func(w *world) {
		text := approval("never") + specOf(fleet("fleet"), google("assets", "eu"))
		w.apply(text)
		w.remove(web)
		w.settle()
		plan := w.expect(web, status.Waiting, "approval").Plan.ID

		w.dropAndSettle(web, "not: [valid")
		w.send(approving(plan), status.Refused, "no plan waits")
		w.apply(text)
		w.remove(web)
		w.settle()
		w.expectWrites()
		w.approve(web)
		equal(w, "resources", len(w.expect(web, status.Deleted, "").Resources), 0)
		equal(w, "objects", len(w.clouds.Spot().Groups())+len(w.clouds.DeploymentManager().Deployments()), 0)
		w.apply(text)
	})
}

func TestApprovalNeverCountsOnlyOnceItIsInForce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		w.dropAndSettle(web, approval("never")+specOf(fleet("fleet")))
		w.expectChanges(web, "weaken")
		w.dropAndSettle(web, approval("never")+specOf())
		w.expect(web, status.Waiting, "approval")
		w.expectWrites()

		w.dropAndSettle(web, approval("never")+specOf(fleet("fleet")))
		w.approve(web)
		w.dropAndSettle(web, approval("never")+specOf())
		w.expectWrites("DeleteGroup")
	})
}

func TestApprovalAlwaysHoldsEveryChange(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dropAndSettle(web, approval("always")+specOf(fleet("fleet")))
		w.expectWrites()
		w.approve(web)
		w.expectWrites("CreateGroup")
		w.dropAndSettle(web, specOf(fleet("fleet", edits{"description": "x"})))
		w.expectChanges(web, "update fleet", "weaken")
		w.expectWrites()
	})
}

func TestProtectAlwaysHolds(t *testing.T) {
	inWorld(t, func(w *world) {
		protected := options("protect: true")
		w.apply(approval("never") + specOf(fleet("fleet", protected)))
		for _, text := range []string{specOf(), specOf(fleet("fleet", edits{"product": "Windows"}))} {
			w.dropAndSettle(web, approval("never")+text)
			w.expect(web, status.Failed, "is protected")
		}
		w.remove(web)
		w.settle()
		w.expect(web, status.Failed, "is protected")
		w.expectWrites()
	})
}

func TestLoweringAGuardWaits(t *testing.T) {
	for _, guard := range []string{"protect", "retainOnDelete"} {
		t.Run(guard, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(specOf(fleet("fleet", options(guard+": true"))))
				w.dropAndSettle(web, specOf(fleet("fleet")))
				w.expectChanges(web, "weaken fleet")
				w.approve(web)
				w.dropAndSettle(web, specOf())
				w.approve(web)
				w.expectWrites("DeleteGroup")
			})
		})
	}
}

func TestARetainedObjectIsLeftRunning(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet", options("retainOnDelete: true"))))
		w.dropAndSettle(web, specOf())
		w.expectChanges(web, "release fleet")
		w.expect(web, status.Ready, "")
		w.expectWrites()
		w.dropAndSettle("other.yaml", specOf(fleet("fleet")))
		w.expect("other.yaml", status.Failed, "exists already")
	})
}

func TestAReplacementIsMadeFirstAndInheritsLiveSizes(t *testing.T) {
	for name, change := range map[string]edits{"a fixed property": {"product": "Windows"}, "a place": {"region": "us-west-2"}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(specOf(fleet("fleet")))
				old := w.group().ID
				w.must(w.clouds.Spot().SetTarget(old, 12))
				w.dropAndSettle(web, specOf(fleet("fleet", change)))
				w.expectChanges(web, "replace fleet")
				w.expectWrites()
				w.approve(web)
				w.expectWrites("CreateGroup", "DeleteGroup")
				equal(w, "is the old one", w.group().ID == old, false)
				equal(w, "target", w.group().Target, 12)
			})
		})
	}
}

func TestAnImmutableObjectIsCreatedRepointedAndThenDeleted(t *testing.T) {
	inWorld(t, func(w *world) {
		with := func(config ...edits) string {
			return specOf(app("app"), deployConfig("config", config...), deployGroup("group", edits{"deploymentConfigName": "${config.id}"}))
		}
		two := edits{"minimumHealthyHosts": "{type: HOST_COUNT, value: 2}"}
		w.apply(with())
		w.dropAndSettle(web, with(two))
		w.expectChanges(web, "replace config", "update group")
		w.approve(web)
		w.expectWrites("CreateDeploymentConfig", "UpdateDeploymentGroup", "DeleteDeploymentConfig")

		named := edits{"deploymentConfigName": "mine"}
		w.dropAndSettle(web, with(named))
		w.approve(web)
		w.clouds.ResetCalls()
		w.dropAndSettle(web, with(named, two))
		w.expect(web, status.Failed, `"group" uses it`)
		w.expectWrites()
	})
}

func TestAReplacementUnderAUniqueNameEmptiesItFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(app("app"), deployGroup("group")))
		w.dropAndSettle(web, specOf(
			app("app", edits{"computePlatform": "Lambda"}),
			deployGroup("group", edits{"deploymentStyle": "{deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL}"}),
		))
		w.expectChanges(web, "replace app", "replace group")
		w.approve(web)
		w.expect(web, status.Ready, "")
		w.expectWrites("DeleteDeploymentGroup", "DeleteApplication", "CreateApplication", "CreateDeploymentGroup")
	})
}

func TestAGoogleUpdateThatDestroysSomethingWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(google("assets", "eu")))
		w.apply(specOf(google("assets", "eu", "us")))
		w.dropAndSettle(web, specOf(google("assets", "us")))
		equal(w, "destructive", w.status(web).Plan.Changes[0].Destructive, true)
		w.expectWrites()
		w.approve(web)
		equal(w, "resources inside", len(w.clouds.DeploymentManager().Deployments()[0].Resources), 1)
	})
}

func TestAnApprovalDoesNotCoverWhatItsPlanDidNotShow(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(app("app"), fleet("fleet")))
		w.byHand(http.MethodPost, "", lookAlike)
		adopted := w.clouds.Spot().Groups()[1].ID
		w.dropAndSettle(web, specOf(fleet("fleet", options("import: "+adopted))))
		plan := w.expect(web, status.Waiting, "approval").Plan.ID

		w.byHand(http.MethodPut, "/"+adopted, `{"group": {"strategy": {"risk": 10}}}`)
		w.clouds.ResetCalls()
		w.send(approving(plan), status.Done, "")
		equal(w, "the same plan", w.expect(web, status.Waiting, "approval").Plan.ID == plan, false)
		w.expectWrites()
		w.approve(web)
		equal(w, "the group", w.group().ID, adopted)
	})
}

func TestRetryAsksForApprovalAnew(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(freezeAllSunday + specOf(fleet("fleet")))
		w.enterFreeze()
		w.dropAndSettle(web, freezeAllSunday+specOf())
		used := w.status(web).Plan.ID
		w.approve(web)
		w.send(command.Command{Action: command.Cancel, Spec: web}, status.Done, "")
		w.until(time.Now().Add(48 * time.Hour))
		w.send(command.Command{Action: command.Retry, Spec: web}, status.Done, "")
		w.send(approving(used), status.Refused, "not the one that waits")
		w.expectWrites()
	})
}

func TestApprovalAlwaysHoldsANewSchedule(t *testing.T) {
	inWorld(t, func(w *world) {
		text := approval("always") + specOf(fleet("fleet"))
		w.dropAndSettle(web, text)
		w.approve(web)
		w.dropAndSettle(web, text+"schedules: {empty: {every: 1h, action: scale, resource: fleet, max: 0}}\n")
		w.expect(web, status.Waiting, "approval")
		equal(w, "sizes", w.sizes(), awake)
	})
}

func TestTheOldGroupStaysUntilItsReplacementServes(t *testing.T) {
	inWorld(t, func(w *world) {
		checked := edits{"healthCheckType": "EC2"}
		good := specOf(fleet("fleet", checked))
		old := w.apply(good).Resources["fleet"].ID
		w.dropAndSettle(web, specOf(fleet("fleet", checked, image("ami-unhealthy"), edits{"product": "Windows"})))
		w.approve(web)
		w.expect(web, status.Failed, "waits for the replacement to serve")
		w.expectWrites("CreateGroup")
		w.dropAndSettle(web, good)
		w.approve(web)
		equal(w, "the group", w.group().ID, old)
	})
}
