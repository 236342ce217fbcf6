package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func build(number int) state.SetValues {
	return state.SetValues{"build": json.RawMessage(strconv.Itoa(number))}
}

// newBoard has the stages dev, staging and prod, each with one member. Release n has build n, and has been proved by the first reached[n-1] stages.
func newBoard(reached ...int) board {
	b := board{Pipeline: &state.Pipeline{}, name: "p.yaml", file: &spec.Pipeline{Values: []string{"build"}}}
	for _, name := range []string{"dev", "staging", "prod"} {
		b.file.Stages = append(b.file.Stages, spec.Stage{Name: name, Specs: []string{name + "/*"}})
		b.Stages = append(b.Stages, &state.Stage{Name: name, Members: []*state.Member{{Spec: name + "/api.yaml", Step: state.MemberDone}}})
	}
	for _, stages := range reached {
		b.LastRelease++
		release := &state.Release{Number: b.LastRelease, Values: build(b.LastRelease), Cause: fmt.Sprint("set-", b.LastRelease)}
		for _, stage := range b.Stages[:stages] {
			stage.Release, stage.Proved, release.Passed = release.Number, append(stage.Proved, release.Number), append(release.Passed, stage.Name)
		}
		if stages == len(b.Stages) {
			release.End = state.Arrived
		}
		b.Releases = append(b.Releases, release)
	}
	return b
}

func (b board) steps() (steps []state.StageStep) {
	for _, stage := range b.Stages {
		steps = append(steps, stage.Step)
	}
	return steps
}

func (b board) numbers(end state.ReleaseEnd) (numbers []int) {
	for _, release := range b.Releases {
		if release.End == end {
			numbers = append(numbers, release.Number)
		}
	}
	return numbers
}

func TestOnlyTheLastStageToProveAReleaseIsArmedUntilTheNextBegins(t *testing.T) {
	b := newBoard(3, 2)
	dev, staging, prod := b.Stages[0], b.Stages[1], b.Stages[2]
	expect.Same(t, "armed", []bool{false, true, false}, []bool{b.armed(dev), b.armed(staging), b.armed(prod)})
	prod.Release, prod.Step = 2, state.Rolling
	expect.Same(t, "armed while the next member waits at its gate", true, b.armed(staging))
	prod.Members[0].Begun = true
	expect.Same(t, "armed once it has begun", false, b.armed(staging))
}

func TestAFailureReturnsItsStageAndLaterOnesOnly(t *testing.T) {
	b := newBoard(3, 2)
	b.Stages[2].Release, b.Stages[2].Step = 2, state.Rolling
	order := &state.Order{Sent: true}
	b.Stages[2].Members[0].Order = order
	b.fail(b.Stages[1], "an alarm")
	expect.Same(t, "steps", []state.StageStep{state.Resting, state.Returning, state.Returning}, b.steps())
	expect.Same(t, "the last good release of dev, which keeps the rejected one", 1, b.lastGood(b.Stages[0]).Number)
	expect.Same(t, "the command that is still followed", true, b.Stages[2].Members[0].Order == order)
	expect.Same(t, "staging waits for prod", true, b.waitsForLater(b.Stages[1]))

	stuck := b.Stages[2].Members[0]
	stuck.Step, stuck.Phase = state.MemberMoving, status.Failed
	expect.Same(t, "staging waits for a prod that needs a person", false, b.waitsForLater(b.Stages[1]))
}

