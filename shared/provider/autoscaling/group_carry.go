package autoscaling

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/resource"
)

const alarmType = "aws-native:cloudwatch:Alarm"

// attachment is a resource.Attachment with the way to give it to a successor, which is nil if it is lost.
type attachment struct {
	resource.Attachment
	give func(ctx context.Context, to resource.Ref) error
}

func lost(format string, args ...any) attachment {
	return attachment{Attachment: resource.Attachment{Description: fmt.Sprintf(format, args...), Lost: true}}
}

// Attachments leaves out what the group's own properties list, the Carried properties, and CodeDeploy's hooks.
func (k groups) Attachments(ctx context.Context, ref resource.Ref) ([]resource.Attachment, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return nil, err
	}
	all, err := r.attachments(ctx, ref)
	var described []resource.Attachment
	for _, a := range all {
		described = append(described, a.Attachment)
	}
	return described, err
}

// Carry gives each as it is now, and passes over one that has gone since it was listed.
func (k groups) Carry(ctx context.Context, from, to resource.Ref, wanted []resource.Attachment) error {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(a resource.Attachment) bool { return a.Lost })
	if len(wanted) == 0 {
		return nil
	}
	if from.Place.Region != to.Place.Region {
		return resource.Refuse(fmt.Errorf("%s cannot be carried to another region", wanted[0].Description))
	}
	r, err := k.in(ctx, from.Place)
	if err != nil {
		return err
	}
	all, err := r.attachments(ctx, from)
	if err != nil {
		return err
	}
	// Policies go last, as one that counts requests needs its target group attached.
	var first, last []attachment
	for _, a := range all {
		if a.Type == policy.Type {
			last = append(last, a)
		} else {
			first = append(first, a)
		}
	}
	for _, a := range slices.Concat(first, last) {
		if !slices.Contains(wanted, a.Attachment) {
			continue
		}
		if err := a.give(ctx, to); err != nil {
			return fmt.Errorf("carrying %s over: %w", a.Description, err)
		}
	}
	return nil
}

func (r regional) attachments(ctx context.Context, ref resource.Ref) ([]attachment, error) {
	found, err := r.observeGroups(ctx, []string{ref.ID}, true)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errGone(ref.ID)
	}
	own, live := ref.Properties, found[0].Properties
	inside, err := r.attachedParts(ctx, ref)
	if err != nil {
		return nil, err
	}
	// Hooks come before traffic, so that they hold as many of the successor's instances as they can.
	return slices.Concat(inside, r.attachedTags(own, live), r.attachedTopics(own, live), r.attachedProcesses(own, live),
		r.attachedTraffic(own, live), uncarriedSettings(own, live)), nil
}

// listItem is an item of one of the group's lists. With no live list to compare with, sync adds it and removes nothing.
func listItem(list string, item any, sync func(context.Context, resource.Update) error, format string, args ...any) attachment {
	return attachment{resource.Attachment{Description: fmt.Sprintf(format, args...)}, func(ctx context.Context, to resource.Ref) error {
		to.Properties = resource.Values{list: []any{item}, skipZonal: to.Properties[skipZonal]}
		return sync(ctx, resource.Update{Ref: to})
	}}
}

// attachedTraffic lists each source once, though the three lists overlap.
func (r regional) attachedTraffic(own, live resource.Values) (all []attachment) {
	const field = "identifier"
	seen := slices.Concat(keysOf(own[balancers], field), keysOf(own[targetGroups], field), keysOf(own[trafficSources], field))
	for _, list := range []struct{ name, noun string }{{balancers, "load balancer"}, {targetGroups, "target group"}, {trafficSources, "traffic source"}} {
		for i, id := range keysOf(live[list.name], field) {
			if !slices.Contains(seen, id) {
				seen, all = append(seen, id), append(all, listItem(list.name, items(live[list.name])[i], r.syncTraffic, "the %s %q", list.noun, id))
			}
		}
	}
	return all
}

func (r regional) attachedTags(own, live resource.Values) (all []attachment) {
	for i, key := range keysOf(live["tags"], "key") {
		if isServiceTag(key) && !slices.Contains(keysOf(own["tags"], "key"), key) {
			all = append(all, listItem("tags", items(live["tags"])[i], r.syncTags, "the tag %q", key))
		}
	}
	return all
}

// attachedTopics has none for a spec that sets notifications, as its list is then the whole.
func (r regional) attachedTopics(own, live resource.Values) (all []attachment) {
	if own.Has(notifications) || own.Has(oneNotification) {
		return nil
	}
	for _, item := range items(live[notifications]) {
		all = append(all, listItem(notifications, item, r.syncNotifications, "the notifications to %q", resource.AsValues(item).Strings("topicArn")[0]))
	}
	return all
}

