package elbv2

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/specdrop/specdrop/shared/resource"
)

const attributes = "targetGroupAttributes"

// attributesProperty is read without the attributes that have their defaults.
func attributesProperty() resource.Property {
	pair := func(key, value string) any { return map[string]any{"key": key, "value": value} }
	item := resource.Object(attributes, "Draining, stickiness and routing. One that is removed returns to its default, and those that the spec never listed are left alone.",
		resource.String("key", "The attribute.").Is(resource.Required).OneOf(slices.Sorted(maps.Keys(knownAttributes))...),
		resource.String("value", "Its value.").Is(resource.Required).Between(0, 1024),
	).Like(
		pair("deregistration_delay.timeout_seconds", "30"), pair("deregistration_delay.timeout_seconds", "300"), pair(sticky, "true"),
		pair(slowStart, "60"), pair(algorithm, "least_outstanding_requests"), pair(clientIP, "false"), pair(endsDrained, "true"),
		pair("lambda.multi_value_headers.enabled", "true"),
	)
	return resource.List(item).At("attributes").Is(resource.Unordered | resource.Costly).Yielding(func(desired, live resource.Values, edited bool) bool {
		return !edited && len(differing(attributesIn(desired), live)) == 0
	})
}

// attributesIn gives those that are listed and known, by key.
func attributesIn(group resource.Values) map[string]string {
	byKey := map[string]string{}
	for _, item := range group.Blocks(attributes) {
		if value, known := item.String("value"); known && item.Text("key") != "" {
			byKey[item.Text("key")] = value
		}
	}
	return byKey
}

// valueOf is an attribute's value as the group lists it, or else its default.
func valueOf(key string, group resource.Values) string {
	if value, listed := attributesIn(group)[key]; listed {
		return value
	}
	return defaultOf(key, group)
}

// differing lists the wanted attributes that the live group does not have.
func differing(wanted map[string]string, live resource.Values) (list []types.TargetGroupAttribute) {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value := wanted[key]; value != valueOf(key, live) {
			list = append(list, types.TargetGroupAttribute{Key: &key, Value: &value})
		}
	}
	return list
}

// readAttributes gives those that are not at their defaults, and names those that are newer than specdrop and seem to be in use.
func (r regional) readAttributes(ctx context.Context, live resource.Live) (changed []types.TargetGroupAttribute, undeclared []string, err error) {
	out, err := r.DescribeTargetGroupAttributes(ctx, &sdk.DescribeTargetGroupAttributesInput{TargetGroupArn: &live.ID})
	if err != nil {
		return nil, nil, err
	}
	if len(out.Attributes) == 0 { // Every target group has some.
		return nil, nil, errLeftOut
	}
	for _, a := range out.Attributes {
		key, value := aws.ToString(a.Key), aws.ToString(a.Value)
		switch _, known := knownAttributes[key]; {
		case known && value != defaultOf(key, live.Properties):
			changed = append(changed, a)
		case !known && !slices.Contains([]string{"", "0", "false", "off"}, value):
			undeclared = append(undeclared, "attributes."+key)
		}
	}
	return changed, undeclared, nil
}

// syncAttributes sends all changes in one call, as AWS checks some attributes against others.
func (r regional) syncAttributes(ctx context.Context, u resource.Update) error {
	wanted := map[string]string{}
	for _, previous := range u.Previous {
		for key := range attributesIn(previous) {
			wanted[key] = defaultOf(key, u.Live.Properties)
		}
	}
	delete(wanted, cookieName) // AWS may refuse an empty name, and one that stays does nothing without app_cookie.
	maps.Copy(wanted, attributesIn(u.Properties))
	changes := differing(wanted, u.Live.Properties)
	if len(changes) == 0 {
		return nil
	}
	return send(ctx, r.ModifyTargetGroupAttributes, resource.Document{groupARN: u.ID, "attributes": changes})
}

func checkAttributes(v resource.Values) []resource.Problem {
	f, seen := familyOf(v), map[string]bool{}
	for i, item := range v.Blocks(attributes) {
		path, key := fmt.Sprint(attributes, ".", i), item.Text("key")
		a, isAttribute := knownAttributes[key]
		if key == stickyType && f != 0 {
			a.words = stickyTypes[f]
		}
		switch value, known := item.String("value"); {
		case !isAttribute:
		case seen[key]:
			return resource.Reject(path, "repeats an earlier item")
		case f != 0 && a.families&f == 0:
			return resource.Reject(path+".key", "does not apply to a target group with this %s and %s", protocol, targetType)
		case known && a.refuses(value) != "":
			return resource.Reject(path+".value", "must be %s", a.refuses(value))
		}
		seen[key] = true
	}
	if conflict := attributeConflict(v); conflict != "" {
		return resource.Reject(attributes, "%s", conflict)
	}
	return nil
}

// attributeConflict says which attributes AWS does not allow together, if there are any.
func attributeConflict(v resource.Values) string {
	is := func(key, value string) bool { return valueOf(key, v) == value }
	switch {
	case familyOf(v) == 0 || !resource.IsKnown(v[attributes]):
	case is(mitigation, "on") && !is(algorithm, "weighted_random"):
		return "can turn on " + mitigation + " only with the algorithm weighted_random"
	case !is(slowStart, "0") && !is(algorithm, "round_robin"):
		return "can have " + slowStart + " only with the algorithm round_robin"
	case is(sticky, "true") && is(stickyType, "app_cookie") && is(cookieName, ""):
		return "needs " + cookieName + " for app_cookie"
	case strings.HasPrefix(valueOf(cookieName, v), "AWSALB"):
		return "cannot have a cookie name that starts with AWSALB"
	case usesUDP(v) && is(clientIP, "false"):
		return "cannot turn off " + clientIP + " for UDP"
	case usesUDP(v) && is(endsUnhealthy, "true"):
		return "cannot turn on " + endsUnhealthy + " for UDP"
	case !is(unhealthyDrain, "0") && is(endsUnhealthy, "true"):
		return "can have " + unhealthyDrain + " only if " + endsUnhealthy + " is false"
	case !is(failsOverLeft, valueOf(failsOverFailed, v)):
		return "must give " + failsOverLeft + " and " + failsOverFailed + " the same value"
	}
	return ""
}
