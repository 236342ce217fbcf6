package judge_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/judge"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// fakeAWS has one metric, one function and any alarms.
type fakeAWS struct {
	data             resource.Measurement
	alarms           resource.AlarmStates
	answer           resource.Answer
	err, alarmsErr   error
	reads, questions int
}

func (f *fakeAWS) Measure(_ context.Context, _ string, checks []resource.Check, from, to time.Time) ([]resource.Measurement, error) {
	f.reads++
	within := func(points map[time.Time]float64) map[time.Time]float64 {
		points = maps.Clone(points)
		maps.DeleteFunc(points, func(at time.Time, _ float64) bool { return at.Before(from) || !at.Before(to) })
		return points
	}
	measured := make([]resource.Measurement, len(checks))
	for i := range measured {
		measured[i] = resource.Measurement{Values: within(f.data.Values), Samples: within(f.data.Samples), Err: f.data.Err}
	}
	return measured, f.err
}

func (f *fakeAWS) Ask(context.Context, string, string, resource.Question) (resource.Answer, error) {
	f.questions++
	return f.answer, f.err
}

func (f *fakeAWS) States(context.Context, string, []string) (resource.AlarmStates, error) {
	return f.alarms, f.alarmsErr
}

// bake is one check, on a roll that ended half a minute before minute 0.
type bake struct {
	*testing.T
	aws     *fakeAWS
	run     judge.Run
	results []status.Check
}

var minute0 = time.Date(2000, 1, 1, 0, 1, 0, 0, time.UTC)

func minute(n int) time.Time { return minute0.Add(time.Duration(n) * time.Minute) }

func inBake(t *testing.T, check resource.Check, test func(*bake)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(30 * time.Second)
		aws := &fakeAWS{data: resource.Measurement{Values: map[time.Time]float64{}, Samples: map[time.Time]float64{}}}
		test(&bake{T: t, aws: aws, run: judge.Run{Occasion: "fleet", Since: time.Now(), Checks: []resource.Check{check}}})
	})
}

func (b *bake) clientWith(budget time.Duration) *cloud.Client {
	services := memory.New()
	return cloud.NewClient(cloud.Options{
		Alarms: b.aws, Checks: resource.Checks{Metrics: b.aws, Functions: b.aws}, Store: state.New(services.Store, services.Blobs),
		Limiters: &cloud.Limiters{}, Budget: timing.NewBudget(time.Now().Add(budget)),
	})
}

// point is one minute's data. A value of 0 is left out, as a load balancer leaves it out.
type point struct{ value, samples float64 }

func (b *bake) put(first int, points ...point) {
	for i, p := range points {
		if p.value != 0 {
			b.aws.data.Values[minute(first+i)] = p.value
		}
		if p.samples != 0 {
			b.aws.data.Samples[minute(first+i)] = p.samples
		}
	}
}

func (b *bake) lookAt(n int) status.Check {
	b.Helper()
	time.Sleep(time.Until(minute(n)))
	b.results = b.run.Results(b.results)
	client := b.clientWith(time.Minute)
	expect.NoError(b, b.run.Measure(b.Context(), client, b.results))
	expect.NoError(b, b.run.Ask(b.Context(), client, b.results, resource.Question{}, strings.ToUpper))
	return b.results[0]
}

func (b *bake) expectAt(n int, verdict status.Verdict, holding string) status.Check {
	b.Helper()
	got := b.lookAt(n)
	if got.Verdict != verdict || !strings.Contains(got.Message, holding) {
		b.Fatalf("at minute %d: got %s (%s), want %s with %q", n, got.Verdict, got.Message, verdict, holding)
	}
	return got
}

var ratio = resource.Check{
	Name: "errors", Metric: &resource.Metric{Name: "Errors", Stat: resource.Sum}, Per: &resource.Metric{Name: "Requests", Stat: resource.Sum},
	Limits: resource.Limits{Max: new(0.01)}, MinSamples: 100,
}

