package autoscaling

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ = []resource.Finder{groups{}, templates{}, parts{}, warmPools{}}
	_ = []resource.Guided{groups{}, templates{}, configurations{}, parts{}}
)

// Find compares tags itself, as the services' filters would take a * or ? in one for a wildcard.
func (k groups) Find(ctx context.Context, place resource.Place, tags resource.Tags) (names []string, err error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return nil, err
	}
	input := &sdk.DescribeAutoScalingGroupsInput{MaxRecords: new(int32(100))}
	all, err := collect(ctx, r.DescribeAutoScalingGroups, input, &input.NextToken,
		func(page *sdk.DescribeAutoScalingGroupsOutput) ([]types.AutoScalingGroup, *string) {
			return page.AutoScalingGroups, page.NextToken
		})
	for _, g := range all {
		held := map[string]any{}
		for _, tag := range g.Tags {
			held[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		if tags.AreOn(held) && !isGoing(g) {
			names = append(names, aws.ToString(g.AutoScalingGroupName))
		}
	}
	return names, err
}

// Find goes by a template's own tags, and not by those that it gives to instances.
func (k templates) Find(ctx context.Context, place resource.Place, tags resource.Tags) (ids []string, err error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return nil, err
	}
	input := &ec2.DescribeLaunchTemplatesInput{}
	all, err := collect(ctx, r.ec2.describe, input, &input.NextToken, func(page *ec2.DescribeLaunchTemplatesOutput) ([]ec2types.LaunchTemplate, *string) {
		return page.LaunchTemplates, page.NextToken
	})
	for _, t := range all {
		held := map[string]any{}
		for _, tag := range t.Tags {
			held[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		if tags.AreOn(held) {
			ids = append(ids, aws.ToString(t.LaunchTemplateId))
		}
	}
	return ids, err
}

func (k parts) Find(ctx context.Context, place resource.Place, tags resource.Tags) ([]string, error) {
	r, err := k.in(ctx, place)
	if err != nil || len(tags) > 0 {
		return nil, err
	}
	all, err := k.calls.list(ctx, r, place.Parent)
	return idsOf(all), unlessMissing(err)
}

func (k warmPools) Find(ctx context.Context, place resource.Place, tags resource.Tags) ([]string, error) {
	if len(tags) > 0 {
		return nil, nil
	}
	found, err := k.Observe(ctx, resource.Query{Place: place})
	return idsOf(found), err
}

func idsOf(objects []resource.Live) (ids []string) {
	for _, live := range objects {
		ids = append(ids, live.ID)
	}
	return ids
}

func (groups) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{Repeats: repeatsInGroup}
}

// repeatsInGroup names what would otherwise have to be edited twice, or would contradict an edit.
func repeatsInGroup(live resource.Values) map[string]string {
	repeats := map[string]string{}
	if live.Has(subnets) {
		repeats[zones], repeats[zoneIDs] = subnets, subnets
	}
	listed := slices.Concat(live.Strings(balancers), live.Strings(targetGroups))
	if len(without(keysOf(live[trafficSources], "identifier"), listed)) == 0 {
		repeats[trafficSources] = targetGroups + " or " + balancers
	}
	if live.Has(notifications) {
		repeats[oneNotification] = notifications
	}
	return repeats
}

var userDataGuide = resource.ImportGuide{Files: []resource.File{{Path: "userData", Name: "user-data", InBase64: true}}}

func (templates) ImportGuide() resource.ImportGuide      { return userDataGuide }
func (configurations) ImportGuide() resource.ImportGuide { return userDataGuide }

// ImportGuide covers the metrics of a policy.
func (parts) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{Links: []resource.Link{{Path: "dimensions.value", Type: groupType, Beside: map[string]string{"name": "AutoScalingGroupName"}}}}
}
