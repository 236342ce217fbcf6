package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/rig"
)

const (
	estateLatency = 20 * time.Millisecond
	// estateServices, in three stages and two regions, make 72 specs.
	estateServices = 12
)

func estateFile(name string) string {
	return string(must(os.ReadFile(filepath.Join(must(rig.ModuleRoot()), "examples", "estate", "specs", name))))
}

// writeEstate makes examples/estate wider, and gives the paths of its specs.
func writeEstate(dir string, services int) (paths []string) {
	write(dir, "specs/lib/platform.yaml", estateFile("lib/platform.yaml"))
	text := estateFile("dev/eu/api.yaml")
	for _, stage := range []string{"dev", "staging", "prod"} {
		write(dir, "specs/"+stage+"/_values.yaml", estateFile("dev/_values.yaml"))
		for _, region := range []string{"eu", "us"} {
			folder := "specs/" + stage + "/" + region
			write(dir, folder+"/_values.yaml", estateFile("prod/"+region+"/_values.yaml"))
			for i := range services {
				paths = append(paths, fmt.Sprintf("%s/service%d.yaml", folder, i))
				write(dir, paths[len(paths)-1], text)
			}
		}
	}
	return paths
}

// writeMembers writes one spec, which uses a library's component for each member of a forEach.
func writeMembers(dir string, members int) {
	write(dir, "specs/lib/pool.yaml", `components:
  Pool:
    resources:
      template:
        type: aws-native:ec2:LaunchTemplate
        properties: {launchTemplateData: {imageId: ami-1, instanceType: t3.small}}
      fleet:
        type: aws-native:autoscaling:AutoScalingGroup
        properties:
          launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
          vpcZoneIdentifier: [subnet-1]
          minSize: 1
          maxSize: 2
`)
	keys := make([]string, members)
	for i := range keys {
		keys[i] = fmt.Sprint("tenant", i)
	}
	write(dir, "specs/pools.yaml", "packages: {lib: lib/pool.yaml}\nresources:\n  pool: {type: 'lib:index:Pool', forEach: ["+strings.Join(keys, ", ")+"]}\n")
}

// runningEstate is a site that has applied the estate. Only then do its calls begin to take time.
func (b *bench) runningEstate() *site {
	var latency atomic.Int64
	s := &site{dir: b.folder(), clouds: must(sandbox.New(sandbox.Options{RollBatch: time.Millisecond, Operation: time.Millisecond}))}
	s.url = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Duration(latency.Load()))
		s.clouds.ServeHTTP(w, r)
	})).URL
	s.env = rig.EnvFor(s.url)
	writeEstate(s.dir, estateServices)
	b.apply(s)
	// The sandbox saves only at a write. Without this one, it would simulate the last deployments again for each read.
	group := s.clouds.AutoScaling().Groups()[0]
	check(s.clouds.AutoScaling().SetDesired(group.Region, group.Name, len(group.Instances)))
	latency.Store(int64(estateLatency))
	return s
}

// plan fails unless the output has the wanted text.
func (b *bench) plan(s *site, path, want string) cost {
	c, output := b.measure(s, b.program("cmd/specdrop"), "plan", "--dir", ".", path)
	if s.expectOnlyReads(); !bytes.Contains(output, []byte(want)) {
		check(fmt.Errorf("the plan of %s has no %q:\n%s", path, want, output[max(0, len(output)-2000):]))
	}
	return c
}

func (b *bench) medianPlan(s *site, path, want string) cost {
	var runs []cost
	for range repeats {
		runs = append(runs, b.plan(s, path, want))
	}
	return medianCost(runs)
}

func (c cost) rowFor(work string) []string {
	return []string{work, duration(c.seconds), megabytes(c.memory), fmt.Sprint(c.calls)}
}

func (b *bench) estate() {
	b.folderBesideSinglePlans()
	table("Ten times the work, in the plan of a new folder, at 20 ms a call", "Work", "Time", "Memory", "Calls")
	b.tenfoldPlan("specs", 6*estateServices, func(dir string, specs int) string {
		return fmt.Sprint(len(writeEstate(dir, specs/6)), " to change")
	})
	b.tenfoldPlan("members of a forEach", 50, func(dir string, members int) string {
		writeMembers(dir, members)
		return fmt.Sprint(2*members, " to create")
	})
}

// folderBesideSinglePlans plans an edit of the library, which changes each spec of a running estate.
func (b *bench) folderBesideSinglePlans() {
	s, checkout := b.runningEstate(), b.folder()
	paths := writeEstate(checkout, estateServices)
	write(checkout, "specs/lib/platform.yaml", strings.Replace(estateFile("lib/platform.yaml"), "targetValue: 60", "targetValue: 50", 1))

	var singly cost
	longest := 0
	for _, path := range paths {
		path = filepath.Join(checkout, path)
		c := b.plan(s, path, "1 to update")
		singly = cost{singly.seconds + c.seconds, max(singly.memory, c.memory), singly.calls + c.calls}
		longest = max(longest, bytes.Count(must(os.ReadFile(path)), []byte("\n")))
	}
	together := b.medianPlan(s, checkout, fmt.Sprint(len(paths), " to change"))
	table(fmt.Sprintf("An edit of the library of %d specs, at 20 ms a call", len(paths)), "Work", "Time", "Memory", "Calls")
	row(singly.rowFor("A plan of each")...)
	row(together.rowFor("One plan of the folder")...)
	ratio := singly.seconds / together.seconds
	row("Ratio, at least 5×", times(ratio)+", "+verdict(ratio >= 5), "", "")
	fmt.Printf("\nThe longest spec has %d lines, of at most 12: %s.\n", longest, verdict(longest <= 12))
}

// tenfoldPlan takes a function that fills a folder, and gives text that its plan must have.
func (b *bench) tenfoldPlan(work string, count int, fill func(dir string, count int) (want string)) {
	few, many := b.newSite(estateLatency), b.newSite(estateLatency)
	small := b.medianPlan(few, "specs", fill(few.dir, count))
	large := b.plan(many, "specs", fill(many.dir, 10*count)) // One run of this is long enough to be steady.
	row(small.rowFor(fmt.Sprint(count, " ", work))...)
	row(large.rowFor(fmt.Sprint(10*count, " ", work))...)
	cells := []string{"Ratio, at most 12×"}
	for _, ratio := range []float64{large.seconds / small.seconds, large.memory / small.memory, large.calls / small.calls} {
		cells = append(cells, times(ratio)+", "+verdict(ratio <= 12))
	}
	row(cells...)
}
