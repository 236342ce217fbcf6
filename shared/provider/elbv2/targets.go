package elbv2

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	targets  = "targets"
	zone     = "availabilityZone"
	serverID = "quicServerId"
)

func targetsProperty() resource.Property {
	item := resource.Object(targets, "Targets to keep registered. Those that the spec never listed, such as a fleet's instances, are left alone.",
		resource.String("id", "An instance's id, an IP address, or the ARN of a function or a load balancer.").Is(resource.Required),
		portNumber(port, "The target's port. The default is the group's."),
		resource.String(zone, "The zone of an address outside the VPC, or `all`.").AtLeast(1),
		resource.String(serverID, "The target's server id, for QUIC.").Matching(`^0x[0-9a-f]{16}$`, "0x and 16 hexadecimal digits in lower case, in quotes").
			Like("0x0a11c0de00000001"),
	).Like(
		map[string]any{"id": "i-0a11c0de00000f001"}, map[string]any{"id": "i-0a11c0de00000f002", port: 8080.0},
		map[string]any{"id": "i-0a11c0de00000f001", serverID: "0x0a11c0de00000001"}, map[string]any{"id": "10.0.0.7", zone: "all"},
		map[string]any{"id": "arn:aws:lambda:eu-west-1:123456789012:function:shop"},
	)
	return resource.List(item).Is(resource.Unordered|resource.Costly|resource.Transient).
		Needs("ec2:DescribeInstances", "ec2:DescribeSubnets", "ec2:DescribeVpcs", "ec2:DescribeInternetGateways").
		Yielding(func(desired, live resource.Values, edited bool) bool {
			return !edited && len(unregistered(desired, live)) == 0
		})
}

// targetKey tells the targets of a group apart.
func targetKey(target, group resource.Values) string {
	id := target.Text("id")
	if address, err := netip.ParseAddr(id); err == nil {
		id = address.String()
	}
	return fmt.Sprint(id, " ", cmp.Or(target[port], group[port]))
}

// listed reports whether one of the sets of properties has a target of the group.
func listed(target, group resource.Values, in ...resource.Values) bool {
	return slices.ContainsFunc(in, func(v resource.Values) bool {
		return slices.ContainsFunc(v.Blocks(targets), func(other resource.Values) bool { return targetKey(other, group) == targetKey(target, group) })
	})
}

// unregistered lists the desired targets that the live group lacks, or has with other settings.
func unregistered(desired, live resource.Values) []resource.Values {
	ignoresZones := familyOf(live) == application && valueOf(crossZone, live) != "false"
	return slices.DeleteFunc(desired.Blocks(targets), func(wanted resource.Values) bool {
		return slices.ContainsFunc(live.Blocks(targets), func(have resource.Values) bool {
			inZone := ignoresZones || !wanted.Has(zone) || !have.Has(zone) || have[zone] == wanted[zone]
			return targetKey(have, live) == targetKey(wanted, live) && have[serverID] == wanted[serverID] && inZone
		})
	})
}

// readTargets leaves out those that have been deregistered, and are only draining.
func (r regional) readTargets(ctx context.Context, arn string) (registered []types.TargetDescription, err error) {
	out, err := r.DescribeTargetHealth(ctx, &sdk.DescribeTargetHealthInput{TargetGroupArn: &arn})
	if err != nil {
		return nil, err
	}
	for _, described := range out.TargetHealthDescriptions {
		switch {
		case described.Target == nil:
			return nil, errLeftOut
		case described.TargetHealth == nil || described.TargetHealth.State != types.TargetHealthStateEnumDraining:
			registered = append(registered, *described.Target)
		}
	}
	return registered, nil
}

// syncTargets registers before it deregisters, except where the old target is in the way of the new.
func (r regional) syncTargets(ctx context.Context, u resource.Update) error {
	live := u.Live.Properties
	coming := unregistered(u.Properties, live)
	var first, last []resource.Values
	for _, target := range live.Blocks(targets) {
		dropped := listed(target, live, u.Previous...) && !listed(target, live, u.Properties)
		moves := slices.ContainsFunc(coming, func(wanted resource.Values) bool { return targetKey(wanted, live) == targetKey(target, live) })
		switch {
		case moves, dropped && takesOneTarget(live):
			first = append(first, target)
		case dropped:
			last = append(last, target)
		}
	}
	if err := r.deregister(ctx, u.ID, first); err != nil {
		return err
	}
	if len(coming) > 0 {
		if err := send(ctx, r.RegisterTargets, resource.Document{groupARN: u.ID, targets: coming}); err != nil {
			return err
		}
	}
	return r.deregister(ctx, u.ID, last)
}

func (r regional) deregister(ctx context.Context, arn string, leaving []resource.Values) error {
	if len(leaving) == 0 {
		return nil
	}
	return send(ctx, r.DeregisterTargets, resource.Document{groupARN: arn, targets: leaving})
}

func takesOneTarget(group resource.Values) bool {
	return group.Text(targetType) == "lambda" || group.Text(targetType) == "alb"
}

func checkTargets(v resource.Values) []resource.Problem {
	if familyOf(v) == 0 {
		return nil
	}
	kind, all := cmp.Or(v.Text(targetType), "instance"), v.Blocks(targets)
	if len(all) > 1 && takesOneTarget(v) {
		return resource.Reject(targets, "can have only one item with the %s %s", targetType, kind)
	}
	seen := map[string]bool{}
	for i, target := range all {
		if target == nil || !resource.IsKnown(target) {
			continue
		}
		switch path := fmt.Sprint(targets, ".", i); {
		case seen[targetKey(target, v)]:
			return resource.Reject(path, "repeats an earlier item")
		case !fitsType(target.Text("id"), kind):
			return resource.Reject(path+".id", "does not suit the %s %s", targetType, kind)
		case target.Has(zone) && (kind == "instance" || kind == "alb"):
			return resource.Reject(path+"."+zone, "does not apply to the %s %s", targetType, kind)
		case target.Has(port) && kind == "lambda":
			return resource.Reject(path+"."+port, "does not apply to a Lambda function")
		case target.Has(serverID) != strings.HasSuffix(v.Text(protocol), "QUIC"):
			return resource.Reject(path+"."+serverID, "is required with QUIC and TCP_QUIC, and allowed only with them")
		}
		seen[targetKey(target, v)] = true
	}
	return nil
}

func fitsType(id, kind string) bool {
	switch kind {
	case "ip":
		_, err := netip.ParseAddr(id)
		return err == nil
	case "lambda":
		return strings.HasPrefix(id, "arn:") && strings.Contains(id, ":function:")
	case "alb":
		return strings.HasPrefix(id, "arn:") && strings.Contains(id, ":loadbalancer/app/")
	}
	return strings.HasPrefix(id, "i-")
}
