package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// operation is a method of an SDK's client.
type operation[Input, Output, Options any] = func(context.Context, *Input, ...func(*Options)) (*Output, error)

// These hold methods rather than clients. Once a client is stored in an interface, as the SDK's
// paginators do, the linker has to keep every one of its hundreds of operations.
type (
	ec2API struct {
		images         operation[ec2.DescribeImagesInput, ec2.DescribeImagesOutput, ec2.Options]
		routeTables    operation[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput, ec2.Options]
		securityGroups operation[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput, ec2.Options]
		subnets        operation[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput, ec2.Options]
		vpcAttribute   operation[ec2.DescribeVpcAttributeInput, ec2.DescribeVpcAttributeOutput, ec2.Options]
		vpcs           operation[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput, ec2.Options]
		zones          operation[ec2.DescribeAvailabilityZonesInput, ec2.DescribeAvailabilityZonesOutput, ec2.Options]
	}
	iamAPI struct {
		instanceProfile operation[iam.GetInstanceProfileInput, iam.GetInstanceProfileOutput, iam.Options]
		role            operation[iam.GetRoleInput, iam.GetRoleOutput, iam.Options]
	}
	stacksAPI struct {
		exports operation[cloudformation.ListExportsInput, cloudformation.ListExportsOutput, cloudformation.Options]
	}
)

func newEC2API(config aws.Config, options ...func(*ec2.Options)) ec2API {
	client := ec2.NewFromConfig(config, options...)
	return ec2API{
		images: client.DescribeImages, routeTables: client.DescribeRouteTables, securityGroups: client.DescribeSecurityGroups,
		subnets: client.DescribeSubnets, vpcAttribute: client.DescribeVpcAttribute, vpcs: client.DescribeVpcs, zones: client.DescribeAvailabilityZones,
	}
}

func newIAMAPI(config aws.Config, options ...func(*iam.Options)) iamAPI {
	client := iam.NewFromConfig(config, options...)
	return iamAPI{instanceProfile: client.GetInstanceProfile, role: client.GetRole}
}

func newStacksAPI(config aws.Config, options ...func(*cloudformation.Options)) stacksAPI {
	return stacksAPI{exports: cloudformation.NewFromConfig(config, options...).ListExports}
}
