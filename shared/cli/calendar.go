package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/timetable"
)

// calendar puts into words what sets a spec's days apart: holds, excepted dates and freezes.
type calendar struct {
	status status.Status
	// now is in the zone that times are shown in.
	now time.Time
}

func (c calendar) format(t time.Time) string { return t.In(c.now.Location()).Format(runLayout) }

func (c calendar) windows() (windows []timetable.Window) {
	for _, freeze := range c.status.Freeze {
		windows = append(windows, freeze.Window())
	}
	return windows
}

// headlines has a line for each hold, and one for the first freeze that begins before a time.
func (c calendar) headlines(before time.Time) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(c.status.Resources)) {
		if hold := c.status.Resources[key].Hold; hold != nil {
			lines = append(lines, c.holdText(key, *hold))
		}
	}
	from, comes := timetable.NextFreeze(c.windows(), c.now)
	until, _ := timetable.Frozen(c.windows(), from)
	switch {
	case !comes || !from.Before(before):
	case from.After(c.now):
		lines = append(lines, fmt.Sprintf("Changes are frozen from %s until %s.", c.format(from), c.format(until)))
	default:
		lines = append(lines, fmt.Sprintf("Changes are frozen until %s.", c.format(until)))
	}
	return lines
}

func (c calendar) holdText(key string, hold status.Hold) string {
	text := fmt.Sprintf("The size of %s is held until %s", key, c.format(hold.Until))
	if c.outlasts(hold) {
		text = fmt.Sprintf("The size of %s is held until the pause ends", key)
	}
	if size := hold.ReturnsTo; size != (status.Size{}) {
		text += ". Without the hold it would now be " + strings.Join(sizeParts(command.Command{Min: size.Min, Desired: size.Desired, Max: size.Max}), ", ")
	}
	return text + "."
}

// outlasts reports whether a pause keeps the hold from ending on time.
func (c calendar) outlasts(hold status.Hold) bool {
	pause := c.status.Paused
	return pause != nil && (pause.Until.IsZero() || pause.Until.After(hold.Until))
}

// runNote says why a schedule's next run is not the one that its rule gives, or will not show at once.
func (c calendar) runNote(schedule status.Schedule, next time.Time) string {
	if at, excepted := exceptedRun(schedule, c.now); excepted && (next.IsZero() || at.Before(next)) {
		return "not on " + at.In(zoneNamed(schedule.TimeZone)).Format("Mon 2 Jan")
	}
	var held []string
	for _, key := range c.scaledBy(schedule) {
		if hold := c.status.Resources[key].Hold; hold != nil && !next.IsZero() && next.Before(hold.Until) {
			held = append(held, key)
		}
	}
	if len(held) == 0 {
		return ""
	}
	return "waits for the hold on " + strings.Join(held, ", ")
}

// exceptedRun gives the first run after a time, if `except` leaves it out.
func exceptedRun(schedule status.Schedule, after time.Time) (at time.Time, excepted bool) {
	rule := schedule.Rule()
	actual, _ := rule.Next(after)
	rule.Except = nil
	at, due := rule.Next(after)
	return at, due && !at.Equal(actual)
}

func (c calendar) scaledBy(schedule status.Schedule) []string {
	if !schedule.Enabled || schedule.Command.Action != command.Scale {
		return nil
	}
	keys, _ := schedule.Command.Resources(slices.Sorted(maps.Keys(c.status.Resources))) // One that matches nothing scales nothing.
	return keys
}

// notes are for one resource's row of the chart, which covers what is left of a day.
func (c calendar) notes(key string, from, to time.Time) (notes []string) {
	if from.Before(c.now) {
		from = c.now
	}
	if hold := c.status.Resources[key].Hold; hold != nil && hold.Until.After(from) {
		if hold.Until.Before(to) && !c.outlasts(*hold) {
			notes = append(notes, "held until "+hold.Until.In(c.now.Location()).Format("15:04"))
		} else {
			notes = append(notes, "held")
		}
	}
	var excepted []string
	for _, name := range slices.Sorted(maps.Keys(c.status.Schedules)) {
		if schedule := c.status.Schedules[name]; len(schedule.Except) > 0 && slices.Contains(c.scaledBy(schedule), key) {
			if at, left := exceptedRun(schedule, from.Add(-time.Nanosecond)); left && at.Before(to) {
				excepted = append(excepted, name)
			}
		}
	}
	if len(excepted) > 0 {
		notes = append(notes, "no "+strings.Join(excepted, ", "))
	}
	if at, comes := timetable.NextFreeze(c.windows(), from); comes && at.Before(to) {
		notes = append(notes, "freeze")
	}
	return notes
}
