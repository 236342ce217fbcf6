package checks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

// releaseIntoSilence leaves revision 2 waiting for errorRate's data.
func (w world) releaseIntoSilence(rollout string, more ...string) status.Status {
	w.T.Helper()
	w.Apply(elastigroup.spec(rollout, more...))
	w.quiet()
	w.Set(web, "image", "ami-2")
	return w.Expect(web, status.Waiting, "data")
}

// Argo Rollouts passed a release on five empty answers.
func TestAMisspeltDimensionNeverPasses(t *testing.T) {
	inWorld(t, func(w world) {
		const good = `cpu: {metric: {namespace: Shop, name: CPU, stat: Average, dimensions: {Group: web}}, max: 80}`
		w.Apply(elastigroup.spec(""))
		for minute := range 120 {
			w.Clouds.PutMetric("CPU", time.Now().Add(time.Duration(minute)*time.Minute), 40, "Group=web")
		}
		w.Apply(elastigroup.spec(checks(strings.Replace(good, "Group", "Gruop", 1))))
		w.Set(web, "image", "ami-2")
		w.Wait(time.Hour)
		w.Expect(web, status.Waiting, "CPU has had no data since")
		w.expectRuns(elastigroup, "ami-2")
		expect.Same(w.T, "announcements of the wait", 1, len(w.events(waitsForData)))

		w.Clouds.ResetCalls()
		w.Drop(web, elastigroup.spec(checks(good)))
		w.Wait(time.Second)
		w.Expect(web, status.Ready, "") // The minutes since the roll count.
		w.ExpectWrites()
	})
}

// Argo Rollouts and Flagger abort a good release that has no traffic.
func TestAReleaseAtNightWaitsAndPassesInTheMorning(t *testing.T) {
	inWorld(t, func(w world) {
		w.releaseIntoSilence("bake: 10m, " + checks(errorRate))
		morning := time.Now().Add(3 * time.Hour).Truncate(time.Minute) // Later than any timeout.
		w.traffic(morning, time.Hour, 60, 0)
		w.Clouds.ResetCalls()
		w.Until(morning)
		w.Expect(web, status.Waiting, "data")
		expect.Same(w.T, "at most a reading a minute", true, w.calls("GetMetricData") <= 180)
		w.Wait(6 * time.Minute)
		w.Expect(web, status.Ready, "")
		w.ExpectWrites()
		expect.Same(w.T, "the message tells of the absent errors", true, strings.Contains(w.check("errors").Message, "Errors has no data, which counts as 0"))
	})
}

// One error among a few requests has aborted releases elsewhere.
func TestOneFailedRequestOfThreeIsNoVerdict(t *testing.T) {
	inWorld(t, func(w world) {
		w.releaseIntoSilence(checks(errorRate))
		w.traffic(time.Now(), time.Minute, 3, 1)
		w.Wait(10 * time.Minute)
		w.Expect(web, status.Waiting, "Requests has had 3 of the 100 samples")
		w.traffic(time.Now(), time.Minute, 97, 0)
		w.Wait(5 * time.Minute)
		w.Expect(web, status.Ready, "")
		last := w.check("errors").Series[0]
		expect.Same(w.T, "value and samples", []float64{0.01, 100}, []float64{last.Value, last.Samples})
	})
}

func TestErrorsLateInABakeFailItAndTheStatusHasEachMeasurement(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(""))
		w.Apply(elastigroup.spec("bake: 1h, " + checks(errorRate)))
		start := time.Now().Truncate(time.Minute)
		w.traffic(start, 20*time.Minute, 1000, 1)
		w.traffic(start.Add(20*time.Minute), time.Hour, 1000, 31)
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Applying, "baking until")
		expect.Same(w.T, "the verdict so far", status.Pass, w.check("errors").Verdict)
		w.Wait(16 * time.Minute)
		w.Expect(web, status.RolledBack, "Errors per Requests is 0.013, above the max of 0.01, over 5000 samples in the 5 minutes")
		w.expectRuns(elastigroup, "ami-1")
		series := w.check("errors").Series
		for i, measurement := range series[1:] {
			expect.Same(w.T, "the time between measurements", time.Minute, measurement.To.Sub(series[i].To))
		}
		last := series[len(series)-3:]
		expect.Same(w.T, "the last values", []float64{0.001, 0.007, 0.013}, []float64{last[0].Value, last[1].Value, last[2].Value})
	})
}

func TestTheOldBuildsErrorsDoNotCountAgainstItsFix(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(errorRate)))
		now := time.Now().Truncate(time.Minute)
		w.traffic(now.Add(-10*time.Minute), 11*time.Minute, 1000, 900)
		w.traffic(now.Add(time.Minute), 20*time.Minute, 1000, 0)
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Ready, "")
	})
}

func TestMetricsThatCannotBeReadDecideNothing(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]enginetest.Answer{
		"denied": enginetest.Forbidden, "not found": enginetest.NotFound, "empty": enginetest.Empty, "an empty map": {Status: 200, Body: "\xa0"}, "down": {Status: 500},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(elastigroup.spec(checks(latency)))
				stop := w.AnswerNext("GetMetricData", 1000, answer)
				w.Set(web, "image", "ami-failing")
				w.Wait(40 * time.Minute)
				w.Expect(web, status.Waiting, "its metrics cannot be read")
				w.expectRuns(elastigroup, "ami-failing")
				stop()
				w.Settle()
				w.Expect(web, status.RolledBack, `check "latency" failed`)
			})
		})
	}
}

func TestRefusedAndThrottledReadsOnlyDelayAVerdict(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(latency)))
		w.Clouds.Inject(sandbox.Fault{Service: "cloudwatch", Kind: sandbox.Refuse})
		w.Clouds.Inject(sandbox.Fault{Service: "cloudwatch", Kind: sandbox.Throttle})
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "readings", 3, w.calls("GetMetricData"))
	})
}

