package spot

import (
	"context"
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ resource.Server = (*elastigroup)(nil)
	_ resource.Server = (*beanstalk)(nil)
	_ resource.Server = (*oceanCluster)(nil)
)

// Serving holds the healthy instances against the live target, which Spot's own scaling may have moved.
func (g *elastigroup) Serving(ctx context.Context, ref resource.Ref) (resource.Progress, error) {
	conn, path, err := g.open(ctx, ref)
	if err != nil {
		return resource.Progress{}, err
	}
	doc, err := g.read(ctx, conn, ref.ID)
	if err != nil {
		return resource.Progress{}, err
	}
	target, err := g.target(doc)
	if err != nil {
		return resource.Progress{}, err
	}
	instances, err := conn.send(ctx, get(path+"/status"))
	if err != nil {
		return resource.Progress{}, err
	}
	health, err := healthByInstance(ctx, conn, path)
	if err != nil {
		return resource.Progress{}, err
	}
	checked := textAt(doc, "compute.launchSpecification.healthCheckType") != ""
	var serving []resource.Document
	for _, instance := range instances {
		verdict := health[textAt(instance, "instanceId")]
		// With no health check, an instance may never read as healthy.
		runsUnchecked := !checked && verdict != "UNHEALTHY" && strings.EqualFold(textAt(instance, "status"), "running")
		if verdict == "HEALTHY" || runsUnchecked {
			serving = append(serving, instance)
		}
	}
	if textAt(doc, "capacity.unit") != "weight" || target == 0 {
		return tally(len(serving), int(target), "instances are healthy"), nil
	}
	if units, known := totalWeight(ref.Properties, serving); known && len(ref.Properties.Blocks("instanceTypesWeights")) > 0 {
		return tally(units, int(target), "units of weight are healthy"), nil
	}
	// Spot has weights of its own for the types that the spec gives none, so ask for all that it launched.
	return tally(len(serving), max(1, len(instances)), "instances are healthy"), nil
}

func healthByInstance(ctx context.Context, conn connection, groupPath string) (map[string]string, error) {
	items, err := conn.send(ctx, get(groupPath+"/instanceHealthiness"))
	health := make(map[string]string, len(items))
	for _, item := range items {
		health[textAt(item, "instanceId")] = strings.ToUpper(textAt(item, "healthStatus"))
	}
	return health, err
}

// totalWeight is not known if the spec gives no weight to one of the instances' types.
func totalWeight(properties resource.Values, instances []resource.Document) (total int, known bool) {
	weights := map[string]int{}
	for _, entry := range properties.Blocks("instanceTypesWeights") {
		weights[entry.Text("instanceType")], _ = entry.Int("weight")
	}
	for _, instance := range instances {
		weight, listed := weights[textAt(instance, "instanceType")]
		if !listed {
			return 0, false
		}
		total += weight
	}
	return total, true
}

// Serving counts the nodes that have joined the Kubernetes cluster.
func (c *oceanCluster) Serving(ctx context.Context, ref resource.Ref) (resource.Progress, error) {
	conn, path, err := c.open(ctx, ref)
	if err != nil {
		return resource.Progress{}, err
	}
	doc, err := c.read(ctx, conn, ref.ID)
	if err != nil {
		return resource.Progress{}, err
	}
	target, err := c.target(doc)
	if err != nil {
		return resource.Progress{}, err
	}
	nodes, err := conn.send(ctx, get(path+"/nodes"))
	if err != nil {
		return resource.Progress{}, err
	}
	active := 0
	for _, node := range nodes {
		if strings.EqualFold(textAt(node, "registrationStatus"), "Registered") {
			active++
		}
	}
	return tally(active, int(target), "nodes are active"), nil
}

func tally(have, want int, what string) resource.Progress {
	if have >= want {
		return resource.Progress{State: resource.Succeeded, Percent: 100}
	}
	return resource.Progress{Percent: 100 * have / want, Message: fmt.Sprintf("%d of %d %s", have, want, what)}
}
