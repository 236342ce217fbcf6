package timetable

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// Dates are whole days in some time zone. Each entry is a date, or a range FIRST..LAST that includes both.
// An entry that is not valid counts as absent.
type Dates []string

const rangeMark = ".."

// CheckDates takes one entry of Dates. Its error reads on from the name of the setting.
func CheckDates(entry string) error {
	_, err := parseDays(entry)
	return err
}

// span runs from one time up to, and without, another.
type span struct{ from, to time.Time }

// parseDays gives clock readings: the midnights before the first day and after the last.
func parseDays(entry string) (span, error) {
	firstText, lastText, isRange := strings.Cut(entry, rangeMark)
	if !isRange {
		lastText = firstText
	}
	first, firstErr := time.Parse(time.DateOnly, strings.TrimSpace(firstText))
	last, lastErr := time.Parse(time.DateOnly, strings.TrimSpace(lastText))
	switch {
	case firstErr != nil || lastErr != nil:
		return span{}, errors.New("must be a date that exists, such as 2027-12-24, or a range such as 2027-12-27..2027-12-31")
	case last.Before(first):
		return span{}, errors.New("ends before it begins")
	case first.Year() < 1970:
		return span{}, errors.New("must be in the years 1970 to 9999")
	}
	return span{first, last.AddDate(0, 0, 1)}, nil
}

// joined sorts the spans, and makes one of those that overlap or touch.
func joined(spans []span) (whole []span) {
	slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	for _, s := range spans {
		if last := len(whole) - 1; last < 0 || s.from.After(whole[last].to) {
			whole = append(whole, s)
		} else if s.to.After(whole[last].to) {
			whole[last].to = s.to
		}
	}
	return whole
}

func (d Dates) readings() []span {
	var spans []span
	for _, entry := range d {
		if days, err := parseDays(entry); err == nil {
			spans = append(spans, days)
		}
	}
	return joined(spans)
}

// Normal gives the same entries for every way to write the same days, in order. It is nil if there are none.
func (d Dates) Normal() (normal Dates) {
	for _, days := range d.readings() {
		first, last := days.from.Format(time.DateOnly), days.to.AddDate(0, 0, -1).Format(time.DateOnly)
		if first != last {
			first += rangeMark + last
		}
		normal = append(normal, first)
	}
	return normal
}

// in gives the days as times, in order. A day on which the clocks change is shorter or longer.
func (d Dates) in(timeZone string) []span {
	if len(d) == 0 {
		return nil
	}
	zone, err := loadZone(timeZone)
	if err != nil {
		return nil
	}
	spans := d.readings()
	for i, days := range spans {
		spans[i] = span{firstReaching(days.from, zone), firstReaching(days.to, zone)}
	}
	return spans
}

// End is when the last of the dates ends, or zero if there are none.
func (d Dates) End(timeZone string) time.Time {
	if spans := d.in(timeZone); len(spans) > 0 {
		return spans[len(spans)-1].to
	}
	return time.Time{}
}

// Over reports whether there are dates, and the last of them has ended.
func (d Dates) Over(timeZone string, now time.Time) bool {
	end := d.End(timeZone)
	return !end.IsZero() && !now.Before(end)
}

// endOf gives the end of the span that a time lies in, if there is one.
func endOf(spans []span, t time.Time) (time.Time, bool) {
	for _, s := range spans {
		if !t.Before(s.from) && t.Before(s.to) {
			return s.to, true
		}
	}
	return time.Time{}, false
}

// outside leaves out the due times that lie in the spans. It leaps over each span, however many times are in it.
func (next series) outside(spans []span) series {
	return func(after time.Time) (time.Time, bool) {
		for {
			due, ok := next(after)
			end, within := endOf(spans, due)
			if !ok || !within {
				return due, ok
			}
			after = end.Add(-time.Nanosecond)
		}
	}
}
