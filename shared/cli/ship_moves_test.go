package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// unnamedApp gets a derived name, so a second spec with this text makes a second application.
const unnamedApp = "config: {tier: low}\nresources:\n  app:\n    type: aws:codedeploy:Application\n    properties: {tags: {tier: \"${tier}\"}}\n"

func (f *folder) mv(from, to string) {
	f.t.Helper()
	expect.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(to)), 0o755))
	expect.NoError(f.t, os.Rename(f.path(from), f.path(to)))
}

func TestARenamedFileKeepsItsObjects(t *testing.T) {
	for _, flags := range [][]string{nil, {"--prune"}, {"--move", "a.yaml=shop/b.yaml"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			inFolder(t, func(f *folder) {
				repo := f.pushedRepo("a.yaml", unnamedApp)
				f.run("set", "a.yaml", "tier=sent", "--wait").exits(0)
				before := f.applications()
				repo.mv("a.yaml", "shop/b.yaml")
				f.run(append([]string{"plan", repo.dir}, flags...)...).exits(0).prints("shop/b.yaml: moves from a.yaml, no changes", "1 spec: 1 to move.")
				push := append([]string{"push", repo.dir, "--wait"}, flags...)
				f.run(push...).exits(0).prints("moved a.yaml to shop/b.yaml", "shop/b.yaml revision 2: ready")
				f.run(push...).exits(0).omits("moved")
				f.wantDropped("shop/b.yaml")
				expect.Same(f.t, "applications", before, f.applications())
				expect.Same(f.t, "keys from set", []string{"tier"}, f.status("shop/b.yaml").Set)
				expect.Same(f.t, "the old name's phase", status.Deleted, f.status("a.yaml").Phase)
			})
		})
	}
}

func TestARenamedFolderMovesEachSpecToItsOwnNewName(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("prod/eu/api.yaml", unnamedApp, "prod/us/api.yaml", unnamedApp, "prod/eu/_values.yaml", "tier: eu")
		before, european := f.applications(), f.status("prod/eu/api.yaml").Resources["app"].ID
		repo.mv("prod", "live")
		f.run("push", repo.dir, "--prune", "--wait").exits(0).prints("removed specs/prod/eu/_values.yaml").omits("revision 2")
		expect.Same(f.t, "applications", before, f.applications())
		expect.Same(f.t, "the application in Europe", european, f.status("live/eu/api.yaml").Resources["app"].ID)
	})
}

func TestAFileThatIsRenamedAndEditedNeedsAPersonsWord(t *testing.T) {
	for flag, check := range map[string]func(pushed result){
		"--prune":              func(r result) { r.exits(3).prints("waiting (approval)", `it is taken for "a.yaml" under a new name`) },
		"--move=a.yaml=b.yaml": func(r result) { r.exits(0).prints("b.yaml revision 2: ready") },
		"--no-moves":           func(r result) { r.exits(0).prints("left behind specs/a.yaml", "b.yaml revision 1: ready") },
	} {
		t.Run(flag, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				repo := f.pushedRepo("a.yaml", unnamedApp)
				repo.unlink("a.yaml")
				repo.write("b.yaml", strings.Replace(unnamedApp, "low", "high", 1))
				f.run("plan", repo.dir).exits(1).complains("b.yaml looks like a.yaml", "--move a.yaml=b.yaml")
				f.run("push", repo.dir).exits(1).complains("b.yaml looks like a.yaml", "nothing was uploaded")
				f.wantDropped("a.yaml")
				check(f.run("push", repo.dir, "--wait", flag))
				expect.Same(f.t, "there is a second application", flag == "--no-moves", len(f.applications()) == 2)
			})
		})
	}
}

func TestAMoveThatCannotBeToldIsRefused(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", unnamedApp, "kept.yaml", appSpec)
		repo.mv("a.yaml", "b.yaml")
		repo.write("c.yaml", unnamedApp)
		f.run("push", repo.dir, "--prune").exits(1).complains("a.yaml may have moved to b.yaml or to c.yaml", "--move")
		f.run("push", repo.dir, "--move", "a.yaml").exits(2)
		f.run("push", repo.dir, "--move", "aa.yaml=b.yaml").exits(1).complains(`did you mean "a.yaml"`)
		f.run("push", repo.dir, "--move", "a.yaml=kept.yaml").exits(1).complains("has a revision of its own")
		f.run("push", repo.dir, "--move", "kept.yaml=b.yaml").exits(1).complains("must not have kept.yaml")
		f.wantDropped("a.yaml", "kept.yaml")
		id := f.status("a.yaml").Resources["app"].ID
		f.run("push", repo.dir, "--move", "a.yaml=c.yaml", "--wait").exits(0)
		expect.Same(f.t, "the application of c.yaml", id, f.status("c.yaml").Resources["app"].ID)
	})
}