func TestRollbackChoosesReleasesAndStages(t *testing.T) {
	const rests, returns = state.Resting, state.Returning
	for name, c := range map[string]struct {
		command  command.Command
		rejected []int
		steps    []state.StageStep
	}{
		"the newest":     {command.Command{}, []int{3}, []state.StageStep{returns, rests, rests}},
		"of a command":   {command.Command{Of: "set-2"}, []int{2}, []state.StageStep{rests, returns, returns}},
		"of another":     {command.Command{Of: "other"}, nil, []state.StageStep{rests, rests, rests}},
		"to a release":   {command.Command{To: 1}, []int{2, 3}, []state.StageStep{returns, returns, returns}},
		"only a dry run": {command.Command{To: 1, DryRun: true}, nil, []state.StageStep{rests, rests, rests}},
	} {
		b := newBoard(3, 3, 1)
		expect.Must(rollback{b}.run(c.command))
		expect.Same(t, name+": rejected", c.rejected, b.numbers(state.Rejected))
		expect.Same(t, name+": steps", c.steps, b.steps())
	}
}

func TestTheFirstRollbackAfterAFailureGoesNoFurtherBack(t *testing.T) {
	b := newBoard(3, 0)
	end(b.newest(), state.Rejected, "it failed in dev")
	expect.Must(rollback{b}.run(command.Command{}))
	expect.Same(t, "rejected after the first", []int{2}, b.numbers(state.Rejected))
	expect.Must(rollback{b}.run(command.Command{}))
	expect.Same(t, "rejected after the second", []int{1, 2}, b.numbers(state.Rejected))
}

func TestRetryKeepsOnlyTheProofOfStagesThatStillHaveTheRelease(t *testing.T) {
	b := newBoard(3, 2)
	release, prod := b.newest(), b.Stages[2]
	b.ask(release, prod, "", status.ForApproval, "")
	firstPlan := release.Progress.Plan.ID
	expect.Must(commands{board: b}.approve(command.Command{Plan: firstPlan}))
	b.fail(b.Stages[1], "an alarm")
	if _, err := (commands{board: b}).retry(); err == nil {
		t.Fatal("it was tried again while staging was still returning")
	}
	b.Stages[1].Step, b.Stages[1].Release = state.Resting, 1

	expect.Must(commands{board: b}.retry())
	expect.Same(t, "passed", []string{"dev"}, release.Passed)
	expect.Same(t, "approved", false, granted(release, prod, ""))
	b.ask(release, prod, "", status.ForApproval, "")
	expect.Same(t, "the plan's id is the same", false, release.Progress.Plan.ID == firstPlan)
}

func TestAStageThatIsAddedBeforeAReleaseMustProveIt(t *testing.T) {
	b := newBoard(2)
	b.file.Stages = slices.Insert(b.file.Stages, 2, spec.Stage{Name: "canary", Specs: []string{"prod/api.yaml"}})
	b.followFile()
	expect.Same(t, "next", "canary", b.destination(b.newest()).Name)
	expect.Same(t, "the members that prod keeps", 0, len(b.Stages[3].Members))
}

func TestPruneKeepsWhatAStageHasAndWhatIsRejectedOrOpen(t *testing.T) {
	b := newBoard(append([]int{3}, make([]int, 29)...)...)
	for _, release := range b.Releases[3:] {
		end(release, state.Superseded, "")
	}
	end(b.release(2), state.Rejected, "")
	b.prune()
	expect.Same(t, "old releases", [][]int{{1}, {2}, {3}}, [][]int{b.numbers(state.Arrived), b.numbers(state.Rejected), b.numbers("")})
	expect.Same(t, "the rest", remembered, len(b.numbers(state.Superseded)))
}

func TestValuesAreComparedAsJSON(t *testing.T) {
	values := state.SetValues{"tags": json.RawMessage(`{"a": [1, 2]}`), "build": json.RawMessage(`1`)}
	for wanted, want := range map[string]bool{
		`{}`: true, `{"tags": {"a":[1,2]}}`: true, `{"absent": null}`: true, `{"build": "1"}`: false, `{"build": null}`: false, `{"absent": 1}`: false,
	} {
		var decoded state.SetValues
		expect.NoError(t, json.Unmarshal([]byte(wanted), &decoded))
		expect.Same(t, wanted, want, carries(values, decoded))
	}
}
