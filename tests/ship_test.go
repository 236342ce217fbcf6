package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	shipped = teamPrefix + "web+api 1.yaml"
	// shippedSpec takes its owner from a values file above the team's prefix, which the team cannot read.
	shippedSpec = `config: {owner: {type: string}, size: {type: string}}
resources:
  app:
    type: aws:codedeploy:Application
    properties:
      name: shop
      tags: {all: {fn::join: ["-", [one, "${owner}", "${size}", {fn::readFile: files/note}]]}}
outputs: {all: "${app.tags.all}"}
`
)

// pipeline is a team's CI jobs. Each step starts where the last one ended.
type pipeline struct{ *gateway }

func TestATeamPlansAndPushesWithinItsPolicies(t *testing.T) {
	t.Parallel()
	moto := harness.StartMoto(t)
	p := pipeline{startGateway(t, moto, startStack(t, moto))}
	_, err := p.stack.Platform.Bucket.Put(t.Context(), "specs/_values.yaml", []byte("owner: ops"))
	expect.NoError(t, err)
	_ = t.Run("push makes a folder one revision", p.pushFolder) &&
		t.Run("two jobs get a plan each, with no right to push", p.planSideBySide) &&
		t.Run("faults are shown, and nothing is pushed", p.showFaults) &&
		t.Run("a push that stops half way is not applied", p.stopHalfWay) &&
		t.Run("a push that is overtaken says so", p.beOvertaken) &&
		t.Run("a renamed spec moves, even if its first push is refused half way", p.moveAndDestroy)
}

