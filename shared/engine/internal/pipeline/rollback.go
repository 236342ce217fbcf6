package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
)

// rollbackAsked is why a release is rejected, if no failure is.
const rollbackAsked = "a rollback was asked for"

// rollback rejects releases, and has every stage that has one of them return.
type rollback struct{ board }

func (r rollback) run(cmd command.Command) (result, error) {
	releases, err := r.choose(cmd)
	if err != nil {
		return result{}, refusedError{err}
	}
	if len(releases) == 0 {
		return result{message: fmt.Sprintf("nothing to do: %.100q made no release that a stage has", cmd.Of)}, nil
	}
	followed := releases[len(releases)-1]
	stages := list.Filter(r.Stages, func(stage *state.Stage) bool {
		return slices.ContainsFunc(releases, func(release *state.Release) bool { return r.has(stage, release) })
	})
	done := r.describe(releases, stages)
	if len(stages) > 0 { // The first stage is the last to return.
		followed = list.Filter(releases, func(release *state.Release) bool { return r.has(stages[0], release) })[0]
	}
	if cmd.DryRun {
		return done, nil
	}
	for _, release := range releases {
		if release.End != state.Rejected {
			end(release, state.Rejected, rollbackAsked)
			release.Progress.Stage = ""
		}
		release.Commanded = true
	}
	for _, stage := range stages {
		if had := r.release(stage.Release); had.End == state.Cancelled { // It is taken off with the one before it.
			end(had, state.Rejected, rollbackAsked)
		}
		if stage.Step != state.Returning || !slices.ContainsFunc(stage.Members, working) {
			begin(stage, state.Returning)
		}
	}
	done.release = followed
	return done, nil
}

// choose gives the releases to reject, oldest first.
func (r rollback) choose(cmd command.Command) ([]*state.Release, error) {
	switch {
	case cmd.Of != "":
		made := list.Filter(r.Releases, func(release *state.Release) bool {
			return release.Cause == cmd.Of && (release.End != state.Rejected || len(r.having(release)) > 0)
		})
		if len(made) > 0 && made[0].End != state.Rejected {
			return made, r.checkNotKept(made[0])
		}
		return made, nil
	case cmd.To != 0:
		if to := r.release(cmd.To); to == nil || to.End == state.Rejected {
			return nil, fmt.Errorf("release %d is not among those that the pipeline remembers and has not rejected", cmd.To)
		}
		later := list.Filter(r.Releases, func(release *state.Release) bool { return release.Number > cmd.To })
		if len(later) == 0 {
			return nil, fmt.Errorf("release %d is the newest", cmd.To)
		}
		return later, nil
	}
	for _, release := range slices.Backward(r.Releases) {
		unseenFailure := release.End == state.Rejected && !release.Commanded && release.Number == r.LastRelease
		// A stage has a release until it has returned, so a second `rollback` during the first goes no further back.
		if release.End == "" || len(r.having(release)) > 0 || unseenFailure {
			return []*state.Release{release}, nil
		}
	}
	return nil, errors.New("no stage has a release")
}

// checkNotKept refuses to reject a release by itself if a later one would go on with a value that it brought.
func (r rollback) checkNotKept(release *state.Release) error {
	var before state.SetValues
	for _, other := range r.Releases {
		switch {
		case other.End == state.Rejected || other == release:
		case other.Number < release.Number:
			before = other.Values
		case other.End == "" || len(r.having(other)) > 0:
			for _, key := range keysOf(release.Values) {
				brought := state.SetValues{key: release.Values[key]}
				if carries(other.Values, brought) && !carries(before, brought) {
					return fmt.Errorf(`release %d has come since, with the same %.100q: roll that one back first, or roll back with "to" to undo both`, other.Number, key)
				}
			}
		}
	}
	return nil
}

// describe says what each stage returns to, before anything has changed.
func (r rollback) describe(releases []*state.Release, stages []*state.Stage) (done result) {
	oldest, newest := releases[0], releases[len(releases)-1]
	if len(stages) == 0 && list.All(releases, func(release *state.Release) bool { return release.End == state.Rejected }) {
		return result{message: fmt.Sprintf("nothing to do: release %d is rejected, and no stage has it. Send rollback again to go further back", newest.Number)}
	}
	parts := []string{fmt.Sprintf("release %d is rejected", newest.Number)}
	if oldest != newest {
		parts[0] = fmt.Sprintf("releases %d to %d are rejected", oldest.Number, newest.Number)
	}
	for _, stage := range slices.Backward(stages) {
		before := state.Stage{Proved: list.Filter(stage.Proved, func(number int) bool { return !slices.Contains(releases, r.release(number)) })}
		parts = append(parts, stage.Name+" returns to "+r.lastGoodName(&before))
	}
	for _, release := range r.Releases {
		if release.Number < oldest.Number && release.End != state.Rejected {
			done.to = release.Number
		}
	}
	done.message = strings.Join(parts, "; ")
	return done
}
