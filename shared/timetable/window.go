package timetable

import "time"

// Window opens whenever Cron is due, and stays open for Duration of elapsed time.
type Window struct {
	Cron     string        `json:"cron"`
	Duration time.Duration `json:"duration"`
	TimeZone string        `json:"timeZone,omitempty"`
}

// Frozen reports whether a window is open, and until when. Windows that overlap
// or touch count as one, and until is at most a year ahead.
func Frozen(windows []Window, now time.Time) (until time.Time, frozen bool) {
	openings := make([]series, len(windows))
	for i, w := range windows {
		openings[i] = Rule{Cron: w.Cron, TimeZone: w.TimeZone}.compile()
	}
	until, horizon := now, now.UTC().AddDate(1, 0, 0)
	for extended := true; extended; {
		extended = false
		for i, w := range windows {
			for {
				opened, open := openings[i].latest(until.Add(-w.Duration), until)
				if !open {
					break
				}
				if until, extended = opened.Add(w.Duration), true; !until.Before(horizon) {
					return horizon, true
				}
			}
		}
	}
	if !until.After(now) {
		return time.Time{}, false
	}
	return until, true
}
