package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/timetable"
)

// addSchedules adds what a forecast starts from.
func addSchedules(s *status.Status, stored *state.Spec, inForce *spec.Spec, catalog cloud.Catalog) {
	addHolds(s, stored, catalog)
	addFreeze(s, inForce)
	if len(inForce.Schedules) == 0 {
		return
	}
	s.Schedules, s.ScheduledTo = map[string]status.Schedule{}, stored.Head.ScheduledTo.UTC()
	for _, name := range slices.Sorted(maps.Keys(inForce.Schedules)) {
		schedule := inForce.Schedules[name]
		if !schedule.Disabled {
			warnIfOver(s, fmt.Sprintf("the except dates of the schedule %q", name), schedule.Except, schedule.TimeZone)
		}
		schedule.Command.Values = nil // They may be secret.
		s.Schedules[name] = status.Schedule{
			Cron: schedule.Cron, TimeZone: schedule.TimeZone, EverySeconds: int64(schedule.Every / time.Second), At: schedule.At.UTC(),
			Except: schedule.Except, Enabled: !schedule.Disabled, SkipUntil: stored.Head.Skips[name].UTC(), Command: schedule.Command,
		}
		if schedule.Command.Action != command.Scale || schedule.Disabled {
			continue
		}
		records, _ := stored.Targets(schedule.Command) // What does not exist yet has no sizes.
		for _, r := range records {
			shown := s.Resources[r.Key]
			shown.Sizes = sizing.Status(catalog.Declaration(r.Type).Sizes, r)
			s.Resources[r.Key] = shown
		}
	}
}

func addHolds(s *status.Status, stored *state.Spec, catalog cloud.Catalog) {
	for key, hold := range stored.Head.Holds {
		if r := stored.Serving(key); r != nil && r.Type == hold.Type {
			shown, names := s.Resources[key], catalog.Declaration(r.Type).Sizes
			shown.Sizes, shown.Hold = sizing.Status(names, r), sizing.HoldStatus(names, hold, r)
			s.Resources[key] = shown
		}
	}
}

func addFreeze(s *status.Status, inForce *spec.Spec) {
	for _, w := range inForce.Policy.Freeze {
		s.Freeze = append(s.Freeze, status.Freeze{Cron: w.Cron, DurationSeconds: int64(w.Duration / time.Second), Dates: w.Dates, TimeZone: w.TimeZone})
		warnIfOver(s, "the dates of a freeze", w.Dates, w.TimeZone)
	}
}

// warnIfOver tells of a list of holidays that nobody has continued.
func warnIfOver(s *status.Status, what string, dates timetable.Dates, timeZone string) {
	if dates.Over(timeZone, time.Now()) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s have run out with %s: add the coming ones, or remove them", what, dates[len(dates)-1]))
	}
}

// NextWarning is when a list of dates will next run out, and so change the status by itself. It is zero if none will.
func NextWarning(inForce *spec.Spec) time.Time {
	var first timing.Requeue
	note := func(dates timetable.Dates, timeZone string) {
		if !dates.Over(timeZone, time.Now()) {
			first.IdleUntil(dates.End(timeZone))
		}
	}
	for _, schedule := range inForce.Schedules {
		note(schedule.Except, schedule.TimeZone)
	}
	for _, w := range inForce.Policy.Freeze {
		note(w.Dates, w.TimeZone)
	}
	return first.At
}
