// Package pipelines_test takes releases through pipelines, under virtual time, and judges them by what runs in the sandbox.
package pipelines_test

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	pipeline = "pipelines/api.yaml"

	dev     = "dev/api.yaml"
	staging = "staging/api.yaml"
	prodEU  = "prod/eu/api.yaml"
	prodUS  = "prod/us/api.yaml"

	threeStages = `pipeline:
  values: [image]
  stages:
    - {name: dev, specs: ["dev/**/api.yaml"]}
    - {name: staging, specs: ["staging/**/api.yaml"], soak: 30m}
    - {name: prod, specs: ["prod/**/api.yaml"], approval: true, atOnce: 1, soak: 1h}
`
)

var (
	members = []string{dev, staging, prodEU, prodUS}
	// unattended needs nobody, and has short soaks.
	unattended = strings.NewReplacer("approval: true, ", "", "30m", "10m", "1h", "10m").Replace(threeStages)

	rollback = command.Command{Action: command.Rollback}
	retry    = command.Command{Action: command.Retry}
	cancel   = command.Command{Action: command.Cancel}
)

// member is a spec with one Elastigroup. The group, and an alarm that watches it, are named after the spec's folder.
type member struct {
	// Rollout is added to the group's rollout, and Top at the top level.
	Rollout, Top string
	// Config declares the key image, which is otherwise ami-1 by default.
	Config string
}

func nameOf(spec string) string { return strings.ReplaceAll(path.Dir(spec), "/", "-") }

func (m member) text(spec string) string {
	if m.Config == "" {
		m.Config = "image: {default: ami-1}"
	}
	return fmt.Sprintf(`config: {"aws:region": eu-west-1, %[2]s}
%[3]s
resources:
  fleet:
    type: spotinst:aws:Elastigroup
    options: {rollout: {alarms: [%[1]s], %[4]s}}
    properties:
      {name: %[1]s, product: Linux/UNIX, imageId: "${image}", instanceTypesOndemand: t3.small, instanceTypesSpots: [t3.small],
       securityGroups: [sg-1], subnetIds: [subnet-1], orientation: balanced, fallbackToOndemand: true, spotPercentage: 100,
       minSize: 0, desiredCapacity: 2, maxSize: 8, updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}}
`, nameOf(spec), m.Config, m.Top, m.Rollout)
}

type world struct{ *enginetest.World }

// inWorld has no specs yet. A roll takes two minutes, and a step that settles lets one second pass.
func inWorld(t *testing.T, scenario func(w world)) {
	t.Helper()
	t.Parallel()
	enginetest.Run(t, sandbox.Options{RollBatch: time.Minute}, func(w *enginetest.World) {
		w.Spec, w.SettleFor = pipeline, time.Second
		scenario(world{w})
	})
}

// inEstate has the four members running ami-1, and a pipeline with no release.
func inEstate(t *testing.T, file string, scenario func(w world)) {
	t.Helper()
	inWorld(t, func(w world) {
		for _, name := range members {
			w.Drop(name, member{}.text(name))
		}
		w.Drop(pipeline, file)
		w.Wait(5 * time.Minute)
		w.Expect(pipeline, status.Ready, "no release yet")
		w.Clouds.ResetCalls()
		scenario(w)
	})
}

// edit drops a member, and lets a change that rolls nothing end.
func (w world) edit(name string, m member) {
	w.T.Helper()
	w.Drop(name, m.text(name))
	w.Wait(2 * time.Minute)
}

func setImage(image string) command.Command {
	return command.Command{Action: command.Set, Values: map[string]json.RawMessage{"image": expect.Must(json.Marshal(image))}}
}

func to(spec string, c command.Command) command.Command {
	c.Spec = spec
	return c
}

func (w world) release(image string) { w.T.Helper(); w.Do(setImage(image)) }

// deliver takes a release of a pipeline that needs no approval to its end.
func (w world) deliver(image string) {
	w.T.Helper()
	w.release(image)
	w.await(status.Ready, "")
}

// until lets time pass, for six hours at most, until the pipeline's status passes a test.
func (w world) until(what string, test func(status.Status) bool) status.Status {
	w.T.Helper()
	for end := time.Now().Add(6 * time.Hour); time.Now().Before(end); w.Wait(15 * time.Second) {
		if s := w.Status(w.Spec); test(s) {
			return s
		}
	}
	w.T.Fatalf("the pipeline never came to %s: %s", what, expect.Must(json.MarshalIndent(w.Status(w.Spec), "", " ")))
	return status.Status{}
}

