package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/specdrop/specdrop/shared/spec/spectest"
)

// traffic is a cost, with what went to and from the store.
type traffic struct {
	cost
	requests, bytes float64
	// allRequests and allWrites count those to the buckets too.
	allRequests, allWrites float64
}

func (b *bench) withTraffic(s *site, mode string) (t traffic) {
	var output []byte
	t.cost, output = b.measure(s, must(os.Executable()), mode, ".")
	if _, err := fmt.Sscan(string(output), &t.requests, &t.bytes, &t.allRequests, &t.allWrites); err != nil {
		check(fmt.Errorf("%w: %s", err, output))
	}
	return t
}

func (t traffic) cells() []string {
	return []string{duration(t.seconds), megabytes(t.memory), fmt.Sprint(t.requests), fmt.Sprintf("%.1f MB", t.bytes/1e6), fmt.Sprint(t.calls)}
}

// manySpecs each have an application, a deployment group and an Elastigroup.
// Each thousand has a Spot account, and a region, as that is CodeDeploy's quota.
func manySpecs(s *site, count int) {
	regions := strings.Fields("eu-west-1 eu-west-2 eu-west-3 eu-central-1 eu-north-1 us-east-1 us-east-2 us-west-1 us-west-2 ca-central-1")
	for i := range count {
		name := fmt.Sprint("shop", i)
		more := strings.TrimPrefix(deploymentGroups(name, 1), "resources:\n")
		place := fmt.Sprintf("%s\n  spotinst:account: act-%08d", regions[i/1000], i/1000)
		text := strings.NewReplacer("eu-west-1", place, "shop-${stage}", name, "outputs:", more+"outputs:").Replace(spectest.Elastigroups(1))
		write(s.dir, "specs/"+name+".yaml", text)
	}
}

func oneSpec(s *site, resources int) {
	write(s.dir, "specs/shop.yaml", spectest.Elastigroups(resources))
}

func (b *bench) growth() {
	columns := []string{"Time", "Memory", "Store requests", "Store bytes", "Cloud calls"}
	table("Ten times the work, on a first apply", append([]string{"Work"}, columns...)...)
	b.tenfold("specs of 3 resources", manySpecs)
	b.tenfold("Elastigroups in one spec", oneSpec)
}

func (b *bench) tenfold(work string, fill func(*site, int)) {
	var results [2]traffic
	for i, count := range []int{100, 1000} {
		var costs []cost
		for range repeats {
			s := b.newSite(0)
			fill(s, count)
			results[i] = b.withTraffic(s, "-apply")
			if costs = append(costs, results[i].cost); len(s.clouds.Spot().Groups()) != count {
				check(fmt.Errorf("%d %s did not converge", count, work))
			}
		}
		results[i].cost = medianCost(costs)
		row(append([]string{fmt.Sprint(count, " ", work)}, results[i].cells()...)...)
	}
	small, large := results[0], results[1]
	cells := []string{"Ratio, at most 12×"}
	for _, ratio := range []float64{large.seconds / small.seconds, large.memory / small.memory, large.requests / small.requests, large.bytes / small.bytes} {
		cells = append(cells, times(ratio)+", "+verdict(ratio <= 12))
	}
	row(append(cells, times(large.calls/small.calls))...)
}
