// Command bench prints the figures of docs/performance.md. Run it with `make bench`, on an idle machine.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
)

var sections = []struct {
	name string
	run  func(*bench)
}{
	{"opentofu", (*bench).besideOpenTofu},
	{"elastigroups", (*bench).elastigroups},
	{"start", (*bench).coldStarts},
	{"growth", (*bench).growth},
	{"largest", (*bench).largestSpec},
	{"estate", (*bench).estate},
	{"pipeline", (*bench).pipelineStage},
	{"overview", (*bench).overview},
	{"sweep", (*bench).sweep},
	{"latency", (*bench).firstWrite},
	{"watch", (*bench).watch},
	{"storage", (*bench).storage},
}

func main() {
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	only := flag.String("only", "", "run only the sections in this `list`: "+strings.Join(names, ", "))
	apply := flag.String("apply", "", "internal: apply the specs of this `folder`, and print the store's traffic")
	sweep := flag.String("sweep", "", "internal: the same, for a sweep")
	flag.Parse()
	if *apply+*sweep != "" {
		load(*apply+*sweep, *sweep != "")
		return
	}
	b := &bench{dir: must(os.MkdirTemp("", "specdrop-bench"))}
	defer os.RemoveAll(b.dir)
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, section := range sections {
		if *only == "" || strings.Contains(*only, section.name) {
			section.run(b)
		}
	}
}

// check panics, so that what was started is stopped on the way out.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func table(title string, columns ...string) {
	fmt.Printf("\n## %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func times(ratio float64) string { return fmt.Sprintf("%.1f×", ratio) }

func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }

func duration(seconds float64) string {
	if seconds < 0.1 {
		return fmt.Sprintf("%.1f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
