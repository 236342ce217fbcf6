package codedeploy

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	largestDeploymentBatch = 25
	// recently is how far back a finished deployment is looked for after a lost reply.
	recently = 24 * time.Hour
	// scaleOutCover is how far behind a scale-out's deployment a failed one is looked for.
	scaleOutCover = 30 * 24 * time.Hour
	// CodeDeploy ends a deployment to instances after this long.
	longestInPlace   = 8 * time.Hour
	longestBlueGreen = 109 * time.Hour
)

var finalStatuses = []types.DeploymentStatus{types.DeploymentStatusSucceeded, types.DeploymentStatusFailed, types.DeploymentStatusStopped}

func isFinal(status types.DeploymentStatus) bool { return slices.Contains(finalStatuses, status) }

// followsScaling is true of a deployment to instances that come or go. A launch
// that keeps failing always has one running, and must not hold up its own fix.
func followsScaling(d *types.DeploymentInfo) bool {
	return d.Creator == types.DeploymentCreatorAutoscaling || d.Creator == types.DeploymentCreatorAutoscalingTermination
}

func coversGroup(d *types.DeploymentInfo) bool {
	return !followsScaling(d) && !isFollowOn(d)
}

func createdSince(start time.Time) sdk.ListDeploymentsInput {
	return sdk.ListDeploymentsInput{CreateTimeRange: &types.TimeRange{Start: &start}}
}

// history gives the deployments that match any of the filters, newest first.
func (g liveGroup) history(ctx context.Context, filters ...sdk.ListDeploymentsInput) ([]*types.DeploymentInfo, error) {
	var ids []string
	for _, filter := range filters {
		filter.ApplicationName, filter.DeploymentGroupName = &g.app, &g.name
		for pages := sdk.NewListDeploymentsPaginator(g.Client, &filter); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			ids = append(ids, page.Deployments...)
		}
	}
	return g.readDeployments(ctx, ids)
}

// readDeployments gives them newest first. CodeDeploy has named each, so one that is left out is a failed read.
func (g liveGroup) readDeployments(ctx context.Context, ids []string) ([]*types.DeploymentInfo, error) {
	var found []*types.DeploymentInfo
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), largestDeploymentBatch) {
		out, err := g.BatchGetDeployments(ctx, &sdk.BatchGetDeploymentsInput{DeploymentIds: chunk})
		if err != nil {
			return nil, err
		}
		if len(out.DeploymentsInfo) < len(chunk) || slices.ContainsFunc(out.DeploymentsInfo, func(d types.DeploymentInfo) bool { return d.Status == "" }) {
			return nil, errEmptyAnswer
		}
		for i := range out.DeploymentsInfo {
			found = append(found, &out.DeploymentsInfo[i])
		}
	}
	slices.SortFunc(found, func(a, b *types.DeploymentInfo) int { return orZero(b.CreateTime).Compare(orZero(a.CreateTime)) })
	return found, nil
}

func (k deployer) Rolls(ctx context.Context, r resource.RollRef) ([]resource.Roll, error) {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return nil, err
	}
	running := sdk.ListDeploymentsInput{IncludeOnlyStatuses: slices.DeleteFunc(types.DeploymentStatus("").Values(), isFinal)}
	found, err := g.history(ctx, createdSince(time.Now().Add(-recently)), running)
	if err != nil {
		return nil, classifyRoll(err)
	}
	var rolls []resource.Roll
	for _, d := range slices.DeleteFunc(found, followsScaling) {
		rolls = append(rolls, resource.Roll{
			ID: orZero(d.DeploymentId), StartedAt: orZero(d.CreateTime),
			Running: !isFinal(d.Status) || awaitsRollback(d),
			// A rollback may repeat the description of what it undoes.
			Foreign: d.Creator != types.DeploymentCreatorUser || !strings.HasSuffix(orZero(d.Description), mark(r.Marker)),
		})
	}
	return rolls, nil
}

