// Package judge says what a rollout's checks and alarms show: pass, fail or not known. It reads metrics and alarms,
// calls functions, and changes no state. The executor judges a bake with it, and a pipeline a soak.
//
// Not knowing is never passing and never failing: a read that fails, is partial or has too little data decides nothing.
package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Interval is the least time between two readings of a metric, or two calls of a function.
const Interval = time.Minute

// Run is one occasion on which a resource's checks are judged, such as one bake.
type Run struct {
	// Occasion is the same for as long as the run lasts, and differs from that of any other.
	Occasion string
	Place    resource.Place
	// Since is when the roll ended. No earlier data counts.
	Since  time.Time
	Checks []resource.Check
}

// id changes with the check's definition, so that no verdict outlasts an edit.
func (r Run) id(c resource.Check) string {
	parts, _ := json.Marshal([]any{r.Occasion, r.Place, r.Since.UnixNano(), c}) // A check's limits are finite.
	return uuid.NewSHA1(uuid.NameSpaceOID, parts).String()
}

// Results gives a result for each of the run's checks, in their order: the earlier one if it is of this run, or else one that is not known.
func (r Run) Results(earlier []status.Check) []status.Check {
	results := make([]status.Check, len(r.Checks))
	for i, c := range r.Checks {
		id := r.id(c)
		if at := slices.IndexFunc(earlier, func(result status.Check) bool { return result.ID == id }); at >= 0 {
			results[i] = earlier[at]
			continue
		}
		results[i] = status.Check{Name: c.Name, Verdict: status.NotKnown, ID: id, Function: c.Function, When: c.When, Limits: c.Limits}
		if c.Metric != nil {
			results[i].Metric = metricName(c)
			results[i].Message = "the first verdict needs whole minutes of data, and comes at " + FirstVerdict(r.Since).UTC().Format(time.RFC3339)
		}
	}
	return results
}

// NextLook is when the check is worth judging again. It is zero once its verdict is final.
func (r Run) NextLook(result status.Check) time.Time {
	switch {
	case result.Verdict == status.Fail, result.Verdict == status.Pass && result.Function != "":
		return time.Time{}
	case !result.At.IsZero():
		return result.At.Add(Interval)
	case result.Function != "":
		return time.Now()
	}
	return FirstVerdict(r.Since)
}

// Due reports whether the time of NextLook has come.
func (r Run) Due(result status.Check) bool {
	next := r.NextLook(result)
	return !next.IsZero() && !next.After(time.Now())
}

// Worst gives the verdict of all the results together and, unless that is a pass, a sentence on the first that has it.
func Worst(results []status.Check) (status.Verdict, string) {
	for _, verdict := range []status.Verdict{status.Fail, status.NotKnown} {
		if i := slices.IndexFunc(results, func(result status.Check) bool { return result.Verdict == verdict }); i >= 0 {
			return verdict, describe(results[i])
		}
	}
	return status.Pass, ""
}

func describe(result status.Check) string {
	if result.Verdict == status.Fail {
		return fmt.Sprintf("check %q failed: %s", result.Name, cmp.Or(result.Message, "its function gave no reason"))
	}
	return fmt.Sprintf("check %q is not known: %s", result.Name, cmp.Or(result.Message, "its function has not been called yet"))
}
