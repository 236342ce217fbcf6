package spot

import (
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// emrCondition compares a metric with a threshold.
func emrCondition() []resource.Property {
	return append(picked(policyMetric(), "metricName", "namespace", "unit", "period", "evaluationPeriods"),
		anyCase(resource.String("statistic", "How the samples of a period are combined.").OneOf("average", "sum", "sampleCount", "maximum", "minimum")),
		resource.Number("threshold", "The value that the metric is compared with.").Is(resource.Required),
		resource.String("operator", "How the metric is compared with the threshold.").OneOf("gt", "gte", "lt", "lte"),
	)
}

func emrPolicies(role string) []resource.Property {
	action, actionIsComplete := scalingAction(resource.String("actionType", "How the capacity changes."))
	fields := slices.Concat(picked(policyMetric(), "policyName"), emrCondition(), within("action", action...), []resource.Property{
		count("cooldown", "Seconds to wait after scaling."),
		resource.Map(resource.String("dimensions", "The metric's dimensions, by name.")).Via(emrDimensions),
	})
	policies := func(name, verb, otherWay string) resource.Property {
		help := "Policies that " + verb + " " + role + " nodes when a metric passes a threshold."
		return set(resource.Object(role+name, help, fields...).Obeying(actionIsComplete,
			ignoringBlanks(advise("adjustment", "needs an actionType to take effect", lacks("actionType"))),
			advise("actionType", "is "+otherWay+", which Spot's API reference does not allow in a policy that should "+verb+" nodes", is("actionType", otherWay)),
		)).Is(resource.Carried)
	}
	return []resource.Property{
		policies("ScalingUpPolicies", "add", "setMaxTarget").At("up"), policies("ScalingDownPolicies", "remove", "setMinTarget").At("down"),
	}
}

// emrDimensions is for a map that the API holds as a list of names and values.
var emrDimensions = resource.Codec{
	ToAPI: on(func(byName map[string]any) any {
		dimensions := []any{}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			dimensions = append(dimensions, map[string]any{"name": name, "value": byName[name]})
		}
		return dimensions
	}),
	FromAPI: on(func(dimensions []any) any {
		byName := map[string]any{}
		for _, item := range dimensions {
			dimension := resource.AsValues(item)
			byName[dimension.Text("name")] = dimension.Text("value")
		}
		return byName
	}),
}

func emrTerminationPolicies() resource.Property {
	statement := emrCondition()
	for name, value := range map[string]any{"statistic": "sum", "unit": "count", "period": 300, "evaluationPeriods": 1, "operator": "gte"} {
		field := resource.Field(statement, name)
		*field = field.Or(value)
	}
	resource.Field(statement, "namespace").Enum = []string{"AWS/ElasticMapReduce"}
	return set(resource.Object("terminationPolicies", "Policies that terminate the cluster.",
		set(resource.Object("statements", "The policy's conditions.", statement...)).AtLeast(1).Is(resource.Required),
	))
}

func emrTasks() resource.Property {
	types := needs{"setCapacity": {"desiredCapacity", "minCapacity", "maxCapacity"}}
	return set(resource.Object("scheduledTasks", "What Spot itself does at set times.",
		requiredText("taskType", "What the task does.").OneOf(types.values()...),
		requiredText("instanceGroupType", "The group that it acts on.").OneOf("task"),
		requiredText("cron", "When it runs, as Unix cron in UTC.").At("cronExpression").Like("20 6 * * 1-5", "0 */4 * * *"),
		resource.Bool("isEnabled", "Whether the task runs.").Or(true),
		count("desiredCapacity", "The new target.").At("targetCapacity"),
		count("minCapacity", "The new lower bound."),
		count("maxCapacity", "The new upper bound."),
	).Obeying(
		types.by("taskType"),
		parses("cron", `Unix cron with five fields, such as "30 6 * * 1-5"`, isCron),
		resource.Ascending("minCapacity", "desiredCapacity", "maxCapacity"),
	))
}
