package autoscaling

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	launchTemplate      = "launchTemplate"
	mixedPolicy         = "mixedInstancesPolicy"
	launchConfiguration = "launchConfigurationName"
	specification       = "launchTemplateSpecification"
	latest              = "$Latest"
	templateID          = "launchTemplateId"
	templateName        = "launchTemplateName"
)

func templateSpecification(name, help string) resource.Property {
	return resource.Object(name, help,
		text(templateID, "The template's id.", "lt-0a11c0de00000d001").Is(resource.HoldsID|resource.Filled).Touching(template.Type),
		text(templateName, "The template's name, instead of its id.", "web", "workers").Is(resource.Filled).Refers(template.Type),
		required(text("version", "A version number, `$Latest` or `$Default`. `$Latest` follows a template of the same spec. "+
			"Otherwise the two are fixed to a number when they are sent.", "1", "2").
			Matching(`^([1-9][0-9]*|\$Latest|\$Default)$`, "a version number, $Latest or $Default")).Follow(latest, latestVersion),
	).Obeying(oneOf(templateID, templateName)).Needing(launchInstances)
}

// pinned is a launch setting in which any version number satisfies an alias that was sent before.
func pinned(p resource.Property) resource.Property {
	return p.Yielding(func(desired, live resource.Values, edited bool) bool {
		return !edited && satisfies(p, withoutAliases(desired)[p.Name], live[p.Name])
	})
}

func mixedInstancesPolicy() resource.Property {
	return resource.Object(mixedPolicy, "Launches several instance types, On-Demand and Spot.",
		required(resource.Object(launchTemplate, "What to launch.",
			required(templateSpecification(specification, "The launch template.")),
			resource.List(resource.Object(overrides, "The instance types to use instead of the template's, in order of priority.",
				text("instanceType", "An instance type.", "m7i.large", "m7g.large", "c7i.xlarge"),
				instanceRequirements(),
				text("imageId", "An image to use instead of the template's.", "ami-0a11c0de00000a002").Is(resource.Build),
				templateSpecification(specification, "Another launch template for this type."),
				text("weightedCapacity", "How many units of capacity one instance counts for.", "1", "4").Matching(`^[1-9][0-9]{0,2}$`, "a number from 1 to 999"),
			).Obeying(anyOf("instanceType", "instanceRequirements", specification), resource.Exclusive("instanceType", "instanceRequirements"))).AtMost(40),
		).Obeying(unique(overrides, "instanceType"), checkOverrides)).Is(resource.Rolls),
		filled(resource.Object(distribution, "How capacity is split between On-Demand and Spot. A change here alone starts no instance refresh.",
			resource.String(onDemandStrategy, "How On-Demand types are chosen. The default is `prioritized`, or `lowest-price` with instance requirements.").
				OneOf("prioritized", lowestPrice),
			count(onDemandBase, "The capacity that is always On-Demand. The default is 0."),
			resource.Int(onDemandShare, "The On-Demand share of the rest. The default is 100.").Between(0, 100),
			resource.String(spotStrategy, "How Spot pools are chosen. The default is `lowest-price`.").
				OneOf(lowestPrice, "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized"),
			resource.Int(spotPools, "How many of the cheapest pools `lowest-price` uses. The default is 2.").Between(1, 20),
			resets(resource.String("spotMaxPrice", "The most to pay for a unit of Spot capacity an hour.").Like("0.05", "0.2"), ""),
			resource.List(resource.Object(segments, "The kinds of capacity to use, instead of a split between On-Demand and Spot.",
				required(resource.List(choice[types.TargetCapacityType]("targetCapacityTypes", "The kinds, in order of priority.")).AtLeast(1)),
			)).AtLeast(1),
		)).Obeying(poolsNeedLowestPrice, resource.Exclusive(onDemandBase, segments), resource.Exclusive(onDemandShare, segments)),
	).Obeying(prioritiesNeedTypes)
}

