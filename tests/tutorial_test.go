package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
	"github.com/specdrop/specdrop/tests/rig"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	shownPlanID  = regexp.MustCompile(`\bp-[0-9a-f]{16}\b`)
	// varying is what differs from run to run: ids, the page's address, an age at the end of a row, and so the widths of columns.
	varying = regexp.MustCompile(`(?m)` + shownPlanID.String() + `|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\bi-[0-9a-f]+|http://127\.0\.0\.1:\S+|  +\d+[sm]$`)
	blanks  = regexp.MustCompile(`  +`)
)

// lesson is a command of the tutorial, with the output that the page shows for it.
type lesson struct{ command, shown string }

func lessonsOf(page string) (lessons []lesson) {
	for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
		for _, text := range strings.Split("\n"+strings.TrimSuffix(block[1], "\n"), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(text+"\n", "\n")
			lessons = append(lessons, lesson{command, shown})
		}
	}
	return lessons
}

// shows reports whether the output is what the page shows, where a line of "..." stands for any lines.
func (l lesson) shows(output string) bool {
	steady := func(text string) string { return blanks.ReplaceAllString(varying.ReplaceAllString(text, "?"), "  ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(l.shown)), `\.\.\.`+"\n", `(.*\n)*`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(steady(output))
}

func TestALessonAllowsOnlyWhatItLeavesOut(t *testing.T) {
	shown := lessonsOf("```console\n$ true\n$ go\n...\nplan p-0123456789abcdef\nready\n```")
	expect.Same(t, "commands", 2, len(shown))
	expect.Same(t, "output where none is shown", false, shown[0].shows("error\n"))
	for output, want := range map[string]bool{
		"a\nb\nplan p-fedcba9876543210\nready\n":   true,
		"plan p-fedcba9876543210\nready\n":         true,
		"plan p-fedcba9876543210\nfailed\nready\n": false,
		"plan p-fedcba9876543210\nready\nfailed\n": false,
		"plan p-fedcba9876543210\nnot ready\n":     false,
	} {
		expect.Same(t, output, want, shown[1].shows(output))
	}
}

// The commands run in a shell, as a reader's do. Only the first block, which builds the command and makes the folder, is done here instead.
func TestTheTutorialGoesAsItSays(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	folder := filepath.Join(checkout, "build", "tutorial")
	expect.NoError(t, os.MkdirAll(folder, 0o755))
	expect.NoError(t, os.Symlink(expect.Must(filepath.Abs("../examples")), filepath.Join(checkout, "examples")))
	outside := startClouds(t)
	env := append(harness.EnvFor(outside.url), outside.env()...)
	env = append(env, "PATH="+filepath.Dir(harness.BuildCLI(t))+string(os.PathListSeparator)+os.Getenv("PATH"))

	lessons := lessonsOf(string(expect.Must(os.ReadFile("../docs/tutorial.md"))))
	if len(lessons) == 0 {
		t.Fatal("found no command in the tutorial")
	}
	plans := map[string]string{} // The reader copies a plan's id from the output, in place of the page's.
	for _, l := range lessons {
		command := shownPlanID.ReplaceAllStringFunc(l.command, func(shown string) string { return plans[shown] })
		shell, err := rig.Start(t.TempDir(), env, "sh", "-c", `cd "$0" && `+command, folder)
		expect.NoError(t, err)
		t.Cleanup(shell.Kill)
		serves := strings.HasPrefix(command, "specdrop ui") // It runs until Ctrl-C.
		harness.Await(t, func() (bool, string) { return shell.Ended() || serves && l.shows(shell.Output()), shell.Output() })
		shell.Kill()
		output := shell.Output()
		if !l.shows(output) {
			t.Fatalf("$ %s\n%s\nThe tutorial shows:\n%s", command, output, l.shown)
		}
		if printed := shownPlanID.FindAllString(output, -1); len(printed) > 0 {
			plans[shownPlanID.FindString(l.shown)] = printed[len(printed)-1]
		}
	}
	expect.Same(t, "the calls that left the built-in sandbox", 0, len(outside.Calls()))
}
