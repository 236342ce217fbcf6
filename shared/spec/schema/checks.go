package schema

import (
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

func checks() *node {
	anyNumber := new(resource.Number("", ""))
	check := block(map[string]*node{
		"metric":     metric().described("The CloudWatch metric to judge."),
		"per":        metric().described("What to divide the metric's total by, such as the number of requests."),
		"max":        number(anyNumber, "number").described("The highest value that passes."),
		"min":        number(anyNumber, "number").described("The lowest value that passes."),
		"minSamples": number(anyNumber, "number").described("How much of per, or how many samples, a verdict needs. The default is 100 with per, and 1 without."),
		"function":   anyText().described("The name of a Lambda function that answers pass, fail or again."),
		"when":       orComputed(&node{Enum: []string{string(resource.AfterRoll), string(resource.BeforeRoll)}}).described("When the function is called. The default is after the roll."),
	})
	return namedEntries(check).described("Metrics and functions that a roll has to pass, by name.")
}

func metric() *node {
	return needing(block(map[string]*node{
		"namespace":  anyText().described("Such as AWS/ApplicationELB."),
		"name":       anyText().described("Such as RequestCount."),
		"stat":       orComputed(&node{Enum: spec.Statistics()}, matching(`^p[0-9.]+$`)).described("The statistic, or a percentile such as p99. With per, the default is Sum."),
		"dimensions": namedEntries(anyText()).described("All of the metric's dimensions. A value may come from a resource."),
	}), "namespace", "name")
}

// namedEntries is mapOf for a map that may be computed.
func namedEntries(entry *node) *node {
	n := block(nil)
	n.AdditionalProperties = entry
	return n
}
