package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

func actionlint(t *testing.T, workflows ...string) (string, error) {
	t.Helper()
	// The linters of scripts are left out, so that the result does not depend on what the machine has.
	arguments := append([]string{"-no-color", "-shellcheck=", "-pyflakes="}, workflows...)
	output, err := exec.CommandContext(t.Context(), "../.tools/actionlint/bin/actionlint", arguments...).CombinedOutput()
	return string(output), err
}

func TestTheEstatesWorkflowsPassActionlintAndStoreNoKeys(t *testing.T) {
	t.Parallel()
	workflows := expect.Must(filepath.Glob("../examples/estate/.github/workflows/*.yml"))
	if len(workflows) < 2 {
		t.Fatalf("want workflows for plan and push, found %q", workflows)
	}
	if output, err := actionlint(t, workflows...); err != nil {
		t.Fatalf("actionlint, which `make tools` installs: %v\n%s", err, output)
	}
	for _, workflow := range workflows {
		text := string(expect.Must(os.ReadFile(workflow)))
		if !strings.Contains(text, "id-token: write") || !strings.Contains(text, "role-to-assume:") || strings.Contains(text, "secrets.") {
			t.Errorf("%s must sign in by OIDC, and use no stored secret", workflow)
		}
		misspelt := filepath.Join(t.TempDir(), "misspelt.yml")
		expect.NoError(t, os.WriteFile(misspelt, []byte(strings.Replace(text, "id-token:", "id-tokens:", 1)), 0o600))
		if output, _ := actionlint(t, misspelt); !strings.Contains(output, "id-tokens") {
			t.Errorf("actionlint does not notice a mistake in %s: %s", workflow, output)
		}
	}
}
