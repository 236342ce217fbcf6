package infra

import "github.com/aws/aws-cdk-go/awscdk/v2"

// inAnyRegion starts an ARN in this account. A spec chooses its own region.
func inAnyRegion(service string) string {
	return "arn:" + *awscdk.Aws_PARTITION() + ":" + service + ":*:" + *awscdk.Aws_ACCOUNT_ID() + ":"
}

func allowFleets(worker function, passRoleARNs []string) {
	allowCodeDeploy(worker)
	allowAutoScaling(worker)
	allowLaunchTemplates(worker)
	// IAM cannot limit these to a resource. DescribeAlarms would leave out composite alarms.
	worker.allow(`
		codedeploy:ContinueDeployment codedeploy:StopDeployment
		codedeploy:ListDeploymentTargets codedeploy:BatchGetDeploymentTargets
		autoscaling:DescribeAutoScalingGroups autoscaling:DescribeInstanceRefreshes autoscaling:DescribeLaunchConfigurations
		autoscaling:DescribeLifecycleHooks autoscaling:DescribeNotificationConfigurations autoscaling:DescribePolicies
		autoscaling:DescribeScheduledActions autoscaling:DescribeTrafficSources autoscaling:DescribeWarmPool
		ec2:DescribeLaunchTemplates ec2:DescribeLaunchTemplateVersions cloudwatch:DescribeAlarms`, "*")
	services := []string{"codedeploy.amazonaws.com", "autoscaling.amazonaws.com", "ec2.amazonaws.com"}
	worker.allowIf(condition("StringEquals", "iam:PassedToService", services), "iam:PassRole", passRoleARNs...)
}

func allowCodeDeploy(worker function) {
	prefix := inAnyRegion("codedeploy")
	// CreateDeployment also checks that its caller may register the revision.
	worker.allow(`
		codedeploy:CreateApplication codedeploy:GetApplication codedeploy:BatchGetApplications codedeploy:DeleteApplication
		codedeploy:CreateDeploymentConfig codedeploy:GetDeploymentConfig codedeploy:DeleteDeploymentConfig
		codedeploy:CreateDeploymentGroup codedeploy:GetDeploymentGroup codedeploy:BatchGetDeploymentGroups
		codedeploy:ListDeploymentGroups codedeploy:UpdateDeploymentGroup codedeploy:DeleteDeploymentGroup
		codedeploy:CreateDeployment codedeploy:GetDeployment codedeploy:BatchGetDeployments codedeploy:ListDeployments
		codedeploy:RegisterApplicationRevision codedeploy:GetApplicationRevision
		codedeploy:ListTagsForResource codedeploy:TagResource codedeploy:UntagResource`,
		prefix+"application:*", prefix+"deploymentconfig:*", prefix+"deploymentgroup:*")
}

func allowAutoScaling(worker function) {
	prefix := inAnyRegion("autoscaling")
	worker.allow(`
		autoscaling:CreateAutoScalingGroup autoscaling:UpdateAutoScalingGroup autoscaling:DeleteAutoScalingGroup
		autoscaling:CreateOrUpdateTags autoscaling:DeleteTags autoscaling:SetInstanceProtection
		autoscaling:AttachLoadBalancers autoscaling:AttachLoadBalancerTargetGroups autoscaling:AttachTrafficSources
		autoscaling:DetachLoadBalancers autoscaling:DetachLoadBalancerTargetGroups autoscaling:DetachTrafficSources
		autoscaling:EnableMetricsCollection autoscaling:DisableMetricsCollection
		autoscaling:PutNotificationConfiguration autoscaling:DeleteNotificationConfiguration
		autoscaling:StartInstanceRefresh autoscaling:CancelInstanceRefresh autoscaling:RollbackInstanceRefresh
		autoscaling:PutLifecycleHook autoscaling:DeleteLifecycleHook autoscaling:PutScalingPolicy autoscaling:DeletePolicy
		autoscaling:PutScheduledUpdateGroupAction autoscaling:DeleteScheduledAction autoscaling:PutWarmPool autoscaling:DeleteWarmPool`,
		prefix+"autoScalingGroup:*")
	worker.allow("autoscaling:CreateLaunchConfiguration autoscaling:DeleteLaunchConfiguration", prefix+"launchConfiguration:*")
	// An account's first group makes this role.
	worker.allowIf(condition("StringEquals", "iam:AWSServiceName", "autoscaling.amazonaws.com"), "iam:CreateServiceLinkedRole",
		"arn:"+*awscdk.Aws_PARTITION()+":iam::"+*awscdk.Aws_ACCOUNT_ID()+":role/aws-service-role/autoscaling.amazonaws.com/*")
}

func allowLaunchTemplates(worker function) {
	worker.allow("ec2:CreateLaunchTemplate ec2:CreateLaunchTemplateVersion ec2:DeleteLaunchTemplate ec2:CreateTags ec2:DeleteTags",
		inAnyRegion("ec2")+"launch-template/*")
	// Auto Scaling checks that its caller could launch the template. Images and subnets may belong to other accounts.
	worker.allow("ec2:RunInstances", "*")
	worker.allowIf(condition("StringEquals", "ec2:CreateAction", "RunInstances"), "ec2:CreateTags", "*")
}
