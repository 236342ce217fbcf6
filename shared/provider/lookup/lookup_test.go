package lookup_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/iam"
	"github.com/specdrop/specdrop/shared/spec/datasource"
	"github.com/specdrop/specdrop/tests/expect"
)

func simulated(t *testing.T) (account, *sandbox.Sandbox) {
	t.Helper()
	box := expect.Must(sandbox.New(sandbox.Options{}))
	return connect(t, configFor(box.Client())), box
}

func named(name string) string {
	return "owners: [self], filters: [{name: name, values: ['" + name + "']}]"
}

func TestTheStandardNetworkIsFound(t *testing.T) {
	a, _ := simulated(t)
	vpc := a.get(datasource.VPC, "default: true")
	id := vpc.Text("id")
	expect.Same(t, "VPC", resource.Values{
		"arn": "arn:aws:ec2:eu-west-1:123456789012:vpc/" + id, "cidrBlock": "172.31.0.0/16", "region": region, "tags": map[string]any{"Name": "main"},
		"enableDnsHostnames": true, "enableDnsSupport": true, "enableNetworkAddressUsageMetrics": false,
	}, vpc.Only("arn", "cidrBlock", "region", "tags", "enableDnsHostnames", "enableDnsSupport", "enableNetworkAddressUsageMetrics"))
	expect.Same(t, "has a main route table", true, strings.HasPrefix(vpc.Text("mainRouteTableId"), "rtb-"))
	expect.Same(t, "by id", vpc, a.get(datasource.VPC, "id: "+id+", cidrBlock: 172.31.0.0/16, state: available, tags: {Name: 'ma*'}"))

	private := slices.Sorted(slices.Values(ec2.PrivateSubnetIDs(region)))
	expect.Same(t, "subnets", private, a.get(datasource.Subnets, "tags: {Tier: private}, filters: [{name: vpc-id, values: ["+id+"]}]").Strings("ids"))
	expect.Same(t, "export", id, a.get(datasource.Export, "name: network-VpcId").Text("value"))

	web, all := a.get(datasource.SecurityGroup, "name: web, vpcId: "+id), a.get(datasource.SecurityGroups, "")
	i := slices.Index(all.Strings("ids"), web.Text("id"))
	expect.Same(t, "the lists line up", []string{web.Text("arn"), id}, []string{all.Strings("arns")[i], all.Strings("vpcIds")[i]})

	zones := a.get(datasource.AvailabilityZones, "state: available, excludeNames: [eu-west-1a], excludeZoneIds: [euw1-az3]")
	expect.Same(t, "zones", resource.Values{"names": []any{"eu-west-1b"}, "zoneIds": []any{"euw1-az2"}}, zones.Only("names", "zoneIds"))

	a.region = ""
	expect.Same(t, "specdrop's own region", ec2.DefaultVPCID("us-east-1"), a.get(datasource.VPC, "").Text("id"))
}

func TestIdentitiesAndTopicsAreFound(t *testing.T) {
	a, box := simulated(t)
	arn := box.IAM().AddRole(iam.Role{Name: "Deploy", Path: "/teams/", Tags: map[string]string{"team": "shop", "aws:made": "x"}})
	role := a.get(datasource.Role, "name: deploy, tags: {team: shop}")
	expect.Same(t, "role", resource.Values{"arn": arn, "name": "Deploy", "tags": map[string]any{"team": "shop"}}, role.Only("arn", "name", "tags"))
	expect.Same(t, "the policy is decoded", true, strings.HasPrefix(role.Text("assumeRolePolicy"), `{"Version"`))
	expect.Same(t, "profile's role", "arn:aws:iam::123456789012:role/web", a.get(datasource.InstanceProfile, "name: web").Text("roleArn"))
	box.IAM().AddInstanceProfile(iam.InstanceProfile{Name: "bare"})
	expect.Same(t, "no role", "", a.get(datasource.InstanceProfile, "name: bare").Text("roleArn"))
	expect.Same(t, "account", "123456789012", a.get(datasource.CallerIdentity, "").Text("accountId"))
	expect.Same(t, "topic", "arn:aws:sns:eu-west-1:123456789012:alerts", a.get(datasource.Topic, "name: alerts").Text("arn"))
	expect.Same(t, "writes", 0, len(box.Writes()))
}

