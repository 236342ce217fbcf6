package autoscaling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const maxGroups = 500

var validGroupName = core.Pattern(`^[!-9;-~]{1,255}$`)

// createOnly are the members of a create request that the group's document does not keep.
var createOnly = []string{groupName, "InstanceId", "LifecycleHookSpecificationList", "LoadBalancerNames", "Tags", "TargetGroupARNs", "TrafficSources"}

func newGroup(c call, name string) *Group {
	return &Group{
		Region: c.Region, Name: name, ARN: newARN(c, "autoScalingGroup", "autoScalingGroupName/"+name),
		CreatedAt: c.Now, Clock: c.Now, Serial: c.Next("autoscaling.group"),
		Hooks: map[string]doc{}, Policies: map[string]doc{}, Actions: map[string]doc{}, Tags: map[string]doc{},
		Notifications: map[string][]string{},
		Document: doc{
			"DefaultCooldown": "300", "HealthCheckType": "EC2", "HealthCheckGracePeriod": "0",
			"TerminationPolicies": []any{"Default"}, "NewInstancesProtectedFromScaleIn": "false",
			"AvailabilityZoneDistribution":     doc{"CapacityDistributionStrategy": "balanced-best-effort"},
			"CapacityReservationSpecification": doc{"CapacityReservationPreference": "default"},
			"ServiceLinkedRoleARN":             "arn:aws:iam::" + query.Account + ":role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling",
		},
	}
}

func checkNewGroup(c call, in doc) *refusal {
	name := in.Text(groupName)
	old, taken := load(c, name)
	const exists = "AutoScalingGroup by this name already exists - A group with the name %s already exists"
	return cmp.Or(
		query.InvalidIf(!validGroupName().MatchString(name), "A group's name must be 1 to 255 printable ASCII characters, with no space or colon"),
		in.Require("MinSize", "MaxSize"),
		query.InvalidIf(in.Count(append([]string{"InstanceId"}, launchSources...)...) != 1,
			"Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter."),
		query.If(taken && old.Deleting(), "AlreadyExists", exists+" and is pending delete", name),
		query.If(taken, "AlreadyExists", exists, name),
		checkGroupLimit(c),
	)
}

func checkGroupLimit(c call) *refusal {
	if groups.Count(c.Tx, c.Region) < maxGroups { // The count takes in groups that have gone.
		return nil
	}
	return checkLimit(len(loadAll(c, nil))+1, maxGroups, "Auto Scaling groups")
}

func createGroup(c call, in doc) (doc, *refusal) {
	if refused := checkNewGroup(c, in); refused != nil {
		return nil, refused
	}
	g, settings := newGroup(c, in.Text(groupName)), in.Without(createOnly...)
	if in.Text("InstanceId") != "" {
		if _, refused := createConfiguration(c, doc{configurationName: g.Name, "InstanceId": in["InstanceId"]}); refused != nil {
			return nil, refused
		}
		settings[configurationName] = g.Name
		g.Document["AvailabilityZones"] = []any{c.Region + "a"}
	}
	if refused := cmp.Or(
		g.configure(c, settings),
		query.Each(in.Docs("Tags"), g.putTag),
		query.Each(in.Docs("LifecycleHookSpecificationList"), g.putHook),
		g.attach(c, slices.Concat(loadBalancers.named(in), targetGroups.named(in), trafficSources.named(in))),
	); refused != nil {
		return nil, refused
	}
	g.commit(c)
	return nil, nil
}

func updateGroup(c call, g *Group, in doc) (doc, *refusal) {
	if r := g.activeRefresh(); r != nil && r.DesiredConfiguration != nil && in.Count(launchSources...) > 0 {
		return nil, query.Invalid("An active instance refresh with a desired configuration exists. " +
			"All configuration options derived from the desired configuration are not available for update while the instance refresh is active.")
	}
	return nil, g.configure(c, in)
}

func setDesiredCapacity(c call, g *Group, in doc) (doc, *refusal) {
	return nil, cmp.Or(in.Require("DesiredCapacity"), g.configure(c, doc{"DesiredCapacity": in["DesiredCapacity"]}))
}

