package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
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

// announce emits an event for each revision whose phase is not the one last told.
func (p *pass) announce() {
	for _, revision := range []*state.Revision{p.head.InForce, p.head.Next} {
		if revision == nil {
			continue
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
}

// report saves the state, and only then tells of it.
func (p *pass) report(ctx context.Context) error {
	p.announce()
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

// writeStatus compares with the file itself, so that a lost or edited one is mended.
func (p *pass) writeStatus(ctx context.Context) error {
	current, err := p.status(ctx)
	if err != nil {
		return err
	}
	body, err := json.MarshalIndent(current, "", "  ")
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	body = append(body, '\n')
	key := layout.StatusKey(p.state.Name)
	if p.reported == nil {
		object, _ := p.Platform.Bucket.Get(ctx, key, status.MaxBytes) // If it cannot be read, it is written.
		p.reported = object.Body
	}
	if bytes.Equal(body, p.reported) {
		return nil
	}
	if _, err := p.Platform.Bucket.Put(ctx, key, body); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	p.reported = body
	return nil
}

func (p *pass) status(ctx context.Context) (status.Status, error) {
	head := p.head
	s := status.Status{
		Format: status.Format, Spec: p.state.Name, Source: head.Source,
		Outputs: resource.Values{}.With(head.Outputs), Resources: map[string]status.Resource{},
		Sequence: head.Events, UpdatedAt: head.UpdatedAt,
	}
	if newest := head.Newest(); newest != nil {
		s.Revision, s.Standing, s.Plan = newest.Number, newest.Standing, newest.Plan
	}
	if head.Rejected != nil {
		s.Revision, s.Standing, s.Errors = 0, head.Rejected.Standing, head.Rejected.Errors
	}
	if head.InForce == nil {
		return s, nil
	}
	s.InForce = &status.InForce{Revision: head.InForce.Number, Standing: head.InForce.Standing}
	inForce, err := p.specOf(ctx, head.InForce)
	if err != nil {
		return s, err
	}
	p.listResources(s.Resources, inForce)
	return s, nil
}

func (p *pass) listResources(into map[string]status.Resource, inForce *spec.Spec) {
	if p.head.InForce.Phase != status.Ready {
		for key, declared := range inForce.Resources {
			into[key] = status.Resource{Type: declared.Type, Standing: status.Standing{Phase: status.Pending}, Drift: []status.PropertyChange{}}
		}
	}
	for _, record := range p.state.Records() {
		records := p.state.RecordsOf(record.Key)
		if record != records[0] {
			continue
		}
		shown := status.Resource{
			Type: record.Type, ID: record.ID, Name: record.Name, Standing: standingOf(record),
			Drift: append([]status.PropertyChange{}, record.Drift...),
		}
		if roll := record.Roll; roll != nil {
			shown.Roll = &status.Roll{ID: roll.ID, Percent: roll.Percent}
		}
		into[record.Key] = shown
	}
}

func standingOf(r *state.Record) status.Standing {
	switch {
	case r.Failure != "":
		return status.Standing{Phase: status.Failed, Message: r.Failure}
	case r.Waiting != "":
		return status.Standing{Phase: status.Waiting, Reason: r.Waiting, Message: r.Note}
	case r.Note != "" || r.InFlight():
		return status.Standing{Phase: status.Applying, Message: r.Note}
	case r.Spare:
		return status.Standing{Phase: status.Pending, Message: "to be deleted or released"}
	case r.Roll != nil:
		return status.Standing{Phase: status.Pending, Message: "owes a roll"}
	case r.Unsettled || r.ID == "":
		return status.Standing{Phase: status.Pending}
	}
	return status.Standing{Phase: status.Ready}
}
