package codedeploy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	fleets "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// launching is how long a group that wants instances may take to have one in service.
const launching = time.Hour

// targetedGroups names the Auto Scaling groups to deploy to, unless tags may add other instances.
func targetedGroups(info *types.DeploymentGroupInfo, replacements *types.TargetInstances) []string {
	if replacements != nil {
		if len(replacements.TagFilters) > 0 {
			return nil
		}
		return replacements.AutoScalingGroups
	}
	if len(info.Ec2TagFilters)+len(orZero(info.Ec2TagSet).Ec2TagSetList)+
		len(info.OnPremisesInstanceTagFilters)+len(orZero(info.OnPremisesTagSet).OnPremisesTagSetList) > 0 {
		return nil
	}
	var names []string
	for _, group := range info.AutoScalingGroups {
		names = append(names, orZero(group.Name))
	}
	return names
}

// checkCapacity holds back a deployment that is certain to find no instances.
// If Auto Scaling will not say, or does not know a group, CodeDeploy is left to find out.
func (s service) checkCapacity(ctx context.Context, region string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	client, err := s.fleets.In(ctx, region)
	if err != nil {
		return err
	}
	out, err := client.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
	if err = awsapi.Classify(err); err != nil && resource.Classify(err).Class != resource.Refused {
		return err
	}
	found := orZero(out).AutoScalingGroups
	switch {
	case len(found) < len(names) || slices.ContainsFunc(found, hasInstanceInService):
		return nil
	case slices.ContainsFunc(found, func(g fleets.AutoScalingGroup) bool { return orZero(g.DesiredCapacity) > 0 }):
		return resource.Postpone(errors.New("no instance is in service yet in "+firstFew(names)), launching)
	}
	return resource.ErrNeedsCapacity
}

func hasInstanceInService(g fleets.AutoScalingGroup) bool {
	return slices.ContainsFunc(g.Instances, func(i fleets.Instance) bool { return i.LifecycleState == fleets.LifecycleStateInService })
}
