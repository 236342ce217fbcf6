package autoscaling_test

import (
	"slices"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/tests/harness"
)

// moto has no instance refresh, no notifications and no way to disable metrics,
// and does not read back the tags that a template gets after it is created.
func TestKindsWorkAgainstMoto(t *testing.T) {
	const image = "ami-12c6146b"
	a := connect(t, harness.StartMoto(t).Config())
	forecast := func(mode string) string {
		return "predictiveScalingConfiguration: {mode: " + mode + `, schedulingBufferTime: 300,
			metricSpecifications: [{targetValue: 40, predefinedMetricPairSpecification: {predefinedMetricType: ASGCPUUtilization}}]}`
	}
	var made []*object
	for _, c := range []struct {
		kind       string
		properties resource.Values
		edit       string
	}{
		{templates, templateOf("web", image), `{versionDescription: second, launchTemplateData: {imageId: ` + image + `, instanceType: t3.large}}`},
		{configurations, values("{launchConfigurationName: old, instanceType: t3.small, userData: ZWNobyBoaQo=, imageId: " + image + "}"), ""},
		{groups, web("{minSize: 1, tags: [{key: a, value: b, propagateAtLaunch: true}]}"), `{minSize: 2, healthCheckGracePeriod: 30,
			launchTemplate: {launchTemplateName: web, version: $Latest}, tags: [{key: c, value: d, propagateAtLaunch: false}],
			metricsCollection: [{granularity: 1Minute, metrics: [GroupMinSize]}]}`},
		{hooks, inWeb("{lifecycleHookName: a, lifecycleTransition: '" + launching + "'}"), "{heartbeatTimeout: 60, defaultResult: CONTINUE}"},
		{policies, inWeb("{policyName: up, adjustmentType: ChangeInCapacity, scalingAdjustment: 1}"), "{scalingAdjustment: 2, cooldown: 30}"},
		{policies, inWeb(`{policyName: cpu, policyType: TargetTrackingScaling,
			targetTrackingConfiguration: {targetValue: 40, predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}}}`), "{estimatedInstanceWarmup: 30}"},
		{policies, inWeb(`{policyName: steps, policyType: StepScaling, adjustmentType: ChangeInCapacity, metricAggregationType: Average,
			stepAdjustments: [{metricIntervalLowerBound: 0, scalingAdjustment: 1}]}`), `{stepAdjustments: [
			{metricIntervalLowerBound: 0, metricIntervalUpperBound: 10, scalingAdjustment: 1}, {metricIntervalLowerBound: 10, scalingAdjustment: 3}]}`},
		{policies, inWeb("{policyName: ahead, policyType: PredictiveScaling, " + forecast("ForecastOnly") + "}"), "{" + forecast("ForecastAndScale") + "}"},
		{groups, web(mixed("{instanceType: m5.large, weightedCapacity: '2'}", "autoScalingGroupName: mixed")),
			mixed("{instanceType: m5.large, weightedCapacity: '2'}, {instanceType: m5.xlarge, weightedCapacity: '4'}", "maxSize: 12")},
		{actions, inWeb("{scheduledActionName: night, recurrence: 0 20 * * *, minSize: 1, maxSize: 2, desiredCapacity: 1}"), "{maxSize: 3}"},
		{pools, inWeb("{minSize: 1}"), "{poolState: Running, maxGroupPreparedCapacity: 4}"},
	} {
		o := a.create(c.kind, c.properties)
		equal(t, c.kind+": drift after create", o.drift(), nil)
		if c.edit != "" {
			o.update(c.properties.With(values(c.edit)))
			equal(t, c.kind+": drift after update", o.drift(), nil)
		}
		made = append(made, o)
	}
	equal(t, "the group's version", made[2].live().Properties.Block("launchTemplate").Text("version"), "2")
	for _, o := range slices.Backward(made) {
		o.delete()
		equal(t, o.kind.Declaration().Type+": found after delete", len(o.find()), 0)
		o.delete()
	}
}
