package state

import "time"

// Guards are the parts of a spec's policy that hold its next revision back.
type Guards struct {
	Approval string   `json:"approval"`
	Freeze   []Window `json:"freeze,omitempty"`
	// Automation is a digest of the schedules and triggers. They act on fleets, so a change to them counts as a change.
	Automation string `json:"automation,omitempty"`
}

// Window is one freeze: one that recurs, or one on Dates.
type Window struct {
	Cron     string        `json:"cron"`
	Duration time.Duration `json:"duration"`
	Dates    []string      `json:"dates,omitempty"`
	TimeZone string        `json:"timeZone,omitempty"`
}
