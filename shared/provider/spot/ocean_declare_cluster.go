package spot

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

func declareOceanCluster() *resource.Declaration {
	bounds := capacity()
	resource.Field(bounds, sizes.Max).Help = "The upper bound of the capacity. If omitted, it starts as 1000."
	return &resource.Declaration{
		Type:         oceanType,
		Help:         "The nodes of a Kubernetes cluster, which Spot launches and scales to fit its pods.",
		IDHelp:       "The cluster's id, such as o-1a2b3c4d.",
		NameProperty: "name",
		LendsProfile: true,
		SharedNames:  true,
		Sizes:        sizes,
		Properties: slices.Concat(
			oceanWithout(identity(), "description"),
			bounds,
			within("strategy", oceanClusterStrategy()...),
			within("compute.instanceTypes", all(resource.Rolls,
				oceanInstanceTypes("whitelists", "The only types that nodes may have.").At("whitelist").Is(resource.Allowlist),
				oceanInstanceTypes("blacklists", "The types that nodes may not have.").At("blacklist").Is(resource.Denylist),
				oceanFilters("filters", oceanChoices("architectures", "The processor architectures.", "i386", "x86_64", "arm64")),
			)...),
			within("compute.launchSpecification", oceanClusterNodes()...),
			[]resource.Property{
				requiredText("controllerId", "The id under which the cluster's Ocean controller reports to Spot.").
					At("controllerClusterId").Is(resource.Fixed),
				oceanSubnets().At("compute.subnetIds").AtLeast(1).Is(resource.Required),
				oceanAutoscaler(),
				oceanClusterSchedule(),
				logging(),
				oceanClusterUpdatePolicy(),
			},
		),
		SpecRules: []resource.SpecRule{warnOfTemplateWithoutLaunchSpec, warnOfSharedController},
		Rules: append(oceanNodeRules(),
			resource.Ascending(sizes.Min, sizes.Desired, sizes.Max),
			resource.Exclusive("whitelists", "blacklists", "filters"),
			oceanWholeMinutes,
			advise("rootVolumeSize", "is set together with blockDeviceMappings, and Spot's API reference allows only one of the two", has("blockDeviceMappings")),
			advise("autoscaler.enableAutomaticAndManualHeadroom", "needs autoscaleIsAutoConfig", func(v resource.Values) bool {
				return v.Block("autoscaler")["autoscaleIsAutoConfig"] == false
			}),
			oceanPrimaryIPv6NeedsAddress,
		),
	}
}

func oceanClusterStrategy() []resource.Property {
	return []resource.Property{
		oceanSpotPercentage("Spot's default is 100."),
		resource.Bool("fallbackToOndemand", "Whether on-demand nodes fill in when no spot market can.").At("fallbackToOd").Or(true),
		oceanReservations().Or(true),
		oceanCommitments(),
		count("drainingTimeout", "Seconds that a node drains before it is terminated."),
		count("gracePeriod", "Seconds from a node's start to its first health check."),
		resource.Int("maxReplacementLimitPercentage", "The share of the nodes that Spot may replace at once.").Between(1, 100),
		resource.String("spreadNodesBy", "What Spot counts when it spreads nodes over markets.").OneOf("count", "vcpu"),
		listOfOne("clusterOrientations", "How markets are chosen.", oceanOrientation()).At("clusterOrientation"),
	}
}

func oceanClusterNodes() []resource.Property {
	return slices.Concat(oceanNodeSettings(), all(resource.Rolls,
		oceanImage().Is(resource.Required),
		oceanSecurityGroups().AtLeast(1).Is(resource.Required),
		oceanBlockDevices(),
		resource.String("keyName", "The EC2 key pair.").At("keyPair"),
		resource.Bool("monitoring", "Whether CloudWatch's detailed monitoring is on."),
		resource.Bool("ebsOptimized", "Whether nodes are EBS-optimised where that is optional."),
		resource.Bool("associateIpv6Address", "Whether nodes get an IPv6 address."),
		resource.Bool("primaryIpv6", "Whether that address is the primary one."),
	), []resource.Property{
		resource.Int(oceanUnhealthyDuration, "Seconds that a node may stay unhealthy, in whole minutes.").AtLeast(60).Or(120).Like(60, 120, 600),
		resource.Bool("useAsTemplateOnly", "Whether these settings serve only as defaults for launch specs, and start no nodes themselves."),
		listOfOne("resourceTagSpecifications", "What gets the tags besides the nodes.",
			resource.Bool("shouldTagVolumes", "Whether their volumes do.").At("volumes.shouldTag"),
		).At("resourceTagSpecification"),
	})
}

