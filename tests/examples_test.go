package tests

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestEveryExampleAppliesToTheSandbox(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Glob("../examples/*/specs")
	if len(examples) == 0 {
		t.Fatalf("found no example: %v", err)
	}
	// The runs mostly wait, so all start at once, whatever -parallel allows.
	outside := startClouds(t)
	env := append(harness.EnvFor(outside.url), outside.env()...)
	dirs, runs := make([]string, len(examples)), make([]*harness.CLI, len(examples))
	for i, specs := range examples {
		dirs[i] = t.TempDir()
		expect.NoError(t, os.CopyFS(filepath.Join(dirs[i], "specs"), os.DirFS(specs)))
		runs[i] = harness.StartCLI(t, env, "run", "--dir", dirs[i], "--sandbox", "--once")
	}
	for i, specs := range examples {
		t.Run(filepath.Base(filepath.Dir(specs)), func(t *testing.T) {
			wantExit(t, runs[i], 0, ": ready")
			wantEverySpecReady(t, os.DirFS(dirs[i]))
		})
	}
	expect.Same(t, "the calls that left the built-in sandbox", 0, len(outside.Calls()))
}

func wantEverySpecReady(t *testing.T, bucket fs.FS) {
	t.Helper()
	expect.NoError(t, fs.WalkDir(bucket, "specs", func(key string, _ fs.DirEntry, err error) error {
		if name, named := layout.SpecName(key); named && spec.KindOf(expect.Must(fs.ReadFile(bucket, key))) != spec.LibraryFile {
			body, err := fs.ReadFile(bucket, layout.StatusKey(name))
			expect.NoError(t, err)
			var got status.Status
			expect.NoError(t, json.Unmarshal(body, &got))
			expect.Same(t, "the phase of "+name, status.Ready, got.Phase)
		}
		return err
	}))
}
