package spot

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// groupRules check an Elastigroup's top-level properties against each other.
func groupRules() []resource.Rule {
	return append(groupAdvice(),
		needsAnImage,
		resource.Exclusive("imageId", "images"),
		imagesStandAlone,
		validLifetime,
		customFlowNeedsWeights,
		distinct("statefulInstanceId", memberActionsName),
		resource.Ascending(sizes.Min, sizes.Desired, sizes.Max),
		resource.Exclusive("spotPercentage", "ondemandCount"),
		resource.Exclusive("subnetIds", "availabilityZones"),
		subset("instanceTypesPreferredSpots", "instanceTypesSpots", func(instanceType string) string { return instanceType }),
		subset("preferredAvailabilityZones", "availabilityZones", func(entry string) string { return parsePlacement(entry).zone }),
		distinct("key", "tags"),
		distinct("deviceName", "ebsBlockDevices", "ephemeralBlockDevices"),
		distinct("deviceIndex", "networkInterfaces"),
		distinct("instanceType", "instanceTypesWeights"),
		onePlacementGroupPerZone,
		noEnvironmentTag,
		excludes("orientation", "equalAzDistribution", "preferredAvailabilityZones"),
		excludes("capacityUnit", "weight", "integrationEcs"),
		excludes("capacityUnit", "weight", "integrationKubernetes"),
		warnOfNoSpotInstances,
		warnOfUnusedWeights,
		warnOfUnreachableWait,
		warnOfUnusedRollSettings,
	)
}

func needsAnImage(v resource.Values) []resource.Problem {
	if !v.Has("imageId") && !isSet(v, "images") {
		return resource.Reject("imageId", "is required, unless images is set")
	}
	return nil
}

func imagesStandAlone(v resource.Values) []resource.Problem {
	for _, name := range slices.Concat(persistenceNames, schedulerNames) {
		if isSet(v, "images") && has(name)(v) {
			return resource.Reject("images", "cannot be used together with %s", name)
		}
	}
	return nil
}

func validLifetime(v resource.Values) []resource.Problem {
	if hours, known := v.Int("minimumInstanceLifetime"); known && !slices.Contains([]int{1, 3, 6, 12, 24}, hours) {
		return resource.Reject("minimumInstanceLifetime", "must be 1, 3, 6, 12 or 24")
	}
	return nil
}

func customFlowNeedsWeights(v resource.Values) []resource.Problem {
	if slices.ContainsFunc(v.Blocks("itfs"), is("weightStrategy", "custom")) && !isSet(v, "instanceTypesWeights") {
		return resource.Reject("itfs.0.weightStrategy", "is custom, which needs instanceTypesWeights")
	}
	return nil
}

func warnOfNoSpotInstances(v resource.Values) []resource.Problem {
	if v.Has("spotPercentage") || v.Has("ondemandCount") {
		return nil
	}
	return resource.Warn("spotPercentage", "is not set, nor is ondemandCount, so the group runs no spot instances")
}

func warnOfUnusedWeights(v resource.Values) []resource.Problem {
	if isSet(v, "instanceTypesWeights") && resource.IsKnown(v["capacityUnit"]) && v.Text("capacityUnit") != "weight" {
		return resource.Warn("instanceTypesWeights", "has no effect unless capacityUnit is weight")
	}
	return nil
}

func warnOfUnreachableWait(v resource.Values) []resource.Problem {
	wanted, _ := v.Number("waitForCapacity")
	if desired, known := v.Number(sizes.Desired); known && wanted > desired {
		return resource.Warn("waitForCapacity", "is more than %s, so the wait ends at the group's target", sizes.Desired)
	}
	return nil
}

func warnOfUnusedRollSettings(v resource.Values) []resource.Problem {
	var problems []resource.Problem
	for _, name := range []string{"gracePeriod", "healthCheckType", "strategy.action", "strategy.shouldDrainInstances", "strategy.onFailure"} {
		if value := valueAt(v, rollConfigPath+name); v.Has("integrationEcs") && value != nil && resource.IsKnown(value) {
			problems = append(problems, resource.Warn(rollConfigPath+name, "has no effect on an ECS cluster roll")...)
		}
	}
	return problems
}
