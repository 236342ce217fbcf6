package simulation_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

// patience is longer than a replacement with an unhealthy image is given to serve.
const patience = 75 * time.Minute

// conclude ends the faults, and checks what is promised to happen in the end.
func (w *world) conclude() {
	w.weather, w.deniedUntil = weather{}, time.Time{}
	w.logf("The faults end.")
	w.eventually(survivesCrashes, func() string { return when(w.unfinished > 0, "a function never ends, or always fails") })
	if w.needsSweep {
		w.sweep()
	}
	if slices.ContainsFunc(w.files, func(f *file) bool { return w.status(f).Phase == "" }) {
		w.run(workerTimeout + 30*time.Second) // A worker may have died between its first call and its first status, and its lease runs out.
	}
	w.eventually(actsOnce, w.unheeded)
	w.eventually(actsOnce, w.stillSteering)
	w.eventually(actsOnce, w.unansweredPreview)
	w.eventually(keepsCapacity, w.unnamedFleet)
	w.eventually(readyServes, w.misreportedFleet)
	w.checkSchedulesOutliveInvalidUploads()
	if w.broken != nil {
		return
	}

	w.logf("The last specs are dropped.")
	w.dropLastSpecs()
	w.eventually(survivesCrashes, w.unready)
	w.eventually(actsOnce, w.unanswered)
	w.eventually(keepsCapacity, w.unnamedFleet)
	w.eventually(readyServes, w.unserved)
	w.checkInventory()
	w.checkRolls()
	if w.checkCounts(); w.broken != nil || w.chance(0.5) && !slices.Contains(w.used(), blueGreen) {
		return
	}

	w.logf("The same specs are dropped again.")
	for _, f := range w.files {
		if f.sha != "" {
			w.upload(f, f.latest())
			f.calm = true
		}
	}
	w.run(time.Minute)
	w.sweep()
	w.eventually(actsOnce, func() string {
		_, waking := w.services.NextDue()
		return cmp.Or(w.unheeded(), when(waking || w.unfinished > 0, "the worker goes on waking itself"))
	})
	w.eventually(keepsCapacity, w.unnamedFleet)
}

// eventually runs until nothing is amiss.
func (w *world) eventually(p promise, amiss func() string) {
	for end := time.Now().Add(patience); w.broken == nil; w.run(20 * time.Second) {
		what := amiss()
		if what == "" {
			return
		}
		if time.Now().After(end) {
			w.breaks(p, "after %s without a fault, %s", patience, what)
		}
	}
}

// unheeded names a spec whose newest upload has not come to an end, or to a wait.
func (w *world) unheeded() string {
	for _, f := range w.files {
		if s := w.status(f); s.Source.SHA256 != f.sha {
			return "the status of " + f.name + " is not about its newest upload"
		} else if waitsFor(s, status.ForContinue) && w.unfinished == 0 {
			w.send(commandTopic, command.Command{Action: command.Continue, Spec: f.name})
			return f.name + " waits for continue"
		} else if s.Phase == status.Applying || s.Phase == status.RollingBack || s.Reason == status.ForFile {
			return f.name + " is still at work: " + s.Message
		}
	}
	return ""
}

// stillSteering names a command that could yet turn on the last specs.
func (w *world) stillSteering() string {
	for _, o := range w.orders {
		takesTime := slices.Contains([]command.Action{command.Scale, command.Roll, command.Stop, command.Start}, o.Action)
		if !takesTime && slices.ContainsFunc(w.files, o.open) {
			return fmt.Sprintf("the %s command %s has no outcome", o.Action, o.ID)
		}
	}
	return ""
}

func (w *world) checkSchedulesOutliveInvalidUploads() {
	for _, f := range w.files {
		s := w.status(f)
		if s.Phase != status.Invalid || !f.calm || s.Paused != nil {
			continue
		}
		if _, scheduled := f.settled.scaled(); scheduled {
			runs := f.count(from("schedule"))
			w.eventually(invalidIsHarmless, func() string {
				return when(f.count(from("schedule")) == runs, "the schedule of "+f.name+" has not run")
			})
		}
	}
}

func from(origin string) func(status.Event) bool {
	return func(e status.Event) bool { return e.Command != nil && strings.HasPrefix(e.Command.Origin, origin) }
}

// dropLastSpecs declares each unit once, with a healthy image, and no guard that would keep anything.
func (w *world) dropLastSpecs() {
	taken := map[string]bool{}
	for _, f := range w.files {
		d := &design{approval: "destructive", onFailure: "rollback", drift: "correct"}
		for i, earlier := range slices.Backward(f.designs) {
			for _, u := range earlier.units {
				stays := i == len(f.designs)-1 && f.sha != "" || slices.Contains(f.guarded, u.name)
				if !stays || taken[u.name] || w.released[u.name] {
					continue
				}
				taken[u.name], d.units = true, append(d.units, w.lastVersion(f, u))
			}
		}
		if f.sha != "" || len(d.units) > 0 {
			w.upload(f, d)
		}
	}
}

// lastVersion has a new image, unless the spec is known to be ready with a healthy one.
func (w *world) lastVersion(f *file, u unit) unit {
	for _, t := range w.named(u.name) { // An object cannot be replaced while it changes hands, or is protected.
		if t.part != "" {
			continue
		}
		if u.variant = t.variant; t.id == w.status(f).Resources[u.key].ID {
			break // Any other is what a rollback left.
		}
	}
	if !f.calm || sick(u.image) {
		u.image = w.healthyImage()
	}
	u.imports, u.protect, u.bakes = w.stillImports(u), false, false
	return u
}

func (u unit) hasImage() bool { return u.family() != application }

