package engine

import (
	"context"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/pipeline"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

func (e *Engine) newPipelineRunner(v view, t turn, outcomes operate.Outcomes, requeue *timing.Requeue) *pipeline.Runner {
	return &pipeline.Runner{
		Stored: v.stored, Snapshots: v.snapshots, Members: e.membersOf(v, t.budget),
		Queue: e.Platform.Queue, Outcomes: outcomes, Requeue: requeue, Sweep: t.Sweep,
	}
}

// membersOf lets the pipeline of a view read other specs. It enters each as that spec's own worker would.
func (e *Engine) membersOf(v view, budget timing.Budget) pipeline.Members {
	return pipeline.Members{
		Store: e.store, Bucket: e.Platform.Bucket, Catalog: v.client.Kinds, Scope: v.scope, Scopes: v.linker.Scopes,
		Enter: func(ctx context.Context, stored *state.Spec) (*cloud.Client, source.Reader, error) {
			member, err := e.openView(ctx, stored, budget, false)
			if err != nil {
				return nil, source.Reader{}, err
			}
			return member.client, source.Reader{
				Name: stored.Name, Bucket: e.Platform.Bucket, Catalog: member.client.Kinds, Snapshots: member.snapshots, Linker: member.linker,
			}, nil
		},
	}
}

// wayOf gives the stages that a release of a previewed pipeline would go through, and warns of what would refuse one.
func (e *Engine) wayOf(ctx context.Context, v view, s *spec.Spec) (stages []status.Stage, warnings []string, err error) {
	if s.Pipeline == nil {
		return nil, nil, nil
	}
	stages, problems, err := pipeline.Way(ctx, e.membersOf(v, timing.Budget{}), v.stored.Name, s.Pipeline)
	for _, problem := range problems {
		warnings = append(warnings, "with the specs that the bucket has now, a release would be refused: "+problem)
	}
	return stages, warnings, err
}
