package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// gate plans the next revision, and puts it in force only if all of it may go ahead.
func (p *pass) gate(ctx context.Context) error {
	next := p.head.Next
	if time.Now().Before(next.Backoff.NotBefore) {
		p.alarm.workAt(next.Backoff.NotBefore)
		return nil
	}
	s, err := p.specOf(ctx, next)
	if err != nil {
		return err
	}
	pl, before, err := p.planRevision(ctx, next, s)
	if err != nil {
		return err
	}
	if pl.fault != nil && len(pl.refusals) == 0 {
		p.postponePlan(next, pl.fault)
		return nil
	}
	next.Backoff, next.Protected, next.Plan = state.Backoff{}, false, nil
	p.offerSpare(s, before, pl)

	switch asked := lacking(next, pl.permits); {
	case len(pl.refusals) > 0:
		next.Standing = status.Standing{Phase: status.Failed, Message: p.explainAll(pl.refusals)}
		next.Protected = pl.onlyProtected()
	case len(pl.owners) > 0:
		return p.awaitOwners(ctx, next, pl.owners)
	case !pl.staleUntil.IsZero():
		next.Standing = status.Standing{Phase: status.Applying, Message: "waits for the cloud's reads to show the last write"}
		p.alarm.workAt(pl.staleUntil)
	case len(asked) > 0:
		p.askApproval(next, pl.Plan, asked)
	default:
		return p.admit(ctx, pl)
	}
	return nil
}

// planRevision also gives the spec that is in force, or nil.
func (p *pass) planRevision(ctx context.Context, revision *state.Revision, s *spec.Spec) (pl *plan, before *spec.Spec, err error) {
	if inForce := p.head.InForce; inForce != nil && inForce.Phase != status.Deleted {
		if before, err = p.specOf(ctx, inForce); err != nil {
			return nil, nil, err
		}
		revision.Unguarded = revision.Unguarded || before.Policy.Approval == spec.ApprovalNever
	}
	if pl, err = p.plan(ctx, s); err != nil {
		return nil, nil, err
	}
	pl.addPolicy(before, s, revision.DeletesSpec())
	p.redact(&pl.Plan)
	return pl, before, nil
}

// redact catches a secret in the parts of a plan that a kind wrote, or that a cloud gave back.
func (p *pass) redact(plan *status.Plan) {
	hide := func(text *string) { *text = p.explain(errors.New(*text)) }
	for i := range plan.Warnings {
		hide(&plan.Warnings[i])
	}
	for i := range plan.Changes {
		hide(&plan.Changes[i].Reason)
	}
}

func (p *pass) explainAll(errs []error) string {
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = p.explain(err)
	}
	return summarize(messages)
}

func (p *pass) postponePlan(next *state.Revision, fault error) {
	if held, ok := errors.AsType[*heldBackError](fault); ok {
		p.alarm.workAt(held.until)
		return
	}
	next.Backoff = backOff(next.Backoff, time.Now())
	if time.Since(next.Backoff.Since) > defaultTimeout {
		next.Standing = status.Standing{Phase: status.Failed, Message: p.explain(fmt.Errorf("gave up planning after %s: %w", defaultTimeout, fault))}
		return
	}
	if next.Phase == status.Applying {
		next.Message = "trying again: " + p.explain(fault)
	}
	p.alarm.workAt(next.Backoff.NotBefore)
}

// offerSpare lets other specs take the objects that this one no longer declares, and no others.
func (p *pass) offerSpare(s, before *spec.Spec, pl *plan) {
	offer := &state.Offer{Approval: string(spec.ApprovalDestructive)}
	if before != nil {
		offer.Approval = string(before.Policy.Approval)
	}
	h, offered := p.holdings(s), map[*state.Record]bool{}
	for _, r := range pl.spare {
		offered[r] = r.ID != "" && !h.declares(r) && !r.InFlight() && len(r.Claims()) == 1 && len(h.at[r.Address]) == 1
	}
	for _, r := range p.state.Records() {
		if offered[r] && r.Offer == nil {
			r.Offer = offer
			p.state.Touch(r)
		} else if !offered[r] && r.Offer != nil {
			r.Offer = nil
			p.state.Touch(r)
		}
	}
}

func (p *pass) awaitOwners(ctx context.Context, next *state.Revision, claims []state.Claim) error {
	var messages []string
	for _, claim := range claims {
		if err := p.queueFor(ctx, claim); err != nil {
			return err
		}
		messages = append(messages, ownedBy(claim))
	}
	next.Standing = status.Standing{Phase: status.Waiting, Reason: status.ForOwner, Message: summarize(messages)}
	p.alarm.idleUntil(time.Now().Add(platform.MaxDelay))
	return nil
}

// admit puts the next revision in force, and marks the records that it has work for.
func (p *pass) admit(ctx context.Context, pl *plan) error {
	for _, r := range p.state.Records() {
		r.Failure, r.Waiting, r.Note, r.Backoff, r.StartedAt = "", "", "", state.Backoff{}, time.Time{}
		p.state.Touch(r)
	}
	clear(p.parked)
	for _, r := range pl.spare {
		r.Spare = true
	}
	for _, e := range pl.entries {
		p.prepare(e)
	}
	head, next := p.head, p.head.Next
	p.announce(head.InForce) // It may have ended in this very pass.
	p.supersede(head.InForce, fmt.Sprintf("revision %d took over before it was done", next.Number))
	pl.ID = planID(p.state.Name, next, nil)
	next.Plan, next.Asked, next.Standing = &pl.Plan, nil, status.Standing{Phase: status.Applying, Message: "starting"}
	head.InForce, head.Next = next, nil
	if err := p.save(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(pl.Changes, func(c status.Change) bool { return c.Action != status.Weaken }) {
		return p.report(ctx) // The work may take a while.
	}
	return nil
}

func (p *pass) prepare(e planEntry) {
	if e.replaced != nil {
		e.replaced.Retain = e.replaced.Retain || e.options.Retain && e.action != evict
	}
	if e.adoption != nil {
		p.adopt(e.want, e.adoption)
	}
	if e.record == nil {
		return
	}
	if e.vanished && e.decl.Virtual {
		e.record.ID, e.record.Roll = "", nil
	}
	p.attach(e.want)
	if e.action != keep || !e.decl.Same(e.desired, e.record.Applied) {
		e.record.Unsettled = true
	}
	if e.action == keep || e.action == update {
		noteRead(e.record, e.decl, e.update)
		drift := e.decl.Drift(e.update.Previous[0], e.update.Live.Properties)
		e.record.Drift = showChanges(e.want, e.record, slices.DeleteFunc(drift, func(resource.Change) bool { return len(e.record.Tried) > 0 }))
	}
}
