package autoscaling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	mixedPolicy   = "MixedInstancesPolicy"
	specification = "LaunchTemplateSpecification"
	badTemplate   = "You must use a valid fully-formed launch template. "
)

// launchSources are the members that say what to launch. A source is a document that holds one of them.
var launchSources = []string{configurationName, "LaunchTemplate", mixedPolicy}

// Launch is what a source comes to at one time.
type Launch struct {
	ImageID, InstanceType string
	// ImageOverridden is set if the image is an override's. Only then does an instance's description show it.
	ImageOverridden bool `json:",omitempty"`
	// An instance has either a configuration or a template.
	LaunchConfigurationName  string
	TemplateID, TemplateName string
	TemplateVersion          int
}

// changedSource returns the checked source that a change leads to, with each template named by both id and name.
func changedSource(c call, current, change doc) (source doc, refused *refusal) {
	switch {
	case change.Count(launchSources...) == 0:
		return current.Only(launchSources...), nil
	case change.Count(launchSources...) > 1:
		return nil, query.Invalid("Valid requests must contain only one of LaunchTemplate, LaunchConfigurationName and MixedInstancesPolicy.")
	case change.Has(mixedPolicy):
		policy, invalid := changedPolicy(c, current.Doc(mixedPolicy), change.Doc(mixedPolicy))
		source, refused = doc{mixedPolicy: policy}, invalid
	case change.Has("LaunchTemplate"):
		spec, invalid := completeTemplate(c, change.Doc("LaunchTemplate"))
		source, refused = doc{"LaunchTemplate": spec}, invalid
	default:
		source = change.Only(configurationName)
	}
	_, unusable := resolve(c, source)
	return source, cmp.Or(refused, unusable)
}

func completeTemplate(c call, spec doc) (doc, *refusal) {
	if spec.Count("LaunchTemplateId", "LaunchTemplateName") != 1 {
		return nil, query.Invalid("Valid requests must contain either LaunchTemplateId or LaunchTemplateName, but not both.")
	}
	t, _, refused := findVersion(c, spec)
	return doc{"LaunchTemplateId": t.ID, "LaunchTemplateName": t.Name, "Version": spec.Text("Version")}.WithoutEmpty(), refused
}

func findVersion(c call, spec doc) (ec2.Template, ec2.Version, *refusal) {
	t, found := ec2.Find(c.Tx, c.Region, spec.Text("LaunchTemplateId"), spec.Text("LaunchTemplateName"))
	if !found {
		return t, ec2.Version{}, query.Invalid(badTemplate+"The specified launch template, %s, does not exist.", cmp.Or(spec.Text("LaunchTemplateId"), spec.Text("LaunchTemplateName")))
	}
	v, found := t.Version(cmp.Or(spec.Text("Version"), "$Default"))
	return t, v, query.InvalidIf(!found, badTemplate+"Launch template version %s does not exist.", spec.Text("Version"))
}

// changedPolicy keeps the template, the overrides and each member of the distribution that the change omits.
func changedPolicy(c call, current, change doc) (doc, *refusal) {
	given := change.Doc("LaunchTemplate").With(nil)
	holders := append([]doc{given}, given.Docs("Overrides")...)
	template := current.Doc("LaunchTemplate")
	refused := query.Each(holders, func(holder doc) (refused *refusal) {
		if holder.Has(specification) {
			holder[specification], refused = completeTemplate(c, holder.Doc(specification))
		}
		return refused
	})
	template = template.With(given).WithoutEmpty()

	shares, kept := change.Doc("InstancesDistribution"), current.Doc("InstancesDistribution")
	onDemand := []string{"OnDemandBaseCapacity", "OnDemandPercentageAboveBaseCapacity"}
	if shares.Count(onDemand...) > 0 {
		kept = kept.Without("DistributionSegments")
	} else if shares.Count("DistributionSegments") > 0 {
		kept = kept.Without(onDemand...)
	}
	distribution := kept.With(shares).WithoutEmpty()
	pooled := cmp.Or(distribution.Text("SpotAllocationStrategy"), lowestPrice) == lowestPrice
	if !pooled {
		delete(distribution, "SpotInstancePools")
	}
	return doc{"LaunchTemplate": template, "InstancesDistribution": distribution}, cmp.Or(
		refused,
		template.Require(specification),
		query.Each(template.Docs("Overrides"), checkOverride),
		checkWeights(template.Docs("Overrides")),
		checkTemplateCount(template),
		checkCounts(shares, "OnDemandBaseCapacity"),
		shares.Between("OnDemandPercentageAboveBaseCapacity", 0, 100),
		shares.Between("SpotInstancePools", 1, 20),
		shares.OneOf("OnDemandAllocationStrategy", lowestPrice, "prioritized"),
		shares.OneOf("SpotAllocationStrategy", lowestPrice, "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized"),
		query.InvalidIf(!pooled && shares.Has("SpotInstancePools"), "SpotInstancePools option is only available with the lowest-price allocation strategy."),
		query.InvalidIf(byAttributes(c, template) && (shares.Text("OnDemandAllocationStrategy") == "prioritized" || shares.Text("SpotAllocationStrategy") == "capacity-optimized-prioritized"),
			"A prioritized allocation strategy cannot be used with InstanceRequirements."),
	)
}

