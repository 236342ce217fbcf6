package autoscaling

import (
	"cmp"
	"strings"
)

const maxTopics = 10

var notificationTypes = strings.Fields(`autoscaling:EC2_INSTANCE_LAUNCH autoscaling:EC2_INSTANCE_LAUNCH_ERROR
		autoscaling:EC2_INSTANCE_TERMINATE autoscaling:EC2_INSTANCE_TERMINATE_ERROR autoscaling:TEST_NOTIFICATION`)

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
