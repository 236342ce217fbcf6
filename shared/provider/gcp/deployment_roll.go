package gcp

import (
	"cmp"
	"context"
	"fmt"

	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/resource"
)

// Rolls gives the latest operation, which is all that a deployment shows. It can carry no marker.
func (k *deployments) Rolls(ctx context.Context, ref resource.RollRef) ([]resource.Roll, error) {
	_, deployment, err := k.read(ctx, ref.Ref)
	if err != nil || deployment.Operation == nil {
		return nil, err
	}
	op := deployment.Operation
	return []resource.Roll{{ID: op.Name, StartedAt: timeOf(op.InsertTime), Running: op.Status != statusDone, Foreign: op.OperationType != "update"}}, nil
}

// StartRoll sends the config in force again. No one has approved a deletion, so
// whatever a template no longer makes is abandoned.
func (k *deployments) StartRoll(ctx context.Context, ref resource.RollRef) (string, error) {
	r, deployment, err := k.read(ctx, ref.Ref)
	if err != nil {
		return "", err
	}
	now, err := r.inspect(ctx, deployment)
	switch {
	case err != nil:
		return "", err
	case now.busy:
		return "", now.waitForOperation()
	case now.previewing:
		return "", resource.Refuse(fmt.Errorf("deployment %s is in preview: commit or withdraw that first", r.name))
	case now.applied == nil || now.shown.ExpandedConfig != now.applied.ExpandedConfig:
		return "", resource.Refuse(fmt.Errorf("deployment %s is part way through a change that failed: retry or replace that first", r.name))
	}
	op, err := r.api.Deployments.Update(r.project, r.name, &dm.Deployment{
		Name: r.name, Fingerprint: now.Fingerprint, Description: now.Description, Labels: now.Labels,
		Target: keepingEmptyFiles(&dm.TargetConfiguration{Config: now.applied.Config, Imports: now.applied.Imports}),
	}).CreatePolicy(createPolicy(ref.Properties)).DeletePolicy(abandon).Context(ctx).Do()
	if err != nil {
		return "", classifyExisting("updating deployment "+r.name, err)
	}
	return op.Name, nil
}

func (k *deployments) ReadRoll(ctx context.Context, ref resource.RollRef) (resource.Progress, error) {
	return k.Follow(ctx, ref.Ref, resource.Operation{Verb: resource.Updating, Token: ref.RollID, StartedAt: ref.StartedAt})
}

func (k *deployments) StopRoll(ctx context.Context, ref resource.RollRef) error {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return err
	}
	now, err := r.get(ctx)
	if err == nil && now.Operation != nil && now.Operation.Name == ref.RollID && now.Operation.Status != statusDone {
		_, err = r.api.Deployments.Stop(r.project, r.name, &dm.DeploymentsStopRequest{Fingerprint: now.Fingerprint}).Context(ctx).Do()
	}
	if err == nil || isNotFound(err) {
		return nil
	}
	return classifyExisting("stopping deployment "+r.name, err)
}