func deleteGroup(c call, g *Group, in doc) (doc, *refusal) {
	if g.Deleting() {
		return nil, nil
	}
	force, protection := in.Bool("ForceDelete"), g.Document.Text("DeletionProtection")
	busy := slices.ContainsFunc(g.Instances, func(i Instance) bool { return i.State != inService })
	if refused := cmp.Or(
		query.InvalidIf(protection == "prevent-all-deletion" || (force && protection == "prevent-force-deletion"),
			"The group %s cannot be deleted, because its deletion protection is %s", g.Name, protection),
		query.If(!force && busy, "ScalingActivityInProgress", "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group."),
		query.If(!force && len(g.Instances) > 0, "ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group."),
		query.If(!force && g.WarmPool != nil, "ResourceInUse", "You cannot delete an AutoScalingGroup while it has a warm pool."),
	); refused != nil {
		return nil, refused
	}
	g.beginDeletion(c)
	return nil, nil
}

func (g *Group) beginDeletion(c call) {
	g.GoneAt = g.Clock.Add(c.Operation)
	g.Document = g.Document.With(doc{"MinSize": "0", "MaxSize": "0", "DesiredCapacity": "0"})
	clear(g.Actions)
	g.releaseAlarms(c)
	if r := g.activeRefresh(); r != nil {
		r.end(g, cancelled, "The group is being deleted.")
	}
	for i := range g.Instances {
		g.terminate(c, &g.Instances[i], "the group was deleted")
	}
}

func describeGroups(c call, in doc) (doc, *refusal) {
	names := in.Texts("AutoScalingGroupNames")
	filters, refused := in.Filters("Filters", "Values", "tag:", "tag-key", "tag-value")
	if refused := cmp.Or(refused,
		query.InvalidIf(len(names) > cmp.Or(in.Int("MaxRecords"), 50), "The number of group names that may be passed in is limited by MaxRecords"),
	); refused != nil {
		return nil, refused
	}
	found := map[string]doc{}
	for _, g := range loadAll(c, names) {
		facets := query.Facets{}
		for key, tag := range g.Tags {
			facets.AddTag(key, tag.Text("Value"))
		}
		if facets.Match(filters) {
			found[g.Name] = g.info(c, in.Text("IncludeInstances") != "false")
		}
	}
	return page(in, "AutoScalingGroups", found)
}

func (g *Group) info(c call, withInstances bool) doc {
	info := doc{"VPCZoneIdentifier": ""}.With(g.Document).With(doc{
		groupName: g.Name, "AutoScalingGroupARN": g.ARN, "CreatedTime": g.CreatedAt,
		"AvailabilityZones":    g.zones(),
		"MixedInstancesPolicy": withDistributionDefaults(c, g.Document.Doc("MixedInstancesPolicy")),
		"Tags":                 byKey(g.Tags),
		"LoadBalancerNames":    loadBalancers.attached(g),
		"TargetGroupARNs":      targetGroups.attached(g),
		"TrafficSources":       trafficSources.attached(g),
		"EnabledMetrics":       docsOf(g.Metrics, func(name string) doc { return doc{"Metric": name, "Granularity": granularity} }),
		"SuspendedProcesses":   docsOf(g.Suspended, func(name string) doc { return doc{"ProcessName": name, "SuspensionReason": "User suspended"} }),
	})
	if withInstances {
		info["Instances"] = docsOf(g.Instances, func(i Instance) doc { return i.info(c) })
	}
	if g.WarmPool != nil {
		info["WarmPoolConfiguration"], info["WarmPoolSize"] = g.WarmPool, g.warmPoolSize()
	}
	if g.Deleting() {
		info["Status"] = "Delete in progress"
	}
	return info
}

// zones makes up a zone for each subnet or zone id, if the group names no zones.
func (g *Group) zones() []string {
	if named := g.Document.Texts("AvailabilityZones"); named != nil {
		return named
	}
	zones := []string{g.Region + "a", g.Region + "b", g.Region + "c"}
	count := cmp.Or(len(g.Document.Texts("AvailabilityZoneIds")), strings.Count(g.Document.Text("VPCZoneIdentifier"), ",")+1)
	return zones[:min(count, len(zones))]
}
