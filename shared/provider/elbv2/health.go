package elbv2

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	healthEnabled  = "healthCheckEnabled"
	healthProtocol = "healthCheckProtocol"
	healthPort     = "healthCheckPort"
	healthPath     = "healthCheckPath"
	healthInterval = "healthCheckIntervalSeconds"
	healthTimeout  = "healthCheckTimeoutSeconds"
	toHealthy      = "healthyThresholdCount"
	toUnhealthy    = "unhealthyThresholdCount"
	matcher        = "matcher"
	httpCode       = "httpCode"
	grpcCode       = "grpcCode"
)

var healthCheckNames = []string{healthEnabled, healthProtocol, healthPort, healthPath, healthInterval, healthTimeout, toHealthy, toUnhealthy, matcher}

func healthCheckProperties() []resource.Property {
	codes := func(name, help string, samples ...any) resource.Property {
		return resource.String(name, help).Like(samples...).Matching(`^\d+(-\d+)?(,\d+(-\d+)?)*$`, "a code, a range such as 200-299, or several joined by commas")
	}
	return []resource.Property{
		resource.Bool(healthEnabled, "Whether targets are checked. Only a Lambda function can go unchecked, and by default it does."),
		resource.String(healthProtocol, "How targets are checked. The default is `HTTP` for HTTP and HTTPS, and else `TCP`.").OneOf("HTTP", "HTTPS", "TCP"),
		resource.String(healthPort, "The port to check. The default is `traffic-port`, or 80 for GENEVE.").Like("traffic-port", "8081").
			Matching(`^(traffic-port|[1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])$`, "a port, or traffic-port"),
		resource.String(healthPath, "The path that an HTTP check asks for. The default is `/`, or `/AWS.ALB/healthcheck` for gRPC.").AtMost(1024).
			Like("/health", "/ready?deep=1").Matching(`^/\S*$`, "a path that starts with /"),
		resource.Int(healthInterval, "The seconds between two checks. The default is 30, or 35 for a function and 10 for GENEVE.").Between(5, 300).Like(40, 300),
		resource.Int(healthTimeout, "The seconds after which a check has failed. The default is 5 to 10, by protocol, or 30 for a function.").Between(2, 120).Like(2, 8),
		resource.Int(toHealthy, "How many checks in a row make a target healthy. The default is 5.").Between(2, 10),
		resource.Int(toUnhealthy, "How many failures in a row make a target unhealthy. The default is 2, or 5 for a function.").Between(2, 10),
		resource.Object(matcher, "The answers that pass an HTTP check.",
			codes(httpCode, "HTTP status codes. The default is 200 for HTTP and HTTPS, and else 200-399.", "200,204", "200-299"),
			codes(grpcCode, "gRPC status codes. The default is 12.", "0", "0-5"),
		),
	}
}

// healthDefaults are what AWS gives a target group with these properties. No request clears a setting, so removing one sends its default.
func healthDefaults(v resource.Values) resource.Values {
	d := resource.Values{
		healthEnabled: true, healthProtocol: "HTTP", healthPort: "traffic-port", healthPath: "/", matcher: map[string]any{httpCode: "200"},
		healthInterval: 30.0, healthTimeout: 5.0, toHealthy: 5.0, toUnhealthy: 2.0,
	}
	switch familyOf(v) {
	case function:
		d[healthEnabled], d[healthInterval], d[healthTimeout], d[toUnhealthy] = false, 35.0, 30.0, 5.0
		delete(d, healthProtocol)
		delete(d, healthPort)
	case gateway:
		d[healthProtocol], d[healthPort], d[healthInterval], d[matcher] = "TCP", "80", 10.0, map[string]any{httpCode: "200-399"}
	case network:
		if v.Text(targetType) != "alb" {
			d[healthProtocol] = "TCP"
		}
		d[healthTimeout], d[matcher] = 10.0, map[string]any{httpCode: "200-399"}
		if d.With(v).Text(healthProtocol) == "HTTP" {
			d[healthTimeout] = 6.0
		}
	case application:
		if v.Text(protocolVersion) == "GRPC" {
			d[healthPath], d[matcher] = "/AWS.ALB/healthcheck", map[string]any{grpcCode: "12"}
		}
	}
	return d
}

