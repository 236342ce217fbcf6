package spot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	emrTaskSizes = resource.Sizes{Min: "taskMinSize", Max: "taskMaxSize", Desired: "taskDesiredCapacity"}
	emrCoreSizes = resource.Sizes{Min: "coreMinSize", Max: "coreMaxSize", Desired: "coreDesiredCapacity"}
)

// emrStrategyKeys names each strategy's block in the API.
var emrStrategyKeys = map[string]string{"new": "new", "clone": "cloning", "wrap": "wrapping"}

func declareMrScalar() *resource.Declaration {
	description := resource.String("description", "A note for people.").Or("")
	return &resource.Declaration{
		Type:         "spotinst:aws:MrScalar",
		Help:         "An EMR cluster that Spot makes or clones, or the task nodes that it adds to an existing one.",
		IDHelp:       "The scaler's id, such as simrs-1a2b3c4d.",
		NameProperty: "name",
		SharedNames:  true,
		Sizes:        emrTaskSizes,
		Properties: slices.Concat(
			append(picked(identity(), "name", "region"), description),
			emrStrategy(),
			within("cluster", emrCluster()...),
			within("compute", append(emrLaunchSettings(), emrWeights())...),
			within("compute.instanceGroups.masterGroup", emrMasterGroup()...),
			within("compute.instanceGroups.coreGroup", emrScalableGroup("core", emrCoreSizes, emrOptimized("core"))...),
			within("compute.instanceGroups.taskGroup", emrTaskGroup()...),
			within("coreScaling", emrPolicies("core")...),
			within("scaling", emrPolicies("task")...),
			within("scheduling", emrTasks().At("tasks").Is(resource.Carried)),
			[]resource.Property{emrTerminationPolicies().Is(resource.Carried)},
			all(resource.Local,
				resource.Bool("exposeClusterId", "Has no effect: the output outputClusterId is always there."),
				resource.Bool("visibleToAllUsers", "Has no effect: Spot has deprecated it."),
			),
		),
		Outputs: []resource.Property{
			resource.String(emrClusterOutput, "The id of the EMR cluster, such as j-1A2B3C4D5E6F7."),
		},
		Rules: emrRules(),
	}
}

func emrStrategy() []resource.Property {
	strategy := resource.Codec{
		ToAPI: on(func(name string) any { return map[string]any{emrStrategyKeys[name]: map[string]any{}} }),
		FromAPI: on(func(block map[string]any) any {
			for name, key := range emrStrategyKeys {
				if block[key] != nil {
					return name
				}
			}
			return nil
		}),
	}
	return append(all(resource.Fixed,
		requiredText("strategy", "new makes a cluster, clone makes a copy of clusterId, and wrap adds task nodes to clusterId.").
			OneOf(slices.Sorted(maps.Keys(emrStrategyKeys))...).Via(strategy),
		resource.String("releaseLabel", "The EMR release, for new.").AtLeast(1).Like("emr-6.15.0", "emr-7.1.0").At("strategy.new.releaseLabel"),
		resource.String("clusterId", "The existing cluster, for clone and wrap.").AtLeast(1).Like("j-1A2B3C4D5E6F7", "j-7F6E5D4C3B2A1").
			Grants(resource.CopiedProfile).At("strategy").Via(eitherPath("cloning.originClusterId", "wrapping.sourceClusterId")),
		count("retries", "How often provisioning is tried again after provisioningTimeout, for new and clone.").AtMost(5).
			At("strategy").Via(eitherPath("new.numberOfRetries", "cloning.numberOfRetries")),
	),
		resource.Object("provisioningTimeout", "What happens to a cluster that is slow to start.",
			resource.Int("timeout", "Minutes to wait for it.").AtLeast(15).Is(resource.Required),
			requiredText("timeoutAction", "What Spot does then.").OneOf("terminate", "terminateAndRetry"),
		).At("strategy.provisioningTimeout"),
	)
}

// eitherPath is for a value whose place depends on the strategy. It fills both, and a create keeps one.
func eitherPath(first, second string) resource.Codec {
	return resource.Codec{
		ToAPI: func(value any) any {
			block := resource.Document{}
			block.Set(first, value)
			block.Set(second, value)
			return map[string]any(block)
		},
		FromAPI: on(func(block map[string]any) any {
			return cmp.Or(resource.Document(block).Get(first), resource.Document(block).Get(second))
		}),
	}
}

func emrCluster() []resource.Property {
	return append(all(resource.Fixed,
		resource.String("logUri", "Where in S3 the cluster writes its logs."),
		resource.String("additionalInfo", "Text for third-party applications."),
		resource.String("jobFlowRole", "The IAM role of the cluster's instances.").Grants(resource.InstanceProfile),
		resource.String("serviceRole", "The IAM role that EMR assumes.").Grants(resource.ServiceRole),
		resource.String("securityConfig", "The name of an EMR security configuration.").At("securityConfiguration"),
		resource.Bool("keepJobFlowAlive", "Whether the cluster stays up after its last step.").At("keepJobFlowAliveWhenNoSteps"),
	), resource.Bool("terminationProtected", "Whether the cluster is protected from termination."))
}

