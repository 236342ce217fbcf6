package autoscaling

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/cloudwatch"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	maxPolicies = 50
	maxSteps    = 20
	tracking    = "TargetTrackingConfiguration"
	predictive  = "PredictiveScalingConfiguration"
)

// policyTypes holds the members that each type needs, and those that it may have besides.
var policyTypes = map[string]struct{ needs, allows []string }{
	"SimpleScaling":         {[]string{"AdjustmentType", "ScalingAdjustment"}, []string{"Cooldown", "MinAdjustmentMagnitude", "MinAdjustmentStep"}},
	"StepScaling":           {[]string{"AdjustmentType", "StepAdjustments"}, []string{"EstimatedInstanceWarmup", "MetricAggregationType", "MinAdjustmentMagnitude", "MinAdjustmentStep"}},
	"TargetTrackingScaling": {[]string{tracking}, []string{"EstimatedInstanceWarmup"}},
	"PredictiveScaling":     {[]string{predictive}, nil},
}

// putPolicy replaces the whole policy, and keeps only its ARN.
func putPolicy(c call, g *Group, in doc) (doc, *refusal) {
	policy := doc{"PolicyType": "SimpleScaling", "Enabled": "true"}.With(in.WithoutEmpty())
	if policy.Text("PolicyType") != "SimpleScaling" {
		delete(policy, "Cooldown") // Terraform's provider sends one with every type.
	}
	if refused := cmp.Or(checkPolicy(policy), g.checkTrackedOnce(policy), g.checkLabels(policy)); refused != nil {
		return nil, refused
	}
	policy = g.storePolicy(c, policy)
	return policy.Only("PolicyARN", "Alarms"), checkLimit(len(g.Policies), maxPolicies, "scaling policies for a group")
}

func (g *Group) storePolicy(c call, policy doc) doc {
	name := policy.Text("PolicyName")
	policy[groupName] = g.Name
	policy["PolicyARN"] = cmp.Or(g.Policies[name].Text("PolicyARN"), newARN(c, "scalingPolicy", "autoScalingGroupName/"+g.Name+":policyName/"+name))
	switch {
	case policy.Has("StepAdjustments"):
		policy = doc{"MetricAggregationType": "Average"}.With(policy)
	case policy.Has(tracking):
		policy[tracking] = doc{"DisableScaleIn": "false"}.With(policy.Doc(tracking))
		policy["Alarms"] = g.trackingAlarms(policy.Doc(tracking))
	case policy.Has(predictive):
		policy[predictive] = doc{"Mode": "ForecastOnly", "MaxCapacityBreachBehavior": "HonorMaxCapacity"}.With(policy.Doc(predictive))
	}
	g.Policies[name] = policy
	return policy
}

func (g *Group) trackingAlarms(config doc) []any {
	var alarms []any
	for _, side := range []string{"High", "Low"} {
		if side == "High" || !config.Bool("DisableScaleIn") {
			name := fmt.Sprintf("TargetTracking-%s-Alarm%s-%s", g.Name, side, g.nextUUID())
			alarms = append(alarms, doc{"AlarmName": name, "AlarmARN": fmt.Sprintf("arn:aws:cloudwatch:%s:%s:alarm:%s", g.Region, query.Account, name)})
		}
	}
	return alarms
}

func checkPolicy(policy doc) *refusal {
	kind := policy.Text("PolicyType")
	members, known := policyTypes[kind]
	foreign := policy.Without(slices.Concat(members.needs, members.allows, []string{"PolicyName", "PolicyType", "Enabled"})...)
	return cmp.Or(
		checkName(policy, "PolicyName"),
		query.InvalidIf(!known, "The policy type %q is not valid", kind),
		policy.Require(members.needs...),
		query.InvalidIf(len(foreign) > 0, "%s is not supported for a %s policy", strings.Join(slices.Sorted(maps.Keys(foreign)), ", "), kind),
		policy.OneOf("AdjustmentType", "ChangeInCapacity", "ExactCapacity", "PercentChangeInCapacity"),
		policy.OneOf("MetricAggregationType", "Minimum", "Maximum", "Average"),
		checkCounts(policy, "Cooldown", "EstimatedInstanceWarmup"),
		query.InvalidIf(policy.Has("MinAdjustmentMagnitude") && policy.Text("AdjustmentType") != "PercentChangeInCapacity",
			"MinAdjustmentMagnitude is not supported by the specified adjustment type"),
		query.Each(append(policy.Docs("StepAdjustments"), policy), func(step doc) *refusal {
			return query.InvalidIf(step.Int("ScalingAdjustment") < 0 && policy.Text("AdjustmentType") == "ExactCapacity", "An exact capacity cannot be negative")
		}),
		checkSteps(policy.Docs("StepAdjustments")),
		checkTracking(policy.Doc(tracking)),
		checkPredictive(policy.Doc(predictive)),
	)
}

func bound(step doc, name string, sign int) float64 {
	if n, err := strconv.ParseFloat(step.Text(name), 64); err == nil {
		return n
	}
	return math.Inf(sign)
}

