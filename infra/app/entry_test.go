package main

import (
	"slices"
	"testing"
)

func TestTriggerAndScheduleCanOnlyRecordAndWake(t *testing.T) {
	for function, more := range map[string][]string{
		"Trigger":  nil,
		"Schedule": {"Allow s3:ListBucket " + bucketARN + " map[Condition:map[StringLike:map[s3:prefix:specs/*]]]"},
	} {
		want := slices.Concat(more, []string{
			"Allow dynamodb:PutItem ${Table.Arn}", "Allow dynamodb:Query ${Table.Arn}", "Allow sns:Publish ${Results}",
			"Allow logs:CreateLogStream ${" + function + "Logs.Arn}", "Allow logs:PutLogEvents ${" + function + "Logs.Arn}",
			"Allow sqs:SendMessage ${Queue.Arn}", "Allow sqs:SendMessage ${" + function + "DeadLetters.Arn}",
		})
		equal(t, function, slices.Sorted(slices.Values(want)), full.Grants[function+"Role"])
		equal[any](t, "dead letters", object{"TargetArn": "${" + function + "DeadLetters.Arn}"}, full.Resources[function].Properties["DeadLetterConfig"])
	}
}

func TestOnlyTheEventsTopicIsOpenToThisAccountsAlarms(t *testing.T) {
	equal(t, "events", []string{
		"Allow sns:Publish ${Events} map[Condition:map[StringEquals:map[aws:SourceAccount:${AWS::AccountId}]] Principal:map[Service:cloudwatch.amazonaws.com]]",
	}, full.grants("EventsPolicy", "Allow"))
	equal(t, "commands and approvals", nil, slices.Concat(full.grants("CommandsPolicy", "Allow"), full.grants("ApprovalsPolicy", "Allow")))
}

func TestTriggerHearsEveryTopicInItsOwnRegion(t *testing.T) {
	has(t, 3+len(extraTopics), "AWS::SNS::Subscription", object{"Protocol": "lambda"})
	has(t, 3+len(extraTopics), "AWS::Lambda::Permission", object{"Principal": "sns.amazonaws.com"})
	has(t, 1, "AWS::SNS::Subscription", object{"TopicArn": extraTopics[1], "Region": "us-east-1"})
	for _, topic := range []string{"Commands", "Approvals", "Events"} {
		equal[any](t, topic, object{"deadLetterTargetArn": "${TriggerDeadLetters.Arn}"}, full.Resources[topic+"Subscription"].Properties["RedrivePolicy"])
	}
}

func TestSweepRunsEveryQuarterHourUnderARoleThatCanDoNothingElse(t *testing.T) {
	sweep := full.Resources["Sweep"].Properties
	equal[any](t, "when", "rate(15 minutes)", sweep["ScheduleExpression"])
	equal[any](t, "target", object{
		"Arn": "${Schedule.Arn}", "RoleArn": "${SchedulerRole.Arn}", "Input": `{"sweep": true}`, "DeadLetterConfig": object{"Arn": "${ScheduleDeadLetters.Arn}"},
	}, sweep["Target"])
	equal(t, "grants", []string{"Allow lambda:InvokeFunction ${Schedule.Arn}", "Allow sqs:SendMessage ${ScheduleDeadLetters.Arn}"}, full.Grants["SchedulerRole"])
}