func oceanAutoscaler() resource.Property {
	return resource.Object("autoscaler", "How Spot fits the nodes to the pods.",
		resource.Bool("autoscaleIsEnabled", "Whether it does so.").At("isEnabled"),
		resource.Bool("autoscaleIsAutoConfig", "Whether Spot works out the headroom itself.").At("isAutoConfig"),
		count("autoscaleCooldown", "Seconds between two scaling actions.").At("cooldown"),
		oceanAutoHeadroom(),
		resource.Bool("enableAutomaticAndManualHeadroom", "Whether automatic headroom and that of launch specs are both kept.").Or(false),
		resource.Object("autoscaleHeadroom", "Spare capacity, kept so that new pods need not wait for a node.", oceanHeadroom(0)...).At("headroom"),
		resource.Object("autoscaleDown", "How nodes are removed.",
			count("evaluationPeriods", "Spot accepts this, and no longer uses it."),
			oceanScaleDownShare(),
			oceanAggressiveScaleDown().Or(false),
		).At("down"),
		resource.Object("resourceLimits", "Limits on the cluster as a whole.",
			count("maxVcpu", "The most vCPUs.").At("maxVCpu"),
			count("maxMemoryGib", "The most memory, in GiB."),
		),
		set(resource.String("extendedResourceDefinitions", "Ids of the extended resource definitions that the cluster uses.").AtLeast(1)),
	).At("autoScaler")
}

func oceanClusterSchedule() resource.Property {
	roll := func(name string) resource.Property {
		return resource.Object(name, "How the cluster rolls.",
			append(oceanRollTuning(), batchSizePercentage(), resource.String("comment", "A note on the roll.").AtMost(256))...,
		).At("clusterRoll")
	}
	parameters := resource.Object("parameters", "The settings of the task.",
		roll("parametersClusterRoll"),
		resource.Object("amiAutoUpdate", "How Spot updates the image.",
			resource.Bool("patch", "Whether it takes the latest patch of the image's Kubernetes version."),
			resource.Bool("minorVersion", "Whether it follows the control plane's minor version."),
			resource.Bool("applyRoll", "Whether a new image starts a roll."),
			roll("amiAutoUpdateClusterRoll"),
		).Obeying(oceanImageUpdateNeedsGoal),
	)
	return listOfOne("scheduledTasks", "What Spot itself does at set times.",
		oceanShutdownHours("shutdownHours"),
		oceanOptimizationWindows(),
		oceanTasks("tasks", needs{"clusterRoll": {"cronExpression"}, "amiAutoUpdate": {"parameters"}},
			oceanCron("When it runs, which for amiAutoUpdate is once a day if omitted"), parameters, oceanWarnOfTaskWithoutSettings),
	).At("scheduling").Is(resource.Carried)
}

func oceanClusterUpdatePolicy() resource.Property {
	policy := oceanUpdatePolicy(
		set(resource.String("launchSpecIds", "The launch specs whose nodes are replaced. If omitted, all of the cluster's nodes are.").
			Matching(`^ols-\S+$`, "a launch spec's id, such as ols-1a2b3c4d").Like("ols-1a2b3c4d", "ols-5e6f7a8b")),
	)
	policy.Fields = append(policy.Fields, resource.Bool("conditionedRoll", "Has no effect: only a change to launch settings ever starts a roll."))
	return policy.Obeying(oceanWarnOfUnconditionalRolls)
}
