package cloudwatch

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const AlarmType = "aws-native:cloudwatch:Alarm"

const (
	alarmName   = "alarmName"
	metricName  = "metricName"
	namespace   = "namespace"
	dimensions  = "dimensions"
	statistic   = "statistic"
	percentile  = "extendedStatistic"
	period      = "period"
	unit        = "unit"
	queries     = "metrics"
	metricStat  = "metricStat"
	expression  = "expression"
	returnData  = "returnData"
	operator    = "comparisonOperator"
	threshold   = "threshold"
	band        = "thresholdMetricId"
	periods     = "evaluationPeriods"
	datapoints  = "datapointsToAlarm"
	window      = "evaluationWindow"
	sliding     = "slidingWindow"
	wallClock   = "wallClockWindow"
	criteria    = "evaluationCriteria"
	promQL      = "promQlCriteria"
	interval    = "evaluationInterval"
	missingData = "treatMissingData"
	fewSamples  = "evaluateLowSampleCountPercentile"
	alarmTags   = "tags"
	groupType   = "aws-native:autoscaling:AutoScalingGroup"
	policyType  = "aws-native:autoscaling:ScalingPolicy"
)

var actionLists = []string{"alarmActions", "okActions", "insufficientDataActions"}

var alarm = &resource.Declaration{
	Type:         AlarmType,
	Help:         "Watches a metric, a formula or a PromQL query, and calls a scaling policy or tells a topic when its state changes.",
	IDHelp:       "The alarm's name.",
	NameProperty: alarmName,
	IsAlarm:      true,
	Properties: slices.Concat([]resource.Property{
		resource.String(alarmName, "The alarm's name. Give one to an alarm that `rollout.alarms` or a trigger names.").Is(resource.Fixed).Between(1, 255).
			Like("web-busy", "shop/5xx > 1%").Matching(`^[^\x00-\x1f\x7f]*$`, "text without control characters"),
		awsapi.Usually(resource.String("alarmDescription", "What it means, and what to do.").AtMost(1024), "").Is(resource.Carried),
	}, metricProperties(), thresholdProperties(), promQLProperties(), actionProperties(), []resource.Property{
		awsapi.TagsProperty().Needs("cloudwatch:TagResource"),
	}),
	Outputs:   []resource.Property{resource.String("arn", "The alarm's ARN.").At("alarmArn")},
	Rules:     []resource.Rule{checkSource, checkQueries, checkThreshold, checkPeriods, checkActions, warnOfIdleSettings, awsapi.CheckTags},
	SpecRules: []resource.SpecRule{checkAlarmName, checkPolicies, checkDimensions},
	Reaches:   actionMentions,
}

func required(p resource.Property) resource.Property { return p.Is(resource.Required) }

func choice[Enum interface {
	~string
	Values() []Enum
}](name, help string) resource.Property {
	var none Enum
	var words []string
	for _, value := range none.Values() {
		words = append(words, string(value))
	}
	return resource.String(name, help).OneOf(words...)
}

func seconds(name, help string) resource.Property {
	return resource.Int(name, help+" It is 10, 20, 30 or a multiple of 60.").AtLeast(10).Like(30, 60, 300)
}

// metricFields say which metric is meant, at the top of an alarm and in each of its queries.
func metricFields() []resource.Property {
	text := func(name, help string, longest float64, samples ...any) resource.Property {
		return resource.String(name, help).Between(1, longest).Like(samples...)
	}
	return []resource.Property{
		text(namespace, "The metric's namespace.", 255, "AWS/EC2", "Shop"),
		text(metricName, "The metric's name.", 255, "CPUUtilization", "Backlog"),
		resource.List(resource.Object(dimensions, "All of the metric's dimensions.",
			required(text("name", "The dimension's name.", 255, "AutoScalingGroupName", "QueueName").
				Matching(`^ *[!-9;-~][ -~]*$`, "printable ASCII that does not start with a colon")),
			required(text("value", "The dimension's value.", 1024, "web", "orders").Matching(`^ *[!-~][ -~]*$`, "printable ASCII")),
		)).AtMost(30).Is(resource.Unordered),
	}
}

