package cli_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
)

const noteLibrary = `components:
  Note:
    inputs: {own: {type: string}}
    outputs: {all: {fn::join: [" ", [first, "${own}"]]}}
`

func noteUser(own string) string {
	return "packages: {lib: ../lib/notes.yaml}\nresources:\n  note: {type: 'lib:index:Note', properties: {own: " + own + "}}\noutputs: {all: \"${note.all}\"}\n"
}

func referrer(name string) string {
	return "resources:\n  other: {type: 'pulumi:pulumi:StackReference', properties: {name: " + name + "}}\noutputs: {all: \"${other.outputs.all}\"}\n"
}

func TestALibraryAndItsUsersArePushedAsOneRevisionOfEach(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("lib/notes.yaml", noteLibrary, "dev/a.yaml", noteUser("a"), "prod/b.yaml", noteUser("b"))
		library := repo.write("lib/notes.yaml", strings.Replace(noteLibrary, "first", "second", 1))
		repo.write("dev/a.yaml", noteUser("edited"))
		f.run("plan", library).exits(2).complains("is a library")
		f.run("plan", repo.path("dev")).exits(0).prints(library + " changes too")
		f.run("push", repo.path("dev"), "--wait").exits(0).prints("uploaded specs/lib/notes.yaml", "prod/b.yaml is not in this push")
		f.wantOutput("dev/a.yaml", 2, "second edited")
		f.wantOutput("prod/b.yaml", 2, "second b")

		f.run("push", repo.write("lib/notes.yaml", noteLibrary), "--wait").exits(0).prints("Pushed 0 specs", "prod/b.yaml revision 3: ready")
		f.wantOutput("prod/b.yaml", 3, "first b")

		f.run("pause", "prod/b.yaml", "--wait").exits(0)
		f.run("push", repo.write("lib/notes.yaml", strings.Replace(noteLibrary, "first", "third", 1)), "--wait").exits(3).
			prints("dev/a.yaml revision 4: ready", "prod/b.yaml revision 4: waiting (paused)")
		f.run("push", repo.write("lib/spare.yaml", noteLibrary), "--wait").exits(0).prints("not changed by this push")
	})
}

func TestALibraryThatIsBrokenOrStillUsedStopsThePush(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("lib/notes.yaml", noteLibrary, "lib/spare.yaml", noteLibrary, "dev/a.yaml", noteUser("a"))
		library := repo.write("lib/notes.yaml", strings.Replace(noteLibrary, "${own}", "${onw}", 1))
		f.runWithoutDir("validate", repo.dir).exits(1).complains(library + ":4:")
		f.run("plan", repo.dir).exits(1).complains(library + ":4:")
		f.run("push", library).exits(1).complains(library+":4:", "nothing was uploaded")
		f.run("destroy", "lib/notes.yaml").exits(1).complains("is a library")
		repo.unlink("lib")
		f.run("plan", repo.dir, "--prune").exits(1).complains("lib/notes.yaml")
		f.run("push", repo.dir, "--prune").exits(1).complains("lib/notes.yaml", "nothing was uploaded")

		repo.write("lib/notes.yaml", noteLibrary)
		f.run("push", repo.dir, "--prune", "--wait").exits(0).prints("removed specs/lib/spare.yaml").omits("approved")
		f.wantDropped("dev/a.yaml", "lib/notes.yaml")
		f.wantOutput("dev/a.yaml", 1, "first a")
	})
}

func TestACycleOfReferencesIsRefusedBeforeAnyUpload(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply().exits(0)
		repo := newFolder(f.t)
		repo.write("a.yaml", referrer("b.yaml"))
		repo.write("b.yaml", referrer("a.yaml"))
		for _, verb := range []string{"validate", "plan", "push"} {
			f.run(verb, repo.dir).exits(1).complains("cycle: a.yaml -> b.yaml -> a.yaml")
		}
		f.wantDropped()
	})
}

func TestASpecAndOneThatRefersToItArePushedTogether(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply().exits(0)
		repo := newFolder(f.t)
		repo.write("a.yaml", referrer("b.yaml"))
		repo.write("b.yaml", deploymentSpec+"outputs: {all: \"${assets.name}\"}\n")
		f.run("plan", repo.dir).exits(0).prints("a.yaml: ", "It would wait: ", "b.yaml")
		f.run("push", repo.dir, "--wait").exits(0).prints("a.yaml revision 1: ready")
		f.wantOutput("a.yaml", 1, "assets")

		repo.unlink("b.yaml")
		r := f.run("plan", repo.dir, "--prune").exits(0).prints("b.yaml: deleted", "a.yaml")
		r.require(f.status("b.yaml").Phase == status.Ready, "no change to", "b.yaml")
	})
}

