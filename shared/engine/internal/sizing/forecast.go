package sizing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Forecast is what a spec's schedules will do, if nothing else acts on it.
type Forecast struct {
	// Next is when each schedule next takes effect, however far off. One that never does is left out.
	Next map[string]time.Time
	// Sizes has, for each resource that schedules scale or that is held, its present size and then each change.
	Sizes map[string][]SizeFrom
}

// SizeFrom is a size that holds from a time on.
type SizeFrom struct {
	Time time.Time
	status.Size
}

// Foresee needs only a status, and works out sizes from now to until by the rules that the worker follows.
func Foresee(s status.Status, now, until time.Time) Forecast {
	f := forecaster{status: s, fleets: map[string]*state.Record{}, holds: map[string]state.Hold{}}
	f.Next, f.Sizes = map[string]time.Time{}, map[string][]SizeFrom{}
	for key, r := range s.Resources {
		if r.Sizes != nil {
			f.fleets[key], f.Sizes[key] = recordWith(*r.Sizes), []SizeFrom{{now, r.Sizes.Current}}
			if fleet := f.fleets[key]; r.Hold != nil {
				found := valuesOf(genericNames, r.Hold.ReturnsTo)
				f.holds[key] = state.Hold{Until: r.Hold.Until, Found: found, Unscaled: fleet.Sizing.Unscaled, Spec: fleet.Sizes}
			}
		}
	}
	start := now
	if s.Paused != nil {
		if s.Paused.Until.IsZero() {
			return f.Forecast
		}
		start = timing.Later(now, s.Paused.Until)
	}
	enabled := enabledSchedules(s)
	f.run(DueBetween(enabled, s.ScheduledTo, start), start) // What a pause or an outage held runs at its end.

	var coming []Due
	for name, schedule := range enabled {
		at, ok := schedule.Next(timing.Later(start, s.Schedules[name].SkipUntil))
		if _, late := f.Next[name]; ok && !late {
			f.Next[name] = at
		}
		for ; ok && schedule.Command.Action == command.Scale && !at.After(until); at, ok = schedule.Next(at) {
			coming = append(coming, Due{name, at, schedule.Command})
		}
	}
	f.run(coming, start)
	for key := range f.holds {
		f.endHold(key, start)
	}
	for key, sizes := range f.Sizes {
		f.Sizes[key] = slices.DeleteFunc(sizes, func(size SizeFrom) bool { return size.Time.After(until) })
	}
	return f.Forecast
}

func enabledSchedules(s status.Status) map[string]spec.Schedule {
	enabled := map[string]spec.Schedule{}
	for name, schedule := range s.Schedules {
		if schedule.Enabled {
			enabled[name] = spec.Schedule{Rule: schedule.Rule(), Command: schedule.Command}
		}
	}
	return enabled
}

// genericNames stand for a type's own names of its sizes, which a status does not give.
var genericNames = resource.Sizes{Min: "min", Max: "max", Desired: "desired"}

// recordWith keeps the current sizes in Sizing.Sent.
func recordWith(sizes status.Sizes) *state.Record {
	scaling := state.Sizing{Sent: valuesOf(genericNames, sizes.Current)}
	if sizes.BeforeScaling != nil {
		scaling.Unscaled = valuesOf(genericNames, *sizes.BeforeScaling)
	}
	return &state.Record{Options: state.Options{Sizes: valuesOf(genericNames, sizes.Spec)}, Sizing: scaling}
}

type forecaster struct {
	Forecast
	status status.Status
	// fleets are made-up records, which are never stored.
	fleets map[string]*state.Record
	// holds are those that have yet to end.
	holds map[string]state.Hold
}

// run takes the runs in the order that their commands would have: by time, and then by name.
func (f *forecaster) run(due []Due, notBefore time.Time) {
	slices.SortFunc(due, func(a, b Due) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Name, b.Name)) })
	keys := slices.Collect(maps.Keys(f.status.Resources))
	targets := map[string][]string{}
	for _, run := range due {
		if !run.At.After(f.status.Schedules[run.Name].SkipUntil) {
			continue
		}
		at := timing.Later(run.At, notBefore)
		if _, known := f.Next[run.Name]; !known {
			f.Next[run.Name] = at
		}
		if _, known := targets[run.Name]; !known && run.Action == command.Scale {
			targets[run.Name], _ = run.Resources(keys) // One that matches nothing is refused, and moves nothing.
		}
		for _, key := range targets[run.Name] {
			if hold, held := f.holds[key]; held && run.At.Before(hold.Until) {
				f.holds[key] = Count(genericNames, hold, state.PendingCommand{Request: state.Request{Command: run.Command}})
				continue
			}
			f.endHold(key, notBefore)
			f.scale(key, run.Command, at)
		}
	}
}

func (f *forecaster) endHold(key string, notBefore time.Time) {
	if hold, held := f.holds[key]; held {
		delete(f.holds, key)
		f.scale(key, Return(genericNames, hold).Command, timing.Later(hold.Until, notBefore))
	}
}

func (f *forecaster) scale(key string, c command.Command, at time.Time) {
	r := f.fleets[key]
	if r == nil {
		return
	}
	plan := Net(genericNames, r, r.Sizing.Sent, false, []state.PendingCommand{{Request: state.Request{Command: c}}})
	if !maps.Equal(plan.Sizes, r.Sizing.Sent) {
		sizes := f.Sizes[key]
		if last := len(sizes) - 1; last > 0 && sizes[last].Time.Equal(at) { // Only the net result is sent.
			sizes = sizes[:last]
		}
		f.Sizes[key] = append(sizes, SizeFrom{at, sizeOf(genericNames, plan.Sizes)})
	}
	f.fleets[key] = imagined(r.Sizes, plan.Sizes, plan.Unscaled)
}
