// Package timetable says when a schedule is due and when a freeze holds. It reads no clock.
package timetable

import "time"

// Shortest is the least that Rule.Every and Window.Duration may be.
const Shortest = time.Minute

// Rule has exactly one of Cron, Every and At. A rule that is not valid is never due.
type Rule struct {
	Cron string `json:"cron,omitempty"`
	// Every is in whole seconds, and counted from the Unix epoch.
	Every time.Duration `json:"every,omitempty"`
	At    time.Time     `json:"at,omitzero"`
	// Except are the days on which it is not due.
	Except Dates `json:"except,omitempty"`
	// TimeZone is that of Cron and Except. Empty means UTC.
	TimeZone string `json:"timeZone,omitempty"`
}

// Next is the first due time strictly after the given one, in UTC.
func (r Rule) Next(after time.Time) (time.Time, bool) { return r.compile()(after) }

// Latest is the last due time in (after, upTo], in UTC.
func (r Rule) Latest(after, upTo time.Time) (time.Time, bool) { return r.compile().latest(after, upTo) }

// series gives the first due time strictly after another.
type series func(after time.Time) (time.Time, bool)

func (r Rule) compile() series { return r.onEveryDay().outside(r.Except.in(r.TimeZone)) }

func (r Rule) onEveryDay() series {
	switch {
	case r.Cron != "":
		pattern, patternErr := parseCron(r.Cron)
		zone, zoneErr := loadZone(r.TimeZone)
		if patternErr == nil && zoneErr == nil {
			return pattern.in(zone)
		}
	case r.Every >= Shortest:
		return every(int64(r.Every / time.Second))
	case !r.At.IsZero():
		return once(r.At)
	}
	return never
}

func never(time.Time) (time.Time, bool) { return time.Time{}, false }

func once(at time.Time) series {
	return func(after time.Time) (time.Time, bool) {
		if at.After(after) {
			return at.UTC(), true
		}
		return never(after)
	}
}

func every(seconds int64) series {
	return func(after time.Time) (time.Time, bool) {
		sinceLast := (after.Unix()%seconds + seconds) % seconds
		return time.Unix(after.Unix()-sinceLast+seconds, 0).UTC(), true
	}
}

// latest halves the gap, so its cost hardly depends on how many due times are in it.
func (next series) latest(after, upTo time.Time) (time.Time, bool) {
	within := func(after time.Time) (time.Time, bool) {
		due, ok := next(after)
		return due, ok && !due.After(upTo)
	}
	last, found := within(after)
	if !found {
		return time.Time{}, false
	}
	// Nothing is due in (limit, upTo].
	for limit := upTo; ; {
		following, more := within(last)
		if !more {
			return last, true
		}
		last = following
		middle := last.Add(limit.Sub(last) / 2)
		if later, more := within(middle); more {
			last = later
		} else {
			limit = middle
		}
	}
}
