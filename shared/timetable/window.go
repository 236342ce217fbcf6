package timetable

import (
	"slices"
	"time"
)

// Window opens whenever Cron is due, and stays open for Duration of elapsed time. Or else it is open on its Dates.
type Window struct {
	Cron     string        `json:"cron,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	Dates    Dates         `json:"dates,omitempty"`
	TimeZone string        `json:"timeZone,omitempty"`
}

// maxJoined bounds the work for windows that open every minute. Hourly ones reach the year's end first.
const maxJoined = 10_000

// Frozen reports whether a window is open, and until when. Windows that overlap or touch count
// as one. A freeze may go on past until, which is at most a year or 10,000 windows ahead.
func Frozen(windows []Window, now time.Time) (until time.Time, frozen bool) {
	until, horizon := now, now.UTC().AddDate(1, 0, 0)
	pending := make([]opening, len(windows))
	for i, w := range windows {
		pending[i] = opening{series: Rule{Cron: w.Cron, TimeZone: w.TimeZone}.compile(), lasts: w.Duration}
		pending[i].movePast(now.Add(-w.Duration))
	}
	dated := datedSpans(windows)
	for range maxJoined {
		if end, within := endOf(dated, until); within {
			if until = end; !until.Before(horizon) {
				return horizon, true
			}
		}
		i := slices.IndexFunc(pending, func(o opening) bool { return o.comes && !o.at.After(until) })
		if i < 0 {
			break
		}
		o, reached := &pending[i], until
		if opened, open := o.latest(reached.Add(-o.lasts), reached); open {
			until = opened.Add(o.lasts)
		}
		if !until.Before(horizon) {
			return horizon, true
		}
		o.movePast(reached)
	}
	if !until.After(now) {
		return time.Time{}, false
	}
	return until, true
}

// NextFreeze gives the first time from now on at which a window is open.
func NextFreeze(windows []Window, now time.Time) (from time.Time, comes bool) {
	if _, frozen := Frozen(windows, now); frozen {
		return now, true
	}
	var starts []time.Time
	for _, w := range windows {
		if at, opens := (Rule{Cron: w.Cron, TimeZone: w.TimeZone}).Next(now); opens {
			starts = append(starts, at)
		}
	}
	for _, s := range datedSpans(windows) {
		if s.from.After(now) {
			starts = append(starts, s.from)
		}
	}
	if len(starts) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(starts, time.Time.Compare), true
}

// DatesLostIn gives the window's entries of which the dates of the others leave out some time that is still to come.
func (w Window) DatesLostIn(others []Window, now time.Time) (lost Dates) {
	kept := datedSpans(others)
	for _, entry := range w.Dates {
		for _, s := range (Dates{entry}).in(w.TimeZone) {
			if s.from.Before(now) {
				s.from = now
			}
			if end, _ := endOf(kept, s.from); s.to.After(now) && end.Before(s.to) {
				lost = append(lost, entry)
			}
		}
	}
	return lost
}

func datedSpans(windows []Window) []span {
	var spans []span
	for _, w := range windows {
		spans = append(spans, w.Dates.in(w.TimeZone)...)
	}
	return joined(spans)
}

// opening is the first time that a window opens, of those that are not yet counted.
type opening struct {
	series
	lasts time.Duration
	at    time.Time
	comes bool
}

func (o *opening) movePast(t time.Time) { o.at, o.comes = o.series(t) }
