package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/status"
)

// summary is what every view says of a spec, whatever else it shows.
type summary struct {
	estate.Entry
	Tone     Tone
	problems []estate.Problem
}

// flag is a problem in a word or two.
type flag struct {
	Tone Tone
	Text string
}

var severityTones = map[estate.Severity]Tone{estate.Failure: Bad, estate.Attention: Warn}

func summarize(entry estate.Entry) summary {
	s := summary{Entry: entry, Tone: toneOf(entry.Status.Phase), problems: entry.Problems()}
	if s.NeedsAttention() {
		s.Tone = severityTones[s.problems[0].Severity]
	}
	return s
}

func (s summary) NeedsAttention() bool { return len(s.problems) > 0 }

func (s summary) moving() bool {
	return s.Status.Phase == status.Applying || s.Status.Phase == status.RollingBack
}

// Flags are the problems that the phase does not already tell.
func (s summary) Flags() (flags []flag) {
	var told []estate.Problem
	if s.Err == nil {
		told = estate.Problems(status.Status{Condition: s.Status.Condition})
	}
	for _, problem := range s.problems {
		next := flag{severityTones[problem.Severity], problem.Text}
		if !slices.Contains(flags, next) && !slices.ContainsFunc(told, func(p estate.Problem) bool { return p.Text == problem.Text }) {
			flags = append(flags, next)
		}
	}
	return flags
}

// Causes has a sentence for each problem, the worst first.
func (s summary) Causes() (causes []string) {
	for _, problem := range s.problems {
		cause := cmp.Or(problem.Cause, problem.Text)
		if problem.Resource != "" {
			cause = problem.Resource + ": " + cause
		}
		causes = append(causes, cause)
	}
	return causes
}

func (s summary) Steps() []status.Advice { return s.Status.Advice() }

func (s summary) Running() string { return estate.Running(s.Status) }

func (s summary) Health() *status.Health { return estate.Health(s.Status) }

// Roll is the first roll that has started, or is baking. It is nil if there is none.
func (s summary) Roll() *status.Roll {
	for _, key := range slices.Sorted(maps.Keys(s.Status.Resources)) {
		if r := s.Status.Resources[key]; r.Roll != nil && r.Phase != status.Failed && (r.Roll.ID != "" || !r.Roll.BakeUntil.IsZero()) {
			return r.Roll
		}
	}
	return nil
}

// searchText is all that a search looks in.
func (s summary) searchText() string {
	words := append([]string{s.Name, string(s.Status.Phase), s.Status.Message, s.Running()}, s.Causes()...)
	for _, problem := range s.problems {
		words = append(words, problem.Text)
	}
	for key, r := range s.Status.Resources {
		words = append(words, key, r.Type, r.ID, r.Name)
	}
	return strings.Join(words, "\n")
}
