package engine_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func waves(id string, canary ...edits) string {
	return halting + specOf(
		fleet("canary", append(canary, image(id))...),
		fleet("main", image(id), options(`dependsOn: ["${canary}"]`)),
	)
}

func (w *world) imagesOf(name string) []string {
	for _, g := range w.Clouds.Spot().Groups() {
		if g.Name == name {
			return images(g)
		}
	}
	return nil
}

func TestReadyMeansThatTheRollHasEnded(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		w.Drop(web, specOf(fleet("fleet", image("ami-2"))))
		w.Work(100 * time.Second)
		s := w.Expect(web, status.Applying, "rolling: 50%")
		expect.Same(w.T, "roll", &status.Roll{ID: w.group().Rolls[0].ID, Percent: 50}, s.Resources["fleet"].Roll)
		w.Settle()
		w.Expect(web, status.Ready, "")
		w.ExpectWrites("UpdateGroup", "StartRoll")
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

func TestAFailedWaveStopsLaterOnesUntilItRollsHealthy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(waves("ami-1"))
		w.Drop(web, waves("ami-unhealthy"))
		w.Settle()
		s := w.Expect(web, status.Failed, "canary: roll ")
		expect.Same(w.T, "main", status.Pending, s.Resources["main"].Phase)
		w.ExpectWrites("UpdateGroup", "StartRoll", "DetachFromRoll", "StopRoll")

		// The roll is still owed, even with its policy gone, so an unrelated edit does not let the image through.
		w.Drop(web, waves("ami-unhealthy", edits{"description": "x", "updatePolicy": ""}))
		w.Settle()
		w.Expect(web, status.Failed, "canary: roll ")
		w.ExpectWrites("UpdateGroup", "StartRoll", "DetachFromRoll", "StopRoll")
		expect.Same(w.T, "main's images", []string{"ami-1"}, w.imagesOf("main"))

		w.Apply(waves("ami-2"))
		expect.Same(w.T, "images", [][]string{{"ami-2"}, {"ami-2"}}, [][]string{w.imagesOf("canary"), w.imagesOf("main")})
	})
}

func TestABakeHoldsTheNextWaveAcrossRevisions(t *testing.T) {
	inWorld(t, func(w *world) {
		bake := options("rollout: {bake: 40m}")
		w.Apply(waves("ami-1", bake))
		w.Drop(web, waves("ami-2", bake))
		w.Work(10 * time.Minute)
		w.Expect(web, status.Applying, "baking until")
		w.Drop(web, waves("ami-2", bake, edits{"description": "x"}))
		w.Work(30 * time.Minute)
		expect.Same(w.T, "main's images during the bake", []string{"ami-1"}, w.imagesOf("main"))
		w.Settle()
		w.ExpectWrites("UpdateGroup", "StartRoll", "UpdateGroup", "UpdateGroup", "StartRoll")
		w.Expect(web, status.Ready, "")
	})
}

func TestAnEmptyGroupNeedsNoRollUnlessItBakes(t *testing.T) {
	inWorld(t, func(w *world) {
		empty := edits{"desiredCapacity": "0"}
		w.Apply(waves("ami-1", empty))
		w.Apply(waves("ami-2", empty))
		expect.Same(w.T, "main's images", []string{"ami-2"}, w.imagesOf("main"))

		w.Drop(web, waves("ami-3", empty, options("rollout: {bake: 1m}")))
		w.Settle()
		expect.Same(w.T, "reason", status.ForCapacity, w.Expect(web, status.Waiting, "instances").Reason)
		expect.Same(w.T, "main's images", []string{"ami-2"}, w.imagesOf("main"))
		expect.NoError(w.T, w.Clouds.Spot().SetTarget(w.Status(web).Resources["canary"].ID, 1))
		w.Settle()
		w.Expect(web, status.Ready, "")
	})
}

func TestChangedLaunchSettingsWithoutAPolicyWarnAndDoNotRoll(t *testing.T) {
	inWorld(t, func(w *world) {
		none := edits{"updatePolicy": ""}
		w.Apply(specOf(fleet("fleet", none)))
		w.update(specOf(fleet("fleet", none, image("ami-2"))))
		expect.Same(w.T, "warned", true, strings.Contains(strings.Join(w.Status(web).Plan.Warnings, "\n"), "asks for no roll"))
	})
}

