package judge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// settling is how old a minute has to be: CloudWatch's latest ones are often too low.
	settling = 2 * time.Minute
	// A window is the minutes that one measurement is made from.
	shortestWindow = 5 * time.Minute
	longestWindow  = 24 * time.Hour
	// longestSilence is how long a pass stands without a new sample. A build that has died sends none.
	longestSilence = 15 * time.Minute
	// maxMessageBytes bounds what a function or a service adds to a result.
	maxMessageBytes = 500
)

// firstMinute is the start of the first whole minute from since on.
func firstMinute(since time.Time) time.Time {
	return since.Add(time.Minute - 1).Truncate(time.Minute).UTC()
}

// FirstVerdict is the earliest time at which a metric can be judged.
func FirstVerdict(since time.Time) time.Time {
	return firstMinute(since).Add(shortestWindow + settling)
}

// Measure reads, in one call, the metrics of those results that are due, and updates them. The results are what Results gave.
// It gives an error only for a call that was held back, and so has told nothing.
func (r Run) Measure(ctx context.Context, client *cloud.Client, results []status.Check) error {
	now := time.Now()
	to := now.Add(-settling).Truncate(time.Minute).UTC()
	from := to.Add(-shortestWindow)
	var checks []resource.Check
	var due []*status.Check
	for i, c := range r.Checks {
		switch result := &results[i]; {
		case c.Metric == nil || !r.Due(*result):
		case c.Unresolved != "":
			result.At, result.Verdict, result.Message = now, status.NotKnown, c.Unresolved
		default:
			checks, due = append(checks, c), append(due, result)
			from = timing.Earlier(from, r.startFor(*result, to))
		}
	}
	if len(due) == 0 {
		return nil
	}
	measured, err := client.Measure(ctx, r.Place, checks, from, to)
	if _, held := cloud.HeldBack(err); held {
		return err
	}
	for i, result := range due {
		unread := err
		if unread == nil {
			unread = measured[i].Err
		}
		if result.At = now; unread != nil {
			result.Verdict, result.Message = status.NotKnown, "its metrics cannot be read: "+text.Shorten(unread.Error(), maxMessageBytes)
			continue
		}
		minutes{checks[i], measured[i], r.startFor(*result, to), to}.judge(result)
	}
	return nil
}

// startFor is the oldest minute that a check still needs. A window never starts before the one that came before it.
func (r Run) startFor(result status.Check, to time.Time) time.Time {
	start := firstMinute(r.Since)
	if len(result.Series) > 0 {
		start = result.Series[len(result.Series)-1].From.UTC()
	}
	return timing.Later(start, to.Add(-longestWindow))
}

// minutes are a check's data for [from, to).
type minutes struct {
	check    resource.Check
	data     resource.Measurement
	from, to time.Time
}

// judge measures at the end of every minute since the last measurement, and stops at the first that fails.
// So a bad spell counts even if nobody was reading at the time.
func (m minutes) judge(result *status.Check) {
	result.Verdict, result.Message = status.NotKnown, m.shortage()
	if m.samples() < float64(m.check.MinSamples) {
		return
	}
	end := m.from.Add(shortestWindow)
	series := slices.Clone(result.Series)
	if len(series) > 0 {
		end = timing.Later(end, series[len(series)-1].To.UTC().Add(time.Minute))
	}
	if end.After(m.to) { // The latest minute is measured again.
		end, series = m.to, list.Filter(series, func(earlier status.Measurement) bool { return earlier.To.Before(m.to) })
	}
	for ; !end.After(m.to) && result.Verdict != status.Fail; end = end.Add(time.Minute) {
		if measurement, enough := m.endingAt(end); enough {
			series = append(series, measurement)
			result.Verdict, result.Message = m.compare(measurement)
		}
	}
	result.Series = list.Last(series, status.MaxSeries)
	if since := m.silentSince(); result.Verdict == status.Pass && m.to.Sub(since) > longestSilence {
		result.Verdict, result.Message = status.NotKnown, fmt.Sprintf("%s has had no more data since %s", m.counted(), wording.Time(since))
	}
}

// silentSince is the end of the last minute that has samples.
func (m minutes) silentSince() time.Time {
	end := m.to
	for end.After(m.from) && m.samplesAt(end.Add(-time.Minute)) == 0 {
		end = end.Add(-time.Minute)
	}
	return end
}

