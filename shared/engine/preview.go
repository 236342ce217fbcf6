package engine

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Preview is what dropping a spec would do.
type Preview struct {
	status.Plan
	NeedsApproval bool `json:"needsApproval"`
	// Waits lists the objects that other specs own. The changes leave out what depends on them.
	Waits []string `json:"waits,omitempty"`
}

// Values reads the values files that the named spec would get from the bucket.
func (e *Engine) Values(ctx context.Context, name string) ([]spec.Source, error) {
	return (&uploadReader{bucket: e.Platform.Bucket, name: name}).values(ctx)
}

// Preview plans s as if it were the named spec. It writes nothing to any cloud, and changes no spec.
func (e *Engine) Preview(ctx context.Context, name string, s *spec.Spec) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	deadline, _ := ctx.Deadline()
	p, err := e.newPass(ctx, name, nil, newBudget(deadline))
	if err != nil {
		return Preview{}, err
	}
	// A person who asks is better served by what the cloud says now than by a wait.
	p.head.DeletedAt = time.Time{}
	for _, r := range p.state.Records() {
		r.WrittenAt = time.Time{}
	}
	revision := &state.Revision{Snapshot: "preview"}
	p.snapshots[revision.Snapshot] = s
	pl, _, err := p.planRevision(ctx, revision, s)
	if err != nil {
		return Preview{}, err
	}
	if pl.fault != nil {
		pl.refusals = append(pl.refusals, pl.fault)
	}
	if len(pl.refusals) > 0 {
		return Preview{}, errors.New(p.explainAll(pl.refusals))
	}
	preview := Preview{Plan: pl.Plan, NeedsApproval: len(lacking(revision, pl.permits)) > 0}
	for _, claim := range pl.owners {
		preview.Waits = append(preview.Waits, ownedBy(claim))
	}
	return preview, nil
}
