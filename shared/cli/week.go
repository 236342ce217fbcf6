package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	forecastDays = 7
	runLayout    = "Mon 2 Jan 2006 15:04 MST"
)

// comingWeek is what a spec's schedules will do from now to the end of the seventh day after today.
type comingWeek struct {
	engine.Forecast
	days calendar
	end  time.Time
}

func weekOf(s status.Status, now time.Time) comingWeek {
	if s.Paused != nil && !s.Paused.Until.IsZero() && !s.Paused.Until.After(now) {
		s.Paused = nil // The worker has not written since.
	}
	zone := weekZone(s)
	today := now.In(zone)
	end := time.Date(today.Year(), today.Month(), today.Day()+forecastDays+1, 0, 0, 0, 0, zone)
	return comingWeek{engine.Foresee(s, now, end.Add(-time.Nanosecond)), calendar{s, today}, end}
}

func (w comingWeek) runRows() [][]styled { return runRows(w.days.status, w.Next, w.days.now) }

func (a *app) printForecast(s status.Status, now time.Time) {
	week := weekOf(s, now)
	for _, line := range week.days.headlines(week.end) {
		a.out.print(paint(color.FgYellow, "%s", line))
	}
	if len(s.Schedules) > 0 {
		a.out.printf("Next scheduled runs:")
		a.out.table(week.runRows())
	}
	for _, key := range slices.Sorted(maps.Keys(week.Sizes)) {
		a.drawWeek(key, week.Sizes[key], week.days)
	}
}

func zoneNamed(name string) *time.Location {
	zone, _ := time.LoadLocation(name) // The worker has checked it, and UTC serves if it is newer than this program.
	return cmp.Or(zone, time.UTC)
}

// weekZone is that of the first schedule that scales and names one, or else of the first freeze that does.
func weekZone(s status.Status) *time.Location {
	for _, name := range slices.Sorted(maps.Keys(s.Schedules)) {
		if schedule := s.Schedules[name]; schedule.Enabled && schedule.Command.Action == command.Scale && schedule.TimeZone != "" {
			return zoneNamed(schedule.TimeZone)
		}
	}
	for _, freeze := range s.Freeze {
		if freeze.TimeZone != "" {
			return zoneNamed(freeze.TimeZone)
		}
	}
	return time.UTC
}

// runRows lists the soonest first, and last the schedules that will not run.
func runRows(s status.Status, next map[string]time.Time, now time.Time) (rows [][]styled) {
	names := slices.Sorted(maps.Keys(s.Schedules))
	slices.SortStableFunc(names, func(a, b string) int {
		if next[a].IsZero() || next[b].IsZero() {
			return next[b].Compare(next[a])
		}
		return next[a].Compare(next[b])
	})
	for _, name := range names {
		schedule, at := s.Schedules[name], next[name]
		zone := zoneNamed(schedule.TimeZone)
		when, note := unstyled(at.In(zone).Format(runLayout)), ""
		switch {
		case !schedule.Enabled:
			when = paint(color.Faint, "disabled")
		case s.Paused != nil && s.Paused.Until.IsZero():
			when = paint(color.FgYellow, "held until resume")
		case at.IsZero():
			when = paint(color.Faint, "no more runs")
		case at.Equal(now):
			when = paint(color.FgYellow, "due now")
		case s.Paused != nil && at.Equal(s.Paused.Until):
			note = "when the pause ends"
		}
		if schedule.Enabled && note == "" && schedule.SkipUntil.After(now) {
			note = "skipped up to " + schedule.SkipUntil.In(zone).Format(runLayout)
		}
		if schedule.Enabled && note == "" && s.Paused == nil {
			note = calendar{s, now}.runNote(schedule, at)
		}
		rows = append(rows, []styled{when, unstyled(name), unstyled(scheduledText(schedule.Command)), paint(color.FgYellow, "%s", note)})
	}
	return rows
}

func sizeParts(c command.Command) (parts []string) {
	for _, size := range []struct {
		name string
		n    *int
	}{{"min", c.Min}, {"desired", c.Desired}, {"max", c.Max}, {"by", c.By}} {
		if size.n != nil {
			parts = append(parts, fmt.Sprint(size.name, " ", *size.n))
		}
	}
	return parts
}