func TestAPushWithOnlyOneEndOfAMoveIsRefused(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("dev/a.yaml", unnamedApp, "dev/kept.yaml", appSpec)
		repo.mv("dev/a.yaml", "prod/a.yaml")
		for _, args := range [][]string{{repo.path("prod")}, {repo.path("prod/a.yaml")}, {repo.path("dev"), "--prune"}} {
			f.run(append([]string{"push"}, args...)...).exits(1).complains("prod/a.yaml looks like dev/a.yaml", "a folder that has both")
		}
		f.wantDropped("dev/a.yaml", "dev/kept.yaml")
		f.run("push", repo.path("prod/a.yaml"), "--no-moves", "--wait").exits(0)
		expect.Same(f.t, "applications", 3, len(f.applications()))
	})
}

func TestAPushFinishesTheMoveOfOneThatDied(t *testing.T) {
	steps := []func(f *folder){
		func(f *folder) {
			bucket := expect.Must(local.Open(f.dir)).Bucket
			expect.NoError(f.t, layout.WriteMove(f.t.Context(), bucket, layout.Move{ID: "dead", From: "a.yaml", To: "b.yaml", Inferred: true}))
			f.unlink(".a.yaml.move")
		},
		func(f *folder) { f.write(".a.yaml.move", string(expect.Must(os.ReadFile(f.path(".b.yaml.move"))))) },
		func(f *folder) { f.unlink("a.yaml") },
	}
	for done := range steps {
		t.Run("", func(t *testing.T) {
			inFolder(t, func(f *folder) {
				repo := f.pushedRepo("a.yaml", unnamedApp)
				before := f.applications()
				repo.mv("a.yaml", "b.yaml")
				for _, step := range steps[:done+1] {
					step(f)
				}
				f.apply()
				f.run("push", repo.dir, "--wait").exits(0).prints("b.yaml revision 1: ready")
				expect.Same(f.t, "applications", before, f.applications())
			})
		})
	}
}

func TestRunNoticesAFileThatIsRenamedInItsFolder(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("a.yaml", unnamedApp)
		f.apply().exits(0)
		before := f.applications()
		f.mv("a.yaml", "b.yaml")
		f.apply().exits(0).prints("b.yaml revision 1: ready")
		stop := f.watch()
		f.mv("b.yaml", "c.yaml")
		time.Sleep(time.Minute)
		stop().prints("c.yaml revision 1: ready")
		expect.Same(f.t, "applications", before, f.applications())
	})
}

func TestAnEditedSpecMovesThoughOnlyTheWorkerKnowsItsObjects(t *testing.T) {
	const perZone = `variables:
  zones: {fn::invoke: {function: "aws:getAvailabilityZones", return: names}}
resources:
  app: {type: "aws:codedeploy:Application", forEach: "${zones}"}
`
	const namedBySet = `resources:
  app: {type: "aws:codedeploy:Application", properties: {name: "${team}"}}
`
	for name, resources := range map[string]string{"a look-up makes them": perZone, "set names them": namedBySet} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				text := "config: {team: red}\n" + resources
				repo := f.pushedRepo("web.yaml", text)
				f.run("set", "web.yaml", "team=blue", "--wait")
				if current := f.status("web.yaml"); current.Phase == status.Waiting { // A new name replaces the application.
					f.run("approve", "web.yaml", current.Plan.ID, "--wait").exits(0)
				}
				repo.unlink("web.yaml")
				repo.write("shop/web.yaml", "# The shop's.\n"+text)
				f.run("plan", repo.dir).exits(0).prints("shop/web.yaml: moves from web.yaml, no changes")
				f.run("push", repo.dir, "--wait").exits(0).prints("moved web.yaml to shop/web.yaml")
			})
		})
	}
}

func TestASpecIsNotRenamedOverAnother(t *testing.T) {
	inFolder(t, func(f *folder) {
		const blue = "resources: {app: {type: 'aws:codedeploy:Application', properties: {tags: {colour: blue}}}}\n"
		repo := f.pushedRepo("live.yaml", blue, "next.yaml", strings.Replace(blue, "blue", "green", 1))
		repo.mv("live.yaml", "old.yaml")
		repo.mv("next.yaml", "live.yaml")
		for _, verb := range []string{"plan", "push"} {
			f.run(verb, repo.dir, "--prune").exits(1).complains("live.yaml now has the text of next.yaml")
		}
		f.wantDropped("live.yaml", "next.yaml")
		f.run("plan", repo.dir, "--no-moves").exits(0).prints("live.yaml: 1 to update", "old.yaml: 1 to create")
	})
}
