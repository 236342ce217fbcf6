package spot

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

func declareOceanLaunchSpec() *resource.Declaration {
	return &resource.Declaration{
		Type:           launchSpecType,
		Help:           "A virtual node group: some of an Ocean cluster's nodes, with settings that override the cluster's.",
		IDHelp:         "The launch spec's id, such as ols-1a2b3c4d.",
		NameProperty:   "name",
		SharedNames:    true,
		ParentProperty: "oceanId",
		Properties: slices.Concat(
			oceanWithout(identity(), "description", "region"),
			[]resource.Property{
				requiredText("oceanId", "The cluster's id, such as ${cluster.id}.").Is(resource.Placing|resource.HoldsID).Refers(oceanType).
					Matching(`^o-\S+$`, "a cluster's id, such as o-1a2b3c4d, and not its name").Like("o-1a2b3c4d"),
			},
			oceanNodeSettings(),
			oceanLaunchSpecNodes(),
			oceanLaunchSpecScaling(),
			within("scheduling",
				oceanShutdownHours("schedulingShutdownHours").Is(resource.Carried),
				oceanOptimizationWindows(),
				oceanTasks("schedulingTasks", needs{"manualHeadroomUpdate": {"taskHeadrooms"}}, oceanCron("When it runs").Is(resource.Required),
					oceanHeadrooms("taskHeadrooms", "The headroom from then on.").At("config.headrooms")).Is(resource.Carried),
			),
			oceanLaunchSpecOptions(),
		),
		SpecRules: []resource.SpecRule{againstCluster(launchSpecFitsCluster)},
		Rules: append(oceanNodeRules(),
			resource.Exclusive("imageId", "images"),
			resource.Exclusive("instanceTypes", "instanceTypesFilters"),
			resource.Exclusive("rootVolumeSize", "blockDeviceMappings"),
			subset("preferredSpotTypes", "instanceTypes", func(instanceType string) string { return instanceType }),
			subset("preferredOdTypes", "instanceTypes", func(instanceType string) string { return instanceType }),
			distinct("key", "labels"),
		),
	}
}

func oceanLaunchSpecNodes() []resource.Property {
	return all(resource.Rolls,
		oceanImage(),
		set(resource.Object("images", "One AMI for each processor architecture.", oceanImage().At("id").Is(resource.Required))),
		oceanSecurityGroups(),
		oceanSubnets(),
		oceanInstanceTypes("instanceTypes", "The only types that nodes may have.").Is(resource.Choices),
		oceanFilters("instanceTypesFilters"),
		oceanBlockDevices(
			resource.String("virtualName", "The instance store to attach, such as ephemeral0.").AtLeast(1),
			resource.String("noDevice", "If set, the image's device of this name is left out."),
		),
		set(resource.Object("labels", "Kubernetes labels of the nodes. The user data must set them too.",
			requiredText("key", "The label's key."),
			resource.String("value", "The label's value."),
		).Obeying(parses("key", "a label of your own, and not one that Kubernetes or Spot sets", oceanAllowsLabel))),
		oceanTaints("taints", "Kubernetes taints of the nodes. The user data must set them too."),
		listOfOne("elasticIpPools", "The Elastic IPs that nodes take.",
			resource.Object("tagSelector", "The tag that those addresses have.",
				requiredText("tagKey", "The tag's key."),
				resource.String("tagValue", "The tag's value."),
			),
		).At("elasticIpPool"),
	)
}

func oceanLaunchSpecScaling() []resource.Property {
	limits := listOfOne("resourceLimits", "Bounds on the number of nodes.",
		count("minInstanceCount", "The fewest nodes."),
		count("maxInstanceCount", "The most nodes."),
	)
	limits.Item.Rules = []resource.Rule{resource.Ascending("minInstanceCount", "maxInstanceCount")}
	return []resource.Property{
		limits,
		oceanInstanceTypes("preferredSpotTypes", "The types to try first for spot nodes."),
		oceanInstanceTypes("preferredOdTypes", "The types to try first for on-demand nodes.").At("preferredOnDemandTypes"),
		resource.Bool("restrictScaleDown", "Whether a node is removed only when it is empty."),
		oceanHeadrooms("autoscaleHeadrooms", "Spare capacity, kept so that new pods need not wait for a node.").At("autoScale.headrooms"),
		oceanAutomaticHeadrooms(),
		listOfOne("autoscaleDowns", "How nodes are removed.", oceanScaleDownShare(), oceanAggressiveScaleDown()).At("autoScale.down"),
		listOfOne("ephemeralStorages", "Where pods keep their ephemeral data.",
			resource.String("ephemeralStorageDeviceName", "The device, if it is not the root device.").At("deviceName").AtLeast(1),
		).At("ephemeralStorage"),
		listOfOne("strategies", "How nodes are bought.",
			oceanSpotPercentage("Spot refuses it if the cluster sets its own."),
			oceanReservations(),
			oceanCommitments(),
			resource.Int("drainingTimeout", "Seconds that a node drains before it is terminated.").AtLeast(300),
			resource.Object("orientation", "How markets are chosen.", oceanOrientation()),
		).At("strategy"),
	}
}

// oceanAutomaticHeadrooms is a list of one block in Pulumi, and a bare number in the API.
func oceanAutomaticHeadrooms() resource.Property {
	share := oceanAutoHeadroom()
	return listOfOne("autoscaleHeadroomsAutomatics", "Headroom that Spot works out, if the cluster has autoscaleIsAutoConfig.", share).
		At("autoScale." + share.Name).
		Via(resource.Codec{
			ToAPI:   func(list any) any { return resource.AsValues(single.ToAPI(list))[share.Name] },
			FromAPI: func(number any) any { return []any{map[string]any{share.Name: number}} },
		})
}

func oceanHeadrooms(name, help string) resource.Property {
	return set(resource.Object(name, help, oceanHeadroom(resource.Required)...))
}

// oceanLaunchSpecOptions steer the calls, and are no part of the launch spec.
func oceanLaunchSpecOptions() []resource.Property {
	return all(resource.Local,
		oceanUpdatePolicy(),
		resource.Object("createOptions", "What happens when the launch spec is created.",
			count("initialNodes", "How many nodes start at once, without waiting for pods."),
		),
		resource.Object("deleteOptions", "What happens when the launch spec is deleted.",
			resource.Bool("deleteNodes", "Whether its nodes are drained and terminated. By default they keep running."),
			resource.Bool("forceDelete", "Whether it goes even if the cluster has no other way to start nodes. By default Spot refuses that."),
		),
	)
}
