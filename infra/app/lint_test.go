package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

func TestAwsSolutionsPackFindsNothingThatIsNotExplained(t *testing.T) {
	for _, s := range []synthesized{plain, full, tokens} {
		equal(t, "findings", nil, s.said("^ERROR|^WARNING.*(AwsSolutions|CdkNag)"))
		equal(t, "the pack ran", true, len(s.said("^INFO.*CdkNagSuppression")) > 0)
	}
}

func TestCfnLintPassesEveryTemplate(t *testing.T) {
	t.Parallel()
	paths := []string{samTemplate, scopeTemplate, roleTemplate}
	for _, template := range []object{full.raw, full.nested, tokens.raw, tokens.nested} {
		text, err := json.Marshal(template)
		expect.NoError(t, err)
		path := filepath.Join(t.TempDir(), "stack.json")
		expect.NoError(t, os.WriteFile(path, text, 0o600))
		paths = append(paths, path)
	}
	// CDK writes a DependsOn even where a reference implies it.
	arguments := slices.Concat(paths, []string{"--ignore-checks", "W3005"})
	if output, err := exec.CommandContext(t.Context(), "../../.tools/cfn-lint/bin/cfn-lint", arguments...).CombinedOutput(); err != nil {
		t.Errorf("cfn-lint, which `make tools` installs: %v\n%s", err, output)
	}
}
