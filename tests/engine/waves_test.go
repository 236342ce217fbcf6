package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// pipeline is a canary Elastigroup, then an Auto Scaling group, then a CodeDeploy deployment, all on one build.
func pipeline(build string, canary ...edits) string {
	return specOf(
		fleet("canary", append([]edits{image("ami-" + build), options("rollout: {bake: 10m, alarms: [errors]}")}, canary...)...),
		entry("template", "aws-native:ec2:LaunchTemplate", edits{"launchTemplateData": "{imageId: ami-" + build + ", instanceType: t3.small}"}, nil),
		entry("main", "aws-native:autoscaling:AutoScalingGroup", edits{
			"autoScalingGroupName": "main", "minSize": "2", "maxSize": "4", "vpcZoneIdentifier": "[subnet-1]",
			"launchTemplate":  "{launchTemplateId: '${template.id}', version: '${template.latestVersionNumber}'}",
			"instanceRefresh": "{minHealthyPercentage: 50}", "options": `dependsOn: ["${canary}"]`,
		}, nil),
		app("app"), deployGroup("group", edits{"autoscalingGroups": "['${main.id}']"}),
		entry("release", "specdrop:codedeploy:Deployment", edits{
			"appName": "${app.name}", "deploymentGroupName": "${group.deploymentGroupName}",
			"revision": "{s3Location: {bucket: builds, key: " + build + ".zip, bundleType: zip}}",
		}, nil),
	)
}

// rolls are the rolls that were started since it was last called.
func (w *world) rolls() string {
	started := slices.DeleteFunc(w.Writes(), func(operation string) bool {
		return !slices.Contains([]string{"StartRoll", "StartInstanceRefresh", "CreateDeployment"}, operation)
	})
	w.Clouds.ResetCalls()
	return strings.Join(started, " ")
}

func (w *world) builds() string {
	var running []string
	for _, instance := range w.Clouds.AutoScaling().Groups()[0].Instances {
		running = append(running, instance.ImageID)
	}
	return fmt.Sprint(w.imagesOf("canary"), slices.Compact(running))
}

func TestAGoodBuildGoesThroughTheWavesInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(pipeline("1"))
		w.DropAndSettle(web, pipeline("2"))
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "rolls", "StartRoll StartInstanceRefresh CreateDeployment", w.rolls())
		expect.Same(w.T, "builds", "[ami-2] [ami-2]", w.builds())
	})
}

func TestABadImageNeverGetsPastTheCanary(t *testing.T) {
	for name, c := range map[string]struct {
		drop          func(*world)
		phase         status.Phase
		why, expected string
	}{
		"its roll fails": {func(w *world) { w.Drop(web, pipeline("unhealthy")) }, status.RolledBack, "revision 1 is restored", "[ami-1] [ami-1]"},
		"an alarm fires in its roll": {func(w *world) {
			w.Drop(web, pipeline("2"))
			w.Work(70 * time.Second)
			w.Clouds.SetAlarm("errors", true)
		}, status.RolledBack, `was stopped: alarm ["errors"] is firing`, "[ami-1] [ami-1]"},
		"an alarm fires in its bake": {func(w *world) {
			w.Drop(web, pipeline("2"))
			w.Work(8 * time.Minute)
			w.Clouds.SetAlarm("errors", true)
		}, status.RolledBack, "the bake failed", "[ami-1] [ami-1]"},
		"it failed under halt, and then a tag is edited": {func(w *world) {
			w.DropAndSettle(web, halting+pipeline("unhealthy"))
			w.Expect(web, status.Failed, "")
			w.Drop(web, halting+pipeline("unhealthy", edits{"tags": "[{key: a, value: b}]"}))
		}, status.Failed, "canary: roll", " [ami-1]"},
		"it has no instances": {func(w *world) {
			w.Send(scale("canary", command.Command{Desired: new(0)}), status.Done, "")
			w.Drop(web, pipeline("unhealthy"))
		}, status.Waiting, "capacity", "[] [ami-1]"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Apply(pipeline("1"))
				c.drop(w)
				w.Settle()
				w.Expect(web, c.phase, c.why)
				expect.Same(w.T, "later waves", "", strings.TrimSpace(strings.ReplaceAll(w.rolls(), "StartRoll", "")))
				if builds := w.builds(); !strings.HasSuffix(builds, c.expected) {
					w.T.Errorf("builds are %s, want %s", builds, c.expected)
				}
			})
		})
	}
}

