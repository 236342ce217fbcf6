package cloudwatch_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

const besideTheAlarm = `
resources:
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties: {autoScalingGroupName: web, minSize: 1, maxSize: 4, vpcZoneIdentifier: [subnet-1], launchTemplate: {launchTemplateName: web, version: 1}}
  out:
    type: aws-native:autoscaling:ScalingPolicy
    properties: {autoScalingGroupName: web, policyType: StepScaling, adjustmentType: ChangeInCapacity,
      stepAdjustments: [{metricIntervalLowerBound: 0, scalingAdjustment: 1}]}
  tracking:
    type: aws-native:autoscaling:ScalingPolicy
    properties: {autoScalingGroupName: web, policyType: TargetTrackingScaling,
      targetTrackingConfiguration: {targetValue: 50, predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}}}
  alarm: `

// findingsFor gives the errors, or else the warnings, for an edit of the alarm onCPU.
func findingsFor(t *testing.T, edit string) (found []string) {
	t.Helper()
	declared := expect.Must(json.Marshal(resource.Values{"type": cloudwatch.AlarmType, "properties": busy(edit)}))
	s, err := spec.Read(spec.Input{Spec: spec.Source{Text: append([]byte(besideTheAlarm), declared...)}, Catalog: provider.Simulated(&http.Client{}).Catalog()})
	if faults, invalid := errors.AsType[spec.Errors](err); invalid {
		for _, fault := range faults {
			found = append(found, "error: "+fault.Message)
		}
		return found
	}
	expect.NoError(t, err)
	for _, warning := range s.Warnings {
		found = append(found, "warning: "+warning.Message)
	}
	return found
}

func TestAlarmThatWouldFailOrDoNothingIsFoundOffline(t *testing.T) {
	const callsOut = `, alarmActions: ["${out.arn}"]`
	for _, c := range []struct{ edit, severity, words string }{
		{"metricName: null", "error", "or else metrics or evaluationCriteria"},
		{"period: null", "error", "is required with metricName"},
		{"extendedStatistic: p99", "error", "together with statistic"},
		{"statistic: null, extendedStatistic: median", "error", "such as p99"},
		{"threshold: null", "error", "or else thresholdMetricId"},
		{"period: 45", "error", "a multiple of 60"},
		{"evaluationPeriods: 1441", "error", "at most a day"},
		{"datapointsToAlarm: 4", "error", "less than datapointsToAlarm"},
		{"period: 120, evaluationWindow: {wallClockWindow: {}}", "error", "with a wallClockWindow"},
		{"comparisonOperator: LessThanLowerThreshold", "error", "compares with a band"},
		{"alarmActions: [scale-out]", "error", "must be an ARN"},
		{"okActions: ['" + pager + "', '" + pager + "']", "error", "an action twice"},
		{"alarmName: TargetTracking-web-AlarmHigh", "error", "belong to their scaling policies"},
		{"tags: [{key: 'aws:own', value: x}]", "error", "AWS keeps for itself"},
		{onFormula + ", unit: Count", "error", "together with metrics"},
		{strings.Replace(onFormula, "returnData: false, ", "", 1), "error", "exactly one item that returns data"},
		{strings.Replace(onFormula, "id: rate", "id: errors", 1), "error", "repeats an earlier item"},
		{strings.Replace(onBand, "MetricId: usual", "MetricId: other", 1), "error", "the id of an item"},
		{onBand + callsOut, "error", "cannot call a scaling policy"},
		{onPromQL + ", unit: Count", "error", "together with evaluationCriteria"},
		{`alarmActions: ["${tracking.arn}"]`, "error", "use a simple or step policy"},

		{"comparisonOperator: LessThanThreshold" + callsOut, "warning", "no step on the side"},
		{"alarmActions: ['arn:aws:automate:eu-west-1:ec2:terminate']", "warning", "could reach any instance"},
		{"period: 10", "warning", "will often lack data"},
		{"evaluateLowSampleCountPercentile: ignore", "warning", "without a percentile"},
		{onPromQL + ", treatMissingData: ignore", "warning", "no effect on a PromQL alarm"},
		{"dimensions: [{name: AutoScalingGroupName, value: web}]", "warning", "use ${fleet.id}"},
		{"dimensions: [{name: TargetGroup, value: 'arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/1'}]", "warning", "targetGroupFullName"},
	} {
		if found := findingsFor(t, c.edit); !slices.ContainsFunc(found, func(f string) bool { return strings.HasPrefix(f, c.severity) && strings.Contains(f, c.words) }) {
			t.Errorf("%s gave %q, want an %s about %q", c.edit, found, c.severity, c.words)
		}
	}
}

func TestSoundAlarmsAndCloudFormationsSpellingsPassInSilence(t *testing.T) {
	for _, edit := range []string{
		onFormula, onBand, onPromQL, "period: '300', threshold: '70', statistic: average", "evaluationWindow: {slidingWindow: {}}",
		`alarmActions: ["${out.arn}"], dimensions: [{name: AutoScalingGroupName, value: "${fleet.id}"}]`, "period: 3600, evaluationPeriods: 168",
	} {
		expect.Same(t, edit, nil, findingsFor(t, edit))
	}
}
