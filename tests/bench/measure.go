package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/specdrop/specdrop/tests/rig"
)

// repeats is how many runs each median is taken over.
const repeats = 3

type bench struct {
	dir   string
	built map[string]string
}

// cost is that of one process: its wall time, its peak resident bytes, and its calls to the clouds.
type cost struct{ seconds, memory, calls float64 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func medianCost(runs []cost) cost {
	var seconds, memory, calls []float64
	for _, run := range runs {
		seconds, memory, calls = append(seconds, run.seconds), append(memory, run.memory), append(calls, run.calls)
	}
	return cost{median(seconds), median(memory), median(calls)}
}

// program builds a package for this machine, as a release would.
func (b *bench) program(pkg string) string {
	if b.built[pkg] == "" {
		path := filepath.Join(b.folder(), "bootstrap")
		build := exec.CommandContext(context.Background(), "go", "build", "-tags", "lambda.norpc", "-trimpath", "-ldflags=-s -w", "-o", path, "./"+pkg)
		build.Dir, build.Env, build.Stderr = must(rig.ModuleRoot()), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check(build.Run())
		if b.built == nil {
			b.built = map[string]string{}
		}
		b.built[pkg] = path
	}
	return b.built[pkg]
}

func (b *bench) folder() string { return must(os.MkdirTemp(b.dir, "")) }

func write(dir, name, text string) {
	path := filepath.Join(dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

// watched is a command with only the environment given. Once it has ended, spent says what it took.
func (b *bench) watched(env []string, command ...string) (cmd *exec.Cmd, spent func() cost) {
	report := filepath.Join(b.folder(), "cost")
	cmd = exec.CommandContext(context.Background(), b.program("tests/bench/peak"), append([]string{report}, command...)...)
	cmd.Env = env
	return cmd, func() (c cost) {
		must(fmt.Sscan(string(must(os.ReadFile(report))), &c.seconds, &c.memory))
		return c
	}
}

// measure runs a command in a site's folder, against its clouds, and gives its output too.
func (b *bench) measure(s *site, command ...string) (cost, []byte) {
	cmd, spent := b.watched(s.env, command...)
	cmd.Dir = s.dir
	s.clouds.ResetCalls()
	output, err := cmd.CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%v: %w\n%s", command, err, output[max(0, len(output)-2000):]))
	}
	c := spent()
	c.calls = float64(len(s.clouds.Calls()))
	return c, output
}
