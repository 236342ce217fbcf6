package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON, watch, onlyProblems bool
	cmd := &cobra.Command{
		Use:   "status [SPEC]",
		Short: "Show where one spec stands, or a table of many, problems first",
		Long: "Show where one spec stands, or a table of many, problems first.\n\n" +
			"SPEC may be a glob, such as 'prod/**'. For one spec, also list the next scheduled\nruns, and draw the coming week's capacity.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if watch && onlyProblems {
				return usageError("--problems cannot go with --watch")
			}
			ctx := cmd.Context()
			return a.withSpec(ctx, strings.Join(args, ""), func(s *site, name string) error {
				var stale error
				if s.folder != nil { // The statuses are files of their own, but nothing keeps them current without the state.
					if err := s.folder.CheckState(ctx); errors.Is(err, local.ErrDamaged) {
						a.err.printf("%v. The statuses may be out of date.", err)
						stale = exitWith(exitFailed)
					}
				}
				many := len(args) == 0 || s.standsForMany(ctx, name)
				if name == everySpec {
					name = ""
				}
				switch {
				case watch:
					return a.watchStatuses(ctx, s, name, many, asJSON)
				case many || onlyProblems:
					return cmp.Or(statusTable{app: a, glob: name, onlyProblems: onlyProblems, asJSON: asJSON}.run(ctx, s), stale)
				}
				return cmp.Or(a.showStatus(ctx, s, name, asJSON), stale)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the status file, or a list of them; with --watch, a line for each new status")
	cmd.Flags().BoolVar(&watch, "watch", false, "show each change and each roll's progress, until Ctrl-C")
	cmd.Flags().BoolVar(&onlyProblems, "problems", false, "list only the specs that have failed, wait, are short of instances, have drifted or are paused")
	addAllFlag(cmd)
	return cmd
}

func exitForAll(all []status.Status) int {
	code := exitFine
	for _, current := range all {
		code = worse(code, exitFor(current.Phase))
	}
	return code
}

func (a *app) showStatus(ctx context.Context, s *site, name string, asJSON bool) error {
	current, err := s.requireSpec(ctx, name)
	if err != nil {
		return err
	}
	if !asJSON {
		a.printStatus(current, estate.MemberNotes(ctx, s.Platform.Bucket, current.Pipeline))
	} else if err := printJSON(a.out, current); err != nil {
		return err
	}
	return exitWith(exitFor(current.Phase))
}

func statusLine(s status.Status) styled {
	label := ": "
	if s.Revision != 0 && s.File != nil {
		label = fmt.Sprintf(" release %d: ", s.Revision)
	} else if s.Revision != 0 {
		label = fmt.Sprintf(" revision %d: ", s.Revision)
	}
	return slices.Concat(paint(color.Bold, "%s", s.Spec), unstyled(label), standingText(s.Condition))
}

var phaseColours = map[status.Phase]color.Attribute{
	status.Ready: color.FgGreen, status.Applying: color.FgCyan, status.Waiting: color.FgYellow, status.RollingBack: color.FgYellow,
	status.Invalid: color.FgRed, status.Failed: color.FgRed, status.RolledBack: color.FgRed, status.Cancelled: color.FgRed,
}

func standing(s status.Condition) string { return standingText(s).render(false) }

func standingText(s status.Condition) styled {
	phase := string(s.Phase)
	if s.Reason != "" {
		phase += " (" + string(s.Reason) + ")"
	}
	if rest, repeats := strings.CutPrefix(s.Message, phase); repeats && s.Phase == status.Cancelled { // As in "cancelled before it started".
		s.Message = strings.TrimLeft(rest, ": ")
	}
	return slices.Concat(paint(phaseColours[s.Phase], "%s", phase), explanation(s.Message))
}

func (a *app) printStatus(s status.Status, memberNotes map[string]string) {
	if len(s.Errors) > 1 {
		s.Message = count(len(s.Errors), "error")
	}
	a.out.print(statusLine(s))
	if len(s.Errors) > 1 {
		for _, e := range s.Errors {
			a.out.printf("  %s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
		}
	}
	if s.InForce != nil && s.InForce.Revision != s.AboutFile().Revision {
		a.out.print(paint(unpainted, "In force is revision %d: ", s.InForce.Revision), standingText(s.InForce.Condition))
	}
	if s.Paused != nil {
		a.out.printf("It is %s.", pauseText(*s.Paused))
	}
	if s.HeldCommand != nil {
		a.out.print(unstyled("The "), heldText(*s.HeldCommand))
	}
	printWarnings(a.out, s.Warnings)
	if s.Plan != nil && !waitsWithPlan(s) {
		printWarnings(a.out, s.Plan.Warnings)
	}
	if len(s.Set) > 0 {
		a.out.printf("Values from set: %s", strings.Join(s.Set, ", "))
	}
	printStages(a.out, s.Pipeline, memberNotes)
	a.printResources(s.Resources)
	for _, key := range slices.Sorted(maps.Keys(s.Values)) {
		a.out.print(paint(unpainted, "  value %s = %s", key, s.Values[key].Value), paint(color.Faint, " (from %s)", originText(s.Values[key])))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
		a.out.printf("  output %s = %s", name, jsonText(s.Outputs[name]))
	}
	a.printForecast(s, time.Now())
	a.printNextStep(s)
}

func heldText(held status.HeldCommand) styled {
	return slices.Concat(paint(unpainted, "command %s (%s) is held: ", held.Action, held.ID), standingText(held.Condition))
}

func pauseText(pause status.Pause) string {
	if pause.Until.IsZero() {
		return "paused"
	}
	return "paused until " + pause.Until.UTC().Format(time.RFC3339)
}

func (a *app) printResources(resources map[string]status.Resource) {
	keys := slices.Sorted(maps.Keys(resources))
	var rows [][]styled
	for _, key := range keys {
		r := resources[key]
		rows = append(rows, []styled{unstyled(key), unstyled(r.Type), unstyled(r.ID), standingText(r.Condition)})
	}
	a.out.table(rows)
	for _, key := range keys {
		r := resources[key]
		if running := estate.ResourceRunning(r); running != "" {
			a.out.printf("  %s runs %s", key, running)
		}
		if r.Health != nil {
			a.out.print(paint(unpainted, "  health of %s: ", key), healthText(*r.Health))
		}
		printChecks(a.out, key, r.Checks)
		for _, other := range r.Others {
			a.out.print(paint(color.FgYellow, "  beside %s", key), paint(unpainted, ", %s also runs: %s", otherName(other), other.Message))
		}
		printDrift(a.out, key, r.Drift)
	}
}

func otherName(other status.Other) string {
	if other.Name == "" || other.Name == other.ID {
		return other.ID
	}
	return other.Name + " (" + other.ID + ")"
}