const freezeAllSunday = "policy: {freeze: [{cron: '0 0 * * SUN', duration: 24h}], drift: correct}\n"

// Virtual time begins on a Saturday.
func (w *world) enterFreeze() { w.Until(time.Date(2000, time.January, 2, 1, 0, 0, 0, time.UTC)) }

func TestABadBuildThatReachedReadyGoesBackInReverseDuringAFreezeAndStaysBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(freezeAllSunday + pipeline("1"))
		w.Apply(freezeAllSunday + pipeline("2", edits{"desiredCapacity": "3"}) + app("extra"))
		w.enterFreeze()
		w.Clouds.SetAlarm("errors", true)
		w.Send(rollingBack, status.Done, "")
		s := w.Expect(web, status.RolledBack, "revision 1 is restored")
		expect.Same(w.T, "revisions", []int{2, 1}, []int{s.Revision, s.InForce.Revision})
		expect.Same(w.T, "rolls", "CreateDeployment StartInstanceRefresh StartRoll", w.rolls())
		expect.Same(w.T, "builds", "[ami-1] [ami-1]", w.builds())
		expect.Same(w.T, "the canary's size, and applications", []int{3, 2}, []int{w.group().Target, len(w.Clouds.CodeDeploy().Applications())})

		w.Clouds.SetAlarm("errors", false)
		w.Until(time.Now().Add(48 * time.Hour))
		w.Sweep()
		w.Send(syncing, status.Done, "")
		w.Expect(web, status.RolledBack, "")
		w.ExpectWrites()

		w.Send(command.Command{Action: command.Retry, Spec: web}, status.Done, "")
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "builds", "[ami-2] [ami-2]", w.builds())
	})
}

func TestAnUrgentFixNeedsARecordedOverrideForEachGuard(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(freezeAllSunday + pipeline("1"))
		w.enterFreeze()
		w.Clouds.SetAlarm("errors", true)
		w.DropAndSettle(web, freezeAllSunday+pipeline("2"))
		w.Send(approving(w.Expect(web, status.Waiting, "freeze").Plan.ID), status.Refused, "override")
		for _, guard := range []command.Guard{command.Freeze, command.Alarms} {
			w.ExpectWrites()
			urgent := approving(w.Expect(web, status.Waiting, strings.TrimSuffix(string(guard), "s")).Plan.ID)
			urgent.Override, urgent.Reason = []command.Guard{guard}, "checkout is down"
			w.Send(urgent, status.Done, "")
		}
		expect.Same(w.T, "builds", "[ami-2] [ami-2]", w.builds())
		events, err := w.Engine.History(w.T.Context(), web, 0, 100)
		expect.NoError(w.T, err)
		told := events[slices.IndexFunc(events, func(e status.Event) bool { return e.Command != nil })].Command
		expect.Same(w.T, "recorded", []string{"alarms", "checkout is down"}, append(told.Override, told.Reason))

		w.DropAndSettle(web, freezeAllSunday+pipeline("3"))
		w.Expect(web, status.Waiting, "freeze")
		w.DropAndSettle(web, pipeline("3"))
		w.Expect(web, status.Waiting, "needs approval: weaken")
	})
}

