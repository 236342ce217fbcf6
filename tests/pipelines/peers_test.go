package pipelines_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// Each test in this file is a fault that users of another tool have reported.

// Argo CD counted a wave as done on the health of the revision before.
func TestAStageThatIsReadyOnTheOldReleaseProvesNothing(t *testing.T) {
	inEstate(t, strings.Replace(unattended, ", soak: 10m", "", 1), func(w world) {
		w.Do(command.Command{Action: command.Pause, Spec: staging})
		w.release("ami-2")
		w.Wait(2 * time.Hour)
		expect.Same(w.T, "staging's revision in force", status.Ready, w.Status(staging).InForce.Phase)
		w.expectImages("ami-2", "ami-1", "ami-1", "ami-1")

		w.follow(command.Resume, staging)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

// errorRate is a check on the requests that traffic records for a target group.
func errorRate(group string) member {
	metric := func(name string) string {
		return "{namespace: Shop, name: " + name + ", stat: Sum, dimensions: {Group: " + group + "}}"
	}
	return member{Rollout: "checks: {errors: {metric: " + metric("Errors") + ", per: " + metric("Requests") + ", max: 0.01, minSamples: 100}}"}
}

// traffic gives the group "shop" so many requests and errors in each minute of a span, from now.
func (w world) traffic(span time.Duration, requests, errors float64) {
	for after := time.Duration(0); after < span; after += time.Minute {
		w.Clouds.PutMetric("Requests", time.Now().Add(after), requests, "Group=shop")
		w.Clouds.PutMetric("Errors", time.Now().Add(after), errors, "Group=shop")
	}
}

// soakWithoutTraffic brings ami-2 to its soak in staging, whose requests are then no longer counted.
func (w world) soakWithoutTraffic() {
	w.T.Helper()
	w.traffic(time.Minute, 50, 0)
	w.edit(staging, errorRate("shop"))
	w.release("ami-2")
	for !strings.Contains(w.Status(pipeline).Message, "soaks") {
		w.Clouds.PutMetric("Requests", time.Now().Add(-time.Minute), 50, "Group=shop")
		w.Wait(15 * time.Second)
		if w.Status(pipeline).Phase != status.Applying {
			w.T.Fatalf("the release did not come to its soak: %s", w.Status(pipeline).Message)
		}
	}
}

// Argo Rollouts passed on empty answers from CloudWatch.
func TestAMisspeltDimensionNeverPasses(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.traffic(3*time.Hour, 1000, 0)
		w.edit(staging, errorRate("shpo"))
		w.release("ami-2")
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, "a dimension is wrong")
		w.follow(command.Approve, staging) // That ends its bake, and not the stage's soak.
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, "a dimension is wrong")
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")

		w.Send(command.Command{Action: command.Approve, Plan: w.Status(pipeline).Plan.ID}, status.Refused, `override "checks"`)
		w.follow(command.Approve, pipeline)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

// Argo Rollouts and Flagger aborted a good release for want of traffic.
func TestWithNoRequestsAtNightAReleaseWaitsAndPassesInTheMorning(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.soakWithoutTraffic()
		w.Wait(7 * time.Hour)
		expect.Same(w.T, "reason", status.ForData, w.Expect(pipeline, status.Waiting, "no traffic").Reason)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")

		w.traffic(time.Hour, 200, 1)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

// One error among few requests aborted releases.
func TestOneErrorInThreeRequestsGivesNoVerdict(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.soakWithoutTraffic()
		w.Wait(2 * time.Minute)
		w.traffic(time.Minute, 3, 1)
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, "3 of the 100 samples")
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")

		w.traffic(time.Hour, 30, 10)
		w.await(status.RolledBack, `check "errors" failed`)
		w.expectImages("ami-2", "ami-1", "ami-1", "ami-1")
	})
}

