package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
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
	started := slices.DeleteFunc(w.writes(), func(operation string) bool {
		return !slices.Contains([]string{"StartRoll", "StartInstanceRefresh", "CreateDeployment"}, operation)
	})
	w.clouds.ResetCalls()
	return strings.Join(started, " ")
}

func (w *world) builds() string {
	var running []string
	for _, instance := range w.clouds.AutoScaling().Groups()[0].Instances {
		running = append(running, instance.ImageID)
	}
	return fmt.Sprint(w.imagesOf("canary"), slices.Compact(running))
}

func TestAGoodBuildGoesThroughTheWavesInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(pipeline("1"))
		w.dropAndSettle(web, pipeline("2"))
		w.expect(web, status.Ready, "")
		equal(w, "rolls", w.rolls(), "StartRoll StartInstanceRefresh CreateDeployment")
		equal(w, "builds", w.builds(), "[ami-2] [ami-2]")
	})
}

func TestABadImageNeverGetsPastTheCanary(t *testing.T) {
	for name, c := range map[string]struct {
		drop          func(*world)
		phase         status.Phase
		why, expected string
	}{
		"its roll fails": {func(w *world) { w.drop(web, pipeline("unhealthy")) }, status.RolledBack, "revision 1 is restored", "[ami-1] [ami-1]"},
		"an alarm fires in its roll": {func(w *world) {
			w.drop(web, pipeline("2"))
			w.run(70 * time.Second)
			w.clouds.SetAlarm("errors", true)
		}, status.RolledBack, `was stopped: alarm ["errors"] is firing`, "[ami-1] [ami-1]"},
		"an alarm fires in its bake": {func(w *world) {
			w.drop(web, pipeline("2"))
			w.run(8 * time.Minute)
			w.clouds.SetAlarm("errors", true)
		}, status.RolledBack, "the bake failed", "[ami-1] [ami-1]"},
		"it failed under halt, and then a tag is edited": {func(w *world) {
			w.dropAndSettle(web, halting+pipeline("unhealthy"))
			w.expect(web, status.Failed, "")
			w.drop(web, halting+pipeline("unhealthy", edits{"tags": "[{key: a, value: b}]"}))
		}, status.Failed, "canary: roll", " [ami-1]"},
		"it has no instances": {func(w *world) {
			w.send(scale("canary", command.Command{Desired: new(0)}), status.Done, "")
			w.drop(web, pipeline("unhealthy"))
		}, status.Waiting, "capacity", "[] [ami-1]"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(pipeline("1"))
				c.drop(w)
				w.settle()
				w.expect(web, c.phase, c.why)
				equal(w, "later waves", strings.TrimSpace(strings.ReplaceAll(w.rolls(), "StartRoll", "")), "")
				if builds := w.builds(); !strings.HasSuffix(builds, c.expected) {
					w.t.Errorf("builds are %s, want %s", builds, c.expected)
				}
			})
		})
	}
}

const freezeAllSunday = "policy: {freeze: [{cron: '0 0 * * SUN', duration: 24h}], drift: correct}\n"

// Virtual time begins on a Saturday.
func (w *world) enterFreeze() { w.until(time.Date(2000, time.January, 2, 1, 0, 0, 0, time.UTC)) }

func TestABadBuildThatReachedReadyGoesBackInReverseDuringAFreezeAndStaysBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(freezeAllSunday + pipeline("1"))
		w.apply(freezeAllSunday + pipeline("2", edits{"desiredCapacity": "3"}) + app("extra"))
		w.enterFreeze()
		w.clouds.SetAlarm("errors", true)
		w.send(rollingBack, status.Done, "")
		s := w.expect(web, status.RolledBack, "revision 1 is restored")
		equal(w, "revisions", []int{s.Revision, s.InForce.Revision}, []int{2, 1})
		equal(w, "rolls", w.rolls(), "CreateDeployment StartInstanceRefresh StartRoll")
		equal(w, "builds", w.builds(), "[ami-1] [ami-1]")
		equal(w, "the canary's size, and applications", []int{w.group().Target, len(w.clouds.CodeDeploy().Applications())}, []int{3, 2})

		w.clouds.SetAlarm("errors", false)
		w.until(time.Now().Add(48 * time.Hour))
		w.sweep()
		w.send(syncing, status.Done, "")
		w.expect(web, status.RolledBack, "")
		w.expectWrites()

		w.send(command.Command{Action: command.Retry, Spec: web}, status.Done, "")
		w.expect(web, status.Ready, "")
		equal(w, "builds", w.builds(), "[ami-2] [ami-2]")
	})
}

