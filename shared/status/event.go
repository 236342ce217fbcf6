package status

import "time"

// Event is a change of phase, or a command's outcome. It goes to the results
// topic at least once, and into the spec's history.
type Event struct {
	Format int    `json:"format"`
	Spec   string `json:"spec"`
	// Sequence counts the spec's events, so that a reader can order them and drop repeats.
	Sequence int       `json:"sequence"`
	Time     time.Time `json:"time"`
	Revision int       `json:"revision"`
	Phase    Phase     `json:"phase,omitempty"`
	Reason   Reason    `json:"reason,omitempty"`
	Message  string    `json:"message"`
	Source   Source    `json:"source,omitzero"`
	PlanID   string    `json:"planId,omitempty"`
	Command  *Command  `json:"command,omitempty"`
}

type Command struct {
	ID      string  `json:"id"`
	Action  string  `json:"action"`
	Outcome Outcome `json:"outcome"`
}

type Outcome string

const (
	Done    Outcome = "done"
	Refused Outcome = "refused"
	// Unsuccessful is for a command that was carried out, and ended badly.
	Unsuccessful Outcome = "failed"
)
