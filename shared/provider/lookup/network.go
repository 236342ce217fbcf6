package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func getSubnets(ctx context.Context, api ec2API, q query) (results, error) {
	in := &ec2.DescribeSubnetsInput{Filters: q.filters(nil), MaxResults: new(ec2PageSize)}
	ids, err := everyPage(ctx, api.subnets, in, &in.NextToken, func(page *ec2.DescribeSubnetsOutput) ([]string, *string) {
		return convert(page.Subnets, func(subnet types.Subnet) string { return aws.ToString(subnet.SubnetId) }), page.NextToken
	})
	if len(ids) == 0 {
		return nil, cmp.Or(err, errNoMatch)
	}
	return results{"id": q.region, "ids": sorted(ids)}, nil
}

func findSecurityGroups(ctx context.Context, api ec2API, q query) ([]types.SecurityGroup, error) {
	in := &ec2.DescribeSecurityGroupsInput{
		Filters: q.filters(map[string]string{"id": "group-id", "name": "group-name", "vpcId": "vpc-id"}), MaxResults: new(ec2PageSize),
	}
	groups, err := everyPage(ctx, api.securityGroups, in, &in.NextToken, func(page *ec2.DescribeSecurityGroupsOutput) ([]types.SecurityGroup, *string) {
		return page.SecurityGroups, page.NextToken
	})
	if len(groups) == 0 {
		return nil, cmp.Or(err, errNoMatch)
	}
	return sortedBy(groups, securityGroupID), nil
}

func securityGroupID(group types.SecurityGroup) string { return aws.ToString(group.GroupId) }

func (q query) securityGroupARN(group types.SecurityGroup) string {
	return ec2ARN(q.region, group.OwnerId, "security-group/"+securityGroupID(group))
}

func getSecurityGroup(ctx context.Context, api ec2API, q query) (results, error) {
	groups, err := findSecurityGroups(ctx, api, q)
	if err != nil {
		return nil, err
	}
	group, err := only(groups, securityGroupID, narrowIt+", such as vpcId")
	return results{
		"id": securityGroupID(group), "arn": q.securityGroupARN(group), "name": aws.ToString(group.GroupName),
		"description": aws.ToString(group.Description), "vpcId": aws.ToString(group.VpcId), "tags": tagMap(group.Tags, ec2Tag),
	}, err
}

func getSecurityGroups(ctx context.Context, api ec2API, q query) (results, error) {
	groups, err := findSecurityGroups(ctx, api, q)
	return results{
		"id": q.region, "ids": convert(groups, securityGroupID), "arns": convert(groups, q.securityGroupARN),
		"vpcIds": convert(groups, func(group types.SecurityGroup) string { return aws.ToString(group.VpcId) }),
	}, err
}

func getAvailabilityZones(ctx context.Context, api ec2API, q query) (results, error) {
	out, err := api.zones(ctx, &ec2.DescribeAvailabilityZonesInput{
		Filters: q.filters(map[string]string{"state": "state"}), AllAvailabilityZones: new(q.IsTrue("allAvailabilityZones")),
	})
	if err != nil {
		return nil, err
	}
	name := func(zone types.AvailabilityZone) string { return aws.ToString(zone.ZoneName) }
	id := func(zone types.AvailabilityZone) string { return aws.ToString(zone.ZoneId) }
	zones := slices.DeleteFunc(sortedBy(out.AvailabilityZones, name), func(zone types.AvailabilityZone) bool {
		return slices.Contains(q.Strings("excludeNames"), name(zone)) || slices.Contains(q.Strings("excludeZoneIds"), id(zone))
	})
	if len(zones) == 0 {
		return nil, errNoMatch
	}
	return results{
		"id": q.region, "names": convert(zones, name), "zoneIds": convert(zones, id),
		"groupNames": sorted(convert(zones, func(zone types.AvailabilityZone) string { return aws.ToString(zone.GroupName) })),
	}, nil
}
