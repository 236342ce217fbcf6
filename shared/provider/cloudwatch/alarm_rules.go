package cloudwatch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

func oneOf(names ...string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if !slices.ContainsFunc(names, v.Has) {
			return resource.Reject(names[0], "is required, or else %s", strings.Join(names[1:], " or "))
		}
		return resource.Exclusive(names...)(v)
	}
}

var ofOneMetric = []string{namespace, dimensions, statistic, percentile, period, unit}

// sources are the three things that an alarm can watch, with the properties that each needs and those that it cannot have.
var sources = map[string]struct{ needs, excludes []string }{
	metricName: {[]string{namespace, period, operator, periods}, []string{band, interval}},
	queries:    {[]string{operator, periods}, slices.Concat(ofOneMetric, []string{interval})},
	criteria:   {[]string{interval}, slices.Concat(ofOneMetric, []string{operator, threshold, band, periods, datapoints, window})},
}

func checkSource(v resource.Values) []resource.Problem {
	names := []string{metricName, queries, criteria}
	problems := oneOf(names...)(v)
	if problems != nil {
		return problems
	}
	source := names[slices.IndexFunc(names, v.Has)]
	for _, name := range sources[source].needs {
		if !v.Has(name) {
			problems = append(problems, resource.Reject(name, "is required with %s", source)...)
		}
	}
	for _, name := range sources[source].excludes {
		problems = append(problems, resource.Exclusive(source, name)(v)...)
	}
	if source == metricName {
		problems = append(problems, oneOf(statistic, percentile)(v)...)
	}
	return problems
}

func checkQueries(v resource.Values) []resource.Problem {
	const mostOfEach = 10
	all := v.Blocks(queries)
	ids, formulas, results := map[string]bool{}, 0, 0
	for i, q := range all {
		id, known := q.String("id")
		switch {
		case !known || !resource.IsKnown(q[returnData]):
			return nil
		case ids[id]:
			return resource.Reject(fmt.Sprint(queries, ".", i, ".id"), "repeats an earlier item's")
		case q[returnData] != false:
			results++
		}
		if ids[id] = true; q.Has(expression) {
			formulas++
		}
	}
	switch id, hasBand := v.String(band); {
	case len(all) == 0:
	case max(formulas, len(all)-formulas) > mostOfEach:
		return resource.Reject(queries, "can have at most %d metrics and %[1]d expressions", mostOfEach)
	case hasBand && !ids[id]:
		return resource.Reject(band, "must be the id of an item of %s", queries)
	case !v.Has(band) && results != 1:
		return resource.Reject(queries, "must have exactly one item that returns data: give the others %s: false", returnData)
	}
	return nil
}

func checkThreshold(v resource.Values) []resource.Problem {
	if !v.Has(operator) || v.Has(criteria) {
		return nil
	}
	chosen := v.Text(operator)
	switch forBand := strings.Contains(chosen, "Lower") || strings.Contains(chosen, "Upper"); {
	case forBand && !v.Has(band):
		return resource.Reject(operator, "compares with a band, which needs %s and %s", queries, band)
	case chosen != "" && !forBand && v.Has(band):
		return resource.Reject(operator, "must be one with Lower or Upper, to compare with the band of %s", band)
	}
	return slices.Concat(oneOf(threshold, band)(v), resource.Ascending(datapoints, periods)(v))
}

// periodsIn gives the periods that are known, by their paths.
func periodsIn(v resource.Values) map[string]int {
	found := map[string]int{}
	add := func(prefix string, block resource.Values, name string) {
		if length, known := block.Int(name); known {
			found[prefix+name] = length
		}
	}
	add("", v, period)
	add("", v, interval)
	for i, q := range v.Blocks(queries) {
		add(fmt.Sprint(queries, ".", i, "."), q, period)
		add(fmt.Sprint(queries, ".", i, ".", metricStat, "."), q.Block(metricStat), period)
	}
	return found
}

func checkPeriods(v resource.Values) []resource.Problem {
	const minute, hour, day, week = 60, 3600, 86400, 604800
	count, _ := v.Number(periods)
	found := periodsIn(v)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		length := found[path]
		switch span := count * float64(length); {
		case length%minute != 0 && !slices.Contains([]int{10, 20, 30}, length):
			return resource.Reject(path, "must be 10, 20, 30 or a multiple of 60")
		case span > week, span > day && length < hour:
			return resource.Reject(periods, "times the period must be at most a day, or a week for periods of an hour or more")
		case v.Block(window).Has(wallClock) && !slices.Contains([]int{minute, 5 * minute, hour, day, week}, length):
			return resource.Reject(path, "must be 60, 300, 3600, 86400 or 604800 with a %s", wallClock)
		}
	}
	return nil
}

