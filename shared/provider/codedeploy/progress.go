package codedeploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// namedTargets is how many failed targets a message describes.
const namedTargets = 3

func (k deployer) ReadRoll(ctx context.Context, r resource.RollRef) (resource.Progress, error) {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return resource.Progress{}, err
	}
	progress, err := g.progress(ctx, r.RollID)
	return progress, classifyRoll(err)
}

func (g liveGroup) progress(ctx context.Context, id string) (resource.Progress, error) {
	d, err := g.deployment(ctx, id)
	if err != nil {
		return resource.Progress{}, err
	}
	progress := resource.Progress{Percent: percentDone(d)}
	switch {
	case d.Status == types.DeploymentStatusSucceeded:
		progress.State, progress.Percent = resource.Succeeded, 100
	case d.Status == types.DeploymentStatusReady:
		progress.WaitingFor, progress.Message = "continue", "deployment "+id+" is ready for traffic: send continue"
	case awaitsRollback(d):
		progress.Message = reason(d) + "; waiting for CodeDeploy to roll back"
	case isFinal(d.Status):
		return g.failure(ctx, d)
	case d.InstanceTerminationWaitTimeStarted:
		progress.Message = "traffic has moved; waiting to terminate the old fleet"
	}
	return progress, nil
}

// percentDone stays below 100, as a deployment goes on after its last target.
func percentDone(d *types.DeploymentInfo) int {
	t := orZero(d.DeploymentOverview)
	total := t.Pending + t.InProgress + t.Ready + t.Succeeded + t.Failed + t.Skipped
	return int(min(99, (100*t.Succeeded+50*t.Ready)/max(total, 1)))
}

// awaitsRollback covers the moment between a failure and the link to its rollback.
func awaitsRollback(d *types.DeploymentInfo) bool {
	var event types.AutoRollbackEvent
	switch {
	case orZero(d.ErrorInformation).Code == types.ErrorCodeAlarmActive:
		event = types.AutoRollbackEventDeploymentStopOnAlarm
	case d.Status == types.DeploymentStatusFailed:
		event = types.AutoRollbackEventDeploymentFailure
	default:
		event = types.AutoRollbackEventDeploymentStopOnRequest
	}
	auto, link := orZero(d.AutoRollbackConfiguration), orZero(d.RollbackInfo)
	return isFinal(d.Status) && d.Status != types.DeploymentStatusSucceeded && auto.Enabled && slices.Contains(auto.Events, event) &&
		d.Creator != types.DeploymentCreatorCodeDeployRollback && orZero(link.RollbackDeploymentId) == "" && orZero(link.RollbackMessage) == "" &&
		time.Since(orZero(d.CompleteTime)) < settling
}

// failure is still Running while CodeDeploy rolls the deployment back.
func (g liveGroup) failure(ctx context.Context, d *types.DeploymentInfo) (resource.Progress, error) {
	link := orZero(d.RollbackInfo)
	aftermath := orZero(link.RollbackMessage)
	if id := orZero(link.RollbackDeploymentId); id != "" {
		rollback, err := g.deployment(ctx, id)
		switch {
		case awsapi.HasCode(err, noDeployment) && time.Since(orZero(d.CompleteTime)) < propagation, err == nil && !isFinal(rollback.Status):
			return resource.Progress{Percent: percentDone(d), Message: reason(d) + "; CodeDeploy is rolling back in " + id}, nil
		case err != nil:
			return resource.Progress{}, err
		case rollback.Status == types.DeploymentStatusSucceeded:
			aftermath = "CodeDeploy rolled back in " + id
		default:
			aftermath = "CodeDeploy's rollback " + id + " failed too: " + reason(rollback)
		}
	}
	targets, err := g.failedTargets(ctx, d)
	if err = awsapi.Classify(err); err != nil {
		if resource.Classify(err).Class != resource.Refused {
			return resource.Progress{}, err
		}
		targets = []string{"its targets could not be read: " + err.Error()}
	}
	parts := slices.DeleteFunc(slices.Concat([]string{reason(d)}, targets, []string{aftermath}), func(part string) bool { return part == "" })
	return resource.Progress{State: resource.Failed, Percent: percentDone(d), Message: strings.Join(parts, "; ")}, nil
}

func reason(d *types.DeploymentInfo) string {
	cause := orZero(d.ErrorInformation)
	return strings.TrimSuffix(cmp.Or(string(cause.Code), string(d.Status))+": "+orZero(cause.Message), ": ")
}

// failedTargets asks for all targets outside Server, where there is one and filters are for instances.
func (g liveGroup) failedTargets(ctx context.Context, d *types.DeploymentInfo) ([]string, error) {
	if !reachedTarget(d) {
		return nil, nil
	}
	list := &sdk.ListDeploymentTargetsInput{DeploymentId: d.DeploymentId}
	if d.ComputePlatform == types.ComputePlatformServer {
		list.TargetFilters = map[string][]string{string(types.TargetFilterNameTargetStatus): {string(types.TargetStatusFailed)}}
	}
	listed, err := g.ListDeploymentTargets(ctx, list)
	if err != nil || len(listed.TargetIds) == 0 {
		return nil, err
	}
	ids := listed.TargetIds[:min(len(listed.TargetIds), namedTargets)]
	out, err := g.BatchGetDeploymentTargets(ctx, &sdk.BatchGetDeploymentTargetsInput{DeploymentId: d.DeploymentId, TargetIds: ids})
	if err != nil {
		return nil, err
	}
	var failures []string
	for _, target := range out.DeploymentTargets {
		failures = append(failures, failedEvent(target))
	}
	if more := orZero(d.DeploymentOverview).Failed - namedTargets; more > 0 {
		failures = append(failures, fmt.Sprintf("%d more failed", more))
	}
	return failures, nil
}

// failedEvent is empty if no event failed. It leaves out the log's tail, in which a script may have printed a secret.
func failedEvent(target types.DeploymentTarget) string {
	instance, service, function := orZero(target.InstanceTarget), orZero(target.EcsTarget), orZero(target.LambdaTarget)
	id := orZero(cmp.Or(instance.TargetId, service.TargetId, function.TargetId))
	for _, event := range slices.Concat(instance.LifecycleEvents, service.LifecycleEvents, function.LifecycleEvents) {
		if event.Status == types.LifecycleEventStatusFailed {
			return strings.TrimSuffix(fmt.Sprintf("%s failed at %s: %s", id, orZero(event.LifecycleEventName), orZero(orZero(event.Diagnostics).Message)), ": ")
		}
	}
	return ""
}
