package operate

import (
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Outcomes ends commands. Each outcome is saved in one transaction with the command's removal, so it takes effect once.
type Outcomes struct {
	Stored   *state.Spec
	Redactor executor.Redactor
}

// Done names the revision that the command has set going, if there is one.
func (o Outcomes) Done(ctx context.Context, c state.PendingCommand, revision *state.Revision) error {
	if revision == nil {
		return o.Finish(ctx, c, status.Done, "")
	}
	return o.finish(ctx, c, status.Event{
		Command: &status.Command{Outcome: status.Done}, Revision: revision.Number, Message: fmt.Sprintf("see revision %d", revision.Number),
	})
}

func (o Outcomes) Finish(ctx context.Context, c state.PendingCommand, outcome status.Outcome, message string) error {
	return o.finish(ctx, c, status.Event{Command: &status.Command{Outcome: outcome}, Message: message})
}

// Report is for an outcome that says more than Finish can.
func (o Outcomes) Report(ctx context.Context, c state.PendingCommand, event status.Event) error {
	return o.finish(ctx, c, event)
}

// finish completes the event's Command from the command itself. A dry run is answered only to its sender.
func (o Outcomes) finish(ctx context.Context, c state.PendingCommand, event status.Event) error {
	told := event.Command
	told.ID, told.Action, told.Reason = c.ID, string(c.Action), c.Reason
	told.Origin, told.Scheduled, event.Attribution = c.Origin, c.Scheduled, c.Attribution
	if c.Refusal != "" && c.Origin == "" { // Intake recorded the refusal under an id of its own, with the sender's as the reason.
		event.Command.ID, event.Command.Reason = c.Reason, ""
	}
	for _, guard := range c.Override {
		event.Command.Override = append(event.Command.Override, string(guard))
	}
	event.Message = o.Redactor.Redact(event.Message)
	if c.DryRun {
		event.Format, event.Spec, event.Time = status.Format, o.Stored.Name, time.Now().UTC()
	} else {
		event = o.Stored.Emit(event)
	}
	return o.Stored.FinishCommand(ctx, c, &event)
}
