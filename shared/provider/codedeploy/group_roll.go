package codedeploy

import (
	"context"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// RollPolicy is nil, as no setting of a group needs a deployment to take effect.
func (groups) RollPolicy(resource.Values) resource.Values { return nil }

// StartRoll deploys the last successful revision again.
func (k groups) StartRoll(ctx context.Context, r resource.RollRef) (string, error) {
	return k.start(ctx, r, func(g liveGroup, info *types.DeploymentGroupInfo) (*sdk.CreateDeploymentInput, error) {
		if lastSuccessID(info) == "" {
			return nil, resource.Refuse(fmt.Errorf("deployment group %s has had no successful deployment, so there is no revision to deploy again", g.name))
		}
		last, err := g.deployment(ctx, lastSuccessID(info))
		if err != nil {
			return nil, err
		}
		revision, err := g.withContent(ctx, last.Revision)
		return &sdk.CreateDeploymentInput{Revision: revision}, err
	})
}

const autoScalingGroupType = "aws-native:autoscaling:AutoScalingGroup"

func (groups) Copies(applied resource.Values, live resource.Live) []resource.Copy {
	declared, listed := applied.Strings("autoscalingGroups"), live.Properties.Strings("autoscalingGroups")
	if len(declared) != 1 || len(listed) != 1 || declared[0] == listed[0] || !listsCopy(live.Properties) {
		return nil
	}
	return []resource.Copy{{Type: autoScalingGroupType, Name: declared[0], ID: listed[0]}}
}
