package cli_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

func TestScaleWaitsForTheInstancesAndSaysWhereABoundStoppedIt(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("scale", "web.yaml", "fleet", "--desired", "30", "--wait").exits(0).
			prints("scale done", "fleet: min 0, desired 9, max 9: ", "maximum", "web.yaml fleet: 2 of 9 healthy\n", "web.yaml fleet: 9 of 9 healthy\n")
		f.run("status", "web.yaml").exits(0).prints("health of fleet: 9 of 9 healthy")
	})
}

func TestScaleFailsWithTheCauseOnceTheFleetIsDegraded(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", strings.NewReplacer("ami-1", "ami-nocapacity", "default: 2", "default: 0").Replace(fleetSpec))
		f.apply().exits(0)
		scale := []string{"scale", "web.yaml", "fleet", "--desired", "3", "--id", "up", "--wait"}
		f.run(append(scale, "--timeout", "5s")...).exits(3).prints("0 of 3 healthy").omits("degraded")
		time.Sleep(10 * time.Minute)
		f.run(scale...).exits(1).prints("web.yaml fleet: degraded, 0 of 3 healthy", "apacity")
		f.run("status").exits(0).prints("ready", "0/3", "degraded in fleet: 0 of 3 healthy")
		f.run("history", "web.yaml").prints("scale done", "health of fleet: degraded, 0 of 3 healthy", "apacity")
	})
}

func TestScaleEndsWithItsOutcomeIfTheStatusHasNoHealth(t *testing.T) {
	withFleet(t, func(f *folder) {
		scale := []string{"scale", "web.yaml", "fleet", "--desired", "3", "--id", "up", "--wait"}
		f.run(scale...).exits(0)
		older := f.status("web.yaml")
		older.Resources["fleet"] = status.Resource{Type: older.Resources["fleet"].Type}
		f.putStatus(older)
		f.run(scale...).exits(0).prints("scale done").omits("healthy")
	})
}

func TestARollThatAnAlarmHoldsExitsWith3(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", fleetSpec)
		f.apply().exits(0)
		f.write("web.yaml", strings.Replace(fleetSpec, "    properties:", "    options: {rollout: {alarms: [errors-firing]}}\n    properties:", 1))
		f.apply().exits(0)
		f.run("roll", "web.yaml", "fleet", "--id", "fresh", "--wait").exits(3).
			prints("web.yaml: roll is held: waiting (alarm): ", "errors-firing", "stays recorded").omits("not finished")
		f.run("status", "web.yaml").prints("The command roll (fresh) is held: waiting (alarm)")
		f.run("roll", "web.yaml", "fleet", "--wait", "--timeout", "5s").exits(3).prints("the earlier command roll (fresh) is held")
	})
}

func TestARollWaitsOutAPauseAndSaysSo(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("pause", "web.yaml", "--until", "10s").exits(0)
		f.run("roll", "web.yaml", "fleet", "--wait").exits(0).prints("roll is held: waiting (paused)", "roll done")
	})
}

func TestRunOnceSaysWhatAnUnhealthyFirstCreateWaitsFor(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", strings.Replace(fleetSpec, "ami-1", "ami-unhealthy", 1))
		_, stop := f.start("run", "--dir", f.dir, "--sandbox", "--once")
		time.Sleep(10 * time.Second)
		stop().exits(1).prints("fleet: waits for its instances: 0 of 2 healthy").omits("ready")
	})
}

func TestWatchTellsOfEachChangeInHealth(t *testing.T) {
	inFolder(t, func(f *folder) {
		stop := f.watchStatus()
		ready := status.Condition{Phase: status.Ready}
		for _, h := range []status.Health{
			{State: status.Healthy, Healthy: 2, Desired: 2},
			{State: status.Unknown, Healthy: 2, Desired: 2, Cause: "denied"},
			{State: status.Unknown, Healthy: 3, Desired: 6},
			{State: status.Degraded, Healthy: 3, Desired: 6, Cause: "no capacity"},
			{State: status.Healthy, Healthy: 6, Desired: 6},
		} {
			f.putStatus(status.Status{Spec: "web.yaml", Condition: ready, Resources: map[string]status.Resource{"fleet": {Condition: ready, Health: &h}}})
			time.Sleep(2 * time.Second)
			synctest.Wait()
		}
		const want = `web.yaml: ready
  web.yaml fleet: health unknown: denied
  web.yaml fleet: 3 of 6 healthy
  web.yaml fleet: degraded, 3 of 6 healthy: no capacity
  web.yaml fleet: 6 of 6 healthy
`
		r := stop().exits(0)
		r.require(r.out == want, "exactly", want)
	})
}
