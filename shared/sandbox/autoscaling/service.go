// Package autoscaling simulates EC2 Auto Scaling.
//
// A group is stored as it was at its last write. Loading it replays what has
// happened since, so anything else that the replay consults must call Settle
// before it changes.
package autoscaling

import (
	"cmp"
	"fmt"
	"math"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

type (
	doc     = query.Doc
	call    = query.Call
	refusal = query.Error
)

const (
	groupName = "AutoScalingGroupName"
	unbounded = math.MaxInt32
)

// Service calls catchUp first in each transaction, so that other services can make the changes that are due.
func Service(catchUp func(*core.Tx)) core.Service {
	return &query.API{
		Service: "autoscaling", Version: "2011-01-01", Namespace: "http://autoscaling.amazonaws.com/doc/2011-01-01/",
		ItemNames: map[string]string{"Reference": "item"},
		Prepare:   func(tx *core.Tx, _ bool) { catchUp(tx) },
		Actions: map[string]query.Action{
			"CreateAutoScalingGroup":    createGroup,
			"DescribeAutoScalingGroups": describeGroups,
			"UpdateAutoScalingGroup":    changing(updateGroup),
			"SetDesiredCapacity":        changing(setDesiredCapacity),
			"DeleteAutoScalingGroup":    removing(deleteGroup),
			"SetInstanceProtection":     removing(setInstanceProtection),
			"DescribeScalingActivities": describeActivities,
			"SuspendProcesses":          changing(suspendProcesses),
			"ResumeProcesses":           changing(resumeProcesses),

			"CreateOrUpdateTags":                 putTags,
			"DeleteTags":                         deleteTags,
			"DescribeTags":                       describeTags,
			"EnableMetricsCollection":            changing(enableMetrics),
			"DisableMetricsCollection":           removing(disableMetrics),
			"PutNotificationConfiguration":       changing(putNotification),
			"DeleteNotificationConfiguration":    removing(deleteNotification),
			"DescribeNotificationConfigurations": describeNotifications,

			"AttachLoadBalancers":              changing(loadBalancers.attach),
			"DetachLoadBalancers":              removing(loadBalancers.detach),
			"DescribeLoadBalancers":            reading(loadBalancers.describe),
			"AttachLoadBalancerTargetGroups":   changing(targetGroups.attach),
			"DetachLoadBalancerTargetGroups":   removing(targetGroups.detach),
			"DescribeLoadBalancerTargetGroups": reading(targetGroups.describe),
			"AttachTrafficSources":             changing(trafficSources.attach),
			"DetachTrafficSources":             removing(trafficSources.detach),
			"DescribeTrafficSources":           reading(trafficSources.describe),

			"CreateLaunchConfiguration":    createConfiguration,
			"DescribeLaunchConfigurations": describeConfigurations,
			"DeleteLaunchConfiguration":    deleteConfiguration,

			"PutLifecycleHook":              changing(putHook),
			"DescribeLifecycleHooks":        reading(describeHooks),
			"DeleteLifecycleHook":           removing(deleteHook),
			"PutScalingPolicy":              changing(putPolicy),
			"DescribePolicies":              describePolicies,
			"DeletePolicy":                  deletePolicy,
			"PutScheduledUpdateGroupAction": changing(putAction),
			"DescribeScheduledActions":      describeActions,
			"DeleteScheduledAction":         removing(deleteAction),
			"PutWarmPool":                   changing(putWarmPool),
			"DescribeWarmPool":              reading(describeWarmPool),
			"DeleteWarmPool":                removing(deleteWarmPool),

			"StartInstanceRefresh":      changing(startRefresh),
			"DescribeInstanceRefreshes": reading(describeRefreshes),
			"CancelInstanceRefresh":     removing(cancelRefresh),
			"RollbackInstanceRefresh":   changing(rollbackRefresh),
		},
	}
}

// groupAction acts on the group that a request names.
type groupAction func(c call, g *Group, in doc) (doc, *refusal)

func reading(action groupAction) query.Action {
	return func(c call, in doc) (doc, *refusal) {
		g, found := load(c, in.Text(groupName))
		if refused := cmp.Or(in.Require(groupName), checkFound(found, in.Text(groupName))); refused != nil {
			return nil, refused
		}
		return action(c, g, in.Without(groupName))
	}
}

func checkFound(found bool, name string) *refusal {
	return query.InvalidIf(!found, "AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
}

// removing saves the group, and is allowed while the group is being deleted.
func removing(action groupAction) query.Action {
	return reading(func(c call, g *Group, in doc) (doc, *refusal) {
		out, refused := action(c, g, in)
		if refused == nil {
			g.commit(c)
		}
		return out, refused
	})
}

// changing saves the group, and is refused while the group is being deleted.
func changing(action groupAction) query.Action {
	return removing(func(c call, g *Group, in doc) (doc, *refusal) {
		if g.Deleting() {
			return nil, query.Invalid("AutoScalingGroup %s is pending delete.", g.Name)
		}
		return action(c, g, in)
	})
}

func newARN(c call, kind, path string) string {
	return fmt.Sprintf("arn:aws:autoscaling:%s:%s:%s:%s:%s", c.Region, query.Account, kind, c.NextUUID(), path)
}

func checkLimit(count, limit int, what string) *refusal {
	return query.If(count > limit, "LimitExceeded", "The limit of %d %s would be exceeded", limit, what)
}
