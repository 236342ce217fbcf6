package autoscaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/specdrop/specdrop/shared/resource"
)

// policyOptions says which types of policy take each property, and whether they need it.
var policyOptions = []struct {
	name   string
	needed bool
	types  []string
}{
	{"adjustmentType", true, []string{simpleScaling, stepScaling}},
	{"scalingAdjustment", true, []string{simpleScaling}},
	{"stepAdjustments", true, []string{stepScaling}},
	{trackingConfiguration, true, []string{trackingScaling}},
	{predictiveConfiguration, true, []string{"PredictiveScaling"}},
	{"cooldown", false, []string{simpleScaling}},
	{"metricAggregationType", false, []string{stepScaling}},
	{"estimatedInstanceWarmup", false, []string{stepScaling, trackingScaling}},
}

const (
	simpleScaling   = "SimpleScaling"
	stepScaling     = "StepScaling"
	trackingScaling = "TargetTrackingScaling"
)

func checkPolicyType(v resource.Values) []resource.Problem {
	if !resource.IsKnown(v["policyType"]) {
		return nil
	}
	kind := cmp.Or(v.Text("policyType"), simpleScaling)
	var problems []resource.Problem
	for _, option := range policyOptions {
		switch taken := slices.Contains(option.types, kind); {
		case taken && option.needed && !v.Has(option.name):
			problems = append(problems, resource.Reject(option.name, "is required with policyType %s", kind)...)
		case !taken && v.Has(option.name):
			problems = append(problems, resource.Reject(option.name, "needs policyType %s", strings.Join(option.types, " or "))...)
		}
	}
	return problems
}

func checkMagnitude(v resource.Values) []resource.Problem {
	if v.Has("minAdjustmentMagnitude") && resource.IsKnown(v["adjustmentType"]) && v["adjustmentType"] != "PercentChangeInCapacity" {
		return resource.Reject("minAdjustmentMagnitude", "needs adjustmentType PercentChangeInCapacity")
	}
	return nil
}

func requestsNeedLabel(v resource.Values) []resource.Problem {
	if strings.HasPrefix(v.Text("predefinedMetricType"), "ALB") && !v.Has("resourceLabel") {
		return resource.Reject("resourceLabel", "is required with a count of requests")
	}
	return nil
}

func checkSteps(v resource.Values) []resource.Problem {
	const name = "stepAdjustments"
	steps := v.Blocks(name)
	if len(steps) == 0 || !resource.IsKnown(v[name]) {
		return nil
	}
	bound := func(step resource.Values, field string, side int) float64 {
		if n, ok := step.Number(field); ok {
			return n
		}
		return math.Inf(side)
	}
	slices.SortFunc(steps, func(a, b resource.Values) int { return cmp.Compare(bound(a, lowerBound, -1), bound(b, lowerBound, -1)) })
	first := bound(steps[0], lowerBound, -1)
	reached := first
	for _, step := range steps {
		low, high := bound(step, lowerBound, -1), bound(step, upperBound, 1)
		if low != reached || high <= low {
			return resource.Reject(name, "must each end above where they begin, with no gap or overlap between them")
		}
		reached = high
	}
	if first < 0 && steps[0].Has(lowerBound) || reached > 0 && steps[len(steps)-1].Has(upperBound) {
		return resource.Reject(name, "must leave the outermost bound open on each side of 0 that they cover")
	}
	return nil
}

func checkAdjustments(v resource.Values) []resource.Problem {
	const name = "scalingAdjustment"
	exact := v["adjustmentType"] == "ExactCapacity"
	for i, step := range v.Blocks("stepAdjustments") {
		if n, _ := step.Number(name); n < 0 && exact {
			return resource.Reject(fmt.Sprintf("stepAdjustments.%d.%s", i, name), "cannot be negative with ExactCapacity")
		}
	}
	switch n, set := v.Number(name); {
	case n < 0 && exact:
		return resource.Reject(name, "cannot be negative with ExactCapacity")
	case set && n == 0 && !exact && v.Text("adjustmentType") != "":
		return resource.Warn(name, "is 0, so the policy changes nothing")
	}
	return nil
}

func warnOfIncompleteForecast(v resource.Values) []resource.Problem {
	has := func(metric string) bool {
		return v.Has("predefined"+metric+"MetricSpecification") || v.Has("customized"+metric+"MetricSpecification")
	}
	if v.Has("predefinedMetricPairSpecification") || has("Load") && has("Scaling") {
		return nil
	}
	return resource.Warn("", "needs a metric pair, or both a load metric and a scaling metric, to make a forecast")
}

func warnOfBuffer(v resource.Values) []resource.Problem {
	const buffer, behaviour = "maxCapacityBuffer", "maxCapacityBreachBehavior"
	switch increases := v[behaviour] == "IncreaseMaxCapacity"; {
	case increases && !v.Has(buffer):
		return resource.Warn(buffer, "is needed with IncreaseMaxCapacity")
	case !increases && v.Has(buffer) && resource.IsKnown(v[behaviour]):
		return resource.Warn(buffer, "can only be used with %s IncreaseMaxCapacity", behaviour)
	}
	return nil
}

var tracked = sync.OnceValue(func() *resource.Declaration { return &resource.Declaration{Properties: targetTracking().Fields} })

// policiesClash is true of two that track one metric, and of two that both scale by a forecast.
func policiesClash(a, b resource.Values) bool {
	scalesAhead := func(v resource.Values) bool {
		return v.Block(predictiveConfiguration).Text("mode") == "ForecastAndScale"
	}
	metric := func(v resource.Values) resource.Values {
		return omitting(v.Block(trackingConfiguration), "targetValue", "disableScaleIn")
	}
	return scalesAhead(a) && scalesAhead(b) || len(metric(a)) > 0 && len(metric(b)) > 0 && tracked().Same(metric(a), metric(b))
}
