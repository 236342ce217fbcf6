package main

import (
	"context"
	"fmt"

	"github.com/specdrop/specdrop/tests/latency"
)

// firstWrite times the way from an upload's event to the first write to a cloud, on the real clock.
func (b *bench) firstWrite() {
	const runs = 5
	table(fmt.Sprintf("From an upload's event to the first cloud write, at %s a platform request", latency.RoundTrip), "Upload", "Time", "Requests")
	for _, name := range []string{"web.yaml", "shop/web.yaml"} {
		var seconds [2][]float64
		var requests [2]int
		for range runs {
			stack := must(latency.NewStack())
			for i, image := range []string{"ami-1", "ami-2"} {
				trace := must(stack.Upload(context.Background(), name, latency.Fleet(image)))
				seconds[i], requests[i] = append(seconds[i], trace.Took.Seconds()), len(trace.Requests)
			}
		}
		for i, upload := range []string{"A new spec", "A new image"} {
			row(fmt.Sprintf("%s, `%s`", upload, name), fmt.Sprintf("%.0f ms", 1000*median(seconds[i])), fmt.Sprint(requests[i]))
		}
	}
}
