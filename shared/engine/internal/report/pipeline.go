package report

import (
	"cmp"
	"slices"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// longestValue is as in a plan.
const longestValue = 300

// ReleaseValues gives a release's values as people may see them. It takes nil too.
func ReleaseValues(release *state.Release) map[string]string {
	shown := map[string]string{}
	if release == nil {
		return shown
	}
	for key, value := range release.Values {
		if shown[key] = spec.Mask; slices.Contains(release.Public, key) {
			shown[key] = text.Shorten(string(value), longestValue)
		}
	}
	return shown
}

// addPipeline gives the top level to the newest release, unless the file itself needs attention.
func addPipeline(s *status.Status, head *state.Head) {
	p := head.Pipeline
	if p == nil || len(p.Stages) == 0 {
		return
	}
	for _, stage := range p.Stages {
		shown := stage.Shown
		shown.Name, shown.Phase = stage.Name, cmp.Or(shown.Phase, status.Pending)
		shown.Members = make([]status.Member, len(stage.Members))
		for i, m := range stage.Members {
			shown.Members[i] = status.Member{Spec: m.Spec, Condition: m.Condition, Checks: m.Findings.Checks}
			shown.Members[i].Phase = cmp.Or(m.Phase, status.Pending)
		}
		s.Stages = append(s.Stages, shown)
	}
	for _, release := range p.Releases {
		s.Releases = append(s.Releases, status.PipelineRelease{
			Number: release.Number, Values: ReleaseValues(release), Cause: release.Cause, Rejected: release.End == state.Rejected, Progress: release.Progress,
		})
	}
	for _, problem := range p.Problems {
		s.Warnings = append(s.Warnings, "a release would be refused: "+problem)
	}
	if s.Phase != status.Ready && s.Phase != status.Cancelled && s.Phase != status.RolledBack {
		return
	}
	s.File = &status.InForce{Revision: s.Revision, Condition: s.Condition}
	s.Revision, s.Condition, s.Plan = 0, status.Condition{Phase: status.Ready, Message: "there is no release yet"}, nil
	if newest := s.Release(p.LastRelease); newest != nil {
		s.Revision, s.Condition, s.Plan = newest.Number, newest.Condition, newest.Plan
	}
}
