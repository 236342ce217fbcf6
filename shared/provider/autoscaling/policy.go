package autoscaling

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

var policy = &resource.Declaration{
	Type:           "aws-native:autoscaling:ScalingPolicy",
	Help:           "Scales a group by a metric: simply, in steps, towards a target or by a forecast.",
	IDHelp:         "The policy's name, within the group that `autoScalingGroupName` names.",
	NameProperty:   "policyName",
	ParentProperty: groupName,
	Properties: []resource.Property{
		parentGroup(),
		nameText("policyName", "The policy's name.", "cpu", "scale out").Is(resource.Fixed),
		resource.String("policyType", "How it scales.").OneOf(simpleScaling, stepScaling, trackingScaling, "PredictiveScaling").Or(simpleScaling),
		resource.String("adjustmentType", "What an adjustment means.").OneOf("ChangeInCapacity", "ExactCapacity", "PercentChangeInCapacity"),
		resource.Int("scalingAdjustment", "By how much simple scaling scales."),
		resource.Int("minAdjustmentMagnitude", "The smallest change that `PercentChangeInCapacity` makes.").AtLeast(1),
		count("cooldown", "The seconds that simple scaling waits before it scales again. The default is the group's."),
		count("estimatedInstanceWarmup", "The seconds before a new instance's metrics count. The default is the group's."),
		resource.String("metricAggregationType", "How step scaling combines the metric's values. The default is `Average`.").OneOf("Minimum", "Maximum", "Average"),
		set(resource.Object("stepAdjustments", "By how much to scale, for each distance of the metric from the alarm's threshold.",
			resource.Number(lowerBound, "Where the step begins. The default is no limit."),
			resource.Number(upperBound, "Where the step ends. The default is no limit."),
			required(resource.Int("scalingAdjustment", "By how much to scale.")),
		).Obeying(anyOf(lowerBound, upperBound))).Between(1, 20),
		resets(resource.Bool(enabled, "Whether the policy acts. Without it, a policy that someone has disabled stays so."), true),
		targetTracking(),
		predictiveScaling(),
	},
	Outputs: []resource.Property{
		resource.String("arn", "The policy's ARN, for an alarm's actions.").At("policyArn"),
		resource.Bool(enabled, "False if the policy is disabled."),
	},
	Rules:     []resource.Rule{checkPolicyType, checkMagnitude, checkSteps, checkAdjustments},
	SpecRules: []resource.SpecRule{checkRivalPolicies, warnOfSuspension(processAlarms)},
	Clashes:   policiesClash,
}

const (
	enabled                 = "enabled"
	trackingConfiguration   = "targetTrackingConfiguration"
	predictiveConfiguration = "predictiveScalingConfiguration"
	lowerBound              = "metricIntervalLowerBound"
	upperBound              = "metricIntervalUpperBound"
)

func targetValue() resource.Property {
	return required(resource.Number("targetValue", "The value to keep the metric at.")).Like(40, 62.5)
}

func targetTracking() resource.Property {
	const predefined, customized = "predefinedMetricSpecification", "customizedMetricSpecification"
	period := resource.Int("period", "The seconds that one value covers.").AtLeast(1).Like(10, 30, 60)
	return resource.Object(trackingConfiguration, "Keeps a metric at a target. The policy makes its own alarms.",
		targetValue(),
		resource.Bool("disableScaleIn", "Whether the policy only ever adds capacity.").Or(false),
		predefinedMetric(predefined, "One of Auto Scaling's own metrics.", choice[types.MetricType]),
		resource.Object(customized, "Any CloudWatch metric, or a formula over several.",
			metricName(), namespace(), dimensions(), unit(), period,
			choice[types.MetricStatistic]("statistic", "How the metric's values are combined."),
			metricQueries("metrics", period),
		).Obeying(oneOf("metricName", "metrics"), needs("metricName", "namespace"), needs("metricName", "statistic")),
	).Obeying(oneOf(predefined, customized))
}