const lowestPrice = "lowest-price"

func checkOverride(override doc) *refusal {
	if !override.Has("InstanceRequirements") {
		return override.Between("WeightedCapacity", 1, 999)
	}
	return cmp.Or(
		query.InvalidIf(override.Has("InstanceType"), "An override cannot specify both InstanceType and InstanceRequirements."),
		override.Doc("InstanceRequirements").Require("VCpuCount", "MemoryMiB"),
	)
}

func checkWeights(overrides []doc) *refusal {
	weighted := slices.ContainsFunc(overrides, func(o doc) bool { return o.Has("WeightedCapacity") })
	return query.InvalidIf(weighted && slices.ContainsFunc(overrides, func(o doc) bool { return o.Has("InstanceType") && !o.Has("WeightedCapacity") }),
		"WeightedCapacity must be specified for all instance types, or for none.")
}

func checkTemplateCount(template doc) *refusal {
	const maxTemplates = 20
	ids := map[string]bool{}
	for _, holder := range append(template.Docs("Overrides"), template) {
		if holder.Has(specification) {
			ids[holder.Doc(specification).Text("LaunchTemplateId")] = true
		}
	}
	return query.InvalidIf(len(ids) > maxTemplates, "A group can have at most %d launch templates.", maxTemplates)
}

// byAttributes reports whether instance requirements choose any instance: an override's, or a template's that no override gives a type.
func byAttributes(c call, template doc) bool {
	overrides := template.Docs("Overrides")
	if overrides == nil {
		overrides = []doc{{}}
	}
	return slices.ContainsFunc(overrides, func(override doc) bool {
		if override.Has("InstanceType") || override.Has("InstanceRequirements") {
			return override.Has("InstanceRequirements")
		}
		_, v, _ := findVersion(c, template.With(override).Doc(specification)) // A version that has gone has no requirements.
		return v.Data.Has("InstanceRequirements")
	})
}

func withDistributionDefaults(c call, policy doc) doc {
	if policy == nil {
		return nil
	}
	given := policy.Doc("InstancesDistribution")
	shown := doc{"OnDemandAllocationStrategy": "prioritized", "SpotAllocationStrategy": lowestPrice}
	if byAttributes(c, policy.Doc("LaunchTemplate")) {
		shown["OnDemandAllocationStrategy"] = lowestPrice
	}
	if !given.Has("DistributionSegments") {
		shown["OnDemandBaseCapacity"], shown["OnDemandPercentageAboveBaseCapacity"] = 0, 100
	}
	if shown.With(given).Text("SpotAllocationStrategy") == lowestPrice {
		shown["SpotInstancePools"] = 2
	}
	return policy.With(doc{"InstancesDistribution": shown.With(given)})
}

// firstOverride stands for all of them: every simulated instance is launched from it.
func firstOverride(source doc) doc {
	if overrides := source.Doc(mixedPolicy, "LaunchTemplate").Docs("Overrides"); overrides != nil {
		return overrides[0]
	}
	return nil
}

// templateOf returns nil for a launch configuration.
func templateOf(source doc) doc {
	for _, spec := range []doc{firstOverride(source).Doc(specification), source.Doc(mixedPolicy, "LaunchTemplate", specification)} {
		if spec != nil {
			return spec
		}
	}
	return source.Doc("LaunchTemplate")
}

func resolve(c call, source doc) (Launch, *refusal) {
	if name := source.Text(configurationName); name != "" {
		config, found := configurations.Get(c.Tx, c.Region, name)
		return Launch{ImageID: config.Document.Text("ImageId"), InstanceType: config.Document.Text("InstanceType"), LaunchConfigurationName: name},
			checkConfigurationFound(found, name)
	}
	t, v, refused := findVersion(c, templateOf(source))
	data := v.Data.With(firstOverride(source))
	return Launch{
		ImageID: data.Text("ImageId"), InstanceType: cmp.Or(data.Text("InstanceType"), "m5.large"),
		TemplateID: t.ID, TemplateName: t.Name, TemplateVersion: v.Number, ImageOverridden: firstOverride(source).Has("ImageId"),
	}, cmp.Or(refused, checkTemplateData(data, source.Has(mixedPolicy)))
}

// checkTemplateData refuses what EC2 stores in a template, but a group cannot launch.
func checkTemplateData(data doc, mixed bool) *refusal {
	market := data.Doc("InstanceMarketOptions")
	return cmp.Or(
		query.InvalidIf(data.Text("ImageId") == "", badTemplate+"The request must contain the parameter ImageId"),
		query.InvalidIf(data.Has("NetworkInterface") && data.Count("SecurityGroupId", "SecurityGroup") > 0,
			badTemplate+"When a network interface is provided, the security groups must be a part of it."),
		query.InvalidIf(mixed && market.Text("MarketType") == "spot",
			"Incompatible launch template: a template that requests Spot Instances cannot be used with a mixed instances policy."),
		query.InvalidIf(market.Doc("SpotOptions").Text("SpotInstanceType") == "persistent",
			"Incompatible launch template: Auto Scaling only supports the one-time Spot instance type."),
	)
}

func (l Launch) usesParameter() bool { return strings.HasPrefix(l.ImageID, "resolve:ssm:") }