// await is until for the newest release's phase, and some text in its reason or message.
func (w world) await(phase status.Phase, holding string) status.Status {
	w.T.Helper()
	return w.until(fmt.Sprintf("%s with %q", phase, holding), func(s status.Status) bool {
		return s.Phase == phase && strings.Contains(string(s.Reason)+" "+s.Message, holding)
	})
}

func (w world) awaitSoak(stage string) {
	w.T.Helper()
	w.await(status.Applying, "the stage "+stage+" soaks")
}

func (w world) awaitApproval() status.Status {
	w.T.Helper()
	return w.await(status.Waiting, "needs approval")
}

// follow runs the command that the newest release gives as its way out.
func (w world) follow(action command.Action, spec string) {
	w.T.Helper()
	s := w.Status(w.Spec)
	next := s.Release(s.Revision).Next
	if next == nil || next.Action != string(action) || next.Spec != spec {
		w.T.Fatalf("the way out of %q is %+v, want %s for %s", s.Message, next, action, spec)
	}
	c := command.Command{Action: action, Spec: spec}
	switch action {
	case command.Approve:
		c.Plan = next.Args[0]
		if len(next.Flags) > 0 {
			c.Override, c.Reason = []command.Guard{command.Guard(next.Flags[1])}, "it is urgent"
		}
	case command.Set:
		key, value, _ := strings.Cut(next.Args[0], ":=")
		c.Values = map[string]json.RawMessage{key: json.RawMessage(value)}
	}
	w.Do(c)
}

// runs gives the images of a member's instances.
func (w world) runs(spec string) string {
	var images []string
	for _, g := range w.Clouds.Spot().Groups() {
		for _, instance := range g.Instances {
			if g.Name == nameOf(spec) {
				images = append(images, instance.Image)
			}
		}
	}
	slices.Sort(images)
	return strings.Join(slices.Compact(images), " and ")
}

// expectImages takes those of dev, staging, prodEU and prodUS.
func (w world) expectImages(want ...string) {
	w.T.Helper()
	var got []string
	for _, name := range members {
		got = append(got, w.runs(name))
	}
	expect.Same(w.T, "images", want, got)
}

func (w world) expectEverywhere(image string) {
	w.T.Helper()
	w.expectImages(image, image, image, image)
}

// expectRolls takes the number of rolls in dev, staging, prodEU and prodUS.
func (w world) expectRolls(want ...int) {
	w.T.Helper()
	got := make([]int, len(members))
	for _, g := range w.Clouds.Spot().Groups() {
		if i := slices.IndexFunc(members, func(name string) bool { return nameOf(name) == g.Name }); i >= 0 {
			got[i] = len(g.Rolls)
		}
	}
	expect.Same(w.T, "rolls", want, got)
}

// expectStages takes the release that each stage has.
func (w world) expectStages(want ...int) {
	w.T.Helper()
	var got []int
	for _, stage := range w.Status(w.Spec).Stages {
		got = append(got, stage.Release)
	}
	expect.Same(w.T, "the stages' releases", want, got)
}

// expectReleases takes the phase of each release.
func (w world) expectReleases(want ...status.Phase) {
	w.T.Helper()
	var got []status.Phase
	for _, release := range w.Status(w.Spec).Releases {
		got = append(got, release.Phase)
	}
	expect.Same(w.T, "releases", want, got)
}

func (w world) alarm(spec string, firing bool) { w.Clouds.SetAlarm(nameOf(spec), firing) }

// events gives a spec's history, oldest first.
func (w world) events(spec string) []status.Event {
	events := expect.Must(w.Engine.History(w.T.Context(), spec, 0, 1000))
	slices.Reverse(events)
	return events
}

// expectNothingSent checks that no member has had a command, and no cloud a write.
func (w world) expectNothingSent(specs ...string) {
	w.T.Helper()
	w.Wait(5 * time.Minute)
	for _, name := range specs {
		for _, e := range w.events(name) {
			if e.Command != nil {
				w.T.Errorf("%s was sent %+v", name, e.Command)
			}
		}
	}
	w.ExpectWrites()
}
