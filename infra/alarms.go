package infra

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/infra/internal/fleetpolicy"
)

// metric has its fields in the order that a dashboard lists them.
type metric struct{ namespace, name, dimension, value string }

func (s *Specdrop) ownMetric(name string) metric {
	return metric{"Specdrop", name, "Installation", *s.table.TableName()}
}

func functionMetric(f function, name string) metric {
	return metric{"AWS/Lambda", name, "FunctionName", *f.FunctionName()}
}

func queueMetric(queue awssqs.IQueue, name string) metric {
	return metric{"AWS/SQS", name, "QueueName", *queue.QueueName()}
}

const (
	queueDepth = "ApproximateNumberOfMessagesVisible"
	queueAge   = "ApproximateAgeOfOldestMessage"
)

// alarm goes off when its statistic is above limit for some periods of five minutes, by default one.
type alarm struct {
	metric
	statistic      string
	limit, periods int
	description    string
}

func openToAlarms(topic awssns.Topic) {
	topic.AddToResourcePolicy(serviceMay("cloudwatch", "sns:Publish", *topic.TopicArn(), condition("StringEquals", "aws:SourceAccount", awscdk.Aws_ACCOUNT_ID())))
}

// addAlarms gives their ARNs.
func (s *Specdrop) addAlarms() (arns []string) {
	s.alarmTopic = newTopic(s.scope, "Alarms")
	openToAlarms(s.alarmTopic)
	var alarms []awscloudwatch.CfnAlarm
	for _, f := range s.functions {
		alarms = append(alarms, s.alarmOnFunction(s.scope, f)...)
	}
	alarms = append(alarms,
		// A wake-up may be sent with a delay of up to 900 s.
		s.newAlarm(s.scope, "QueueAge", alarm{
			metric: queueMetric(s.queue, queueAge), statistic: "Maximum", limit: 1200,
			description: "A wake-up has waited for 20 minutes. The worker is throttled, failing or behind.",
		}),
		// The worker reports these to SQS one by one, so Lambda counts no error.
		s.newAlarm(s.scope, "WakeUpsFailed", alarm{
			metric: s.ownMetric("WakeUpsFailed"), statistic: "Sum", periods: 3,
			description: "Wake-ups have been failing for 15 minutes. The worker's log names the spec.",
		}),
		s.newAlarm(s.scope, "RevisionsFailed", alarm{
			metric: s.ownMetric("RevisionsFailed"), statistic: "Sum",
			description: "A revision failed or was rolled back. Run specdrop status.",
		}),
		s.newAlarm(s.scope, "ScheduledCommandsFailed", alarm{
			metric: s.ownMetric("ScheduledCommandsFailed"), statistic: "Sum",
			description: "A scheduled command failed, so a fleet may be at the wrong size. The worker's log names the spec. Run specdrop history.",
		}),
		s.alarmOnDegradedFleets(),
		s.alarmOnMissingSweeps())
	for _, a := range alarms {
		arns = append(arns, *a.AttrArn())
	}
	return arns
}

func (s *Specdrop) alarmOnFunction(scope constructs.Construct, f function) []awscloudwatch.CfnAlarm {
	return []awscloudwatch.CfnAlarm{s.alarmOnDeadLetters(scope, f.deadLetters), s.newAlarm(scope, *f.Node().Id()+"Errors", alarm{
		metric: functionMetric(f, "Errors"), statistic: "Sum", description: "A specdrop function failed or timed out. Read its log.",
	})}
}

func (s *Specdrop) alarmOnDeadLetters(scope constructs.Construct, queue awssqs.IQueue) awscloudwatch.CfnAlarm {
	return s.newAlarm(scope, *queue.Node().Id(), alarm{
		metric: queueMetric(queue, queueDepth), statistic: "Maximum", description: "A specdrop dead-letter queue holds a message. Redrive or delete it.",
	})
}

// alarmOnDegradedFleets stays on while a fleet is degraded. Each sweep counts it again, so 35 minutes outlast one sweep that is missed.
func (s *Specdrop) alarmOnDegradedFleets() awscloudwatch.CfnAlarm {
	a := s.newAlarm(s.scope, "FleetsDegraded", alarm{
		metric: s.ownMetric("FleetsDegraded"), statistic: "Sum", periods: 7,
		description: "A fleet has been short of healthy instances for 10 minutes. The worker's log names it, and specdrop status gives the cause.",
	})
	a.SetDatapointsToAlarm(jsii.Number(1))
	return a
}

// alarmOnMissingSweeps counts samples, since a sweep of an empty bucket reports 0.
func (s *Specdrop) alarmOnMissingSweeps() awscloudwatch.CfnAlarm {
	a := s.newAlarm(s.scope, "SweepStopped", alarm{
		metric: s.ownMetric("SpecsSwept"), statistic: "SampleCount", limit: 1, periods: 9,
		description: "No sweep has ended for 45 minutes, so lost events and drift go unnoticed.",
	})
	a.SetComparisonOperator(jsii.String("LessThanThreshold"))
	a.SetTreatMissingData(jsii.String("breaching"))
	return a
}

func (s *Specdrop) newAlarm(scope constructs.Construct, id string, a alarm) awscloudwatch.CfnAlarm {
	return awscloudwatch.NewCfnAlarm(scope, jsii.String(id+"Alarm"), &awscloudwatch.CfnAlarmProps{
		AlarmDescription: &a.description, AlarmActions: &[]any{s.alarmTopic.TopicArn()},
		Namespace: &a.namespace, MetricName: &a.name,
		Dimensions: []any{&awscloudwatch.CfnAlarm_DimensionProperty{Name: &a.dimension, Value: &a.value}},
		Statistic:  &a.statistic, Period: jsii.Number(300), EvaluationPeriods: jsii.Number(cmp.Or(a.periods, 1)),
		ComparisonOperator: jsii.String("GreaterThanThreshold"), Threshold: jsii.Number(a.limit), TreatMissingData: jsii.String("notBreaching"),
		Tags: &[]*awscdk.CfnTag{{Key: jsii.String(fleetpolicy.OwnAlarmTag), Value: jsii.String("true")}},
	})
}