func (r regional) attachedProcesses(own, live resource.Values) (all []attachment) {
	for _, name := range without(live.Strings(suspended), own.Strings(suspended)) {
		if name == processLaunch || name == processRegister {
			all = append(all, lost("the suspension of %s, under which a new group would never serve", name))
		} else {
			all = append(all, listItem(suspended, name, r.syncProcesses, "the suspension of %s", name))
		}
	}
	return all
}

// uncarried are the settings that could keep a successor from launching, or from being removed again.
var uncarried = []string{"availabilityZoneImpairmentPolicy", "capacityReservationSpecification", "context", "deletionProtection", "placementGroup"}

func uncarriedSettings(own, live resource.Values) (all []attachment) {
	for _, name := range uncarried {
		if live.Has(name) && !own.Has(name) {
			all = append(all, lost("the setting %s", name))
		}
	}
	return all
}

func (r regional) attachedParts(ctx context.Context, ref resource.Ref) (all []attachment, err error) {
	for _, kind := range []struct {
		calls partCalls
		noun  string
		// obstacle says why a part cannot work in another group, if it cannot.
		obstacle func(part resource.Live, group string) string
	}{
		{hookCalls, "lifecycle hook", hookObstacle},
		{policyCalls, "scaling policy", policyObstacle},
		{actionCalls, "scheduled action", func(resource.Live, string) string { return "" }},
	} {
		found, err := kind.calls.list(ctx, r, ref.ID)
		if err != nil {
			return nil, err
		}
		for _, part := range found {
			d := kind.calls.declaration
			if d.IsListedBy(ref.Properties, part.Name) || d == hook && strings.HasPrefix(part.Name, codeDeployHooks) {
				continue
			}
			a := attachment{Attachment: resource.Attachment{Type: d.Type, Name: part.Name, Description: fmt.Sprintf("the %s %q", kind.noun, part.Name)}}
			if why := kind.obstacle(part, ref.ID); why != "" {
				a.Description, a.Lost = a.Description+", "+why, true
			} else {
				a.give = func(ctx context.Context, to resource.Ref) error { return kind.calls.copyTo(ctx, r, part, to.ID) }
			}
			all = append(all, a)
		}
	}
	alarms, err := r.attachedAlarms(ctx, ref.ID)
	if err != nil {
		return nil, err
	}
	pool, err := r.attachedPool(ctx, ref.ID)
	return slices.Concat(all, alarms, pool), err
}

// attachedAlarms call a policy by an ARN that a successor's policy does not have. A target tracking policy makes its own anew.
func (r regional) attachedAlarms(ctx context.Context, group string) (all []attachment, err error) {
	described, err := r.describePolicies(ctx, group)
	for _, p := range described {
		if p.AdjustmentType == nil {
			continue
		}
		for _, alarm := range p.Alarms {
			a := lost("the alarm %q, which calls the old group's scaling policy %q", aws.ToString(alarm.AlarmName), aws.ToString(p.PolicyName))
			a.Type, a.Name = alarmType, aws.ToString(alarm.AlarmName)
			all = append(all, a)
		}
	}
	return all, err
}

func hookObstacle(part resource.Live, _ string) string {
	switch v := part.Properties; {
	case strings.HasPrefix(part.Name, "ecs-managed-"):
		return "which ECS answers only for its capacity provider's group"
	case strings.HasSuffix(v.Text("lifecycleTransition"), "LAUNCHING") && v.Text("defaultResult") != "CONTINUE" && !v.Has(hookTarget):
		return "which abandons every launch unless its handler knows the new group"
	}
	return ""
}

func policyObstacle(part resource.Live, group string) string {
	switch v := part.Properties; {
	case strings.HasPrefix(part.Name, "ECSManagedAutoScalingPolicy"):
		return "which follows the old group's capacity provider"
	case namesGroup(v[trackingConfiguration], group) || namesGroup(v[predictiveConfiguration], group):
		return "whose metric is the old group's"
	}
	return ""
}

// namesGroup looks for a group's name in the dimensions and formulas of a policy's metrics.
func namesGroup(value any, group string) bool {
	block := resource.AsValues(value)
	if block.Text("name") == "AutoScalingGroupName" && block.Text("value") == group || strings.Contains(block.Text("expression"), `"`+group+`"`) {
		return true
	}
	for _, member := range block {
		if namesGroup(member, group) {
			return true
		}
	}
	return slices.ContainsFunc(items(value), func(item any) bool { return namesGroup(item, group) })
}

func (r regional) attachedPool(ctx context.Context, group string) ([]attachment, error) {
	found, err := r.observeWarmPool(ctx, group)
	if len(found) == 0 {
		return nil, err
	}
	return []attachment{{resource.Attachment{Type: warmPool.Type, Description: "the warm pool"}, func(ctx context.Context, to resource.Ref) error {
		if pool, _, err := r.findWarmPool(ctx, to.ID); pool != nil || err != nil {
			return err
		}
		return send(ctx, r.PutWarmPool, warmPool.Encode(found[0].Properties.With(resource.Values{groupName: to.ID})))
	}}}, err
}