// checkout returns a repository's folder.
func checkout(t *testing.T, text, size, note string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		shipped: text, teamPrefix + "_values.yaml": "size: " + size, teamPrefix + "files/note": note, "bank/api.yaml": "not the team's",
	} {
		path := filepath.Join(dir, "specs", name)
		expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		expect.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func shippedIn(dir string) string { return filepath.Join(dir, "specs", shipped) }

func (p pipeline) wantShipped(t *testing.T, revision int, output string) {
	t.Helper()
	object, err := p.stack.Platform.Bucket.Get(t.Context(), layout.StatusKey(shipped), status.MaxBytes)
	expect.NoError(t, err)
	var got status.Status
	expect.NoError(t, json.Unmarshal(object.Body, &got))
	expect.Same(t, "the revision", revision, got.Revision)
	expect.Same(t, "the output", output, got.Outputs.Text("all"))
}

func (p pipeline) pushFolder(t *testing.T) {
	p.permit("", "specs/", "previews/")
	dir := checkout(t, shippedSpec, "small", "first")
	wantExit(t, p.serve(t, p.start(t, "push", dir, "--wait")), 0, "revision 1: ready")
	p.wantShipped(t, 1, "one-ops-small-first")
	wantExit(t, p.serve(t, p.start(t, "push", dir, "--wait")), 0, "0 files uploaded, 3 unchanged")
	wantExit(t, p.serve(t, p.start(t, "push", checkout(t, shippedSpec, "large", "first"), "--wait")), 0, "revision 2: ready")
	p.wantShipped(t, 2, "one-ops-large-first")
	p.stack.clouds.ResetCalls()
}

func (p pipeline) planSideBySide(t *testing.T) {
	p.permit("", "previews/")
	first := p.start(t, "plan", shippedIn(checkout(t, shippedSpec, "tiny", "mine")))
	second := p.start(t, "plan", "--json", shippedIn(checkout(t, shippedSpec, "huge", "yours")))
	harness.Await(t, func() (bool, string) { return len(p.pending()) == 2, "a preview is missing" })
	wantExit(t, p.serve(t, first), 0, "one-ops-tiny-mine")
	wantExit(t, p.serve(t, second), 0, "one-ops-huge-yours")
	wantExit(t, p.start(t, "plan", shippedIn(checkout(t, shippedSpec, "a", "b")), "--timeout", "1s"), 3, "there is no plan yet")
	p.wantShipped(t, 2, "one-ops-large-first")
	p.stack.clouds.wantWrites(t)
}

func (p pipeline) showFaults(t *testing.T) {
	p.permit("", "specs/", "previews/")
	dir := checkout(t, edited(t, shippedSpec, "name:", "namme:"), "tiny", "unseen")
	wantExit(t, p.serve(t, p.start(t, "plan", shippedIn(dir))), 1, shippedIn(dir)+":6:7: ")
	wantExit(t, p.serve(t, p.start(t, "push", dir)), 1, shippedIn(dir)+":6:7: ")
	wantExit(t, p.start(t, "push", filepath.Join(dir, "specs", "bank")), 1, "is outside specs/shop/")
	wantExit(t, p.start(t, "plan", shippedIn(dir), "--as", "bank/api.yaml"), 1, "is outside specs/shop/")
	wantExit(t, p.start(t, "history", shipped), 1, "set SPECDROP_TABLE")
	p.wantShipped(t, 2, "one-ops-large-first")
}

func (p pipeline) stopHalfWay(t *testing.T) {
	// Reading no file, the spec has no time to settle in: only the push's note holds it.
	plain := edited(t, shippedSpec, ", {fn::readFile: files/note}", "")
	wantExit(t, p.serve(t, p.start(t, "push", checkout(t, plain, "large", "first"), "--wait")), 0, "revision 3: ready")
	dir := checkout(t, strings.Replace(plain, "[one", "[two", 1), "medium", "first")
	p.permit(layout.SpecKey(shipped), "specs/", "previews/")
	wantExit(t, p.serve(t, p.start(t, "push", dir)), 1, "push again")
	p.relay(t)
	p.wantShipped(t, 3, "one-ops-large")

	p.permit("", "specs/", "previews/")
	wantExit(t, p.serve(t, p.start(t, "push", dir, "--wait")), 0, "1 file uploaded, 2 unchanged")
	p.wantShipped(t, 4, "two-ops-medium")
}

func (p pipeline) beOvertaken(t *testing.T) {
	// These need no value from above the prefix, and so no word from the worker before they upload.
	text := edited(t, shippedSpec, "owner: {type: string}", "owner: nobody")
	first := p.start(t, "push", checkout(t, text, "medium", "older"), "--wait")
	harness.Await(t, func() (bool, string) { return strings.Contains(first.Output(), "Pushed"), "it has not pushed" })
	wantExit(t, p.start(t, "push", checkout(t, text, "medium", "newer")), 0, "1 file uploaded")
	wantExit(t, p.serve(t, first), 4, "superseded")
	p.wantShipped(t, 5, "one-ops-medium-newer")
}

func (p pipeline) moveAndDestroy(t *testing.T) {
	const renamed = teamPrefix + "site.yaml"
	dir := checkout(t, edited(t, shippedSpec, "owner: {type: string}", "owner: nobody"), "medium", "newer")
	expect.NoError(t, os.Rename(shippedIn(dir), filepath.Join(dir, "specs", renamed)))
	p.stack.clouds.ResetCalls()
	p.permit("", "previews/")
	wantExit(t, p.serve(t, p.start(t, "plan", dir, "--prune", "--format", "markdown")), 0, "moves from `"+shipped+"`, no changes")

	p.permit(layout.SpecKey(renamed), "specs/", "previews/")
	wantExit(t, p.serve(t, p.start(t, "push", dir, "--prune")), 1, "push again")
	p.permit("", "specs/", "previews/")
	wantExit(t, p.serve(t, p.start(t, "push", dir, "--prune", "--wait")), 0, renamed+" revision 5: ready")
	wantExit(t, p.serve(t, p.start(t, "destroy", renamed, "--wait")), 3, "waiting (approval)")
	p.stack.clouds.wantWrites(t)
}
