package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// repairReason is the reason of each change in the plan of a repair.
const repairReason = "it has drifted"

func printDrift(out *printer, label string, drift []status.PropertyChange) {
	for _, d := range drift {
		detail := paint(unpainted, ": %s is %s, and the spec says %s", d.Name, cmp.Or(d.Old, "not set"), d.New)
		if d.Name == "id" && d.Old == "" {
			detail = unstyled(": it has gone from the cloud")
		}
		out.print(paint(color.FgYellow, "  drift in %s", label), detail)
	}
}

// printSyncFindings takes a status from after a sync's check.
func (d *dispatch) printSyncFindings(ctx context.Context, s *site, out *printer, current status.Status) {
	found := foundDrift(d.before, current)
	for _, key := range slices.Sorted(maps.Keys(found)) {
		printDrift(out, d.Spec+" "+key, found[key])
	}
	// A sync is done without a check if work is on its way, or if it makes a revision.
	if len(found) > 0 || d.Duplicate || !isSettled(d.before) || !isSettled(current) || d.before.InForce.Revision != current.InForce.Revision {
		return
	}
	switch policy, known := s.driftPolicy(ctx, current); {
	case d.sent.Correct || known && policy != spec.DriftIgnore:
		out.printf("  %s: no drift found", d.Spec)
	case known:
		out.printf("  %s: not checked for drift, as its policy.drift is ignore", d.Spec)
	default:
		out.printf("  %s: no drift found, unless its policy.drift is ignore", d.Spec)
	}
}

// foundDrift is by resource. What has been repaired by now shows only in the repair's plan.
func foundDrift(before, now status.Status) map[string][]status.PropertyChange {
	found := map[string][]status.PropertyChange{}
	if now.Plan != nil && (before.Plan == nil || now.Plan.ID != before.Plan.ID) {
		for _, c := range now.Plan.Changes {
			if c.Reason == repairReason {
				found[c.Resource] = c.Properties
			}
		}
	}
	for key, r := range now.Resources {
		if len(r.Drift) > 0 {
			found[key] = r.Drift
		}
	}
	return found
}

// isSettled reports whether a spec has resources, all ready under a revision that is, and nothing on its way.
func isSettled(s status.Status) bool {
	for _, r := range s.Resources {
		if r.Phase != status.Ready {
			return false
		}
	}
	return len(s.Resources) > 0 && s.InForce != nil && s.InForce.Phase == status.Ready && atRest(s.Phase) && s.HeldCommand == nil
}

// driftPolicy is that of the revision in force. It is not known if that has no whole outline.
func (s *site) driftPolicy(ctx context.Context, current status.Status) (_ spec.Drift, known bool) {
	outline, err := s.Outline(ctx, current.Spec, current.InForce.Revision)
	if err != nil || outline.Partial {
		return "", false
	}
	var policy spec.Policy
	text, given := outline.Settings["policy"]
	known = !given || json.Unmarshal(text, &policy) == nil
	return policy.Drift, known
}

// statusesFor gives the status of each spec that the command is for. Sending and waiting report what cannot be read.
func (s *site) statusesFor(ctx context.Context, c command.Command) map[string]status.Status {
	all := map[string]status.Status{}
	names, _ := s.specsOf(ctx, c)
	for _, name := range names {
		if current, err := s.status(ctx, name); err == nil {
			all[name] = current
		}
	}
	return all
}
