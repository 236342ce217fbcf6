package autoscaling

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	notifications   = "notificationConfigurations"
	oneNotification = "notificationConfiguration"
)

// subscriptions holds the sorted types of event that each topic gets.
type subscriptions map[string][]string

func subscriptionsIn(list any) subscriptions {
	s := subscriptions{}
	for _, item := range items(list) {
		block := resource.AsValues(item)
		events := block.Strings("notificationTypes")
		if len(events) == 0 {
			events = instanceEvents
		}
		for _, topic := range block.Strings("topicArn") {
			s.add(topic, events...)
		}
	}
	return s
}

func (s subscriptions) add(topic string, events ...string) {
	s[topic] = distinct(slices.Concat(s[topic], events))
}

func (s subscriptions) topics() []string { return slices.Sorted(maps.Keys(s)) }

// list is the value of notificationConfigurations, with one item for each topic.
func (s subscriptions) list() []any {
	list := []any{}
	for _, topic := range s.topics() {
		list = append(list, map[string]any{"topicArn": []any{topic}, "notificationTypes": listOf(s[topic])})
	}
	return list
}

// single is the value of notificationConfiguration, or nil if one block cannot say it all.
func (s subscriptions) single() any {
	topics := s.topics()
	if len(topics) == 0 || slices.ContainsFunc(topics, func(topic string) bool { return !slices.Equal(s[topic], s[topics[0]]) }) {
		return nil
	}
	return map[string]any{"topicArn": listOf(topics), "notificationTypes": listOf(s[topics[0]])}
}

// checkNotifications lets both forms stand only where they agree, as they do in a group that was read back.
func checkNotifications(v resource.Values) []resource.Problem {
	if maps.EqualFunc(subscriptionsIn(v[notifications]), subscriptionsIn([]any{v[oneNotification]}), slices.Equal) {
		return nil
	}
	return resource.Exclusive(notifications, oneNotification)(v)
}

// subscriptionsOf reads the groups' subscriptions, by group name.
func (r regional) subscriptionsOf(ctx context.Context, groups []types.AutoScalingGroup) (map[string]subscriptions, error) {
	input, byGroup := &sdk.DescribeNotificationConfigurationsInput{}, map[string]subscriptions{}
	for _, g := range groups {
		name := aws.ToString(g.AutoScalingGroupName)
		input.AutoScalingGroupNames, byGroup[name] = append(input.AutoScalingGroupNames, name), subscriptions{}
	}
	entries, err := collect(ctx, r.DescribeNotificationConfigurations, input, &input.NextToken,
		func(page *sdk.DescribeNotificationConfigurationsOutput) ([]types.NotificationConfiguration, *string) {
			return page.NotificationConfigurations, page.NextToken
		})
	if awsapi.Unimplemented(r.Options().BaseEndpoint, err) { // An emulator without notifications has none.
		return byGroup, nil
	}
	for _, entry := range entries {
		if s := byGroup[aws.ToString(entry.AutoScalingGroupName)]; s != nil {
			s.add(aws.ToString(entry.TopicARN), aws.ToString(entry.NotificationType))
		}
	}
	return byGroup, err
}

func (r regional) syncNotifications(ctx context.Context, u resource.Update) error {
	wanted := subscriptionsIn(slices.Concat(items(u.Properties[notifications]), []any{u.Properties[oneNotification]}))
	live := subscriptionsIn(u.Live.Properties[notifications])
	for _, topic := range without(live.topics(), wanted.topics()) {
		if err := send(ctx, r.DeleteNotificationConfiguration, resource.Document{groupName: u.ID, "topicArn": topic}); unlessMissing(err) != nil {
			return err
		}
	}
	for _, topic := range wanted.topics() {
		if slices.Equal(wanted[topic], live[topic]) {
			continue
		}
		doc := resource.Document{groupName: u.ID, "topicArn": topic, "notificationTypes": wanted[topic]}
		if err := send(ctx, r.PutNotificationConfiguration, doc); err != nil {
			return err
		}
	}
	return nil
}
