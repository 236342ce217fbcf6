package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/status"
)

type changeMark struct {
	sign   string
	colour color.Attribute
}

var changeMarks = map[status.Action]changeMark{
	status.Create: {"+", color.FgGreen}, status.Update: {"~", color.FgYellow},
	status.Replace: {"+/-", color.FgMagenta}, status.Delete: {"-", color.FgRed},
	status.Adopt: {"<", color.FgBlue}, status.Release: {">", color.FgBlue},
	status.Weaken: {"!", color.FgRed}, status.Reroll: {"@", color.FgCyan},
}

// renderPlan shows each change, then the warnings, then a line that sums it up.
func (a *app) renderPlan(plan status.Plan) {
	printChanges(a.out, plan.Changes)
	printWarnings(a.out, plan.Warnings)
	a.out.print(paint(color.Bold, "%s", sumUp(plan.Changes)))
}

func printWarnings(out *printer, warnings []string) {
	for _, warning := range warnings {
		out.print(paint(color.FgYellow, "  warning"), unstyled(": "+warning))
	}
}

func printChanges(out *printer, changes []status.Change) {
	for _, c := range changes {
		mark := changeMarks[c.Action]
		line := paint(mark.colour, "  %s %s", cmp.Or(mark.sign, "?"), c.Action)
		if c.Resource != "" {
			line = slices.Concat(line, paint(color.Bold, " %s", c.Resource), unstyled(" ("+c.Type+")"))
		}
		if c.Rolls && c.Action != status.Reroll {
			line = slices.Concat(line, unstyled(", "), paint(color.FgCyan, "with a roll"))
		}
		if c.Destructive && c.Action == status.Update { // The other actions say so themselves.
			line = slices.Concat(line, unstyled(", "), paint(color.FgRed, "destructive"))
		}
		if c.Reason != "" {
			line = append(line, unstyled(": "+c.Reason)...)
		}
		out.print(line)
		for _, p := range c.Properties {
			for _, row := range propertyDiff(p) {
				out.print(spaces(6), row)
			}
		}
	}
}

func sumUp(changes []status.Change) string {
	if len(changes) == 0 {
		return "No changes."
	}
	return "In all: " + tally(changes) + "."
}

// tally counts changes by their action.
func tally(changes []status.Change) string {
	order := []status.Action{status.Create, status.Update, status.Replace, status.Delete}
	totals := map[status.Action]int{}
	for _, c := range changes {
		if totals[c.Action]++; c.Rolls && c.Action != status.Reroll {
			totals[status.Reroll]++
		}
		order = append(order, c.Action)
	}
	var parts []string
	for _, action := range append(order, status.Reroll) {
		if totals[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", totals[action], action))
			delete(totals, action)
		}
	}
	return strings.Join(parts, ", ")
}
