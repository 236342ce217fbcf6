package simulation_test

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// The oracles in this file read the sandbox's log of calls, each just after it took effect.

var (
	idPattern    = regexp.MustCompile(`\b(sig|o|ols|simrs|smi|lt)-[0-9a-f]+`)
	groupPattern = regexp.MustCompile(`AutoScalingGroupName=([\w-]+)`)
	sizePattern  = regexp.MustCompile(`(?:"(target|minimum|maximum)":|(DesiredCapacity|MinSize|MaxSize)=)(\d+)`)
)

// nameIn gives the unit that a request is about.
func (w *world) nameIn(request string) string {
	return cmp.Or(namePattern.FindString(request), w.names[idPattern.FindString(request)])
}

func (w *world) seeCall(c sandbox.Call) {
	if c.Write {
		w.seen = sighting{}
	}
	if !c.Write || c.Status != http.StatusOK || w.landing == nil {
		return
	}
	text := c.Path + " " + c.Query.Encode() + " " + string(c.Body)
	name, id := w.nameIn(text), idPattern.FindString(text)
	if group := groupPattern.FindStringSubmatch(text); group != nil {
		id = group[1]
	}
	if name == "" { // It steers a deployment, which has an id of its own.
		return
	}
	author := cmp.Or(w.landing.spec, w.authors[name])
	w.logf("CLOUD %s: %s %s %s %s", author, c.Operation, name, id, imagePattern.FindString(text))
	f := w.file(author)
	if f == nil {
		w.breaks(map[bool]promise{true: staysInScope, false: sameWritesNothing}[author == stray], "%s called %s on %s", author, c.Operation, name)
		return
	}
	w.checkPushIsWhole(f, text)
	w.writtenAt[name] = time.Now()
	sizes := sizePattern.FindAllStringSubmatch(text, -1)
	switch {
	case slices.Contains(creates, c.Operation):
		w.seeCreate(name, c.Operation)
		delete(w.drained, id)
	case slices.Contains(deletes, c.Operation), strings.Contains(text, "MaxSize=0"): // A group is emptied before it is deleted.
		w.destroyed[name], w.drained[id] = true, strings.Contains(text, "MaxSize=0")
		w.checkDestruction(f, name, id)
	case slices.Contains(rollStarts, c.Operation):
		w.rolls = append(w.rolls, rollStart{f, name, withoutUUIDs(text), w.updates[name], time.Now(), w.landing.answered})
		w.cover(string(familyOf(name)) + " rolled")
		if familyOf(name).hosted() {
			for _, delay := range []time.Duration{4, 8, 16, 40, 120} {
				w.after(delay*time.Second, w.saveProgress)
			}
		}
		if w.mayRollOnCommand() {
			w.unsettledAt[name] = time.Now()
		}
	case len(sizes) > 0:
		w.checkSizes(f, name, id, sizes)
		delete(w.drained, id)
	case c.Operation == "PauseManagedInstance", c.Operation == "ResumeManagedInstance":
		w.emptied[name], w.unsettledAt[name] = true, time.Now()
	case c.Operation == "update" && !bytes.Contains(c.Body, []byte("extra-")) && w.named(name)[0].extra:
		w.checkDestruction(f, name, "")
	}
	if image := imagePattern.FindString(text); image != "" {
		w.checkWave(f, name, image)
	}
	if onlyScales := len(sizes) > 0 && !imagePattern.MatchString(text); !onlyScales {
		w.checkCause(f, c.Operation, name)
		if !slices.Contains(rollStarts, c.Operation) {
			w.updates[name]++
		}
		if imagePattern.MatchString(text) && !unsafeToRepeat(c.Operation) {
			w.cover(string(familyOf(name)) + " updated")
		}
	}
}

func (w *world) checkCause(f *file, operation, name string) {
	switch {
	case !f.calm:
	case w.uploads[f.sha] == nil:
		w.breaks(invalidIsHarmless, "%s called %s on %s", f.name, operation, name)
	default:
		w.breaks(sameWritesNothing, "%s called %s on %s", f.name, operation, name)
	}
}

