package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	var limit, before int
	cmd := &cobra.Command{
		Use:   "history [SPEC]",
		Short: "List a spec's changes of phase, its commands and news of drift and health, oldest first",
		Long:  "List a spec's changes of phase and its commands, oldest first.\n\nWith no spec, list the refused commands that named none that exists.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return usageError("--limit must be at least 1")
			}
			return a.withSpec(cmd.Context(), strings.Join(args, ""), func(s *site, name string) error {
				if len(args) == 1 {
					if _, err := s.requireSpec(cmd.Context(), name); err != nil {
						return err
					}
				}
				events, err := s.History(cmd.Context(), name, before, limit)
				if err != nil {
					return err
				}
				slices.Reverse(events)
				if asJSON {
					return printJSON(a.out, events)
				}
				a.printHistory(name, events, len(events) == limit)
				return nil
			})
		},
	}
	cmd.Flags().IntVar(&before, "before", 0, "show the page before this sequence `number`")
	cmd.Flags().IntVar(&limit, "limit", 50, "show only the latest `n` events")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the events as JSON")
	return cmd
}

func (a *app) printHistory(name string, events []status.Event, full bool) {
	if len(events) == 0 && name == "" {
		a.out.printf("No refused command is without a spec. For a spec's own events, name it.")
	} else if len(events) == 0 {
		a.out.printf("There are no events.")
	}
	if full && events[0].Sequence > 1 {
		a.out.printf("For earlier events, add --before %d.", events[0].Sequence)
	}
	shown, attributed := status.Source{}, map[int]bool{}
	for _, event := range events {
		a.out.print(paint(color.Faint, "%s  ", event.Time.Format(time.RFC3339)), describeEvent(event))
		if event.Cause != "" && event.Phase == status.Applying {
			a.out.printf("  from the command %s", event.Cause)
		} else if event.Source.VersionID != "" && event.Source != shown {
			a.out.printf("  from version %s", event.Source.VersionID)
			shown = event.Source
		}
		// A revision's attribution is on each of its events, and is shown with the first.
		if by := attributionText(event.Attribution); by != "" && (event.Command != nil || !attributed[event.Revision]) {
			a.out.printf("  %s", by)
			attributed[event.Revision] = attributed[event.Revision] || event.Command == nil || event.Command.Action == "set"
		}
		printChanges(a.out, event.Changes)
	}
}

func describeEvent(e status.Event) styled {
	if e.Health != nil {
		return slices.Concat(paint(unpainted, "%s: health of %s: ", e.Spec, e.Resource), healthText(*e.Health))
	}
	if e.Command == nil && e.Release != 0 {
		return releaseLine(e)
	}
	if e.Command == nil && e.Rollback != nil && e.Revision == e.Rollback.To {
		return slices.Concat(paint(color.Bold, "%s", e.Spec), paint(unpainted, " revision %d: ", e.Revision),
			restoringText(status.Condition{Phase: e.Phase, Reason: e.Reason, Message: e.Message}))
	}
	if e.Command == nil && !e.Drift {
		return statusLine(status.Status{Spec: e.Spec, Revision: e.Revision, Condition: status.Condition{Phase: e.Phase, Reason: e.Reason, Message: e.Message}})
	}
	tint, detail := color.FgYellow, ""
	if c := e.Command; c != nil {
		if tint = color.FgRed; c.Outcome == status.Done {
			tint = color.FgGreen
		}
		if c.Origin != "" {
			detail += " (" + c.Origin + ")"
		}
		if len(c.Override) > 0 {
			detail += ", overriding " + strings.Join(c.Override, " and ")
		}
		if c.Reason != "" {
			detail += ", because " + strconv.Quote(c.Reason)
		}
	}
	return slices.Concat(unstyled(e.Spec+": "), paint(tint, "%s", e.Headline()), unstyled(detail), explanation(e.Message))
}
