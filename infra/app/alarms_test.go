package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/infra/internal/fleetpolicy"
	"github.com/specdrop/specdrop/shared/handler/metrics"
)

func TestEveryDeadLetterQueueAndFunctionHasAnAlarmThatNotifiesTheTopic(t *testing.T) {
	own := func(name metrics.Name) string {
		return fmt.Sprint(metrics.Namespace, " ", name, " ", metrics.Dimension, " ${Table}")
	}
	want := []string{own(metrics.RevisionsFailed), own(metrics.WakeUpsFailed), own(metrics.SpecsSwept), own(metrics.FleetsDegraded), own(metrics.ScheduledCommandsFailed)}
	for _, function := range full.ofType("AWS::Lambda::Function") {
		want = append(want, "AWS/Lambda Errors FunctionName ${"+function+"}")
	}
	for _, queue := range full.ofType("AWS::SQS::Queue") {
		metric := "ApproximateNumberOfMessagesVisible"
		if !strings.HasSuffix(queue, "DeadLetters") {
			metric = "ApproximateAgeOfOldestMessage"
		}
		want = append(want, "AWS/SQS "+metric+" QueueName ${"+queue+".QueueName}")
	}
	var watched []string
	for _, name := range full.ofType("AWS::CloudWatch::Alarm") {
		alarm := full.Resources[name].Properties
		dimension := asObject(asList(alarm["Dimensions"])[0])
		watched = append(watched, fmt.Sprintf("%s %s %s %s", alarm["Namespace"], alarm["MetricName"], dimension["Name"], dimension["Value"]))
		equal[any](t, name+" notifies", []any{"${Alarms}"}, alarm["AlarmActions"])
		equal[any](t, name+" is out of specs' reach", []any{object{"Key": fleetpolicy.OwnAlarmTag, "Value": "true"}}, alarm["Tags"])
	}
	equal(t, "watched", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(watched)))
	equal(t, "CloudWatch may publish", 1, len(full.grants("AlarmsPolicy", "cloudwatch.amazonaws.com")))
}

func TestSilenceSetsOffOnlyTheSweepsAlarm(t *testing.T) {
	has(t, 1, "AWS::CloudWatch::Alarm", object{"TreatMissingData": "breaching"})
	has(t, 1, "AWS::CloudWatch::Alarm", object{
		"MetricName": "SpecsSwept", "Statistic": "SampleCount", "ComparisonOperator": "LessThanThreshold", "Threshold": 1,
		"Period": 300, "EvaluationPeriods": 9, "TreatMissingData": "breaching",
	})
}

func TestOneReportOfADegradedFleetHoldsItsAlarmPastAMissedSweep(t *testing.T) {
	const sweepSeconds = 15 * 60
	alarm := full.Resources["FleetsDegradedAlarm"].Properties
	equal[any](t, "the reports needed", 1.0, alarm["DatapointsToAlarm"])
	equal(t, "whether it looks back over two sweeps", true, alarm["Period"].(float64)*alarm["EvaluationPeriods"].(float64) > 2*sweepSeconds)
}

func TestDashboardShowsEveryAlarmAndMetric(t *testing.T) {
	body := fmt.Sprint(plain.Resources["Dashboard"].Properties["DashboardBody"])
	for _, alarm := range plain.ofType("AWS::CloudWatch::Alarm") {
		equal(t, alarm, true, strings.Contains(body, "${"+alarm+".Arn}"))
	}
	for _, name := range []metrics.Name{
		metrics.RevisionsReady, metrics.RevisionsFailed, metrics.UploadsInvalid, metrics.ApprovalsAsked, metrics.CommandsDone,
		metrics.CommandsRefused, metrics.CommandsFailed, metrics.DriftEvents, metrics.WakeUpsFailed, metrics.SpecsSwept,
		metrics.FleetsDegraded, metrics.ScheduledCommandsFailed,
	} {
		equal(t, string(name), true, strings.Contains(body, fmt.Sprint([]any{metrics.Namespace, name, metrics.Dimension, "${Table}"})))
	}
}
