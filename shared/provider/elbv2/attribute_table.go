package elbv2

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// attribute is one of a target group's attributes, as the SDK describes it.
type attribute struct {
	families family
	// usual is the default, unless defaultOf knows better.
	usual string
	// Its value is one of words, or a number from least to most. With neither, it is any text.
	words       []string
	least, most int
}

const (
	sticky          = "stickiness.enabled"
	stickyType      = "stickiness.type"
	cookieName      = "stickiness.app_cookie.cookie_name"
	crossZone       = "load_balancing.cross_zone.enabled"
	algorithm       = "load_balancing.algorithm.type"
	mitigation      = "load_balancing.algorithm.anomaly_mitigation"
	slowStart       = "slow_start.duration_seconds"
	clientIP        = "preserve_client_ip.enabled"
	endsDrained     = "deregistration_delay.connection_termination.enabled"
	endsUnhealthy   = "target_health_state.unhealthy.connection_termination.enabled"
	unhealthyDrain  = "target_health_state.unhealthy.draining_interval_seconds"
	failsOverLeft   = "target_failover.on_deregistration"
	failsOverFailed = "target_failover.on_unhealthy"

	week        = 7 * 24 * 3600
	mostTargets = 10000
)

func flag(families family, usual string) attribute { return choice(families, usual, "true", "false") }

func choice(families family, usual string, others ...string) attribute {
	return attribute{families: families, usual: usual, words: slices.Compact(slices.Sorted(slices.Values(append(others, usual))))}
}

func number(families family, usual string, least, most int, words ...string) attribute {
	return attribute{families, usual, words, least, most}
}

// zonal are the families of Application and Network Load Balancers.
const zonal = application | function | network

var knownAttributes = map[string]attribute{
	"deregistration_delay.timeout_seconds": number(application|network|gateway, "300", 0, 3600),
	sticky:                                 flag(zonal|gateway, "false"),
	stickyType:                             choice(zonal|gateway, "lb_cookie", "app_cookie", "source_ip", "source_ip_dest_ip", "source_ip_dest_ip_proto"),

	crossZone: choice(zonal, "use_load_balancer_configuration", "true", "false"),

	"target_group_health.dns_failover.minimum_healthy_targets.count":                 number(zonal, "1", 1, mostTargets, "off"),
	"target_group_health.dns_failover.minimum_healthy_targets.percentage":            number(zonal, "off", 1, 100, "off"),
	"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count":      number(zonal, "1", 1, mostTargets),
	"target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": number(zonal, "off", 1, 100, "off"),

	algorithm:  choice(application, "round_robin", "least_outstanding_requests", "weighted_random"),
	mitigation: choice(application, "off", "on"),
	slowStart:  number(application, "0", 30, 900, "0"),
	cookieName: {families: application},

	"stickiness.app_cookie.duration_seconds":            number(application, "86400", 1, week),
	"stickiness.lb_cookie.duration_seconds":             number(application, "86400", 1, week),
	"waf.http2.traffic_inspection_behavior":             choice(application, "inspect_immediately", "inspect_after_sufficient_data"),
	"routing.http2.rst_stream_error_forwarding.enabled": flag(application, "false"),
	"lambda.multi_value_headers.enabled":                flag(function, "false"),

	endsDrained:                 flag(network, "false"),
	clientIP:                    flag(network, "true"),
	"proxy_protocol_v2.enabled": flag(network, "false"),
	endsUnhealthy:               flag(network, "true"),
	unhealthyDrain:              number(network, "0", 0, 360000),

	failsOverLeft:                              choice(gateway, "no_rebalance", "rebalance"),
	failsOverFailed:                            choice(gateway, "no_rebalance", "rebalance"),
	"send_tcp_reset.on_unhealthy.enabled":      flag(gateway, "false"),
	"send_tcp_reset.on_deregistration.enabled": flag(gateway, "false"),
}

// stickyTypes have each family's default first.
var stickyTypes = map[family][]string{
	application: {"lb_cookie", "app_cookie"}, function: {"lb_cookie", "app_cookie"},
	network: {"source_ip"}, gateway: {"source_ip_dest_ip_proto", "source_ip_dest_ip"},
}

func usesUDP(group resource.Values) bool { return strings.HasSuffix(group.Text(protocol), "UDP") }

// defaultOf is an attribute's value in a new target group with these properties.
func defaultOf(key string, group resource.Values) string {
	switch f, chosen := familyOf(group), group.Text(protocol); {
	case key == stickyType && f != 0:
		return stickyTypes[f][0]
	case key == endsDrained && usesUDP(group):
		return "true"
	case key == endsUnhealthy && usesUDP(group), key == clientIP && group.Text(targetType) == "ip" && (chosen == "TCP" || chosen == "TLS"):
		return "false"
	}
	return knownAttributes[key].usual
}

// refuses says what the attribute takes, or nothing if it takes the value.
func (a attribute) refuses(value string) string {
	n, err := strconv.Atoi(value)
	inRange := err == nil && a.most > 0 && n >= a.least && n <= a.most && strconv.Itoa(n) == value
	if inRange || slices.Contains(a.words, value) || a.words == nil && a.most == 0 {
		return ""
	}
	choices := slices.Clone(a.words)
	if a.most > 0 {
		choices = append(choices, fmt.Sprintf("a number from %d to %d", a.least, a.most))
	}
	return strings.Join(choices, " or ")
}
