package autoscaling

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	hookList       = "lifecycleHookSpecificationList"
	balancers      = "loadBalancerNames"
	targetGroups   = "targetGroupArns"
	trafficSources = "trafficSources"
	metrics        = "metricsCollection"
	everyMinute    = "1Minute"
)

// dropped lists the keys of a shared list that the spec used to have, and that the group still has.
func dropped(u resource.Update, list, field string) []string {
	var former []string
	for _, previous := range u.Previous {
		former = append(former, keysOf(previous[list], field)...)
	}
	former = without(former, keysOf(u.Properties[list], field))
	return slices.DeleteFunc(keysOf(u.Live.Properties[list], field), func(key string) bool { return !slices.Contains(former, key) })
}

// listedHooks are the hooks that a spec could list, in the API's shape.
func (r regional) listedHooks(ctx context.Context, group string) ([]any, error) {
	hooks, err := hookCalls.list(ctx, r, group)
	var listed []any
	for _, live := range hooks {
		if !strings.HasPrefix(live.Name, codeDeployHooks) {
			listed = append(listed, map[string]any(hook.Encode(omitting(live.Properties, groupName))))
		}
	}
	return listed, unlessMissing(err)
}

func (r regional) syncHooks(ctx context.Context, u resource.Update) error {
	place := resource.Place{Parent: u.ID}
	liveHooks := u.Live.Properties.Blocks(hookList)
	for _, desired := range u.Properties.Blocks(hookList) {
		one := resource.Update{Ref: resource.Ref{Place: place, ID: desired.Text(hookName), Properties: desired}}
		if i := slices.Index(keysOf(u.Live.Properties[hookList], hookName), one.ID); i >= 0 {
			one.Live.Properties = liveHooks[i]
		}
		if one.Changes = hook.Diff(desired, []resource.Values{one.Live.Properties}, one.Live.Properties); len(one.Changes) == 0 {
			continue
		}
		if _, err := hookCalls.write(ctx, r, one); err != nil {
			return err
		}
	}
	for _, name := range dropped(u, hookList, hookName) {
		if err := hookCalls.erase(ctx, r, resource.Ref{Place: place, ID: name}); err != nil {
			return err
		}
	}
	return nil
}

// syncTraffic detaches only once the attaching is over. The three lists are views of one set,
// so what moves from one of them to another stays attached.
func (r regional) syncTraffic(ctx context.Context, u resource.Update) error {
	const field, perCall = "identifier", 10
	lists := []struct {
		name           string
		attach, detach writer
	}{
		{balancers, writerOf(r.AttachLoadBalancers), writerOf(r.DetachLoadBalancers)},
		{targetGroups, writerOf(r.AttachLoadBalancerTargetGroups), writerOf(r.DetachLoadBalancerTargetGroups)},
		{trafficSources, writerOf(r.AttachTrafficSources), writerOf(r.DetachTrafficSources)},
	}
	var wanted []string
	for _, list := range lists {
		wanted = append(wanted, keysOf(u.Properties[list.name], field)...)
		for chunk := range slices.Chunk(unmet(*group.Property(list.name).Item, u.Properties, u.Live.Properties), perCall) {
			doc := resource.Document{groupName: u.ID, list.name: chunk}
			if list.name == trafficSources {
				doc[skipZonal] = u.Properties[skipZonal]
			}
			if err := list.attach(ctx, doc); err != nil {
				return err
			}
		}
	}
	for _, list := range lists {
		unwanted := without(dropped(u, list.name, field), wanted)
		if len(unwanted) == 0 {
			continue
		}
		if err := r.awaitAttached(ctx, u.ID, wanted); err != nil {
			return err
		}
		leaving := slices.DeleteFunc(slices.Clone(items(u.Live.Properties[list.name])), func(item any) bool {
			return !slices.Contains(unwanted, keysOf([]any{item}, field)[0])
		})
		for chunk := range slices.Chunk(leaving, perCall) {
			if err := list.detach(ctx, resource.Document{groupName: u.ID, list.name: chunk}); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitAttached postpones until the group's instances are registered with each of the traffic sources.
func (r regional) awaitAttached(ctx context.Context, group string, identifiers []string) error {
	if len(identifiers) == 0 {
		return nil
	}
	input := &sdk.DescribeTrafficSourcesInput{AutoScalingGroupName: &group}
	sources, err := collect(ctx, r.DescribeTrafficSources, input, &input.NextToken,
		func(page *sdk.DescribeTrafficSourcesOutput) ([]types.TrafficSourceState, *string) {
			return page.TrafficSources, page.NextToken
		})
	if err != nil {
		return err
	}
	var attached []string
	for _, source := range sources {
		if state := aws.ToString(source.State); state == "Added" || state == "InService" {
			attached = append(attached, aws.ToString(source.Identifier))
		}
	}
	if pending := without(identifiers, attached); len(pending) > 0 {
		return resource.Postpone(fmt.Errorf("%q is still being attached, so nothing is detached yet", pending[0]), 0)
	}
	return nil
}

// writer is a write with its types hidden, so that several fit in one table.
type writer func(context.Context, resource.Document) error

func writerOf[Input, Output, Options any](call operation[Input, Output, Options]) writer {
	return func(ctx context.Context, doc resource.Document) error { return send(ctx, call, doc) }
}

// metricsIn lists the metrics that a metricsCollection names. An item that names none means all.
func metricsIn(list any) (names []string, all bool) {
	for _, item := range items(list) {
		own := resource.AsValues(item).Strings("metrics")
		if len(own) == 0 {
			return nil, true
		}
		names = append(names, own...)
	}
	return distinct(names), false
}

// mergeMetrics gives the one item that the API reads back.
func mergeMetrics(list any) any {
	if resource.IsEmpty(list) {
		return list
	}
	names, _ := metricsIn(list)
	return metricsList(names)
}

func metricsList(names []string) []any {
	return []any{map[string]any{"granularity": everyMinute, "metrics": listOf(names)}}
}

func enabledMetrics(g types.AutoScalingGroup) []any {
	if len(g.EnabledMetrics) == 0 {
		return nil
	}
	names := make([]string, len(g.EnabledMetrics))
	for i, metric := range g.EnabledMetrics {
		names[i] = aws.ToString(metric.Metric)
	}
	return metricsList(names)
}

func (r regional) syncMetrics(ctx context.Context, u resource.Update) error {
	wanted, all := metricsIn(u.Properties[metrics])
	live, _ := metricsIn(u.Live.Properties[metrics])
	if surplus := without(live, wanted); !all && len(surplus) > 0 {
		if err := send(ctx, r.DisableMetricsCollection, resource.Document{groupName: u.ID, "metrics": surplus}); err != nil {
			return err
		}
	}
	if !all && len(without(wanted, live)) == 0 {
		return nil
	}
	return send(ctx, r.EnableMetricsCollection, resource.Document{groupName: u.ID, "granularity": everyMinute, "metrics": wanted})
}