func gauge(stat string, limits resource.Limits) resource.Check {
	return resource.Check{Name: "cpu", Metric: &resource.Metric{Name: "CPU", Stat: stat}, Limits: limits, MinSamples: 1}
}

func TestTheFirstVerdictIsOfFiveWholeSettledMinutesAfterTheRoll(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		bad, good := point{100, 100}, point{0, 100}
		b.put(-1, bad, good, good, good, good, good, bad, bad)
		expect.Same(b, "stuck", false, judge.Stuck(b.expectAt(6, status.NotKnown, "comes at 2000-01-01T00:08:00Z")))
		expect.Same(b, "reads before that", 0, b.aws.reads)
		want := []status.Measurement{{From: minute(0), To: minute(5), Samples: 500}}
		expect.Same(b, "series", want, b.expectAt(7, status.Pass, "").Series)
		b.expectAt(8, status.Fail, "is 0.2, above the max of 0.01")
	})
}

func TestARatioDividesTotals(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		b.put(0, point{1, 1}, point{0, 199}) // The average of the minutes' ratios is 0.5.
		b.expectAt(7, status.Pass, "is 0.005 over 200 samples")
	})
}

func TestEachStatisticIsCombinedInItsOwnWay(t *testing.T) {
	for stat, want := range map[string]float64{"Average": 17.5, "p99": 17.5, "Minimum": 10, "Maximum": 20, "Sum": 15, "SampleCount": 15} {
		inBake(t, gauge(stat, resource.Limits{Max: new(100.0)}), func(b *bake) {
			b.put(0, point{10, 1}, point{}, point{20, 3}, point{0, 50})
			expect.Same(b, stat, want, b.expectAt(7, status.Pass, "over 4 samples").Series[0].Value)
		})
	}
}

func TestAValueAtALimitPasses(t *testing.T) {
	for value, want := range map[float64]status.Verdict{9.99: status.Fail, 10: status.Pass, 20: status.Pass, 20.01: status.Fail} {
		inBake(t, gauge(resource.Average, resource.Limits{Min: new(10.0), Max: new(20.0)}), func(b *bake) {
			b.put(0, point{value, 1})
			b.expectAt(7, want, "")
		})
	}
}

func TestAWindowGrowsUntilItHasEnoughSamplesAndShrinksWhenTrafficComes(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		for n := range 20 {
			b.put(n, point{0, 10})
		}
		expect.Same(b, "stuck", true, judge.Stuck(b.expectAt(11, status.NotKnown, "Requests has had 90 of the 100 samples")))
		b.expectAt(12, status.Pass, "in the 10 minutes")
		b.put(20, point{0, 100})
		b.expectAt(23, status.Pass, "in the 5 minutes")
	})
}

func TestAPassLapsesOnceItsMetricHasGoneSilent(t *testing.T) {
	inBake(t, gauge(resource.Minimum, resource.Limits{Min: new(1.0)}), func(b *bake) {
		b.put(0, point{1, 1})
		b.expectAt(18, status.Pass, "")
		b.expectAt(19, status.NotKnown, "CPU has had no more data since 2000-01-01T00:02:00Z")
		b.put(60, point{1, 1})
		b.expectAt(63, status.Pass, "")
	})
}

func TestAnIncompleteReadTakesAPassAwayAndFailsNothing(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		b.put(0, point{0, 100})
		b.expectAt(7, status.Pass, "")
		b.put(6, point{100, 100})
		b.aws.data.Err = errors.New("PartialData")
		b.expectAt(9, status.NotKnown, "PartialData")
		b.aws.data.Err, b.aws.err = nil, resource.Refuse(errors.New("AccessDenied"))
		b.expectAt(10, status.NotKnown, "AccessDenied")
		b.aws.err = nil
		b.put(7, point{0, 1e6})
		b.expectAt(40, status.Fail, "to 2000-01-01T00:08:00Z") // The bad spell is long over, and nobody saw it.
	})
}

