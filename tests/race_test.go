package tests

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v4"
)

const envRacer = "SPECDROP_TEST_RACER"

type contended struct {
	Count int
	Names []string
	Tags  map[string]string `xml:"-"`
}

// racers each use a value through a parser, while another goroutine changes it.
var racers = map[string]struct{ use, change func(*contended) }{
	"JSON reads a field":  {func(c *contended) { _, _ = json.Marshal(c) }, func(c *contended) { c.Count++ }},
	"JSON reads an item":  {func(c *contended) { _, _ = json.Marshal(c) }, func(c *contended) { c.Names[0] = "b" }},
	"JSON reads a map":    {func(c *contended) { _, _ = json.Marshal(c) }, func(c *contended) { delete(c.Tags, "none") }},
	"JSON writes a field": {func(c *contended) { _ = json.Unmarshal([]byte(`{"Count": 2}`), c) }, func(c *contended) { c.Count++ }},
	"XML reads a field":   {func(c *contended) { _, _ = xml.Marshal(c) }, func(c *contended) { c.Count++ }},
	"YAML reads a field":  {func(c *contended) { _, _ = yaml.Marshal(c) }, func(c *contended) { c.Count++ }},
}

// scripts/test.sh builds the parsers without the detector's instrumentation. That must hide no race on the values that they are given.
func TestTheRaceDetectorSeesThroughTheParsers(t *testing.T) {
	if racer, isChild := racers[os.Getenv(envRacer)]; isChild {
		c := &contended{Names: []string{"a"}, Tags: map[string]string{"a": "b"}}
		var both sync.WaitGroup
		both.Go(func() { racer.use(c) })
		both.Go(func() { racer.change(c) })
		both.Wait()
		return
	}
	build, _ := debug.ReadBuildInfo()
	detecting := slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for name := range racers {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), envRacer+"="+name, "GOMAXPROCS=1") // On one thread, the runtime's own check of maps stays quiet.
		if output, _ := child.CombinedOutput(); strings.Contains(string(output), "DATA RACE") != detecting {
			t.Errorf("%s: a race should be reported if the detector is on, which is %t:\n%s", name, detecting, output)
		}
	}
}
