package pipeline

import (
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/state"
)

// followFile gives the board the file's stages and keys. An edit changes nothing that a member runs,
// so the board goes on knowing which release each one has, and which it can return to.
func (b board) followFile() {
	before := b.Stages
	b.Stages = make([]*state.Stage, len(b.file.Stages))
	for i, declared := range b.file.Stages {
		if at := slices.IndexFunc(before, func(s *state.Stage) bool { return s.Name == declared.Name }); at >= 0 {
			b.Stages[i] = before[at]
		} else {
			b.Stages[i] = b.newStage(i, before)
		}
	}
	for _, stage := range before {
		b.moveMembers(stage, before)
	}
	for _, release := range b.Releases {
		for key := range release.Values {
			if !slices.Contains(b.file.Values, key) {
				delete(release.Values, key)
			}
		}
	}
}

// newStage takes over the past of the last stage that it gets members from, as when that is renamed or split.
// A release that was on its way there enters this one in its turn.
func (b board) newStage(i int, before []*state.Stage) *state.Stage {
	stage := &state.Stage{Name: b.file.Stages[i].Name}
	for _, from := range slices.Backward(before) {
		if slices.ContainsFunc(from.Members, func(m *state.Member) bool { return b.file.StageOf(m.Spec) == i }) {
			stage.Release, stage.Proved, stage.ReturnsTo = from.Release, slices.Clone(from.Proved), from.ReturnsTo
			if stage.OrderedAt, stage.SoakFrom = from.OrderedAt, from.SoakFrom; !advancing(from) {
				stage.Step = from.Step
			}
			break
		}
	}
	return stage
}

// moveMembers hands on those that the file now gives to another stage, if that has come as far with the same release.
// If not, one that has had its turn stays, to be rolled back with the release, until another enters either stage.
func (b board) moveMembers(from *state.Stage, before []*state.Stage) {
	from.Members = slices.DeleteFunc(from.Members, func(m *state.Member) bool {
		i := b.file.StageOf(m.Spec)
		if i < 0 {
			return true
		}
		to := b.Stages[i]
		level := to.Release == from.Release && (!slices.Contains(before, to) || to.Step == from.Step && !advancing(to) && proved(to) == proved(from))
		switch {
		case to == from:
			return false
		case level:
			to.Members = append(to.Members, m)
			slices.SortFunc(to.Members, func(x, y *state.Member) int { return strings.Compare(x.Spec, y.Spec) })
			return true
		}
		return from.Step == state.Rolling && m.Step == state.MemberPending
	})
}

// takeMembers makes the named specs the stage's members, and no other's.
func (b board) takeMembers(stage *state.Stage, sorted []string) {
	for _, other := range b.Stages {
		other.Members = slices.DeleteFunc(other.Members, func(m *state.Member) bool {
			_, taken := slices.BinarySearch(sorted, m.Spec)
			return taken
		})
	}
	for _, name := range sorted {
		stage.Members = append(stage.Members, &state.Member{Spec: name})
	}
}
