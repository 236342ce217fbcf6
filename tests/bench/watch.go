package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	watchedSpecs = 1000
	watchedEdits = 9
	restSpan     = 30 * time.Second
	// restLimit is in percent of a core.
	restLimit = 2.0
)

func watchedName(i int) string { return fmt.Sprintf("team%02d/service%03d.yaml", i%20, i) }

func writeWatched(s *site, i int, note string) {
	write(s.dir, layout.SpecKey(watchedName(i)), deploymentGroups(fmt.Sprint("shop", i), 1)+"outputs: {note: "+note+"}\n")
}

// watch measures a `run` that watches a folder of applied specs.
func (b *bench) watch() {
	s := b.newSite(0)
	for i := range watchedSpecs {
		writeWatched(s, i, "first")
	}
	b.apply(s)

	ctx, stop := context.WithCancel(context.Background())
	run := exec.CommandContext(ctx, b.program("cmd/specdrop"), "run", "--dir", s.dir)
	run.Env, run.Stderr = s.env, os.Stderr
	check(run.Start())
	defer func() {
		stop()
		_ = run.Wait() // It was killed.
	}()
	// `run` begins by waking every spec. The first edit may be read by one of those wake-ups, and the second is queued behind them all.
	timeEdit(s, 0, "second")
	timeEdit(s, 0, "third")

	began, before := time.Now(), processorSeconds(run.Process.Pid)
	time.Sleep(restSpan)
	share := 100 * (processorSeconds(run.Process.Pid) - before) / time.Since(began).Seconds()
	var edits []float64
	for i := range watchedEdits {
		time.Sleep(time.Second + time.Duration(i)*time.Second/watchedEdits) // So that they do not fall in step with the runner.
		edits = append(edits, timeEdit(s, i+1, "second"))
	}
	table("`run --dir` watching 1,000 specs", "Share of a core at rest", "Under 2%", "From a saved edit to its status")
	row(fmt.Sprintf("%.1f%%", share), verdict(share < restLimit), duration(median(edits)))
}

// timeEdit gives the seconds from a spec's saving until its status is ready with the new output.
func timeEdit(s *site, i int, note string) float64 {
	began := time.Now()
	for writeWatched(s, i, note); time.Since(began) < 10*time.Minute; time.Sleep(5 * time.Millisecond) {
		current := must(status.Parse(must(os.ReadFile(filepath.Join(s.dir, layout.StatusKey(watchedName(i)))))))
		if current.Phase == status.Ready && current.Outputs["note"] == note {
			return time.Since(began).Seconds()
		}
	}
	check(errors.New("an edit never reached its status"))
	return 0
}

// processorSeconds is the user and system time of a running process. Linux's ps rounds it to seconds, and macOS has no /proc.
func processorSeconds(pid int) float64 {
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
		const ticksPerSecond = 100
		var user, system float64
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		must(fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system))
		return (user + system) / ticksPerSecond
	}
	var minutes, seconds float64
	output := must(exec.CommandContext(context.Background(), "ps", "-o", "time=", "-p", fmt.Sprint(pid)).Output())
	must(fmt.Sscanf(strings.TrimSpace(string(output)), "%f:%f", &minutes, &seconds))
	return 60*minutes + seconds
}
