package estate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/status"
)

// Advice is a command that a person may run next. Purpose holds none of a user's text.
type Advice struct {
	Purpose string      `json:"purpose"`
	Step    status.Step `json:"step"`
}

// Steps gives the commands that end each wait or failure of a spec or a pipeline. A wait that no command ends has none.
func Steps(s status.Status) []Advice {
	a := adviser{spec: s.Spec}
	if s.File == nil {
		a.forRevision(s)
	}
	if newest := s.Release(s.Revision); s.File != nil && newest != nil && newest.Rejected && newest.Phase != status.RollingBack &&
		slices.ContainsFunc(s.Stages, func(stage status.Stage) bool { return stage.Release == newest.Number }) {
		a.add("To take it off the stages that still have it", "rollback")
	}
	for _, release := range s.Releases {
		if release.Next != nil && (isOlderAndOpen(s, release) || s.File != nil && release.Number == s.Revision) {
			a.all = append(a.all, Advice{fmt.Sprintf(releasePurpose(release), release.Number), *release.Next})
		}
	}
	if held := s.HeldCommand; held != nil {
		if held.Reason == status.ForData && held.PlanID != "" {
			a.override("To go on without the check", "checks", held.PlanID)
		}
		a.add("To give up the held command", "cancel")
	}
	if s.Paused != nil {
		a.add("To end the pause", "resume")
	}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		r := s.Resources[key]
		if r.Reason == status.ForContinue {
			a.add("To shift the traffic", "continue")
		}
		if r.Health != nil && r.Health.State == status.Degraded && s.Phase == status.Ready && s.Revision > 1 {
			a.add("If the last revision made the fleet short, undo it", "rollback")
		}
		if len(r.Drift) > 0 {
			a.addStep("To repair the drift", status.Step{Action: "sync", Flags: []string{"--correct"}})
		}
	}
	return a.all
}

func releasePurpose(release status.PipelineRelease) string {
	switch {
	case release.Next.Action == "status":
		return "To see what release %d waits for"
	case release.Next.Action == "cancel":
		return "To give release %d up"
	case release.Phase == status.RolledBack || release.Phase == status.Cancelled:
		return "Set other values, or try release %d again"
	}
	return "To let release %d go on"
}

// adviser collects the advice for one spec, and gives each purpose once.
type adviser struct {
	spec string
	all  []Advice
}

func (a *adviser) addStep(purpose string, step status.Step) {
	if step.Spec = a.spec; !slices.ContainsFunc(a.all, func(given Advice) bool { return given.Purpose == purpose }) {
		a.all = append(a.all, Advice{purpose, step})
	}
}

func (a *adviser) add(purpose, action string, args ...string) {
	a.addStep(purpose, status.Step{Action: action, Args: args})
}

func (a *adviser) override(purpose, guard, plan string) {
	a.addStep(purpose, status.Step{Action: "approve", Flags: []string{"--override", guard, "--reason", "WHY"}, Args: []string{plan}})
}

func (a *adviser) forRevision(s status.Status) {
	switch s.Phase {
	case status.Waiting:
		a.forWait(s)
	case status.Failed, status.RolledBack, status.Cancelled:
		if s.LedBy != "" { // A retry here could bring back what the pipeline has rejected.
			a.all = append(a.all, Advice{"A pipeline releases to this spec, so ask there", status.Step{Action: "why", Spec: s.LedBy}})
		}
		if s.LedBy == "" || s.Phase != status.RolledBack {
			a.add("Upload a fixed spec, or try this one again", "retry")
		}
		if s.Phase != status.RolledBack && s.Revision > 1 && s.InForce != nil && s.InForce.Revision == s.Revision {
			a.add("To return to the last revision that was ready", "rollback")
		}
	}
	if s.InForce != nil && s.InForce.Reason == status.ForNewer {
		a.add("To undo both the revision that waits and the one in force", "rollback")
	}
}

func (a *adviser) forWait(s status.Status) {
	if s.Plan != nil && s.Plan.ID != "" {
		switch s.Reason {
		case status.ForApproval:
			a.add("To go ahead", "approve", s.Plan.ID)
		case status.Rejected:
			a.add("To roll it out all the same", "approve", s.Plan.ID)
		case status.ForFreeze:
			a.override("To let an urgent fix through", "freeze", s.Plan.ID)
		case status.ForAlarm:
			a.override("To let an urgent fix through", "alarms", s.Plan.ID)
		case status.ForData:
			a.override("To go on without the check", "checks", s.Plan.ID)
		}
	}
	if s.Reason == status.ForContinue {
		a.add("To shift the traffic", "continue")
	}
	if s.Revision != 0 && s.Reason != status.Paused { // An upload that is no revision has nothing to cancel.
		a.add("To give the revision up", "cancel")
	}
}
