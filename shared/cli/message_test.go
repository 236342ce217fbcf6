package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/cli"
	"github.com/specdrop/specdrop/tests/expect"
)

// withStarter applies the spec that init writes.
func (f *folder) withStarter() {
	f.t.Helper()
	f.run("init").exits(0)
	f.apply().exits(0)
}

// fits wants no line of output to be wider than this.
func (r result) fits(columns int) result {
	r.t.Helper()
	for line := range strings.Lines(r.out) {
		r.require(len([]rune(line)) <= columns+1 || strings.Contains(line, "specdrop "), "a shorter line than", line)
	}
	return r
}

func TestALongMessageGoesBelowItsHeadline(t *testing.T) {
	const long = "arn:aws:iam::123456789012:role/a-name-that-is-wider-than-the-window"
	for _, c := range []struct{ name, headline, message, want string }{
		{"a short one stays", "web: failed", "a; b", "web: failed: a; b"},
		{"a fact to a line", "web: failed", "the roll has failed; revision 2 is restored", "web: failed\n  the roll has failed\n  revision 2 is restored"},
		{"a break after a cause", "web: failed", "fleet: the roll failed: two of the instances are not healthy", "web: failed\n  fleet: the roll failed:\n    two of the instances are not healthy"},
		{"quotes and brackets stay whole", "web: failed", `no key "a\"; b" (c; d); and that is all`, "web: failed\n  no key \"a\\\"; b\" (c; d)\n  and that is all"},
		{"an id stays whole", "web: failed", "denied to " + long + " today", "web: failed\n  denied to\n    " + long + "\n    today"},
		{"a drawing keeps its rail", "  │   web: failed", "the roll has failed; it is over", "  │   web: failed\n  │     the roll has failed\n  │     it is over"},
		{"text starts no line", "web: failed", "a script said this\nweb: ready", "web: failed\n  a script said this\\u000aweb: ready"},
	} {
		expect.Same(t, c.name, c.want, cli.LayOut(c.headline, c.message, 40))
	}
}

func TestAFailureGivesItsHeadlineThenItsCauseThenTheNextCommand(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withStarter()
		f.run("set", "web.yaml", "image=ami-unhealthy", "--wait").exits(1).fits(120).omits(": ready").prints(
			"web.yaml fleet: restored\n", "web.yaml revision 2: rolledBack\n  fleet: roll ", "failed its health checks.\n  revision 1 is restored\n", "specdrop retry ")
		f.run("history", "web.yaml").fits(120).prints("revision 1: ready", "revision 1: restored", "revision 2: rolledBack\n")
		r := f.run("set", "web.yaml", "image=ami-unhealthy", "--wait", "--json").exits(1).omits("specdrop retry")
		decode[[]map[string]any](r)
		f.run("roll", "web.yaml", "fleet", "--wait").exits(0).prints("fleet: applying: rolling").omits("restor")
	})
}

func TestAWaitEndsWithItsPlanAndTheCommandThatEndsIt(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withStarter()
		f.run("set", "web.yaml", "image=ami-2", "--wait").exits(0).omits("specdrop ")
		f.run("rollback", "web.yaml", "--wait").exits(0).omits("specdrop ")
		f.edit("web.yaml", "maxSize: 4", "maxSize: 5")
		f.apply().exits(0)
		r := f.run("set", "web.yaml", "image=ami-2", "--wait").exits(3).fits(120)
		r.prints("waiting (rejected)\n", `-> "ami-2"`, "specdrop approve ", f.status("web.yaml").Plan.ID)
		f.apply().exits(3).prints("specdrop approve ")
		f.run("cancel", "web.yaml", "--wait").exits(0)
		f.run("history", "web.yaml").prints("revision 4: cancelled: before it started")
	})
}

func TestAPauseAndAFreezeEachEndWithTheirCommand(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withStarter()
		f.edit("web.yaml", "policy:", "policy:\n  freeze: [{dates: [2000-01-02]}]")
		f.apply().exits(0)
		f.run("pause", "web.yaml", "--wait").exits(0)
		f.run("set", "web.yaml", "image=ami-2", "--wait").exits(3).prints("waiting (paused)", "To end the pause: specdrop resume ")
		time.Sleep(25 * time.Hour)
		f.run("resume", "web.yaml", "--wait").exits(3).prints("waiting (freeze)", "specdrop approve ", "--override freeze --reason WHY web.yaml p-")
	})
}

func TestACancelledRollIsCalledSoOnce(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.withStarter()
		f.run("set", "web.yaml", "image=ami-2", "--wait", "--timeout", "700ms").exits(3).prints("To see where it stands: specdrop status ")
		f.run("cancel", "web.yaml", "--wait").exits(0).prints("revision 2: cancelled", "what was done stays done").omits("cancelled: cancelled")
	})
}

func TestAMistakeOnTheCommandLineShowsTheVerbsForm(t *testing.T) {
	newFolder(t).run("approve", "web.yaml").exits(2).complains("Usage: specdrop approve SPEC PLAN", "See specdrop approve --help.")
}

func TestAFolderThatWasNeverRunSaysHowToBegin(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.run("init").exits(0)
		f.run("set", "web.yaml", "image=ami-2").exits(1).complains("has been applied yet", "specdrop run ")
		f.apply().exits(0)
		f.run("set", "api.yaml", "image=ami-2").exits(1).omits("has been applied yet")
	})
}
