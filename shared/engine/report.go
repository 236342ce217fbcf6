package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// maxOutbox bounds the head while the results topic is down. The history keeps what is dropped.
const maxOutbox = 100

// emit queues an event. It is saved with the head, and so with what it tells of.
func (p *pass) emit(event status.Event) status.Event {
	p.head.Events++
	p.head.UpdatedAt = time.Now().UTC()
	event.Format, event.Spec, event.Sequence, event.Time = status.Format, p.state.Name, p.head.Events, p.head.UpdatedAt
	p.head.Outbox = append(p.head.Outbox, event)
	return event
}

// announce emits an event if the revision's phase is not the one last told.
func (p *pass) announce(revision *state.Revision) {
	if revision == nil {
		return
	}
	event := status.Event{
		Revision: revision.Number, Phase: revision.Phase, Reason: revision.Reason,
		Message: revision.Message, Source: revision.Source,
	}
	if awaitsApproval(revision) {
		event.PlanID = revision.Plan.ID
	}
	if standing := fmt.Sprintf("%s/%s/%s", event.Phase, event.Reason, event.PlanID); standing != revision.Announced {
		revision.Announced = standing
		p.emit(event)
	}
}

// report saves the state, and only then tells of it.
func (p *pass) report(ctx context.Context) error {
	p.announce(p.head.InForce)
	p.announce(p.head.Next)
	if err := p.save(ctx); err != nil {
		return err
	}
	// Neither may keep the other from being tried.
	told := errors.Join(p.writeStatus(ctx), p.publish(ctx))
	if err := p.save(ctx); err != nil {
		return err
	}
	if told != nil {
		p.Log.ErrorContext(ctx, "could not report", "spec", p.state.Name, "error", told)
		p.alarm.workAt(time.Now().Add(idlePoll))
	}
	return nil
}

func (p *pass) publish(ctx context.Context) error {
	if len(p.head.Outbox) == 0 {
		return nil
	}
	if err := p.store.AppendHistory(ctx, p.head.Outbox); err != nil {
		return err
	}
	for len(p.head.Outbox) > 0 {
		event := p.head.Outbox[0]
		if err := p.Platform.Notifier.Publish(ctx, noticeOf(event)); err != nil {
			p.head.Outbox = p.head.Outbox[max(0, len(p.head.Outbox)-maxOutbox):]
			return fmt.Errorf("publishing a result: %w", err)
		}
		p.Log.InfoContext(ctx, headline(event), "spec", event.Spec, "revision", event.Revision, "detail", event.Message)
		p.head.Outbox = p.head.Outbox[1:]
	}
	return nil
}

func headline(event status.Event) string {
	if c := event.Command; c != nil {
		return fmt.Sprintf("%s %s", c.Action, c.Outcome)
	}
	return string(event.Phase)
}

func noticeOf(event status.Event) platform.Notice {
	body, _ := json.Marshal(event) // It holds only text, numbers and a time.
	attributes := map[string]string{"spec": event.Spec, "phase": string(event.Phase), "reason": string(event.Reason)}
	if c := event.Command; c != nil {
		attributes["action"], attributes["outcome"] = c.Action, string(c.Outcome)
	}
	return platform.Notice{Subject: headline(event) + ": " + event.Spec, Body: string(body), Attributes: attributes}
}
