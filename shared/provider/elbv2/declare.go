package elbv2

import (
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const TargetGroupType = awsapi.TargetGroupType

const (
	groupName       = "name"
	targetType      = "targetType"
	protocol        = "protocol"
	protocolVersion = "protocolVersion"
	port            = "port"
	vpc             = "vpcId"
	controlPort     = "targetControlPort"

	groupARN  = "targetGroupArn"
	fullName  = "targetGroupFullName"
	balancers = "loadBalancerArns"

	longestName = 32
)

var targetGroup = &resource.Declaration{
	Type:         TargetGroupType,
	Help:         "The instances, addresses or function that a load balancer sends requests to, and how it checks their health.",
	IDHelp:       "The target group's ARN.",
	NameProperty: groupName,
	LongestName:  longestName,
	Properties: slices.Concat([]resource.Property{
		resource.String(groupName, "The target group's name.").Is(resource.Fixed).AtMost(longestName).Like("web", "shop-api-2").
			Matching(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`, "letters, digits and hyphens, with no hyphen at either end"),
		resource.String(targetType, "What the targets are. An Auto Scaling group needs `instance`.").Is(resource.Fixed).
			OneOf("instance", "ip", "lambda", "alb").Or("instance"),
		resource.String(protocol, "How requests reach the targets. It decides which kind of load balancer can use the group.").Is(resource.Fixed).
			OneOf("HTTP", "HTTPS", "TCP", "TLS", "UDP", "TCP_UDP", "QUIC", "TCP_QUIC", "GENEVE"),
		awsapi.Usually(resource.String(protocolVersion, "The version of HTTP. The default is `HTTP1`.").Is(resource.Fixed).OneOf("HTTP1", "HTTP2", "GRPC"), "HTTP1"),
		portNumber(port, "The port that targets get requests on.").Is(resource.Fixed).Like(80, 8443, 6081),
		resource.String(vpc, "The VPC that the targets are in.").Is(resource.Fixed).AtLeast(1).Like("vpc-0a11c0de").
			Needs("ec2:DescribeVpcs", "ec2:DescribeInternetGateways"),
		awsapi.Usually(resource.String("ipAddressType", "The version of the targets' addresses. The default is `ipv4`.").Is(resource.Fixed).OneOf("ipv4", "ipv6"), "ipv4"),
		portNumber(controlPort, "The port of the agent that tells the target optimizer how busy a target is.").Is(resource.Fixed).Like(3000),
	}, healthCheckProperties(), []resource.Property{attributesProperty(), targetsProperty(), awsapi.TagsProperty().Needs("elasticloadbalancing:AddTags")}),
	Outputs: []resource.Property{
		resource.String(groupARN, "The ARN, for a group's `targetGroupArns`."),
		resource.String(fullName, "The end of the ARN, such as `targetgroup/web/73e2d6bc24d8a067`, for a metric's `TargetGroup` dimension."),
		resource.String("targetGroupName", "The name."),
		resource.List(resource.String(balancers, "The load balancers that forward to it, as of the last revision.")),
	},
	Rules:     []resource.Rule{checkProtocol, checkHealthProtocol, checkMatcher, checkTimeout, checkAttributes, checkTargets, awsapi.CheckTags},
	SpecRules: []resource.SpecRule{checkFleets},
}

func portNumber(name, help string) resource.Property {
	return resource.Int(name, help).Between(1, 65535)
}

// family is the kind of load balancer that a target group is for. A Lambda function's has rules of its own.
type family int

const (
	application family = 1 << iota
	network
	gateway
	function
)

// familyOf is zero while that is not known.
func familyOf(v resource.Values) family {
	switch chosen := v.Text(protocol); {
	case v.Text(targetType) == "lambda":
		return function
	case chosen == "" || !resource.IsKnown([]any{v[targetType], v[protocolVersion]}):
		return 0
	case chosen == "HTTP" || chosen == "HTTPS":
		return application
	case chosen == "GENEVE":
		return gateway
	}
	return network
}

func checkProtocol(v resource.Values) []resource.Problem {
	f := familyOf(v)
	for _, name := range []string{protocol, port, vpc} {
		switch {
		case f == function && v.Has(name):
			return resource.Reject(name, "does not apply to a Lambda function")
		case f != function && !v.Has(name) && resource.IsKnown(v[targetType]):
			return resource.Reject(name, "is required, unless %s is lambda", targetType)
		}
	}
	for _, name := range []string{protocolVersion, controlPort} {
		if v.Has(name) && f != 0 && f != application {
			return resource.Reject(name, "needs the protocol HTTP or HTTPS")
		}
	}
	switch number, known := v.Int(port); {
	case f == gateway && known && number != 6081:
		return resource.Reject(port, "must be 6081 with GENEVE")
	case f != 0 && v.Text(targetType) == "alb" && v.Text(protocol) != "TCP":
		return resource.Reject(protocol, "must be TCP when the target is a load balancer")
	}
	return nil
}

// checkFleets looks at the Auto Scaling groups of the spec that join the target group.
func checkFleets(g *resource.Declared) []resource.Problem {
	if kind := g.Properties.Text(targetType); kind == "" || kind == "instance" {
		return nil
	}
	for _, fleet := range g.Users("aws-native:autoscaling:AutoScalingGroup") {
		for path, linked := range fleet.Links {
			if linked == g && (strings.HasPrefix(path, "targetGroupArns.") || strings.HasPrefix(path, "trafficSources.")) {
				return resource.Reject(targetType, "must be instance, as the Auto Scaling group %q joins it", fleet.Key)
			}
		}
	}
	return nil
}
