package autoscaling

import (
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// Fleets lets CodeDeploy work on groups. It leaves alone those that do not exist.
type Fleets struct{}

func (Fleets) Instances(tx *core.Tx, region, group string) (ids []string, known bool) {
	g, known := load(call{Tx: tx, Region: region}, group)
	if !known {
		return nil, false
	}
	return idsOf(slices.DeleteFunc(g.live(), func(i *Instance) bool { return i.State != inService })), true
}

func edit(tx *core.Tx, region, group string, change func(call, *Group)) {
	c := call{Tx: tx, Region: region}
	if g, found := load(c, group); found && !g.Deleting() {
		change(c, g)
		g.commit(c)
	}
}

func (Fleets) PutHook(tx *core.Tx, region, group, hook, transition string) {
	edit(tx, region, group, func(_ call, g *Group) {
		g.Hooks[hook] = doc{
			hookName: hook, "LifecycleTransition": transition, "HeartbeatTimeout": "600", "DefaultResult": "ABANDON",
			"NotificationTargetARN": "arn:aws:sqs:" + region + ":" + query.Account + ":codedeploy",
		}
	})
}

func (Fleets) DeleteHook(tx *core.Tx, region, group, hook string) {
	edit(tx, region, group, func(_ call, g *Group) { delete(g.Hooks, hook) })
}

// CopyGroup copies everything but the instances, the history and CodeDeploy's own hooks.
func (Fleets) CopyGroup(tx *core.Tx, region, original, name string) {
	edit(tx, region, original, func(c call, from *Group) {
		g := newGroup(c, name)
		g.Document, g.Metrics, g.Notifications, g.Attachments = from.Document, from.Metrics, from.Notifications, slices.Clone(from.Attachments)
		for key, tag := range from.Tags {
			g.Tags[key] = tag.With(doc{"ResourceId": name})
		}
		g.copyParts(c, from)
		g.commit(c)
	})
}

// copyParts keeps each part's name, and gives it an ARN of its own.
func (g *Group) copyParts(c call, from *Group) {
	inCopy := doc{groupName: g.Name}
	for name, hook := range from.Hooks {
		if !strings.HasPrefix(name, "CodeDeploy-managed-") {
			g.Hooks[name] = hook.With(inCopy)
		}
	}
	for _, policy := range byKey(from.Policies) {
		g.storePolicy(c, policy.With(nil))
	}
	for _, action := range byKey(from.Actions) {
		g.storeAction(c, action)
	}
	if from.WarmPoolGoneAt.IsZero() {
		g.WarmPool = from.WarmPool
	}
}

func (Fleets) DeleteGroup(tx *core.Tx, region, group string) {
	edit(tx, region, group, func(c call, g *Group) { g.beginDeletion(c) })
}

// Targets lists the instances in service of the groups that a target group is attached to.
func (Fleets) Targets(tx *core.Tx, region, arn string) (ids []string) {
	for _, stored := range groups.List(tx, region) {
		if stored.attachmentAt(arn) < 0 {
			continue
		}
		if g, found := load(call{Tx: tx, Region: region}, stored.Name); found && slices.Contains(targetGroups.attached(g), any(arn)) {
			serving, _ := Fleets{}.Instances(tx, region, g.Name)
			ids = append(ids, serving...)
		}
	}
	return ids
}
