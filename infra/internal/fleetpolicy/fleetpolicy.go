// Package fleetpolicy says what the worker's role and a scope's role may do to fleets. The CDK construct reads it,
// and `go test ./infra/internal/fleetpolicy -update` writes it into template.yaml and scope-role.yaml.
package fleetpolicy

import "strings"

// Description must never change: a new one would replace the policy.
const Description = "Manage CodeDeploy, Auto Scaling and launch templates for specdrop"

// Partition and Account stand in a resource for those of the stack, as in CloudFormation's Fn::Sub.
const (
	Partition = "${AWS::Partition}"
	Account   = "${AWS::AccountId}"
)

// Statement allows actions on resources, or denies them.
type Statement struct {
	// Why is for a statement that does not explain itself.
	Why                string
	Deny               bool
	Actions, Resources []string
	If                 Condition
}

// Condition always holds if it has no Key.
type Condition struct {
	Operator, Key string
	Values        []string
}

// Value is what a policy document holds: a lone value stands by itself.
func (c Condition) Value() any {
	if len(c.Values) == 1 {
		return c.Values[0]
	}
	return c.Values
}

// inAnyRegion gives ARNs in this account. A spec chooses its own region.
func inAnyRegion(service string, resources ...string) (arns []string) {
	for _, resource := range resources {
		arns = append(arns, "arn:"+Partition+":"+service+":*:"+Account+":"+resource)
	}
	return arns
}

func actions(service, names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, service+":"+name)
	}
	return all
}

var everything = []string{"*"}

const inIAM = "arn:" + Partition + ":iam::" + Account + ":"

func serviceLinkedRole(service, why string) Statement {
	return Statement{
		Why: why, Actions: actions("iam", "CreateServiceLinkedRole"), Resources: []string{inIAM + "role/aws-service-role/" + service + "/*"},
		If: Condition{"StringEquals", "iam:AWSServiceName", []string{service}},
	}
}

// Statements and Auxiliary cover the calls that the providers make, and the Permissions that their properties declare.
// The tests in infra/app check both.
var Statements = []Statement{
	{
		Actions: actions("codedeploy", `
			CreateApplication GetApplication BatchGetApplications DeleteApplication
			CreateDeploymentConfig GetDeploymentConfig DeleteDeploymentConfig
			CreateDeploymentGroup GetDeploymentGroup BatchGetDeploymentGroups
			ListDeploymentGroups UpdateDeploymentGroup DeleteDeploymentGroup
			CreateDeployment GetDeployment BatchGetDeployments ListDeployments
			RegisterApplicationRevision GetApplicationRevision
			ListTagsForResource TagResource UntagResource`),
		Resources: inAnyRegion("codedeploy", "application:*", "deploymentconfig:*", "deploymentgroup:*"),
	},
	{
		Why:       "IAM cannot limit these to a resource.",
		Actions:   actions("codedeploy", "ContinueDeployment StopDeployment ListDeploymentTargets BatchGetDeploymentTargets"),
		Resources: everything,
	},
	{
		Actions: actions("autoscaling", `
			CreateAutoScalingGroup UpdateAutoScalingGroup DeleteAutoScalingGroup
			CreateOrUpdateTags DeleteTags SetInstanceProtection SuspendProcesses ResumeProcesses
			AttachLoadBalancers AttachLoadBalancerTargetGroups AttachTrafficSources
			DetachLoadBalancers DetachLoadBalancerTargetGroups DetachTrafficSources
			EnableMetricsCollection DisableMetricsCollection
			PutNotificationConfiguration DeleteNotificationConfiguration
			StartInstanceRefresh CancelInstanceRefresh RollbackInstanceRefresh
			PutLifecycleHook DeleteLifecycleHook PutScalingPolicy DeletePolicy
			PutScheduledUpdateGroupAction DeleteScheduledAction PutWarmPool DeleteWarmPool`),
		Resources: inAnyRegion("autoscaling", "autoScalingGroup:*"),
	},
	{
		Actions:   actions("autoscaling", "CreateLaunchConfiguration DeleteLaunchConfiguration"),
		Resources: inAnyRegion("autoscaling", "launchConfiguration:*"),
	},
	{
		Why: "IAM cannot limit these to a resource.",
		Actions: actions("autoscaling", `
			DescribeAutoScalingGroups DescribeInstanceRefreshes DescribeLaunchConfigurations DescribeLifecycleHooks
			DescribeNotificationConfigurations DescribePolicies DescribeScalingActivities DescribeScheduledActions
			DescribeTrafficSources DescribeWarmPool`),
		Resources: everything,
	},
	serviceLinkedRole("autoscaling.amazonaws.com", "An account's first group makes this role."),
	{
		Actions:   actions("ec2", "CreateLaunchTemplate CreateLaunchTemplateVersion DeleteLaunchTemplate CreateTags DeleteTags"),
		Resources: inAnyRegion("ec2", "launch-template/*"),
	},
	{
		Why: "All but the first two are what Auto Scaling checks on whoever creates a launch configuration.",
		Actions: actions("ec2", `
			DescribeLaunchTemplates DescribeLaunchTemplateVersions
			DescribeImages DescribeInstances DescribeInstanceAttribute DescribeKeyPairs
			DescribeSecurityGroups DescribeSpotInstanceRequests DescribeVpcClassicLink`),
		Resources: everything,
	},
	{
		Why:       "Auto Scaling checks that its caller could launch the template. Images and subnets may belong to other accounts.",
		Actions:   actions("ec2", "RunInstances"),
		Resources: everything,
	},
	{
		Actions:   actions("ec2", "CreateTags"),
		Resources: everything,
		If:        Condition{"StringEquals", "ec2:CreateAction", []string{"RunInstances"}},
	},
	{
		Why:       "A template's image may be one of AWS's public parameters. The account's own must be among those that specs may look up.",
		Actions:   actions("ssm", "GetParameters"),
		Resources: []string{"arn:" + Partition + ":ssm:*::parameter/aws/service/*"},
	},
	{
		Why:       "Auto Scaling checks these on whoever attaches a VPC Lattice target group.",
		Actions:   actions("vpc-lattice", "RegisterTargets DeregisterTargets GetTargetGroup ListTargets"),
		Resources: inAnyRegion("vpc-lattice", "targetgroup/*"),
	},
	{
		Why:       "Auto Scaling may check these on whoever attaches a load balancer.",
		Actions:   actions("elasticloadbalancing", "DescribeLoadBalancers DescribeTargetGroups"),
		Resources: everything,
	},
	{
		Why:       "DescribeAlarms gives composite alarms only for *. GetMetricData is for checks, and for a forecast from custom metrics.",
		Actions:   actions("cloudwatch", "DescribeAlarms GetMetricData"),
		Resources: everything,
	},
}

// PassedTo are the services that the operator's roles may be passed to. In China, EC2 goes by the last name.
var PassedTo = []string{"codedeploy.amazonaws.com", "autoscaling.amazonaws.com", "ec2.amazonaws.com", "ec2.amazonaws.com.cn"}

// With a list of instance profiles, the policy denies LaunchAction on Instances whose ProfileKey is set to any other.
const (
	LaunchAction = "ec2:RunInstances"
	Instances    = "arn:" + Partition + ":ec2:*:*:instance/*"
	ProfileKey   = "ec2:InstanceProfile"
	// BeforeProfileName makes a pattern of ARNs from a name. It takes any path, as the worker's own check does.
	BeforeProfileName = "arn:*:iam::*:instance-profile*/"
)
