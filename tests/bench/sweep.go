package main

import "fmt"

// sweep measures what an estate costs while nothing happens.
func (b *bench) sweep() {
	sites := map[int]*site{}
	for _, count := range []int{1000, 10000} {
		sites[count] = b.applied(count)
	}
	letWritesAge()

	table("A sweep of unchanged specs", "Work", "Time", "Memory", "Requests to the table and the buckets", "Writes", "Cloud calls")
	small, large := b.swept("1,000 specs", sites[1000]), b.swept("10,000 specs", sites[10000])
	row("Target at 1,000", "", "80 MB, "+verdict(small.memory < 80e6), "100, "+verdict(small.allRequests <= 100), "0, "+verdict(small.allWrites == 0), "")
	cells := []string{"Ratio, at most 12×"}
	for _, ratio := range []float64{large.seconds / small.seconds, large.memory / small.memory, large.allRequests / small.allRequests} {
		cells = append(cells, times(ratio)+", "+verdict(ratio <= 12))
	}
	row(append(cells, "", times(large.calls/small.calls))...)
	calls := map[string]int{}
	for _, call := range sites[1000].clouds.Calls() {
		calls[call.Operation]++
	}
	fmt.Printf("\nIt wrote nothing to a cloud. Its calls for 1,000 specs: %v\n", calls)
}

// applied gives a site with so many specs, all of them ready.
func (b *bench) applied(count int) *site {
	s := b.newSite(0)
	manySpecs(s, count)
	b.withTraffic(s, "-apply")
	if len(s.clouds.Spot().Groups()) != count || len(s.clouds.CodeDeploy().Applications()) != count {
		check(fmt.Errorf("%d specs did not converge", count))
	}
	return s
}

// swept gives the median cost of a sweep, and the traffic of the first one after the apply.
func (b *bench) swept(work string, s *site) traffic {
	var runs []traffic
	var costs []cost
	for i := range repeats {
		runs = append(runs, b.withTraffic(s, "-sweep"))
		costs = append(costs, runs[i].cost)
		s.expectOnlyReads()
	}
	t := runs[0]
	t.cost = medianCost(costs)
	row(work, duration(t.seconds), megabytes(t.memory), fmt.Sprint(t.allRequests), fmt.Sprint(t.allWrites), fmt.Sprint(t.calls))
	return t
}
