package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	cells "github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestWhatRunsChangesOnlyOnceItsRollHasFinished(t *testing.T) {
	inFolder(t, func(f *folder) {
		const before, after = "ami-0a11c0de00000a001", "ami-0a11c0de00000a002"
		f.write("web.yaml", releaseSpec)
		f.apply().exits(0)
		f.watch()
		f.run("set", "web.yaml", "image="+after).exits(0)
		var seen []string
		for range 100 {
			seen = append(seen, cells.ResourceRunning(f.status("web.yaml").Resources["fleet"]))
			time.Sleep(300 * time.Millisecond)
		}
		expect.Same(t, "what the fleet ran", []string{before, before + " → " + after, after}, slices.Compact(append([]string{before}, seen...)))

		f.run("set", "web.yaml", "image=ami-unhealthy", "--wait").exits(1)
		expect.Same(t, "after a failed roll", after, cells.ResourceRunning(f.status("web.yaml").Resources["fleet"]))
	})
}

func TestWhatRunsLeavesOutASecret(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", releaseSpec)
		f.apply().exits(0)
		f.write("web.yaml", strings.ReplaceAll(releaseSpec, "type: string, default", "type: string, secret: true, default"))
		f.apply().exits(0)
		f.run("status").exits(0).prints("version 1").omits("ami-").omits("101")
		f.run("status", "web.yaml", "--json").omits("ami-").omits("101.zip")
	})
}

func TestEachKindOfFleetAndReleaseSaysWhatItRuns(t *testing.T) {
	for example, want := range map[string]string{
		"codedeploy-ecs": "shop-api:7", "codedeploy-lambda": "shop-checkout:12", "codedeploy-server": "web/1042.zip",
		"infrastructure-manager": "gs://shop-example-modules/database.zip", "mixed-instances": "ami-0a11c0de00000a001",
		"ocean": "ami-0a11c0de00000a001", "shop": ", ami-0a11c0de00000a001",
	} {
		t.Run(example, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				expect.NoError(t, os.CopyFS(f.path(""), os.DirFS(filepath.Join("..", "..", "examples", example, "specs"))))
				f.apply().exits(0)
				f.run("status").exits(0).prints(want)
			})
		})
	}
}