// filled is for a block that AWS completes with its defaults.
func filled(block resource.Property) resource.Property {
	for i, field := range block.Fields {
		block.Fields[i] = field.Is(resource.Filled)
	}
	return block.Is(resource.Filled)
}

func overridesByAttributes(policy resource.Values) bool {
	return slices.ContainsFunc(policy.Block(launchTemplate).Blocks(overrides), func(o resource.Values) bool { return o.Has("instanceRequirements") })
}

func prioritiesNeedTypes(v resource.Values) []resource.Problem {
	if path := strategyByPriority(v); path != "" && overridesByAttributes(v) {
		return resource.Reject(path, "cannot go by priority, as instanceRequirements give no order")
	}
	return nil
}

// strategyByPriority gives the path, from a mixed instances policy, of an allocation strategy that needs an order of types, or "".
func strategyByPriority(policy resource.Values) string {
	for _, name := range []string{onDemandStrategy, spotStrategy} {
		if strings.HasSuffix(policy.Block(distribution).Text(name), "prioritized") {
			return distribution + "." + name
		}
	}
	return ""
}

func poolsNeedLowestPrice(v resource.Values) []resource.Problem {
	if chosen, set := v.String(spotStrategy); set && chosen != lowestPrice && v.Has(spotPools) {
		return resource.Reject(spotPools, "needs spotAllocationStrategy %s", lowestPrice)
	}
	return nil
}

// span is a block of two bounds, each declared by bound.
func span(name, help string, bound func(name, help string) resource.Property) resource.Property {
	return resource.Object(name, help, bound("min", "The least.").AtLeast(0), bound("max", "The most.").AtLeast(0)).
		Obeying(resource.Ascending("min", "max"))
}

// instanceRequirements takes the fields that only EC2 has.
func instanceRequirements(more ...resource.Property) resource.Property {
	const (
		ofOptimal  = "maxSpotPriceAsPercentageOfOptimalOnDemandPrice"
		overLowest = "spotMaxPricePercentageOverLowestPrice"
	)
	essential := func(name, help string) resource.Property {
		p := required(span(name, help, resource.Int))
		p.Fields[0] = required(p.Fields[0])
		return p
	}
	return resource.Object("instanceRequirements", "Chooses instance types by their attributes.", append([]resource.Property{
		essential("vCpuCount", "The number of vCPUs."),
		essential("memoryMiB", "The memory, in MiB."),
		span("acceleratorCount", "The number of accelerators. A `max` of 0 rules them out.", resource.Int),
		set(text("acceleratorManufacturers", "The makers of accelerators to allow.", "nvidia", "amd")),
		set(text("acceleratorNames", "The accelerators to allow.", "a100", "t4")),
		span("acceleratorTotalMemoryMiB", "The accelerators' memory, in MiB.", resource.Int),
		set(text("acceleratorTypes", "The kinds of accelerator to allow.", "gpu", "fpga", "inference")),
		set(text("allowedInstanceTypes", "The only types to allow. `*` is a wildcard.", "m7*", "c7i.*")).AtMost(400),
		choice[types.BareMetal]("bareMetal", "Whether bare metal types are used."),
		span("baselineEbsBandwidthMbps", "The baseline bandwidth to EBS, in Mbps.", resource.Int),
		resource.Object("baselinePerformanceFactors", "The performance that a type must at least have.",
			required(resource.Object("cpu", "The performance of the CPU.",
				required(resource.List(resource.Object("references", "The family to compare with, as a list of one.",
					required(text("instanceFamily", "An instance family.", "c6i", "m6g")),
				)).Between(1, 1)),
			)),
		),
		choice[types.BurstablePerformance]("burstablePerformance", "Whether burstable types are used."),
		set(choice[types.CpuManufacturer]("cpuManufacturers", "The makers of CPUs to allow.")),
		set(text("excludedInstanceTypes", "The types to rule out. `*` is a wildcard.", "t2.*", "m4.large")).AtMost(400),
		set(choice[types.InstanceGeneration]("instanceGenerations", "The generations to allow.")),
		choice[types.LocalStorage]("localStorage", "Whether types with instance storage are used."),
		set(choice[types.LocalStorageType]("localStorageTypes", "The kinds of instance storage to allow.")),
		count(ofOptimal, "The highest Spot price, as a percentage of the best On-Demand price."),
		span("memoryGiBPerVCpu", "The memory for each vCPU, in GiB.", resource.Number),
		span("networkBandwidthGbps", "The network bandwidth, in Gbps.", resource.Number),
		span("networkInterfaceCount", "The number of network interfaces.", resource.Int),
		count("onDemandMaxPricePercentageOverLowestPrice", "How far above the cheapest type an On-Demand price may be."),
		resource.Bool("requireHibernateSupport", "Whether types must be able to hibernate."),
		count(overLowest, "How far above the cheapest type a Spot price may be."),
		span("totalLocalStorageGb", "The instance storage, in GB.", resource.Number),
	}, more...)...).Obeying(resource.Exclusive("allowedInstanceTypes", "excludedInstanceTypes"), resource.Exclusive(ofOptimal, overLowest))
}

