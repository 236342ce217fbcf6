package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// taggedApp is a spec whose one application shows the config value tier.
func taggedApp(name string) string {
	return fmt.Sprintf("config: {tier: low}\nresources:\n  app:\n    type: aws:codedeploy:Application\n    properties: {name: %s, tags: {tier: \"${tier}\"}}\n", name)
}

// pushedRepo is a repository with these files, as name and text in turn, once it has been pushed and applied.
func (f *folder) pushedRepo(files ...string) *folder {
	f.t.Helper()
	f.apply().exits(0)
	repo := newFolder(f.t)
	for i := 0; i < len(files); i += 2 {
		repo.write(files[i], files[i+1])
	}
	f.run("push", repo.dir, "--wait").exits(0)
	return repo
}

func (f *folder) unlink(names ...string) {
	f.t.Helper()
	for _, name := range names {
		expect.NoError(f.t, os.RemoveAll(f.path(name)))
	}
}

// applications names those that the folder's sandbox has.
func (f *folder) applications() (names []string) {
	clouds := expect.Must(sandbox.New(sandbox.Options{Dir: filepath.Join(f.dir, ".specdrop", "sandbox")}))
	for _, application := range clouds.CodeDeploy().Applications() {
		names = append(names, application.Name)
	}
	return names
}

func TestValidateChecksEveryFileOfAFolder(t *testing.T) {
	f := newFolder(t)
	f.runWithoutDir("validate", f.dir).exits(1).complains("has no specs")
	good, values := f.write("dev/a.yaml", taggedApp("a")), f.write("dev/_values.yaml", "{tier: high, teir: low, 'aws:region': eu-west-1}")
	f.write(".github/ci.yaml", "[")
	f.write("dev/files/config.yaml", "[")
	f.runWithoutDir("validate", f.dir).exits(0).prints(good+": valid, 1 resource", "Checked 2 files: 2 valid, 0 not.").
		complains("warning: " + values + `: no spec declares the config key "teir" (did you mean "tier"?)`).omits("aws:region")

	broken := f.write("prod/b.yaml", brokenSpec)
	f.runWithoutDir("validate", f.path("dev")).exits(0)
	f.runWithoutDir("validate", f.path("")).exits(1).prints(broken+": not valid", "2 valid, 1 not").complains(broken + ":4:18: ")
	r := f.runWithoutDir("validate", "--json", f.dir).exits(1)
	report := decode[struct {
		Valid bool
		Files []struct{ Errors []string }
	}](r)
	r.require(!report.Valid && len(report.Files) == 3 && len(report.Files[2].Errors) == 1, "one error, in", broken)
}

func TestPlanOfAFolderShowsEachSpecThatItsValuesChange(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("dev/a.yaml", taggedApp("a"), "dev/b.yaml", taggedApp("b"), "prod/c.yaml", taggedApp("c"), "prod/d.yaml", taggedApp("d"))
		f.run("plan", repo.dir).exits(0).prints("4 specs: 4 unchanged.")
		f.run("set", "dev/b.yaml", "tier=sent", "--wait").exits(0)
		repo.write("dev/_values.yaml", "{tier: high, colour: red}")
		repo.write("prod/e.yaml", appSpec)
		repo.unlink("prod/d.yaml")
		f.run("plan", repo.dir).exits(0).omits("prod/c.yaml").prints(
			"dev/a.yaml: 1 to update", "high", "dev/b.yaml: no changes", `the edit of "tier" has no effect`, "prod/e.yaml: 1 to create",
			"left behind specs/prod/d.yaml", `no spec declares the config key "colour"`, "4 specs: 2 to change, 2 unchanged.")
		f.run("plan", repo.path("dev/a.yaml")).exits(0).prints(`"colour"`)
		f.run("plan", repo.dir, "--prune").exits(0).
			prints("prod/d.yaml: deleted, 1 to delete", "would remove specs/prod/d.yaml", "1 to delete, 2 unchanged. 1 would wait for approval.")

		broken := repo.write("prod/c.yaml", brokenSpec)
		r := f.run("plan", repo.dir, "--prune", "--json").exits(1).complains(broken + ":4:18: ")
		report := decode[struct {
			NeedsApproval bool
			Specs         []status.Status
		}](r)
		r.require(report.NeedsApproval && len(report.Specs) == 5 && report.Specs[2].Phase == status.Invalid, "five specs, and one invalid", "")
		f.wantDropped("dev/a.yaml", "dev/b.yaml", "prod/c.yaml", "prod/d.yaml")
		expect.Same(f.t, "applications", []string{"a", "b", "c", "d"}, f.applications())
	})
}

func TestAKeyThatOnlyASpecInTheBucketDeclaresIsUsed(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", appSpec, "other/b.yaml", taggedApp("b"), "_values.yaml", "tier: high")
		repo.unlink("other")
		f.run("plan", repo.dir).exits(0).omits("no spec declares")
		f.run("plan", repo.path("a.yaml")).exits(0).omits("no spec declares")
		f.run("plan", repo.dir, "--prune").exits(0).prints(`no spec declares the config key "tier"`)
	})
}

