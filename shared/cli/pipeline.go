package cli

import (
	"maps"
	"slices"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/status"
)

// shownMembers is how many members of one stage a drawing names.
const shownMembers = 10

var stageMarks = map[status.Phase]string{status.Pending: "○", status.Ready: "●", status.Failed: "✕", status.Cancelled: "✕"}

// drawStages gives a row for each stage, with the releases that wait for it above, and its members below:
// all of them if detailed, and otherwise those that are on their way. notes are as estate.MemberNotes gives them.
func drawStages(p status.Pipeline, detailed bool, notes map[string]string) (rows []styled) {
	widest := 0
	for _, stage := range p.Stages {
		widest = max(widest, len(stage.Name))
	}
	for i, stage := range p.Stages {
		for _, release := range p.Releases {
			if release.Stage == stage.Name && release.Number != stage.Release && onItsWay(release) {
				rows = append(rows, slices.Concat(paint(color.FgYellow, "  ▼ "), spaces(widest+2), releaseLabel(p, release.Number), unstyled("  "), standingText(release.Condition)))
			}
		}
		mark, known := stageMarks[stage.Phase]
		if !known {
			mark = "◐"
		}
		row := slices.Concat(paint(phaseColours[stage.Phase], "  %s ", mark), paint(color.Bold, "%-*s  ", widest, stage.Name))
		rows = append(rows, slices.Concat(row, stageText(p, stage)))
		rail := "  │   "
		if i == len(p.Stages)-1 {
			rail = "      "
		}
		for _, member := range memberRows(stage.Members, detailed, notes) {
			rows = append(rows, slices.Concat(paint(color.Faint, "%s", rail), member))
		}
	}
	return rows
}

func onItsWay(release status.PipelineRelease) bool {
	return !release.Rejected && (release.Phase == status.Applying || release.Phase == status.Waiting)
}

func stageText(p status.Pipeline, stage status.Stage) styled {
	if stage.Release == 0 {
		return paint(color.Faint, "no release")
	}
	return slices.Concat(releaseLabel(p, stage.Release), unstyled("  "), standingText(stage.Condition))
}

func releaseLabel(p status.Pipeline, number int) styled {
	label := paint(unpainted, "release %d", number)
	if release := p.Release(number); release != nil {
		for _, key := range slices.Sorted(maps.Keys(release.Values)) {
			label = append(label, paint(color.FgCyan, " %s=%s", key, release.Values[key])...)
		}
	}
	return label
}

// memberRows puts those that need attention first, so that they are never the ones left out.
func memberRows(members []status.Member, detailed bool, notes map[string]string) (rows []styled) {
	var shown, quiet []status.Member
	for _, member := range members {
		if member.Phase != status.Ready && member.Phase != status.Pending || notes[member.Spec] != "" {
			shown = append(shown, member)
		} else if detailed {
			quiet = append(quiet, member)
		}
	}
	shown = append(shown, quiet...)
	for i, member := range shown {
		if i == shownMembers {
			return append(rows, paint(color.Faint, "and %d more", len(shown)-i))
		}
		rows = append(rows, slices.Concat(unstyled(member.Spec+": "), standingText(member.Condition)))
		if note := notes[member.Spec]; note != "" {
			rows = append(rows, paint(color.FgYellow, "  %s", note))
		}
	}
	return rows
}

func printStages(out *printer, p status.Pipeline, notes map[string]string) {
	for _, row := range drawStages(p, true, notes) {
		out.print(row)
	}
}

// aboutRelease turns a pipeline's status into that of one release, which may no longer be the newest.
func aboutRelease(s status.Status, number int) status.Status {
	s.Revision, s.Condition, s.Plan = number, status.Condition{Phase: status.Superseded}, nil
	if release := s.Release(number); release != nil {
		s.Condition, s.Plan = release.Condition, release.Plan
	}
	if s.File == nil { // It marks the top level as a release's.
		s.File = &status.InForce{}
	}
	return s
}

// releaseLine is statusLine for an event about a release.
func releaseLine(e status.Event) styled {
	return statusLine(status.Status{
		Spec: e.Spec, Revision: e.Release, Condition: status.Condition{Phase: e.Phase, Reason: e.Reason, Message: e.Message},
		Pipeline: status.Pipeline{File: &status.InForce{}},
	})
}