func TestAFreezeLetsARollFinishAndHoldsTheNextWave(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(freezeAllSunday + pipeline("1"))
		w.Until(time.Date(2000, time.January, 1, 23, 59, 0, 0, time.UTC))
		w.DropAndSettle(web, freezeAllSunday+pipeline("2"))
		w.Expect(web, status.Waiting, "freeze")
		expect.Same(w.T, "builds", "[ami-2] [ami-1]", w.builds())
		w.Work(24 * time.Hour)
		w.Expect(web, status.Ready, "")
	})
}

func TestAnAlarmThatDoesNotExistFailsBeforeAnyWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		w.DropAndSettle(web, specOf(fleet("fleet", image("ami-2"), options("rollout: {alarms: [missing]}"))))
		w.Expect(web, status.Failed, "missing")
		w.ExpectWrites()
	})
}

func TestASpecCannotScheduleItsOwnApproval(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		for _, action := range []string{"approve, plan: p-1", "forget", "rollback"} {
			w.DropAndSettle(web, specOf(fleet("fleet"))+"schedules: {sly: {every: 1m, action: "+action+"}}")
			w.Expect(web, status.Invalid, "")
		}
	})
}

func TestForgetLeavesTheCloudAsItIsAndFreesTheName(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(app("app"), fleet("fleet", options("protect: true"))))
		w.DropAndSettle(web, specOf(app("app")))
		w.Send(command.Command{Action: command.Forget, Spec: web, Resource: "fleet"}, status.Done, "")
		w.Expect(web, status.Ready, "")
		w.Remove(web)
		w.Send(command.Command{Action: command.Forget, Spec: web}, status.Done, "")
		w.Expect(web, status.Deleted, "")
		w.DropAndSettle(other, specOf(fleet("fleet", options("import: "+w.group().ID))))
		w.Expect(other, status.Ready, "")
		w.ExpectWrites()
	})
}

// Lambda drops a message after 16 invocations in one chain, unless the function allows recursion. Both templates do.
func TestASixHourRollNeedsRecursionAndNoLongInvocation(t *testing.T) {
	for limit, want := range map[int]status.Phase{16: status.Applying, 0: status.Ready} {
		inWorld(t, func(w *world) {
			w = newWorld(w.T, sandbox.Options{RollBatch: 3 * time.Hour, Latency: time.Second})
			w.Apply(specOf(fleet("fleet")))
			w.Drop(web, specOf(fleet("fleet", image("ami-2"))))
			var chain int // Wake-ups in a row that the worker sent itself.
			var longest time.Duration
			w.Worker = func(ctx context.Context, up wake.Up) error {
				if chain++; up.Timer == 0 {
					chain = 1
				}
				if limit != 0 && chain > limit {
					return nil
				}
				start := time.Now()
				defer func() { longest = max(longest, time.Since(start)) }()
				return w.Engine.Advance(ctx, up)
			}
			w.Work(7 * time.Hour)
			w.Expect(web, want, "")
			if longest > 10*time.Second {
				w.T.Errorf("an invocation took %s of virtual time", longest)
			}
		})
	}
}

func TestARevisionBehindAPausedRollCommandSaysThatItWaitsForThePause(t *testing.T) {
	inWorld(t, func(w *world) {
		waves := func(imageID string) string {
			return specOf(fleet("canary", image(imageID)), fleet("main", image(imageID), options(`dependsOn: ["${canary}"]`)))
		}
		w.Apply(waves("ami-1"))
		w.Submit(command.Command{Action: command.Roll, Resource: "*"})
		w.Wait(10 * time.Second)
		w.Submit(command.Command{Action: command.Pause})
		w.DropAndSettle(web, waves("ami-2"))
		expect.Same(w.T, "reason", status.Paused, w.Expect(web, status.Waiting, "the roll command").Reason)

		w.Submit(command.Command{Action: command.Resume})
		w.Wait(10 * time.Second)
		w.Expect(web, status.Applying, "starts when the roll command has ended")
		w.Settle()
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "images", []string{"ami-2"}, w.imagesOf("main"))
	})
}