func checkActions(v resource.Values) (problems []resource.Problem) {
	for _, list := range actionLists {
		actions := v.Strings(list)
		switch {
		case len(slices.Compact(slices.Sorted(slices.Values(actions)))) < len(actions):
			return resource.Reject(list, "has an action twice")
		case v.Has(band) && slices.ContainsFunc(actions, func(action string) bool { return groupCalledBy(action) != "" }):
			return resource.Reject(list, bandCannotScale)
		case slices.ContainsFunc(actions, actsOnInstance):
			problems = append(problems, resource.Warn(list, "has an EC2 action, which could reach any instance, so a deployed stack and a scope refuse it")...)
		}
	}
	return problems
}

const bandCannotScale = "cannot call a scaling policy, as the alarm compares with a band"

func warnOfIdleSettings(v resource.Values) []resource.Problem {
	length, known := v.Int(period)
	switch {
	case v.Text(fewSamples) == "ignore" && v.Has(statistic):
		return resource.Warn(fewSamples, "has no effect without a percentile")
	case v.Has(missingData) && v.Has(criteria):
		return resource.Warn(missingData, "has no effect on a PromQL alarm")
	case known && length < 60 && v.Text(namespace) == "AWS/EC2":
		return resource.Warn(period, "is shorter than the minute in which EC2 publishes a value, so the alarm will often lack data")
	}
	return nil
}

// checkAlarmName keeps a spec off the alarms that a target tracking policy makes and edits.
func checkAlarmName(a *resource.Declared) []resource.Problem {
	if strings.HasPrefix(a.Properties.Text(alarmName), "TargetTracking-") {
		return resource.Reject(alarmName, "must not start with TargetTracking-, as such alarms belong to their scaling policies")
	}
	return nil
}

// checkPolicies looks at the scaling policies of the spec that the alarm calls.
func checkPolicies(a *resource.Declared) (problems []resource.Problem) {
	for _, path := range slices.Sorted(maps.Keys(a.Links)) {
		list, _, _ := strings.Cut(path, ".")
		if policy := a.Links[path]; policy.Type == policyType && slices.Contains(actionLists, list) {
			problems = append(problems, checkPolicy(a, path, policy)...)
		}
	}
	return problems
}

func checkPolicy(a *resource.Declared, path string, policy *resource.Declared) []resource.Problem {
	switch kind := policy.Properties.Text("policyType"); {
	case kind == "TargetTrackingScaling" || kind == "PredictiveScaling":
		return resource.Reject(path, "names %q, a %s policy, which no alarm of yours can call: use a simple or step policy", policy.Key, kind)
	case a.Properties.Has(band):
		return resource.Reject(path, bandCannotScale)
	case strings.HasPrefix(path, actionLists[0]) && missesEveryStep(a.Properties.Text(operator), policy.Properties.Blocks("stepAdjustments")):
		return resource.Warn(path, "names %q, which has no step on the side of the threshold where this alarm fires: a step's bounds count from the threshold", policy.Key)
	}
	return nil
}

// missesEveryStep reports whether all steps lie below the threshold of an alarm that fires above it, or the other way round.
func missesEveryStep(comparison string, steps []resource.Values) bool {
	farBound, side := "metricIntervalUpperBound", 1.0
	if strings.HasPrefix(comparison, "Less") {
		farBound, side = "metricIntervalLowerBound", -1
	}
	return comparison != "" && len(steps) > 0 && !slices.ContainsFunc(steps, func(step resource.Values) bool {
		reach, bounded := step.Number(farBound)
		return !bounded || reach*side > 0
	})
}

// checkDimensions finds the dimensions that match no metric, or will stop doing so.
func checkDimensions(a *resource.Declared) []resource.Problem {
	problems := checkDimensionsOf(a, "", a.Properties)
	for i, q := range a.Properties.Blocks(queries) {
		problems = append(problems, checkDimensionsOf(a, fmt.Sprint(queries, ".", i, ".", metricStat, ".metric."), q.Block(metricStat).Block("metric"))...)
	}
	return problems
}

func checkDimensionsOf(a *resource.Declared, prefix string, metric resource.Values) []resource.Problem {
	for i, dimension := range metric.Blocks(dimensions) {
		path, value := fmt.Sprint(prefix, dimensions, ".", i, ".value"), dimension.Text("value")
		switch name := dimension.Text("name"); {
		case name == "TargetGroup" && strings.HasPrefix(value, "arn:"):
			return resource.Warn(path, "is a whole ARN, which matches no metric: use its end, from targetgroup/ on, as the output targetGroupFullName gives it")
		case name == "AutoScalingGroupName" && value != "":
			if j := slices.IndexFunc(a.Spec, func(g *resource.Declared) bool {
				return g.Type == groupType && g.Properties.Text("autoScalingGroupName") == value
			}); j >= 0 && a.Links[path] == nil {
				return resource.Warn(path, "would not follow a replacement or a blue/green copy of the group: use ${%s.id}", a.Spec[j].Key)
			}
		}
	}
	return nil
}
