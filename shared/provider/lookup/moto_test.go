package lookup_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec/datasource"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// moto was written by others from AWS's behaviour, so it checks the filters' names and the error codes that the sandbox also has.
func TestDataSourcesWorkAgainstMoto(t *testing.T) {
	const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	ctx, config := t.Context(), harness.StartMoto(t).Config()
	a := connect(t, config)
	a.region = config.Region
	tagged := func(kind ec2types.ResourceType) []ec2types.TagSpecification {
		return []ec2types.TagSpecification{{ResourceType: kind, Tags: []ec2types.Tag{{Key: new("team"), Value: new("shop")}}}}
	}

	compute := ec2.NewFromConfig(config)
	vpc := expect.Must(compute.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.1.0.0/16"), TagSpecifications: tagged("vpc")})).Vpc.VpcId
	var subnets []string
	for _, cidr := range []string{"10.1.0.0/24", "10.1.1.0/24"} {
		made := expect.Must(compute.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: &cidr, TagSpecifications: tagged("subnet")}))
		subnets = append(subnets, *made.Subnet.SubnetId)
	}
	group := expect.Must(compute.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		VpcId: vpc, GroupName: new("web"), Description: new("web"), TagSpecifications: tagged("security-group"),
	})).GroupId
	image := expect.Must(compute.RegisterImage(ctx, &ec2.RegisterImageInput{Name: new("shop-102")})).ImageId

	expect.Same(t, "VPC", *vpc, a.get(datasource.VPC, "tags: {team: shop}, cidrBlock: 10.1.0.0/16, default: false, state: available").Text("id"))
	expect.Same(t, "default VPC", "172.31.0.0/16", a.get(datasource.VPC, "default: true").Text("cidrBlock"))
	expect.Same(t, "has a main route table", true, a.get(datasource.VPC, "id: "+*vpc).Text("mainRouteTableId") != "")
	expect.Same(t, "subnets", slices.Sorted(slices.Values(subnets)), a.get(datasource.Subnets, "tags: {team: shop}").Strings("ids"))
	expect.Same(t, "security group", *group, a.get(datasource.SecurityGroup, "name: web, vpcId: "+*vpc).Text("id"))
	expect.Same(t, "security groups", []string{*group}, a.get(datasource.SecurityGroups, "tags: {team: shop}").Strings("ids"))
	expect.Same(t, "image", *image, a.get(datasource.Image, named("shop-*")+", mostRecent: true").Text("id"))
	expect.Same(t, "first zone", "us-east-1b", a.get(datasource.AvailabilityZones, "state: available, excludeNames: [us-east-1a]").Strings("names")[0])

	identities := iam.NewFromConfig(config)
	role := expect.Must(identities.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("web"), AssumeRolePolicyDocument: new(trust)})).Role
	expect.Must(identities.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("web")}))
	expect.Must(identities.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: new("web"), RoleName: new("web")}))
	expect.Same(t, "trust policy", trust, a.get(datasource.Role, "name: web").Text("assumeRolePolicy"))
	expect.Same(t, "profile's role", *role.Arn, a.get(datasource.InstanceProfile, "name: web").Text("roleArn"))
	expect.Same(t, "account", harness.Account, a.get(datasource.CallerIdentity, "").Text("accountId"))

	targets := expect.Must(elb.NewFromConfig(config).CreateTargetGroup(ctx, &elb.CreateTargetGroupInput{
		Name: new("web"), Protocol: "HTTP", Port: new(int32(80)), VpcId: vpc, Tags: []elbtypes.Tag{{Key: new("team"), Value: new("shop")}},
	})).TargetGroups[0].TargetGroupArn
	for _, arguments := range []string{"name: web", "arn: '" + *targets + "'", "tags: {team: shop}"} {
		found := a.get(datasource.TargetGroup, arguments)
		expect.Same(t, "target group by "+arguments, []string{*targets, "300"}, []string{found.Text("arn"), found.Text("deregistrationDelay")})
	}

	topic := expect.Must(sns.NewFromConfig(config).CreateTopic(ctx, &sns.CreateTopicInput{Name: new("alerts")})).TopicArn
	expect.Same(t, "topic", *topic, a.get(datasource.Topic, "name: alerts").Text("arn"))
	expect.Must(cloudformation.NewFromConfig(config).CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: new("network"), TemplateBody: new(`{"Resources": {}, "Outputs": {"Size": {"Value": "3", "Export": {"Name": "network-Size"}}}}`),
	}))
	expect.Same(t, "export", "3", a.get(datasource.Export, "name: network-Size").Text("value"))

	for source, arguments := range map[*datasource.Source]string{
		datasource.Image: named("none"), datasource.Subnets: "tags: {team: none}", datasource.SecurityGroup: "id: sg-1", datasource.VPC: "id: vpc-1",
		datasource.Role: "name: none", datasource.InstanceProfile: "name: none", datasource.TargetGroup: "name: none",
		datasource.Topic: "name: none", datasource.Export: "name: none",
	} {
		if _, err := a.try(source, arguments); !errors.Is(err, platform.ErrNotFound) {
			t.Errorf("%s {%s} gave %v", source.Token, arguments, err)
		}
	}
}
