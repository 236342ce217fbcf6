package codedeploy

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// almostDone is the highest percentage of a deployment that goes on after its last target.
const almostDone = 99

func (k deployer) ReadRoll(ctx context.Context, r resource.RollRef) (resource.Progress, error) {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return resource.Progress{}, err
	}
	progress, err := g.follow(ctx, r.RollID)
	if err != nil {
		return resource.Progress{}, classifyRoll(err)
	}
	return progress, nil
}

// follow adds the deployment's copies to its progress, and finishes a copy that serves before it reports success.
func (g liveGroup) follow(ctx context.Context, id string) (resource.Progress, error) {
	d, err := g.deployment(ctx, id)
	if err != nil {
		return resource.Progress{}, err
	}
	progress, err := g.progress(ctx, d)
	if err != nil {
		return progress, err
	}
	if progress.Copies, err = g.copiesBy(ctx, d); err == nil && len(progress.Copies) > 0 && d.Status == types.DeploymentStatusSucceeded {
		err = g.attachCopy(ctx, d, progress.Copies[0])
	}
	return progress, err
}

func (g liveGroup) progress(ctx context.Context, d *types.DeploymentInfo) (resource.Progress, error) {
	progress := resource.Progress{Percent: percentDone(d)}
	switch {
	case d.Status == types.DeploymentStatusSucceeded:
		return g.success(ctx, d)
	case d.Status == types.DeploymentStatusReady:
		progress.WaitingFor, progress.Message = "continue", "deployment "+orZero(d.DeploymentId)+" is ready for traffic: send continue"
	case awaitsRollback(d):
		return awaitingRollback(d), nil
	case isFinal(d.Status):
		return g.failure(ctx, d)
	case d.InstanceTerminationWaitTimeStarted:
		progress.Message = "traffic has moved; waiting to terminate the old fleet"
	}
	return progress, nil
}

func percentDone(d *types.DeploymentInfo) int {
	t := orZero(d.DeploymentOverview)
	total := t.Pending + t.InProgress + t.Ready + t.Succeeded + t.Failed + t.Skipped
	return int(min(almostDone, (100*t.Succeeded+50*t.Ready)/max(total, 1)))
}

func rollsBackOn(d *types.DeploymentInfo, event types.AutoRollbackEvent) bool {
	auto := orZero(d.AutoRollbackConfiguration)
	return auto.Enabled && slices.Contains(auto.Events, event)
}

// endingOf gives the event that a deployment which did not succeed counts as.
func endingOf(d *types.DeploymentInfo) types.AutoRollbackEvent {
	switch {
	case orZero(d.ErrorInformation).Code == types.ErrorCodeAlarmActive:
		return types.AutoRollbackEventDeploymentStopOnAlarm
	case d.Status == types.DeploymentStatusFailed:
		return types.AutoRollbackEventDeploymentFailure
	}
	return types.AutoRollbackEventDeploymentStopOnRequest
}

// mayGetRollback covers the moment between a failure and the link to its rollback.
func mayGetRollback(d *types.DeploymentInfo) bool {
	link := orZero(d.RollbackInfo)
	return isFinal(d.Status) && d.Status != types.DeploymentStatusSucceeded && d.Creator != types.DeploymentCreatorCodeDeployRollback &&
		orZero(link.RollbackDeploymentId) == "" && orZero(link.RollbackMessage) == "" && time.Since(orZero(d.CompleteTime)) < settling
}

func awaitsRollback(d *types.DeploymentInfo) bool {
	return mayGetRollback(d) && rollsBackOn(d, endingOf(d))
}

func awaitingRollback(d *types.DeploymentInfo) resource.Progress {
	return resource.Progress{Percent: percentDone(d), Message: reason(d) + "; waiting for CodeDeploy to roll back"}
}

// failure is still Running while CodeDeploy rolls the deployment back.
func (g liveGroup) failure(ctx context.Context, d *types.DeploymentInfo) (resource.Progress, error) {
	link := orZero(d.RollbackInfo)
	aftermath := []string{orZero(link.RollbackMessage)}
	if id := orZero(link.RollbackDeploymentId); id != "" {
		rollback, err := g.deployment(ctx, id)
		switch {
		case awsapi.HasCode(err, noDeployment) && time.Since(orZero(d.CompleteTime)) < propagation, err == nil && !isFinal(rollback.Status):
			return resource.Progress{Percent: percentDone(d), Message: reason(d) + "; CodeDeploy is rolling back in " + id}, nil
		case err != nil:
			return resource.Progress{}, err
		case rollback.Status == types.DeploymentStatusSucceeded:
			aftermath = []string{"CodeDeploy rolled back in " + id}
		default:
			aftermath = []string{"CodeDeploy's rollback " + id + " failed too: " + reason(rollback)}
		}
	} else if makesCopy(d) {
		switch moved, err := g.mayHaveMovedTraffic(ctx, d); {
		case err != nil:
			return resource.Progress{}, err
		case moved && mayGetRollback(d) && endingOf(d) == types.AutoRollbackEventDeploymentStopOnRequest: // The stop has asked for one.
			return awaitingRollback(d), nil
		case moved:
			aftermath = append(aftermath, "traffic had begun to move to "+copyName(g.name, orZero(d.DeploymentId))+", and has not been moved back")
		}
	}
	failed, err := g.failedTargets(ctx, d)
	targets := describeTargets(d, failed)
	if err = awsapi.Classify(err); err != nil {
		if resource.Classify(err).Class != resource.Refused {
			return resource.Progress{}, err
		}
		targets = []string{"its targets could not be read: " + err.Error()}
	}
	parts := slices.DeleteFunc(slices.Concat([]string{reason(d), advice(d)}, targets, aftermath), func(part string) bool { return part == "" })
	return resource.Progress{State: resource.Failed, Percent: percentDone(d), Message: strings.Join(parts, "; "), Targets: failed}, nil
}

func reason(d *types.DeploymentInfo) string {
	cause := orZero(d.ErrorInformation)
	return strings.TrimSuffix(cmp.Or(string(cause.Code), string(d.Status))+": "+orZero(cause.Message), ": ")
}

// advice names the permissions that AWS's managed policy for the service role lacks, as CodeDeploy's own message does not.
func advice(d *types.DeploymentInfo) string {
	code := orZero(d.ErrorInformation).Code
	if makesCopy(d) && (code == types.ErrorCodeIamRolePermissions || code == types.ErrorCodeAutoScalingIamRolePermissions) {
		return "to copy a group that has a launch template, the service role needs ec2:RunInstances, ec2:CreateTags and iam:PassRole"
	}
	return ""
}