func TestAReferenceFollowsASpecThatMovesOnceItHasTheNewName(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", referrer("b.yaml"), "b.yaml", appSpec+"outputs: {all: \"${app.name}\"}\n")
		repo.mv("b.yaml", "c.yaml")
		f.run("plan", repo.dir).exits(0).prints("a.yaml refers to b.yaml, which moves to c.yaml")
		repo.write("a.yaml", referrer("c.yaml"))
		f.run("plan", repo.dir).exits(0).omits("It would wait")
		f.run("push", repo.dir, "--wait").exits(0).omits("refers to")
		f.run("push", repo.write("c.yaml", appSpec+"outputs: {all: moved}\n"), "--wait").exits(0)
		f.wantOutput("a.yaml", 2, "moved")
	})
}

func TestAPushWaitsOutASpecThatReadsAnObjectOfAnother(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.pushedRepo(
			"a.yaml", "resources:\n  shared: {type: 'aws:codedeploy:Application', get: {id: shop}}\noutputs: {all: \"${shared.name}\"}\n",
			"b.yaml", deploymentSpec+"  app: {type: 'aws:codedeploy:Application', properties: {name: shop}, options: {dependsOn: [\"${assets}\"]}}\n",
		)
		f.wantOutput("a.yaml", 1, "shop")
	})
}

func TestAPushEndsIfItsSpecsWaitForOneThatNeverComes(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", appSpec)
		repo.write("b.yaml", referrer("absent.yaml"))
		repo.write("c.yaml", referrer("b.yaml"))
		f.run("push", repo.dir, "--wait").exits(3).prints("b.yaml: waiting (reference)", "c.yaml: waiting (reference)")
	})
}

func TestAReferenceByTheOldNameFollowsAMoveAndWarns(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", referrer("b.yaml"), "b.yaml", appSpec+"outputs: {all: first}\n")
		repo.mv("b.yaml", "c.yaml")
		f.run("push", repo.dir, "--wait").exits(0)
		repo.mv("c.yaml", "d.yaml")
		f.run("push", repo.dir, "--wait").exits(0)
		f.wantOutput("a.yaml", 1, "first")

		repo.write("d.yaml", appSpec+"outputs: {all: second}\n")
		const warning = `a stack reference names "b.yaml", which has moved to "d.yaml"`
		f.run("plan", repo.dir).exits(0).prints(warning, `would make a revision of "a.yaml"`)
		f.run("push", repo.dir, "--wait").exits(0)
		f.wantOutput("a.yaml", 2, "second")
		f.run("status", "a.yaml", "--json").exits(0).prints("which has moved to")
	})
}

// applicationsOf makes an application whose key the other spec gives.
func applicationsOf(name string) string {
	return "resources:\n  other: {type: 'pulumi:pulumi:StackReference', properties: {name: " + name + "}}\n" +
		"  app: {type: 'aws:codedeploy:Application', forEach: [\"${other.outputs.all}\"]}\n"
}

func TestAFolderIsPlannedAndFollowedThroughAChainOfReferences(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply().exits(0)
		repo := newFolder(f.t)
		repo.write("a.yaml", applicationsOf("b.yaml"))
		repo.write("b.yaml", referrer("c.yaml"))
		repo.write("c.yaml", deploymentSpec+"outputs: {all: \"${assets.id}\"}\n")
		f.run("plan", repo.dir).exits(0).prints("a.yaml: changes not known yet", `the output "all" of "c.yaml" is not known until`)
		f.run("plan", repo.path("a.yaml")).exits(0).prints("changes not known yet").omits("No changes")

		repo.write("c.yaml", deploymentSpec+"outputs: {all: red, id: \"${assets.id}\", key: {fn::secret: hunter22}}\n")
		f.run("plan", repo.dir).exits(0).prints("create app-red").omits("It would wait")
		f.run("plan", repo.dir, "--json").exits(0).omits("hunter22")
		f.run("push", repo.dir, "--wait").exits(0)
		f.run("plan", repo.dir).exits(0).prints("3 unchanged").omits("may change")

		repo.write("c.yaml", deploymentSpec+appSpec[len("resources:\n"):]+"outputs: {all: blue}\n")
		f.run("plan", repo.dir).exits(0).prints("create app-blue", "delete app-red", `would make a revision of "b.yaml"`, "1 would wait for approval")
		f.run("push", repo.dir, "--wait").exits(3).prints("b.yaml revision 2: ready", "a.yaml revision 2: waiting (approval)")
	})
}