func TestTargetGroupsAreFound(t *testing.T) {
	a, box := simulated(t)
	var arn string
	for i := range 25 { // More than one call for tags takes.
		arn = addTargetGroup(t, box, fmt.Sprint("web-", i))
	}
	for _, arguments := range []string{"name: web-24", "arn: '" + arn + "'", "tags: {Name: web-24}"} {
		found := a.get(datasource.TargetGroup, arguments)
		expect.Same(t, arguments, resource.Values{"arn": arn, "port": 80.0, "deregistrationDelay": "300"}, found.Only("arn", "port", "deregistrationDelay"))
		_, id, _ := strings.Cut(arn, "targetgroup/web-24/")
		expect.Same(t, "dimension", "targetgroup/web-24/"+id, found.Text("arnSuffix"))
	}
	for arguments, want := range map[string]error{
		"name: none": platform.ErrNotFound, "name: web-1, arn: '" + arn + "'": platform.ErrNotFound, "name: web-1, tags: {Name: web-2}": platform.ErrNotFound,
		"": platform.ErrAmbiguous, "arn: web": platform.ErrInvalid,
	} {
		if _, err := a.try(datasource.TargetGroup, arguments); !errors.Is(err, want) {
			t.Errorf("{%s} gave %v, want %v", arguments, err, want)
		}
	}
}

func addTargetGroup(t *testing.T, box *sandbox.Sandbox, name string) (arn string) {
	t.Helper()
	config := configFor(box.Client())
	config.Region = region
	return *expect.Must(elb.NewFromConfig(config).CreateTargetGroup(t.Context(), &elb.CreateTargetGroupInput{
		Name: &name, Protocol: "HTTP", Port: new(int32(80)), VpcId: new(ec2.DefaultVPCID(region)), Tags: []elbtypes.Tag{{Key: new("Name"), Value: &name}},
	})).TargetGroups[0].TargetGroupArn
}

func TestARegionIsKnownWithoutACall(t *testing.T) {
	a, box := simulated(t)
	expect.Same(t, "own", resource.Values{
		"region": region, "name": region, "id": region, "endpoint": "ec2.eu-west-1.amazonaws.com", "description": "Europe (Ireland)",
	}, a.get(datasource.Region, ""))
	expect.Same(t, "by endpoint", "cn-north-1", a.get(datasource.Region, "endpoint: ec2.cn-north-1.amazonaws.com.cn").Text("region"))
	expect.Same(t, "calls", 0, len(box.Calls()))
}

func TestImagesAreChosen(t *testing.T) {
	a, box := simulated(t)
	name := func(arguments string) string { return a.get(datasource.Image, arguments).Text("name") }
	box.EC2(region).AddImage(ec2.Image{Name: "shop-999", Owner: "999999999999"})
	box.EC2(region).AddImage(ec2.Image{Name: "shop-1000", Owner: "999999999999", DeprecatedAt: time.Unix(1, 0)})
	box.EC2(region).AddImage(ec2.Image{Name: "shop-7", Tags: map[string]string{"stage": "proved"}})
	expect.Same(t, "newest own", "shop-102", name(named("shop-*")+", mostRecent: true"))
	expect.Same(t, "newest of anyone's", "shop-999", name("nameRegex: ^shop, mostRecent: true"))
	expect.Same(t, "deprecated", "shop-1000", name("nameRegex: ^shop, mostRecent: true, includeDeprecated: true"))
	expect.Same(t, "by pattern", "shop-101", name("owners: [self], nameRegex: '-10[01]$', mostRecent: true"))
	expect.Same(t, "by tag", "shop-7", name("owners: [self], tags: {stage: proved}"))
	expect.Same(t, "Amazon's", true, strings.HasSuffix(name("owners: [amazon], executableUsers: [all], filters: [{name: architecture, values: [arm64]}]"), "arm64"))

	here := a.get(datasource.Image, named("api-5"))
	expect.Same(t, "root snapshot", here.Blocks("blockDeviceMappings")[0].Block("ebs").Text("snapshot_id"), here.Text("rootSnapshotId"))
	expect.Same(t, "ARN", "arn:aws:ec2:eu-west-1::image/"+here.Text("id"), here.Text("arn"))
	a.region = "us-west-2"
	expect.Same(t, "same id in another region", false, a.get(datasource.Image, named("api-5")).Text("id") == here.Text("id"))
	expect.Same(t, "a broken build's id", true, strings.Contains(a.get(datasource.Image, named("api-unhealthy")).Text("id"), "unhealthy"))
}

