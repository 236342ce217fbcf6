// Package elbv2 simulates the target groups of Elastic Load Balancing.
package elbv2

import (
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

type (
	doc     = query.Doc
	call    = query.Call
	refusal = query.Error
)

const groupARN = "TargetGroupArn"

// TargetGroup has its documents spelled as in requests.
type TargetGroup struct {
	Region, Name, ARN string
	// Fixed holds what only CreateTargetGroup takes, and HealthCheck what ModifyTargetGroup can change.
	Fixed, HealthCheck query.Doc
	Attributes, Tags   map[string]string
	// Targets are those that were registered by a call, by id and port.
	Targets       map[string]query.Doc
	LoadBalancers []string
}

const (
	// targetGroups are keyed by region and name, and deleted by ARN.
	targetGroups core.Table[*TargetGroup] = "elbv2.target-group"
	deleted      core.Table[bool]         = "elbv2.deleted"
)

// WasDeleted tells a target group that has gone from a made-up one, which other services accept.
func WasDeleted(tx *core.Tx, arn string) bool { return deleted.Has(tx, arn) }

// Members lists the instances that another service has registered with a target group.
type Members func(tx *core.Tx, region, arn string) []string

func Service(members Members) core.Service {
	return &query.API{
		Service: "elasticloadbalancing", Version: "2015-12-01", Namespace: "http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/",
		Actions: map[string]query.Action{
			"CreateTargetGroup":             createGroup,
			"DescribeTargetGroups":          describeGroups,
			"ModifyTargetGroup":             changing(modifyGroup),
			"DeleteTargetGroup":             deleteGroup,
			"DescribeTargetGroupAttributes": reading(describeAttributes),
			"ModifyTargetGroupAttributes":   changing(modifyAttributes),
			"RegisterTargets":               changing(registerTargets),
			"DeregisterTargets":             changing(deregisterTargets),
			"DescribeTargetHealth":          reading(members.describeHealth),
			"AddTags":                       addTags,
			"RemoveTags":                    removeTags,
			"DescribeTags":                  describeTags,
		},
	}
}

var arnShape = core.Pattern(`^arn:aws:elasticloadbalancing:([^:]+):(\d{12}):targetgroup/([A-Za-z0-9-]{1,32})/[0-9a-f]{16}$`)

const notFound = "TargetGroupNotFound"

func find(c call, arn string) (*TargetGroup, *refusal) {
	parts := arnShape().FindStringSubmatch(arn)
	if parts == nil || parts[1] != c.Region || parts[2] != query.Account {
		return nil, query.Invalid("'%s' is not a valid target group ARN", arn)
	}
	if g, found := targetGroups.Get(c.Tx, c.Region, parts[3]); found && g.ARN == arn {
		return g, nil
	}
	return nil, query.Errorf(notFound, "One or more target groups not found")
}

func (g *TargetGroup) save(c call) { targetGroups.Put(c.Tx, g, g.Region, g.Name) }

// groupAction acts on the target group that a request names.
type groupAction func(c call, g *TargetGroup, in doc) (doc, *refusal)

func reading(action groupAction) query.Action {
	return func(c call, in doc) (doc, *refusal) {
		g, refused := find(c, in.Text(groupARN))
		if refused != nil {
			return nil, refused
		}
		return action(c, g, in.Without(groupARN))
	}
}

func changing(action groupAction) query.Action {
	return reading(func(c call, g *TargetGroup, in doc) (doc, *refusal) {
		out, refused := action(c, g, in)
		g.save(c)
		return out, refused
	})
}

// Inspector reaches the present state directly: no call is logged, and no fault or lag applies.
type Inspector struct{ store *core.Store }

func Inspect(store *core.Store) Inspector { return Inspector{store} }

// TargetGroups are ordered by region and name.
func (in Inspector) TargetGroups() (all []*TargetGroup) {
	in.store.View(func(tx *core.Tx) { all = targetGroups.List(tx) })
	return all
}

// SetLoadBalancers names the load balancers whose listeners forward to a target group.
func (in Inspector) SetLoadBalancers(region, name string, balancers ...string) error {
	return in.store.Update(func(tx *core.Tx) error {
		g, found := targetGroups.Get(tx, region, name)
		if !found {
			return errors.New("there is no such target group")
		}
		g.LoadBalancers = slices.Clone(balancers)
		for i, balancer := range balancers {
			g.LoadBalancers[i] = fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:loadbalancer/app/%s/%016x", region, query.Account, balancer, i+1)
		}
		g.save(call{Tx: tx, Region: region})
		return nil
	})
}
