package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// foreseeWay gives a pipeline's preview the members that it has once the folder is pushed. The worker knows only the bucket's.
func (sh *shipment) foreseeWay(r *reading, preview *engine.Preview) {
	if r.spec == nil || r.spec.Pipeline == nil || len(preview.Stages) != len(r.spec.Pipeline.Stages) {
		return
	}
	file := r.spec.Pipeline
	for i := range preview.Stages {
		preview.Stages[i].Members = slices.DeleteFunc(preview.Stages[i].Members, func(m status.Member) bool {
			key := layout.SpecKey(m.Spec)
			return slices.Contains(sh.specs, m.Spec) || sh.prune && strings.HasPrefix(key, sh.src.folder)
		})
	}
	for _, name := range sh.specs {
		i := file.StageOf(name)
		if i < 0 || spec.KindOf(sh.files[layout.SpecKey(name)]) != spec.SpecFile {
			continue
		}
		preview.Stages[i].Members = append(preview.Stages[i].Members, status.Member{Spec: name, Condition: status.Condition{Phase: status.Pending}})
		preview.Warnings = slices.DeleteFunc(preview.Warnings, func(warning string) bool {
			return slices.ContainsFunc(file.Stages[i].Specs, func(glob string) bool {
				return spec.Matches(glob, name) && strings.HasSuffix(warning, file.Stages[i].Unmatched(glob))
			})
		})
	}
	for _, stage := range preview.Stages {
		slices.SortFunc(stage.Members, func(a, b status.Member) int { return strings.Compare(a.Spec, b.Spec) })
	}
}

// wayRows gives each stage's name, its rules and its members.
func wayRows(stages []status.Stage) (rows [][]string) {
	for _, stage := range stages {
		var rules, members []string
		if stage.Approval {
			rules = append(rules, "waits for approval")
		}
		if stage.AtOnce > 0 {
			rules = append(rules, fmt.Sprintf("%d at a time", stage.AtOnce))
		} else {
			rules = append(rules, "all at once")
		}
		if stage.SoakSeconds > 0 {
			rules = append(rules, "soaks for "+shortDuration(time.Duration(stage.SoakSeconds)*time.Second))
		}
		for _, member := range stage.Members[:min(len(stage.Members), shownMembers)] {
			members = append(members, member.Spec)
		}
		if more := len(stage.Members) - len(members); more > 0 {
			members = append(members, fmt.Sprintf("and %d more", more))
		}
		rows = append(rows, []string{stage.Name, strings.Join(rules, ", "), strings.Join(members, ", ")})
	}
	return rows
}

// shortDuration writes 2h, and not 2h0m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// printWay shows the way that a release would take. It prints nothing for a spec.
func printWay(out *printer, indent string, stages []status.Stage) {
	if len(stages) == 0 {
		return
	}
	out.printf("%sA release would go through:", indent)
	var rows [][]styled
	for i, cells := range wayRows(stages) {
		rows = append(rows, []styled{paint(color.Bold, "%s%d. %s", indent, i+1, cells[0]), unstyled(cells[1]), unstyled(cells[2])})
	}
	out.table(rows)
}