// Kargo's auto-promotion undid a rollback.
func TestAReleaseThatWasRolledBackDoesNotReturn(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.Send(setImage("ami-3"), status.Refused, "only retry brings it back")
		w.Drop(pipeline, unattended+"description: edited\n")
		for _, name := range members {
			w.Drop(name, member{Top: "description: edited"}.text(name))
		}
		w.Sweep()
		w.Wait(24 * time.Hour)
		w.expectEverywhere("ami-2")
		w.expectRolls(3, 3, 3, 3)

		w.Do(retry)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-3")
	})
}

// Kargo cannot reject a release that is found bad later.
func TestAReleaseThatIsRejectedMidwayReachesNoLaterStage(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		plan := w.awaitApproval().Plan.ID
		w.Do(rollback)
		w.Send(command.Command{Action: command.Approve, Plan: plan}, status.Refused, "no release waits")
		w.Send(command.Command{Action: command.Promote, Stage: "prod", Reason: "now"}, status.Refused, "is rejected")
		w.Wait(3 * time.Hour)
		w.Expect(pipeline, status.RolledBack, "no stage has it")
		w.expectEverywhere("ami-1")
		w.expectRolls(2, 2, 0, 0)
	})
}

// Rolling back Kargo's first region left the others on the bad release.
func TestOneCommandReturnsEveryStageLastFirst(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.Send(rollback, status.Done, "prod returns to release 1; staging returns to release 1; dev returns to release 1")
		w.until("its end", func(s status.Status) bool {
			if w.runs(staging) != "ami-3" && w.runs(prodEU)+w.runs(prodUS) != "ami-2ami-2" || w.runs(dev) != "ami-3" && w.runs(staging) != "ami-2" {
				w.T.Fatalf("a stage began to return before the one after it had: %s", s.Message)
			}
			return s.Phase == status.RolledBack
		})
		w.expectEverywhere("ami-2")
		w.expectStages(1, 1, 1)
	})
}

// Flagger ignored failed checks while it waited for a person.
func TestAnAlarmFailsAReleaseWhileTheNextStageAwaitsApproval(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitApproval()
		w.Wait(5 * time.Hour)
		w.alarm(staging, true)
		w.Wait(time.Minute)
		w.Expect(pipeline, status.RollingBack, `alarm ["staging"] is firing`)
		w.await(status.RolledBack, "it stays in dev")
		w.expectImages("ami-2", "ami-1", "ami-1", "ami-1")
	})
}

// A new commit during a wave left Argo CD stuck.
func TestOfThreeReleasesDuringOneWaveTheLastArrivesEverywhere(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		for _, image := range []string{"ami-2", "ami-3", "ami-4", "ami-5"} {
			w.release(image)
			w.Wait(20 * time.Second)
		}
		w.await(status.Ready, "")
		w.expectEverywhere("ami-5")
		w.expectReleases(status.Ready, status.Superseded, status.Superseded, status.Ready)
		w.expectRolls(2, 2, 2, 2)
	})
}

