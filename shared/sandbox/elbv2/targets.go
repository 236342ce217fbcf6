package elbv2

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// keyed gives a target the group's port if it has none, and its key in Targets.
func (g *TargetGroup) keyed(target doc) (string, doc) {
	target = g.Fixed.Only("Port").With(target)
	return target.Text("Id") + " " + target.Text("Port"), target
}

// registerTargets leaves a target that is registered already as it is.
func registerTargets(_ call, g *TargetGroup, in doc) (doc, *refusal) {
	kind := g.Fixed.Text("TargetType")
	return nil, cmp.Or(in.Require("Targets"), query.Each(in.Docs("Targets"), func(given doc) *refusal {
		key, target := g.keyed(given)
		if g.Targets[key] == nil {
			g.Targets[key] = target
		}
		id := target.Text("Id")
		_, notAnAddress := netip.ParseAddr(id)
		fits := map[string]bool{
			"instance": strings.HasPrefix(id, "i-"), "ip": notAnAddress == nil,
			"lambda": strings.Contains(id, ":function:"), "alb": strings.Contains(id, ":loadbalancer/app/"),
		}
		return cmp.Or(
			query.If(!fits[kind], "InvalidTarget", "The target '%s' is not valid for target type '%s'", id, kind),
			query.If(len(g.Targets) > 1 && (kind == "lambda" || kind == "alb"), "TooManyTargets", "Up to 1 '%s' target can be registered", kind),
			query.InvalidIf(target.Has("AvailabilityZone") && (kind == "instance" || kind == "alb"), "An Availability Zone is not supported for target type '%s'", kind),
			query.InvalidIf(target.Has("QuicServerId") != strings.HasSuffix(g.Fixed.Text("Protocol"), "QUIC"), "A server ID is required with QUIC, and only then"),
			query.InvalidIf(target.Text("QuicServerId") != g.Targets[key].Text("QuicServerId"), "The server ID of a registered target cannot be modified"),
		)
	}))
}

// deregisterTargets does not drain them.
func deregisterTargets(_ call, g *TargetGroup, in doc) (doc, *refusal) {
	for _, target := range in.Docs("Targets") {
		key, _ := g.keyed(target)
		delete(g.Targets, key)
	}
	return nil, in.Require("Targets")
}

func (members Members) describeHealth(c call, g *TargetGroup, _ doc) (doc, *refusal) {
	targets := maps.Clone(g.Targets)
	for _, id := range members(c.Tx, c.Region, g.ARN) {
		key, target := g.keyed(doc{"Id": id})
		targets[key] = target
	}
	health := doc{"State": "healthy"}
	if len(g.LoadBalancers) == 0 {
		health = doc{"State": "unused", "Reason": "Target.NotInUse"}
	}
	var described []doc
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		described = append(described, doc{"Target": targets[key], "TargetHealth": health})
	}
	return doc{"TargetHealthDescriptions": described}, nil
}
