package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/rig"
)

func sample(name string) string {
	return string(must(os.ReadFile(filepath.Join(must(rig.ModuleRoot()), "events", name))))
}

// workerEnv is what infra/worker.go gives the worker beside its settings.
var workerEnv = []string{"GOGC=400"}

func firstReply(program, event string, env []string) float64 {
	api := newRuntimeAPI()
	defer api.Close()
	topic := func(name string) string { return rig.ARN("sns", "specdrop-"+name) }
	settings := aws.Settings{
		Bucket: "specdrop-example", StateBucket: "state", Table: "table", QueueURL: api.URL + "/queue", ScopesPath: "/scopes",
		ResultsTopic: topic("results"), CommandTopic: topic("commands"), ApprovalTopic: topic("approvals"), EventsTopic: topic("events"),
	}
	function := exec.CommandContext(context.Background(), program)
	function.Env = slices.Concat(rig.EnvFor(api.URL), settings.Env(), env, []string{api.setting()})
	api.events <- event
	close(api.events)
	start := time.Now()
	check(function.Start())
	api.awaitReply()
	took := time.Since(start)
	_ = function.Wait() // It ends with an error, as there is no next event.
	return took.Seconds()
}

func (b *bench) coldStarts() {
	const starts = 51
	functions := []struct {
		pkg, event, does string
		limit            float64
		env              []string
	}{
		{"tests/bench/empty", "{}", "nothing", 1, nil},
		{"functions/upload", sample("upload/put.json"), "sends a wake-up", 3, nil},
		{"functions/trigger", sample("trigger/codedeploy-test.json"), "drops a test message", 3, nil},
		{"functions/schedule", sample("schedule/wake.json"), "sends a wake-up", 3, nil},
		{"functions/worker", `{"Records": []}`, "takes an empty batch", 7, workerEnv},
	}
	took := make([][]float64, len(functions))
	for range starts {
		for i, f := range functions {
			took[i] = append(took[i], firstReply(b.program(f.pkg), f.event, f.env))
		}
	}
	table("Process start to first reply", "Function", "The event", "Binary", "Time", "Target")
	for i, f := range functions {
		ratio, target := median(took[i])/median(took[0]), ""
		if i > 0 {
			target = fmt.Sprintf("%s, at most %v×: %s", times(ratio), f.limit, verdict(ratio <= f.limit))
		}
		row(filepath.Base(f.pkg), f.does, megabytes(float64(must(os.Stat(b.program(f.pkg))).Size())), duration(median(took[i])), target)
	}
}
