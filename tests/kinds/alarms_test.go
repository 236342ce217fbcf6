package kinds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func (e entry) with(properties string) entry {
	e.properties += ", " + properties
	return e
}

// withOptions gives one resource of a spec its options.
func withOptions(spec, key, options string) string {
	return strings.Replace(spec, "  "+key+": {", "  "+key+": {options: {"+options+"}, ", 1)
}

var (
	scalingAlarm = alarm.with(`dimensions: [{name: AutoScalingGroupName, value: "${fleet.id}"}], alarmActions: ["${steps.arn}"]`)
	// stepScaled is a fleet in a target group, with a step policy and the alarm that calls it.
	stepScaled = withoutApproval + specOf(oldImage, []entry{template, targets, fleet.with(`targetGroupArns: ["${targets.id}"]`), steps, scalingAlarm}, declared)
)

var alarmScenarios = map[string]scenario{
	"alarm follows a replaced group": editing(stepScaled, secondFleet(stepScaled), status.Ready),
	"alarm goes with its group":      editing(stepScaled, withoutApproval+nothing, status.Ready),
	"fleet moves to a new target group": editing(stepScaled,
		strings.Replace(stepScaled, "name: front, protocol: HTTP, port: 80", "name: back, protocol: HTTP, port: 8080", 1), status.Ready),
}

// expectAlarmScales checks that the only alarm watches the group, and that it adds two instances to it when it fires.
func (w *world) expectAlarmScales(name string) {
	w.T.Helper()
	desired := func() int {
		return w.Clouds.AutoScaling().Groups()[slices.Index(w.fleetNames(), name)].Desired()
	}
	alarms := w.Clouds.CloudWatch().Alarms()
	if len(alarms) != 1 || len(alarms[0].Actions()) != 1 {
		w.T.Fatalf("want one alarm with one action, and have %d: %+v", len(alarms), alarms)
	}
	expect.Same[any](w.T, "dimensions", []any{map[string]any{"Name": "AutoScalingGroupName", "Value": name}}, alarms[0].Settings["Dimensions"])
	w.Do(command.Command{Spec: w.Spec, Action: command.Scale, Resource: fleet.key, Desired: new(2)})
	w.Clouds.SetAlarm("busy", true)
	w.Clouds.SetAlarm("busy", false)
	expect.Same(w.T, "the desired size of "+name, 4, desired())
	w.Wait(5 * time.Minute)
}

func TestAlarmStaysAttachedWhenItsGroupIsReplacedAndRolledBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(stepScaled)
		w.expectAlarmScales("web")
		w.expectQuietSweep()

		plan := w.Apply(secondFleet(stepScaled)).Plan
		expect.Same(w.T, "the plan speaks of the alarm as lost", false, strings.Contains(fmt.Sprint(plan), `the alarm "busy"`))
		expect.Same(w.T, "groups", []string{"web2"}, w.fleetNames())
		w.expectAlarmScales("web2")
		w.expectQuietSweep()

		w.Do(command.Command{Spec: w.Spec, Action: command.Rollback})
		w.Expect(w.Spec, status.RolledBack, "")
		w.expectAlarmScales("web")
	})
}

func TestAlarmReturnsToTheOldGroupWhenItsSuccessorFails(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(stepScaled)
		w.DropAndSettle(w.Spec, running("ami-unhealthy", secondFleet(stepScaled)))
		w.Wait(time.Hour)
		w.Expect(w.Spec, status.RolledBack, "0 of 2 healthy")
		w.expectAlarmScales("web")
	})
}

func TestAlarmThatDependsOnItsGroupStaysUntilTheSuccessorServes(t *testing.T) {
	inWorld(t, func(w *world) {
		patient := withOptions(stepScaled, alarm.key, `dependsOn: ["${fleet}"]`)
		w.Apply(patient)
		w.Clouds.ResetCalls()
		w.DropAndSettle(w.Spec, running("ami-unhealthy", secondFleet(patient)))
		w.Wait(time.Hour)
		w.Expect(w.Spec, status.RolledBack, "0 of 2 healthy")
		expect.Same(w.T, "the alarm was written to", false, slices.Contains(w.Writes(), "PutMetricAlarm"))
		w.expectAlarmScales("web")
	})
}