func metricProperties() []resource.Property {
	inUnit := choice[types.StandardUnit](unit, "Counts only the values that were published in this unit.")
	metric := metricFields()
	metric[0], metric[1] = required(metric[0]), required(metric[1])
	query := resource.Object(queries, "Metrics and formulas, instead of one metric. The alarm watches the item that returns data.",
		required(resource.String("id", "The name that formulas use for this item.").AtMost(255).Like("errors", "requests", "ratio").
			Matching(`^[a-z]\w*$`, "a lower-case letter, and then letters, digits and underscores")),
		resource.String(expression, "A formula over other items, or a Metrics Insights query.").Between(1, 2048).Like("errors / requests"),
		resource.Object(metricStat, "A metric.",
			required(resource.Object("metric", "Which metric.", metric...)),
			required(seconds(period, "The seconds that one value covers.")),
			required(resource.String("stat", "How its values are combined, such as `Sum` or `p99`.").AtLeast(1).Like("Sum", "p99")),
			inUnit,
		),
		seconds(period, "The seconds that one value of a formula covers."),
		resource.Bool(returnData, "Whether the alarm watches this item.").Or(true),
		resource.String("label", "A name for people.").AtLeast(1).Like("Share of errors"),
		resource.String("accountId", "The account that has the metric.").Matching(`^\d{12}$`, "12 digits, in quotes").Like("123456789012"),
	).Obeying(oneOf(metricStat, expression))
	return append(metricFields(),
		choice[types.Statistic](statistic, "How the metric's values are combined."),
		resource.String(percentile, "A percentile or another extended statistic, such as `p99` or `tm90`, instead of `statistic`.").Like("p99", "TM(10%:90%)").
			Matching(`^(?i:(p|tm|tc|ts|wm)\d+(\.\d+)?|IQM|(PR|TC|TM|TS|WM)\([^():]*:[^():]*\))$`, "an extended statistic, such as p99 or tm90"),
		seconds(period, "The seconds that one value covers."),
		inUnit,
		resource.List(query).Between(1, 20).Is(resource.Unordered),
	)
}

func thresholdProperties() []resource.Property {
	return []resource.Property{
		choice[types.ComparisonOperator](operator, "How a value is compared with the threshold. Those with `Lower` or `Upper` are for a band."),
		resource.Number(threshold, "The value to compare with.").Like(0, -2.5, 70),
		resource.String(band, "The `id` of an `ANOMALY_DETECTION_BAND` in `metrics`, instead of a threshold.").Between(1, 255).Like("ratio"),
		resource.Int(periods, "How many periods are looked at.").AtLeast(1).Like(1, 3, 5),
		resource.Int(datapoints, "How many of those must breach the threshold. The default is all.").AtLeast(1).Like(1, 2),
		awsapi.Usually(resource.String(missingData, "What a period without data counts as. The default is `missing`.").
			OneOf("missing", "breaching", "notBreaching", "ignore"), "missing"),
		awsapi.Usually(resource.String(fewSamples, "Whether a percentile of too few values is judged. The default is `evaluate`.").OneOf("evaluate", "ignore"), "evaluate"),
		resource.Object(window, "How the periods are placed in time. The default is a sliding window.",
			resource.Object(sliding, "The periods end at each evaluation. Write `{}`."),
			resource.Object(wallClock, "The periods start on the minute, hour, day or week.",
				resource.String("timezone", "An IANA time zone, or an offset such as `+05:30`.").AtLeast(1).Like("Europe/Berlin", "+05:30").Or("UTC"),
			),
		).Obeying(oneOf(sliding, wallClock)).Via(resource.Codec{ToAPI: func(block any) any { return block }, FromAPI: func(block any) any {
			if !resource.AsValues(block).Has(wallClock) {
				return nil
			}
			return block
		}}),
		resource.Object("warmUpConfiguration", "A time after the alarm is made in which it has no state, and takes no action.",
			required(resource.Int("warmUpPeriodDurationInMinutes", "How long that lasts.").AtLeast(1).Like(5, 30)),
			resource.Bool("onlyStartEvaluatingAfterWarmUpPeriodEnds", "Whether it lasts even once there is enough data.").Or(false),
		),
	}
}

