package elbv2

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	checksOn      = "HealthCheckEnabled"
	checkProtocol = "HealthCheckProtocol"
	checkPort     = "HealthCheckPort"
	checkPath     = "HealthCheckPath"
	checkInterval = "HealthCheckIntervalSeconds"
	checkTimeout  = "HealthCheckTimeoutSeconds"
	toHealthy     = "HealthyThresholdCount"
	toUnhealthy   = "UnhealthyThresholdCount"
	matcher       = "Matcher"
)

// setHealthCheck keeps what the request omits, and gives a default to what the group has never had.
func (g *TargetGroup) setHealthCheck(in doc) *refusal {
	given := in.Only(checksOn, checkProtocol, checkPort, checkPath, checkInterval, checkTimeout, toHealthy, toUnhealthy, matcher)
	check := g.HealthCheck.With(given)
	check = g.defaultHealthCheck(check.Text(checkProtocol)).With(check)
	overTCP, isFunction := check.Text(checkProtocol) == "TCP", g.serves() == function
	if overTCP {
		check = check.Without(checkPath, matcher)
	}
	g.HealthCheck = check
	leastGap := 1
	if g.serves() == network {
		leastGap = 0
	}
	return cmp.Or(
		check.OneOf(checkProtocol, "HTTP", "HTTPS", "TCP"),
		check.Between(checkInterval, 5, 300), check.Between(checkTimeout, 2, 120), check.Between(toHealthy, 2, 10), check.Between(toUnhealthy, 2, 10),
		query.InvalidIf(check.Int(checkInterval)-check.Int(checkTimeout) < leastGap, "Health check interval must be greater than the timeout."),
		query.InvalidIf(overTCP && given.Count(checkPath, matcher) > 0, "Health check paths and matchers are not supported for TCP health checks"),
		query.InvalidIf(overTCP && (g.serves() == application || g.Fixed.Text("TargetType") == "alb"), "Health check protocol 'TCP' is not supported for this target group"),
		query.InvalidIf(isFunction && check.Count(checkProtocol, checkPort) > 0, "A health check protocol or port cannot be specified for target groups with target type 'lambda'"),
		query.InvalidIf(!isFunction && !check.Bool(checksOn), "Health check enabled must be true for target groups with target type '%s'", g.Fixed.Text("TargetType")),
		query.InvalidIf(check.Has(checkPath) && !strings.HasPrefix(check.Text(checkPath), "/"), "A health check path must begin with a '/' character"),
		g.checkMatcher(check.Doc(matcher)),
	)
}

// defaultHealthCheck takes the health check's protocol, if one has been chosen.
func (g *TargetGroup) defaultHealthCheck(protocol string) doc {
	check := doc{
		checksOn: "true", checkProtocol: "HTTP", checkPort: "traffic-port", checkPath: "/", matcher: doc{"HttpCode": "200"},
		checkInterval: "30", checkTimeout: "5", toHealthy: "5", toUnhealthy: "2",
	}
	switch g.serves() {
	case function:
		return check.Without(checkProtocol, checkPort).With(doc{checksOn: "false", checkInterval: "35", checkTimeout: "30", toUnhealthy: "5"})
	case gateway:
		return check.With(doc{checkProtocol: "TCP", checkPort: "80", checkInterval: "10", matcher: doc{"HttpCode": "200-399"}})
	case network:
		if g.Fixed.Text("TargetType") != "alb" {
			check[checkProtocol] = "TCP"
		}
		check[checkTimeout], check[matcher] = "10", doc{"HttpCode": "200-399"}
		if cmp.Or(protocol, check.Text(checkProtocol)) == "HTTP" {
			check[checkTimeout] = "6"
		}
	}
	if g.Fixed.Text("ProtocolVersion") == "GRPC" {
		check[checkPath], check[matcher] = "/AWS.ALB/healthcheck", doc{"GrpcCode": "12"}
	}
	return check
}

func (g *TargetGroup) checkMatcher(m doc) *refusal {
	member, least, most := "HttpCode", 200, 499
	switch {
	case m == nil:
		return nil
	case g.Fixed.Text("ProtocolVersion") == "GRPC":
		member, least, most = "GrpcCode", 0, 99
	case g.serves() == network:
		most = 599
	case g.serves() == gateway:
		most = 399
	}
	codes := strings.FieldsFunc(m.Text(member), func(r rune) bool { return r == ',' || r == '-' })
	return cmp.Or(
		query.InvalidIf(len(m) != 1 || len(codes) == 0, "This target group's matcher takes only %s", member),
		query.Each(codes, func(code string) *refusal {
			n, err := strconv.Atoi(code)
			return query.InvalidIf(err != nil || n < least || n > most, "Health check matcher code '%s' must be within '%d-%d' inclusive", code, least, most)
		}),
	)
}
