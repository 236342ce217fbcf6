package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// maxMembers keeps a survey within one turn.
	maxMembers = 1000
	// maxProblems bounds those that are stored.
	maxProblems = 20
)

// roster finds a pipeline's members, and claims in each the keys that the pipeline sets.
type roster struct {
	board
	stored  *state.Spec
	members Members
}

// survey is what the stages' globs come to.
type survey struct {
	// stages holds the sorted names of each stage's members.
	stages [][]string
	// problems are the reasons why no release may be sent.
	problems []string
	// secret are the keys whose values some member may keep secret.
	secret []string
	// found are the specs that were read, by name.
	found map[string]candidate
}

// candidate is a spec that a glob matches.
type candidate struct {
	// isSpec is false for a pipeline and for a library, which no stage takes.
	isSpec   bool
	problems []string
	secret   []string
	// given are the values that it has, or will have once no direct `set` holds the keys in held.
	given state.SetValues
	held  []string
	// claimed are the keys that the pipeline has in it, and free those that no pipeline has.
	claimed, free []string
}

// everyStage has a survey read the members of all stages.
const everyStage = -1

// expand reads the members of one stage, or of every stage, with the values that a release would give them. It changes nothing.
func expand(ctx context.Context, members Members, name string, file *spec.Pipeline, only int, values state.SetValues) (survey, error) {
	s := survey{stages: make([][]string, len(file.Stages)), found: map[string]candidate{}}
	matches, problems, err := matchGlobs(ctx, members, file, only)
	if err != nil {
		return s, err
	}
	names := list.Distinct(slices.Collect(maps.Values(matches))...)
	if len(names) > maxMembers {
		return s, tooManyError(len(names))
	}
	found := make([]candidate, len(names))
	err = sideBySide(ctx, names, func(i int, member string) (err error) {
		found[i], err = inspect(ctx, members, name, file, member, values)
		return err
	})
	if err != nil {
		return s, err
	}
	s.problems = problems
	for i, member := range names {
		s.found[member] = found[i]
		if at := file.StageOf(member); found[i].isSpec && (only == everyStage || at == only) {
			s.stages[at] = append(s.stages[at], member)
			s.problems, s.secret = append(s.problems, found[i].problems...), list.Distinct(s.secret, found[i].secret)
		}
	}
	for i, stage := range file.Stages {
		for _, glob := range stage.Specs {
			if matched, listed := matches[glob]; listed && (only == everyStage || i == only) {
				s.problems = append(s.problems, emptyGlob(stage, glob, matched, s.stages[i], s.found)...)
			}
		}
	}
	return s, nil
}

type tooManyError int

func (e tooManyError) Error() string {
	return fmt.Sprintf("the stages match %d specs, and at most %d are allowed", int(e), maxMembers)
}

// matchGlobs gives the names that each glob matches. One that leaves the scope is not listed, so that it shows no name there.
func matchGlobs(ctx context.Context, members Members, file *spec.Pipeline, only int) (matches map[string][]string, problems []string, err error) {
	matches = map[string][]string{}
	for i, stage := range file.Stages {
		for _, glob := range stage.Specs {
			if only != everyStage && i != only {
				continue
			}
			if outside := members.reach(glob); outside != nil {
				problems = append(problems, fmt.Sprintf("stage %s: %v", stage.Name, outside))
				continue
			}
			names, err := members.under(ctx, command.FixedStart(glob))
			if err != nil {
				return nil, nil, err
			}
			matches[glob] = list.Filter(names, func(name string) bool { return spec.Matches(glob, name) })
		}
	}
	return matches, problems, nil
}

// emptyGlob says why a glob gives its stage no member, if it gives none.
func emptyGlob(stage spec.Stage, glob string, matched, members []string, found map[string]candidate) []string {
	why := "matches only specs that an earlier stage has"
	switch {
	case slices.ContainsFunc(members, func(name string) bool { return spec.Matches(glob, name) }):
		return nil
	case len(matched) == 0:
		return []string{stage.Unmatched(glob)}
	case list.All(matched, func(name string) bool { return !found[name].isSpec }):
		why = "matches only pipelines and libraries"
	}
	return []string{fmt.Sprintf("stage %s: %q %s", stage.Name, glob, why)}
}

