package pipelines_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestAReleaseGoesFromStageToStage(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.Send(setImage("ami-2"), status.Done, "see release 1")
		w.awaitSoak("staging")
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
		w.Wait(29 * time.Minute)
		w.Expect(pipeline, status.Applying, "soaks")
		w.Wait(time.Minute)
		waiting := w.Expect(pipeline, status.Waiting, "the stage prod needs approval")
		expect.Same(w.T, "the plan", []status.PropertyChange{{Name: "image", New: `"ami-2"`}}, waiting.Plan.Changes[0].Properties)

		w.Approve(pipeline)
		w.until("the last soak", func(s status.Status) bool {
			if w.runs(prodUS) != "ami-1" && w.runs(prodEU) != "ami-2" {
				w.T.Fatal("two members took the release at once")
			}
			return strings.Contains(s.Message, "prod soaks")
		})
		expect.Same(w.T, "revision", 1, w.await(status.Ready, "every stage has proved it").Revision)
		w.expectEverywhere("ami-2")
		w.expectRolls(1, 1, 1, 1)
		w.expectStages(1, 1, 1)

		var told []string
		for _, e := range w.events(pipeline) {
			if e.Release != 0 && e.Command == nil {
				told = append(told, strings.TrimSpace(fmt.Sprint(e.Phase, " ", e.Stage)))
			}
		}
		expect.Same(w.T, "events", []string{"applying dev", "applying staging", "applying staging", "waiting prod", "applying prod", "applying prod", "ready"}, told)
		w.Wait(time.Hour)
		if _, due := w.Services.NextDue(); due {
			w.T.Error("a pipeline at rest goes on waking itself")
		}
	})
}

func TestAnApprovalNamesOneRelease(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		first := w.awaitApproval().Plan.ID
		w.release("ami-3")
		second := w.awaitApproval().Plan.ID
		w.Send(command.Command{Action: command.Approve, Plan: first}, status.Refused, "read plan "+second+", of release 2")
		w.Approve(pipeline)
		w.await(status.Ready, "")
		w.expectReleases(status.Superseded, status.Ready)

		w.release("ami-4")
		w.awaitApproval()
		w.expectImages("ami-4", "ami-4", "ami-3", "ami-3")
		w.expectRolls(3, 3, 1, 1)
	})
}

func TestAnOlderReleaseCanBeApprovedWhileANewerOneSoaks(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		plan := w.awaitApproval().Plan.ID
		w.release("ami-3")
		w.awaitSoak("staging")
		w.Do(command.Command{Action: command.Approve, Plan: plan})
		w.Wait(2 * time.Hour)
		w.expectImages("ami-3", "ami-3", "ami-2", "ami-2")
		w.expectReleases(status.Ready, status.Waiting)
	})
}

func TestReleasesThatComeFasterThanTheSoakStillArrive(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		for i := range 9 {
			w.release(fmt.Sprint("ami-", i+2))
			w.Wait(4 * time.Minute)
		}
		if w.runs(prodUS) == "ami-1" {
			w.T.Fatal("no release has got through")
		}
		w.await(status.Ready, "")
		w.expectEverywhere("ami-10")
	})
}

func TestAScheduleStartsARelease(t *testing.T) {
	inEstate(t, unattended+`schedules: {launch: {at: "2000-01-01T09:00:00Z", action: set, values: {image: ami-2}}}`, func(w world) {
		w.Wait(8 * time.Hour)
		w.expectEverywhere("ami-1")
		w.Wait(2 * time.Hour)
		w.Expect(pipeline, status.Ready, "every stage has proved it")
		w.expectEverywhere("ami-2")
	})
}

func TestPromoteSkipsAheadAndOlderReleasesStopShort(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		promote := command.Command{Action: command.Promote, Stage: "prod", Reason: "an outage"}
		w.Send(promote, status.Refused, "there is no release")
		w.release("ami-2")
		w.awaitSoak("staging")
		w.release("ami-3")
		w.Send(command.Command{Action: command.Promote, Stage: "prd", Reason: "an outage"}, status.Refused, `"prod"`)
		if _, err := w.Intake().Submit(w.T.Context(), to(pipeline, promote), command.Operator); err == nil {
			w.T.Fatal("the command topic took promote")
		}
		w.Do(promote)
		w.Wait(10 * time.Minute)
		w.expectImages("ami-3", "ami-2", "ami-3", "ami-3")
		w.await(status.Ready, "promoted past staging")
		w.expectReleases(status.Superseded, status.Ready)
		w.expectRolls(2, 1, 1, 1)
	})
}

func TestAPauseStopsAStageBetweenMembers(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.await(status.Applying, "rolling out to prod")
		w.Do(command.Command{Action: command.Pause})
		w.Wait(time.Hour)
		w.expectImages("ami-2", "ami-2", "ami-2", "ami-1")
		w.follow(command.Resume, pipeline)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

func TestCancelLeavesWhatIsDoneAndRetryGoesOn(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Send(cancel, status.Refused, "nothing is under way")
		w.release("ami-2")
		w.await(status.Applying, "prod: 1 of 2")
		w.Do(cancel)
		w.await(status.Cancelled, "")
		w.Wait(time.Hour)
		if w.runs(prodEU) != "ami-2" || w.runs(prodUS) == "ami-2" {
			w.T.Fatalf("production runs %s, and %s", w.runs(prodEU), w.runs(prodUS))
		}
		w.Send(setImage("ami-2"), status.Refused, "retry brings it back")
		w.follow(command.Retry, pipeline)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
		w.expectRolls(1, 1, 1, 2)
	})
}

