package autoscaling

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	subnets     = "vpcZoneIdentifier"
	zones       = "availabilityZones"
	zoneIDs     = "availabilityZoneIds"
	serviceRole = "serviceLinkedRoleArn"
	skipZonal   = "skipZonalShiftValidation"
)

var group = &resource.Declaration{
	Type:         groupType,
	Help:         "An EC2 Auto Scaling group. Deleting it scales it to zero first, so that lifecycle hooks and connection draining run.",
	IDHelp:       "The group's name.",
	NameProperty: groupName,
	Runs:         launchedImage,
	RollTimeout:  longestRefresh + time.Hour,
	Sizes:        resource.Sizes{Min: "minSize", Max: "maxSize", Desired: "desiredCapacity"},
	Properties: slices.Concat(
		[]resource.Property{
			nameText(groupName, "The group's name. A copy that a CodeDeploy blue/green deployment makes keeps its own.", "web", "shop.web-2").
				Is(resource.Fixed).Yielding(isCopy),
			required(count("minSize", "The least capacity.")).Is(resource.Size).Like(0, 1, 2),
			required(count("maxSize", "The most capacity.")).Is(resource.Size).Like(2, 4, 8),
			count("desiredCapacity", "The capacity to have. Without it, a new group starts at `minSize`.").Is(resource.Size).Like(0, 2, 3),
			resets(resource.String("desiredCapacityType", "What the sizes count, with instance requirements.").OneOf("units", "vcpu", "memory-mib"), "units").
				Is(resource.Carried),
			pinned(templateSpecification(launchTemplate, "The launch template to start instances from.").Is(resource.Rolls)),
			pinned(mixedInstancesPolicy()),
			nameText(launchConfiguration, "The launch configuration to start instances from.", "web-1", "web-2").Is(resource.Rolls).Refers(configuration.Type),
			text("instanceId", "An instance to make a launch configuration from.", "i-0a11c0de00000f001").Is(resource.Fixed | resource.Unread).Grants(resource.CopiedProfile),
			instanceRefresh,
		},
		groupPlacement(), groupBehaviour(), groupAttachments(),
	),
	Outputs: []resource.Property{resource.String("autoScalingGroupArn", "The group's ARN.")},
	Rules: []resource.Rule{
		resource.Ascending("minSize", "desiredCapacity", "maxSize"),
		oneOf(launchTemplate, mixedPolicy, launchConfiguration, "instanceId"),
		anyOf(subnets, zones, zoneIDs, "instanceId"), resource.Exclusive(zones, zoneIDs),
		unique("tags", "key"), unique(hookList, hookName), unique(trafficSources, "identifier"),
		checkLifetime, checkRefreshSource, checkStrategy, checkNotifications, checkTerminationPolicies,
		warnOfProtection, warnOfSuspendedProcesses, warnOfBaseCapacity,
	},
	SpecRules: []resource.SpecRule{checkGroupName, checkTemplates, checkTemplateCount, checkTemplatePriorities, checkCapacityType, warnOfIdleSettings},
}

func isCopy(_, live resource.Values, _ bool) bool {
	return strings.HasPrefix(live.Text(groupName), "CodeDeploy_")
}

// commaJoined is a list that the API keeps as one string.
var commaJoined = resource.Codec{
	ToAPI: func(list any) any { return strings.Join(keysOf(list, ""), ",") },
	FromAPI: func(joined any) any {
		all, _ := joined.(string)
		return listOf(strings.FieldsFunc(all, func(r rune) bool { return r == ',' || r == ' ' }))
	},
}

