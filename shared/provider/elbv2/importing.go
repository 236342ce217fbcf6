package elbv2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

var _ resource.Finder = targetGroups{}

func (k targetGroups) Find(ctx context.Context, place resource.Place, tags resource.Tags) (arns []string, err error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return nil, err
	}
	var all []resource.Live
	for pages := sdk.NewDescribeTargetGroupsPaginator(r.Client, &sdk.DescribeTargetGroupsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Classify(err)
		}
		for _, described := range page.TargetGroups {
			all = append(all, resource.Live{ID: aws.ToString(described.TargetGroupArn)})
		}
	}
	for batch := range slices.Chunk(all, largestBatch) {
		byARN, err := r.tagsOf(ctx, batch)
		if err != nil {
			return nil, awsapi.Classify(err)
		}
		for _, group := range batch {
			held := map[string]any{}
			for _, tag := range byARN[group.ID] {
				held[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
			if tags.AreOn(held) {
				arns = append(arns, group.ID)
			}
		}
	}
	return arns, nil
}
