package ui_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	serviceSpec = `packages: {platform: ../../lib/platform.yaml}
config: {build: {type: string, default: "101"}}
resources:
  %s: {type: "platform:index:Service", properties: {build: "${build}", size: %d}}
`
	pipelineSpec = `pipeline:
  values: [build]
  stages:
    - {name: dev, specs: ["dev/**/%[1]s.yaml"]}
    - {name: staging, specs: ["staging/**/%[1]s.yaml"], soak: 45m}
    - {name: prod, specs: ["prod/**/%[1]s.yaml"], approval: true, atOnce: 1}
`
	schedulesPart = `schedules:
  open: {cron: "0 7 * * MON-FRI", timeZone: Europe/Berlin, action: scale, resource: fleet, desired: 12}
  close: {cron: "0 20 * * *", timeZone: Europe/Berlin, action: scale, resource: fleet, desired: 3}
`
	// freezePart takes a date, so that no revision of the test meets it.
	freezePart = "policy: {freeze: [{dates: [%s], timeZone: Europe/Berlin}]}\n"
	appPart    = "  app: {type: \"aws:codedeploy:Application\", properties: {name: search}}\n"
)

func testdata(name string) string {
	return string(expect.Must(os.ReadFile(filepath.Join("testdata", name))))
}

// snapshot is what the Read policy lets a person see of an installation.
type snapshot struct {
	statuses []status.Status
	events   []status.Event
}

// busyEstate plays the last hours of an estate through the real engine, on a virtual clock that ends at the present.
func busyEstate(t *testing.T) (taken snapshot) {
	t.Helper()
	now, fleet := time.Now(), testdata("fleet.yaml")
	enginetest.Run(t, sandbox.Options{RollBatch: time.Minute}, func(w *enginetest.World) {
		at := func(minutesAgo time.Duration) { w.Until(now.Add(-minutesAgo * time.Minute)) }
		w.SettleFor = 5 * time.Second
		time.Sleep(time.Until(now.Add(-5 * time.Hour)))
		w.Drop("lib/platform.yaml", testdata("platform.yaml"))
		for _, service := range []string{"api", "web"} {
			for folder, size := range map[string]int{"dev/eu": 1, "staging/eu": 2, "prod/eu": 6, "prod/us": 4} {
				w.Drop(folder+"/"+service+".yaml", fmt.Sprintf(serviceSpec, service, size))
			}
			w.Drop("pipelines/"+service+".yaml", fmt.Sprintf(pipelineSpec, service))
		}
		w.Drop("prod/eu/proxy.yaml", fleet)
		w.Drop("prod/eu/mailer.yaml", fleet)
		w.Drop("prod/eu/search.yaml", fleet+appPart)
		w.Drop("prod/eu/worker.yaml", fleet)
		at(270)
		w.Drop("prod/eu/worker.yaml", fleet+schedulesPart+fmt.Sprintf(freezePart, now.AddDate(0, 0, 4).Format(time.DateOnly)))
		w.Set("pipelines/api.yaml", "build", "102")
		at(175)
		w.Approve("pipelines/api.yaml")
		at(120)
		w.Set("pipelines/api.yaml", "build", "103-failing")
		w.Set("pipelines/web.yaml", "build", "58")
		at(55)
		w.Set("pipelines/api.yaml", "build", "104")
		at(25)
		w.Do(command.Command{
			Action: command.Set, Spec: "prod/eu/mailer.yaml", Values: map[string]json.RawMessage{"image": []byte(`"ami-unhealthy"`)},
			Attribution: command.Attribution{Actor: "dana", Annotations: map[string]string{"commit": "4f1c9e2"}},
		})
		at(10)
		w.Drop("prod/eu/search.yaml", strings.Replace(fleet, "maxSize: 16", "maxSize: 20", 1))
		w.Do(command.Command{Action: command.Pause, Spec: "prod/us/web.yaml"})
		at(4)
		w.Set("dev/eu/web.yaml", "build", "59")
		w.Set("prod/eu/proxy.yaml", "image", "ami-0a11c0de00000a002")
		at(0)
		for _, name := range expect.Must(w.Engine.Specs(t.Context())) {
			taken.statuses = append(taken.statuses, w.Status(name))
			taken.events = append(taken.events, expect.Must(w.Engine.History(t.Context(), name, 0, 1000))...)
		}
	})
	return taken
}

func (s snapshot) status(name string) status.Status {
	for _, each := range s.statuses {
		if each.Spec == name {
			return each
		}
	}
	return status.Status{}
}

func (s snapshot) saveIn(t *testing.T, services platform.Platform) {
	t.Helper()
	for _, each := range s.statuses {
		expect.Must(services.Bucket.Put(t.Context(), layout.StatusKey(each.Spec), expect.Must(json.Marshal(each))))
	}
	expect.NoError(t, state.New(services.Store, services.Blobs).AppendHistory(t.Context(), s.events))
}

// fill makes a --dir that has the snapshot.
func (s snapshot) fill(t *testing.T, dir string) string {
	t.Helper()
	expect.NoError(t, os.MkdirAll(filepath.Join(dir, "specs"), 0o755))
	s.saveIn(t, expect.Must(local.Open(dir)).Platform)
	return dir
}
