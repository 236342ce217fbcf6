package elbv2

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// largestBatch is how many target groups one call describes.
const largestBatch = 20

var errLeftOut = errors.New("the answer from Elastic Load Balancing leaves out part of what was asked for")

func (k targetGroups) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	r, err := k.in(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	// A group's traffic sources may also be load balancers, or VPC Lattice's target groups.
	arns := slices.DeleteFunc(slices.Clone(q.IDs), func(id string) bool {
		parsed, err := arn.Parse(id)
		return err != nil || parsed.Service != "elasticloadbalancing" || parsed.Region != q.Place.Region
	})
	found, err := r.describe(ctx, arns, byARNs)
	if err != nil {
		return nil, err
	}
	named, err := r.describe(ctx, without(q.Names, found), byNames)
	if err != nil {
		return nil, err
	}
	if found = append(found, named...); q.Brief {
		return found, nil
	}
	return found, r.readCostly(ctx, found)
}

// without lists the names that none of the groups has.
func without(names []string, groups []resource.Live) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(groups, func(live resource.Live) bool { return live.Name == name })
	})
}

type selector func(keys []string) *sdk.DescribeTargetGroupsInput

func byARNs(arns []string) *sdk.DescribeTargetGroupsInput {
	return &sdk.DescribeTargetGroupsInput{TargetGroupArns: arns}
}

func byNames(names []string) *sdk.DescribeTargetGroupsInput {
	return &sdk.DescribeTargetGroupsInput{Names: names}
}

// describe leaves out the Costly properties.
func (r regional) describe(ctx context.Context, keys []string, by selector) (found []resource.Live, err error) {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(keys))), largestBatch) {
		some, err := r.describeBatch(ctx, batch, by)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

// describeBatch asks for each half by itself when a group is missing, since that fails the call for all.
func (r regional) describeBatch(ctx context.Context, keys []string, by selector) ([]resource.Live, error) {
	out, err := r.DescribeTargetGroups(ctx, by(keys))
	absent := isMissing(err) || awsapi.HasCode(err, "ValidationError") && strings.Contains(err.Error(), "is not a valid target group ARN")
	switch {
	case absent && len(keys) == 1:
		return nil, nil
	case absent:
		first, err := r.describeBatch(ctx, keys[:len(keys)/2], by)
		if err != nil {
			return nil, err
		}
		rest, err := r.describeBatch(ctx, keys[len(keys)/2:], by)
		return append(first, rest...), err
	case err != nil:
		return nil, awsapi.Classify(err)
	case len(out.TargetGroups) < len(keys):
		return nil, errLeftOut
	}
	found := make([]resource.Live, len(out.TargetGroups))
	for i, described := range out.TargetGroups {
		if found[i], err = decode(described); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func decode(described types.TargetGroup) (resource.Live, error) {
	live := resource.Live{ID: aws.ToString(described.TargetGroupArn), Name: aws.ToString(described.TargetGroupName)}
	id, err := arn.Parse(live.ID)
	if err != nil || live.Name == "" {
		return resource.Live{}, errLeftOut
	}
	doc, err := resource.DocumentOf(described)
	if err != nil {
		return resource.Live{}, err
	}
	doc[groupName], doc[fullName] = live.Name, id.Resource
	live.Properties, live.Outputs = targetGroup.Decode(doc)
	if !live.Outputs.Has(balancers) { // So that a reference to it has a value.
		live.Outputs[balancers] = []any{}
	}
	return live, nil
}

// readCostly fails if a group has gone meanwhile. The next read shows that.
func (r regional) readCostly(ctx context.Context, groups []resource.Live) error {
	for batch := range slices.Chunk(groups, largestBatch) {
		tags, err := r.tagsOf(ctx, batch)
		for i := 0; i < len(batch) && err == nil; i++ {
			err = r.complete(ctx, &batch[i], tags[batch[i].ID])
		}
		if err = awsapi.Classify(err); isMissing(err) {
			return resource.Postpone(err, settling)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r regional) tagsOf(ctx context.Context, groups []resource.Live) (map[string][]types.Tag, error) {
	input := &sdk.DescribeTagsInput{}
	for _, live := range groups {
		input.ResourceArns = append(input.ResourceArns, live.ID)
	}
	out, err := r.DescribeTags(ctx, input)
	if err != nil {
		return nil, err
	}
	byARN := map[string][]types.Tag{}
	for _, described := range out.TagDescriptions {
		byARN[aws.ToString(described.ResourceArn)] = described.Tags
	}
	if len(byARN) < len(groups) {
		return nil, errLeftOut
	}
	return byARN, nil
}

func (r regional) complete(ctx context.Context, live *resource.Live, tags []types.Tag) error {
	changed, undeclared, err := r.readAttributes(ctx, *live)
	if err != nil {
		return err
	}
	registered, err := r.readTargets(ctx, live.ID)
	if err != nil {
		return err
	}
	doc, err := resource.DocumentOf(map[string]any{"tags": tags, targets: registered, targetGroup.Property(attributes).Path: changed})
	if err != nil {
		return err
	}
	costly, _ := targetGroup.Decode(doc)
	maps.Copy(live.Properties, costly)
	live.Undeclared = undeclared
	return nil
}
