package simulation_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// send publishes a command, or has a user's own schedule give it. Now and then it is sent again with the same id.
func (w *world) send(topic string, c command.Command) {
	c.ID = fmt.Sprint("c", w.serial())
	o := &order{Command: c, answered: map[string]bool{}}
	w.orders = append(w.orders, o)
	for _, f := range w.files {
		if o.concerns(f) {
			f.stir()
		}
	}
	if w.scopes != nil && strings.HasPrefix(c.Spec, teamPrefix) && w.chance(0.7) {
		topic = teamTopic(topic)
	}
	handled := func(reply handler.Reply) {
		o.deliveries--
		o.taken = slices.Concat(o.taken, reply.Accepted, reply.Duplicate)
	}
	sendOnce := func() {
		if topic == commandTopic && w.chance(0.2) {
			o.deliveries += w.deliver(w.schedule, c, handled)
		} else {
			o.deliveries += w.publish(topic, c, handled)
		}
	}
	if sendOnce(); w.chance(0.25) {
		o.deliveries++
		w.unfinished++
		w.after(w.between(0, pick(w.scheduler, time.Second, 2*time.Minute)), func() {
			o.deliveries--
			w.unfinished--
			sendOnce()
		})
	}
}

func (w *world) command() {
	f := w.someFile()
	c := command.Command{Spec: pick(w.scheduler, f.name, f.name, f.name, f.name, "*/*", "no/such.yaml"), Action: pick(w.scheduler,
		command.Roll, command.Roll, command.Set, command.Set, command.Sync, command.Sync, command.Stop, command.Start, command.Continue, command.Cancel,
		command.Cancel, command.Retry, command.Retry, command.Rollback, command.Rollback, command.Pause, command.Resume, command.Skip, command.Forget,
	)}
	switch c.Action {
	case command.Roll, command.Stop, command.Start:
		c.Resource = "*"
		if c.Action == command.Roll && slices.Contains(w.used(), release) && w.chance(0.3) {
			c.Resource = "release*Group"
		}
	case command.Set:
		c.Values = map[string]json.RawMessage{"label": fmt.Appendf(nil, `"label%d"`, w.serial())}
	case command.Sync:
		c.Correct = w.chance(0.5)
	case command.Skip:
		c.Schedule = "tick"
	case command.Pause:
		if w.chance(0.7) {
			c.Until = time.Now().Add(w.between(time.Minute, 5*time.Minute))
		}
	case command.Rollback:
		if c.DryRun = w.chance(0.15); c.DryRun { // It has no event, and gives no cause to write.
			w.publish(commandTopic, c, func(handler.Reply) {})
		} else {
			w.rollBack(c)
		}
		return
	case command.Forget:
		w.forget(f)
		return
	}
	w.send(commandTopic, c)
}

func (w *world) rollBack(c command.Command) {
	c.Action = command.Rollback
	for _, f := range w.files {
		if (&order{Command: c}).concerns(f) {
			f.since = append(f.since, f.designs...)
			w.noteDesigns(f.designs...)
		}
	}
	w.send(commandTopic, c)
}

// rollAll rolls every fleet of a spec with nothing changed.
func (w *world) rollAll() {
	w.send(commandTopic, command.Command{Action: command.Roll, Spec: w.someFile().name, Resource: "*"})
}

// forget gives up one object, or all that a deleted file has left.
func (w *world) forget(f *file) {
	c := command.Command{Action: command.Forget, Spec: f.name}
	var units []unit
	if f.sha == "" {
		for _, d := range f.designs {
			units = append(units, d.units...)
		}
	} else if all := f.latest().units; len(all) > 0 {
		units = []unit{pick(w.scheduler, all...)}
		c.Resource = units[0].key
	}
	if len(units) == 0 || len(f.guarded) > 0 || c.Resource == tallyKey || c.Resource != "" && !units[0].family().single() {
		return
	}
	for _, u := range units {
		w.released[u.name] = true
	}
	w.send(approvalTopic, c)
	for w.broken == nil && c.Resource == "" && w.orders[len(w.orders)-1].open(f) && time.Since(f.stirredAt) < time.Hour {
		w.sweep() // The file must not come back, with new units, before it has been forgotten.
		w.run(3 * time.Minute)
	}
}

func (w *world) scale() {
	f := w.someFile()
	c := command.Command{Action: command.Scale, Spec: pick(w.scheduler, f.name, "team/*"), Resource: "*[0-9x]"} // All but the tally and a launch spec's cluster.
	switch w.IntN(4) {
	case 0:
		c.Desired = new(w.IntN(6))
	case 1:
		c.Reset = true
	case 2:
		c.ByPercent = new(pick(w.scheduler, -50.0, 50))
	default:
		c.By = new(pick(w.scheduler, -1, 1, 2))
	}
	w.send(commandTopic, c)
}

// count adds to the tally a few times, by commands and by the alarm that its trigger listens for.
func (w *world) count() {
	for range 1 + w.IntN(2) {
		if w.chance(0.7) {
			w.send(commandTopic, command.Command{Action: command.Scale, Spec: anchor, Resource: tallyKey, By: new(1)})
		} else {
			w.alarms++
			w.publish(eventsTopic, object{"AlarmName": "backlog", "NewStateValue": "ALARM", "StateChangeTime": fmt.Sprint(w.serial())}, func(handler.Reply) {})
		}
		w.run(w.between(0, 10*time.Second))
	}
}

// soundAlarm fires the one that rolls and bakes watch, for a while.
func (w *world) soundAlarm() {
	w.logf("ALARM")
	w.alarmed = true
	w.clouds.SetAlarm(alarmName, true)
	w.after(w.between(10*time.Second, 2*time.Minute), func() { w.clouds.SetAlarm(alarmName, false) })
}

// status is empty while the bucket has none.
func (w *world) status(f *file) status.Status { return w.statusOf(f.name) }

func (w *world) statusOf(name string) (s status.Status) {
	found, err := w.services.Bucket.Get(context.Background(), layout.StatusKey(name), status.MaxBytes)
	if !errors.Is(err, platform.ErrNotFound) {
		expect.NoError(w.t, err)
		expect.NoError(w.t, json.Unmarshal(found.Body, &s))
	}
	return s
}

func waitsFor(s status.Status, reason status.Reason) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), func(r status.Resource) bool { return r.Reason == reason })
}

// considerPlan mostly approves what waits, but sometimes in a way that must not count.
func (w *world) considerPlan(f *file) {
	s := w.status(f)
	if waitsFor(s, status.ForContinue) {
		w.send(commandTopic, command.Command{Action: command.Continue, Spec: f.name})
	}
	if s.Plan == nil || s.Reason != status.ForApproval && (s.Reason != status.Rejected || w.chance(0.7)) {
		return
	}
	switch w.IntN(10) {
	case 0:
		w.send(commandTopic, command.Command{Action: command.Approve, Spec: f.name, Plan: s.Plan.ID})
	case 1:
		w.send(approvalTopic, command.Command{Action: command.Approve, Spec: f.name, Plan: "p-0123456789abcdef"})
	default:
		w.approve(f, s)
	}
}

func (w *world) approve(f *file, s status.Status) {
	f.grants = append(f.grants, grant{s.Revision, s.Plan.Changes})
	w.send(approvalTopic, command.Command{Action: command.Approve, Spec: f.name, Plan: s.Plan.ID})
}
