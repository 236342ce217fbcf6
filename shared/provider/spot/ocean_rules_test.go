package spot_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

func TestOceanClusterChecks(t *testing.T) {
	cluster, _ := oceanDeclarations()
	disk := func(entries string) string { return "blockDeviceMappings: [{deviceName: a, ebs: {" + entries + "}}]" }
	task := func(entries string) string { return "scheduledTasks: [{tasks: [{" + entries + "}]}]" }
	closed := func(windows string) string {
		return "scheduledTasks: [{shutdownHours: {timeWindows: [" + windows + "]}}]"
	}
	const (
		growing  = "dynamicVolumeSize: {baseSize: 50, resource: CPU, sizePerResourceUnit: 5}"
		nightly  = `cronExpression: "0 2 * * *"`
		rolling  = "taskType: clusterRoll, parameters: {parametersClusterRoll: {batchSizePercentage: 20}}, "
		overlaps = "scheduledTasks.0.shutdownHours.timeWindows.1 overlaps an earlier window"
	)
	checkCases(t, cluster, oceanClusterWith, [][2]string{
		{"", ""},
		{"controllerId: null", "controllerId is required"},
		{"subnetIds: []", "subnetIds must have at least 1"},
		{"minSize: 5", "desiredCapacity must not be less than minSize"},
		{"whitelists: [a], blacklists: [b]", "blacklists cannot be used together with whitelists"},
		{"blacklists: [b], filters: {minVcpu: 2}", "filters cannot be used together with blacklists"},
		{"filters: {minVcpu: 4, maxVcpu: 2}", "filters.maxVcpu must not be less than minVcpu"},
		{"filters: {architectures: [amd64]}", "filters.architectures.0 must be one of"},
		{"healthCheckUnhealthyDurationBeforeReplacement: 90", "healthCheckUnhealthyDurationBeforeReplacement must be a multiple of 60"},
		{"primaryIpv6: true", "primaryIpv6 needs associateIpv6Address"},
		{"primaryIpv6: true, associateIpv6Address: true", ""},
		{"tags: [{key: a}, {key: a}]", "tags.1.key is the same as tags.0.key"},
		{"loadBalancers: [{type: TARGET_GROUP, name: web}]", "loadBalancers.0.type is TARGET_GROUP, which needs arn"},
		{disk("volumeType: gp2, throughput: 200"), "blockDeviceMappings.0.ebs.throughput needs volumeType gp3"},
		{disk(growing), "blockDeviceMappings.0.ebs.volumeType is required"},
		{disk("volumeType: gp3, volumeSize: 50, " + growing), "blockDeviceMappings.0.ebs.dynamicVolumeSize cannot be used together with volumeSize"},
		{task(rolling + nightly), ""},
		{task("taskType: clusterRoll, " + nightly), "warning: scheduledTasks.0.tasks.0.taskType is clusterRoll, for which Spot's API reference requires parameters"},
		{task("taskType: clusterRoll, parameters: {amiAutoUpdate: {patch: true}}, " + nightly), "warning: scheduledTasks.0.tasks.0.taskType is clusterRoll, for which"},
		{task("taskType: amiAutoUpdate, parameters: {}, " + nightly), "warning: scheduledTasks.0.tasks.0.taskType is amiAutoUpdate, for which"},
		{task("taskType: amiAutoUpdate, parameters: {amiAutoUpdate: {patch: true}}"), ""},
		{task(rolling), "scheduledTasks.0.tasks.0.taskType is clusterRoll, which needs cronExpression"},
		{task(rolling + `cronExpression: "@daily"`), "scheduledTasks.0.tasks.0.cronExpression must be Unix cron"},
		{task("taskType: amiAutoUpdate, " + nightly), "scheduledTasks.0.tasks.0.taskType is amiAutoUpdate, which needs parameters"},
		{task("taskType: amiAutoUpdate, parameters: {amiAutoUpdate: {patch: false}}, " + nightly), "scheduledTasks.0.tasks.0.parameters.amiAutoUpdate needs patch or"},
		{"scheduledTasks: [{optimizationWindows: {isEnabled: true}}]", "scheduledTasks.0.optimizationWindows.windows is required"},
		{closed(`"Fri:20:00-Mon:06:00", "Mon:06:00-Mon:07:00"`), ""},
		{closed(`"Fri:20:00-Mon:06:00", "Sun:10:00-Sun:11:00"`), overlaps},
		{closed(`"Sun:10:00-Sun:11:00", "Fri:20:00-Mon:06:00"`), overlaps},
		{closed(`"Fri:20:00-Mon:06:00", weekend`), "scheduledTasks.0.shutdownHours.timeWindows.1 must be a weekly window"},
		{"updatePolicy: {shouldRoll: true}", "updatePolicy.rollConfig is required"},
		{"updatePolicy: {rollConfig: {batchSizePercentage: 5, launchSpecIds: [batch]}}", "updatePolicy.rollConfig.launchSpecIds.0 must be a launch spec's id"},
		{"updatePolicy: {shouldRoll: true, conditionedRoll: true, rollConfig: {batchSizePercentage: 5}}", ""},
		{"updatePolicy: {shouldRoll: true, conditionedRoll: false, rollConfig: {batchSizePercentage: 5}}", "warning: updatePolicy.conditionedRoll has no effect"},
	})
}

