package fleetpolicy

// AuxiliaryDescription must never change: a new one would replace the policy.
const AuxiliaryDescription = "Manage alarms and target groups, make look-ups and call checks for specdrop"

// OwnAlarmTag, with the value "true", marks the alarms that watch specdrop itself.
const OwnAlarmTag = "specdrop-own-alarm"

var (
	alarms      = inAnyRegion("cloudwatch", "alarm:*")
	alarmWrites = actions("cloudwatch", "PutMetricAlarm DeleteAlarms TagResource UntagResource")
)

// Auxiliary is a second managed policy, for what surrounds a fleet. One holds 6,144 characters, and
// what Statements leave of those belongs to the operator's list of instance profiles.
var Auxiliary = []Statement{
	{
		Actions:   append(actions("cloudwatch", "ListTagsForResource"), alarmWrites...),
		Resources: alarms,
	},
	{
		Why:       "An alarm with a PromQL query names the data that it reads.",
		Actions:   actions("cloudwatch", "PutMetricAlarm"),
		Resources: inAnyRegion("cloudwatch", "dataset/*"),
	},
	{
		Why:  "No spec may take over and silence the alarms that watch specdrop itself.",
		Deny: true, Actions: alarmWrites, Resources: alarms,
		If: Condition{"StringEquals", "aws:ResourceTag/" + OwnAlarmTag, []string{"true"}},
	},
	{
		Why:  "An alarm's EC2 action would let a spec stop or terminate any instance in the account.",
		Deny: true, Actions: actions("cloudwatch", "PutMetricAlarm"), Resources: alarms,
		If: Condition{"ForAnyValue:StringLike", "cloudwatch:AlarmActions", []string{"arn:*:automate:*", "arn:*:swf:*"}},
	},
	serviceLinkedRole("ssm.alarms.cloudwatch.amazonaws.com", "An account's first alarm that opens an OpsItem or an incident makes this role."),
	{
		Actions: actions("elasticloadbalancing", `
			CreateTargetGroup ModifyTargetGroup ModifyTargetGroupAttributes DeleteTargetGroup
			RegisterTargets DeregisterTargets AddTags RemoveTags`),
		Resources: inAnyRegion("elasticloadbalancing", "targetgroup/*"),
	},
	serviceLinkedRole("elasticloadbalancing.amazonaws.com", "An account's first target group makes this role."),
	{
		Why:       "IAM cannot limit these to a resource.",
		Actions:   actions("elasticloadbalancing", "DescribeTargetGroupAttributes DescribeTargetHealth DescribeTags"),
		Resources: everything,
	},
	{
		Why: "For look-ups, and for what is checked on whoever makes a target group. A shared VPC belongs to another account.",
		Actions: actions("ec2", `
			DescribeAvailabilityZones DescribeInternetGateways DescribeRouteTables DescribeSubnets DescribeVpcs DescribeVpcAttribute`),
		Resources: everything,
	},
	{
		Why:       "IAM cannot limit these look-ups to a resource.",
		Actions:   append(actions("cloudformation", "ListExports"), actions("sns", "ListTopics")...),
		Resources: everything,
	},
	{
		Actions:   actions("sns", "ListTagsForResource"),
		Resources: inAnyRegion("sns", "*"),
	},
	{
		Actions:   actions("iam", "GetRole GetInstanceProfile"),
		Resources: []string{inIAM + "role/*", inIAM + "instance-profile/*"},
	},
}

// With a list of functions, the auxiliary policy allows CallAction on each, and on its aliases and versions.
// CloudFormation can put only fixed text between a list's names, so the account is a condition on AccountKey.
const (
	CallAction         = "lambda:InvokeFunction"
	BeforeFunctionName = "arn:*:lambda:*:*:function:"
	AnyQualifier       = ":*"
	AccountKey         = "aws:ResourceAccount"
)
