package autoscaling

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	granularity = "1Minute"
	taggedType  = "auto-scaling-group"
	maxTags     = 50
	maxTopics   = 10
)

var (
	metrics = strings.Fields(`GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances
		GroupStandbyInstances GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity
		GroupStandbyCapacity GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity
		WarmPoolPendingCapacity WarmPoolTerminatingCapacity WarmPoolTotalCapacity GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity`)
	processes = strings.Fields(`Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh
		ReplaceUnhealthy ScheduledActions`)
	notificationTypes = strings.Fields(`autoscaling:EC2_INSTANCE_LAUNCH autoscaling:EC2_INSTANCE_LAUNCH_ERROR
		autoscaling:EC2_INSTANCE_TERMINATE autoscaling:EC2_INSTANCE_TERMINATE_ERROR autoscaling:TEST_NOTIFICATION`)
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

func putNotification(_ call, g *Group, in doc) (doc, *refusal) {
	g.Notifications[in.Text("TopicARN")] = in.Texts("NotificationTypes")
	return nil, cmp.Or(
		in.Require("TopicARN", "NotificationTypes"),
		in.OneOf("NotificationTypes", notificationTypes...),
		checkLimit(len(g.Notifications), maxTopics, "topics for a group"),
	)
}

func deleteNotification(_ call, g *Group, in doc) (doc, *refusal) {
	return nil, deletePart(g, g.Notifications, "Notification configuration", in.Text("TopicARN"))
}

func deletePart[T any](g *Group, parts map[string]T, noun, name string) *refusal {
	_, found := parts[name]
	delete(parts, name)
	return query.InvalidIf(!found, "%s '%s' not found for group '%s'", noun, name, g.Name)
}

func describeNotifications(c call, in doc) (doc, *refusal) {
	return pageParts(in, "NotificationConfigurations", loadAll(c, in.Texts("AutoScalingGroupNames")), func(g *Group) map[string]doc {
		found := map[string]doc{}
		for topic, kinds := range g.Notifications {
			for _, kind := range kinds {
				found[topic+" "+kind] = doc{groupName: g.Name, "TopicARN": topic, "NotificationType": kind}
			}
		}
		return found
	})
}

func (g *Group) putTag(tag doc) *refusal {
	g.Tags[tag.Text("Key")] = doc{
		"Key": tag.Text("Key"), "Value": tag.Text("Value"), "PropagateAtLaunch": strconv.FormatBool(tag.Bool("PropagateAtLaunch")),
		"ResourceId": g.Name, "ResourceType": taggedType,
	}
	return cmp.Or(query.CheckTag(tag), checkLimit(len(g.Tags), maxTags, "tags for a group"))
}

// changeTags needs each tag to name its group, since the request does not.
func changeTags(c call, in doc, change func(*Group, doc) *refusal) (doc, *refusal) {
	return nil, cmp.Or(in.Require("Tags"), query.Each(in.Docs("Tags"), func(tag doc) *refusal {
		_, refused := removing(func(_ call, g *Group, _ doc) (doc, *refusal) { return nil, change(g, tag) })(c, doc{groupName: tag["ResourceId"]})
		return cmp.Or(tag.Require("Key", "ResourceId", "ResourceType"), tag.OneOf("ResourceType", taggedType), refused)
	}))
}

func putTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(g *Group, tag doc) *refusal { return cmp.Or(tag.Require("PropagateAtLaunch"), g.putTag(tag)) })
}

func deleteTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(g *Group, tag doc) *refusal {
		delete(g.Tags, tag.Text("Key"))
		return nil
	})
}

func describeTags(c call, in doc) (doc, *refusal) {
	filters, refused := in.Filters("Filters", "Values", taggedType, "key", "value", "propagate-at-launch")
	if refused != nil {
		return nil, refused
	}
	return pageParts(in, "Tags", loadAll(c, nil), func(g *Group) map[string]doc {
		return keep(g.Tags, func(key string, tag doc) bool {
			return query.Facets{taggedType: {g.Name}, "key": {key}, "value": {tag.Text("Value")}, "propagate-at-launch": {tag.Text("PropagateAtLaunch")}}.Match(filters)
		})
	})
}

func keep(parts map[string]doc, wanted func(key string, part doc) bool) map[string]doc {
	kept := map[string]doc{}
	for key, part := range parts {
		if wanted(key, part) {
			kept[key] = part
		}
	}
	return kept
}
