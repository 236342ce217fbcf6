package cli_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFaultInTheCommandLineExitsWith2(t *testing.T) {
	f := newFolder(t)
	file := f.write("web.yaml", appSpec)
	for complaint, args := range map[string][]string{
		`unknown command "staus"`:  {"staus"},
		"unknown flag: --jsno":     {"status", "--jsno"},
		"at least 1 arg":           {"validate"},
		"accepts 2 arg":            {"approve", "web.yaml"},
		`invalid argument "soon"`:  {"retry", "web.yaml", "--timeout", "soon"},
		"--limit must be at least": {"history", "web.yaml", "--limit", "0"},
		"run needs --dir":          {"run"},
		"--listen takes HOST:PORT": {"sandbox", "--listen", "4599"},
		"cannot be a spec's name":  {"plan", file, "--as", "../web.yaml"},
		"give --dir, or set":       {"status"},
	} {
		r := f.runWithoutDir(args...).exits(2).complains("specdrop: ", complaint, "See specdrop ", "--help.")
		r.require(r.out == "", "on stdout only", "")
	}
}

func TestHelpExplainsTheExitStatuses(t *testing.T) {
	f := newFolder(t)
	f.runWithoutDir("--help").exits(0).prints("Exit status: 0 fine",
		"Write specs and set up:", "validate", "Ship:", "plan", "Look:", "status", "Steer:", "approve", "Run on this machine:", "sandbox")
	f.runWithoutDir().exits(0).prints("Usage:")
}

func TestFolderWithoutSpecsIsRefusedAndLeftAsItIs(t *testing.T) {
	f := newFolder(t)
	f.dir = f.path("")
	f.run("status").exits(1).complains("has no specs folder")
	f.apply().exits(1).complains("has no specs folder")
	if left, err := os.ReadDir(f.dir); err != nil || len(left) > 0 {
		t.Errorf("the folder now holds %v, %v", left, err)
	}
}

func TestVersionIsThatOfTheBuild(t *testing.T) {
	newFolder(t).runWithoutDir("--version").exits(0).prints("specdrop (devel)\n")
}

func TestShellCompletesNamesKeysPlansAndTypes(t *testing.T) {
	withFleet(t, func(f *folder) {
		plan := f.awaitingDeletion("gone.yaml", appSpec)
		for want, typed := range map[string][]string{
			"gone.yaml\nweb.yaml\n:4\n": {"status", ""},
			"web.yaml\n:4\n":            {"plan", "draft.yaml", "--as", "w"},
			"fleet\n:4\n":               {"scale", "web.yaml", ""},
			"night\n:4\n":               {"skip", "web.yaml", ""},
			plan + "\n:4\n":             {"approve", "gone.yaml", ""},
			"freeze\nalarms\n:4\n":      {"approve", "--override", ""},
			":4\n":                      {"roll", "absent.yaml", ""},
			":0\n":                      {"validate", "a.yaml", ""},
		} {
			r := f.runWithoutDir(append([]string{"__complete", "--dir", f.dir}, typed...)...).exits(0)
			r.require(r.out == want, "the choices", want)
		}
		f.runWithoutDir("__complete", "status", "").exits(0).prints(":4\n")
		f.runWithoutDir("__complete", "schema", "").exits(0).prints("\nspotinst:aws:Elastigroup\n")
		f.runWithoutDir("completion", "bash").exits(0).prints("__start_specdrop")
	})
}

func TestSuggestedCommandIsSafeToPasteIntoAShell(t *testing.T) {
	inFolder(t, func(f *folder) {
		const name = "-it's $(here).yaml"
		f.dir = filepath.Join(f.dir, "my specs")
		plan := f.awaitingDeletion(name, appSpec)
		f.run("status", "--", name).prints(`To go ahead: specdrop approve --dir '` + f.dir + `' -- '-it'"'"'s $(here).yaml' ` + plan + "\n")
		f.run("approve", "--wait", "--", name, plan).exits(0).prints("deleted")
	})
}
