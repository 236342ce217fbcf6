package spot

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// emrStrategyRule says what one strategy makes of the other properties.
type emrStrategyRule struct{ required, refused, unused []string }

func emrRules() []resource.Rule {
	names := func(properties ...[]resource.Property) (found []string) {
		for _, p := range slices.Concat(properties...) {
			found = append(found, p.Name)
		}
		return found
	}
	ownCluster := []string{"availabilityZones", "masterInstanceTypes", "masterLifecycle", "coreInstanceTypes", "coreLifecycle", emrCoreSizes.Desired}
	onlyNew := append(names(emrCluster()), "releaseLabel")
	ownNodes := names(emrMasterGroup(), emrScalableGroup("core", emrCoreSizes, emrOptimized("core")), emrPolicies("core"))
	strategies := map[string]emrStrategyRule{
		"new":   {required: slices.Concat(ownCluster, []string{"releaseLabel"}), refused: []string{"clusterId"}},
		"clone": {required: slices.Concat(ownCluster, []string{"clusterId"}), refused: onlyNew},
		"wrap": {
			required: []string{"clusterId"},
			// masterTarget is sent whatever the strategy, so a spec made from a live scaler has it.
			refused: slices.Concat(onlyNew, []string{"retries"}, slices.DeleteFunc(ownNodes, func(name string) bool { return name == "masterTarget" })),
			unused:  append(names(emrLaunchSettings()), "provisioningTimeout"),
		},
	}
	return []resource.Rule{
		func(v resource.Values) []resource.Problem { return strategies[v.Text("strategy")].check(v) },
		resource.Ascending(emrTaskSizes.Min, emrTaskSizes.Desired, emrTaskSizes.Max),
		resource.Ascending(emrCoreSizes.Min, emrCoreSizes.Desired, emrCoreSizes.Max),
		distinct("key", "tags"),
		distinct("instanceType", "instanceWeights"),
		warnOfIdleEMRSettings,
		advise("retries", "has no effect unless provisioningTimeout.timeoutAction is terminateAndRetry",
			atLeast("retries", 1), is("provisioningTimeout.timeoutAction", "", "terminate"), is("strategy", "new", "clone")),
		advise("masterLifecycle", "must be ON_DEMAND for a cluster with several master nodes", is("masterLifecycle", "SPOT"), atLeast("masterTarget", 2)),
		advise(emrCoreSizes.Desired, "is 0, and EMR ends a cluster whose core group has no instance", below(emrCoreSizes.Desired, 1)),
	}
}

func (rule emrStrategyRule) check(v resource.Values) []resource.Problem {
	var problems []resource.Problem
	strategy := v.Text("strategy")
	for _, name := range rule.required {
		if !isSet(v, name) {
			problems = append(problems, resource.Reject(name, "is required when strategy is %s", strategy)...)
		}
	}
	for _, name := range rule.refused {
		problems = append(problems, excludes("strategy", strategy, name)(v)...)
	}
	for _, name := range rule.unused {
		if isSet(v, name) {
			problems = append(problems, resource.Warn(name, "has no effect when strategy is %s", strategy)...)
		}
	}
	return problems
}

func warnOfIdleEMRSettings(v resource.Values) []resource.Problem {
	var problems []resource.Problem
	if v.Has("visibleToAllUsers") {
		problems = resource.Warn("visibleToAllUsers", "is deprecated, and is not sent")
	}
	if v.Has("repoUpgradeOnBoot") && !v.Has("customAmiId") {
		problems = append(problems, resource.Warn("repoUpgradeOnBoot", "has no effect without customAmiId")...)
	}
	return problems
}
