package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/harness"
)

var (
	cloudSDKs = regexp.MustCompile(`^(github\.com/aws|github\.com/spotinst|google\.golang\.org/api|cloud\.google\.com)(/|$)`)
	providers = regexp.MustCompile(`^github\.com/specdrop/specdrop/shared/provider(/|$)`)
	page      = regexp.MustCompile(`^github\.com/specdrop/specdrop/shared/cli/ui$`)
	fileWatch = regexp.MustCompile(`^github\.com/fsnotify/fsnotify$`)
	sandboxes = regexp.MustCompile(`^github\.com/specdrop/specdrop/shared/sandbox(/|$)`)
)

func TestPackagesKeepToTheirSideOfEachBoundary(t *testing.T) {
	t.Parallel()
	clouds := []*regexp.Regexp{cloudSDKs, providers, sandboxes}
	for pattern, barred := range map[string][]*regexp.Regexp{
		"shared/engine":      clouds,
		"shared/state":       clouds,
		"shared/spec":        clouds,
		"shared/resource":    clouds,
		"functions/...":      {sandboxes, page, fileWatch},
		"functions/upload":   {providers},
		"functions/trigger":  {providers},
		"functions/schedule": {providers},
		"functions/chat":     {providers},
		"shared/sandbox/...": {providers},
	} {
		for pkg, imports := range harness.Imports(t, pattern) {
			for _, rule := range barred {
				if i := slices.IndexFunc(imports, rule.MatchString); i >= 0 {
					t.Errorf("%s links %s", pkg, imports[i])
				}
			}
		}
	}
}

// A rule that has come to match nothing would let everything through.
func TestBoundaryRulesRecogniseWhatTheCommandLinks(t *testing.T) {
	t.Parallel()
	imports := harness.Imports(t, "cmd/specdrop")["github.com/specdrop/specdrop/cmd/specdrop"]
	for _, rule := range []*regexp.Regexp{cloudSDKs, providers, sandboxes, page, fileWatch} {
		if !slices.ContainsFunc(imports, rule.MatchString) {
			t.Errorf("%s matches none of the command's packages", rule)
		}
	}
}

const engineParts = "github.com/specdrop/specdrop/shared/engine/internal/"

// engineLayers lists the engine's packages from the bottom up. faketest is for their tests, so none may import it.
var engineLayers = []string{
	"list", "wording", "timing", "guard", "sizing", "cloud", "judge", "snapshot", "source",
	"lifecycle", "planner", "executor", "report", "apply", "operate", "pipeline", "rest", "faketest",
}

func TestAnEnginePackageImportsOnlyThoseBelowIt(t *testing.T) {
	t.Parallel()
	all := harness.Imports(t, "shared/engine/internal/...")
	for _, name := range engineLayers {
		if _, exists := all[engineParts+name]; !exists {
			t.Errorf("engineLayers lists %s, which does not exist", name)
		}
	}
	for pkg, imports := range all {
		name := strings.TrimPrefix(pkg, engineParts)
		layer := slices.Index(engineLayers, name)
		if layer < 0 {
			t.Errorf("%s has no place in engineLayers", name)
			continue
		}
		for _, imported := range imports {
			if other, isPart := strings.CutPrefix(imported, engineParts); isPart && !slices.Contains(engineLayers[:layer], other) {
				t.Errorf("%s links %s, which is not below it", name, other)
			}
		}
	}
}