func TestAnUrgentFixNeedsARecordedOverrideForEachGuard(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(freezeAllSunday + pipeline("1"))
		w.enterFreeze()
		w.clouds.SetAlarm("errors", true)
		w.dropAndSettle(web, freezeAllSunday+pipeline("2"))
		w.send(approving(w.expect(web, status.Waiting, "freeze").Plan.ID), status.Refused, "override")
		for _, guard := range []command.Guard{command.Freeze, command.Alarms} {
			w.expectWrites()
			urgent := approving(w.expect(web, status.Waiting, strings.TrimSuffix(string(guard), "s")).Plan.ID)
			urgent.Override, urgent.Reason = []command.Guard{guard}, "checkout is down"
			w.send(urgent, status.Done, "")
		}
		equal(w, "builds", w.builds(), "[ami-2] [ami-2]")
		events, err := w.engine.History(w.t.Context(), web, 0, 100)
		w.must(err)
		told := events[slices.IndexFunc(events, func(e status.Event) bool { return e.Command != nil })].Command
		equal(w, "recorded", append(told.Override, told.Reason), []string{"alarms", "checkout is down"})

		w.dropAndSettle(web, freezeAllSunday+pipeline("3"))
		w.expect(web, status.Waiting, "freeze")
		w.dropAndSettle(web, pipeline("3"))
		w.expect(web, status.Waiting, "needs approval: weaken")
	})
}

func TestAFreezeLetsARollFinishAndHoldsTheNextWave(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(freezeAllSunday + pipeline("1"))
		w.until(time.Date(2000, time.January, 1, 23, 59, 0, 0, time.UTC))
		w.dropAndSettle(web, freezeAllSunday+pipeline("2"))
		w.expect(web, status.Waiting, "freeze")
		equal(w, "builds", w.builds(), "[ami-2] [ami-1]")
		w.run(24 * time.Hour)
		w.expect(web, status.Ready, "")
	})
}

func TestAnAlarmThatDoesNotExistFailsBeforeAnyWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		w.dropAndSettle(web, specOf(fleet("fleet", image("ami-2"), options("rollout: {alarms: [missing]}"))))
		w.expect(web, status.Failed, "missing")
		w.expectWrites()
	})
}

func TestASpecCannotScheduleItsOwnApproval(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		for _, action := range []string{"approve, plan: p-1", "forget", "rollback"} {
			w.dropAndSettle(web, specOf(fleet("fleet"))+"schedules: {sly: {every: 1m, action: "+action+"}}")
			w.expect(web, status.Invalid, "")
		}
	})
}

func TestForgetLeavesTheCloudAsItIsAndFreesTheName(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(app("app"), fleet("fleet", options("protect: true"))))
		w.dropAndSettle(web, specOf(app("app")))
		w.send(command.Command{Action: command.Forget, Spec: web, Resource: "fleet"}, status.Done, "")
		w.expect(web, status.Ready, "")
		w.remove(web)
		w.send(command.Command{Action: command.Forget, Spec: web}, status.Done, "")
		w.expect(web, status.Deleted, "")
		w.dropAndSettle(other, specOf(fleet("fleet", options("import: "+w.group().ID))))
		w.expect(other, status.Ready, "")
		w.expectWrites()
	})
}

// Lambda drops a message after 16 invocations in one chain, unless the function allows recursion. Both templates do.
func TestASixHourRollNeedsRecursionAndNoLongInvocation(t *testing.T) {
	for limit, want := range map[int]status.Phase{16: status.Applying, 0: status.Ready} {
		inWorld(t, func(w *world) {
			w = newWorld(w.t, sandbox.Options{RollBatch: 3 * time.Hour, Latency: time.Second})
			w.apply(specOf(fleet("fleet")))
			w.drop(web, specOf(fleet("fleet", image("ami-2"))))
			w.loopLimit = limit
			w.run(7 * time.Hour)
			w.expect(web, want, "")
			if w.longest > 10*time.Second {
				w.t.Errorf("an invocation took %s of virtual time", w.longest)
			}
		})
	}
}
