package ui

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestPagesShareOneReadAndKeepTheLastGoodOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads, hangs := 0, false
		f := feed{interval: 5 * time.Second, read: func(ctx context.Context) ([]estate.Entry, error) {
			if reads++; hangs {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return []estate.Entry{{Name: "a.yaml"}}, nil
		}}
		began := time.Now()
		f.current(t.Context())
		f.current(t.Context())
		time.Sleep(time.Hour)
		expect.Same(t, "reads for two pages, and then an hour with none", 1, reads)

		hangs = true
		for range 3 {
			if got := f.current(t.Context()); !errors.Is(got.lost, errSlow) || len(got.entries) != 1 || !got.at.Equal(began) {
				t.Errorf("while the source hangs: %+v", got)
			}
		}
		expect.Same(t, "the wait of all three", time.Hour+patience, time.Since(began))

		time.Sleep(readTimeout)
		synctest.Wait()
		hangs = false
		expect.NoError(t, f.current(t.Context()).lost)
		expect.Same(t, "reads", 3, reads)
	})
}

func TestHistoryIsReadAgainOnlyForANewEvent(t *testing.T) {
	reads, stored := 0, 120
	h := histories{read: func(_ context.Context, _ string, before, limit int) (events []status.Event, _ error) {
		reads++
		for n := stored; n > 0 && len(events) < limit; n-- {
			if before == 0 || n < before {
				events = append(events, status.Event{Sequence: n})
			}
		}
		return events, nil
	}}
	earlier := func(before, latest int) int { return h.view(t.Context(), historyKey{"a.yaml", before, latest}).Earlier }
	expect.Same(t, "where the pages start", []int{71, 71, 21, 0}, []int{earlier(0, 120), earlier(0, 120), earlier(71, 120), earlier(21, 120)})
	expect.Same(t, "reads", 3, reads)

	lagging := earlier(0, 121)
	stored++
	expect.Same(t, "before and after the history has caught up", []int{71, 72}, []int{lagging, earlier(0, 121)})
}

func TestWavesFollowTheLongestChain(t *testing.T) {
	after := func(keys ...string) status.Resource { return status.Resource{DependsOn: keys} }
	resources := map[string]status.Resource{"app": after(), "fleet": after("gone"), "group": after("app", "fleet"), "release": after("app", "group")}
	expect.Same(t, "waves", [][]string{{"app", "fleet"}, {"group"}, {"release"}}, wavesOf(resources))
	expect.Same(t, "edges into release", []string{"group"}, directNeeds("release", resources))
	expect.Same(t, "nodes of a cycle", 2, len(layOut(map[string]status.Resource{"a": after("b"), "b": after("a")}).Nodes))
}

func TestAPlotHoldsItsLimitsAndMarksWhatIsBeyondThem(t *testing.T) {
	check := status.Check{Limits: resource.Limits{Min: new(2.0), Max: new(8.0)}}
	for i, value := range []float64{0, 4, 6} {
		check.Series = append(check.Series, status.Measurement{To: time.Unix(int64(60*i), 0), Value: value})
	}
	plot := plotCheck(check)
	expect.Same(t, "line", "M0 100L50 60L100 40", plot.Line)
	expect.Same(t, "limits", []mark{{80, "min 2"}, {20, "max 8"}}, plot.Limits)
	expect.Same(t, "tones", []Tone{Bad, Busy}, []Tone{plot.Points[0].Tone, plot.Points[1].Tone})
	check.Series[2].From = time.Unix(90, 0)
	expect.Same(t, "a gap", "M0 100L50 60M100 40", plotCheck(check).Line)
	expect.Same(t, "a lone zero", "M50 100", plotCheck(status.Check{Series: check.Series[:1]}).Line)
}

func TestAFleetThatIsShortNeverLooksWhole(t *testing.T) {
	marks := pips(status.Health{State: status.Unknown, Healthy: 999, Desired: 1000})
	expect.Same(t, "the last two marks", []bool{true, false}, marks[mostPips-2:])
	expect.Same(t, "old counts", "health unknown", healthText(status.Health{State: status.Unknown, Healthy: 4, Desired: 4}))
}

func TestATimeInAMessageIsWrittenOutButNotOneInAName(t *testing.T) {
	expect.Same(t, "message", "api-2027-01-02T03:04:05Z.zip bakes until 2 Jan 2027 03:04:05 UTC: soon",
		prose("api-2027-01-02T03:04:05Z.zip bakes until 2027-01-02T03:04:05Z: soon"))
}

func TestALongListIsCutButCountedWhole(t *testing.T) {
	var all reading
	for i := range 1000 {
		all.entries = append(all.entries, estate.Entry{Name: fmt.Sprintf("%d.yaml", i)})
	}
	all.entries[999].Status.Phase = status.Failed
	cut, whole := survey(all, filter{}), survey(all, filter{All: true})
	expect.Same(t, "cut", []int{1000, 1, mostRows, 799}, []int{cut.Tiles[0].Count, len(cut.Problems), len(cut.Others), cut.Omitted})
	expect.Same(t, "whole", []int{999, 0}, []int{len(whole.Others), whole.Omitted})
}

func TestAReadyMemberSaysWhyItsOwnStatusDiffers(t *testing.T) {
	ready := status.Condition{Phase: status.Ready}
	stage := status.Stage{Members: []status.Member{{Spec: "a.yaml", Condition: ready}, {Spec: "b.yaml", Condition: ready}, {Spec: "unread.yaml", Condition: ready}}}
	view := viewPipeline(status.Pipeline{Stages: []status.Stage{stage}}, reading{entries: []estate.Entry{
		{Name: "a.yaml", Status: status.Status{Revision: 3, Condition: status.Condition{Phase: status.RolledBack}, InForce: &status.InForce{Revision: 2}}},
		{Name: "b.yaml", Status: status.Status{Revision: 2, Condition: ready}},
	}})
	var notes []string
	for _, member := range view.Stages[0].Shown {
		notes = append(notes, member.Note())
	}
	expect.Same(t, "notes", []string{"its own status is rolledBack, for revision 3: it runs revision 2", "", ""}, notes)
}