func TestAlarmFollowsEachBlueGreenCopy(t *testing.T) {
	inWorld(t, func(w *world) {
		for i, build := range []string{"v1", "v2"} {
			w.Apply(copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT", steps, scalingAlarm))
			w.expectAlarmScales(w.latestCopy(i + 1).Name)
			w.expectQuietSweep()
		}
		w.Do(command.Command{Spec: w.Spec, Action: command.Roll, Resource: release.key})
		w.expectAlarmScales(w.latestCopy(3).Name)
		w.expectQuietSweep()
	})
}

// callerOf is a spec with an alarm that has one action.
func callerOf(action string) string {
	return specOf(oldImage, []entry{alarm.with(fmt.Sprintf("alarmActions: [%q]", action))}, declared)
}

func (w *world) policyARN() string {
	return w.Clouds.AutoScaling().Groups()[0].Policies["out"].Text("PolicyARN")
}

func TestPlanNamesAnothersAlarmThatAReplacementLoses(t *testing.T) {
	inWorld(t, func(w *world) {
		own := specOf(oldImage, []entry{template, fleet, steps}, declared)
		w.Apply(own)
		w.DropAndSettle("other.yaml", callerOf(w.policyARN()))
		if plan := fmt.Sprint(w.DropAndSettle(w.Spec, secondFleet(own)).Plan); !strings.Contains(plan, `the alarm "busy", which calls the old group's scaling policy "out"`) {
			w.T.Errorf("the plan is %s", plan)
		}
	})
}

func TestRolloutIsWatchedByAnAlarmOfItsOwnSpec(t *testing.T) {
	needed := alarm.with(`alarmDescription: "For ${template.id}"`)
	needed.key = "watcher" // After the fleet's, so that only the rollout puts it first.
	for _, own := range []entry{needed, scalingAlarm} {
		inWorld(t, func(w *world) {
			// In the sandbox, an alarm with this name does not exist until it is made.
			watched := strings.ReplaceAll(withOptions(specOf(oldImage, []entry{template, fleet, steps, own}, declared), fleet.key,
				"rollout: {bake: 10m, alarms: [busy]}"), "busy", "missing-orders")
			w.Apply(watched)
			w.Drop(w.Spec, running(newImage, watched))
			w.Wait(6 * time.Minute)
			w.Clouds.SetAlarm("missing-orders", true)
			w.Wait(time.Hour)
			w.Expect(w.Spec, status.RolledBack, "missing-orders")
			expect.Same(w.T, "images", []string{oldImage}, rowOf(fleet.key).images(w))
		})
	}
}

func TestPlanWarnsOfAnAlarmThatComesTooLateForItsRoll(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(oldImage, []entry{template, fleet, steps}, declared))
		plan := w.Apply(withOptions(specOf(newImage, []entry{template, fleet, steps, scalingAlarm}, declared), fleet.key, "rollout: {alarms: [busy]}")).Plan
		if !strings.Contains(fmt.Sprint(plan.Warnings), "it is made after the roll") {
			w.T.Errorf("the plan warns of %q", plan.Warnings)
		}
	})
}

func TestRefusedAlarmKeepsTheOldGroupUntilARetry(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(stepScaled)
		w.Clouds.Inject(sandbox.Fault{Operation: "PutMetricAlarm", Kind: sandbox.Refuse, Message: "too many alarms"})
		w.DropAndSettle(w.Spec, secondFleet(stepScaled))
		w.Expect(w.Spec, status.Failed, "too many alarms")
		expect.Same(w.T, "actions", []string{w.policyARN()}, w.Clouds.CloudWatch().Alarms()[0].Actions())
		expect.Same(w.T, "groups", []string{"web", "web2"}, w.fleetNames())

		w.Do(command.Command{Spec: w.Spec, Action: command.Retry})
		w.Expect(w.Spec, status.Ready, "")
		w.expectAlarmScales("web2")
	})
}

func TestDriftOfAnAlarmAndATargetGroupIsFoundAndRepaired(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(stepScaled)
		for _, e := range []struct {
			entry
			change resource.Change
		}{{alarm, resource.Change{Name: "threshold", New: 99.0}}, {targets, resource.Change{Name: "healthCheckPath", New: "/other"}}} {
			ref := resource.Ref{Place: resource.Place{Cloud: "aws", Region: "eu-west-1"}, ID: w.Status(w.Spec).Resources[e.key].ID}
			live := expect.Must(w.kind(e.typeName).Observe(w.T.Context(), resource.Query{Place: ref.Place, IDs: []string{ref.ID}}))[0]
			ref.Properties = live.Properties.With(resource.Values{e.change.Name: e.change.New})
			expect.Must(w.kind(e.typeName).Update(w.T.Context(), resource.Update{Ref: ref, Live: live, Changes: []resource.Change{e.change}}))
			w.Wait(time.Minute)
			w.Sweep()
			if drift := w.Status(w.Spec).Resources[e.key].Drift; len(drift) != 1 || drift[0].Name != e.change.Name {
				w.T.Errorf("the drift of %s is %v", e.key, drift)
			}
		}
		w.Do(command.Command{Spec: w.Spec, Action: command.Sync, Correct: true})
		expect.Same(w.T, "repaired", []any{70.0, "/up"},
			[]any{w.Clouds.CloudWatch().Alarms()[0].Settings["Threshold"], w.Clouds.LoadBalancing().TargetGroups()[0].HealthCheck["HealthCheckPath"]})
		w.expectQuietSweep()
	})
}

func TestScopeReachesNoOthersGroupThroughAnAlarmOrATargetGroup(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, team := range []string{"shop", "bank"} {
			w.Scopes = append(w.Scopes, scope.Scope{Prefix: team + "/", CommandTopic: "arn:aws:sns:eu-west-1:111122223333:" + team, Regions: []string{"eu-*"}})
		}
		w.Spec = "shop/web.yaml"
		joined := w.Apply(stepScaled).Resources[targets.key].ID
		w.Clouds.ResetCalls()
		joiner := secondFleet(specOf(oldImage, []entry{template, fleet.with(fmt.Sprintf("targetGroupArns: [%q]", joined))}, declared))
		for text, words := range map[string]string{
			callerOf(w.policyARN()):                              `"web" belongs to a spec in another scope`,
			callerOf("arn:aws:automate:eu-west-1:ec2:terminate"): "can act on any instance",
			joiner: `"front" belongs to a spec in another scope`,
		} {
			w.DropAndSettle("bank/core.yaml", strings.NewReplacer("busy", "theirs", "launchTemplateName: web", "launchTemplateName: theirs").Replace(text))
			w.Expect("bank/core.yaml", status.Invalid, words)
		}
		w.expectNoWrites()
	})
}
