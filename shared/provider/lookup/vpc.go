package lookup

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

var vpcFilters = map[string]string{"id": "vpc-id", "default": "is-default", "cidrBlock": "cidr", "dhcpOptionsId": "dhcp-options-id", "state": "state"}

func getVPC(ctx context.Context, api ec2API, q query) (results, error) {
	in := &ec2.DescribeVpcsInput{Filters: q.filters(vpcFilters), MaxResults: new(ec2PageSize)}
	matches, err := everyPage(ctx, api.vpcs, in, &in.NextToken, func(page *ec2.DescribeVpcsOutput) ([]types.Vpc, *string) { return page.Vpcs, page.NextToken })
	if err != nil {
		return nil, err
	}
	vpc, err := only(sortedBy(matches, vpcID), vpcID, narrowIt)
	if err != nil {
		return nil, err
	}
	found := vpcResults(vpc, q.region)
	for _, attribute := range []types.VpcAttributeName{ // Each result has its attribute's name.
		types.VpcAttributeNameEnableDnsHostnames, types.VpcAttributeNameEnableDnsSupport, types.VpcAttributeNameEnableNetworkAddressUsageMetrics,
	} {
		out, err := api.vpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: vpc.VpcId, Attribute: attribute})
		if err != nil {
			return nil, err
		}
		set := cmp.Or(out.EnableDnsHostnames, out.EnableDnsSupport, out.EnableNetworkAddressUsageMetrics)
		found[string(attribute)] = set != nil && aws.ToBool(set.Value)
	}
	found["mainRouteTableId"], err = mainRouteTable(ctx, api, vpc)
	return found, err
}

func vpcID(vpc types.Vpc) string { return aws.ToString(vpc.VpcId) }

// mainRouteTable is empty for a shared VPC whose table the account cannot see.
func mainRouteTable(ctx context.Context, api ec2API, vpc types.Vpc) (string, error) {
	in := &ec2.DescribeRouteTablesInput{Filters: []types.Filter{filter("vpc-id", vpcID(vpc)), filter("association.main", "true")}}
	tables, err := everyPage(ctx, api.routeTables, in, &in.NextToken, func(page *ec2.DescribeRouteTablesOutput) ([]types.RouteTable, *string) {
		return page.RouteTables, page.NextToken
	})
	if len(tables) == 0 {
		return "", err
	}
	return aws.ToString(tables[0].RouteTableId), nil
}

func vpcResults(vpc types.Vpc, region string) results {
	state := func(s *types.VpcCidrBlockState) types.VpcCidrBlockStateCode {
		return cmp.Or(s, &types.VpcCidrBlockState{}).State
	}
	ranges := sortedBy(vpc.CidrBlockAssociationSet, func(a types.VpcCidrBlockAssociation) string {
		if aws.ToString(a.CidrBlock) == aws.ToString(vpc.CidrBlock) {
			return "" // The primary range comes first.
		}
		return aws.ToString(a.AssociationId)
	})
	ranges6 := sortedBy(vpc.Ipv6CidrBlockAssociationSet, func(a types.VpcIpv6CidrBlockAssociation) string { return aws.ToString(a.AssociationId) })
	var first6 types.VpcIpv6CidrBlockAssociation
	if len(ranges6) > 0 {
		first6 = ranges6[0]
	}
	return results{
		"id": vpcID(vpc), "arn": ec2ARN(region, vpc.OwnerId, "vpc/"+vpcID(vpc)), "ownerId": aws.ToString(vpc.OwnerId),
		"cidrBlock": aws.ToString(vpc.CidrBlock), "default": aws.ToBool(vpc.IsDefault), "state": vpc.State,
		"dhcpOptionsId": aws.ToString(vpc.DhcpOptionsId), "instanceTenancy": vpc.InstanceTenancy, "tags": tagMap(vpc.Tags, ec2Tag),
		"ipv6CidrBlock": aws.ToString(first6.Ipv6CidrBlock), "ipv6AssociationId": aws.ToString(first6.AssociationId),
		"cidrBlockAssociations": convert(ranges, func(a types.VpcCidrBlockAssociation) results {
			return results{"associationId": aws.ToString(a.AssociationId), "cidrBlock": aws.ToString(a.CidrBlock), "state": state(a.CidrBlockState)}
		}),
		"ipv6CidrBlockAssociations": convert(ranges6, func(a types.VpcIpv6CidrBlockAssociation) results {
			return results{
				"associationId": aws.ToString(a.AssociationId), "ipSource": a.IpSource, "ipv6AddressAttribute": a.Ipv6AddressAttribute,
				"ipv6CidrBlock": aws.ToString(a.Ipv6CidrBlock), "ipv6Pool": aws.ToString(a.Ipv6Pool),
				"networkBorderGroup": aws.ToString(a.NetworkBorderGroup), "state": state(a.Ipv6CidrBlockState),
			}
		}),
	}
}
