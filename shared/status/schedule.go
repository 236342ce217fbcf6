package status

import (
	"time"

	"github.com/specdrop/specdrop/shared/command"
)

// Schedule has one of Cron, EverySeconds and At.
type Schedule struct {
	Cron         string    `json:"cron,omitempty"`
	TimeZone     string    `json:"timeZone,omitempty"`
	EverySeconds int64     `json:"everySeconds,omitempty"`
	At           time.Time `json:"at,omitzero"`
	Enabled      bool      `json:"enabled"`
	// SkipUntil holds the runs up to and including that time.
	SkipUntil time.Time `json:"skipUntil,omitzero"`
	// Command lacks the values of a `set`.
	Command command.Command `json:"command"`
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