func emrLaunchSettings() []resource.Property {
	file := func(name, what, path string) resource.Property {
		return resource.List(resource.Object(name, "The file in S3 that lists the cluster's "+what+". It has at most one item.",
			requiredText("bucket", "The bucket."), requiredText("key", "The file's key."),
		)).AtMost(1).At(path + ".file").Via(single)
	}
	clusterTags := tags()
	clusterTags.Help, clusterTags.Traits = "Tags for the cluster.", clusterTags.Traits&^resource.Carried
	return all(resource.Fixed,
		emrZones(),
		clusterTags,
		file("configurationsFiles", "configurations", "configurations"),
		file("bootstrapActionsFiles", "bootstrap actions", "bootstrapActions"),
		file("stepsFiles", "steps", "steps"),
		set(resource.Object("applications", "What EMR installs.",
			requiredText("name", "The application, such as Spark."),
			resource.String("version", "Its version."),
			resource.List(resource.String("args", "Its arguments.")),
		)),
		resource.Int("ebsRootVolumeSize", "The size of each root volume in GiB.").AtLeast(1),
		resource.String("customAmiId", "An AMI to use in place of EMR's own.").AtLeast(1),
		resource.String("repoUpgradeOnBoot", "Which updates an instance of customAmiId takes when it starts.").OneOf("SECURITY", "NONE"),
		resource.String("ec2KeyName", "The EC2 key pair."),
		resource.String("managedPrimarySecurityGroup", "The security group that EMR manages for the master.").At("emrManagedMasterSecurityGroup"),
		resource.String("managedReplicaSecurityGroup", "The security group that EMR manages for the other nodes.").At("emrManagedSlaveSecurityGroup"),
		resource.String("serviceAccessSecurityGroup", "The security group through which EMR reaches a private subnet."),
		set(resource.String("additionalPrimarySecurityGroups", "More security groups for the master.").AtLeast(1)).At("additionalMasterSecurityGroups"),
		set(resource.String("additionalReplicaSecurityGroups", "More security groups for the other nodes.").AtLeast(1)).At("additionalSlaveSecurityGroups"),
	)
}

func emrZones() resource.Property {
	return set(resource.String("availabilityZones", "Where the cluster may run, each as zone or zone:subnet.").
		Matching(`^[a-z0-9-]+(:[^:\s]+)?$`, "zone or zone:subnet").Like("eu-west-1a:subnet-0a1", "eu-west-1b:subnet-0b1", "eu-west-1c").
		Via(resource.Codec{
			ToAPI: on(func(entry string) any {
				p := parsePlacement(entry)
				if p.subnet == "" {
					return map[string]any{"name": p.zone}
				}
				return map[string]any{"name": p.zone, "subnetId": p.subnet}
			}),
			FromAPI: on(func(zone map[string]any) any {
				return placement{zone: textAt(zone, "name"), subnet: textAt(zone, "subnetId")}.String()
			}),
		}))
}

func emrWeights() resource.Property {
	return set(resource.Object("instanceWeights", "What each type counts for, in a group whose unit is weight.",
		anInstanceType("instanceType", "The type.").Is(resource.Required),
		resource.Int("weightedCapacity", "Its weight.").AtLeast(1).Is(resource.Required),
	))
}

// emrNodes is what the master, core and task groups all have, and none can change.
func emrNodes(role string) []resource.Property {
	return all(resource.Fixed,
		set(anInstanceType(role+"InstanceTypes", "The types that "+role+" nodes may have.")).AtLeast(1).At("instanceTypes"),
		resource.String(role+"Lifecycle", "Whether "+role+" nodes are spot or on-demand instances.").OneOf("SPOT", "ON_DEMAND").At("lifeCycle"),
	)
}

func emrOptimized(role string) resource.Property {
	return resource.Bool(role+"EbsOptimized", "Whether "+role+" nodes are EBS-optimised.").At("ebsConfiguration.ebsOptimized")
}

func emrDisks(role string) resource.Property {
	return set(resource.Object(role+"EbsBlockDevices", "EBS volumes for each "+role+" node.", append(
		within("volumeSpecification",
			picked(ebsVolume(), "volumeType")[0].Is(resource.Required),
			resource.Int("sizeInGb", "The size in GiB.").At("sizeInGB").AtLeast(1).Is(resource.Required),
			count("iops", "Provisioned I/O operations per second."),
		),
		resource.Int("volumesPerInstance", "How many of these each node gets.").AtLeast(1).Or(1),
	)...).Obeying(
		needs{"io1": {"iops"}, "io2": {"iops"}}.by("volumeType"),
		advise("sizeInGb", "is more than the 1024 that Spot's API reference allows", atLeast("sizeInGb", 1025)),
	)).At("ebsConfiguration.ebsBlockDeviceConfigs")
}

func emrMasterGroup() []resource.Property {
	return append(emrNodes("master"),
		resource.Int("masterTarget", "How many master nodes there are.").At("target").AtLeast(1).Or(1).Is(resource.Fixed),
		emrOptimized("master"),
		emrDisks("master").Is(resource.Fixed),
	)
}

func emrScalableGroup(role string, triple resource.Sizes, optimized resource.Property) []resource.Property {
	bounds := capacity()
	for i, name := range triple.Names() {
		bounds[i].Name = name
		bounds[i].Help = strings.Replace(bounds[i].Help, ". ", ", for "+role+" nodes. ", 1)
	}
	return slices.Concat(emrNodes(role), bounds, []resource.Property{
		resource.String(role+"Unit", "Whether the "+role+" sizes count instances or their weights.").
			At("capacity.unit").OneOf("instance", "weight").Or("instance").Is(resource.Fixed),
		optimized,
		emrDisks(role),
	})
}

func emrTaskGroup() []resource.Property {
	group := emrScalableGroup("task", emrTaskSizes, emrOptimized("task").Or(false))
	for _, name := range []string{"taskInstanceTypes", "taskLifecycle"} {
		resource.Field(group, name).Traits |= resource.Required
	}
	return group
}
