package status

import (
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/timetable"
)

// Schedule has one of Cron, EverySeconds and At.
type Schedule struct {
	Cron         string    `json:"cron,omitempty"`
	TimeZone     string    `json:"timeZone,omitempty"`
	EverySeconds int64     `json:"everySeconds,omitempty"`
	At           time.Time `json:"at,omitzero"`
	// Except are the dates, and the ranges as FIRST..LAST, on which it does not run. They are in TimeZone.
	Except  []string `json:"except,omitempty"`
	Enabled bool     `json:"enabled"`
	// SkipUntil holds the runs up to and including that time.
	SkipUntil time.Time `json:"skipUntil,omitzero"`
	// Command lacks the values of a `set`.
	Command command.Command `json:"command"`
}

// Rule says when the schedule is due.
func (s Schedule) Rule() timetable.Rule {
	return timetable.Rule{Cron: s.Cron, Every: time.Duration(s.EverySeconds) * time.Second, At: s.At, Except: s.Except, TimeZone: s.TimeZone}
}

// Freeze has either Cron and DurationSeconds, or Dates.
type Freeze struct {
	Cron            string   `json:"cron,omitempty"`
	DurationSeconds int64    `json:"durationSeconds,omitempty"`
	Dates           []string `json:"dates,omitempty"`
	TimeZone        string   `json:"timeZone,omitempty"`
}

// Window says when the freeze holds.
func (f Freeze) Window() timetable.Window {
	return timetable.Window{Cron: f.Cron, Duration: time.Duration(f.DurationSeconds) * time.Second, Dates: f.Dates, TimeZone: f.TimeZone}
}

// Hold keeps a resource's sizes from the schedules for a time.
type Hold struct {
	Until time.Time `json:"until"`
	// ReturnsTo are the sizes that the resource would have by now without the hold. They are left out if they are secret.
	ReturnsTo Size `json:"returnsTo,omitzero"`
}

type Sizes struct {
	Spec Size `json:"spec"`
	// Current is what specdrop last knew. An autoscaler may have moved on.
	Current Size `json:"current"`
	// BeforeScaling is set from a `scale` until a reset, which takes from it what the spec leaves out.
	BeforeScaling *Size `json:"beforeScaling,omitempty"`
}

// Size leaves out what is not set, or not known.
type Size struct {
	Min     *int `json:"min,omitempty"`
	Desired *int `json:"desired,omitempty"`
	Max     *int `json:"max,omitempty"`
}
