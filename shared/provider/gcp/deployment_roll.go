package gcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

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
	return []resource.Roll{{ID: op.Name, StartedAt: startOf(op), Running: op.Status != statusDone, Foreign: op.OperationType != "update"}}, nil
}

// startOf is zero if Google does not say. Inside a deployment, an operation's insertTime is the Unix epoch.
func startOf(op *dm.Operation) time.Time {
	if started := timeOf(cmp.Or(op.StartTime, op.InsertTime)); started.Unix() > 0 {
		return started
	}
	return time.Time{}
}

// targetInForce takes from the applied spec the credentials that Google hides.
func (s *snapshot) targetInForce(applied resource.Values) (*dm.TargetConfiguration, error) {
	config := s.applied.Config
	if isRedacted(config.Content) {
		if !standsFor(s.live.Properties, applied) {
			return nil, resource.Refuse(fmt.Errorf("deployment %s hides a credential, and is not as its spec was applied: repair it with `sync --correct` first", s.Name))
		}
		config = &dm.ConfigFile{Content: configText(applied)}
	}
	return keepingEmptyFiles(&dm.TargetConfiguration{Config: config, Imports: s.applied.Imports}), refusePlaceholder(config.Content)
}

// StartRoll sends the config in force again. No one has approved a deletion, so
// whatever a template no longer makes is abandoned.
func (k *deployments) StartRoll(ctx context.Context, ref resource.RollRef) (string, error) {
	r, deployment, err := k.read(ctx, ref.Ref)
	if err != nil {
		return "", resource.BeforeWrite(err)
	}
	now, err := r.inspect(ctx, deployment)
	switch {
	case err != nil:
		return "", resource.BeforeWrite(err)
	case now.busy:
		return "", now.waitForOperation()
	case now.previewing:
		return "", resource.Refuse(fmt.Errorf("deployment %s is in preview: commit or withdraw that first", r.name))
	case now.applied == nil || now.shown.ExpandedConfig != now.applied.ExpandedConfig:
		return "", resource.Refuse(fmt.Errorf("deployment %s is part way through a change that failed: retry or replace that first", r.name))
	}
	target, err := now.targetInForce(ref.Properties)
	if err != nil {
		return "", err
	}
	op, err := complete(r.api.Deployments.Update(r.project, r.name, &dm.Deployment{
		Name: r.name, Fingerprint: now.Fingerprint, Description: now.Description, Labels: now.Labels, Target: target,
	}).CreatePolicy(createPolicy(ref.Properties)).DeletePolicy(abandon).Context(ctx).Do())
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
	if err != nil && !isNotFound(err) {
		return resource.BeforeWrite(classifyExisting("reading deployment "+r.name, err))
	}
	if err == nil && now.Operation != nil && now.Operation.Name == ref.RollID && now.Operation.Status != statusDone {
		_, err = complete(r.api.Deployments.Stop(r.project, r.name, &dm.DeploymentsStopRequest{Fingerprint: now.Fingerprint}).Context(ctx).Do())
	}
	if err == nil || isNotFound(err) {
		return nil
	}
	return classifyExisting("stopping deployment "+r.name, err)
}
