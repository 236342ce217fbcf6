package codedeploy

import (
	"maps"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

var deploymentGroup = &resource.Declaration{
	Type:           groupType,
	Help:           "The instances, ECS service or Lambda function that an application is deployed to, and how.",
	IDHelp:         "The group's name, within the application that `appName` names.",
	NameProperty:   "deploymentGroupName",
	ParentProperty: "appName",
	RollTimeout:    rollTimeout,
	Clashes:        shareECSService,
	Properties: carryingSettings([]resource.Property{
		nameProperty("appName", "The application that holds the group.", "shop", "billing").
			At("applicationName").Alias("applicationName").Is(resource.Placing | resource.Required).Refers(application.Type),
		nameProperty("deploymentGroupName", "The group's name.", "web", "web.eu+1").Is(resource.Fixed),
		arnProperty("serviceRoleArn", "The role that CodeDeploy acts as.", "iam::123456789012:role/deploy").Is(resource.Required).Grants(resource.ServiceRole).
			Needing(resource.PassRole("codedeploy", "")),
		nameProperty("deploymentConfigName", "A built-in or custom deployment config. The default is `CodeDeployDefault.OneAtATime` on Server, and all at once elsewhere.",
			"CodeDeployDefault.HalfAtATime", "careful").Refers(deploymentConfig.Type),
		set(resource.String("autoscalingGroups", "The Auto Scaling groups to deploy to. In a blue/green group this is only the first value: "+
			"the fleets that deployments put in its place stay until this is edited.").Between(1, 255).Via(namedWhenRead).Like("web", "workers", "batch")).
			At("autoScalingGroups").Alias("autoScalingGroups").Touching(autoScalingGroupType).AtMost(10).ClearedBy([]any{}).Yielding(keepsCopy),
		tagFilters("ec2TagFilters", "Deploys to the EC2 instances that match any of these.").ClearedBy([]any{}).Yielding(keepsReplacements),
		set(resource.Object("ec2TagSets", "Deploys to the EC2 instances that match all of these groups.",
			tagFilters("ec2TagFilters", "An instance must match one of these.").AtLeast(1).Is(resource.Required),
		).Via(unwrapped("ec2TagFilters"))).At("ec2TagSet.ec2TagSetList").AtMost(3).ClearedBy([]any{}).Yielding(keepsReplacements),
		tagFilters("onPremisesInstanceTagFilters", "Deploys to the on-premises instances that match any of these.").ClearedBy([]any{}),
		tagSet("onPremisesTagSet", "Deploys to the on-premises instances that match all of its groups.").
			ClearedBy(map[string]any{"onPremisesTagSetList": []any{}}),
		resource.Object("ecsService", "The ECS service to deploy to.",
			resource.String("clusterName", "The service's cluster.").Is(resource.Required).Like("main", "spare"),
			resource.String("serviceName", "The service's name.").Is(resource.Required).Like("web", "api"),
		).At("ecsServices").Via(onlyItem).ClearedBy([]any{}),
		resource.Object("deploymentStyle", "How deployments run. The default is in place on Server, and blue/green with traffic control elsewhere.",
			resource.String("deploymentType", "Whether instances are updated or replaced.").OneOf(inPlace, blueGreen).Or(inPlace),
			resource.String("deploymentOption", "Whether a load balancer keeps traffic from what is being deployed to.").
				OneOf(withoutTrafficControl, withTrafficControl).Or(withoutTrafficControl),
		),
		blueGreenConfig(),
		loadBalancerInfo(),
		alarmSettings("alarmConfiguration", "Stops a deployment when a CloudWatch alarm fires.").
			Via(absentWhen(isBlank)).ClearedBy(map[string]any{"enabled": false, "alarms": []any{}}),
		rollbackSettings("Deploys the last good revision again after a bad deployment.").
			Via(absentWhen(isBlank)).ClearedBy(map[string]any{"enabled": false, "events": []any{}}),
		set(resource.Object("triggerConfigurations", "Publishes the group's events to SNS topics.",
			resource.String("triggerName", "The trigger's name.").Is(resource.Required).Like("failures", "all events", "audit"),
			arnProperty("triggerTargetArn", "The topic.", "sns:eu-west-1:123456789012:deploys").Is(resource.Required),
			set(resource.String("triggerEvents", "The events to publish.").OneOf(
				"DeploymentStart", "DeploymentSuccess", "DeploymentFailure", "DeploymentStop", "DeploymentRollback", "DeploymentReady",
				"InstanceStart", "InstanceSuccess", "InstanceFailure", "InstanceReady",
			)).AtLeast(1).Is(resource.Required),
		).Obeying(distinct("triggerEvents", ""))).AtMost(10).ClearedBy([]any{}),
		resource.String("outdatedInstancesStrategy", "Whether instances that launch during a deployment get a follow-up deployment.").
			OneOf("UPDATE", "IGNORE").Or("UPDATE"),
		resource.Bool("terminationHookEnabled", "Whether instances get a last deployment before Auto Scaling terminates them.").ClearedBy(false),
		scalingOptions().ClearedBy(map[string]any{processesToSuspend: []any{}}),
		tagsProperty(),
		awsapi.RegionProperty(),
	}),
	Outputs: []resource.Property{
		arnOutput(),
		resource.String("deploymentGroupId", "The id that CodeDeploy chose."),
		resource.String("computePlatform", "The application's platform."),
	},
	Rules: []resource.Rule{
		checkTagKeys, distinct("autoscalingGroups", ""), distinct("triggerConfigurations", "triggerName"),
		filtersOrSets, copyNeedsOneGroup, trafficControlNeedsBalancer, checkECSGroup,
		warnOfBlueGreenTraps, warnOfIdleGroupSettings, warnOfForeignBuiltInConfig,
	},
	SpecRules: []resource.SpecRule{
		groupFitsApplication, groupCanUseConfig, warnOfSharedFleets,
	},
}

// carryingSettings has a group that replaces another keep whatever was set on that one from outside.
func carryingSettings(properties []resource.Property) []resource.Property {
	for i, p := range properties {
		if !p.Has(resource.Required | resource.Fixed | resource.Placing) {
			properties[i] = p.Is(resource.Carried)
		}
	}
	return properties
}

// shareECSService is true of two groups that CodeDeploy would not have at once: a service belongs to one.
func shareECSService(a, b resource.Values) bool {
	return a.Has("ecsService") && maps.Equal(a.Block("ecsService"), b.Block("ecsService"))
}

const (
	inPlace               = "IN_PLACE"
	blueGreen             = "BLUE_GREEN"
	withTrafficControl    = "WITH_TRAFFIC_CONTROL"
	withoutTrafficControl = "WITHOUT_TRAFFIC_CONTROL"
)

func set(item resource.Property) resource.Property { return resource.List(item).Is(resource.Unordered) }

// arnProperty takes the part of a sample that follows the partition.
func arnProperty(name, help, sample string) resource.Property {
	return resource.String(name, help).Matching(`^arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:[0-9]*:.+$`, "an ARN, such as arn:aws:"+sample).
		Like("arn:aws:"+sample, "arn:aws:"+sample+"2")
}

func alarmSettings(name, help string) resource.Property {
	return resource.Object(name, help,
		resource.Bool("enabled", "Whether the alarms are watched.").Or(false),
		set(resource.String("alarms", "The alarms' names.").Between(1, 255).Via(named)).Or([]any{}),
		resource.Bool("ignorePollAlarmFailure", "Whether a deployment goes on when the alarms cannot be read.").Or(false),
	).Obeying(enabledNeeds("alarms"), distinct("alarms", ""), warnUnlessEnabledIsSet("alarms"), warnOfAlarmList)
}

func rollbackSettings(help string) resource.Property {
	return resource.Object("autoRollbackConfiguration", help,
		resource.Bool("enabled", "Whether deployments are rolled back.").Or(false),
		set(resource.String("events", "What causes a rollback.").OneOf("DEPLOYMENT_FAILURE", "DEPLOYMENT_STOP_ON_ALARM", "DEPLOYMENT_STOP_ON_REQUEST")).Or([]any{}),
	).Obeying(enabledNeeds("events"), distinct("events", ""), warnUnlessEnabledIsSet("events"))
}

func tagFilters(name, help string) resource.Property {
	return set(resource.Object(name, help,
		resource.String("key", "The tag's key."),
		resource.String("value", "The tag's value."),
		resource.String("type", "Which of the two must match.").OneOf("KEY_AND_VALUE", "KEY_ONLY", "VALUE_ONLY"),
	).Obeying(checkTagFilter))
}

// tagSet has the API's shape: a list of groups, each of which is a list of filters.
func tagSet(name, help string) resource.Property {
	groups := set(tagFilters(name+"List", "Up to three groups of filters. An instance must match one filter of each.").AtLeast(1))
	return resource.Object(name, help, groups.Between(1, 3).Is(resource.Required))
}

const processesToSuspend = "autoScalingGroupProcessesToSuspend"

func scalingOptions() resource.Property {
	return resource.Object("ec2DeploymentOptions", "How an in-place deployment treats its Auto Scaling groups.",
		set(resource.String(processesToSuspend, "The processes to suspend until the deployment ends. "+
			"The service role needs `autoscaling:SuspendProcesses` and `autoscaling:ResumeProcesses`.").
			OneOf("Terminate", "AZRebalance", "InstanceRefresh", "ScheduledActions")).Or([]any{}),
	).Obeying(distinct(processesToSuspend, ""))
}

func loadBalancerInfo() resource.Property {
	// nameBlocks takes the type of what is named, where a spec can own one.
	nameBlocks := func(name, help, typeName string) resource.Property {
		return resource.Object(name, help, resource.String("name", "Its name.").Is(resource.Required).Like("blue", "green", "internal").Touching(typeName)).
			Obeying(warnOfARNForName)
	}
	route := func(name, help string) resource.Property {
		listener := arnProperty("listenerArns", "The listener, as a list of one.", "elasticloadbalancing:eu-west-1:123456789012:listener/app/shop/50dc/f2f7")
		return resource.Object(name, help, resource.List(listener).Between(1, 1).Is(resource.Required))
	}
	return resource.Object("loadBalancerInfo", "The load balancers that deployments control traffic with.",
		set(nameBlocks("elbInfos", "Classic Load Balancers.", "")).At("elbInfoList").Alias("elbInfoList").AtMost(10),
		set(nameBlocks("targetGroupInfos", "Target groups.", awsapi.TargetGroupType)).At("targetGroupInfoList").Alias("targetGroupInfoList").AtMost(10),
		resource.Object("targetGroupPairInfo", "The two target groups that an ECS service moves between.",
			resource.List(nameBlocks("targetGroups", "The two target groups.", awsapi.TargetGroupType)).Between(2, 2).Is(resource.Required),
			route("prodTrafficRoute", "Where production traffic comes in.").Is(resource.Required),
			route("testTrafficRoute", "Where test traffic comes in."),
		).Obeying(distinct("targetGroups", "name")).At("targetGroupPairInfoList").Via(onlyItem),
	).Obeying(distinct("elbInfos", "name"), distinct("targetGroupInfos", "name")).ClearedBy(map[string]any{})
}
