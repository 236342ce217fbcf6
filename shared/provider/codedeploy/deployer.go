package codedeploy

import (
	"cmp"
	"context"
	"errors"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	noDeployment     = "DeploymentDoesNotExistException"
	alreadyCompleted = "DeploymentAlreadyCompletedException"
)

// deployer starts and follows deployments, for the two kinds whose rolls they are.
type deployer struct{ service }

// liveGroup makes calls about one deployment group. Its errors are not classified yet.
type liveGroup struct {
	regional
	app, name string
}

// open takes a group, whose parent is its application, or a deployment, whose parent is "application/group".
func (k deployer) open(ctx context.Context, ref resource.Ref) (liveGroup, error) {
	r, err := k.in(ctx, ref.Place)
	app, name, _ := strings.Cut(ref.Place.Parent, "/")
	return liveGroup{r, app, cmp.Or(name, ref.ID)}, err
}

func (g liveGroup) describe(ctx context.Context) (*types.DeploymentGroupInfo, error) {
	out, err := g.GetDeploymentGroup(ctx, &sdk.GetDeploymentGroupInput{ApplicationName: &g.app, DeploymentGroupName: &g.name})
	if err == nil && out.DeploymentGroupInfo == nil {
		err = errEmptyAnswer
	}
	return orZero(out).DeploymentGroupInfo, err
}

func (g liveGroup) deployment(ctx context.Context, id string) (*types.DeploymentInfo, error) {
	out, err := g.GetDeployment(ctx, &sdk.GetDeploymentInput{DeploymentId: &id})
	if err == nil && out.DeploymentInfo == nil {
		err = errEmptyAnswer
	}
	return orZero(out).DeploymentInfo, err
}

func lastSuccessID(info *types.DeploymentGroupInfo) string {
	return orZero(orZero(info.LastSuccessfulDeployment).DeploymentId)
}

func classifyRoll(err error) error {
	switch {
	case awsapi.HasCode(err, "DeploymentLimitExceededException"):
		return resource.Postpone(awsapi.Classify(err), 0)
	case awsapi.HasCode(err, noGroup, noDeployment):
		return resource.Postpone(awsapi.Classify(err), settling)
	}
	return classify(err)
}

// mark ends the description of a deployment, as CreateDeployment takes no token and no tags.
func mark(marker string) string { return "[specdrop " + marker + "]" }

// request builds a deployment from the group as it is now. It only reads.
type request func(liveGroup, *types.DeploymentGroupInfo) (*sdk.CreateDeploymentInput, error)

func (k deployer) start(ctx context.Context, r resource.RollRef, build request) (string, error) {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return "", err
	}
	input, err := k.prepare(ctx, g, build, r.IgnoreAlarms)
	switch {
	case errors.Is(err, resource.ErrAlreadyRolled), errors.Is(err, resource.ErrNeedsCapacity):
		return "", err
	case err != nil:
		return "", beforeWrite(classifyRoll(err))
	}
	input.ApplicationName, input.DeploymentGroupName = &g.app, &g.name
	input.Description = new(strings.TrimSpace(orZero(input.Description) + " " + mark(r.Marker)))
	out, err := g.CreateDeployment(ctx, input)
	if err == nil && orZero(out.DeploymentId) == "" {
		err = errEmptyAnswer
	}
	return orZero(orZero(out).DeploymentId), classifyRoll(err)
}

func (k deployer) prepare(ctx context.Context, g liveGroup, build request, ignoreAlarms bool) (*sdk.CreateDeploymentInput, error) {
	info, err := g.describe(ctx)
	if err != nil {
		return nil, err
	}
	input, err := build(g, info)
	if err != nil {
		return nil, err
	}
	// An override takes a further permission, so none is sent without need.
	if watched := orZero(cmp.Or(input.OverrideAlarmConfiguration, info.AlarmConfiguration)); ignoreAlarms && watched.Enabled {
		input.OverrideAlarmConfiguration = &types.AlarmConfiguration{Enabled: false, Alarms: watched.Alarms}
	}
	return input, k.checkCapacity(ctx, g.Options().Region, targetedGroups(info, input.TargetInstances))
}

// StopRoll leaves it to the deployment's own settings whether CodeDeploy rolls back.
func (k deployer) StopRoll(ctx context.Context, r resource.RollRef) error {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return err
	}
	if _, err = g.StopDeployment(ctx, &sdk.StopDeploymentInput{DeploymentId: &r.RollID}); awsapi.HasCode(err, alreadyCompleted) {
		return nil
	}
	return classifyRoll(err)
}

func (k deployer) ContinueRoll(ctx context.Context, r resource.RollRef) error {
	g, err := k.open(ctx, r.Ref)
	if err != nil {
		return err
	}
	_, err = g.ContinueDeployment(ctx, &sdk.ContinueDeploymentInput{DeploymentId: &r.RollID, DeploymentWaitType: types.DeploymentWaitTypeReadyWait})
	if awsapi.HasCode(err, alreadyCompleted, "DeploymentIsNotInReadyStateException") {
		return nil
	}
	return classifyRoll(err)
}
