//go:build conformance

// Package conformance checks the sandbox with clients from other projects. Run it with `make conformance`.
package conformance

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/shared/sandbox"
)

const installed = "../../.tools/tofu"

// tofu runs OpenTofu on a copy of testdata, and knows no address but the sandbox's.
type tofu struct {
	t            *testing.T
	program, dir string
	environment  []string
}

func newTofu(t *testing.T, endpoint string) tofu {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	prefix, err := filepath.Abs(installed)
	check(err)
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("testdata")))
	settings := filepath.Join(dir, "mirror.tfrc")
	check(os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\nfilesystem_mirror {\npath = %q\n}\n}\n", filepath.Join(prefix, "plugins")), 0o600))
	return tofu{t, filepath.Join(prefix, "bin", "tofu"), dir, []string{
		"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + settings, "TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1",
		"TF_VAR_endpoint=" + endpoint, "AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true",
	}}
}

func (f tofu) run(arguments ...string) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), f.program, append(arguments, "-no-color")...)
	command.Dir, command.Env = f.dir, f.environment
	if output, err := command.CombinedOutput(); err != nil {
		f.t.Fatalf("tofu %v: %v\n%s", arguments, err, output)
	}
}

// converge applies the configuration, and fails unless the next plan is empty.
func (f tofu) converge(variable string) {
	f.t.Helper()
	f.run("apply", "-auto-approve", "-var", variable)
	f.run("plan", "-detailed-exitcode", "-var", variable)
}

func inventory(box *sandbox.Sandbox) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, app := range box.CodeDeploy().Applications() {
		add("application %s %v", app.Name, app.Tags)
	}
	for _, config := range box.CodeDeploy().Configs() {
		add("config %s", config.Name)
	}
	for _, group := range box.CodeDeploy().Groups() {
		add("deployment group %s uses %s", group.Name, group.DeploymentConfigName)
	}
	for _, template := range box.AutoScaling().LaunchTemplates() {
		add("template %s at version %d %v", template.Name, template.DefaultVersion, template.Tags)
	}
	for _, group := range box.AutoScaling().Groups() {
		var images []string
		for _, instance := range group.Instances {
			images = append(images, instance.ImageID)
		}
		add("group %s runs %v with %d hooks", group.Name, images, len(group.Hooks))
	}
	return lines
}

func TestOpenTofuCreatesUpdatesAndDestroys(t *testing.T) {
	box, err := sandbox.New(sandbox.Options{RollBatch: 100 * time.Millisecond, Operation: 100 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(box)
	defer server.Close()
	expect := func(stage string, want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, inventory(box)); diff != "" {
			t.Errorf("after %s (-want +got):\n%s", stage, diff)
		}
	}

	client := newTofu(t, server.URL)
	client.run("init")
	client.converge("changed=false")
	expect("create",
		"application shop map[team:web trial:yes]", "config careful-75", "deployment group web uses careful-75",
		"template web at version 1 map[team:web trial:yes]",
		"group mixed runs [ami-1] with 0 hooks", "group web runs [ami-1 ami-1] with 2 hooks")

	client.converge("changed=true")
	expect("update",
		"application shop map[team:checkout]", "config careful-90", "deployment group web uses careful-90",
		"template web at version 2 map[team:checkout]",
		"group mixed runs [ami-1] with 0 hooks", "group web runs [ami-2 ami-2 ami-2] with 2 hooks")

	client.run("destroy", "-auto-approve", "-var", "changed=true")
	expect("destroy")
}