func TestEveryPageIsRead(t *testing.T) {
	a, box := simulated(t)
	var subnets []string
	for i := range 1001 {
		subnets = append(subnets, box.EC2(region).AddSubnet(ec2.Subnet{CIDR: fmt.Sprintf("10.%d.%d.0/24", i/256, i%256), Tags: map[string]string{"Tier": "data"}}))
	}
	var topic string
	for i := range 250 {
		topic = box.SNS(region).AddTopic(fmt.Sprintf("t%03d", i), map[string]string{"n": fmt.Sprint(i)})
		box.CloudFormation(region).SetExport(fmt.Sprintf("x%03d", i), fmt.Sprint(i))
	}
	expect.Same(t, "subnets", slices.Sorted(slices.Values(subnets)), a.get(datasource.Subnets, "tags: {Tier: data}").Strings("ids"))
	expect.Same(t, "topic", topic, a.get(datasource.Topic, "name: t249, tags: {n: '249'}").Text("arn"))
	expect.Same(t, "export", "249", a.get(datasource.Export, "name: x249").Text("value"))
	expect.Same(t, "calls", 2+3+1+3, len(box.Calls()))
}

func TestNoMatchAndSeveralAreFinal(t *testing.T) {
	a, box := simulated(t)
	other := box.EC2(region).AddVPC(ec2.VPC{CIDR: "10.0.0.0/16"})
	box.EC2(region).AddSecurityGroup(ec2.SecurityGroup{VPCID: other, Name: "web"})
	for _, c := range []struct {
		source    *datasource.Source
		arguments string
		want      error
		says      string
	}{
		{datasource.Image, named("shop-missing"), platform.ErrNotFound, `nothing in eu-west-1 matches {"filters":[{"name":"name","values":["shop-missing"]}]`},
		{datasource.Image, named("shop-*"), platform.ErrAmbiguous, "or set mostRecent"},
		{datasource.Image, "owners: [me]", platform.ErrInvalid, "InvalidUserID.Malformed"},
		{datasource.Subnets, "tags: {Tier: none}", platform.ErrNotFound, "eu-west-1"},
		{datasource.Subnets, "filters: [{name: vpc, values: [a]}]", platform.ErrInvalid, `"vpc" is invalid`},
		{datasource.SecurityGroup, "name: web", platform.ErrAmbiguous, "2 match (sg-"},
		{datasource.SecurityGroups, "tags: {a: b}", platform.ErrNotFound, ""},
		{datasource.VPC, "", platform.ErrAmbiguous, other},
		{datasource.VPC, "id: vpc-1", platform.ErrNotFound, "vpc-1"},
		{datasource.AvailabilityZones, "state: impaired", platform.ErrNotFound, ""},
		{datasource.Role, "name: nobody", platform.ErrNotFound, "nothing in the account"},
		{datasource.Role, "name: web, tags: {a: ''}", platform.ErrNotFound, ""},
		{datasource.InstanceProfile, "name: nobody", platform.ErrNotFound, ""},
		{datasource.Topic, "name: lerts", platform.ErrNotFound, ""},
		{datasource.Topic, "name: '123456789012:alerts'", platform.ErrNotFound, ""},
		{datasource.Export, "name: network", platform.ErrNotFound, ""},
		{datasource.Region, "endpoint: ec2.eu-west-1.example.com", platform.ErrNotFound, ""},
	} {
		if _, err := a.try(c.source, c.arguments); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s {%s} gave %v, want %v with %q", c.source.Token, c.arguments, err, c.want, c.says)
		}
	}
}
