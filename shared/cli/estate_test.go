package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

const estate = "../../examples/estate/specs"

func (f *folder) edit(name, old, edited string) {
	f.t.Helper()
	text := string(expect.Must(os.ReadFile(f.path(name))))
	if !strings.Contains(text, old) {
		f.t.Fatalf("%s has no %q", name, old)
	}
	f.write(name, strings.Replace(text, old, edited, 1))
}

// running describes each group in the folder's sandbox as "region, instances in service, their bundles".
func (f *folder) running() (groups []string) {
	clouds := expect.Must(sandbox.New(sandbox.Options{Dir: filepath.Join(f.dir, ".specdrop", "sandbox")}))
	installed := clouds.CodeDeploy().Installed()
	for _, group := range clouds.AutoScaling().Groups() {
		var bundles []string
		for _, instance := range group.Instances {
			if revision, ok := installed[instance.ID]; ok && instance.State == "InService" {
				bundles = append(bundles, revision.S3.Key)
			}
		}
		groups = append(groups, fmt.Sprint(group.Region, " ", len(bundles), " ", slices.Compact(bundles)))
	}
	slices.Sort(groups)
	return groups
}

// eachService gives what running does for the estate's services, in places that are written "region size".
func eachService(places ...string) (groups []string) {
	for _, place := range places {
		for _, bundle := range []string{"api/101.zip", "web/204.zip", "worker/37.zip"} {
			if strings.HasSuffix(place, " 0") {
				bundle = ""
			}
			groups = append(groups, place+" ["+bundle+"]")
		}
	}
	slices.Sort(groups)
	return groups
}

func TestEachSpecOfTheEstateHasAtMostTwelveLines(t *testing.T) {
	specs := expect.Must(filepath.Glob(estate + "/*/*/[a-z]*.yaml"))
	expect.Same(t, "specs", 12, len(specs))
	for _, path := range specs {
		if lines := strings.Count(string(expect.Must(os.ReadFile(path))), "\n"); lines > 12 {
			t.Errorf("%s has %d lines", path, lines)
		}
	}
}

// This follows docs/estate.md.
func TestTheEstateConvergesKeepsOfficeHoursAndMoves(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply().exits(0)
		repo := newFolder(f.t)
		expect.NoError(f.t, os.CopyFS(repo.path(""), os.DirFS(estate)))
		f.runWithoutDir("validate", repo.dir).exits(0).prints("platform.yaml: valid library").omits("warning")
		f.run("plan", repo.dir, "--prune").exits(0).prints("prod/us/worker.yaml: ", "to create").omits("warning")
		f.run("push", repo.dir, "--prune", "--wait").exits(0)
		byDay := eachService("eu-west-1 1", "eu-west-1 2", "eu-west-1 3", "us-east-1 3")
		expect.Same(f.t, "what runs", byDay, f.running())
		f.run("plan", repo.dir, "--prune").exits(0).omits("to change")

		catchUpAt := func(day, hour int) {
			time.Sleep(time.Until(time.Date(2000, time.January, day, hour, 5, 0, 0, time.UTC)))
			f.apply().exits(0)
			time.Sleep(time.Minute)
			f.apply().exits(0)
		}
		catchUpAt(3, 19)
		expect.Same(f.t, "what runs on Monday evening", eachService("eu-west-1 0", "eu-west-1 0", "eu-west-1 3", "us-east-1 3"), f.running())
		catchUpAt(4, 6)
		expect.Same(f.t, "what runs on Tuesday morning", byDay, f.running())

		repo.edit("lib/platform.yaml", "targetValue: 60", "targetValue: 50")
		f.run("plan", repo.dir, "--prune", "--format", "markdown").exits(0).prints("12 to change", "| `dev/eu/api.yaml` | 1 to update |")
		f.run("push", repo.dir, "--prune", "--wait").exits(0).prints("1 file uploaded", "dev/eu/api.yaml revision 2: ready", "prod/us/worker.yaml revision 2: ready")

		repo.mv("prod/us", "prod/virginia")
		f.run("plan", repo.dir, "--prune").exits(0).prints("prod/virginia/api.yaml: moves from prod/us/api.yaml, no changes", "3 to move")
		f.run("push", repo.dir, "--prune", "--wait").exits(0).prints("prod/virginia/api.yaml revision 2: ready")
		expect.Same(f.t, "what runs after the move", byDay, f.running())
	})
}
