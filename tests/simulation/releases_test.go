package simulation_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// This file has what the users of a pipeline do. proofs_test.go judges what comes of it.

const (
	pipelineName = "pipelines/api.yaml"
	// firstBuild is what a member runs before any release.
	firstBuild = "ami-0"
)

// releaseRun is a run in which one pipeline takes releases through its members.
type releaseRun struct {
	*world
	stages []*stage
	builds map[string]*build
	// numbered has each build by the number of its release, as the status gives it.
	numbered map[int]*build
	// promotions has the stage that each `promote` named, by the command's id.
	promotions map[string]*stage
	// steered is set once a person or an alarm has given cause for a healthy release to end badly.
	steered   bool
	entrances []entrance
	// heard has the numbers of the pipeline's events, which may come twice.
	heard map[int]bool
}

type stage struct {
	index    int
	soak     time.Duration
	approval bool
	atOnce   int
	members  []*member
}

func (s *stage) name() string  { return fmt.Sprint("s", s.index) }
func (s *stage) alarm() string { return "errors-" + s.name() }

type member struct {
	unit
	stage *stage
	edits int
	// addedAt is when its file was first uploaded, and touchedAt when it was first set directly or deleted.
	addedAt, touchedAt time.Time
	deleted, held      bool
	// given has the builds that a write has brought it, and spans the times for which all its instances ran one.
	given map[string]bool
	spans []span
}

func (m *member) spec() string { return m.stage.name() + "/" + m.key + ".yaml" }

// build is an image that a user has sent to the pipeline, or as a hot fix to one member.
type build struct {
	image  string
	sentAt time.Time
	hotFix *member
	number int
	// approved has the stages that a person let it into, and promotedTo the furthest that one sent it straight to.
	approved   map[int]bool
	promotedTo int
	// regretted is set from when a person's rollback has rejected it until it is retried.
	regretted bool
}

func playReleases(w *world) { playReleasesWithout(w, nil) }

// playReleasesWithout cuts what matches out of the pipeline's file, while the oracles go on expecting it.
func playReleasesWithout(w *world, guard *regexp.Regexp) {
	r := &releaseRun{world: w, builds: map[string]*build{}, numbered: map[int]*build{}, promotions: map[string]*stage{}, heard: map[int]bool{}}
	w.oracle = r
	for i := range 2 + w.IntN(2) {
		s := &stage{index: i, soak: pick(w.scheduler, 0, 90*time.Second, 3*time.Minute), approval: i > 0 && w.chance(0.3), atOnce: w.IntN(2)}
		r.stages = append(r.stages, s)
		for range 1 + w.IntN(2) {
			r.addMemberTo(s)
		}
	}
	file := r.pipelineYAML()
	if guard != nil {
		file = guard.ReplaceAllString(file, "")
	}
	r.drop(pipelineName, file)
	w.run(pick(w.scheduler, time.Second, time.Minute, time.Minute))
	r.release()
	acts := some(w.scheduler, pick(w.scheduler, 3, 6, 20), []func(){
		r.release, r.release, r.release, r.rollBack, r.steer, r.promote, r.hotFix, r.endHold,
		r.editMember, r.addMember, r.deleteMember, r.fireAlarm, w.sweep,
	})
	for left := 2 + w.IntN(8); left > 0 && w.broken == nil; left-- {
		w.run(w.between(0, pick(w.scheduler, 3*time.Second, 20*time.Second, time.Minute, 4*time.Minute)))
		if pick(w.scheduler, acts...)(); w.chance(0.7) {
			r.approveStages()
		}
	}
	if w.broken == nil {
		r.conclude()
	}
}

func (r *releaseRun) pipelineYAML() string {
	var text strings.Builder
	text.WriteString("pipeline:\n  values: [build]\n  stages:\n")
	for _, s := range r.stages {
		fmt.Fprintf(&text, "    - {name: %s, specs: [\"%[1]s/*.yaml\"], approval: %t%s%s}\n",
			s.name(), s.approval, when(s.soak > 0, ", soak: "+s.soak.String()), when(s.atOnce > 0, fmt.Sprint(", atOnce: ", s.atOnce)))
	}
	return text.String()
}