func (w *world) seeCreate(name, operation string) {
	things, f := w.named(name), familyOf(name)
	w.cover(string(f) + " created")
	w.builtAt[name] = time.Now()
	for i, t := range things {
		w.names[t.id] = when(t.id != "", name)
		w.emptied[name] = w.emptied[name] || t.part == "" && t.size == 0 && f.sized()
		for _, other := range things[:i] {
			switch {
			case other.part != t.part || w.released[name]:
			case other.variant != t.variant:
				w.switched[name] = true
				w.cover(string(f) + " replaced")
			case t.copied || other.copied:
				if serving := slices.ContainsFunc(things, func(t thing) bool { return t.copied && !t.idle }); serving && operation == "CreateAutoScalingGroup" {
					w.breaks(keepsCapacity, "%s is made again while its copy serves", name)
				}
			default:
				w.breaks(survivesCrashes, "%s exists twice", name)
			}
		}
	}
}

// checkWave looks at the first call that brings an image to a unit. Later ones may be a rollback's.
func (w *world) checkWave(f *file, name, image string) {
	first := !slices.Contains(w.images[name], image)
	if w.images[name] = append(w.images[name], image); !first || w.landing.answered {
		return
	}
	w.builtAt[name] = time.Now()
	shortfall := "no spec asks for that"
	for _, d := range f.designs {
		if u, ok := d.unit(name); ok && u.image == image {
			before, waits := d.dependency(u)
			if !waits || w.released[before.name] {
				return
			}
			if shortfall = w.shortfall(before); shortfall == "" {
				return
			}
		}
	}
	w.breaks(stopsWaves, "%s gave %s to %s, but %s", f.name, image, name, shortfall)
}

func (w *world) checkSizes(f *file, name, id string, sizes [][]string) {
	w.unsettledAt[name] = time.Now()
	w.cover(string(familyOf(name)) + " scaled")
	commanded := slices.ContainsFunc(w.orders, func(o *order) bool { return o.Action == command.Scale && o.open(f) })
	for _, size := range sizes {
		n, err := strconv.Atoi(size[3])
		expect.NoError(w.t, err)
		desired := size[1] == "target" || size[2] == "DesiredCapacity"
		if desired && n == 0 {
			w.emptied[name], w.emptiedAt[name] = true, time.Now()
		}
		owed := (w.switched[name] || familyOf(name) == blueGreen) && slices.Contains(w.asked[name], size[0])
		if owed && !commanded {
			w.cover("a size owed to a successor")
		}
		switch {
		case name == w.tally.name && desired:
			w.checkTally(id, n)
		case commanded, owed:
		case w.drained[id] && (!desired || slices.Contains(w.sizes[name], n) || slices.Contains(w.asked[name], size[0])):
			w.cover("a drained fleet filled again")
		case desired && len(w.sizes[name]) > 1 && slices.Contains(w.sizes[name], n):
		case desired && n == scheduledSize && slices.ContainsFunc(f.designs, func(d *design) bool { return d.scheduled }):
		default:
			w.breaks(leavesSizes, "%s sent %s to %s", f.name, size[0], name)
		}
		w.asked[name] = append(w.asked[name], size[0])
	}
}

// checkTally holds while commands are under way. The end of a run checks the exact sum.
func (w *world) checkTally(id string, sent int) {
	most := tallySize + w.alarms + w.periods()
	for _, o := range w.orders {
		if o.Resource == tallyKey && o.By != nil {
			most += *o.By
		}
	}
	if sent > most {
		w.breaks(actsOnce, "the tally is set to %d, but all commands together make %d", sent, most)
	}
	if sent < w.tallies[id] {
		w.breaks(leavesSizes, "the tally goes down from %d to %d", w.tallies[id], sent)
	}
	w.tallies[id] = sent
}

func (w *world) periods() int { return int(time.Since(w.start) / period) }

func (g grant) weakens() bool {
	return slices.ContainsFunc(g.changes, func(c status.Change) bool { return c.Action == status.Weaken })
}

