package spec

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/timetable"
)

const maxEntryNameBytes = 64

var errEmpty = errors.New("must not be empty")

// Schedule runs a command on its own spec whenever its rule is due.
type Schedule struct {
	timetable.Rule
	Command  command.Command
	Disabled bool
}

// entry is a schedule or a trigger while it is being read.
type entry struct {
	body *value
	name *trail
	at   position
}

func (e entry) field(key string) (*value, *trail) { return e.body.get(key), e.name.key(key) }

// commandEntries goes through schedules or triggers, which have a command's keys besides their own.
func (r *reader) commandEntries(evaluated *value, noun string, own ...string) iter.Seq2[string, entry] {
	allowed := keys{known: slices.Concat(own, []string{"enabled"}, slices.Collect(maps.Keys(commandFields))), required: []string{"action"}}
	name := subject(noun + "s")
	return func(yield func(string, entry) bool) {
		all := r.entries(evaluated, name)
		if !r.fewEnough(all, name) || len(all.fields) > 0 && !r.fits(all.size, all.at) {
			return
		}
		for _, f := range all.fields {
			r.checkKey(f.key, f.at, "a "+noun+"'s name", maxEntryNameBytes)
			written, name := f.value.secretIf(all.secret), name.key(f.key)
			if r.section(written, name, allowed) == written && !yield(f.key, entry{written, name, f.at}) {
				return
			}
		}
	}
}

func (r *reader) disabled(e entry) bool {
	return r.setting(e.body.get("enabled"), boolType, e.name.key("enabled")).text == "false"
}

func (r *reader) schedules(written *value) map[string]Schedule {
	schedules := map[string]Schedule{}
	for key, e := range r.commandEntries(r.evaluated(written), "schedule", "cron", "every", "at", "except", "timeZone") {
		schedules[key] = Schedule{Rule: r.rule(e), Command: commandOf(r.command(e)), Disabled: r.disabled(e)}
	}
	return schedules
}

func (r *reader) rule(e entry) timetable.Rule {
	rule := timetable.Rule{Except: r.dates(e.field("except"))}
	zone, hasZone := r.timeZone(e.body, e.name), e.body.get("timeZone") != nil
	if rule.Except != nil {
		rule.TimeZone = unlessDefault(zone, utc)
	}
	switch r.oneOf(e.body, e.name, e.at, "cron", "every", "at") {
	case "cron":
		rule.Cron, rule.TimeZone = r.cron(e.body, e.name), unlessDefault(zone, utc)
	case "every":
		every, name := e.field("every")
		if rule.Every = r.duration(every, name, timetable.Shortest); rule.Every > timetable.Shortest && rule.Every%time.Second != 0 {
			r.reject(every, "%s must be a whole number of seconds", name)
		}
		if hasZone && e.body.get("except") == nil {
			r.fail(e.body.placeOf("timeZone"), "%s has no effect on every, which counts from 1970 in UTC: use cron", e.name.key("timeZone"))
		}
	case "at":
		at, name := e.field("at")
		r.checked(at, name, func(text string) (err error) {
			if zone != "" || !hasZone { // Otherwise the zone has a fault, or is not looked up.
				rule.At, err = timetable.ParseAt(text, zone)
			}
			return err
		})
	}
	return rule
}
