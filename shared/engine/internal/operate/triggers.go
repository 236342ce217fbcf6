package operate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Triggers turns messages into the commands of the revision in force, and says which messages the spec wants.
type Triggers struct {
	Stored    *state.Spec
	Snapshots *snapshot.Store
}

// Fire records a command for each trigger that the pending message matches, and then removes the message.
func (t Triggers) Fire(ctx context.Context, pending state.PendingCommand) error {
	head := &t.Stored.Head
	inForce, err := t.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	heardAt := pending.RecordedAt()
	fired := map[string]time.Time{} // A new map, which leaves out the triggers that the spec no longer has.
	for _, name := range slices.Sorted(maps.Keys(inForce.Triggers)) {
		trigger := inForce.Triggers[name]
		if last, ok := head.Fired[name]; ok {
			fired[name] = last
		}
		if !listensFor(trigger, pending.Message) {
			continue
		}
		c, matches, err := trigger.Fire(pending.Message.Message)
		if !matches && err == nil {
			continue
		}
		request := state.Request{Command: c, Origin: "trigger " + name}
		request.ID = intake.OwnID("trigger", name, pending.ID)
		switch cooledAt := fired[name].Add(trigger.Cooldown); {
		case err != nil:
			request.Refusal = wording.Fit(err.Error())
		case heardAt.Before(cooledAt):
			request.Refusal = "it is cooling down until " + wording.Time(cooledAt)
		case head.Paused() && c.Action != command.Set: // A value is kept, and its revision waits.
			request.Refusal = "the spec is paused"
		default:
			fired[name] = heardAt
		}
		if err := t.Stored.AddCommand(ctx, request, heardAt); err != nil {
			return fmt.Errorf("firing trigger %q: %w", name, err)
		}
	}
	head.Fired = fired
	return t.Stored.FinishCommand(ctx, pending, nil)
}

func listensFor(trigger *spec.Trigger, m *state.Message) bool {
	if trigger.Alarm != "" {
		return !trigger.Disabled && trigger.Alarm == m.Alarm && trigger.State == m.State
	}
	return !trigger.Disabled && trigger.Topic == m.Topic
}

// Listen asks for the messages that the triggers want, and for news of each roll and its alarms, and of what the spec reads.
func (t Triggers) Listen(ctx context.Context) error {
	inForce, err := t.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	subjects := slices.Clone(t.Stored.Head.Links.Watched)
	for _, trigger := range inForce.Triggers {
		switch {
		case trigger.Disabled:
		case trigger.Alarm != "":
			subjects = append(subjects, state.AlarmSubject(trigger.Alarm))
		default:
			subjects = append(subjects, state.TopicSubject(trigger.Topic))
		}
	}
	for _, r := range t.Stored.Records() {
		if r.Roll == nil || r.Roll.ID == "" {
			continue
		}
		subjects = append(subjects, state.ObjectSubject(r.ID), state.ObjectSubject(r.Roll.ID))
		if r.Place.Parent != "" { // Spot reports a launch spec's roll as its cluster's.
			subjects = append(subjects, state.ObjectSubject(r.Place.Parent))
		}
		for _, name := range r.Alarms {
			subjects = append(subjects, state.AlarmSubject(name))
		}
	}
	return t.Stored.Listen(ctx, list.Distinct(subjects))
}
