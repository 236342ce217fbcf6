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
			member, err := e.openView(ctx, stored, e.Platform.Blobs, budget, false)
			if err != nil {
				return nil, source.Reader{}, err
			}
			return member.client, source.Reader{
				Name: stored.Name, Bucket: e.Platform.Bucket, Catalog: member.client.Kinds, Snapshots: member.snapshots, Linker: member.linker,
			}, nil
		},
	}
}

// addWay gives a pipeline's preview the stages that a release would go through, and warns of what would refuse one.
func (e *Engine) addWay(ctx context.Context, v view, file *spec.Pipeline, preview *Preview) error {
	stages, problems, err := pipeline.Way(ctx, e.membersOf(v, timing.Budget{}), v.stored.Name, file)
	preview.Stages = stages
	for _, problem := range problems {
		preview.Warnings = append(preview.Warnings, "with the specs that the bucket has now, a release would be refused: "+problem)
	}
	return err
}
