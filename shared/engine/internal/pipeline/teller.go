package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// teller puts the board into words for the status, and tells of each change.
type teller struct {
	board
	stored *state.Spec
}

func (t teller) announce() {
	progress := map[*state.Stage]status.Progress{}
	for _, stage := range t.Stages {
		progress[stage] = t.ofStage(stage)
		stage.Shown = asDeclared(t.declared(stage))
		stage.Shown.Release, stage.Shown.Condition = stage.Release, progress[stage].Condition
		if stage.Step == state.Soaking && !t.soakOf(stage).suspended() {
			stage.Shown.SoakUntil = t.soakOf(stage).end().UTC()
		}
	}
	for _, release := range t.Releases {
		t.describe(release, progress)
		t.tell(release)
	}
}

func (t teller) soakOf(stage *state.Stage) soak {
	return soak{board: t.board, stage: stage, release: t.release(stage.Release)}
}

func (t teller) ofStage(stage *state.Stage) status.Progress {
	release := t.release(stage.Release)
	switch {
	case stage.Step == state.Rolling:
		if hold := t.heldInside(stage); hold != nil {
			return status.Progress{Stage: stage.Name, Condition: *hold, Next: look(t.name)}
		}
		return membersProgress(stage, status.Applying, "rolling out to "+stage.Name)
	case stage.Step == state.Soaking:
		return soakProgress(t.soakOf(stage))
	case stage.Step == state.Stopping:
		return membersProgress(stage, status.Applying, "stopping "+stage.Name)
	case t.waitsForLater(stage):
		return progressOf(stage, status.RollingBack, "returns after the later stages")
	case stage.Step == state.Returning:
		return membersProgress(stage, status.RollingBack, stage.Name+" returns to "+t.lastGoodName(stage))
	case release == nil:
		return progressOf(stage, status.Pending, "has no release")
	case !proved(stage):
		return progressOf(stage, status.Cancelled, "release %d was left part way", release.Number)
	case release.End == state.Rejected:
		return progressOf(stage, status.Ready, "keeps release %d, which is rejected", release.Number)
	}
	return progressOf(stage, status.Ready, "%s", strings.Join(remarks(stage), "; "))
}

func (b board) lastGoodName(stage *state.Stage) string {
	if good := b.lastGood(stage); good != nil {
		return fmt.Sprint("release ", good.Number)
	}
	return "its values from before any release"
}

// remarks name what a stage's proof does not cover.
func remarks(stage *state.Stage) (all []string) {
	for _, m := range stage.Members {
		if m.Step == state.MemberHeld {
			all = append(all, m.Spec+" is held by a direct set")
		}
		if m.Phase == status.RolledBack {
			all = append(all, m.Spec+" "+m.Message)
		}
		if len(m.Findings.NoData) > 0 && stage.Shown.SoakSeconds > 0 {
			all = append(all, fmt.Sprintf("%s: the alarms %q had no data for the whole soak", m.Spec, m.Findings.NoData))
		}
	}
	if len(all) == 0 {
		return nil
	}
	return []string{wording.Summarize(all)}
}

// heldInside is the pause or freeze that keeps the rest of a stage's members from starting, once those before them are done.
func (t teller) heldInside(stage *state.Stage) *status.Condition {
	if slices.ContainsFunc(stage.Members, func(m *state.Member) bool { return m.Step == state.MemberMoving }) {
		return nil
	}
	return holdOf(&t.stored.Head, t.release(stage.Release), stage, &timing.Requeue{})
}

// describe leaves the progress of a release that waits to enter a stage, which entry has noted.
func (t teller) describe(release *state.Release, stages map[*state.Stage]status.Progress) {
	ended := func(phase status.Phase, message string, next *status.Step) {
		setProgress(release, status.Progress{Stage: release.Progress.Stage, Condition: status.Condition{Phase: phase, Message: message}, Next: next})
	}
	having := t.having(release)
	switch release.End {
	case "":
		t.describeOpen(release, stages)
	case state.Arrived:
		if release.Progress.Phase != status.Ready {
			release.Progress.Stage = ""
			ended(status.Ready, t.arrival(release), nil)
		}
	case state.Superseded:
		ended(status.Superseded, release.Why, nil)
	case state.Cancelled:
		if i := slices.IndexFunc(having, func(s *state.Stage) bool { return s.Step == state.Stopping }); i >= 0 {
			setProgress(release, stages[having[i]])
		} else {
			ended(status.Cancelled, release.Why, t.retryStep(release))
		}
	case state.Rejected:
		if returning := t.returning(release); len(returning) > 0 {
			t.describeReturn(release, returning, stages)
		} else {
			ended(status.RolledBack, release.Why+keptBy(having), t.retryStep(release))
		}
	}
}

