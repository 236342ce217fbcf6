package elbv2

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// defaultAttributes are all the attributes that the group has.
func (g *TargetGroup) defaultAttributes() map[string]string {
	const (
		common = "deregistration_delay.timeout_seconds=300 stickiness.enabled=false "
		zonal  = `load_balancing.cross_zone.enabled=use_load_balancer_configuration
			target_group_health.dns_failover.minimum_healthy_targets.count=1 target_group_health.dns_failover.minimum_healthy_targets.percentage=off
			target_group_health.unhealthy_state_routing.minimum_healthy_targets.count=1
			target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage=off `
	)
	listed := map[string]string{
		function: "lambda.multi_value_headers.enabled=false",
		application: common + zonal + `stickiness.type=lb_cookie load_balancing.algorithm.type=round_robin load_balancing.algorithm.anomaly_mitigation=off
			slow_start.duration_seconds=0 stickiness.app_cookie.cookie_name= stickiness.app_cookie.duration_seconds=86400 stickiness.lb_cookie.duration_seconds=86400
			waf.http2.traffic_inspection_behavior=inspect_immediately routing.http2.rst_stream_error_forwarding.enabled=false`,
		network: common + zonal + `stickiness.type=source_ip deregistration_delay.connection_termination.enabled=false preserve_client_ip.enabled=true
			proxy_protocol_v2.enabled=false target_health_state.unhealthy.connection_termination.enabled=true target_health_state.unhealthy.draining_interval_seconds=0`,
		gateway: common + `stickiness.type=source_ip_dest_ip_proto target_failover.on_deregistration=no_rebalance target_failover.on_unhealthy=no_rebalance
			send_tcp_reset.on_unhealthy.enabled=false send_tcp_reset.on_deregistration.enabled=false`,
	}[g.serves()]
	attributes := map[string]string{}
	for pair := range strings.FieldsSeq(listed) {
		key, value, _ := strings.Cut(pair, "=")
		attributes[key] = value
	}
	switch protocol := g.Fixed.Text("Protocol"); {
	case strings.HasSuffix(protocol, "UDP"):
		attributes["deregistration_delay.connection_termination.enabled"] = "true"
		attributes["target_health_state.unhealthy.connection_termination.enabled"] = "false"
	case g.Fixed.Text("TargetType") == "ip" && (protocol == "TCP" || protocol == "TLS"):
		attributes["preserve_client_ip.enabled"] = "false"
	}
	return attributes
}

func describeAttributes(_ call, g *TargetGroup, _ doc) (doc, *refusal) {
	return doc{"Attributes": pairs(g.Attributes)}, nil
}

// modifyAttributes keeps those that the request omits.
func modifyAttributes(_ call, g *TargetGroup, in doc) (doc, *refusal) {
	refused := query.Each(in.Docs("Attributes"), func(attribute doc) *refusal {
		key := attribute.Text("Key")
		_, known := g.Attributes[key]
		g.Attributes[key] = attribute.Text("Value")
		return query.InvalidIf(!known, "Target group attribute key '%s' is not recognized", key)
	})
	return doc{"Attributes": pairs(g.Attributes)}, cmp.Or(in.Require("Attributes"), refused, g.checkAttributes())
}

func (g *TargetGroup) checkAttributes() *refusal {
	const conflict = "InvalidConfigurationRequest"
	a := doc{}
	for key, value := range g.Attributes {
		a[key] = value
	}
	algorithm, slowStart := a.Text("load_balancing.algorithm.type"), a.Int("slow_start.duration_seconds")
	return cmp.Or(
		a.Between("deregistration_delay.timeout_seconds", 0, 3600),
		a.Between("slow_start.duration_seconds", 0, 900),
		a.Between("stickiness.lb_cookie.duration_seconds", 1, 604800),
		a.OneOf("stickiness.enabled", "true", "false"),
		a.OneOf("load_balancing.algorithm.type", "round_robin", "least_outstanding_requests", "weighted_random"),
		query.InvalidIf(slowStart > 0 && slowStart < 30, "A slow start lasts 30 to 900 seconds"),
		query.If(slowStart > 0 && algorithm != "round_robin", conflict, "Slow start cannot be used with the %s algorithm", algorithm),
		query.If(a.Text("load_balancing.algorithm.anomaly_mitigation") == "on" && algorithm != "weighted_random", conflict,
			"Anomaly mitigation needs the weighted_random algorithm"),
		query.If(a.Text("target_failover.on_deregistration") != a.Text("target_failover.on_unhealthy"), conflict, "The two failover attributes must have the same value"),
		query.If(strings.HasSuffix(g.Fixed.Text("Protocol"), "UDP") && !a.Bool("preserve_client_ip.enabled"), conflict,
			"Client IP preservation cannot be disabled for UDP and TCP_UDP target groups"),
	)
}

func pairs(values map[string]string) []doc {
	var list []doc
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, doc{"Key": key, "Value": values[key]})
	}
	return list
}