// inspect passes over a spec's own faults. Its upload may be put right before its turn comes, and a release then waits for that.
func inspect(ctx context.Context, members Members, pipeline string, file *spec.Pipeline, name string, values state.SetValues) (c candidate, err error) {
	member, err := members.Store.Load(ctx, name)
	if err != nil {
		return c, err
	}
	read, misfit, err := members.read(ctx, member, values)
	if c.isSpec = read.Kind == spec.SpecFile && name != pipeline; err != nil {
		return c, err
	}
	c.given, c.held = sight{member, pipeline}.given(), member.HeldKeys(pipeline)
	for _, promoter := range member.Promoters {
		if promoter.Pipeline == pipeline {
			c.claimed = append(c.claimed, promoter.Key)
		}
	}
	if misfit {
		c.problems = append(c.problems, fmt.Sprintf("%s would not be valid: %s", name, firstLine(read.Fault.Error())))
	}
	for _, key := range file.Values {
		switch other := member.PromoterOf(key); {
		case read.Fault == nil && !slices.Contains(read.Keys, key):
			c.problems = append(c.problems, fmt.Sprintf("%s has no config key %q%s", name, key, resource.Suggest(key, read.Keys)))
		case other == "":
			c.free = append(c.free, key)
		case other != pipeline && members.reach(other) != nil:
			c.problems = append(c.problems, fmt.Sprintf("%s gets %q from a pipeline of the operator's", name, key))
		case other != pipeline:
			c.problems = append(c.problems, fmt.Sprintf("%s gets %q from the pipeline %s", name, key, other))
		}
		if !read.MayShow(key, string(values[key])) {
			c.secret = append(c.secret, key)
		}
	}
	return c, nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// refresh surveys the members when the file has changed, so that its keys are claimed before anyone sets them directly.
// A sweep does so too, as does each look at a pipeline whose problems may have been put right.
func (r *roster) refresh(ctx context.Context, sweep bool) error {
	snapshot := r.stored.Head.InForce.Snapshot
	if r.Surveyed == snapshot && !sweep && (len(r.Problems) == 0 || len(r.open()) > 0) {
		return nil
	}
	var values state.SetValues
	if newest := r.newest(); newest != nil && newest.End != state.Rejected {
		values = newest.Values
	}
	s, err := r.survey(ctx, values)
	switch {
	case unreadable(err):
		return nil // The next look tries again, and no release goes anywhere without a survey of its own.
	case err != nil:
		return err
	}
	r.Surveyed, r.Problems = snapshot, list.First(s.problems, maxProblems)
	return nil
}

// showAtRest notes what people have done to the members of a stage that nothing else reads.
func (r *roster) showAtRest(stage *state.Stage, s survey) {
	for _, m := range stage.Members {
		switch c, found := s.found[m.Spec]; {
		case !found:
		case len(c.held) > 0:
			showHeld(m, c.held)
		case carries(c.given, r.release(stage.Release).Values):
			showDone(m, "")
		default:
			m.Step = state.MemberDone
			show(m, status.RolledBack, "", fmt.Sprintf("does not have release %d", stage.Release), nil)
		}
	}
}

// survey reads every member, and gives up the keys of those that have left.
func (r *roster) survey(ctx context.Context, values state.SetValues) (survey, error) {
	s, err := r.surveyStage(ctx, everyStage, values)
	for _, stage := range r.Stages {
		if proved(stage) && !r.armed(stage) {
			r.showAtRest(stage, s)
		}
	}
	return s, err
}

func (r *roster) surveyStage(ctx context.Context, only int, values state.SetValues) (survey, error) {
	s, err := expand(ctx, r.members, r.name, r.file, only, values)
	if tooMany, is := errors.AsType[tooManyError](err); is {
		return survey{problems: []string{tooMany.Error()}}, nil
	}
	if err != nil {
		return s, err
	}
	names := slices.Concat(s.stages...)
	changes := r.enrol(names, s.found)
	var left []string
	if only == everyStage {
		left = r.departed(names)
	}
	for _, name := range left {
		member, err := r.members.Store.Load(ctx, name)
		if err != nil {
			return s, err
		}
		for _, promoter := range list.Filter(member.Promoters, func(p state.Promoter) bool { return p.Pipeline == r.name }) {
			changes = append(changes, state.PromoterChange{Member: name, Key: promoter.Key, GiveUp: true})
		}
	}
	// A member is saved before its keys are claimed, and forgotten after they are given up, so a crash leaves no claim behind.
	if err := r.stored.Save(ctx); err != nil {
		return s, err
	}
	if err := r.stored.ChangePromoters(ctx, changes); err != nil {
		return s, err
	}
	for _, name := range left {
		delete(r.Enrolled, name)
	}
	return s, nil
}

// departed names the enrolled specs that no glob matches. One that a stage still lists stays, as its file may come back and need restoring.
func (r *roster) departed(matched []string) []string {
	gone := maps.Clone(r.Enrolled)
	for _, name := range matched {
		delete(gone, name)
	}
	for _, stage := range r.Stages {
		for _, m := range stage.Members {
			delete(gone, m.Spec)
		}
	}
	return slices.Sorted(maps.Keys(gone))
}

// enrol notes the members, and gives the claims that have to change in them.
func (r *roster) enrol(names []string, found map[string]candidate) (changes []state.PromoterChange) {
	for _, name := range names {
		r.enrolment(name)
		for _, key := range found[name].free {
			changes = append(changes, state.PromoterChange{Member: name, Key: key})
		}
		for _, key := range found[name].claimed {
			if !slices.Contains(r.file.Values, key) {
				changes = append(changes, state.PromoterChange{Member: name, Key: key, GiveUp: true})
			}
		}
	}
	return changes
}

// enrolment makes one for a member that has none.
func (b board) enrolment(name string) *state.Enrolment {
	if b.Enrolled == nil {
		b.Enrolled = map[string]*state.Enrolment{}
	}
	if b.Enrolled[name] == nil {
		b.Enrolled[name] = &state.Enrolment{}
	}
	return b.Enrolled[name]
}