func TestTheVerdictDoesNotDependOnHowOftenItIsRead(t *testing.T) {
	seen := map[status.Verdict]int{}
	for seed := range uint64(60) {
		var ends []status.Check
		for _, every := range []int{1, 7, 42} {
			inBake(t, ratio, func(b *bake) {
				random := rand.New(rand.NewPCG(seed, 0))
				busiest := 1 << random.IntN(8)
				for n := range 40 {
					b.put(n, point{float64(random.IntN(6) / 5), float64(random.IntN(busiest))})
				}
				for n := every; n <= 42; n += every {
					b.lookAt(n)
				}
				ends = append(ends, status.Check{Verdict: b.results[0].Verdict, Series: b.results[0].Series})
			})
		}
		expect.Equivalent(t, "the ends", []status.Check{ends[0], ends[0], ends[0]}, ends)
		seen[ends[0].Verdict]++
	}
	expect.Same(t, "the verdicts that the seeds reach", 3, len(seen))
}

func TestAMetricIsReadOnceAMinuteAndItsSeriesIsBounded(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		for n := range 60 {
			b.put(n, point{0, 100})
			b.lookAt(n)
			b.lookAt(n)
		}
		expect.Same(b, "reads, measurements", []int{53, status.MaxSeries}, []int{b.aws.reads, len(b.results[0].Series)})
	})
}

func TestNoVerdictOutlastsAnEditOrItsRun(t *testing.T) {
	inBake(t, ratio, func(b *bake) {
		b.put(0, point{0, 100})
		b.expectAt(7, status.Pass, "")
		stricter := ratio
		stricter.Max = new(0.001)
		for what, other := range map[string]judge.Run{
			"another limit":    {Occasion: b.run.Occasion, Since: b.run.Since, Checks: []resource.Check{stricter}},
			"another roll":     {Occasion: b.run.Occasion, Since: time.Now(), Checks: b.run.Checks},
			"another resource": {Occasion: "other", Since: b.run.Since, Checks: b.run.Checks},
		} {
			expect.Same(b, what, status.NotKnown, other.Results(b.results)[0].Verdict)
		}
		b.run.Since = b.run.Since.In(time.FixedZone("", 3600))
		expect.Same(b, "the same run, as the store may give it", status.Pass, b.run.Results(b.results)[0].Verdict)
	})
}

func TestACheckWithoutADimensionIsNotRead(t *testing.T) {
	unresolved := ratio
	unresolved.Unresolved = "${targets.name} has no value"
	inBake(t, unresolved, func(b *bake) {
		b.expectAt(7, status.NotKnown, "has no value")
		expect.Same(b, "reads", 0, b.aws.reads)
	})
}

func TestAFunctionIsAskedUntilItDecidesAndThenNoMore(t *testing.T) {
	inBake(t, resource.Check{Name: "smoke", Function: "smoke", When: resource.AfterRoll}, func(b *bake) {
		b.aws.answer = resource.Answer{Verdict: resource.AnswerAgain, Message: "soon"}
		b.expectAt(0, status.NotKnown, "still at work: SOON")
		expect.Same(b, "stuck after 14 and 15 minutes", []bool{false, true}, []bool{judge.Stuck(b.lookAt(14)), judge.Stuck(b.lookAt(15))})
		b.aws.answer = resource.Answer{Verdict: resource.AnswerPass, Message: strings.Repeat("é", 9000)}
		expect.Same(b, "the message is short", true, len(b.expectAt(16, status.Pass, "").Message) < 520)
		b.aws.answer.Verdict = resource.AnswerFail
		b.expectAt(30, status.Pass, "")
		expect.Same(b, "questions", 4, b.aws.questions)
	})
}

func TestWorstPutsAFailureBeforeDoubt(t *testing.T) {
	results := []status.Check{{Name: "a", Verdict: status.Pass}, {Name: "b", Verdict: status.NotKnown, Message: "no data"}, {Name: "c", Verdict: status.Fail}}
	for n, want := range []string{"pass ", "pass ", `unknown check "b" is not known: no data`, `fail check "c" failed: its function gave no reason`} {
		verdict, why := judge.Worst(results[:n])
		expect.Same(t, "the worst", want, string(verdict)+" "+why)
	}
}
