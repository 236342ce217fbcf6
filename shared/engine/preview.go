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
	// Waits says what else would hold it. The changes leave out what depends on another spec's object.
	Waits []string `json:"waits,omitempty"`
}

// Preview plans input's text and files as if they were the named spec, with that spec's
// values and look-ups. It writes nothing to any cloud, and changes no spec.
func (e *Engine) Preview(ctx context.Context, name string, input spec.Input) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	deadline, _ := ctx.Deadline()
	p, err := e.newPass(ctx, name, nil, newBudget(deadline))
	if err != nil {
		return Preview{}, err
	}
	if input.Values, err = (&uploadReader{bucket: e.Platform.Bucket, name: name}).values(ctx); err != nil {
		return Preview{}, err
	}
	input.Catalog, input.Set, input.LookUp = e.Catalog, p.head.Values, p.lookUp(ctx, map[string]state.LookedUp{})
	s, err := spec.Read(input)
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
	pl, err := p.planRevision(ctx, revision, s)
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
	for _, v := range pl.owners {
		preview.Waits = append(preview.Waits, ownedBy(v.claim))
	}
	if hold := p.hold(revision); hold != nil {
		preview.Waits = append(preview.Waits, hold.Message)
	}
	return preview, nil
}