// Kargo and PipeCD showed work as pending, with no reason.
func TestEveryWaitNamesItsCauseAndTheWayOut(t *testing.T) {
	const frozen = "policy: {freeze: [{cron: '0 0 * * *', duration: 20h}]}"
	for name, c := range map[string]struct {
		prepare func(world)
		reason  status.Reason
		cause   string
		action  command.Action
		spec    string
	}{
		"a stage's approval": {
			func(w world) { w.Drop(pipeline, strings.Replace(unattended, "atOnce", "approval: true, atOnce", 1)) },
			status.ForApproval, "the stage prod needs approval", command.Approve, pipeline,
		},
		"the pipeline's pause": {
			func(w world) { w.Do(command.Command{Action: command.Pause}) }, status.Paused, "the pipeline is paused", command.Resume, pipeline,
		},
		"the pipeline's freeze": {
			func(w world) { w.Drop(pipeline, unattended+frozen) }, status.ForFreeze, "frozen until 2000-01-01T20:00:00Z", command.Approve, pipeline,
		},
		"a member's approval": {
			func(w world) { w.edit(prodUS, member{Top: "policy: {approval: always}"}) }, status.ForApproval, prodUS + ": plan", command.Approve, prodUS,
		},
		"a member's freeze": {
			func(w world) { w.edit(prodUS, member{Top: frozen}) }, status.ForFreeze, prodUS + ": changes are frozen", command.Approve, prodUS,
		},
		"a member's alarm": {
			func(w world) { w.alarm(staging, true) }, status.ForAlarm, staging + ": ", command.Approve, staging,
		},
		"a direct set": {
			func(w world) { w.Do(to(staging, setImage("ami-9"))) }, status.Held, staging + ": image was set directly", command.Set, staging,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				c.prepare(w)
				w.Wait(5 * time.Minute)
				w.release("ami-2")
				expect.Same(w.T, "reason", c.reason, w.await(status.Waiting, c.cause).Reason)
				for range 3 { // A freeze is overridden for one stage at a time.
					if w.Status(pipeline).Phase == status.Waiting {
						w.follow(c.action, c.spec)
					}
					w.Wait(40 * time.Minute)
				}
				w.Expect(pipeline, status.Ready, "")
				w.expectEverywhere("ami-2")
			})
		})
	}
}

// Kargo counted a soak from verification, and not by the time spent in the stage.
func TestAReleaseSoaksOnlyWhileTheStageRunsIt(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Wait(time.Minute)
		w.Do(to(staging, setImage("ami-9")))
		w.Wait(2 * time.Hour)
		w.Expect(pipeline, status.Waiting, "held")

		w.follow(command.Set, staging)
		w.until("ami-2 in staging", func(status.Status) bool { return w.runs(staging) == "ami-2" })
		back := time.Now()
		w.awaitApproval()
		if soaked := time.Since(back); soaked < 30*time.Minute {
			w.T.Fatalf("it went on after %s in staging", soaked)
		}
	})
}

// In Kargo, a hot fix for one stage flows on to the rest.
func TestADirectSetStaysWhereItWasPut(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.Do(to(prodEU, setImage("ami-9")))
		w.Sweep()
		w.expectImages("ami-2", "ami-2", "ami-9", "ami-2")
		expect.Same(w.T, "the member's reason", status.Held, w.Status(pipeline).Stages[2].Members[0].Reason)

		w.deliver("ami-3")
		w.Expect(pipeline, status.Ready, prodEU+" is held by a direct set")
		w.expectImages("ami-3", "ami-3", "ami-9", "ami-3")

		w.Set(prodEU, "image", nil)
		again := command.Command{Action: command.Set, Spec: prodEU, Values: map[string]json.RawMessage{"image": json.RawMessage("null")}}
		w.Send(again, status.Refused, "no direct set holds")
		w.Sweep()
		w.expectEverywhere("ami-3")
		expect.Same(w.T, "the member's phase", status.Ready, w.Status(pipeline).Stages[2].Members[0].Phase)
	})
}

// Spinnaker started two runs at once.
func TestDuplicateMessagesStartOneRelease(t *testing.T) {
	const trigger = `triggers: {baked: {topic: images, match: {family: api}, action: set, values: {image: "${message.imageId}"}}}`
	inEstate(t, unattended+trigger, func(w world) {
		publish := func(id string) {
			expect.Must(w.Intake().Deliver(w.T.Context(), intake.Message{ID: id, Topic: "images", Message: json.RawMessage(`{"family": "api", "imageId": "ami-2"}`)}))
		}
		publish("delivered twice")
		publish("delivered twice")
		w.Wait(time.Minute)
		publish("published again on the way")
		w.await(status.Ready, "every stage has proved it")
		publish("published again afterwards")
		w.Wait(time.Hour)
		w.expectReleases(status.Ready)
		w.expectEverywhere("ami-2")
		w.expectRolls(1, 1, 1, 1)
	})
}
