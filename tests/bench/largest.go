package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/rig"
)

// largest is at all three limits: 1,000 resources, a file of 2 MiB, and nearly 8 MiB once expanded.
func largest(stage string) string {
	const inFile, shared = 1200, 4500
	text := strings.NewReplacer(
		"config:\n", "config:\n  script: "+strings.Repeat("s", shared)+"\n",
		"#!/bin/sh\n", "#!/bin/sh ${script} "+strings.Repeat("f", inFile)+"\n",
		"      product:", "      description: "+stage+"\n      product:",
	).Replace(spectest.Elastigroups(spec.MaxResources))
	return text + strings.Repeat("#", spec.MaxFileBytes-len(text))
}

// largestSpec runs the real worker against moto: one process for all the turns that a revision takes.
func (b *bench) largestSpec() {
	const name = "largest.yaml"
	moto, front, err := rig.StartMoto(b.folder())
	check(err)
	defer moto.Kill()
	ctx, endpoint, s := context.Background(), httptest.NewServer(front).URL, b.newSite(0)
	settings := must(rig.Provision(ctx, rig.ConfigFor(endpoint), "bench", "bench")).Settings
	bucket := aws.NewBucket(rig.ConfigFor(endpoint), settings.Bucket)
	batch := string(must(json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{MessageId: "1", Body: fmt.Sprintf(`{"spec": %q}`, name)}}})))

	table("The worker, on the largest spec", "Work", "Memory", "Target")
	for i, work := range []string{"Create 1,000 Elastigroups", "Update them all"} {
		must(bucket.Put(ctx, layout.SpecKey(name), []byte(largest(fmt.Sprint("take-", i)))))
		api := newRuntimeAPI()
		worker, spent := b.watched(slices.Concat(rig.EnvFor(endpoint), settings.Env(), workerEnv, s.spotSettings(), []string{api.setting()}), b.program("functions/worker"))
		check(worker.Start())
		var current status.Status
		for current.Revision != i+1 || current.Phase != status.Ready {
			api.events <- batch
			api.awaitReply()
			check(json.Unmarshal(must(bucket.Get(ctx, layout.StatusKey(name), status.MaxBytes)).Body, &current))
			if current.Phase != status.Applying && current.Phase != status.Ready {
				check(fmt.Errorf("the largest spec is %s: %s", current.Phase, current.Message))
			}
			time.Sleep(time.Second)
		}
		close(api.events)
		_ = worker.Wait() // It ends with an error, as there is no next event.
		row(work, megabytes(spent().memory), "under 200 MB: "+verdict(spent().memory < 200e6))
	}
}
