package scope

import (
	"context"
	"slices"
	"strings"
	"time"
)

// EnvInstanceProfiles is the worker's setting that names the stack's instance profiles, with commas between them.
const EnvInstanceProfiles = "SPECDROP_INSTANCE_PROFILES"

// WithStackProfiles holds to a list of instance profiles every spec that acts as the worker's own role: those
// outside every scope, and those in a scope that has no role. IAM draws the same line. An empty list allows all.
//
// The Set gains a Scope with no prefix, which stands for the specs outside every other.
func (load Source) WithStackProfiles(list string) Source {
	profiles := listed(list)
	if len(profiles) == 0 {
		return load
	}
	return load.withStackLimit(func(s *Scope) { s.stackProfiles = profiles })
}

// withStackLimit narrows the scopes that have no role, and the one without a prefix, which stands for the specs outside every other.
func (load Source) withStackLimit(narrow func(*Scope)) Source {
	return func(ctx context.Context, maxAge time.Duration) (Set, error) {
		stored, err := load.Load(ctx, maxAge)
		if err != nil {
			return nil, err
		}
		all := slices.Clone(stored) // The source shares what it keeps.
		if !slices.ContainsFunc(all, func(s Scope) bool { return !s.Limits() }) {
			all = append(all, Scope{})
		}
		for i := range all {
			if all[i].Role == "" {
				narrow(&all[i])
			}
		}
		return all, nil
	}
}

func listed(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// LimitsProfiles reports whether the scope or the stack may refuse an instance profile.
func (s Scope) LimitsProfiles() bool { return s.Limits() || len(s.stackProfiles) > 0 }

func (s Scope) checkStackProfile(name string) error {
	if len(s.stackProfiles) == 0 || matchesAny(s.stackProfiles, name) {
		return nil
	}
	return Outside("the stack does not allow the instance profile %.200q: it allows %s", name, strings.Join(s.stackProfiles, ", "))
}

// checkStackCopy is for something whose instance profile is taken over unseen.
func (s Scope) checkStackCopy(source string) error {
	if len(s.stackProfiles) == 0 || slices.Contains(s.stackProfiles, "*") {
		return nil
	}
	return Outside("%.200q would bring its own instance profile, and the stack does not allow every one", source)
}
