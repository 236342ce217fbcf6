package status

import (
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/command"
)

// Event is a change of phase, a command's outcome, or news of drift or of a fleet's health. It goes to
// the results topic at least once, and into the spec's history.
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
	// Cause is the id of the command that made the revision, if no upload did.
	Cause string `json:"cause,omitempty"`
	// Attribution is that of the command, or of the command or push that made the revision.
	command.Attribution
	// Changes are the first few of the plan, when a revision starts or waits to.
	Changes []Change `json:"changes,omitempty"`
	// Rollback is set on the events of a revision that is being undone, and on those of the one that is being restored in its place.
	Rollback *Rollback `json:"rollback,omitempty"`
	OfRelease
	// Drift is set, with no phase, when what differs from the spec has changed.
	Drift   bool     `json:"drift,omitempty"`
	Command *Command `json:"command,omitempty"`
	// Health is set, with no phase, when the fleet that Resource names has become degraded, or is healthy again.
	Health   *Health `json:"health,omitempty"`
	Resource string  `json:"resource,omitempty"`
}

type Command struct {
	ID      string  `json:"id"`
	Action  string  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Origin names the spec's own schedule or trigger that made the command.
	Origin string `json:"origin,omitempty"`
	// Scheduled is set if a schedule made it, so that nobody is there to see it fail.
	Scheduled bool `json:"scheduled,omitempty"`
	// To is the revision that a rollback returns to, or in a dry run would. It is 0 if there is nothing to do.
	To int `json:"to,omitempty"`
	// Override and Reason are the sender's.
	Override []string `json:"override,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

type Outcome string

const (
	Done    Outcome = "done"
	Refused Outcome = "refused"
	// Unsuccessful is for a command that was carried out, and ended badly.
	Unsuccessful Outcome = "failed"
)

// Headline says in a word or two what the event is.
func (e Event) Headline() string {
	switch {
	case e.Command != nil:
		return fmt.Sprintf("%s %s", e.Command.Action, e.Command.Outcome)
	case e.Drift:
		return "drift"
	case e.Health != nil:
		return "fleet " + string(e.Health.State)
	}
	return string(e.Phase)
}