// unready names a spec that is not done, and gives it only what a spec may ask of a person.
func (w *world) unready() (what string) {
	for _, f := range w.files {
		s := w.status(f)
		done := s.Phase == status.Ready && s.Source.SHA256 == f.sha || f.sha == "" && (s.Phase == status.Deleted || s.Phase == "")
		if done {
			continue
		}
		what = cmp.Or(what, fmt.Sprintf("%s is %s: %s", f.name, s.Phase, s.Message))
		switch {
		case w.unfinished > 0 || s.Source.SHA256 != f.sha:
		case s.Paused != nil:
			w.send(commandTopic, command.Command{Action: command.Resume, Spec: f.name})
		case s.Reason == status.ForApproval, s.Reason == status.Rejected:
			w.approve(f, s)
		case strings.Contains(s.Message, "runs again only on retry"):
			w.send(commandTopic, command.Command{Action: command.Retry, Spec: f.name})
		case waitsFor(s, status.ForContinue):
			w.send(commandTopic, command.Command{Action: command.Continue, Spec: f.name})
		case waitsFor(s, status.ForCapacity):
			w.send(commandTopic, command.Command{Action: command.Scale, Spec: f.name, Resource: "*[0-9x]", Desired: new(1)})
		case (f.sha == "" || !slices.ContainsFunc(f.latest().units, unit.hasImage)) && (s.Phase == status.Cancelled || s.Phase == status.RolledBack || s.Phase == status.Failed):
			// With no image to change, it cannot be dropped anew.
			w.send(commandTopic, command.Command{Action: command.Retry, Spec: f.name})
		}
	}
	return what
}

func (w *world) unanswered() string {
	for _, o := range w.orders {
		for _, f := range w.files {
			if o.open(f) {
				if s := w.status(f); s.Paused != nil && w.unfinished == 0 {
					w.send(commandTopic, command.Command{Action: command.Resume, Spec: f.name})
				} else if waitsFor(s, status.ForContinue) && w.unfinished == 0 {
					w.send(commandTopic, command.Command{Action: command.Continue, Spec: f.name})
				}
				return fmt.Sprintf("%s has not told of the %s command %s", f.name, o.Action, o.ID)
			}
		}
		if len(o.answered) == 0 {
			return fmt.Sprintf("the %s command %s was neither carried out nor refused", o.Action, o.ID)
		}
	}
	return ""
}

// unserved names a fleet of the last specs that lacks a healthy instance of its build.
func (w *world) unserved() string {
	for _, f := range w.files {
		if f.sha == "" {
			continue
		}
		for _, u := range f.latest().units {
			t, _ := w.standingFor(u)
			if what := cmp.Or(w.shortfall(u), when(t.healthy < t.size, t.id+" is short")); what != "" {
				return f.name + " is ready, but " + what
			}
			if t.copied {
				w.cover("a copy serves")
			}
		}
	}
	return ""
}

func (w *world) checkInventory() {
	wanted := map[string]int{}
	for _, f := range w.files {
		if f.sha == "" {
			continue
		}
		for _, u := range f.latest().units {
			wanted[u.name] = u.family().objects()
			t, _ := w.standingFor(u)
			has := func(label string) bool { return bytes.Contains(t.document, []byte(strconv.Quote(label+"/"+w.site))) }
			if labels := w.labels(f); u.family() == elastigroup && !slices.ContainsFunc(labels, has) {
				w.breaks(actsOnce, "%s does not have the newest values, one of %s and %s: %s", u.name, labels, w.site, t.document)
			}
		}
	}
	for _, f := range w.used() {
		for _, t := range w.things(f) {
			// The last release may leave a fleet beside its copy. The status names it, and the next plan would delete it.
			count := len(slices.DeleteFunc(w.named(t.name), func(t thing) bool { return f == blueGreen && (t.going || t.idle && wanted[t.name] > 0) }))
			if !w.released[t.name] && !w.foreign[t.name] && count != wanted[t.name] {
				w.breaks(survivesCrashes, "%d objects are named %s, and the specs declare %d", count, t.name, wanted[t.name])
			}
		}
	}
}

// checkCounts compares the tally with the commands that were said to be done.
func (w *world) checkCounts() {
	f := w.file(anchor)
	scales := func(headline string) int {
		return f.count(func(e status.Event) bool {
			return e.Headline() == headline && strings.HasPrefix(e.Message, tallyKey+":")
		})
	}
	tally, _ := f.latest().unit(w.tally.name)
	w.eventually(keepsCapacity, func() string {
		t, _ := w.standingFor(tally)
		return when(t.size < tallySize+scales("scale done"), fmt.Sprintf("%d commands each added one to the tally, but it went from %d to %d", scales("scale done"), tallySize, t.size))
	})
	// A schedule's or a trigger's scale that has failed is tried again.
	if t, _ := w.standingFor(tally); t.size > tallySize+scales("scale done")+scales("scale failed") {
		w.breaks(actsOnce, "%d commands each added one to the tally, but it went from %d to %d", scales("scale done"), tallySize, t.size)
	}
	if fired := f.count(from("trigger")); fired > w.alarms {
		w.breaks(actsOnce, "%d alarms fired a trigger %d times", w.alarms, fired)
	}
	for _, f := range w.files {
		if runs := f.count(from("schedule")); runs > w.periods() {
			w.breaks(actsOnce, "the schedule of %s ran %d times in %d periods", f.name, runs, w.periods())
		}
		if len(f.events) != f.lastEvent {
			w.breaks(actsOnce, "only %d of the %d events of %s were published", len(f.events), f.lastEvent, f.name)
		}
	}
}
