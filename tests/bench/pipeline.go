package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/sandbox/spot"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	pipelineName  = "pipeline.yaml"
	releasedImage = "ami-0a11c0de00000a002"
)

// pipelineStage measures one release, from its command until it has arrived, and with it the members' own rolls.
func (b *bench) pipelineStage() {
	table("A release through one stage", "Work", "Time", "Memory", "Store requests", "Store bytes", "Cloud calls")
	var results [2]traffic
	for i, count := range []int{20, 200} {
		var costs []cost
		for range repeats {
			results[i] = b.releaseTo(count)
			costs = append(costs, results[i].cost)
		}
		results[i].cost = medianCost(costs)
		row(append([]string{fmt.Sprint(count, " specs")}, results[i].cells()...)...)
	}
	small, large := results[0], results[1]
	cells := []string{"Ratio, at most 12×"}
	for _, ratio := range []float64{
		large.seconds / small.seconds, large.memory / small.memory, large.requests / small.requests, large.bytes / small.bytes, large.calls / small.calls,
	} {
		cells = append(cells, times(ratio)+", "+verdict(ratio <= 12))
	}
	row(cells...)
}

func (b *bench) releaseTo(members int) traffic {
	s := b.newSite(0)
	for i := range members {
		write(s.dir, fmt.Sprintf("specs/prod/shop%d.yaml", i), strings.ReplaceAll(spectest.Elastigroups(1), "shop-${stage}", fmt.Sprint("shop", i)))
	}
	write(s.dir, layout.SpecKey(pipelineName), "pipeline: {values: [image], stages: [{name: prod, specs: ['prod/*']}]}")
	b.apply(s)

	ctx, services := context.Background(), must(local.Open(s.dir)).Platform
	set := command.Command{Action: command.Set, Spec: pipelineName, Values: map[string]json.RawMessage{"image": must(json.Marshal(releasedImage))}}
	must(intake.New(services).Submit(ctx, set, command.Operator))
	spent := b.withTraffic(s, "-apply")

	var end status.Status
	check(json.Unmarshal(must(services.Bucket.Get(ctx, layout.StatusKey(pipelineName), status.MaxBytes)).Body, &end))
	rolled := 0
	for _, g := range s.clouds.Spot().Groups() {
		if len(g.Rolls) == 1 && !slices.ContainsFunc(g.Instances, func(i spot.Instance) bool { return i.Image != releasedImage }) {
			rolled++
		}
	}
	if end.Phase != status.Ready || rolled != members {
		check(fmt.Errorf("the release is %s, and %d of %d members have rolled once", end.Phase, rolled, members))
	}
	return spent
}
