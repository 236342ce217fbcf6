package state

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// Hold keeps a resource's sizes from the schedules for a time, and follows what they would have been without it.
// It belongs to a key, so it outlasts replacements and blue/green copies. Sizes go by the names that Type has for them.
type Hold struct {
	Until time.Time `json:"until"`
	// Command is the id of the `scale` that set Until, and SentAt its place in the order of commands.
	Command string    `json:"command"`
	SentAt  time.Time `json:"sentAt"`
	Type    string    `json:"type"`
	// Serial is that of the record which last served the key. If that gets another key, the hold goes with it.
	Serial int `json:"serial,omitempty"`
	// Found are the sizes from before the hold, and Unscaled those that a reset then returned to.
	Found    resource.Values `json:"found,omitempty"`
	Unscaled resource.Values `json:"unscaled,omitempty"`
	// Asked are the sizes that schedules, triggers and the spec have asked for since.
	Asked resource.Values `json:"asked,omitempty"`
	// Spec are the spec's own sizes as last seen, by which an edit shows.
	Spec resource.Values `json:"spec,omitempty"`
	// Counted are the ids of the scheduled commands that are in Asked, and still wait for other resources.
	Counted []string `json:"counted,omitempty"`
}

// ReturnsTo gives the sizes that the resource would have by now without the hold.
func (h Hold) ReturnsTo() resource.Values { return h.Found.With(h.Asked) }
