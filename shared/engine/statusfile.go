package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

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
	if s.Set = slices.Sorted(maps.Keys(head.Values)); p.paused() {
		s.Paused = &status.Pause{Until: head.Pause.Until}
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
			Type: record.Type, ID: cmp.Or(record.ID, record.Borrowed), Name: record.Name, Standing: standingOf(record),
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
		return status.Standing{Phase: status.Pending, Message: "the revision in force has no use for it"}
	case r.Roll != nil:
		return status.Standing{Phase: status.Pending, Message: "owes a roll"}
	case r.Unsettled || r.Unproven || r.ID == "" && r.Borrowed == "":
		return status.Standing{Phase: status.Pending}
	}
	if len(r.Unmended) > 0 {
		return status.Standing{Phase: status.Ready, Message: gaveUp(r)}
	}
	return status.Standing{Phase: status.Ready}
}