func scheduledText(c command.Command) string {
	parts := sizeParts(c)
	switch {
	case c.ByPercent != nil:
		parts = append(parts, fmt.Sprintf("by %g%%", *c.ByPercent))
	case c.Reset:
		parts = append(parts, "reset")
	case c.Correct:
		parts = append(parts, "correct")
	}
	text := strings.TrimSpace(string(c.Action) + " " + c.Resource)
	if len(parts) > 0 {
		text += ": " + strings.Join(parts, ", ")
	}
	return text
}

// capacityOf falls back on the minimum where the cloud alone knows the desired size.
func capacityOf(size engine.SizeFrom) int { return *cmp.Or(size.Desired, size.Min, new(0)) }

// drawWeek gives each day a row, and each hour a cell as high as its peak.
func (a *app) drawWeek(key string, sizes []engine.SizeFrom, days calendar) {
	today := days.now
	sizes = slices.CompactFunc(sizes, func(a, b engine.SizeFrom) bool { return capacityOf(a) == capacityOf(b) })
	low, peak := capacityRange(sizes)
	if low == peak {
		a.out.printf("The capacity of %s stays at %d in the coming week.", key, peak)
		return
	}
	a.out.printf("Capacity of %s by hour (%s), %d now and %d at most:", key, today.Location(), capacityOf(sizes[0]), peak)
	a.out.print(a.out.fit(paint(color.Faint, "          0     6     12    18")))
	for day := range forecastDays + 1 {
		hour := func(h int) time.Time {
			return time.Date(today.Year(), today.Month(), today.Day()+day, h, 0, 0, 0, today.Location())
		}
		var cells strings.Builder
		for h := range 24 {
			cells.WriteRune(capacityCell(sizesDuring(sizes, hour(h), hour(h+1)), peak))
		}
		row := slices.Concat(
			unstyled(hour(12).Format("  Mon _2  ")), paint(color.FgCyan, "%s", &cells), unstyled("  "+dayText(sizesDuring(sizes, hour(0), hour(24)), hour(0))),
		)
		if notes := days.notes(key, hour(0), hour(24)); len(notes) > 0 {
			row = slices.Concat(row, paint(color.FgYellow, "  (%s)", strings.Join(notes, "; ")))
		}
		a.out.print(a.out.fit(row))
	}
}

// sizesDuring gives the size that holds at from, and those that begin before to.
func sizesDuring(sizes []engine.SizeFrom, from, to time.Time) []engine.SizeFrom {
	first := sort.Search(len(sizes), func(i int) bool { return sizes[i].Time.After(from) })
	end := sort.Search(len(sizes), func(i int) bool { return !sizes[i].Time.Before(to) })
	return sizes[max(first-1, 0):max(first, end)]
}

func capacityRange(sizes []engine.SizeFrom) (low, high int) {
	byCapacity := func(a, b engine.SizeFrom) int { return cmp.Compare(capacityOf(a), capacityOf(b)) }
	return capacityOf(slices.MinFunc(sizes, byCapacity)), capacityOf(slices.MaxFunc(sizes, byCapacity))
}

// capacityCell is blank for an hour that has passed, and a dot only for no capacity at all.
func capacityCell(sizes []engine.SizeFrom, peak int) rune {
	if len(sizes) == 0 {
		return ' '
	}
	heights := []rune("·▁▂▃▄▅▆▇█")
	_, high := capacityRange(sizes)
	return heights[(max(high, 0)*(len(heights)-1)+peak-1)/max(peak, 1)]
}

func dayText(sizes []engine.SizeFrom, start time.Time) string {
	const mostChanges = 3
	if len(sizes) > 1+mostChanges {
		low, high := capacityRange(sizes)
		return fmt.Sprintf("%d to %d, in %d changes", low, high, len(sizes)-1)
	}
	steps := []string{fmt.Sprint(capacityOf(sizes[0]))}
	for _, size := range sizes[1:] {
		steps = append(steps, fmt.Sprintf("%d at %s", capacityOf(size), size.Time.In(start.Location()).Format("15:04")))
	}
	return strings.Join(steps, ", ")
}
