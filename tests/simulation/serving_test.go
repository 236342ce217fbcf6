package simulation_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

// The oracles in this file hold what specdrop says against the instances in the sandbox.

func (w *world) checkReady(f *file, d *design, at time.Time) {
	for _, u := range d.units {
		if w.released[u.name] || w.writtenAt[u.name].After(at) {
			continue // The clouds have moved on since.
		}
		if shortfall := w.shortfall(u); shortfall != "" {
			w.breaks(readyServes, "%s is ready, but %s", f.name, shortfall)
		}
	}
}

// shortfall says how the clouds differ from a unit that is done, or nothing.
func (w *world) shortfall(u unit) string {
	t, exists := w.standingFor(u)
	switch {
	case !exists || t.going:
		return u.name + " does not exist"
	case w.drained[t.id]:
		return t.id + " has been emptied for its delete"
	case t.rolling && !w.mayRollOnCommand():
		return u.name + " is still rolling"
	case slices.ContainsFunc(t.images, func(image string) bool { return image != u.image }):
		return fmt.Sprintf("%s runs %s, and not %s", t.id, t.images, u.image)
	case sick(u.image) && len(t.images) > 0 && !w.emptied[u.name]:
		return u.name + " runs an image that cannot serve"
	case t.healthy < t.size && w.builtAt[u.name].After(w.unsettledAt[u.name]):
		return fmt.Sprintf("%s has %d of %d instances healthy", t.id, t.healthy, t.size)
	}
	return ""
}

func (w *world) mayRollOnCommand() bool {
	return slices.ContainsFunc(w.orders, func(o *order) bool { return o.Action == command.Roll && slices.ContainsFunc(w.files, o.open) })
}

// removal matches the first call that takes a fleet's instances away, and gives its id.
var removal = regexp.MustCompile(`^DELETE .*/(sig-\w+)|AutoScalingGroupName=([\w-]+).*&MaxSize=0&|DeleteAutoScalingGroup&AutoScalingGroupName=([\w-]+)`)

// checkSuccession looks at a call just before it takes effect. A fleet whose unit stays may go only once another serves.
func (w *world) checkSuccession(c *call) {
	match, f := removal.FindStringSubmatch(c.what), w.file(c.spec)
	if match == nil || f == nil {
		return
	}
	id := cmp.Or(match[1:]...)
	name := cmp.Or(namePattern.FindString(id), w.names[id])
	if f.wasDeleted || w.released[name] || slices.ContainsFunc(f.since, func(d *design) bool { _, stays := d.unit(name); return !stays }) {
		return
	}
	served, succeeded := false, false
	for _, t := range w.named(name) {
		serves := t.healthy > 0 && !t.going && !slices.Contains(t.images, noBuild)
		if t.id == id {
			served = serves
		} else if t.part == "" {
			succeeded = succeeded || serves && !t.idle || w.emptied[name]
		}
	}
	if served && !succeeded {
		w.breaks(keepsCapacity, "%s removes %s while no other fleet serves", f.name, id)
	}
	if served {
		w.cover("an old fleet removed")
	}
}

// shownFleets gives, by id, each object that a status names. Only one that serves its key has a health.
func (w *world) shownFleets() map[string]*status.Health {
	shown := map[string]*status.Health{}
	for _, f := range w.files {
		for _, r := range w.status(f).Resources {
			shown[r.ID] = r.Health
			for _, other := range r.Others {
				shown[other.ID] = nil
				w.cover("a fleet among the others")
			}
		}
	}
	return shown
}

// fleets are those that some spec answers for.
func (w *world) fleets() (all []thing) {
	for _, f := range w.used() {
		if f.fleet() {
			all = append(all, w.things(f)...)
		}
	}
	return slices.DeleteFunc(all, func(t thing) bool { return t.part != "" || t.going || w.released[t.name] || w.foreign[t.name] })
}

// unnamedFleet finds instances that run while no status tells of them.
func (w *world) unnamedFleet() string {
	shown := w.shownFleets()
	for _, t := range w.fleets() {
		if _, named := shown[t.id]; !named && t.running > 0 {
			return fmt.Sprintf("%s runs %d instances, and no status names it", t.id, t.running)
		}
	}
	return ""
}

// misreportedFleet finds a status whose health is not that of the instances. It has a sweep look again.
func (w *world) misreportedFleet() string {
	shown := w.shownFleets()
	for _, t := range w.fleets() {
		h := shown[t.id]
		// A sweep counts a Spot fleet only once an hour, so its autoscaler's work can go unseen for longer than a run lasts.
		if f := familyOf(t.name); h == nil || !f.sized() || t.rolling || w.autoscaled[t.name] && f != autoScaling && !f.hosted() {
			continue
		}
		short := t.healthy < t.size
		if short {
			w.cover("a short fleet in a status")
		}
		if (h.State == status.Healthy) == short || h.Desired != t.size || min(h.Healthy, t.size) != min(t.healthy, t.size) {
			w.sweep()
			w.run(3 * time.Minute)
			return fmt.Sprintf("%s has %d of %d instances healthy, and its status says %+v", t.id, t.healthy, t.size, *h)
		}
	}
	return ""
}
