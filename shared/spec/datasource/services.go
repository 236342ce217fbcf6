package datasource

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

var iamName = requiredName("Its name, without a path.").Matching(`^[\w+=,.@-]*$`, "a name alone, and not an ARN or a path")

var Role = &Source{
	Token: "aws:iam:getRole", Noun: "role", Global: true,
	Arguments: []resource.Property{iamName, tagsArgument},
	Results: slices.Concat(
		texts("id arn name path uniqueId description assumeRolePolicy permissionsBoundary createDate"),
		numbers("maxSessionDuration"), []resource.Property{tagsResult},
	),
}

var InstanceProfile = &Source{
	Token: "aws:iam:getInstanceProfile", Noun: "instance profile", Global: true,
	Arguments: []resource.Property{iamName},
	Results:   texts("id arn name path createDate roleArn roleId roleName"),
}

var TargetGroup = regional(Source{
	Token: "aws:lb:getTargetGroup", Noun: "target group",
	Arguments: []resource.Property{word("arn", "Its ARN."), word("name", "Its name."), tagsArgument},
	Results: slices.Concat(
		texts(`id arn arnSuffix name protocol protocolVersion vpcId targetType deregistrationDelay preserveClientIp
			loadBalancingAlgorithmType loadBalancingAnomalyMitigation loadBalancingCrossZoneEnabled`),
		numbers("port slowStart targetControlPort"),
		flags("connectionTermination proxyProtocolV2 lambdaMultiValueHeadersEnabled"),
		lists("loadBalancerArns"),
		[]resource.Property{
			block("healthCheck", flags("enabled"), texts("matcher path port protocol"), numbers("healthyThreshold unhealthyThreshold interval timeout")),
			block("stickiness", flags("enabled"), texts("type cookieName"), numbers("cookieDuration")),
			tagsResult,
		},
	),
})

var Topic = regional(Source{
	Token: "aws:sns:getTopic", Noun: "topic",
	Arguments: []resource.Property{requiredName("Its name."), tagsArgument},
	Results:   append(texts("id arn name"), tagsResult),
})

var Export = regional(Source{
	Token: "aws:cloudformation:getExport", Noun: "export",
	Arguments: []resource.Property{requiredName("The name that a stack exports.")},
	Results:   texts("value id name exportingStackId"),
})

var CallerIdentity = &Source{
	Token: "aws:getCallerIdentity", Noun: "caller's identity", Global: true,
	Results: texts("accountId arn userId id"),
}

var Region = &Source{
	Token: "aws:getRegion", Noun: "region",
	Arguments: []resource.Property{
		resource.String("region", "The default is the config value aws:region, or else specdrop's own region.").Alias("name", "id"),
		word("endpoint", "The host name of EC2 in the region."),
	},
	Rules:   []resource.Rule{resource.Exclusive("region", "endpoint")},
	Results: texts("region name id endpoint description"),
}