func checkSteps(steps []doc) *refusal {
	if steps == nil {
		return nil
	}
	lower := func(step doc) float64 { return bound(step, "MetricIntervalLowerBound", -1) }
	upper := func(step doc) float64 { return bound(step, "MetricIntervalUpperBound", 1) }
	slices.SortFunc(steps, func(a, b doc) int { return cmp.Compare(lower(a), lower(b)) })
	first := lower(steps[0])
	reached := first
	return cmp.Or(
		checkLimit(len(steps), maxSteps, "step adjustments for a policy"),
		query.Each(steps, func(step doc) *refusal {
			adjoins := lower(step) == reached
			reached = upper(step)
			return cmp.Or(
				step.Require("ScalingAdjustment"),
				query.InvalidIf(step.Count("MetricIntervalLowerBound", "MetricIntervalUpperBound") == 0, "Both lower and upper bounds of a StepAdjustment cannot be left unspecified"),
				query.InvalidIf(lower(step) >= upper(step), "LowerBound must be less than the UpperBound for a StepAdjustment"),
				query.InvalidIf(!adjoins, "StepAdjustment intervals cannot overlap or have gaps between them"),
			)
		}),
		query.InvalidIf(first < 0 && !math.IsInf(first, -1), "There must be a StepAdjustment with an unspecified lower bound when one has a negative lower bound"),
		query.InvalidIf(upper(steps[len(steps)-1]) > 0 && !math.IsInf(upper(steps[len(steps)-1]), 1),
			"There must be a StepAdjustment with an unspecified upper bound when one has a positive upper bound"),
	)
}

var trackedMetrics = []string{"PredefinedMetricSpecification", "CustomizedMetricSpecification"}

func checkTracking(config doc) *refusal {
	if config == nil {
		return nil
	}
	metric := config.Doc("PredefinedMetricSpecification")
	return cmp.Or(
		config.Require("TargetValue"),
		query.InvalidIf(config.Count(trackedMetrics...) != 1, "A target tracking policy needs either a predefined or a customized metric"),
		metric.OneOf("PredefinedMetricType",
			"ASGAverageCPUUtilization", "ASGAverageCPUUtilizationHighResolution", "ASGAverageNetworkIn", "ASGAverageNetworkOut", "ALBRequestCountPerTarget"),
		query.InvalidIf(metric.Text("PredefinedMetricType") == "ALBRequestCountPerTarget" && !metric.Has("ResourceLabel"), "ALBRequestCountPerTarget needs a ResourceLabel"),
	)
}

func (g *Group) checkTrackedOnce(policy doc) *refusal {
	metric := policy.Doc(tracking).Only(trackedMetrics...)
	rivals := keep(g.Policies, func(name string, other doc) bool {
		return name != policy.Text("PolicyName") && other.Has(tracking) && reflect.DeepEqual(other.Doc(tracking).Only(trackedMetrics...), metric)
	})
	return query.InvalidIf(len(rivals) > 0, "Only one TargetTrackingScaling policy for a given metric specification is allowed.")
}

// checkLabels refuses a count of the requests to a target group that is not attached.
func (g *Group) checkLabels(policy doc) *refusal {
	metrics := []doc{policy.Doc(tracking, "PredefinedMetricSpecification")}
	for _, forecast := range policy.Doc(predictive).Docs("MetricSpecifications") {
		metrics = append(metrics,
			forecast.Doc("PredefinedMetricPairSpecification"), forecast.Doc("PredefinedLoadMetricSpecification"), forecast.Doc("PredefinedScalingMetricSpecification"))
	}
	return query.Each(metrics, func(metric doc) *refusal {
		_, target, labelled := strings.Cut(metric.Text("ResourceLabel"), "/targetgroup/")
		attached := slices.ContainsFunc(g.Attachments, func(a Attachment) bool { return strings.HasSuffix(a.Identifier, ":targetgroup/"+target) })
		return query.InvalidIf(labelled && !attached, "Target group not attached to the Auto Scaling group")
	})
}

func checkPredictive(config doc) *refusal {
	if config == nil {
		return nil
	}
	return cmp.Or(
		query.InvalidIf(len(config.Docs("MetricSpecifications")) != 1, "A predictive scaling policy needs exactly one metric specification"),
		config.OneOf("Mode", "ForecastAndScale", "ForecastOnly"),
		config.OneOf("MaxCapacityBreachBehavior", "HonorMaxCapacity", "IncreaseMaxCapacity"),
		config.Between("MaxCapacityBuffer", 0, 100),
		config.Between("SchedulingBufferTime", 0, 3600),
	)
}

func describePolicies(c call, in doc) (doc, *refusal) {
	names := in.Texts("PolicyNames")
	return listParts(c, in, "ScalingPolicies", func(g *Group) map[string]doc {
		chosen := keep(g.Policies, func(name string, policy doc) bool {
			return (query.Selects(names, name) || slices.Contains(names, policy.Text("PolicyARN"))) && query.Selects(in.Texts("PolicyTypes"), policy.Text("PolicyType"))
		})
		for name, policy := range chosen {
			chosen[name] = withAlarms(c, policy)
		}
		return chosen
	})
}

// deletePolicy also takes an ARN, which names the group.
func deletePolicy(c call, in doc) (doc, *refusal) {
	name := in.Text("PolicyName")
	if _, path, isARN := strings.Cut(name, ":autoScalingGroupName/"); isARN {
		in[groupName], name, _ = strings.Cut(path, ":policyName/")
	}
	return removing(func(c call, g *Group, _ doc) (doc, *refusal) {
		cloudwatch.DropAction(c.Tx, c.Region, g.Policies[name].Text("PolicyARN"), false)
		return nil, deletePart(g, g.Policies, "Policy", name)
	})(c, in)
}
