package cli_test

import (
	"strings"
	"testing"
)

// checkedSpec measures the build that runs, so a build's name decides whether it is fine, failing or silent.
var checkedSpec = strings.Replace(fleetSpec, "    properties:", `    options:
      rollout:
        bake: 9m
        checks:
          cpu: {metric: {namespace: Shop, name: CPU, stat: Average, dimensions: {Build: "${image}"}}, max: 80}
          smoke: {function: smoke}
    properties:`, 1)

func withCheckedFleet(t *testing.T, test func(*folder)) {
	t.Helper()
	inFolder(t, func(f *folder) {
		f.write("web.yaml", checkedSpec)
		f.apply().exits(0)
		test(f)
	})
}

func TestEachMeasurementIsPrintedAsItComesAndInTheStatus(t *testing.T) {
	withCheckedFleet(t, func(f *folder) {
		f.run("status", "web.yaml").exits(0).
			prints("check cpu of fleet, at revision 1: pass", "Average of CPU is 40 over 5000 samples", "UTC: 40 40", "check smoke of fleet, at revision 1: pass")
		f.run("set", "web.yaml", "image=ami-failing", "--wait").exits(1).
			prints("web.yaml fleet: check smoke: pass", "web.yaml fleet: check cpu: fail", "Average of CPU is 120, above the max of 80", "rolledBack")
		f.run("status", "web.yaml").exits(1).prints("check cpu of fleet, at revision 2: fail")
	})
}

func TestAWaitForDataExitsWith3AndNamesTheWayOut(t *testing.T) {
	withCheckedFleet(t, func(f *folder) {
		approve := func(id string) {
			f.run("status", "web.yaml").prints("check cpu of fleet, at revision 2: unknown", "--override checks --reason WHY web.yaml "+id)
			f.run("approve", "web.yaml", id, "--override", "checks", "--reason", "closed", "--wait").exits(0)
		}
		f.run("set", "web.yaml", "image=ami-silent", "--wait").exits(3).prints("waiting (data)", "CPU has had no data")
		approve(f.status("web.yaml").Plan.ID)
		f.run("roll", "web.yaml", "fleet", "--wait").exits(3).prints("roll is held: waiting (data)", "goes on when the check has a verdict")
		approve(f.status("web.yaml").HeldCommand.PlanID)
	})
}
