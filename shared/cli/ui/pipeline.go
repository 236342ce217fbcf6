package ui

import (
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/status"
)

// mostMembers is how many members a stage names, and mostPlots how many checks a pipeline plots. Those in trouble come first.
const mostMembers, mostPlots = 12, 24

// pipelineView is a pipeline's releases against its stages.
type pipelineView struct {
	Stages []stageView
	// Releases are newest first.
	Releases []releaseRow
	Checks   []checkView
}

type stageView struct {
	status.Stage
	Values map[string]string
	Soak   time.Duration
	// Waiting are the releases that wait to enter it.
	Waiting []status.PipelineRelease
	Shown   []memberView
	More    int
}

type memberView struct {
	status.Member
	// Own is from the member's own status. It is nil if that cannot be read.
	Own *summary
}

// Note says why the member's own status has another phase.
func (m memberView) Note() string {
	if m.Own == nil {
		return ""
	}
	return estate.MemberNote(m.Member, m.Own.Status)
}

type releaseRow struct {
	status.PipelineRelease
	Cells []releaseCell
}

// releaseCell is where a release stands in one stage. With neither a phase nor Past, it has not come that far.
type releaseCell struct {
	status.Condition
	// Live is set if the stage has the release, or is taking it, and Past if the release got further and is not there now.
	Live, Past bool
	SoakUntil  time.Time
}

type checkView struct {
	status.Check
	// Of says whose check it is.
	Of   string
	Plot *chart
}

func viewPipeline(p status.Pipeline, all reading) pipelineView {
	var view pipelineView
	for _, stage := range p.Stages {
		shown := stageView{Stage: stage, Soak: time.Duration(stage.SoakSeconds) * time.Second, More: max(len(stage.Members)-mostMembers, 0)}
		if release := p.Release(stage.Release); release != nil {
			shown.Values = release.Values
		}
		for _, release := range p.Releases {
			if release.Stage == stage.Name && release.Number != stage.Release && release.Phase == status.Waiting {
				shown.Waiting = append(shown.Waiting, release)
			}
		}
		members := slices.Clone(stage.Members)
		slices.SortStableFunc(members, func(a, b status.Member) int { return toneOf(a.Phase).rank() - toneOf(b.Phase).rank() })
		for i, member := range members {
			entry, found := all.find(member.Spec)
			view.Checks = append(view.Checks, memberChecks(member, entry.Status)...)
			if i < mostMembers {
				shown.Shown = append(shown.Shown, memberView{Member: member})
				if found && entry.Err == nil {
					shown.Shown[i].Own = new(summarize(entry))
				}
			}
		}
		view.Stages = append(view.Stages, shown)
	}
	slices.SortStableFunc(view.Checks, func(a, b checkView) int { return verdictTone(a.Verdict).rank() - verdictTone(b.Verdict).rank() })
	view.Checks = view.Checks[:min(len(view.Checks), mostPlots)]
	for _, release := range slices.Backward(p.Releases) {
		view.Releases = append(view.Releases, releaseRow{release, cellsOf(release, p.Stages)})
	}
	return view
}

func cellsOf(release status.PipelineRelease, stages []status.Stage) []releaseCell {
	reached := slices.IndexFunc(stages, func(stage status.Stage) bool { return stage.Name == release.Stage })
	if reached < 0 && release.Phase == status.Ready {
		reached = len(stages)
	}
	cells := make([]releaseCell, len(stages))
	for i, stage := range stages {
		switch {
		case stage.Release == release.Number:
			cells[i] = releaseCell{Condition: stage.Condition, Live: true, SoakUntil: stage.SoakUntil}
		case i < reached, i == reached && release.Phase == status.Ready:
			cells[i].Past = true
		case i == reached:
			cells[i].Condition = release.Condition
		}
	}
	return cells
}

// memberChecks gives the checks of a member's last roll, carried on by what the soak has measured since.
func memberChecks(member status.Member, own status.Status) (views []checkView) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(member.Checks)), maps.Keys(own.Resources))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		checks := slices.Clone(own.Resources[key].Checks)
		for _, soaked := range member.Checks[key] {
			i := slices.IndexFunc(checks, func(rolled status.Check) bool { return rolled.Name == soaked.Name })
			switch {
			case i < 0:
				checks = append(checks, soaked)
			case len(soaked.Series) == 0 && member.Phase == status.Ready: // The soak has nothing to add, and does not wait for it.
			case own.InForce != nil && checks[i].Revision == own.InForce.Revision:
				soaked.Series = joinSeries(checks[i].Series, soaked.Series)
				checks[i] = soaked
			default:
				checks[i] = soaked
			}
		}
		views = append(views, viewChecks(member.Spec+" · "+key, checks)...)
	}
	return views
}

func joinSeries(a, b []status.Measurement) []status.Measurement {
	series := slices.Concat(a, b)
	slices.SortStableFunc(series, func(a, b status.Measurement) int { return a.To.Compare(b.To) })
	return series
}

func viewChecks(of string, checks []status.Check) (views []checkView) {
	for _, check := range checks {
		views = append(views, checkView{check, of, plotCheck(check)})
	}
	return views
}
