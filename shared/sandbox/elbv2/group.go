package elbv2

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	maxGroups  = 3000
	maxPerCall = 20
	maxPage    = 400
)

// The load balancers that a target group can serve. One for a Lambda function serves an application one, with rules of its own.
const (
	application = "application"
	network     = "network"
	gateway     = "gateway"
	function    = "lambda"
)

func (g *TargetGroup) serves() string {
	switch g.Fixed.Text("Protocol") {
	case "":
		return function
	case "HTTP", "HTTPS":
		return application
	case "GENEVE":
		return gateway
	}
	return network
}

var (
	fixedMembers = []string{"TargetType", "IpAddressType", "Protocol", "ProtocolVersion", "Port", "VpcId", "TargetControlPort"}
	nameShape    = core.Pattern(`^[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?$`)
)

// createGroup answers with the group that has the name already, if that has the same settings.
func createGroup(c call, in doc) (doc, *refusal) {
	g := &TargetGroup{
		Region: c.Region, Name: in.Text("Name"), Fixed: doc{"TargetType": "instance", "IpAddressType": "ipv4"}.With(in.Only(fixedMembers...)),
		Tags: map[string]string{}, Targets: map[string]doc{},
	}
	if g.serves() == application {
		g.Fixed = doc{"ProtocolVersion": "HTTP1"}.With(g.Fixed)
	}
	g.Attributes = g.defaultAttributes()
	if refused := cmp.Or(g.checkFixed(), g.setHealthCheck(in), g.addTags(in.Docs("Tags"))); refused != nil {
		return nil, refused
	}
	if other, taken := targetGroups.Get(c.Tx, c.Region, g.Name); taken {
		same := reflect.DeepEqual(other.Fixed, g.Fixed) && reflect.DeepEqual(other.HealthCheck, g.HealthCheck)
		return doc{"TargetGroups": []doc{other.info()}},
			query.If(!same, "DuplicateTargetGroupName", "A target group with the same name '%s' exists, but with different settings", g.Name)
	}
	g.ARN = fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:targetgroup/%s/%016x", c.Region, query.Account, g.Name, c.Next("target group"))
	g.save(c)
	return doc{"TargetGroups": []doc{g.info()}},
		query.If(targetGroups.Count(c.Tx, c.Region) > maxGroups, "TooManyTargetGroups", "The limit of %d target groups would be exceeded", maxGroups)
}

func (g *TargetGroup) checkFixed() *refusal {
	f := g.Fixed
	placed := f.Require("Protocol", "Port", "VpcId")
	if f.Text("TargetType") == function {
		placed = query.InvalidIf(f.Count("Protocol", "Port", "VpcId") > 0, "A protocol, port or VPC cannot be specified for target groups with target type 'lambda'")
	}
	return cmp.Or(
		query.InvalidIf(!nameShape().MatchString(g.Name), "A target group's name has 1 to 32 alphanumeric characters or hyphens, and no hyphen at either end"),
		f.OneOf("TargetType", "instance", "ip", "lambda", "alb"),
		f.OneOf("IpAddressType", "ipv4", "ipv6"),
		f.OneOf("Protocol", "HTTP", "HTTPS", "TCP", "TLS", "UDP", "TCP_UDP", "GENEVE", "QUIC", "TCP_QUIC"),
		f.OneOf("ProtocolVersion", "HTTP1", "HTTP2", "GRPC"),
		f.Between("Port", 1, 65535), f.Between("TargetControlPort", 1, 65535),
		placed,
		query.InvalidIf(f.Has("ProtocolVersion") && g.serves() != application, "A protocol version can be specified only for HTTP and HTTPS target groups"),
		query.InvalidIf(g.serves() == gateway && f.Int("Port") != 6081, "The port must be 6081 for the GENEVE protocol"),
		query.InvalidIf(f.Text("TargetType") == "alb" && f.Text("Protocol") != "TCP", "The protocol must be TCP for target groups with target type 'alb'"),
	)
}

func (g *TargetGroup) info() doc {
	return g.Fixed.With(g.HealthCheck).With(doc{groupARN: g.ARN, "TargetGroupName": g.Name, "LoadBalancerArns": g.LoadBalancers})
}

// describeGroups fails as a whole if any that it is asked for does not exist.
func describeGroups(c call, in doc) (doc, *refusal) {
	arns, names, balancer := in.Texts("TargetGroupArns"), in.Texts("Names"), in.Text("LoadBalancerArn")
	found := map[string]doc{}
	if len(arns)+len(names) == 0 {
		for _, g := range targetGroups.List(c.Tx, c.Region) {
			if balancer == "" || slices.Contains(g.LoadBalancers, balancer) {
				found[g.Name] = g.info()
			}
		}
	}
	if refused := cmp.Or(
		query.InvalidIf(in.Count("TargetGroupArns", "Names", "LoadBalancerArn") > 1, "Only one of a load balancer ARN, names and target group ARNs can be specified"),
		query.InvalidIf(len(arns)+len(names) > maxPerCall, "You cannot describe more than %d target groups at a time", maxPerCall),
		in.Between("PageSize", 1, maxPage),
		query.Each(arns, func(arn string) *refusal {
			g, refused := find(c, arn)
			if refused == nil {
				found[g.Name] = g.info()
			}
			return refused
		}),
		query.Each(names, func(name string) *refusal {
			g, exists := targetGroups.Get(c.Tx, c.Region, name)
			if exists {
				found[name] = g.info()
			}
			return query.If(!exists, notFound, "One or more target groups not found")
		}),
	); refused != nil {
		return nil, refused
	}
	page, next, refused := query.Page(found, in.Text("Marker"), cmp.Or(in.Int("PageSize"), maxPage))
	return doc{"TargetGroups": page, "NextMarker": next}, refused
}

func modifyGroup(_ call, g *TargetGroup, in doc) (doc, *refusal) {
	refused := g.setHealthCheck(in)
	return doc{"TargetGroups": []doc{g.info()}}, refused
}

// deleteGroup minds only listeners. An Auto Scaling group does not hold on to its target groups.
func deleteGroup(c call, in doc) (doc, *refusal) {
	g, refused := find(c, in.Text(groupARN))
	switch {
	case refused != nil && refused.Code == notFound:
		return nil, nil
	case refused != nil:
		return nil, refused
	case len(g.LoadBalancers) > 0:
		return nil, query.Errorf("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", g.ARN)
	}
	targetGroups.Delete(c.Tx, c.Region, g.Name)
	deleted.Put(c.Tx, true, g.ARN)
	return nil, nil
}