func TestSomeoneElsesRollIsWaitedForAndNotTakenAsOurs(t *testing.T) {
	inWorld(t, func(w *world) {
		ecs := edits{"integrationEcs": "{clusterName: shop}"} // Spot takes an update during a cluster roll.
		w.Apply(specOf(fleet("fleet", ecs)))
		w.byHand(http.MethodPost, "/"+w.group().ID+"/clusterRoll", `{"roll": {"batchSizePercentage": 50}}`)
		w.Drop(web, specOf(fleet("fleet", ecs, image("ami-2"))))
		w.Work(30 * time.Second)
		w.Expect(web, status.Applying, "not its own")
		w.Settle()
		w.ExpectWrites("StartClusterRoll", "UpdateGroup", "StartClusterRoll")
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

func TestAnUpdateThatSomeoneElsesRollHoldsUpIsSentAfterIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		w.byHand(http.MethodPut, "/"+w.group().ID+"/roll", `{"batchSizePercentage": 50, "gracePeriod": 60}`)
		w.Drop(web, specOf(fleet("fleet", image("ami-2"))))
		w.Work(30 * time.Second)
		w.Expect(web, status.Applying, "is under way")
		w.Settle()
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "rolls", 2, len(w.group().Rolls))
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

func TestARollPastItsTimeoutIsStopped(t *testing.T) {
	inWorld(t, func(w *world) {
		limit := options("customTimeouts: {update: 30s}")
		w.Apply(specOf(fleet("fleet", limit)))
		w.Drop(web, halting+specOf(fleet("fleet", limit, image("ami-2"))))
		w.Settle()
		w.Expect(web, status.Failed, "timed out after 30s")
		w.ExpectWrites("UpdateGroup", "StartRoll", "StopRoll")
	})
}

func TestASixHourRollKeepsOneChainOfWakeUps(t *testing.T) {
	inWorld(t, func(w *world) {
		w = newWorld(w.T, sandbox.Options{RollBatch: 3 * time.Hour})
		w.Apply(specOf(fleet("fleet")))
		text := specOf(fleet("fleet", image("ami-2")))
		for range 20 { // Each event is a chance to start a second chain.
			w.Drop(web, text)
			w.Work(7 * time.Second)
			time.Sleep(7 * time.Second)
		}
		w.Clouds.ResetCalls()
		w.Work(7 * time.Hour)
		w.Expect(web, status.Ready, "")
		if polls := len(w.Clouds.Calls()); polls > 6*120 {
			w.T.Errorf("%d polls, want one every 30 seconds", polls)
		}
	})
}

func TestRollCommands(t *testing.T) {
	roll := func(resource string) command.Command {
		return command.Command{Action: command.Roll, Spec: web, Resource: resource}
	}
	t.Run("queue behind a revision, and hold up the next", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.Apply(specOf(app("app"), fleet("fleet")))
			w.Drop(web, specOf(app("app"), fleet("fleet", image("ami-2"))))
			w.Submit(roll("*"))
			w.Work(170 * time.Second)
			w.Drop(web, specOf(app("app"), fleet("fleet", image("ami-2"), edits{"description": "x"})))
			w.Work(time.Second)
			w.Expect(web, status.Applying, "when the roll command has ended")
			w.Settle()
			w.ExpectWrites("UpdateGroup", "StartRoll", "StartRoll", "UpdateGroup")
			w.Expect(web, status.Ready, "")
		})
	})
	t.Run("fail without failing the spec or owing a roll", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.Apply(specOf(fleet("fleet", edits{"updatePolicy": ""})))
			w.Clouds.MarkUnhealthy("ami-1")
			w.Send(roll("fleet"), status.Unsuccessful, "fleet: roll ")
			expect.Same(w.T, "fleet", status.Ready, w.Expect(web, status.Ready, "").Resources["fleet"].Phase)
			w.Apply(specOf(fleet("fleet", edits{"updatePolicy": "", "description": "x"}, options("waitForHealthy: false"))))
			expect.Same(w.T, "rolls", 1, len(w.group().Rolls))
		})
	})
	t.Run("are refused where they mean nothing", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.Apply(specOf(app("app"), fleet("fleet")))
			w.Send(roll("app"), status.Refused, "does not apply")
			w.Send(roll("flet"), status.Refused, `did you mean "fleet"`)
			w.Send(command.Command{Action: command.Stop, Spec: web, Resource: "fleet"}, status.Refused, "does not apply")
			w.Send(command.Command{Action: command.Continue, Spec: web}, status.Refused, "no deployment waits")
			w.ExpectWrites()
		})
	})
}

func TestARollOfADeploymentAndItsGroupDeploysOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(
			app("app"), deployGroup("web", edits{"ec2TagFilters": "[{key: service, type: KEY_AND_VALUE, value: shop}]"}),
			flow("release", "specdrop:codedeploy:Deployment",
				"properties: {appName: app, deploymentGroupName: web, revision: {s3Location: {bucket: builds, key: k, bundleType: zip}}}"),
		))
		for _, resource := range []string{"*", "web", "release"} {
			w.Send(command.Command{Action: command.Roll, Spec: web, Resource: resource}, status.Done, "")
			w.ExpectWrites("CreateDeployment")
		}
	})
}

func TestAnInstanceThatComesUpSickBetweenTwoReadsOfSpotIsNotCountedAsServing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation == "GetGroupStatus" {
				time.Sleep(10 * time.Second) // The instances finish starting meanwhile.
			}
			return nil
		})
		w.DropAndSettle(web, specOf(fleet("fleet", image("ami-unhealthy"))))
		w.Expect(web, status.Failed, "0 of 2 healthy")
	})
}
