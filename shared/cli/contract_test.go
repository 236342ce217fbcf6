package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
)

// These are what scripts written for the first release rely on. Package status holds the fields of statuses and events.

func TestStatusExitsAsInTheFirstReleaseWhateverElseIsAProblem(t *testing.T) {
	inFolder(t, func(f *folder) {
		for phase, code := range map[status.Phase]int{
			"ready": 0, "applying": 0, "rollingBack": 0, "deleted": 0, "invalid": 1, "failed": 1, "rolledBack": 1, "cancelled": 1, "waiting": 3, "superseded": 4,
		} {
			f.putStatus(status.Status{Spec: "web.yaml", Condition: status.Condition{Phase: phase}, Paused: &status.Pause{}, Resources: map[string]status.Resource{
				"fleet": {Drift: []status.PropertyChange{{Name: "x"}}, Health: &status.Health{State: status.Degraded}},
			}})
			f.run("status").exits(code)
			f.run("status", "web.yaml").exits(code)
			decode[[]status.Status](f.run("status", "--json").exits(code))
			decode[status.Status](f.run("status", "web.yaml", "--json").exits(code))
		}
		f.run("status", "other.yaml").exits(1)
		f.run("status", "a.yaml", "b.yaml").exits(2)
	})
}

func TestPushAndTheVerbsPrintTheJSONFieldsOfTheFirstRelease(t *testing.T) {
	inFolder(t, func(f *folder) {
		type object = map[string]json.RawMessage
		has := func(r result, fields object, names ...string) {
			for _, name := range names {
				r.require(fields[name] != nil, "the field", name)
			}
		}
		f.apply().exits(0)
		r := f.run("push", f.write("../web.yaml", appSpec), "--as", "web.yaml", "--wait", "--json").exits(0)
		has(r, decode[object](r), "uploaded", "unchanged", "specs", "affected")
		has(r, decode[struct{ Specs []object }](r).Specs[0], "spec", "source", "revision", "phase", "message")

		f.run("sync", "*", "--id", "once", "--wait").exits(0)
		r = f.run("sync", "*", "--id", "once", "--wait", "--json").exits(0)
		has(r, decode[[]object](r)[0], "spec", "id", "duplicate", "outcome", "revision", "status")
		f.run("resume", "web.yaml", "--wait").exits(1)
		f.run("scale", "web.yaml").exits(2)
	})
}
