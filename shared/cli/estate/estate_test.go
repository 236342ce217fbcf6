package estate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// countingBucket can also be slow, and refuse one key.
type countingBucket struct {
	platform.Bucket
	gets    atomic.Int64
	delay   time.Duration
	refused string
}

func (b *countingBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	b.gets.Add(1)
	time.Sleep(b.delay)
	if key == b.refused {
		return platform.Object{}, errors.New("denied")
	}
	return b.Bucket.Get(ctx, key, maxBytes)
}

func inPhase(name string, phase status.Phase) status.Status {
	return status.Status{Spec: name, Revision: 2, Condition: status.Condition{Phase: phase}}
}

func put(t *testing.T, bucket platform.Bucket, s status.Status) {
	t.Helper()
	expect.Must(bucket.Put(t.Context(), layout.StatusKey(s.Spec), expect.Must(json.Marshal(s))))
}

func summary(entries []estate.Entry) (lines []string) {
	for _, e := range entries {
		words := []string{e.Name}
		for _, p := range e.Problems() {
			words = append(words, p.Text)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestARefreshReadsOnlyWhatChangedAndOneBadStatusHidesNoOther(t *testing.T) {
	bucket := &countingBucket{Bucket: memory.New().Bucket, refused: layout.StatusKey("d.yaml")}
	for _, name := range []string{"a.yaml", "b.yaml", "d.yaml", "e.yaml"} {
		put(t, bucket, inPhase(name, status.Ready))
	}
	put(t, bucket, status.Status{Spec: ".left-over.yaml"})
	expect.Must(bucket.Put(t.Context(), layout.StatusKey("c.yaml"), []byte("{")))
	reader := estate.NewReader(bucket, "")
	expect.Same(t, "first", []string{"a.yaml", "b.yaml", "c.yaml unreadable", "d.yaml unreadable", "e.yaml"}, summary(expect.Must(reader.Read(t.Context()))))

	bucket.gets.Store(0)
	bucket.refused = ""
	put(t, bucket, inPhase("b.yaml", status.Failed))
	expect.NoError(t, bucket.Delete(t.Context(), layout.StatusKey("e.yaml")))
	expect.Same(t, "second", []string{"a.yaml", "b.yaml failed", "c.yaml unreadable", "d.yaml"}, summary(expect.Must(reader.Read(t.Context()))))
	expect.Same(t, "reads of the changed and the refused", int64(2), bucket.gets.Load())
}

func TestStatusesAreReadSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := &countingBucket{Bucket: memory.New().Bucket, delay: 20 * time.Millisecond}
		for i := range 1000 {
			put(t, bucket, inPhase(fmt.Sprintf("%d.yaml", i), status.Ready))
		}
		began := time.Now()
		expect.Same(t, "specs", 1000, len(expect.Must(estate.NewReader(bucket, "").Read(t.Context()))))
		expect.Same(t, "virtual time", 640*time.Millisecond, time.Since(began))
	})
}

func TestProblemsComeFirstWithTheCommandsThatEndThem(t *testing.T) {
	drifted, waiting, short, pipeline := inPhase("d.yaml", status.Ready), inPhase("e.yaml", status.Waiting), inPhase("f.yaml", status.Ready), inPhase("g.yaml", status.Applying)
	drifted.Paused, drifted.Resources = &status.Pause{}, map[string]status.Resource{"fleet": {Drift: []status.PropertyChange{{Name: "x"}}}}
	waiting.Reason, waiting.Plan = status.ForFreeze, &status.Plan{ID: "p1"}
	short.Resources = map[string]status.Resource{"fleet": {Health: &status.Health{State: status.Degraded}}}
	pipeline.Pipeline = status.Pipeline{File: &status.InForce{}, Releases: []status.PipelineRelease{{Number: 1, Progress: status.Progress{
		Condition: status.Condition{Phase: status.Waiting, Reason: status.ForApproval}, Next: &status.Step{Action: "approve", Spec: "g.yaml", Args: []string{"p2"}},
	}}}}
	var entries []estate.Entry
	for _, s := range []status.Status{
		inPhase("a.yaml", status.Deleted), inPhase("b.yaml", status.Ready), inPhase("c.yaml", status.Applying), drifted, waiting, short, pipeline, inPhase("h.yaml", status.RolledBack),
	} {
		entries = append(entries, estate.Entry{Name: s.Spec, Status: s})
	}
	estate.ProblemsFirst(entries)
	expect.Same(t, "order", []string{
		"f.yaml degraded", "h.yaml rolled back", "d.yaml paused drift", "e.yaml waiting (freeze)", "g.yaml waiting (approval)", "c.yaml", "b.yaml", "a.yaml",
	}, summary(entries))
	var commands []string
	for _, e := range entries {
		for _, advice := range e.Status.Advice() {
			commands = append(commands, advice.Step.CommandLine())
		}
	}
	expect.Same(t, "commands", []string{
		"specdrop rollback f.yaml", "specdrop retry h.yaml", "specdrop resume d.yaml", "specdrop sync --correct d.yaml",
		"specdrop approve --override freeze --reason WHY e.yaml p1", "specdrop cancel e.yaml", "specdrop approve g.yaml p2",
	}, commands)
}

func TestCellsAddUpASpecsResources(t *testing.T) {
	s := status.Status{Resources: map[string]status.Resource{
		"a":       {Running: "ami-1", Health: &status.Health{State: status.Healthy, Healthy: 2, Desired: 2}},
		"b":       {Running: "ami-1", Health: &status.Health{State: status.Degraded, Healthy: 1, Desired: 3}},
		"c":       {Health: &status.Health{State: status.Unknown}},
		"release": {Running: "1.zip", RollingTo: "2.zip"},
	}}
	expect.Same(t, "running", "1.zip → 2.zip, ami-1", estate.Running(s))
	expect.Same(t, "health", &status.Health{State: status.Degraded, Healthy: 3, Desired: 5}, estate.Health(s))
}

func TestAPipelineRunsWhatItsLastStageHas(t *testing.T) {
	for phase, want := range map[status.Phase]string{status.RolledBack: "build=1", status.Applying: "build=1 → build=2"} {
		s := status.Status{Revision: 2, Condition: status.Condition{Phase: phase}, Pipeline: status.Pipeline{
			File: &status.InForce{}, Stages: []status.Stage{{Release: 2}, {Release: 1}},
			Releases: []status.PipelineRelease{{Number: 1, Values: map[string]string{"build": "1"}}, {Number: 2, Values: map[string]string{"build": "2"}}},
		}}
		expect.Same(t, string(phase), want, estate.Running(s))
	}
}

func TestARolledBackReleaseSaysFirstWhereItStillIs(t *testing.T) {
	for inDev, want := range map[int]string{2: "still in dev: it failed", 1: "undone everywhere: it failed"} {
		s := status.Status{Revision: 2, Condition: status.Condition{Phase: status.RolledBack, Message: "it failed"}, Pipeline: status.Pipeline{
			File: &status.InForce{}, Stages: []status.Stage{{Name: "dev", Release: inDev}, {Name: "prod", Release: 1}},
		}}
		expect.Same(t, "the cause", want, estate.Problems(s)[0].Cause)
	}
}
