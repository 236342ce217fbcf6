package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

func setProgress(release *state.Release, progress status.Progress) {
	progress.Message = wording.Fit(progress.Message)
	release.Progress, release.Asked = progress, state.Gate{}
}

func progressOf(stage *state.Stage, phase status.Phase, format string, args ...any) status.Progress {
	return status.Progress{Stage: stage.Name, Condition: status.Condition{Phase: phase, Message: fmt.Sprintf(format, args...)}}
}

// ask shows a plan whose approval lets this try of this release, and no other, past one gate.
func (b board) ask(release *state.Release, stage *state.Stage, override command.Guard, reason status.Reason, message string) {
	token := fmt.Sprintf("release to %q %s", stage.Name, override)
	id := guard.PlanID(b.name, &state.Revision{Number: release.Number, Reruns: release.Retries}, []string{token})
	change := status.Change{Action: status.Update, Resource: stage.Name, Type: "stage", Reason: fmt.Sprintf("release %d", release.Number), Rolls: true}
	before, after := report.ReleaseValues(b.lastGood(stage)), report.ReleaseValues(release)
	for _, key := range keysOf(release.Values) {
		change.Properties = append(change.Properties, status.PropertyChange{Name: key, Old: before[key], New: after[key]})
	}
	next := step(command.Approve, b.name, id)
	if override != "" {
		next = overriding(override, b.name, id)
	}
	setProgress(release, status.Progress{
		Stage: stage.Name, Condition: status.Condition{Phase: status.Waiting, Reason: reason, Message: message},
		Plan: &status.Plan{ID: id, Changes: []status.Change{change}}, Next: next,
	})
	release.Asked = state.Gate{Stage: stage.Name, Guard: override}
}

// showHold is for the pipeline's own pause or freeze.
func (b board) showHold(release *state.Release, stage *state.Stage, hold status.Condition) {
	if hold.Reason == status.ForFreeze {
		b.ask(release, stage, command.Freeze, hold.Reason, hold.Message)
		return
	}
	hold.Message = strings.Replace(hold.Message, "the spec", "the pipeline", 1)
	setProgress(release, status.Progress{Stage: stage.Name, Condition: hold, Next: step(command.Resume, b.name)})
}

// showQueued is for a release whose stage is busy with another. It waits for whatever that one waits for.
func (b board) showQueued(release *state.Release, stage *state.Stage) {
	setProgress(release, progressOf(stage, status.Applying, "starts when the stage %s is done with release %d", stage.Name, stage.Release))
}

// membersProgress is that of members which are on their way. A wait counts only once none of them can move.
func membersProgress(stage *state.Stage, phase status.Phase, doing string) status.Progress {
	moving := list.Filter(stage.Members, func(m *state.Member) bool { return m.Step == state.MemberMoving })
	held := list.Filter(moving, func(m *state.Member) bool { return !working(m) })
	done := len(list.Filter(stage.Members, func(m *state.Member) bool { return !unfinished(m) }))
	if len(held) == 0 || len(held) < len(moving) {
		return progressOf(stage, phase, "%s: %d of %d done", doing, done, len(stage.Members))
	}
	return waitFor(stage, held)
}

// waitFor names members that need a person, and takes the first one's reason and way out.
func waitFor(stage *state.Stage, members []*state.Member) status.Progress {
	var causes []string
	for _, m := range members {
		causes = append(causes, m.Spec+": "+m.Message)
	}
	progress := progressOf(stage, members[0].Phase, "%s", wording.Summarize(causes))
	progress.Reason, progress.Next = members[0].Reason, members[0].Next
	return progress
}

func soakProgress(s soak) status.Progress {
	stage, counted := s.stage, counted(s.stage)
	held := list.Filter(stage.Members, func(m *state.Member) bool { return m.Step == state.MemberHeld })
	waiting := list.Filter(counted, func(m *state.Member) bool { return m.Phase == status.Waiting })
	moving := slices.IndexFunc(counted, func(m *state.Member) bool { return m.Phase == status.Applying })
	switch {
	case len(counted) == 0 && len(held) > 0:
		return waitFor(stage, held)
	case len(counted) == 0:
		progress := progressOf(stage, status.Waiting, "the stage %s has no member left to prove the release", stage.Name)
		progress.Reason, progress.Next = status.ForMember, step(command.Cancel, s.name)
		return progress
	case s.suspended():
		progress := progressOf(stage, status.Waiting, "the stage %s has no instances, and soaks on when it has some", stage.Name)
		progress.Reason = status.ForCapacity
		return progress
	case time.Now().Before(s.end()):
		return progressOf(stage, status.Applying, "the stage %s soaks until %s", stage.Name, wording.Time(s.end()))
	case moving >= 0:
		return progressOf(stage, status.Applying, "the stage %s soaks on: %s: %s", stage.Name, counted[moving].Spec, counted[moving].Message)
	case len(waiting) > 0:
		return waitFor(stage, waiting)
	}
	return progressOf(stage, status.Applying, "the stage %s ends its soak at its next look", stage.Name)
}