func TestAnEditRestartsTheSoakOnlyIfItRolls(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		end := w.Status(pipeline).Stages[1].SoakUntil
		w.Drop(staging, strings.Replace(member{}.text(staging), "maxSize: 8", "maxSize: 9", 1))
		w.Wait(10 * time.Minute)
		expect.Same(w.T, "the end of the soak", end, w.Status(pipeline).Stages[1].SoakUntil)

		w.Drop(staging, strings.Replace(member{}.text(staging), "sg-1", "sg-2", 1))
		w.Wait(31 * time.Minute)
		w.Expect(pipeline, status.Applying, "soaks")
		w.awaitApproval()
	})
}

func TestAPipelineThatSoaksOrWaitsChecksOnceAMinute(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.edit(staging, errorRate("shop"))
		turns := 0
		w.Worker = func(ctx context.Context, up wake.Up) error {
			turns++
			return w.Engine.Advance(ctx, up)
		}
		// With nudges, the pipeline is also woken every ten seconds.
		expectPace := func(what string, nudges bool) {
			w.Wait(time.Minute)
			w.Clouds.ResetCalls()
			turns = 0
			for range 60 {
				if nudges {
					w.Wake(pipeline)
				}
				w.Wait(10 * time.Second)
			}
			calls := map[string]int{}
			for _, call := range w.Clouds.Calls() {
				calls[call.Operation]++
			}
			expect.Same(w.T, "calls in ten minutes of "+what, map[string]int{"DescribeAlarms": 10, "GetMetricData": 10}, calls)
			if !nudges {
				expect.Same(w.T, "turns in ten minutes of "+what, 10, turns)
			}
		}
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Wait(7 * time.Minute) // Until then it is too early to read a metric.
		expectPace("a soak", false)
		expectPace("a soak", true)
		w.awaitApproval()
		expectPace("a wait", false)
		expectPace("a wait", true)
	})
}

func TestChecksStayArmedUntilTheNextStageBegins(t *testing.T) {
	for name, reach := range map[string]func(world){
		"in the soak":               func(w world) { w.awaitSoak("staging"); w.Wait(15 * time.Minute) },
		"while approval is awaited": func(w world) { w.awaitApproval(); w.Wait(time.Hour) },
		"while the next member is paused": func(w world) {
			w.Do(command.Command{Action: command.Pause, Spec: prodEU})
			w.awaitApproval()
			w.Approve(pipeline)
			w.Wait(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEstate(t, threeStages, func(w world) {
				w.traffic(4*time.Hour, 200, 0)
				w.edit(staging, errorRate("shop"))
				w.release("ami-2")
				reach(w)
				expect.Same(w.T, "verdict", status.Pass, w.Status(pipeline).Stages[1].Members[0].Checks["fleet"][0].Verdict)
				w.traffic(10*time.Minute, 0, 50)
				w.await(status.RolledBack, `check "errors" failed`)
				w.Submit(command.Command{Action: command.Resume, Spec: prodEU})
				w.Wait(time.Hour)
				w.expectImages("ami-2", "ami-1", "ami-1", "ami-1")
				w.expectRolls(1, 2, 0, 0)
			})
		})
	}
}

func TestAnApprovalIsFollowedByALastLook(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitApproval()
		w.alarm(staging, true)
		w.Approve(pipeline)
		w.await(status.RolledBack, "is firing")
		w.expectRolls(1, 2, 0, 0)
	})
}

func TestAlarmsThatCannotBeReadNeitherEndASoakNorFailIt(t *testing.T) {
	for _, answer := range []enginetest.Answer{enginetest.Forbidden, enginetest.Empty, {Status: 503}} {
		t.Run(fmt.Sprint(answer.Status), func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				w.release("ami-2")
				w.awaitSoak("staging")
				stop := w.Intercept(func(sandbox.Call) *enginetest.Answer { return &answer })
				w.Wait(time.Hour)
				w.Expect(pipeline, status.Waiting, "its alarms cannot be read")
				w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
				stop()
				w.await(status.Ready, "")
				w.expectEverywhere("ami-2")
			})
		})
	}
}

func TestASoakEndsOnlyWhenTheFleetsAreSeenToServe(t *testing.T) {
	inWorld(t, func(w world) {
		for _, name := range []string{"autoscaling/api.yaml", "spot/api.yaml"} {
			w.Drop(name, string(expect.Must(fs.ReadFile(fourClouds, name))))
		}
		w.Drop(pipeline, "pipeline: {values: [image], stages: [{name: first, specs: ['autoscaling/*'], soak: 5m}, {name: second, specs: ['spot/*']}]}")
		w.Wait(10 * time.Minute)
		w.release("ami-2")
		w.awaitSoak("first")
		stop := w.Intercept(func(sandbox.Call) *enginetest.Answer { return &enginetest.Forbidden })
		w.await(status.Waiting, "the instances of fleet cannot be counted")
		w.Clouds.MarkUnhealthy("ami-2")
		stop()
		w.await(status.Waiting, "fleet has 0 of 1 healthy instances")
		expect.Same(w.T, "the next stage", "ami-1", w.runs("spot/api.yaml"))
	})
}

func TestAnAlarmWithNoDataForAWholeSoakIsNamed(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Drop(staging, strings.Replace(member{}.text(staging), "alarms: [staging]", "alarms: [silent]", 1))
		w.deliver("ami-2")
		w.Expect(pipeline, status.Ready, staging+`: the alarms ["silent"] had no data for the whole soak`)
	})
}

func TestASweepRevivesAReleaseWhoseMessagesAreLost(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Submit(setImage("ami-2"))
		for range 12 {
			w.Wait(time.Minute)
			w.LoseMessages()
			w.Sweep()
		}
		w.Expect(pipeline, status.Ready, "")
		w.expectEverywhere("ami-2")
		w.expectRolls(1, 1, 1, 1)
	})
}