func TestOnlyTheOverrideOfChecksEndsAWaitForData(t *testing.T) {
	inWorld(t, func(w world) {
		id := w.releaseIntoSilence(checks(errorRate)).Plan.ID
		w.Expect(web, status.Waiting, `approve plan `+id+` with the override "checks"`)
		expect.Same(w.T, "the event's plan", id, w.events(waitsForData)[0].PlanID)
		w.Send(command.Command{Action: command.Approve, Plan: id}, status.Refused, `override "checks"`)
		w.Send(command.Command{Action: command.Approve, Plan: id, Override: []command.Guard{command.Alarms}, Reason: "x"}, status.Refused, `override "checks"`)
		w.Send(override("0123456789ab"), status.Refused, "read plan "+id)
		w.Do(override(id))
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "the verdict, which nobody has made a pass", status.NotKnown, w.check("errors").Verdict)

		w.Set(web, "image", "ami-3")
		w.Expect(web, status.Waiting, "data")
		w.Send(override(id), status.Refused, "is not the one that waits")
	})
}

func TestAnOverrideDoesNotLetAFailingCheckThrough(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(latency), "policy: {approval: destructive}"))
		id := w.DropAndSettle(web, strings.Replace(elastigroup.spec(checks(latency), "policy: {approval: always}"), "ami-1", "ami-failing", 1)).Plan.ID
		w.Do(override(id))
		w.Expect(web, status.RolledBack, `check "latency" failed`)
		w.expectRuns(elastigroup, "ami-1")
	})
}

func TestAlarmsStayArmedWhileABakeWaitsForData(t *testing.T) {
	inWorld(t, func(w world) {
		w.releaseIntoSilence("alarms: [5xx], " + checks(errorRate))
		w.Clouds.SetAlarm("5xx", true)
		w.Settle()
		w.Expect(web, status.RolledBack, `alarm ["5xx"] is firing`)
		w.expectRuns(elastigroup, "ami-1")
	})
}

func TestAnAlarmWithoutDataForAWholeBakeIsWarnedOf(t *testing.T) {
	inWorld(t, func(w world) {
		const warning = `fleet: alarm "silent-5xx" had no data for the whole of the last bake, so it could not have fired`
		text := elastigroup.spec("bake: 5m, alarms: [cpu, silent-5xx]")
		expect.Same(w.T, "warnings", []string{warning}, w.Apply(text).Warnings)

		w.SettleFor = 3 * time.Minute
		w.Set(web, "image", "ami-2")
		expect.Equivalent(w.T, "warnings during the next bake", nil, w.Expect(web, status.Applying, "baking").Warnings)
		w.Clouds.SetAlarm("silent-5xx", false)
		w.Wait(5 * time.Minute)
		expect.Equivalent(w.T, "warnings once it has had data", nil, w.Expect(web, status.Ready, "").Warnings)
	})
}

func TestDimensionsComeFromResourcesAndFollowAReplacement(t *testing.T) {
	inWorld(t, func(w world) {
		const cpu = `cpu: {metric: {namespace: Shop, name: CPU, stat: Maximum, dimensions: {App: "${shop.id}", Group: "${fleet.id}"}}, max: 80}`
		text := autoScalingGroup.spec(checks(cpu), unattended) + "  shop: {type: 'aws:codedeploy:Application', properties: {name: shop}}\n"
		for minute := range 30 {
			at := time.Now().Add(time.Duration(minute) * time.Minute)
			w.Clouds.PutMetric("CPU", at, 42, "App=shop", "Group=web")
			w.Clouds.PutMetric("CPU", at, 99, "App=shop", "Group=web2")
		}
		w.Apply(text)
		expect.Same(w.T, "the value", 42.0, w.check("cpu").Series[0].Value)
		w.DropAndSettle(web, strings.Replace(text, "autoScalingGroupName: web", "autoScalingGroupName: web2", 1))
		w.Expect(web, status.Failed, "Maximum of CPU is 99")
	})
}

func TestEachUseOfAComponentIsJudgedOnItsOwnMetric(t *testing.T) {
	inWorld(t, func(w world) {
		const cpu = `cpu: {metric: {namespace: Shop, name: CPU, stat: Maximum, dimensions: {Group: "${fleet.name}"}}, max: "${limit}"}`
		body := strings.NewReplacer("\n", "\n    ", "name: web", `name: "${group}"`, "${image}", "ami-1").Replace(fmt.Sprintf(elastigroup.resources, checks(cpu)))
		results := w.DropAndSettle(web, `config: {'aws:region': eu-west-1}
components:
  Service:
    inputs: {group: {type: string}, limit: {type: integer}}
    resources:`+body+`
resources:
  a: {type: Service, properties: {group: fine, limit: 80}}
  b: {type: Service, properties: {group: silent, limit: 50}}
`).Resources
		w.Expect(web, status.Waiting, `b-fleet: check "cpu" is not known`)
		a, b := results["a-fleet"].Checks[0], results["b-fleet"].Checks[0]
		expect.Same(w.T, "verdict and limits", []any{status.Pass, 80.0, 50.0}, []any{a.Verdict, *a.Max, *b.Max})
	})
}

func TestABuildThatStopsReportingDoesNotPassOnItsFirstMinutes(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(""))
		w.Apply(elastigroup.spec("bake: 30m, " + checks(errorRate)))
		w.traffic(time.Now(), 8*time.Minute, 1000, 1)
		w.Set(web, "image", "ami-2")
		w.Wait(30 * time.Minute)
		w.Expect(web, status.Waiting, "Requests has had no more data since")
	})
}