func TestOceanLaunchSpecChecks(t *testing.T) {
	_, launchSpec := oceanDeclarations()
	checkCases(t, launchSpec, func(entries string) resource.Values { return oceanLaunchSpecWith("o-1", entries) }, [][2]string{
		{"", ""},
		{"oceanId: prod", "oceanId must be a cluster's id"},
		{"imageId: a, images: [{imageId: b}]", "images cannot be used together with imageId"},
		{"instanceTypes: [a], instanceTypesFilters: {minVcpu: 2}", "instanceTypesFilters cannot be used together with instanceTypes"},
		{"rootVolumeSize: 50, blockDeviceMappings: [{deviceName: a}]", "blockDeviceMappings cannot be used together with rootVolumeSize"},
		{"blockDeviceMappings: [{deviceName: a, ebs: {}, virtualName: b}]", "blockDeviceMappings.0.virtualName cannot be used together with ebs"},
		{"instanceTypes: [a], preferredSpotTypes: [b]", "preferredSpotTypes.0 must also be in instanceTypes"},
		{"instanceTypes: [a], preferredOdTypes: [b]", "preferredOdTypes.0 must also be in instanceTypes"},
		{"labels: [{key: a}, {key: a}]", "labels.1.key is the same as labels.0.key"},
		{"labels: [{key: kubernetes.io/arch}]", "labels.0.key must be a label of your own"},
		{"taints: [{key: a, effect: Never}]", "taints.0.effect must be one of"},
		{"resourceLimits: [{minInstanceCount: 2, maxInstanceCount: 1}]", "resourceLimits.0.maxInstanceCount must not be less"},
		{"elasticIpPools: [{}, {}]", "elasticIpPools must have at most 1"},
		{`schedulingTasks: [{taskType: manualHeadroomUpdate, cronExpression: "0 2 * * *"}]`, "schedulingTasks.0.taskType is manualHeadroomUpdate, which needs taskHeadrooms"},
	})
}

func TestOceanValuesThatAreNotKnownYetPassTheChecks(t *testing.T) {
	cluster, launchSpec := oceanDeclarations()
	unknown := resource.Unknown{}
	equal(t, "a cluster's problems", cluster.Check(oceanClusterWith("primaryIpv6: true").With(resource.Values{
		"associateIpv6Address": unknown,
		"scheduledTasks":       []any{map[string]any{"shutdownHours": map[string]any{"timeWindows": []any{unknown, unknown}}}},
	})), nil)
	equal(t, "a launch spec's problems", launchSpec.Check(resource.Values{"oceanId": unknown}), nil)
}