// counted names the metric that samples are of.
func (m minutes) counted() string { return cmp.Or(m.check.Per, m.check.Metric).Name }

// endingAt measures over the fewest minutes before end, five or more, that hold enough samples.
func (m minutes) endingAt(end time.Time) (_ status.Measurement, enough bool) {
	window := status.Measurement{From: end, To: end}
	for window.Samples < float64(m.check.MinSamples) || end.Sub(window.From) < shortestWindow {
		if window.From = window.From.Add(-time.Minute); window.From.Before(m.from) {
			return window, false
		}
		window.Samples += m.samplesAt(window.From)
	}
	window.Value = m.valueOver(window)
	return window, !math.IsNaN(window.Value) && !math.IsInf(window.Value, 0)
}

// samplesAt counts a minute without a value only in a ratio: a load balancer reports no errors by leaving them out.
func (m minutes) samplesAt(minute time.Time) float64 {
	if _, hasValue := m.data.Values[minute]; !hasValue && m.check.Per == nil {
		return 0
	}
	return m.data.Samples[minute]
}

func (m minutes) valueOver(window status.Measurement) float64 {
	var values []float64
	var total, weighted float64
	for minute := window.From; minute.Before(window.To); minute = minute.Add(time.Minute) {
		if value, hasValue := m.data.Values[minute]; hasValue {
			values, total, weighted = append(values, value), total+value, weighted+value*m.data.Samples[minute]
		}
	}
	switch stat := m.check.Metric.Stat; {
	case m.check.Per != nil: // Totals are divided. An average of ratios would let a quiet minute count as much as a busy one.
		return total / window.Samples
	case stat == resource.Sum, stat == resource.SampleCount: // Per minute, since windows differ in length.
		return total / float64(len(values))
	case stat == resource.Minimum:
		return slices.Min(values)
	case stat == resource.Maximum:
		return slices.Max(values)
	}
	return weighted / window.Samples
}

func (m minutes) compare(window status.Measurement) (status.Verdict, string) {
	over := fmt.Sprintf("over %s samples in the %d minutes to %s", count(window.Samples), window.To.Sub(window.From)/time.Minute, wording.Time(window.To))
	if len(m.data.Values) == 0 { // It is a ratio, and only a person can tell a wrong name from no errors.
		over += fmt.Sprintf(" (%s has no data, which counts as 0)", m.check.Metric.Name)
	}
	switch limits := m.check.Limits; {
	case limits.Max != nil && window.Value > *limits.Max:
		return status.Fail, fmt.Sprintf("%s is %.6g, above the max of %g, %s", metricName(m.check), window.Value, *limits.Max, over)
	case limits.Min != nil && window.Value < *limits.Min:
		return status.Fail, fmt.Sprintf("%s is %.6g, below the min of %g, %s", metricName(m.check), window.Value, *limits.Min, over)
	}
	return status.Pass, fmt.Sprintf("%s is %.6g %s", metricName(m.check), window.Value, over)
}

func (m minutes) samples() (samples float64) {
	for minute := m.from; minute.Before(m.to); minute = minute.Add(time.Minute) {
		samples += m.samplesAt(minute)
	}
	return samples
}

// shortage says why there is no measurement.
func (m minutes) shortage() string {
	samples, counted := m.samples(), m.counted()
	if samples == 0 {
		return fmt.Sprintf("%s has had no data since %s: there is no traffic, or its name or a dimension is wrong", counted, wording.Time(m.from))
	}
	return fmt.Sprintf("%s has had %s of the %d samples that a verdict needs since %s", counted, count(samples), m.check.MinSamples, wording.Time(m.from))
}

func count(samples float64) string { return strconv.FormatFloat(math.Floor(samples), 'f', 0, 64) }

func metricName(c resource.Check) string {
	switch stat := c.Metric.Stat; {
	case c.Per != nil:
		return c.Metric.Name + " per " + c.Per.Name
	case stat == resource.Sum, stat == resource.SampleCount:
		return stat + " of " + c.Metric.Name + " per minute"
	}
	return c.Metric.Stat + " of " + c.Metric.Name
}
