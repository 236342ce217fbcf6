package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Findings are what Spec gives.
type Findings = state.Findings

// tally gathers the Findings of one reading.
type tally struct{ Findings }

// Spec judges a spec whose rolls had ended by since. It goes by the spec's records, and calls no function.
// earlier is what it gave last. That stands until Interval has passed, and for good if it is a failure.
func Spec(ctx context.Context, client *cloud.Client, stored *state.Spec, since time.Time, earlier Findings) Findings {
	if !earlier.Since.Equal(since) {
		earlier = Findings{}
	}
	if earlier.Verdict == status.Fail || time.Since(earlier.ReadAt) < Interval {
		return earlier
	}
	found := tally{Findings{
		Verdict: status.Pass, Since: since, Checks: map[string][]status.Check{}, NoData: earlier.NoData, AlarmsRead: earlier.AlarmsRead,
	}}
	var noData []string
	alarmsRead := true
	for _, r := range stored.Records() {
		if r.Obsolete || r.ID == "" {
			continue
		}
		states, err := client.AlarmStates(ctx, r.Place, r.Alarms)
		found.addAlarms(r.Key, states, err)
		noData, alarmsRead = append(noData, states.NoData...), alarmsRead && err == nil
		found.measure(ctx, client, r, earlier.Checks[r.Key])
	}
	if alarmsRead {
		found.NoData, found.AlarmsRead = StillSilent(earlier.NoData, noData, !earlier.AlarmsRead), true
	}
	found.ReadAt = time.Now() // After the readings, so that each is due again by the next.
	return found.Findings
}

func (f *tally) addAlarms(key string, states resource.AlarmStates, err error) {
	switch {
	case len(states.Firing) > 0:
		f.add(key, status.Fail, FiringNote(states.Firing), false)
	case err != nil && resource.Classify(err).Class == resource.Refused && !errors.Is(err, scope.ErrOutside):
		f.add(key, status.Fail, err.Error(), false)
	case err != nil:
		f.add(key, status.NotKnown, "its alarms cannot be read: "+err.Error(), false)
	}
}

func (f *tally) measure(ctx context.Context, client *cloud.Client, r *state.Record, earlier []status.Check) {
	run := Run{Occasion: r.Key, Place: r.Place, Since: f.Since}
	if run.Checks = list.Filter(r.Checks.Declared, func(c resource.Check) bool { return c.Metric != nil }); len(run.Checks) == 0 {
		return
	}
	results := run.Results(earlier)
	if err := run.Measure(ctx, client, results); err != nil { // An old pass must not stand for the minutes since.
		f.add(r.Key, status.NotKnown, "its metrics have yet to be read: "+err.Error(), true)
	}
	verdict, message := Worst(results)
	f.add(r.Key, verdict, message, !slices.ContainsFunc(results, Stuck))
	for i := range results { // A pipeline keeps these for hundreds of members, and the next reading needs only the last.
		results[i].Series = list.Last(results[i].Series, 1)
	}
	f.Checks[r.Key] = results
}

// add keeps the worst news.
func (f *tally) add(key string, verdict status.Verdict, message string, early bool) {
	worse := verdict == status.Fail && f.Verdict != status.Fail ||
		verdict == status.NotKnown && (f.Verdict == status.Pass || f.Early && !early)
	if worse {
		f.Verdict, f.Message, f.Early = verdict, wording.Fit(key+": "+message), early && verdict == status.NotKnown
	}
}

// FiringNote says that alarms are in the way.
func FiringNote(firing []string) string {
	return fmt.Sprintf("alarm %q is firing", list.Distinct(firing))
}

// StillSilent gives the alarms that have no data now, and have had none at any earlier reading.
func StillSilent(earlier, now []string, firstReading bool) []string {
	return list.Filter(list.Distinct(now), func(name string) bool { return firstReading || slices.Contains(earlier, name) })
}
