package autoscaling

import (
	"cmp"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const preparedCapacity = "MaxGroupPreparedCapacity"

// putWarmPool keeps what the request omits.
func putWarmPool(c call, g *Group, in doc) (doc, *refusal) {
	g.WarmPool = doc{"MinSize": "0", "PoolState": "Stopped"}.With(g.WarmPool).With(in.WithoutEmpty())
	if g.WarmPool.Int(preparedCapacity) == -1 {
		delete(g.WarmPool, preparedCapacity)
	}
	return nil, cmp.Or(
		checkCounts(in, "MinSize"),
		in.Between(preparedCapacity, -1, unbounded),
		in.OneOf("PoolState", "Stopped", "Running", "Hibernated"),
		query.InvalidIf(g.launchesSpot(c), "A warm pool cannot be added to a group that launches Spot Instances."),
		query.If(!g.WarmPoolGoneAt.IsZero(), "ResourceInUse", "The warm pool of %s is pending delete.", g.Name),
	)
}

func (g *Group) launchesSpot(c call) bool {
	const share = "OnDemandPercentageAboveBaseCapacity"
	_, v, _ := findVersion(c, templateOf(g.Document)) // A launch configuration has no version.
	shares := g.Document.Doc(mixedPolicy, "InstancesDistribution")
	return v.Data.Doc("InstanceMarketOptions").Text("MarketType") == "spot" || shares.Has(share) && shares.Int(share) < 100
}

func (g *Group) warmPoolSize() int {
	ceiling := g.Document.Int("MaxSize")
	if g.WarmPool.Has(preparedCapacity) {
		ceiling = g.WarmPool.Int(preparedCapacity)
	}
	return g.instancesFor(max(ceiling-g.Desired(), g.WarmPool.Int("MinSize")))
}

// describeWarmPool makes the instances up from the pool's size.
func describeWarmPool(c call, g *Group, in doc) (doc, *refusal) {
	if g.WarmPool == nil {
		return page(in, "Instances", nil)
	}
	state := "Warmed:" + g.WarmPool.Text("PoolState")
	if !g.WarmPoolGoneAt.IsZero() {
		state = "Warmed:" + terminating
	}
	warmed := map[string]doc{}
	if launch, refused := resolve(c, g.Document); refused == nil {
		for i := range g.warmPoolSize() {
			id := fmt.Sprintf("i-%08xf%08x", g.Serial, i)
			warmed[id] = Instance{ID: id, Zone: g.zones()[0], Launch: launch, State: state}.info(c)
		}
	}
	for _, instance := range g.Retained {
		warmed[instance.ID] = instance.info(c)
	}
	out, refused := page(in, "Instances", warmed)
	return out.With(doc{"WarmPoolConfiguration": g.WarmPool}), refused
}

func deleteWarmPool(c call, g *Group, _ doc) (doc, *refusal) {
	if g.WarmPool == nil {
		return nil, query.Invalid("No warm pool found for Auto Scaling group %s", g.Name)
	}
	g.WarmPool["Status"], g.WarmPoolGoneAt = "PendingDelete", cmp.Or(g.WarmPoolGoneAt, g.Clock.Add(c.Operation))
	return nil, nil
}

func (g *Group) stepWarmPool() {
	if g.due(g.WarmPoolGoneAt) {
		g.WarmPool, g.WarmPoolGoneAt = nil, time.Time{}
	}
}
