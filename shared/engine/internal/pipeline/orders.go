package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// orders are the commands that a pipeline sends its members.
type orders struct{ board }

// place notes the intent to send a command.
func (o orders) place(stage *state.Stage, m *state.Member, c command.Command) {
	o.LastOrder++
	c.ID, c.Spec = state.OrderID(o.name, o.LastOrder), m.Spec
	c.Reason = fmt.Sprintf("release %d, stage %s", stage.Release, stage.Name)
	if stage.Step == state.Returning {
		c.Reason = fmt.Sprintf("release %d is rejected", stage.Release)
	}
	m.Step, m.Order, m.Refusal = state.MemberMoving, &state.Order{Command: c}, ""
	m.Ordered = slices.Compact(append(m.Ordered, c.Action))
	show(m, status.Applying, "", "has been sent "+string(c.Action), nil)
	stage.OrderedAt = time.Now()
}

// send saves the intents first, so that whoever holds the lease next sends the very same commands.
func (o orders) send(ctx context.Context, stored *state.Spec, store *state.Store, queue platform.Queue) error {
	var unsent []*state.Order
	for _, stage := range o.Stages {
		for _, m := range stage.Members {
			if m.Order != nil && !m.Order.Sent {
				unsent = append(unsent, m.Order)
			}
		}
	}
	if len(unsent) == 0 {
		return nil
	}
	if err := stored.SaveBeforeCall(ctx); err != nil {
		return err
	}
	return sideBySide(ctx, unsent, func(_ int, order *state.Order) error {
		if _, err := store.RecordCommand(ctx, order.Spec, state.FromPipeline(o.name, *order), time.Now()); err != nil {
			return err
		}
		if err := wake.Send(ctx, queue, wake.Up{Spec: order.Spec}, 0); err != nil {
			return err
		}
		*order = state.Order{Command: command.Command{ID: order.ID, Action: order.Action}, Sent: true}
		return nil
	})
}

// load gives a member's state as of the outcome of its order. It is nil while the member has yet to carry that out.
func load(ctx context.Context, store *state.Store, m *state.Member) (*state.Spec, error) {
	if m.Order != nil && !m.Order.Sent {
		return nil, nil
	}
	member, err := store.Load(ctx, m.Spec)
	if err != nil || m.Order == nil {
		return member, err
	}
	for _, pending := range member.Commands {
		if pending.ID == m.Order.ID {
			return nil, nil
		}
	}
	outcome, err := store.CommandOutcome(ctx, m.Order.ID, m.Spec)
	if err != nil {
		return nil, err
	}
	if outcome != nil && outcome.Command.Outcome != status.Done { // Without one, it is too long ago to be remembered.
		m.Refusal = outcome.Message
	}
	m.Order = nil
	// A listing is no snapshot: it may have had the head from before the command, and the commands from after it.
	return store.Load(ctx, m.Spec)
}