// unguarded reports whether `approval: never` may have been in force since the spec settled.
func (f *file) unguarded() bool {
	never := func(d *design) bool { return f.approvalOf(d) == "never" }
	if f.settled != nil && !f.wasDeleted && !never(f.settled) && !slices.ContainsFunc(f.grants, grant.weakens) {
		return false
	}
	return slices.ContainsFunc(f.since, never)
}

func (w *world) checkDestruction(f *file, name, id string) {
	var versions []unit
	for _, d := range f.since {
		u, _ := d.unit(name)
		versions = append(versions, u)
	}
	// What blue/green has left beside the fleet that serves is nothing that a spec declares.
	leftover := familyOf(name) == blueGreen && slices.ContainsFunc(w.named(name), func(t thing) bool { return t.part == "" && !t.idle && t.id != id })
	if f.settled != nil && !leftover && versions[0].protect && familyOf(name) != manager && !slices.ContainsFunc(versions, func(u unit) bool { return u.name != "" && !u.protect }) {
		w.breaks(asksApproval, "%s destroyed %s, which is protected", f.name, name)
	}
	for _, g := range f.grants {
		if slices.ContainsFunc(g.changes, func(c status.Change) bool {
			return c.Destructive && c.Action != status.Weaken && namePattern.FindString(c.Name) == name &&
				(c.ID == id || familyOf(name) != elastigroup && !namePattern.MatchString(id))
		}) {
			return
		}
	}
	if !f.unguarded() {
		w.breaks(asksApproval, "%s destroyed %s %s, which no approved plan shows", f.name, name, id)
	} else if f.settled != nil && !leftover && !slices.ContainsFunc(versions, func(u unit) bool {
		return u.name == "" || u.variant != versions[0].variant || u.extra != versions[0].extra
	}) {
		w.breaks(asksApproval, "%s destroyed %s without approval, though no upload asks for that", f.name, name)
	}
}

func (w *world) checkWeakening(f *file, after *design) {
	before := f.settled
	if before == nil || f.wasDeleted || f.unguarded() || slices.ContainsFunc(f.grants, grant.weakens) {
		return
	}
	modes := []string{"never", "destructive", "always"}
	weakened := slices.Index(modes, f.approvalOf(after)) < slices.Index(modes, f.approvalOf(before)) || before.freeze && !after.freeze
	for _, was := range before.units {
		is, stays := after.unit(was.name)
		weakened = weakened || stays && was.protect && !is.protect
	}
	if weakened {
		w.breaks(asksApproval, "a guard of %s was lowered without approval", f.name)
	}
}

type rollStart struct {
	file          *file
	name, request string
	// updates counts the unit's other writes before it.
	updates int
	at      time.Time
	// late is set if it landed after its caller had given up.
	late bool
}

// checkRolls finds a roll that repeats the one before it, in one run of one revision, with no command to account for it.
func (w *world) checkRolls() {
	last, commanded := map[string]rollStart{}, map[string]int{}
	for _, roll := range w.rolls {
		before, f := last[roll.name], roll.file
		if last[roll.name] = roll; before.file != f || before.request != roll.request || before.updates != roll.updates {
			continue
		}
		moved := f.count(func(e status.Event) bool {
			return e.Revision > 0 && e.Command == nil && !e.Time.Before(before.at) && !e.Time.After(roll.at)
		})
		if moved > 0 {
			continue
		}
		commanded[f.name+roll.name]++
		if commanded[f.name+roll.name] > f.count(func(e status.Event) bool {
			return strings.HasPrefix(e.Headline(), "roll ") && e.Command.Outcome != status.Refused
		}) {
			w.breaks(survivesCrashes, "%s rolled %s a second time, %s into the run", f.name, roll.name, roll.at.Sub(w.start))
		}
	}
}

func (f *file) count(matches func(status.Event) bool) (n int) {
	for _, e := range f.events {
		if matches(e) {
			n++
		}
	}
	return n
}