func promQLProperties() []resource.Property {
	return []resource.Property{
		resource.Object(criteria, "A query that says by itself what breaches, instead of a metric and a threshold.",
			required(resource.Object(promQL, "A PromQL query.",
				required(resource.String("query", "The query. Each series that it returns is breaching.").AtLeast(1).Like("up == 0", "max(backlog) > 100")),
				resource.Int("pendingPeriod", "The seconds for which a series must breach before the alarm fires.").AtLeast(0).Like(0, 300),
				resource.Int("recoveryPeriod", "The seconds for which it must not, before the alarm clears.").AtLeast(0).Like(0, 120),
			)).Alias("promQLCriteria"),
		),
		seconds(interval, "The seconds between two runs of the PromQL query."),
	}
}

// createOpsRole is what the first alarm with such an action takes.
var createOpsRole = resource.Permission{
	Actions: []string{"iam:CreateServiceLinkedRole"}, When: "for an action that opens an OpsItem or an incident",
	Context: map[string]string{"iam:AWSServiceName": "ssm.alarms.cloudwatch.amazonaws.com"},
}

// actionProperties are what a replacement takes over where the spec is silent.
func actionProperties() []resource.Property {
	actions := func(name, help string) resource.Property {
		return resource.List(resource.String(name, help+" Once set, this is the whole list.").AtMost(1024).
			Matching(`^arn:[^:]+:[^:]+:[^:]*:[^:]*:.+$`, "an ARN, such as a scaling policy's `arn`").
			Like("arn:aws:sns:eu-west-1:123456789012:pager", "arn:aws:lambda:eu-west-1:123456789012:function:triage"),
		).AtMost(5).Is(resource.Unordered | resource.Carried).Needing(createOpsRole)
	}
	keys := func(name, help string) resource.Property {
		return resource.List(resource.String(name, help).Between(1, 128).Like("team", "Name")).Between(1, 50).Is(resource.Unordered)
	}
	return []resource.Property{
		actions(actionLists[0], "The scaling policies, topics and functions to call when the alarm fires."),
		actions(actionLists[1], "What to call when it clears.").Alias("oKActions"),
		actions(actionLists[2], "What to call when it runs out of data."),
		awsapi.Usually(resource.Bool("actionsEnabled", "Whether actions are taken. Without it, an alarm that someone has silenced stays so."), true).Is(resource.Carried),
		resource.Object("actionConfiguration", "What notifications hold.",
			required(resource.Object("alarmTagsPropagation", "Puts the alarm's tags in them.",
				required(resource.Bool("enabled", "Whether it does.")),
				keys("includedTagKeys", "The only tags to put in."), keys("excludedTagKeys", "The tags to leave out."),
			).Obeying(resource.Exclusive("includedTagKeys", "excludedTagKeys"))),
		).Is(resource.Carried).Needs("cloudwatch:ListTagsForResource"),
	}
}

// actsOnInstance is true of the actions that stop, reboot, recover or terminate the instance that the metric is about.
func actsOnInstance(action string) bool {
	fields := strings.SplitN(action, ":", 4)
	return len(fields) == 4 && (fields[2] == "automate" || fields[2] == "swf")
}

// groupCalledBy gives the name of the Auto Scaling group whose policy an action is, or "".
func groupCalledBy(action string) string {
	_, path, _ := strings.Cut(action, ":autoScalingGroupName/")
	group, _, _ := strings.Cut(path, ":policyName/")
	return group
}

// actionMentions lets a scope see which groups an alarm would scale.
func actionMentions(v resource.Values) (found []resource.Mention) {
	for _, list := range actionLists {
		for _, action := range v.Strings(list) {
			if group := groupCalledBy(action); group != "" {
				found = append(found, resource.Mention{Property: list, Text: group, Type: groupType})
			}
			if actsOnInstance(action) {
				found = append(found, resource.Mention{Property: list, Text: action, Identity: resource.AnyInstance})
			}
		}
	}
	return found
}
