package spot

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	rollConfigPath = "updatePolicy.rollConfig."
	// mostUserData is EC2's limit, in bytes before they are encoded.
	mostUserData = 16 << 10
)

var (
	persistenceNames = []string{"persistRootDevice", "persistBlockDevices", "persistPrivateIp"}
	schedulerNames   = []string{"integrationEcs", "integrationKubernetes", "integrationNomad", "integrationDockerSwarm"}
)

// groupAdvice warns of what Spot's guides rule out, or say has no effect.
func groupAdvice() []resource.Rule {
	const oneOfTwo = "is set together with %s, and Spot's API reference allows only one of the two"
	equalZones := is("orientation", "equalAzDistribution")
	rules := []resource.Rule{
		advise("onDemandTypes", fmt.Sprintf(oneOfTwo, "instanceTypesOndemand"), has("instanceTypesOndemand")),
		advise("resourceRequirements", fmt.Sprintf(oneOfTwo, "instanceTypesSpots"), has("instanceTypesSpots")),
		advise("privateIps", "has no effect without persistPrivateIp", lacks("persistPrivateIp")),
		advise("blockDevicesMode", "has no effect without persistBlockDevices", is("blockDevicesMode", "reattach"), lacks("persistBlockDevices")),
		advise(memberActionsName, "needs a stateful group", lacks(persistenceNames...)),
		advise("revertToSpot.performAt", "can only be always, unless the group is stateful or its orientation is availabilityOriented",
			is("revertToSpot.performAt", "never", "timeWindow"), lacks(persistenceNames...),
			is("orientation", "", "balanced", "costOriented", "equalAzDistribution", "cheapest")),
		advise("utilizeReservedInstances", "is not supported when orientation is equalAzDistribution", equalZones),
		advise("integrationNomad.autoscaleIsEnabled", "is not supported when capacityUnit is weight", is("capacityUnit", "weight")),
		advise("updatePolicy.shouldRoll", "recycles members that keep their root volume, so a new image reaches only new members", has("persistRootDevice")),
		advise(rollConfigPath+"strategy.action", "restarts instances, which gives them no new image or other launch setting",
			is(rollConfigPath+"strategy.action", "RESTART_SERVER"), has("updatePolicy.shouldRoll")),
		advise(rollConfigPath+"strategy.onFailure.shouldDecrementTargetCapacity", "makes a failed roll lower the group's target"),
		advise(rollConfigPath+"strategy.batchMinHealthyPercentage", "is sent as 1, the least that an ECS cluster roll takes",
			has("integrationEcs"), below(rollConfigPath+"strategy.batchMinHealthyPercentage", 1)),
		warnOfNowhereToRun, warnOfMisplacedTasks, warnOfPinnedSize, warnOfPublicAddresses, warnOfLargeUserData, warnOfBareShutdownScript,
	}
	for _, scheduler := range schedulerNames {
		rules = append(rules, advise(scheduler+".autoscaleIsEnabled", "is not supported when orientation is equalAzDistribution", equalZones))
	}
	for _, name := range []string{"healthCheckType", rollConfigPath + "healthCheckType"} {
		for _, check := range [][]string{
			{"ELB", "elasticLoadBalancers"}, {"TARGET_GROUP", "targetGroupArns", "itfs"},
			{"ECS_CLUSTER_INSTANCE", "integrationEcs"}, {"K8S_NODE", "integrationKubernetes"}, {"NOMAD_NODE", "integrationNomad"},
		} {
			rules = append(rules, advise(name, "is "+check[0]+", which has nothing to ask without "+check[1], is(name, check[0]), lacks(check[1:]...)))
		}
	}
	return rules
}

func warnOfNowhereToRun(v resource.Values) []resource.Problem {
	switch {
	case lacks("subnetIds", "availabilityZones")(v):
		return resource.Warn("subnetIds", "is not set, nor is availabilityZones, and Spot needs one of them")
	case lacks("instanceTypesOndemand", "onDemandTypes")(v):
		return resource.Warn("instanceTypesOndemand", "is not set, nor is onDemandTypes, and Spot needs one of them")
	case lacks("instanceTypesSpots", "resourceRequirements")(v) && has("spotPercentage", "ondemandCount")(v) && !below("spotPercentage", 1)(v):
		return resource.Warn("instanceTypesSpots", "is not set, nor is resourceRequirements, so no spot instance can be launched")
	}
	return nil
}

func warnOfMisplacedTasks(v resource.Values) []resource.Problem {
	var problems []resource.Problem
	for i, task := range v.Blocks("scheduledTasks") {
		path := fmt.Sprintf("scheduledTasks.%d.taskType", i)
		switch taskType := task.Text("taskType"); {
		case taskType == "" || taskType == "backup_ami":
		case strings.HasPrefix(taskType, "stateful") && lacks(persistenceNames...)(v):
			problems = append(problems, resource.Warn(path, "is only for a stateful group")...)
		case !strings.HasPrefix(taskType, "stateful") && has(persistenceNames...)(v):
			problems = append(problems, resource.Warn(path, "is not for a stateful group, which takes statefulUpdateCapacity and statefulRecycle")...)
		case taskType == clusterRoll && lacks("integrationEcs")(v):
			problems = append(problems, resource.Warn(path, "needs integrationEcs")...)
		}
	}
	return problems
}

// warnOfPinnedSize passes over a group whose tasks may move its bounds.
func warnOfPinnedSize(v resource.Values) []resource.Problem {
	low, hasLow := v.Number(sizes.Min)
	high, hasHigh := v.Number(sizes.Max)
	if hasLow && hasHigh && low == high && isSet(v, "scalingTargetPolicies") && !isSet(v, "scheduledTasks") {
		return resource.Warn("scalingTargetPolicies", "cannot scale the group, as %s equals %s", sizes.Min, sizes.Max)
	}
	return nil
}

func warnOfPublicAddresses(v resource.Values) []resource.Problem {
	interfaces := v.Blocks("networkInterfaces")
	i := slices.IndexFunc(interfaces, has("associatePublicIpAddress"))
	if i < 0 {
		return nil
	}
	if index, _ := interfaces[i].Int("deviceIndex"); len(interfaces) > 1 || index > 0 || withoutBlanks(interfaces[i]).Has("networkInterfaceId") {
		return resource.Warn(fmt.Sprintf("networkInterfaces.%d.associatePublicIpAddress", i), "works only on a lone, new interface with deviceIndex 0")
	}
	return nil
}

// scriptIn is what an instance gets, or nil if that is not known yet.
func scriptIn(v resource.Values, name string) []byte {
	content, _ := base64.StdEncoding.DecodeString(encodeScript(v.Text(name))) // It has just been encoded.
	return content
}

func warnOfLargeUserData(v resource.Values) []resource.Problem {
	if len(scriptIn(v, "userData")) > mostUserData {
		return resource.Warn("userData", "is more than the 16 KiB that EC2 takes")
	}
	return nil
}

func warnOfBareShutdownScript(v resource.Values) []resource.Problem {
	script, product := string(scriptIn(v, "shutdownScript")), v.Text("product")
	if script != "" && !strings.HasPrefix(script, "#!") && product != "" && !strings.HasPrefix(product, "Windows") {
		return resource.Warn("shutdownScript", "must start with #! and an interpreter for Spot's agent to run it")
	}
	return nil
}
