package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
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
		r := f.runWithoutDir(args...).exits(2).complains("specdrop: ", complaint, "See specdrop --help.")
		r.require(r.out == "", "on stdout only", "")
	}
}

func TestHelpExplainsTheExitStatuses(t *testing.T) {
	f := newFolder(t)
	f.runWithoutDir("--help").exits(0).prints("Exit status: 0 fine", "approve", "validate")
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

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const (
		name = "a\x1b[2J\r\u202e\nforged.yaml"
		// As YAML writes them: ESC, BEL, a one-byte CSI, DEL, a right-to-left override and a line break.
		odd  = `\e[31m\a\x9b\x7f\u202e\nforged`
		text = `resources:
  assets:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: assets
      description: "` + odd + `"
      target: {config: {content: "resources: [{name: b, type: storage.v1.bucket}]"}}
outputs:
  "key` + odd + `": "` + odd + `"
`
	)
	inFolder(t, func(f *folder) {
		file := f.write(name, text)
		broken := f.write("b"+name, `"`+odd+`": 1`)
		results := []result{f.apply().prints(`a\u001b[2J\u000d\u202e\u000aforged.yaml revision 1: ready`)}
		if got := f.status(name); got.Spec != name || got.Outputs.Text("key\x1b[31m\a\u009b\x7f\u202e\nforged") == "" {
			f.t.Errorf("the JSON no longer means what was written: %+v", got)
		}
		f.write(name, strings.Replace(text, "description: \"", "description: \"new", 1))
		for _, args := range [][]string{
			{"validate", file, broken, file + "\a"}, {"validate", "--json", file}, {"plan", file}, {"plan", "--json", file}, {"plan", broken},
			{"status"}, {"status", "--json"}, {"status", name}, {"status", "b" + name}, {"status", "\a" + name},
			{"history", name}, {"history", "--json", name}, {"retry", name, "--wait"}, {"approve", name, name, "--wait"},
			{"schema", name}, {name},
		} {
			results = append(results, f.run(args...))
		}
		must(f.t, os.Remove(file))
		results = append(results, f.apply(), f.run("status", name).prints("To go ahead"))
		for _, r := range results {
			shown := r.out + r.err
			unsafe := func(c rune) bool { return c != '\n' && unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) }
			r.require(shown != "" && !strings.ContainsFunc(shown, unsafe), "output free of", "control characters").omits("\nforged")
		}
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
