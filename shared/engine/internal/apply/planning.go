package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Planning is the part of the gate that a preview shares.
type Planning struct {
	Head      *state.Head
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Copies    executor.Copies
}

// Plan plans a revision, with all the permits that it needs, and settles whether it goes without approvals.
func (p Planning) Plan(ctx context.Context, revision *state.Revision, s *spec.Spec) (*planner.Plan, error) {
	lifecycle.InheritWaiver(revision, p.Head.Guards)
	if err := p.Snapshots.Reveal(ctx, s); err != nil {
		return nil, err
	}
	if _, unread := p.Copies.Refresh(ctx); unread != nil {
		return &planner.Plan{Fault: unread}, nil //nolint:nilerr // A cloud's fault is part of the plan.
	}
	plan, err := p.Planner.Plan(ctx, s, revision.DeletesSpec())
	if err != nil {
		return nil, err
	}
	p.Planner.RefuseUnlistedFunctions(plan, s)
	if err := p.Planner.WarnOfUsers(ctx, plan, s, revision.DeletesSpec()); err != nil {
		return nil, err
	}
	if err := addPipeline(ctx, p, plan, s); err != nil {
		return nil, err
	}
	if plan.Adopts() {
		lifecycle.LimitWaiver(revision, s)
	}
	if len(plan.Changes) == 0 {
		if current := p.Head.InForce; current.Open() && current.Mode() == state.Rollback { // It has yet to take the build off, and this would end it.
			return plan, postponeForLookUp(plan, p.addRejected(ctx, plan, s))
		}
		return plan, nil
	}
	for _, key := range revision.Fallbacks {
		plan.Demand(guard.ToFallBack(key))
	}
	return plan, postponeForLookUp(plan, p.addRejected(ctx, plan, s))
}

// postponeForLookUp makes a secret that cannot be read for now the plan's own fault, so that the plan is tried again and all else goes on.
func postponeForLookUp(plan *planner.Plan, err error) error {
	if _, transient := errors.AsType[snapshot.LookUpError](err); transient {
		plan.Fault = cmp.Or(plan.Fault, resource.Postpone(err, 0))
		return nil
	}
	return err
}

// addRejected looks for what has been rolled back among the images and releases that the spec would bring.
func (p Planning) addRejected(ctx context.Context, plan *planner.Plan, s *spec.Spec) error {
	if len(p.Head.Rejections) == 0 {
		return nil
	}
	inForce, err := p.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	builds, settings, err := p.Planner.Brings(ctx, s, inForce)
	if err != nil {
		return err
	}
	brought := slices.Concat(builds, settings)
	for i, rejection := range p.Head.Rejections {
		if !rejection.Hashed {
			if rejection.Builds, err = p.buildsOf(ctx, rejection); err != nil {
				return err
			}
			lifecycle.NoteBuilds(p.Head, i, rejection.Builds)
		}
		if !slices.ContainsFunc(rejection.Builds, func(hash string) bool { return slices.Contains(brought, hash) }) {
			continue
		}
		plan.BringsBack = append(plan.BringsBack, rejection.Revision)
		if permit := guard.ToBringBack(rejection.Revision); rejection.Commanded {
			plan.Demand(permit)
		} else {
			plan.Warnings = append(plan.Warnings, permit.Why+", which failed")
		}
	}
	return nil
}

// buildsOf gives the images and releases that a rolled-back revision brought or, if it brought none, its other launch settings.
func (p Planning) buildsOf(ctx context.Context, rejection state.Rejection) ([]string, error) {
	var specs [2]*spec.Spec
	for i, snapshot := range []string{rejection.Snapshot, rejection.Restored} {
		revision := &state.Revision{Number: rejection.Revision, Snapshot: snapshot}
		var err error
		if specs[i], err = p.Snapshots.Of(ctx, revision); p.Snapshots.Damage(revision) != nil {
			return nil, nil //nolint:nilerr // What a damaged snapshot brought cannot be known, and must not block every revision.
		}
		if err != nil {
			return nil, err
		}
	}
	builds, settings, err := p.Planner.Brings(ctx, specs[0], specs[1])
	if len(builds) == 0 {
		return settings, err
	}
	return builds, err
}