func (m *member) yaml() string {
	var text strings.Builder
	fmt.Fprintf(&text, "config: {aws:region: %s, build: {default: %s}, label: api, site: %s}\nresources:\n", region, firstBuild, m.stage.name())
	settings := fmt.Sprintf(`imageId: "${build}", userData: {fn::toBase64: edit-%d}, `, m.edits)
	for _, r := range m.resources() {
		options := when(r.key == m.key, "rollout: {alarms: ["+m.stage.alarm()+"]}")
		fmt.Fprintf(&text, "  %s: {type: %q, options: {%s}, properties: {%s}}\n", r.key, r.typeName, options, strings.Replace(r.properties, m.launchSettings(), settings, 1))
	}
	return text.String()
}

func (r *releaseRun) drop(name, text string) {
	r.logf("UPLOAD %s: %q", name, text)
	_, err := r.services.Bucket.Put(context.Background(), layout.SpecKey(name), []byte(text))
	expect.NoError(r.t, err)
	r.tellOfUpload(layout.SpecKey(name))
}

func (r *releaseRun) order(c command.Command) (id string) {
	c.ID = fmt.Sprint("c", r.serial())
	r.publish(approvalTopic, c, func(handler.Reply) {})
	return c.ID
}

func (r *releaseRun) setBuild(spec, image string) {
	value := json.RawMessage(either(image == "", "null", `"`+image+`"`))
	r.order(command.Command{Action: command.Set, Spec: spec, Values: map[string]json.RawMessage{"build": value}})
}

func (r *releaseRun) newBuild(image string) *build {
	r.builds[image] = &build{image: image, sentAt: time.Now(), approved: map[int]bool{}}
	return r.builds[image]
}

func (r *releaseRun) release() {
	r.setBuild(pipelineName, r.newBuild(r.healthyImage()+when(r.chance(0.15), "unhealthy")).image)
}

func (r *releaseRun) rollBack() {
	r.steered = true
	r.order(command.Command{Action: command.Rollback, Spec: pipelineName})
}

func (r *releaseRun) steer() {
	r.order(command.Command{Action: pick(r.scheduler, command.Cancel, command.Retry, command.Retry, command.Pause, command.Resume), Spec: pipelineName})
}

func (r *releaseRun) promote() {
	to := pick(r.scheduler, r.stages[1:]...)
	r.promotions[r.order(command.Command{Action: command.Promote, Spec: pipelineName, Stage: to.name(), Reason: "urgent"})] = to
}

func (r *releaseRun) members() (all []*member) {
	for _, s := range r.stages {
		all = append(all, s.members...)
	}
	return all
}

func (r *releaseRun) present() []*member {
	return slices.DeleteFunc(r.members(), func(m *member) bool { return m.deleted })
}

func (m *member) touch() {
	if m.touchedAt.IsZero() {
		m.touchedAt = time.Now()
	}
}

func (r *releaseRun) hotFix() {
	m, fix := pick(r.scheduler, r.present()...), r.newBuild(r.healthyImage())
	m.touch()
	m.held, fix.hotFix = true, m
	r.setBuild(m.spec(), fix.image)
}

// endHold leaves held set, since its message may overtake the one that began the hold.
func (r *releaseRun) endHold() {
	for _, m := range r.present() {
		if m.held {
			r.setBuild(m.spec(), "")
		}
	}
}

func (r *releaseRun) editMember() {
	m := pick(r.scheduler, r.present()...)
	m.edits++
	r.cover("a member edited")
	r.drop(m.spec(), m.yaml())
}

func (r *releaseRun) addMember() {
	r.cover("a member added")
	r.addMemberTo(pick(r.scheduler, r.stages...))
}

// addMemberTo gives the first stage only Spot groups, whose rolls give up on a sick build within minutes.
func (r *releaseRun) addMemberTo(s *stage) {
	f := elastigroup
	if s.index > 0 && r.chance(0.3) {
		f = autoScaling
	}
	n := r.serial()
	m := &member{
		unit:  unit{name: fmt.Sprint("zq", f, n), key: fmt.Sprint(f, n), image: firstBuild, size: 1 + r.IntN(2)},
		stage: s, addedAt: time.Now(), given: map[string]bool{},
	}
	s.members = append(s.members, m)
	r.drop(m.spec(), m.yaml())
}

