package tests

import (
	"regexp"
	"slices"
	"testing"

	"github.com/specdrop/specdrop/tests/harness"
)

var (
	cloudSDKs = regexp.MustCompile(`^(github\.com/aws|github\.com/spotinst|google\.golang\.org/api|cloud\.google\.com)(/|$)`)
	providers = regexp.MustCompile(`^github\.com/specdrop/specdrop/shared/provider(/|$)`)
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
		"functions/...":      {sandboxes},
		"functions/upload":   {providers},
		"functions/trigger":  {providers},
		"functions/schedule": {providers},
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
	for _, rule := range []*regexp.Regexp{cloudSDKs, providers, sandboxes} {
		if !slices.ContainsFunc(imports, rule.MatchString) {
			t.Errorf("%s matches none of the command's packages", rule)
		}
	}
}