func TestPushRemovesFilesOnlyWithPruneAndObjectsOnlyOnceApproved(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("dev/a.yaml", taggedApp("a"), "dev/b.yaml", taggedApp("b"), "dev/files/old", "x", "prod/c.yaml", taggedApp("c"))
		f.write("dev/README.md", "not specdrop's")
		repo.unlink("dev/b.yaml", "dev/files", "prod")
		f.run("push", repo.dir, "--wait").exits(0).prints("left behind specs/dev/b.yaml", "left behind specs/dev/files/old", "left behind specs/prod/c.yaml")
		f.run("push", repo.path("dev"), "--prune", "--wait").exits(3).prints("removed specs/dev/b.yaml", "dev/b.yaml revision 2: waiting (approval)", "approve")
		f.wantDropped("dev/README.md", "dev/a.yaml", "prod/c.yaml")
		expect.Same(f.t, "applications", []string{"a", "b", "c"}, f.applications())
		f.run("plan", repo.path("dev")).exits(0).prints("dev/b.yaml: deleted, 1 to delete")

		f.run("approve", "dev/b.yaml", f.status("dev/b.yaml").Plan.ID, "--wait").exits(0)
		expect.Same(f.t, "applications", []string{"a", "c"}, f.applications())
		f.run("push", repo.path("dev"), "--prune", "--wait").exits(0).omits("dev/b.yaml")
	})
}

func TestAPrunedValuesFileAndAnEditMakeOneRevision(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", taggedApp("a"), "_values.yaml", "tier: high")
		repo.unlink("_values.yaml")
		repo.write("a.yaml", strings.Replace(taggedApp("a"), "low", "own", 1))
		f.run("plan", repo.dir).exits(0).prints("1 unchanged")
		f.run("plan", repo.dir, "--prune").exits(0).prints("own", "would remove specs/_values.yaml")
		f.run("push", repo.dir, "--prune", "--wait").prints("removed specs/_values.yaml", "a.yaml revision 2: ").omits("revision 3")
		f.wantDropped("a.yaml")
	})
}

func TestPruneRefusesWhatLooksLikeTheWrongFolder(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", taggedApp("a"), "b.yaml", taggedApp("b"))
		f.run("push", repo.path("a.yaml"), "--prune").exits(2).complains("for a folder")
		repo.unlink("b.yaml")
		repo.write("a.yaml", brokenSpec)
		f.run("push", repo.dir, "--prune").exits(1).complains("nothing was uploaded")
		repo.unlink("a.yaml")
		repo.write("_values.yaml", "{}")
		f.run("push", repo.dir, "--prune").exits(1).complains("has no specs", "nothing is pruned")
		repo.write("other.yaml", appSpec)
		f.run("push", repo.dir, "--prune").exits(1).complains("has none of the 2 specs", "nothing is pruned")
		f.wantDropped("a.yaml", "b.yaml")
	})
}

func TestDestroyRemovesTheFileAndWaitsForApproval(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.pushedRepo("a.yaml", taggedApp("a"), "b.yaml", taggedApp("b"), "_values.yaml", "tier: high")
		f.run("destroy", "aa.yaml").exits(1).complains(`did you mean "a.yaml"`)
		for _, name := range []string{"*", "_values.yaml", "../specs/b.yaml"} {
			f.run("destroy", name).exits(1).complains("has no status")
		}
		f.run("destroy", "a.yaml").exits(0).prints("removed specs/a.yaml")
		r := f.run("destroy", "a.yaml", "--wait", "--json").exits(3).complains("is gone already", "- delete")
		f.wantDropped("_values.yaml", "b.yaml")
		expect.Same(f.t, "applications", []string{"a", "b"}, f.applications())
		f.run("approve", "a.yaml", decode[struct{ Plan string }](r).Plan, "--wait").exits(0)
		expect.Same(f.t, "applications", []string{"b"}, f.applications())
		f.run("destroy", "a.yaml", "--wait").exits(0).prints("deleted")
	})
}

func TestAFolderWithAPipelineIsValidatedPlannedPushedAndPruned(t *testing.T) {
	inFolder(t, func(f *folder) {
		const text = "pipeline:\n  values: [tier]\n  stages: [{name: dev, specs: ['dev/*.yaml']}]\n"
		repo := f.pushedRepo("dev/a.yaml", taggedApp("a"), "way.yaml", text)
		f.runWithoutDir("validate", repo.dir).exits(0).prints("way.yaml: valid pipeline")
		f.run("set", "way.yaml", "tier=high", "--wait").exits(0)
		f.run("plan", repo.dir).exits(0).prints("2 specs: 2 unchanged.")
		repo.unlink("way.yaml")
		f.run("plan", repo.dir, "--prune").exits(0).prints("way.yaml: deleted", "would wait for approval")
		f.run("push", repo.dir, "--prune", "--wait").exits(3).prints("removed specs/way.yaml", "To go ahead")
	})
}