// deleteMember spares each stage's first.
func (r *releaseRun) deleteMember() {
	m := pick(r.scheduler, r.present()...)
	if m == m.stage.members[0] {
		return
	}
	m.touch()
	m.deleted = true
	r.cover("a member deleted")
	r.logf("DELETE %s", m.spec())
	expect.NoError(r.t, r.services.Bucket.Delete(context.Background(), layout.SpecKey(m.spec())))
	r.tellOfUpload(layout.SpecKey(m.spec()))
	r.after(r.between(0, 5*time.Minute), func() {
		if s := r.statusOf(m.spec()); s.Reason == status.ForApproval {
			r.order(command.Command{Action: command.Approve, Spec: m.spec(), Plan: s.Plan.ID})
		}
	})
}

func (r *releaseRun) fireAlarm() {
	alarm := pick(r.scheduler, r.stages...).alarm()
	r.steered = true
	r.logf("ALARM %s", alarm)
	r.clouds.SetAlarm(alarm, true)
	r.unfinished++
	r.after(r.between(20*time.Second, 3*time.Minute), func() {
		r.unfinished--
		r.clouds.SetAlarm(alarm, false)
	})
}

func (r *releaseRun) approveStages() {
	for _, release := range r.statusOf(pipelineName).Releases {
		if release.Reason != status.ForApproval || release.Plan == nil {
			continue
		}
		at := slices.IndexFunc(r.stages, func(s *stage) bool { return s.name() == release.Stage })
		r.buildOf(release).approved[at] = true
		r.order(command.Command{Action: command.Approve, Spec: pipelineName, Plan: release.Plan.ID})
	}
}

func (r *releaseRun) buildOf(release status.PipelineRelease) *build {
	return r.builds[strings.Trim(release.Values["build"], `"`)]
}

// conclude ends the faults and the holds, lets every release come to an end, and then sends a last one, which must reach every member.
func (r *releaseRun) conclude() {
	r.weather = weather{}
	r.logf("The faults end.")
	quiet := func() string { return when(r.unfinished > 0, "a function never ends, or always fails") }
	r.eventually(survivesCrashes, quiet)
	r.sweep()
	r.order(command.Command{Action: command.Resume, Spec: pipelineName})
	r.endHold()
	r.run(workerTimeout + 30*time.Second)                                                 // A dead worker's lease runs out.
	if s := r.statusOf(pipelineName); s.Phase == status.Cancelled && len(s.Stages) == 0 { // A `cancel` has met the file before it was in force.
		r.order(command.Command{Action: command.Retry, Spec: pipelineName})
	}
	r.eventually(actsOnce, r.underWay)
	r.eventually(staysRolledBack, r.regrettedBuild)
	r.eventually(readyServes, r.misreportedStage)
	if r.broken != nil {
		return
	}
	r.logf("The last release is made.")
	last := r.newBuild(r.healthyImage())
	r.setBuild(pipelineName, last.image)
	r.eventually(actsOnce, func() string {
		what, s := r.underWay(), r.statusOf(pipelineName)
		return cmp.Or(what, when(s.Revision != last.number || s.Phase != status.Ready, fmt.Sprintf("the last release has not arrived: %d is %s: %s", s.Revision, s.Phase, s.Message)))
	})
	for _, m := range r.present() {
		if running := r.running(m); running != last.image {
			r.breaks(readyServes, "the last release has arrived, but %s runs %q", m.spec(), running)
		}
	}
	r.checkEntrances()
}

// underWay names a release that has not ended, and does for it what the status says would end its wait.
func (r *releaseRun) underWay() (what string) {
	if r.unfinished > 0 {
		return "a function is still at work"
	}
	r.approveStages()
	for _, release := range r.statusOf(pipelineName).Releases {
		if slices.Contains([]status.Phase{status.Ready, status.Superseded, status.Cancelled, status.RolledBack}, release.Phase) {
			continue
		}
		what = fmt.Sprintf("release %d is %s %s: %s", release.Number, release.Phase, release.Reason, release.Message)
		switch next := release.Next; {
		case release.Phase == status.Waiting && next == nil:
			r.breaks(actsOnce, "%s, and no command is named", what)
		case next == nil || next.Spec == pipelineName:
		case next.Action == string(command.Retry):
			r.order(command.Command{Action: command.Retry, Spec: next.Spec})
		case next.Action == string(command.Approve) && len(next.Flags) == 0:
			r.order(command.Command{Action: command.Approve, Spec: next.Spec, Plan: next.Args[0]})
		}
	}
	return what
}