func groupPlacement() []resource.Property {
	return []resource.Property{
		set(text(subnets, "The subnets to launch into.", "subnet-0a11c0de00000c001", "subnet-0a11c0de00000c002").
			Matching(`^[^,\s]+$`, "one subnet id")).Via(commaJoined).ClearedBy(""),
		set(text(zones, "The zones to launch into, in the default VPC.", "eu-west-1a", "eu-west-1b")).AtLeast(1),
		set(text(zoneIDs, "The zones to launch into, by id.", "euw1-az1", "euw1-az2")).AtLeast(1),
		resets(resource.Object("availabilityZoneDistribution", "How capacity is spread over zones.",
			required(choice[types.CapacityDistributionStrategy]("capacityDistributionStrategy", "What happens when launches fail in a zone.")),
		), map[string]any{"capacityDistributionStrategy": "balanced-best-effort"}).Is(resource.Carried),
		resets(resource.Object("availabilityZoneImpairmentPolicy", "How the group takes part in zonal shifts.",
			required(resource.Bool("zonalShiftEnabled", "Whether it takes part.")),
			required(choice[types.ImpairedZoneHealthCheckBehavior]("impairedZoneHealthCheckBehavior", "Whether unhealthy instances in an impaired zone are replaced.")),
		), map[string]any{"zonalShiftEnabled": false, "impairedZoneHealthCheckBehavior": "ReplaceUnhealthy"}),
		resource.Bool(skipZonal, "Allows zonal shifts with load balancers that do not balance across zones.").Is(resource.Local),
		resets(resource.Object("capacityReservationSpecification", "How Capacity Reservations are used.",
			required(choice[types.CapacityReservationPreference]("capacityReservationPreference", "Whether they are used first, alone or never.")),
			resource.Object("capacityReservationTarget", "The reservations to use.",
				set(text("capacityReservationIds", "Reservations, by id.", "cr-0a11c0de000001001", "cr-0a11c0de000001002")),
				set(arnText("capacityReservationResourceGroupArns", "Groups of reservations.", "resource-groups:eu-west-1:123456789012:group/reserved")),
			).Obeying(oneOf("capacityReservationIds", "capacityReservationResourceGroupArns")),
		), map[string]any{"capacityReservationPreference": "default", "capacityReservationTarget": nil}),
		resets(resource.String("placementGroup", "The placement group to launch into.").Like("close", "spread"), ""),
	}
}

// groupBehaviour is what a replacement takes over where the spec is silent.
func groupBehaviour() []resource.Property {
	const healthCheck = `(EC2|EBS|ELB|VPC_LATTICE)`
	properties := []resource.Property{
		resets(resource.Bool("capacityRebalance", "Whether Spot instances at risk of interruption are replaced early."), false),
		resets(resource.String("context", "Reserved by AWS.").Like("alpha", "beta"), ""),
		count("cooldown", "The seconds between two simple scaling activities.").At("defaultCooldown").Or(300),
		resets(resource.Int("defaultInstanceWarmup", "The seconds that a new instance needs before it counts as ready.").AtLeast(-1), -1.0),
		resets(choice[types.DeletionProtection]("deletionProtection", "Which deletions AWS refuses."), "none"),
		count("healthCheckGracePeriod", "The seconds before a new instance's health is checked.").Or(0),
		text("healthCheckType", "The health checks to act on.", "EC2", "ELB").Or("EC2").
			Matching(`^`+healthCheck+`(,`+healthCheck+`)*$`, "EC2, EBS, ELB or VPC_LATTICE, or several joined by commas"),
		resets(resource.Object("instanceLifecyclePolicy", "When instances are kept rather than terminated.",
			required(resource.Object("retentionTriggers", "What makes the group keep an instance.",
				required(choice[types.RetentionAction]("terminateHookAbandon", "What follows when a termination hook is abandoned.")),
			)),
		), map[string]any{"retentionTriggers": map[string]any{"terminateHookAbandon": "terminate"}}),
		resets(resource.Object("instanceMaintenancePolicy", "The capacity to keep whenever instances are replaced.",
			required(minHealthy()), required(maxHealthy()),
		).Obeying(healthyRange), map[string]any{"minHealthyPercentage": -1.0, "maxHealthyPercentage": -1.0}),
		resets(count("maxInstanceLifetime", "The seconds after which an instance is replaced: at least a day, or 0 for never.").Like(0, 86400, 604800), 0.0),
		resets(resource.Bool("newInstancesProtectedFromScaleIn", "Whether new instances are safe from scale-in."), false),
		arnText(serviceRole, "The role that the group acts as. The default is `AWSServiceRoleForAutoScaling`.", "iam::123456789012:"+defaultRole+"_shop").
			Alias("serviceLinkedRoleARN").Needing(passRole),
		resets(resource.List(text("terminationPolicies", "How instances are chosen for scale-in, in order.", "OldestInstance", "AllocationStrategy", "Default")), []any{"Default"}),
	}
	for i, p := range properties {
		if !slices.Contains(uncarried, p.Name) {
			properties[i] = p.Is(resource.Carried)
		}
	}
	return properties
}

const defaultRole = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"

