package autoscaling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const granularity = "1Minute"

var (
	metrics = strings.Fields(`GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances
		GroupStandbyInstances GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity
		GroupStandbyCapacity GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity
		WarmPoolPendingCapacity WarmPoolTerminatingCapacity WarmPoolTotalCapacity GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity`)
	processes = strings.Fields(`Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh
		ReplaceUnhealthy ScheduledActions`)
)

// toggle switches on or off the names that a request lists, or all known names if it lists none.
func toggle(set *[]string, on bool, in doc, member string, known []string) *refusal {
	*set = slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		if query.Selects(in.Texts(member), name) {
			return !on
		}
		return !slices.Contains(*set, name)
	})
	return in.OneOf(member, known...)
}

func enableMetrics(_ call, g *Group, in doc) (doc, *refusal) {
	return nil, cmp.Or(in.Require("Granularity"), in.OneOf("Granularity", granularity), toggle(&g.Metrics, true, in, "Metrics", metrics))
}

func disableMetrics(_ call, g *Group, in doc) (doc, *refusal) {
	return nil, toggle(&g.Metrics, false, in, "Metrics", metrics)
}

func suspendProcesses(_ call, g *Group, in doc) (doc, *refusal) {
	return nil, toggle(&g.Suspended, true, in, "ScalingProcesses", processes)
}

func resumeProcesses(_ call, g *Group, in doc) (doc, *refusal) {
	return nil, toggle(&g.Suspended, false, in, "ScalingProcesses", processes)
}