func predictiveScaling() resource.Property {
	customized := func(name, help string) resource.Property {
		return resource.Object(name, help, required(metricQueries("metricDataQueries"))).Needs("cloudwatch:GetMetricData")
	}
	return resource.Object(predictiveConfiguration, "Scales ahead of a forecast.",
		required(resource.List(resource.Object("metricSpecifications", "The metrics to forecast by, as a list of one.",
			targetValue(),
			predefinedMetric("predefinedMetricPairSpecification", "A load metric and a scaling metric that go together.", choice[types.PredefinedMetricPairType]),
			predefinedMetric("predefinedLoadMetricSpecification", "The load to forecast.", choice[types.PredefinedLoadMetricType]),
			predefinedMetric("predefinedScalingMetricSpecification", "The metric that has the target.", choice[types.PredefinedScalingMetricType]),
			customized("customizedLoadMetricSpecification", "The load to forecast, from any metrics."),
			customized("customizedScalingMetricSpecification", "The metric that has the target, from any metrics."),
			customized("customizedCapacityMetricSpecification", "The group's capacity, from any metrics."),
		).Obeying(warnOfIncompleteForecast)).Between(1, 1)),
		choice[types.PredictiveScalingMode]("mode", "Whether the forecast is acted on. The default is `ForecastOnly`."),
		resource.Int("schedulingBufferTime", "How many seconds early instances launch.").Between(0, 3600),
		choice[types.PredictiveScalingMaxCapacityBreachBehavior]("maxCapacityBreachBehavior", "Whether a forecast may raise the group's `maxSize`."),
		resource.Int("maxCapacityBuffer", "How far above the forecast `IncreaseMaxCapacity` goes, as a percentage.").Between(0, 100),
	).Obeying(warnOfBuffer)
}

func predefinedMetric(name, help string, metricType func(name, help string) resource.Property) resource.Property {
	return resource.Object(name, help,
		required(metricType("predefinedMetricType", "The metric.")),
		text("resourceLabel", "The load balancer and target group, for a count of requests.", "app/shop/778d41231b141a0f/targetgroup/web/943f017f100becff"),
	).Obeying(requestsNeedLabel)
}

// metricQueries takes the fields that only target tracking has, in a query and in its statistic.
func metricQueries(name string, more ...resource.Property) resource.Property {
	return set(resource.Object(name, "The metrics and formulas, of which one gives the result.", append([]resource.Property{
		required(text("id", "The name that formulas use for this item.", "backlog", "workers", "ratio")),
		text("expression", "A formula over other items.", "backlog / workers"),
		text("label", "A name for people.", "Backlog per worker"),
		resource.Bool("returnData", "Whether this item is the result."),
		resource.Object("metricStat", "A metric.", append([]resource.Property{
			required(resource.Object("metric", "Which metric.", required(metricName()), required(namespace()), dimensions())),
			required(text("stat", "How its values are combined.", "Sum", "Average")),
			unit(),
		}, more...)...),
	}, more...)...).Obeying(oneOf("metricStat", "expression"))).AtLeast(1)
}

func metricName() resource.Property {
	return text("metricName", "The metric's name.", "Backlog", "CPUUtilization")
}
func namespace() resource.Property {
	return text("namespace", "The metric's namespace.", "Shop", "AWS/EC2")
}
func unit() resource.Property { return text("unit", "The metric's unit.", "Count", "Percent") }

func dimensions() resource.Property {
	return set(resource.Object("dimensions", "The metric's dimensions.",
		required(text("name", "The dimension's name.", "QueueName", "Stage")),
		required(text("value", "The dimension's value.", "orders", "live")),
	))
}

var policyCalls = partCalls{
	declaration: policy,
	list: func(ctx context.Context, r regional, group string) ([]resource.Live, error) {
		described, err := r.describePolicies(ctx, group)
		for i, p := range described {
			described[i].MinAdjustmentMagnitude = cmp.Or(p.MinAdjustmentMagnitude, p.MinAdjustmentStep) //nolint:staticcheck // Old policies have only this.
		}
		return decodeAll(policy, described, err)
	},
	put:    putPolicy,
	remove: func(r regional) writer { return writerOf(r.DeletePolicy) },
}

func (r regional) describePolicies(ctx context.Context, group string) ([]types.ScalingPolicy, error) {
	input := &sdk.DescribePoliciesInput{AutoScalingGroupName: &group}
	return collect(ctx, r.DescribePolicies, input, &input.NextToken,
		func(page *sdk.DescribePoliciesOutput) ([]types.ScalingPolicy, *string) {
			return page.ScalingPolicies, page.NextToken
		})
}

// putPolicy always says whether the policy is enabled, as a put that does not enables it.
func putPolicy(ctx context.Context, r regional, doc resource.Document, u resource.Update) (resource.Values, error) {
	if doc[enabled] == nil {
		wasEnabled, known := u.Live.Outputs.Bool(enabled)
		doc[enabled] = wasEnabled || !known || changes(u, enabled)
	}
	out, err := ask(ctx, r.PutScalingPolicy, doc)
	if err != nil {
		return nil, err
	}
	return resource.Values{"arn": cmp.Or(aws.ToString(out.PolicyARN), u.Live.Outputs.Text("arn")), enabled: doc[enabled]}, nil
}