// groupAttachments are the properties that change by calls of their own.
func groupAttachments() []resource.Property {
	const kept = " Those that the spec never listed are left alone."
	return []resource.Property{
		groupTags(),
		suspendedProcesses("The processes to suspend." + kept),
		shared(resource.Object(hookList, "Lifecycle hooks that exist before the first instance does."+kept,
			append(hookFields(), required(hookNameProperty()))...,
		).Obeying(hookRules...)).AtMost(50).Is(resource.Costly),
		shared(text(balancers, "The Classic Load Balancers to register instances with."+kept, "front", "back")).Needs("elasticloadbalancing:DescribeLoadBalancers"),
		shared(awsapi.JoinsTargetGroup(arnText(targetGroups, "The target groups to register instances with."+kept,
			"elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/73e2d6bc24d8a06"))).
			Alias("targetGroupARNs").Needs("elasticloadbalancing:DescribeTargetGroups"),
		shared(resource.Object(trafficSources, "The sources of traffic to register instances with."+kept,
			required(awsapi.JoinsTargetGroup(text("identifier", "A target group's ARN, or a Classic Load Balancer's name.",
				"arn:aws:vpc-lattice:eu-west-1:123456789012:targetgroup/tg-0a11", "arn:aws:vpc-lattice:eu-west-1:123456789012:targetgroup/tg-0a12"))),
			required(resource.String("type", "What it is.").OneOf("elb", "elbv2", "vpc-lattice").Like("vpc-lattice")).Needing(registerWithLattice),
		)),
		resource.List(resource.Object(metrics, "The group metrics to publish to CloudWatch.",
			required(resource.String("granularity", "How often they are published.").OneOf(everyMinute)),
			set(text("metrics", "Their names. The default is all.", "GroupMinSize", "GroupMaxSize", "GroupInServiceInstances")),
		)).Via(resource.Codec{ToAPI: mergeMetrics, FromAPI: unchanged}).Is(resource.Carried),
		set(notification(notifications, "The SNS topics to tell of launches and terminations. Once set, this is the whole list.")).
			Via(resource.Codec{ToAPI: func(list any) any { return subscriptionsIn(list).list() }, FromAPI: unchanged}),
		notification(oneNotification, "The older form of `notificationConfigurations`, with one item."),
	}
}

func notification(name, help string) resource.Property {
	return resource.Object(name, help,
		required(set(arnText("topicArn", "The topics.", "sns:eu-west-1:123456789012:fleet")).AtLeast(1)).Is(resource.OneOrMany).Alias("topicARN"),
		set(resource.String("notificationTypes", "The events to publish. The default is every launch and termination, and every failure of one.").
			OneOf(append(slices.Clone(instanceEvents), "autoscaling:TEST_NOTIFICATION")...)).AtLeast(1).Or(listOf(instanceEvents)),
	).Obeying(unique("topicArn", ""), unique("notificationTypes", ""))
}

var instanceEvents = []string{
	"autoscaling:EC2_INSTANCE_LAUNCH", "autoscaling:EC2_INSTANCE_LAUNCH_ERROR",
	"autoscaling:EC2_INSTANCE_TERMINATE", "autoscaling:EC2_INSTANCE_TERMINATE_ERROR",
}

// reservedTags are how the keys start that AWS and CodeDeploy put on things themselves.
var reservedTags = []string{"aws:", "CodeDeployProvisioningDeploymentId"}

func tagFields() []resource.Property {
	return []resource.Property{
		required(text("key", "The tag's key.", "team", "Name", "cost centre").AtMost(128)),
		required(resource.String("value", "The tag's value.").Between(0, 256)),
	}
}

var unlessReserved = resource.Codec{ToAPI: unchanged, FromAPI: func(tag any) any {
	key, _ := resource.Document(resource.AsValues(tag)).Get("key").(string)
	if slices.ContainsFunc(reservedTags, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		return nil
	}
	return tag
}}

// tagChanges gives the tags to write and the keys to remove.
func tagChanges(desired, live any) (written []any, removed []any) {
	for _, key := range without(keysOf(live, "key"), keysOf(desired, "key")) {
		removed = append(removed, map[string]any{"key": key})
	}
	return slices.DeleteFunc(slices.Clone(items(desired)), func(tag any) bool {
		return slices.ContainsFunc(items(live), func(have any) bool { return holds(have, tag) })
	}), removed
}