// holds reports whether the whole group runs the revision: its last success
// brought it, and no deployment since then has touched what serves.
func (g liveGroup) holds(ctx context.Context, info *types.DeploymentGroupInfo, revision *types.RevisionLocation) (bool, error) {
	if lastSuccessID(info) == "" {
		return false, nil
	}
	success, err := g.deployment(ctx, lastSuccessID(info))
	if err != nil || keyOf(success.Revision) != keyOf(revision) {
		return false, err
	}
	everySince, failuresSince := spansBehind(success, info)
	unsuccessful := createdSince(failuresSince)
	unsuccessful.IncludeOnlyStatuses = slices.DeleteFunc(types.DeploymentStatus("").Values(), isSuccess)
	later, err := g.history(ctx, createdSince(everySince), unsuccessful)
	if err != nil {
		return false, err
	}
	for _, d := range later {
		if isRelease(d) {
			return keyOf(d.Revision) == keyOf(revision), nil
		}
		switch spoiled, err := g.spoils(ctx, d, success); {
		case err != nil, spoiled && coversGroup(success):
			return false, err
		case spoiled: // The last success is a scale-out's, which would have the revision of any release that came in between.
			return g.releasedBetween(ctx, orZero(d.CreateTime), everySince)
		}
	}
	return true, nil
}

func isSuccess(status types.DeploymentStatus) bool { return status == types.DeploymentStatusSucceeded }

// isRelease is true of a deployment that brought its revision to the whole group.
func isRelease(d *types.DeploymentInfo) bool { return coversGroup(d) && isSuccess(d.Status) }

// spansBehind says from when on every deployment is read, and from when on those that did not succeed. A busy group has
// thousands of successful scale-outs, which no filter tells from releases, so successes are read only as far back as one could be unknown to the last.
func spansBehind(success *types.DeploymentInfo, info *types.DeploymentGroupInfo) (every, failures time.Time) {
	created, longest := orZero(success.CreateTime), longestInPlace
	if isBlueGreen(info.DeploymentStyle) {
		longest = longestBlueGreen
	}
	if !coversGroup(success) {
		return created.Add(-longest), created.Add(-scaleOutCover)
	}
	if lately := time.Now().Add(-longest); lately.After(created) {
		return lately, created
	}
	return created, created
}

// spoils reports whether a deployment may have left instances that serve without the last success's revision.
func (g liveGroup) spoils(ctx context.Context, d, success *types.DeploymentInfo) (bool, error) {
	if isSuccess(d.Status) || !coversGroup(d) {
		return !isSuccess(d.Status) && isFollowOn(d), nil
	}
	return g.touchedWhatServes(ctx, d, success)
}

// releasedBetween looks in spans that double, from the start, since a failure is usually fixed soon.
func (g liveGroup) releasedBetween(ctx context.Context, start, end time.Time) (bool, error) {
	for from, span := start, time.Hour; from.Before(end); from, span = from.Add(span), 2*span {
		found, err := g.history(ctx, sdk.ListDeploymentsInput{
			CreateTimeRange:     &types.TimeRange{Start: &from, End: new(from.Add(span))},
			IncludeOnlyStatuses: []types.DeploymentStatus{types.DeploymentStatusSucceeded},
		})
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(found, func(d *types.DeploymentInfo) bool { return isRelease(d) && orZero(d.CreateTime).After(start) }) {
			return true, nil
		}
	}
	return false, nil
}

// touchedWhatServes is for a deployment that has not succeeded. A blue/green one works beside
// what the last success left, and leaves that alone until it moves the traffic.
func (g liveGroup) touchedWhatServes(ctx context.Context, d, success *types.DeploymentInfo) (bool, error) {
	switch {
	case !isFinal(d.Status):
		return true, nil
	case !isBlueGreen(d.DeploymentStyle) || mayOverlap(orZero(d.TargetInstances), orZero(success.TargetInstances)):
		return reachedTarget(d), nil
	}
	return g.mayHaveMovedTraffic(ctx, d)
}

func mayOverlap(a, b types.TargetInstances) bool {
	return usesTags(&a) && usesTags(&b) ||
		slices.ContainsFunc(a.AutoScalingGroups, func(name string) bool { return slices.Contains(b.AutoScalingGroups, name) })
}
