package codedeploy

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// namedTargets is how many failed targets a message describes.
const namedTargets = 3

// target is an instance, an ECS service or a Lambda function within one deployment.
type target struct {
	id     string
	events []types.LifecycleEvent
}

func (g liveGroup) targetIDs(ctx context.Context, d *types.DeploymentInfo) ([]string, error) {
	var ids []string
	for input := (sdk.ListDeploymentTargetsInput{DeploymentId: d.DeploymentId}); ; {
		page, err := g.ListDeploymentTargets(ctx, &input)
		if err != nil {
			return nil, err
		}
		ids = append(ids, page.TargetIds...)
		if input.NextToken = page.NextToken; orZero(input.NextToken) == "" {
			return ids, nil
		}
	}
}

// readTargets takes one batch of ids.
func (g liveGroup) readTargets(ctx context.Context, d *types.DeploymentInfo, ids []string) ([]target, error) {
	out, err := g.BatchGetDeploymentTargets(ctx, &sdk.BatchGetDeploymentTargetsInput{DeploymentId: d.DeploymentId, TargetIds: ids})
	if err != nil {
		return nil, err
	}
	var found []target
	for _, t := range out.DeploymentTargets {
		instance, service, function := orZero(t.InstanceTarget), orZero(t.EcsTarget), orZero(t.LambdaTarget)
		found = append(found, target{
			orZero(cmp.Or(instance.TargetId, service.TargetId, function.TargetId)),
			slices.Concat(instance.LifecycleEvents, service.LifecycleEvents, function.LifecycleEvents),
		})
	}
	return found, nil
}

func reachedTarget(d *types.DeploymentInfo) bool {
	counts := orZero(d.DeploymentOverview)
	return counts.Succeeded+counts.Failed+counts.InProgress > 0
}

// mayHaveMovedTraffic is false only if a blue/green deployment's targets show that it has not begun to.
func (g liveGroup) mayHaveMovedTraffic(ctx context.Context, d *types.DeploymentInfo) (bool, error) {
	if d.InstanceTerminationWaitTimeStarted || orZero(d.DeploymentOverview).Succeeded > 0 {
		return true, nil
	}
	if !reachedTarget(d) {
		return false, nil
	}
	ids, err := g.targetIDs(ctx, d)
	if err != nil {
		return false, err
	}
	seen := false
	for chunk := range slices.Chunk(ids, largestDeploymentBatch) {
		batch, err := g.readTargets(ctx, d, chunk)
		if err != nil || len(batch) < len(chunk) {
			return false, cmp.Or(err, errEmptyAnswer)
		}
		for _, t := range batch {
			if slices.ContainsFunc(t.events, movesTraffic) {
				return true, nil
			}
			seen = seen || len(t.events) > 0
		}
	}
	return !seen, nil
}

func movesTraffic(event types.LifecycleEvent) bool {
	name := orZero(event.LifecycleEventName)
	begun := event.Status != types.LifecycleEventStatusPending && event.Status != types.LifecycleEventStatusSkipped
	return begun && (name == "AllowTraffic" || name == "BlockTraffic")
}

// failedTargets asks for all targets outside Server, where there is one and filters are for instances.
func (g liveGroup) failedTargets(ctx context.Context, d *types.DeploymentInfo) ([]resource.FailedTarget, error) {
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
	first, err := g.readTargets(ctx, d, listed.TargetIds[:min(len(listed.TargetIds), namedTargets)])
	if err != nil {
		return nil, err
	}
	var failures []resource.FailedTarget
	for _, t := range first {
		if i := slices.IndexFunc(t.events, func(e types.LifecycleEvent) bool { return e.Status == types.LifecycleEventStatusFailed }); i >= 0 {
			cause := orZero(t.events[i].Diagnostics)
			failures = append(failures, resource.FailedTarget{
				ID: t.id, Event: orZero(t.events[i].LifecycleEventName),
				Script: orZero(cause.ScriptName), Message: orZero(cause.Message), LogTail: asPrinted(orZero(cause.LogTail)),
			})
		}
	}
	return failures, nil
}

// describeTargets leaves out the logs, in which a script may have printed a secret.
func describeTargets(d *types.DeploymentInfo, failed []resource.FailedTarget) (parts []string) {
	for _, t := range failed {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s failed at %s: %s", t.ID, t.Event, t.Message), ": "))
	}
	if more := orZero(d.DeploymentOverview).Failed - namedTargets; more > 0 && len(failed) > 0 {
		parts = append(parts, fmt.Sprintf("%d more failed", more))
	}
	return parts
}

var streamLabel = regexp.MustCompile(`(?m)^\[std(out|err)\]`)

// asPrinted lets the engine recognise a secret in a log. The agent labels each line, which would break up one of
// several lines. And CodeDeploy keeps only the last 4 KB, so the first line of a long log may be the end of one.
func asPrinted(tail string) string {
	const mayBeCut, longest = 2000, 4 << 10
	if len(tail) >= mayBeCut {
		_, tail, _ = strings.Cut(tail[max(0, len(tail)-longest):], "\n")
	}
	return streamLabel.ReplaceAllString(tail, "")
}
