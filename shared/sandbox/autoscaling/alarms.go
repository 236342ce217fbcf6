package autoscaling

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/cloudwatch"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// This file has what passes between scaling policies and the CloudWatch alarms that call them.

// withAlarms adds to a simple or step policy's description the alarms that have it as an action.
func withAlarms(c call, policy doc) doc {
	if !policy.Has("AdjustmentType") {
		return policy
	}
	alarms := []any{}
	for _, a := range cloudwatch.Alarms(c.Tx, c.Region) {
		if slices.Contains(a.Actions(), policy.Text("PolicyARN")) {
			alarms = append(alarms, doc{"AlarmName": a.Name, "AlarmARN": a.ARN()})
		}
	}
	return policy.With(doc{"Alarms": alarms})
}

// releaseAlarms is for a group that is being deleted, which takes with it the alarms that call nothing but its policies.
func (g *Group) releaseAlarms(c call) {
	for _, policy := range byKey(g.Policies) {
		cloudwatch.DropAction(c.Tx, c.Region, policy.Text("PolicyARN"), true)
	}
}

// RunAlarmActions runs, once, the policies that the alarms of this name call when they fire. Their metric is just past the threshold.
func RunAlarmActions(tx *core.Tx, name string) {
	for _, a := range cloudwatch.Alarms(tx) {
		if a.Name != name || a.Settings["ActionsEnabled"] != true {
			continue
		}
		operator, _ := a.Settings["ComparisonOperator"].(string)
		breach := math.SmallestNonzeroFloat64
		if strings.HasPrefix(operator, "Less") {
			breach = -breach
		}
		for _, arn := range a.Actions("AlarmActions") {
			_, path, _ := strings.Cut(arn, ":autoScalingGroupName/")
			group, policyName, _ := strings.Cut(path, ":policyName/")
			edit(tx, a.Region, group, func(_ call, g *Group) {
				if policy := g.Policies[policyName]; policy.Text("PolicyARN") == arn && policy.Bool("Enabled") && !slices.Contains(g.Suspended, "AlarmNotification") {
					g.runPolicy(policy, breach)
				}
			})
		}
	}
}

// runPolicy takes the metric's distance from the alarm's threshold.
func (g *Group) runPolicy(policy doc, breach float64) {
	step := policy
	for _, candidate := range policy.Docs("StepAdjustments") {
		if bound(candidate, "MetricIntervalLowerBound", -1) < breach && breach < bound(candidate, "MetricIntervalUpperBound", 1) {
			step = candidate
		}
	}
	if !step.Has("ScalingAdjustment") {
		return
	}
	change := step.Int("ScalingAdjustment")
	switch policy.Text("AdjustmentType") {
	case "ExactCapacity":
		change -= g.Desired()
	case "PercentChangeInCapacity":
		least := max(policy.Int("MinAdjustmentMagnitude"), 1)
		if share := g.Desired() * change / 100; change > 0 {
			change = max(share, least)
		} else if change < 0 {
			change = min(share, -least)
		}
	}
	desired := min(max(g.Desired()+change, g.Document.Int("MinSize")), g.Document.Int("MaxSize"))
	g.Document = g.Document.With(doc{"DesiredCapacity": strconv.Itoa(desired)})
}
