package tests

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// folder stands for a bucket with one spec. Its clouds outlive every specdrop process.
type folder struct {
	dir    string
	clouds clouds
}

func newFolder(t *testing.T) folder {
	t.Helper()
	f := folder{dir: t.TempDir(), clouds: startClouds(t)}
	expect.NoError(t, os.MkdirAll(filepath.Dir(f.specPath()), 0o755))
	return f
}

func (f folder) specPath() string { return filepath.Join(f.dir, layout.SpecKey(specName)) }

func (f folder) drop(t *testing.T, text string) {
	t.Helper()
	draft := filepath.Join(f.dir, "draft")
	expect.NoError(t, os.WriteFile(draft, []byte(text), 0o600))
	expect.NoError(t, os.Rename(draft, f.specPath()))
}

func (f folder) start(t *testing.T, args ...string) *harness.CLI {
	t.Helper()
	env := slices.Concat(harness.EnvFor(f.clouds.url), f.clouds.env(), []string{"SPOTINST_TOKEN=" + spotToken, "SPOTINST_ACCOUNT=" + spotAccount})
	return harness.StartCLI(t, env, append(args, "--dir", f.dir)...)
}

func (f folder) await(t *testing.T, revision int, phase status.Phase) status.Status {
	t.Helper()
	return awaitStatus(t, func() []byte {
		body, err := os.ReadFile(filepath.Join(f.dir, layout.StatusKey(specName)))
		if !errors.Is(err, fs.ErrNotExist) {
			expect.NoError(t, err)
		}
		return body
	}, revision, phase)
}

func TestRunKilledRightAfterACreateLeavesOneGroup(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	killed := f.clouds.killAfterCreate(f.start(t, "run").Kill)
	f.drop(t, fleetSpec)
	harness.Await(t, func() (bool, string) { return killed(), "no group is created" })
	f.clouds.wantWrites(t, "spot CreateGroup")

	wantExit(t, f.start(t, "run", "--once"), 0, "revision 1: ready")
	f.clouds.wantOneFleet(t, f.await(t, 1, status.Ready), "ami-00000001")
	f.clouds.wantWrites(t)
}

func TestOtherProcessesSteerARunningFolder(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	run := f.start(t, "run")
	f.drop(t, fleetSpec)
	f.await(t, 1, status.Ready)
	f.clouds.wantWrites(t, "spot CreateGroup")
	wantExit(t, f.start(t, "run", "--once"), 1, "another `specdrop run` is using this folder")

	f.drop(t, edited(t, fleetSpec, "Linux/UNIX", "SUSE Linux"))
	message := filepath.Join(t.TempDir(), "approve.json")
	plan := f.await(t, 2, status.Waiting).Plan.ID
	expect.NoError(t, os.WriteFile(message, fmt.Appendf(nil, `{"id": "once", "action": "approve", "spec": "team a/*", "plan": %q}`, plan), 0o600))
	wantExit(t, f.start(t, "send", message), 0, "approve recorded as once")
	wantExit(t, f.start(t, "send", message, "--wait"), 0, "is not repeated")
	f.clouds.wantOneFleet(t, f.await(t, 2, status.Ready), "ami-00000001")
	f.clouds.wantWrites(t, "spot CreateGroup", "spot DeleteGroup")

	expect.NoError(t, os.Remove(f.specPath()))
	wantExit(t, f.start(t, "approve", specName, f.await(t, 3, status.Waiting).Plan.ID, "--wait"), 0, "revision 3: deleted")
	f.clouds.wantWrites(t, "spot DeleteGroup")

	run.Interrupt(t)
	wantExit(t, run, 0, "revision 2: ready")
}

// A save that leaves content and time as they were shows in no scan.
func TestRunIsNotifiedOfASave(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.drop(t, "resources: {}")
	f.start(t, "run")
	f.await(t, 1, status.Ready)
	same := filepath.Join(f.dir, "same")
	for range 3 { // Wake-ups from the start may still be queued.
		expect.NoError(t, os.Remove(filepath.Join(f.dir, layout.StatusKey(specName))))
		modified := expect.Must(os.Stat(f.specPath())).ModTime()
		expect.NoError(t, os.WriteFile(same, []byte("resources: {}"), 0o600))
		expect.NoError(t, os.Chtimes(same, modified, modified))
		expect.NoError(t, os.Rename(same, f.specPath()))
		f.await(t, 1, status.Ready)
	}
}
