package cloudwatch

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// This file has the metrics' data: the samples that were put and, for any other metric, what the sandbox makes up.

type sample struct {
	At    time.Time
	Value float64
}

const (
	// samplesByMinute is by a metric's name, its dimensions and the minute. sampled has the names in it.
	samplesByMinute core.Table[[]sample] = "sample"
	sampled         core.Table[bool]     = "sampled"
)

// PutSample takes each dimension as Name=Value.
func PutSample(tx *core.Tx, name string, dimensions []string, at time.Time, value float64) {
	key := sampleKey(name, dimensions, at)
	earlier, _ := samplesByMinute.Get(tx, key...)
	samplesByMinute.Put(tx, append(earlier, sample{at, value}), key...)
	sampled.Put(tx, true, name)
}

func sampleKey(name string, dimensions []string, at time.Time) []string {
	return []string{name, strings.Join(slices.Sorted(slices.Values(dimensions)), "\n"), strconv.FormatInt(at.Unix()/60, 10)}
}

// valueAt gives the query's statistic for one minute. As in CloudWatch, only the very same dimensions find a metric.
func (q seriesQuery) valueAt(tx *core.Tx, minute time.Time, all []seriesQuery) (value float64, hasData bool) {
	if !sampled.Has(tx, q.name) {
		return q.madeUp(all), !q.mentions("silent")
	}
	samples, _ := samplesByMinute.Get(tx, sampleKey(q.name, q.dimensions, minute)...)
	var values []float64
	for _, s := range samples {
		if !s.At.After(tx.Now) {
			values = append(values, s.Value)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	return statistic(q.stat, values), true
}

func statistic(stat string, values []float64) float64 {
	slices.Sort(values)
	sum, count := 0.0, float64(len(values))
	for _, value := range values {
		sum += value
	}
	switch stat {
	case "Sum":
		return sum
	case "SampleCount":
		return count
	case "Average":
		return sum / count
	case "Minimum":
		return values[0]
	case "Maximum":
		return values[len(values)-1]
	}
	percent, _ := strconv.ParseFloat(strings.TrimPrefix(stat, "p"), 64) // The request has been checked.
	return values[max(int(math.Ceil(percent/100*count))-1, 0)]
}

func (q seriesQuery) mentions(word string) bool {
	return strings.Contains(q.name, word) || slices.ContainsFunc(q.dimensions, func(d string) bool { return strings.Contains(d, word) })
}

// madeUp is each minute's value of a metric that has no samples. It lies beyond the caller's limits if the metric
// mentions "failing", and within them otherwise. The query's label gives them, as in "min=0 max=0.01 per=other".
func (q seriesQuery) madeUp(all []seriesQuery) float64 {
	scale, failing := 1.0, q.mentions("failing")
	if i := slices.IndexFunc(all, func(other seriesQuery) bool { return other.id == q.labelled("per") }); i >= 0 {
		scale, failing = all[i].madeUp(nil), failing || all[i].mentions("failing")
	}
	low, hasLow := q.labelledNumber("min")
	high, hasHigh := q.labelledNumber("max")
	switch {
	case failing && hasHigh:
		return scale * (high + margin(high))
	case failing && hasLow:
		return scale * (low - margin(low))
	case hasLow && hasHigh:
		return scale * (low + high) / 2
	case hasHigh:
		return scale * (high - math.Abs(high)/2)
	case hasLow:
		return scale * (low + math.Abs(low)/200)
	}
	const busy = 1000
	wanted, _ := q.labelledNumber("minSamples")
	return max(busy, wanted)
}

func margin(limit float64) float64 {
	if limit == 0 {
		return 1
	}
	return math.Abs(limit) / 2
}

func (q seriesQuery) labelled(key string) string {
	for word := range strings.FieldsSeq(q.label) {
		if value, found := strings.CutPrefix(word, key+"="); found {
			return value
		}
	}
	return ""
}

func (q seriesQuery) labelledNumber(key string) (float64, bool) {
	number, err := strconv.ParseFloat(q.labelled(key), 64)
	return number, err == nil
}
