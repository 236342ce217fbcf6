package estate

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/status"
)

// Running says in one line what a spec's resources run, with an arrow to what a roll is bringing.
// For a pipeline, it gives the values that its last stage has, with an arrow to a release on its way.
func Running(s status.Status) string {
	if len(s.Stages) > 0 {
		return pipelineRunning(s)
	}
	var parts, ofFleets []string // A release says more than the image under it, so it comes first.
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		r := s.Resources[key]
		switch text := ResourceRunning(r); {
		case text == "" || slices.Contains(parts, text) || slices.Contains(ofFleets, text):
		case r.Health != nil:
			ofFleets = append(ofFleets, text)
		default:
			parts = append(parts, text)
		}
	}
	return strings.Join(append(parts, ofFleets...), ", ")
}

func pipelineRunning(s status.Status) string {
	last := s.Stages[len(s.Stages)-1].Release
	text := valuesText(s.Release(last))
	if newest := s.Release(s.Revision); s.File != nil && s.Revision != last && (s.Phase == status.Applying || s.Phase == status.Waiting) {
		text = strings.TrimSpace(text + " → " + valuesText(newest))
	}
	return text
}

// valuesText is empty for no release.
func valuesText(release *status.PipelineRelease) string {
	if release == nil {
		return ""
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(release.Values)) {
		parts = append(parts, key+"="+release.Values[key])
	}
	return strings.Join(parts, ", ")
}

// ResourceRunning is Running for one resource.
func ResourceRunning(r status.Resource) string {
	if r.RollingTo == "" {
		return r.Running
	}
	return strings.TrimSpace(r.Running + " → " + r.RollingTo)
}

// Health adds up a spec's fleets, and has the worst of their states. It is nil for a spec that has none.
func Health(s status.Status) *status.Health {
	var total *status.Health
	for _, r := range s.Resources {
		if r.Health == nil {
			continue
		}
		if total == nil {
			total = &status.Health{State: status.Healthy}
		}
		total.Healthy, total.Desired = total.Healthy+r.Health.Healthy, total.Desired+r.Health.Desired
		if r.Health.State != status.Healthy && total.State != status.Degraded {
			total.State = r.Health.State
		}
	}
	return total
}

// Drifted counts the resources that differ from the spec.
func Drifted(s status.Status) (n int) {
	for _, r := range s.Resources {
		if len(r.Drift) > 0 {
			n++
		}
	}
	return n
}
