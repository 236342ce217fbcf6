package estate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

// Severity says how soon a problem needs a person.
type Severity string

const (
	// Failure is something that has gone wrong.
	Failure Severity = "failure"
	// Attention is something that waits, or is not as the spec says.
	Attention Severity = "attention"
)

// Problem is one reason to look at a spec.
type Problem struct {
	Severity Severity `json:"severity"`
	// Text is a word or two, such as "drift". It holds none of a user's text.
	Text string `json:"text"`
	// Resource is the key that it is about, or empty for the spec as a whole.
	Resource string `json:"resource,omitempty"`
	Cause    string `json:"cause,omitempty"`
}

// Problems are those of the entry's status, or that it cannot be read.
func (e Entry) Problems() []Problem {
	if e.Err != nil {
		return []Problem{{Severity: Failure, Text: "unreadable", Cause: e.Err.Error()}}
	}
	return Problems(e.Status)
}

// Problems lists what is wrong with a spec or a pipeline, failures first. Work that is on its way is no problem.
func Problems(s status.Status) []Problem {
	found := ofCondition(s.Condition, afterRollback(s))
	if s.InForce != nil && s.InForce.Revision != s.AboutFile().Revision {
		found = append(found, ofCondition(s.InForce.Condition, fmt.Sprintf("revision %d, which is in force: ", s.InForce.Revision))...)
	}
	for _, release := range s.OlderOpenReleases() {
		found = append(found, ofCondition(release.Condition, fmt.Sprintf("release %d: ", release.Number))...)
	}
	if held := s.HeldCommand; held != nil {
		found = append(found, Problem{Severity: Attention, Text: "command held", Cause: held.Action + ": " + held.Message})
	}
	if s.Paused != nil && s.Reason != status.Paused {
		until := "resume"
		if !s.Paused.Until.IsZero() {
			until = s.Paused.Until.UTC().Format(time.RFC3339)
		}
		found = append(found, Problem{Severity: Attention, Text: "paused", Cause: "revisions, schedules and triggers wait until " + until})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		found = append(found, ofResource(key, s.Resources[key], s.Phase == status.Ready)...)
	}
	for _, warning := range s.Warnings {
		found = append(found, Problem{Severity: Attention, Text: "warning", Cause: warning})
	}
	slices.SortStableFunc(found, func(a, b Problem) int { return ranks[a.Severity] - ranks[b.Severity] })
	return found
}

// afterRollback says what a reader asks first about a pipeline's rollback. It leads the cause, whose end may be cut.
func afterRollback(s status.Status) string {
	var keeping []string
	for _, stage := range s.Stages {
		if stage.Release == s.Revision {
			keeping = append(keeping, stage.Name)
		}
	}
	switch {
	case s.Phase != status.RolledBack:
		return ""
	case s.LedBy != "":
		return "under " + s.LedBy + ": "
	case s.File == nil:
		return ""
	case len(keeping) == 0:
		return "undone everywhere: "
	}
	return "still in " + strings.Join(keeping, ", ") + ": "
}

var failures = map[status.Phase]string{
	status.Invalid: "invalid", status.Failed: "failed", status.RollingBack: "rolling back", status.RolledBack: "rolled back", status.Cancelled: "cancelled",
}

func ofCondition(c status.Condition, subject string) []Problem {
	switch {
	case failures[c.Phase] != "":
		return []Problem{{Severity: Failure, Text: failures[c.Phase], Cause: subject + c.Message}}
	case c.Phase == status.Waiting:
		return []Problem{{Severity: Attention, Text: "waiting (" + string(c.Reason) + ")", Cause: subject + c.Message}}
	}
	return nil
}

// ofResource takes whether the spec is ready. If it is not, its own message covers a resource's failure or wait.
func ofResource(key string, r status.Resource, ready bool) (found []Problem) {
	if ready {
		found = ofCondition(r.Condition, "")
	}
	if h := r.Health; h != nil {
		counts := strings.TrimSuffix(fmt.Sprintf("%d of %d healthy: %s", h.Healthy, h.Desired, h.Cause), ": ")
		switch {
		case h.State == status.Degraded:
			found = append(found, Problem{Severity: Failure, Text: "degraded", Cause: counts})
		case h.State == status.Unknown && h.Healthy >= h.Desired && h.Cause != "": // It is not short, so it cannot be seen.
			found = append(found, Problem{Severity: Attention, Text: "health unknown", Cause: h.Cause})
		}
	}
	if len(r.Drift) > 0 {
		var differences []string
		for _, d := range r.Drift {
			differences = append(differences, fmt.Sprintf("%s is %s, and the spec says %s", d.Name, cmp.Or(d.Old, "not set"), cmp.Or(d.New, "nothing")))
		}
		found = append(found, Problem{Severity: Attention, Text: "drift", Cause: strings.Join(differences, "; ")})
	}
	for i := range found {
		found[i].Resource = key
	}
	return found
}

var ranks = map[Severity]int{Failure: 0, Attention: 1}

// ProblemsFirst sorts entries: failures, what needs attention, what is on its way, the rest, and last what is deleted. Each group goes by name.
func ProblemsFirst(entries []Entry) {
	rank := make(map[string]int, len(entries))
	for _, e := range entries {
		switch problems := e.Problems(); {
		case len(problems) > 0:
			rank[e.Name] = ranks[problems[0].Severity]
		case e.Status.Phase == status.Applying:
			rank[e.Name] = len(ranks)
		case e.Status.Phase == status.Deleted:
			rank[e.Name] = len(ranks) + 2
		default:
			rank[e.Name] = len(ranks) + 1
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(rank[a.Name]-rank[b.Name], strings.Compare(a.Name, b.Name)) })
}