// blockDevices takes what a launch template and a launch configuration declare differently.
func blockDevices(noDevice resource.Property, moreOfEBS ...resource.Property) resource.Property {
	ebs := []resource.Property{
		resource.Bool("deleteOnTermination", "Whether the volume goes with its instance."),
		resource.Bool("encrypted", "Whether the volume is encrypted."),
		count("iops", "The I/O operations a second to provision.").Like(3000, 6000),
		text("snapshotId", "The snapshot to start from.", "snap-0a11c0de00000e001"),
		count("throughput", "The throughput of a gp3 volume, in MiB a second.").Like(125, 500),
		resource.Int("volumeSize", "The size, in GiB.").AtLeast(1).Like(8, 100),
		openEnum("volumeType", "The type of volume.", "gp3", "io1"),
	}
	return set(resource.Object("blockDeviceMappings", "The volumes to attach.",
		required(text("deviceName", "The device's name.", "/dev/xvda", "/dev/sdf", "/dev/sdg")),
		resource.Object("ebs", "An EBS volume.", append(ebs, moreOfEBS...)...).Obeying(warnOfVolume),
		text("virtualName", "An instance store volume.", "ephemeral0"),
		noDevice,
	).Obeying(resource.Exclusive("ebs", "virtualName")))
}

func metadataOptions(more ...resource.Property) resource.Property {
	return resource.Object("metadataOptions", "How instances reach the instance metadata service.", append([]resource.Property{
		onOrOff("httpEndpoint", "Whether they can reach it."),
		resource.Int("httpPutResponseHopLimit", "How many network hops a token may travel.").Between(1, 64),
		resource.String("httpTokens", "Whether requests need a token (IMDSv2).").OneOf("optional", "required"),
	}, more...)...)
}

func onOrOff(name, help string) resource.Property {
	return resource.String(name, help).OneOf("enabled", "disabled")
}

// machine declares what a launch template and a launch configuration have in common.
func machine() []resource.Property {
	return []resource.Property{
		text("imageId", "The image to launch.", "ami-0a11c0de00000a001", "ami-0a11c0de00000a002").Needing(resolveImage).Is(resource.Build),
		openEnum("instanceType", "The instance type.", "t3.small", "m5.large"),
		text("keyName", "The key pair to log in with.", "ops", "break-glass"),
		text("kernelId", "The kernel, for a paravirtual image.", "aki-0a11c0de"),
		text("ramDiskId", "The RAM disk, for a paravirtual image.", "ari-0a11c0de"),
		resource.Bool("ebsOptimized", "Whether instances have bandwidth set aside for EBS."),
		userData(),
	}
}

func securityGroups(name, help string) resource.Property {
	return set(text(name, help, "sg-0a11c0de00000b001", "sg-0a11c0de00000b002"))
}
