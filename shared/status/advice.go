package status

import (
	"fmt"
	"maps"
	"slices"
)

// Advice is a command that a person may run next. Purpose holds none of a user's text.
// The command line, the page and the sentences of an event all get theirs from this file, so that they agree.
type Advice struct {
	Purpose string `json:"purpose"`
	Step    Step   `json:"step"`
}

// Advice gives the commands that end each wait or failure of a spec or a pipeline. A wait that no command ends has none.
func (s Status) Advice() []Advice {
	a := adviser{spec: s.Spec}
	if s.File == nil {
		a.forRevision(s)
	} else {
		a.all = s.ReleaseAdvice(s.Revision)
	}
	for _, release := range s.OlderOpenReleases() {
		a.all = append(a.all, s.ReleaseAdvice(release.Number)...)
	}
	if held := s.HeldCommand; held != nil {
		if held.Reason == ForData {
			a.forWait(ForData, held.PlanID)
		}
		a.add("To give up the held command", "cancel")
	}
	if s.Paused != nil {
		a.forWait(Paused, "")
	}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		r := s.Resources[key]
		if r.Reason == ForContinue {
			a.forWait(ForContinue, "")
		}
		if r.Health != nil && r.Health.State == Degraded && s.Phase == Ready && s.Revision > 1 {
			a.forShortFleet()
		}
		if len(r.Drift) > 0 {
			a.forDrift()
		}
	}
	return a.all
}

// ReleaseAdvice is the advice about one release of a pipeline.
func (s Status) ReleaseAdvice(number int) []Advice {
	release := s.Release(number)
	if release == nil {
		return nil
	}
	a := adviser{spec: s.Spec}
	newest := number == s.Releases[len(s.Releases)-1].Number // A pipeline's rollback is of its newest release.
	if newest && release.Rejected && release.Phase != RollingBack && slices.ContainsFunc(s.Stages, func(stage Stage) bool { return stage.Release == number }) {
		a.add("To take it off the stages that still have it", "rollback")
	}
	if release.Next != nil {
		a.forRelease(number, release.Phase, *release.Next)
	}
	return a.all
}

// OlderOpenReleases are those that wait or are being undone, while the top level is about something else.
func (s Status) OlderOpenReleases() (open []PipelineRelease) {
	for _, release := range s.Releases {
		if (s.File == nil || release.Number != s.Revision) && (release.Phase == Waiting || release.Phase == RollingBack) {
			open = append(open, release)
		}
	}
	return open
}

// adviser collects the advice for one spec, and gives each purpose once.
type adviser struct {
	spec string
	all  []Advice
}

func (a *adviser) addStep(purpose string, step Step) {
	if !slices.ContainsFunc(a.all, func(given Advice) bool { return given.Purpose == purpose }) {
		a.all = append(a.all, Advice{purpose, step})
	}
}

func (a *adviser) add(purpose, action string) {
	a.addStep(purpose, Step{Action: action, Spec: a.spec})
}

func (a *adviser) forRevision(s Status) {
	switch s.Phase {
	case Waiting:
		plan := ""
		if s.Plan != nil {
			plan = s.Plan.ID
		}
		a.forWait(s.Reason, plan)
		if s.Revision != 0 && s.Reason != Paused { // An upload that is no revision has nothing to cancel.
			a.add("To give the revision up", "cancel")
		}
	case Failed, RolledBack, Cancelled:
		a.forFailure(s.Phase, s.LedBy)
		if s.Phase != RolledBack && s.Revision > 1 && s.InForce != nil && s.InForce.Revision == s.Revision {
			a.add("To return to the last revision that was ready", "rollback")
		}
	}
	if s.InForce != nil && s.InForce.Reason == ForNewer {
		a.add("To undo both the revision that waits and the one in force", "rollback")
	}
}

// forWait takes the id of the plan that waits, if there is one.
func (a *adviser) forWait(reason Reason, plan string) {
	approve := func(purpose string, flags ...string) {
		if plan != "" {
			a.addStep(purpose, Step{Action: "approve", Spec: a.spec, Flags: flags, Args: []string{plan}})
		}
	}
	override := func(purpose, guard string) { approve(purpose, "--override", guard, "--reason", "WHY") }
	switch reason {
	case ForApproval:
		approve("To go ahead")
	case Rejected:
		approve("Upload a spec without what was rolled back, or roll it out all the same")
		a.add("To bring back what was rolled back", "retry")
	case ForFreeze:
		override("To let an urgent fix through", "freeze")
	case ForAlarm:
		override("To let an urgent fix through", "alarms")
	case ForData:
		override("To go on without the check", "checks")
	case ForContinue:
		a.add("To shift the traffic", "continue")
	case Paused:
		a.add("To end the pause", "resume")
	}
}

// forFailure takes the pipeline that leads the spec, if one does.
func (a *adviser) forFailure(phase Phase, pipeline string) {
	if pipeline != "" {
		a.addStep("A pipeline releases to this spec, so ask there", Step{Action: "why", Spec: pipeline})
	}
	if pipeline == "" || phase != RolledBack { // A retry could bring back what the pipeline has rejected.
		a.add("Upload a fixed spec, or try this one again", "retry")
	}
}

// forRelease passes on the pipeline's own next step, which may be about a member.
func (a *adviser) forRelease(number int, phase Phase, next Step) {
	purpose := "To let release %d go on"
	switch {
	case next.Action == "status":
		purpose = "To see what release %d waits for"
	case next.Action == "cancel":
		purpose = "To give release %d up"
	case next.Action == "set":
		purpose = "To hand the member back to the pipeline, and let release %d go on"
	case phase == RolledBack || phase == Cancelled:
		purpose = "Set other values, or try release %d again"
	case next.Action == "retry":
		purpose = "Once the cause is fixed, try release %d again"
	}
	a.addStep(fmt.Sprintf(purpose, number), next)
}

func (a *adviser) forShortFleet() {
	a.add("If the last revision is the cause, undo it", "rollback")
}

func (a *adviser) forDrift() {
	a.addStep("To repair the drift", Step{Action: "sync", Spec: a.spec, Flags: []string{"--correct"}})
}