// foreignHealthCheck holds the live settings that are not the default, and that none of the revisions has set.
func foreignHealthCheck(live resource.Values, revisions ...resource.Values) resource.Values {
	defaults := healthDefaults(live)
	return live.Only(slices.DeleteFunc(slices.Clone(healthCheckNames), func(name string) bool {
		return reflect.DeepEqual(live[name], defaults[name]) || slices.ContainsFunc(revisions, func(v resource.Values) bool { return v.Has(name) })
	})...)
}

func (r regional) syncHealthCheck(ctx context.Context, u resource.Update) error {
	live := u.Live.Properties
	wanted := foreignHealthCheck(live, u.Previous...).With(u.Properties)
	wanted = healthDefaults(wanted).With(wanted)
	doc := resource.Document{}
	for _, name := range healthCheckNames {
		applies := wanted.Text(healthProtocol) != "TCP" || name != healthPath && name != matcher
		if applies && wanted.Has(name) && !reflect.DeepEqual(wanted[name], live[name]) {
			doc[name] = wanted[name]
		}
	}
	if len(doc) == 0 {
		return nil
	}
	doc[groupARN] = u.ID
	return send(ctx, r.ModifyTargetGroup, doc)
}

func checkHealthProtocol(v resource.Values) []resource.Problem {
	f := familyOf(v)
	overTCP := healthDefaults(v).With(v).Text(healthProtocol) == "TCP"
	firstOf := func(a, b string) string {
		if v.Has(a) {
			return a
		}
		return b
	}
	switch {
	case f == 0:
	case f == function && (v.Has(healthProtocol) || v.Has(healthPort)):
		return resource.Reject(firstOf(healthProtocol, healthPort), "does not apply to a Lambda function")
	case f != function && v[healthEnabled] == false:
		return resource.Reject(healthEnabled, "can be false only for a Lambda function")
	case overTCP && (f == application || v.Text(targetType) == "alb"):
		return resource.Reject(healthProtocol, "must be HTTP or HTTPS for these targets")
	case overTCP && (v.Has(healthPath) || v.Has(matcher)):
		return resource.Reject(firstOf(healthPath, matcher), "needs a %s of HTTP or HTTPS", healthProtocol)
	}
	return nil
}

func checkMatcher(v resource.Values) []resource.Problem {
	f, m := familyOf(v), v.Block(matcher)
	if f == 0 || m == nil {
		return nil
	}
	field, least, most := httpCode, 200, cmp.Or(map[family]int{network: 599, gateway: 399}[f], 499)
	if v.Text(protocolVersion) == "GRPC" {
		field, least, most = grpcCode, 0, 99
	}
	if !m.Has(field) || len(m) > 1 {
		return resource.Reject(matcher, "must have %s and nothing else, for this %s", field, protocolVersion)
	}
	for code := range strings.FieldsFuncSeq(m.Text(field), func(r rune) bool { return r == ',' || r == '-' }) {
		if n, _ := strconv.Atoi(code); n < least || n > most {
			return resource.Reject(matcher+"."+field, "must be within %d-%d for this protocol", least, most)
		}
	}
	return nil
}

// checkTimeout only warns where a default is at fault, since a group that exists may have another value.
func checkTimeout(v resource.Values) []resource.Problem {
	f, whole := familyOf(v), healthDefaults(v).With(v)
	interval, hasInterval := whole.Number(healthInterval)
	timeout, hasTimeout := whole.Number(healthTimeout)
	switch {
	case f == 0 || !hasInterval || !hasTimeout || timeout < interval || timeout == interval && f != application && f != function:
		return nil
	case !v.Has(healthTimeout):
		return resource.Warn(healthInterval, "is not above the default %s of %v, which AWS refuses: set both", healthTimeout, timeout)
	case !v.Has(healthInterval):
		return resource.Warn(healthTimeout, "is not below the default %s of %v, which AWS refuses: set both", healthInterval, interval)
	}
	return resource.Reject(healthTimeout, "must be less than %s", healthInterval)
}
