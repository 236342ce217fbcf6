package pipeline

import (
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// remembered is how many releases a pipeline keeps beyond those that it needs, and how many each stage can go back through.
const remembered = 10

// board is a pipeline's releases and stages, beside the file in force. Its methods read nothing else.
type board struct {
	*state.Pipeline
	name string
	file *spec.Pipeline
}

// release is nil if there is none with the number.
func (b board) release(number int) *state.Release {
	if i := slices.IndexFunc(b.Releases, func(r *state.Release) bool { return r.Number == number }); i >= 0 {
		return b.Releases[i]
	}
	return nil
}

// newest is nil if there is no release.
func (b board) newest() *state.Release { return b.release(b.LastRelease) }

// open gives the releases that are on their way, oldest first.
func (b board) open() []*state.Release {
	return list.Filter(b.Releases, func(r *state.Release) bool { return r.End == "" })
}

func (b board) mayRetry() bool {
	newest := b.newest()
	return newest != nil && (newest.End == state.Rejected || newest.End == state.Cancelled)
}

func (b board) declared(stage *state.Stage) spec.Stage { return b.file.Stages[b.index(stage)] }

func (b board) index(stage *state.Stage) int { return b.file.Index(stage.Name) }

// destination is the first stage that the release has not passed, or nil.
func (b board) destination(release *state.Release) *state.Stage {
	if i := slices.IndexFunc(b.Stages, func(s *state.Stage) bool { return !slices.Contains(release.Passed, s.Name) }); i >= 0 {
		return b.Stages[i]
	}
	return nil
}

// within is the stage that is rolling the release out or soaking it, or nil. One that `promote` took it past does not count.
func (b board) within(release *state.Release) *state.Stage {
	for _, stage := range b.Stages {
		if stage.Release == release.Number && advancing(stage) && !slices.Contains(release.Passed, stage.Name) {
			return stage
		}
	}
	return nil
}

func advancing(stage *state.Stage) bool {
	return stage.Step == state.Rolling || stage.Step == state.Soaking
}

// proved reports whether every member of the stage has run the release that it has, and the soak is over.
func proved(stage *state.Stage) bool {
	return stage.Step == state.Resting && slices.Contains(stage.Proved, stage.Release)
}

// lastGood is the newest release that the stage has proved and that is not rejected, or nil.
func (b board) lastGood(stage *state.Stage) *state.Release {
	for _, number := range slices.Backward(stage.Proved) {
		if release := b.release(number); release != nil && release.End != state.Rejected {
			return release
		}
	}
	return nil
}

// has reports whether members of the stage run the release, and no newer one is taking its place.
func (b board) has(stage *state.Stage, release *state.Release) bool {
	leftPartWay := stage.Step == state.Stopping || stage.Step == state.Resting && !proved(stage)
	return stage.Release == release.Number || leftPartWay && slices.Contains(list.Last(stage.Proved, 1), release.Number)
}

func (b board) having(release *state.Release) []*state.Stage {
	return list.Filter(b.Stages, func(stage *state.Stage) bool { return b.has(stage, release) })
}

// armed reports whether a stage that has proved its release still answers for it, as the next one has yet to begin.
func (b board) armed(stage *state.Stage) bool {
	release, i := b.release(stage.Release), b.index(stage)
	if !proved(stage) || release.End != "" || i+1 == len(b.Stages) || release.PromotedTo != "" && b.file.Index(release.PromotedTo) > i {
		return false
	}
	next := b.Stages[i+1]
	begun := next.Release == release.Number && slices.ContainsFunc(next.Members, func(m *state.Member) bool { return m.Begun })
	return b.destination(release) == next && !begun
}

func granted(release *state.Release, stage *state.Stage, guard command.Guard) bool {
	return slices.Contains(release.Granted, state.Gate{Stage: stage.Name, Guard: guard})
}

func unskip(release *state.Release, stage *state.Stage) {
	release.Skipped = list.Filter(release.Skipped, func(name string) bool { return name != stage.Name })
}

func end(release *state.Release, how state.ReleaseEnd, why string) {
	release.End, release.Why = how, why
}

// fail rejects the release that a stage has. That stage returns to its last good one, as does any later one that has it.
func (b board) fail(stage *state.Stage, why string) {
	release := b.release(stage.Release)
	end(release, state.Rejected, why)
	release.Progress.Stage = stage.Name
	for _, other := range b.having(release) {
		if b.index(other) >= b.index(stage) || other.Step != state.Resting {
			begin(other, state.Returning)
		}
	}
}

// begin starts a step of a stage. A command that a member may already have been sent is still followed to its outcome.
func begin(stage *state.Stage, step state.StageStep) {
	stage.Step = step
	for _, m := range stage.Members {
		*m = state.Member{Spec: m.Spec, Order: m.Order}
	}
}

// refusedSet reports whether the member's last command was a `set`, and was refused.
func refusedSet(m *state.Member) bool {
	return m.Refusal != "" && slices.Contains(list.Last(m.Ordered, 1), command.Set)
}

// prune forgets old releases that no stage can return to.
func (b board) prune() {
	needed := map[int]bool{}
	for _, stage := range b.Stages {
		needed[stage.Release] = true
		for _, number := range stage.Proved {
			needed[number] = true
		}
	}
	for _, release := range list.Last(list.Filter(b.Releases, func(r *state.Release) bool { return r.End == state.Rejected }), remembered) {
		needed[release.Number] = true
	}
	b.Releases = slices.DeleteFunc(b.Releases, func(r *state.Release) bool {
		return r.End != "" && !needed[r.Number] && r.Number <= b.LastRelease-remembered
	})
}

// carries reports whether a spec's values include all that are wanted. Null is the same as no value.
func carries(values, wanted state.SetValues) bool {
	for key, value := range wanted {
		if state.ValueDigest(values[key]) != state.ValueDigest(value) {
			return false
		}
	}
	return true
}

// overlay gives new values, of which later ones win.
func overlay(layers ...state.SetValues) state.SetValues {
	values := state.SetValues{}
	for _, layer := range layers {
		maps.Copy(values, layer)
	}
	return values
}
