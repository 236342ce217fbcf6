package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// entry decides which release each stage takes next.
type entry struct {
	board
	head    *state.Head
	roster  *roster
	stages  *stages
	requeue *timing.Requeue
}

// admit ends the releases that have nowhere left to go, and lets in those that nothing holds. It reports whether a stage has moved.
func (e entry) admit(ctx context.Context) (moved bool, err error) {
	wanted := map[*state.Stage]*state.Release{}
	for _, release := range slices.Backward(e.open()) {
		stage := e.destination(release)
		switch {
		case e.within(release) != nil:
		case stage == nil:
			end(release, state.Arrived, "")
		case wanted[stage] != nil:
			supersede(release, stage, wanted[stage].Number)
		case e.newerAt(stage, release) != nil:
			supersede(release, stage, e.newerAt(stage, release).Number)
		default:
			wanted[stage] = release
			entered, err := e.enter(ctx, release, stage)
			if err != nil {
				return false, err
			}
			moved = moved || entered
		}
	}
	return moved, nil
}

// newerAt is a newer release that has got to the stage first, as only a promoted one can, or nil.
func (e entry) newerAt(stage *state.Stage, release *state.Release) *state.Release {
	for _, newer := range e.Releases {
		there := newer.Number == stage.Release || newer.PromotedTo != "" && e.file.Index(newer.PromotedTo) <= e.index(stage)
		if newer.Number > release.Number && there && newer.End != state.Rejected {
			return newer
		}
	}
	return nil
}

func supersede(release *state.Release, stage *state.Stage, by int) {
	end(release, state.Superseded, fmt.Sprintf("release %d goes to the stage %s in its place", by, stage.Name))
	release.Progress.Stage = stage.Name
}

// enter gives the stage the release, or notes on the release why not. It also reports a move if the last look has rejected it.
func (e entry) enter(ctx context.Context, release *state.Release, stage *state.Stage) (moved bool, err error) {
	if e.declared(stage).Approval && !granted(release, stage, "") {
		e.ask(release, stage, "", status.ForApproval, "the stage "+stage.Name+" needs approval")
		return false, nil
	}
	if hold := holdOf(e.head, release, stage, e.requeue); hold != nil {
		e.showHold(release, stage, *hold)
		return false, nil
	}
	if !e.free(stage, release) {
		e.showQueued(release, stage)
		return false, nil
	}
	if time.Now().Before(release.NotBefore) {
		e.requeue.IdleUntil(release.NotBefore)
		return false, nil
	}
	i := e.index(stage)
	if i > 0 && e.Stages[i-1].Release == release.Number {
		if err := e.stages.watch(ctx, e.Stages[i-1], true); err != nil || release.End != "" {
			return true, err
		}
	}
	found, err := e.roster.surveyStage(ctx, i, release.Values)
	if err != nil && !unreadable(err) {
		return false, err
	}
	if err != nil {
		found.problems = []string{err.Error()}
	}
	if len(found.problems) > 0 {
		wait := status.Condition{Phase: status.Waiting, Reason: status.ForMember, Message: wording.Summarize(found.problems) + ": put that right, or cancel the release"}
		setProgress(release, status.Progress{Stage: stage.Name, Condition: wait, Next: step(command.Cancel, e.name)})
		release.NotBefore = time.Now().Add(timing.IdlePoll)
		e.requeue.IdleUntil(release.NotBefore)
		return false, nil
	}
	release.Public = list.Filter(release.Public, func(key string) bool { return !slices.Contains(found.secret, key) })
	e.give(stage, release, found.stages[i])
	return true, nil
}

// free reports whether the stage can take a release now. It keeps the one that it has until its soak ends, unless
// that one has nothing left to prove here or no data to prove it with, or the other was promoted to this very stage.
func (e entry) free(stage *state.Stage, release *state.Release) bool {
	if !advancing(stage) {
		return stage.Step == state.Resting
	}
	ordered := slices.ContainsFunc(stage.Members, func(m *state.Member) bool { return m.Order != nil })
	leftBehind := slices.Contains(e.release(stage.Release).Passed, stage.Name)
	unprovable := len(counted(stage)) == 0 || e.waitsOnlyForData(stage)
	return !ordered && (release.PromotedTo == stage.Name || leftBehind && !slices.ContainsFunc(stage.Members, working) || unprovable)
}

// waitsOnlyForData is true for good of a build that has died and sends no metrics. Its fix must not have to wait behind it.
func (e entry) waitsOnlyForData(stage *state.Stage) bool {
	if stage.Step == state.Soaking && time.Now().Before(soak{board: e.board, stage: stage, release: e.release(stage.Release)}.end()) {
		return false
	}
	late := list.Filter(counted(stage), func(m *state.Member) bool { return m.Step != state.MemberPending && m.Phase != status.Ready })
	return len(late) > 0 && list.All(late, func(m *state.Member) bool { return m.Reason == status.ForData })
}

func (e entry) give(stage *state.Stage, release *state.Release, members []string) {
	if had := e.release(stage.Release); had != nil && had.End == "" && e.within(had) == stage {
		supersede(had, stage, release.Number)
	}
	*stage = state.Stage{Name: stage.Name, Release: release.Number, Step: state.Rolling, OrderedAt: time.Now(), LookedAt: time.Now(), Proved: stage.Proved}
	stage.Proved = list.Filter(stage.Proved, func(number int) bool { return number != release.Number }) // A retry proves it afresh.
	unskip(release, stage)
	e.takeMembers(stage, members)
	delete(e.stages.seen, stage)
	delete(e.stages.looked, stage)
}
