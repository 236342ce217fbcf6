package autoscaling

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/elbv2"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	adding   = "Adding"
	added    = "Added"
	draining = "Removing"

	maxAttachmentsPerCall = 10
	maxAttachmentsPerType = 50
)

// Attachment is a load balancer (of Type elb), a target group (elbv2) or a VPC Lattice target group (vpc-lattice).
type Attachment struct {
	Identifier, Type string
	// State is Adding, Added or Removing. The first and the last end at Until.
	State string
	Until time.Time
}

// trafficAPI is one of three sets of calls, which all work on the same attachments.
type trafficAPI struct {
	// sourceType is empty for the calls that take every type.
	sourceType             string
	request, reply, member string
}

var (
	loadBalancers  = trafficAPI{"elb", "LoadBalancerNames", "LoadBalancers", "LoadBalancerName"}
	targetGroups   = trafficAPI{"elbv2", "TargetGroupARNs", "LoadBalancerTargetGroups", "LoadBalancerTargetGroupARN"}
	trafficSources = trafficAPI{"", "TrafficSources", "TrafficSources", "Identifier"}
)

func (api trafficAPI) named(in doc) []Attachment {
	var named []Attachment
	for _, id := range in.Texts(api.request) {
		named = append(named, Attachment{Identifier: id, Type: api.sourceType})
	}
	for _, source := range in.Docs(api.request) {
		id := source.Text("Identifier")
		named = append(named, Attachment{Identifier: id, Type: cmp.Or(source.Text("Type"), typeOfSource(id))})
	}
	return named
}

func typeOfSource(id string) string {
	switch {
	case strings.Contains(id, ":vpc-lattice:"):
		return "vpc-lattice"
	case strings.HasPrefix(id, "arn:"):
		return targetGroups.sourceType
	}
	return loadBalancers.sourceType
}

func (api trafficAPI) checkCall(in doc) *refusal {
	return cmp.Or(in.Require(api.request),
		query.InvalidIf(len(api.named(in)) > maxAttachmentsPerCall, "At most %d %s may be passed in one call", maxAttachmentsPerCall, api.request))
}

func (api trafficAPI) attach(c call, g *Group, in doc) (doc, *refusal) {
	return nil, cmp.Or(api.checkCall(in), g.attach(c, api.named(in)))
}

func (g *Group) attachmentAt(id string) int {
	return slices.IndexFunc(g.Attachments, func(a Attachment) bool { return a.Identifier == id })
}

func (g *Group) attach(c call, sources []Attachment) *refusal {
	return query.Each(sources, func(source Attachment) *refusal {
		source.State, source.Until = adding, g.Clock.Add(c.Operation)
		if i := g.attachmentAt(source.Identifier); i < 0 {
			g.Attachments = append(g.Attachments, source)
		} else if g.Attachments[i].State == draining {
			g.Attachments[i] = source
		}
		given := doc{"Identifier": source.Identifier, "Type": source.Type}
		return cmp.Or(
			given.Require("Identifier"),
			query.InvalidIf(elbv2.WasDeleted(c.Tx, source.Identifier), "Provided Target Groups may not be valid. Please ensure they exist and try again."),
			given.OneOf("Type", "elb", "elbv2", "vpc-lattice"),
			checkLimit(len(trafficAPI{sourceType: source.Type}.attached(g)), maxAttachmentsPerType, "traffic sources of one type"),
		)
	})
}

func (api trafficAPI) detach(c call, g *Group, in doc) (doc, *refusal) {
	return nil, cmp.Or(api.checkCall(in), query.Each(api.named(in), func(source Attachment) *refusal {
		i := g.attachmentAt(source.Identifier)
		if i < 0 {
			return query.Invalid("Trying to remove %s that are not part of the group: %s", api.reply, source.Identifier)
		}
		if a := &g.Attachments[i]; a.State != draining {
			a.State, a.Until = draining, g.Clock.Add(c.Operation)
		}
		return nil
	}))
}

func (g *Group) stepAttachments() {
	g.Attachments = slices.DeleteFunc(g.Attachments, func(a Attachment) bool { return a.State == draining && g.due(a.Until) })
	for i := range g.Attachments {
		if a := &g.Attachments[i]; g.due(a.Until) {
			a.State, a.Until = added, time.Time{}
		}
	}
}

// attached lists the attachments as a group's description does, without those on their way out.
func (api trafficAPI) attached(g *Group) []any {
	var list []any
	for _, a := range g.Attachments {
		switch {
		case a.State == draining:
		case api.sourceType == "":
			list = append(list, doc{"Identifier": a.Identifier, "Type": a.Type})
		case api.sourceType == a.Type:
			list = append(list, a.Identifier)
		}
	}
	return list
}

func (api trafficAPI) describe(_ call, g *Group, in doc) (doc, *refusal) {
	serving := slices.ContainsFunc(g.Instances, func(i Instance) bool { return i.State == inService })
	found := map[string]doc{}
	for _, a := range g.Attachments {
		info := doc{api.member: a.Identifier, "State": a.State}
		if a.State == added && serving {
			info["State"] = inService
		}
		if api.sourceType == "" {
			info["Type"], info["TrafficSource"] = a.Type, a.Identifier
		}
		if a.Type == cmp.Or(api.sourceType, in.Text("TrafficSourceType"), a.Type) {
			found[a.Identifier] = info
		}
	}
	return page(in, api.reply, found)
}