func (t teller) describeOpen(release *state.Release, stages map[*state.Stage]status.Progress) {
	stage := t.within(release)
	if stage == nil {
		stage = t.destination(release)
		if ahead := stages[stage]; release.Progress.Phase == status.Applying && (ahead.Phase == status.Waiting || ahead.Phase == status.Failed) {
			release.Progress.Condition = status.Condition{Phase: status.Waiting, Reason: cmp.Or(ahead.Reason, status.ForMember), Message: wording.Fit(release.Progress.Message + ": " + ahead.Message)}
			release.Progress.Next = t.release(stage.Release).Progress.Next // It is older, and has been described.
		}
		return
	}
	switch progress := stages[stage]; {
	case stage.Step == state.Rolling && t.heldInside(stage) != nil:
		t.showHold(release, stage, progress.Condition)
	case stage.Step == state.Soaking && (progress.Reason == status.ForData || progress.Reason == status.ForCapacity) && progress.Next == nil:
		t.ask(release, stage, command.Checks, progress.Reason, progress.Message)
	default:
		setProgress(release, progress)
	}
}

// returning gives the stages that are taking the release off their members.
func (b board) returning(release *state.Release) []*state.Stage {
	return list.Filter(b.Stages, func(s *state.Stage) bool {
		return s.Step == state.Returning && (s.Release == release.Number || slices.Contains(s.Proved, release.Number))
	})
}

// describeReturn tells of the last stage that is still moving, or else of the last that needs a person.
func (t teller) describeReturn(release *state.Release, returning []*state.Stage, stages map[*state.Stage]status.Progress) {
	progress := stages[returning[len(returning)-1]]
	for _, stage := range returning {
		if stages[stage].Phase == status.RollingBack && !t.waitsForLater(stage) {
			progress = stages[stage]
		}
	}
	if progress.Message = release.Why + "; " + progress.Message; progress.Phase == status.Failed {
		progress.Message += ". That blocks the stage: put the member right, send rollback to try again, or cancel to leave it"
	}
	progress.Stage = cmp.Or(release.Progress.Stage, progress.Stage)
	setProgress(release, progress)
}

func (t teller) retryStep(release *state.Release) *status.Step {
	if release.Number != t.LastRelease || len(t.Stages) == 0 {
		return nil
	}
	return step(command.Retry, t.name)
}

func keptBy(stages []*state.Stage) string {
	if len(stages) == 0 {
		return "; no stage has it"
	}
	return "; it stays in " + stageNames(stages)
}

func stageNames(stages []*state.Stage) string {
	names := make([]string, len(stages))
	for i, stage := range stages {
		names[i] = stage.Name
	}
	return strings.Join(names, ", ")
}

func (t teller) arrival(release *state.Release) string {
	parts := []string{"every stage has proved it"}
	if skipped := list.Filter(t.Stages, func(s *state.Stage) bool { return slices.Contains(release.Skipped, s.Name) }); len(skipped) > 0 {
		parts = []string{"it has arrived, and was promoted past " + stageNames(skipped)}
	}
	for _, stage := range t.having(release) {
		parts = append(parts, remarks(stage)...)
	}
	return strings.Join(parts, "; ")
}

// tell emits an event if the release has come to another phase, reason, stage, step of a stage or plan.
func (t teller) tell(release *state.Release) {
	progress := release.Progress
	event := status.Event{
		Revision: release.Number, Phase: progress.Phase, Reason: progress.Reason, Message: progress.Message, Cause: release.Cause,
		OfRelease: status.OfRelease{Release: release.Number, Stage: progress.Stage, Next: progress.Next},
	}
	if progress.Plan != nil {
		event.PlanID, event.Changes = progress.Plan.ID, progress.Plan.Changes
	}
	if release.End == state.Rejected {
		if event.Rollback = (&status.Rollback{From: release.Number}); release.Why != rollbackAsked {
			event.Rollback.Failure = release.Why
		}
	}
	var step state.StageStep
	if stage := t.within(release); stage != nil && release.End == "" {
		step = stage.Step
	}
	if told := fmt.Sprintf("%s/%s/%s/%s/%s", event.Phase, event.Reason, event.Stage, step, event.PlanID); told != release.Announced {
		release.Announced = told
		t.stored.Emit(event)
	}
}
