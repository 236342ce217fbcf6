package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	var limit int
	cmd := &cobra.Command{
		Use:   "history SPEC",
		Short: "List a spec's changes of phase and its commands, oldest first",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return usageError("--limit must be at least 1")
			}
			return a.with(cmd.Context(), func(s *site) error {
				if _, err := s.requireSpec(cmd.Context(), args[0]); err != nil {
					return err
				}
				events, err := s.History(cmd.Context(), args[0], limit)
				if err != nil {
					return err
				}
				slices.Reverse(events)
				if asJSON {
					return printJSON(a.out, events)
				}
				for _, event := range events {
					a.out.printf("%s  %s", event.Time.Format(time.RFC3339), describeEvent(event))
				}
				return nil
			})
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 50, "show only the latest `n` events")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the events as JSON")
	return cmd
}

func describeEvent(e status.Event) string {
	if c := e.Command; c != nil {
		return fmt.Sprintf("%s: %s %s: %s", e.Spec, c.Action, c.Outcome, e.Message)
	}
	return headline(status.Status{Spec: e.Spec, Revision: e.Revision, Standing: status.Standing{Phase: e.Phase, Reason: e.Reason, Message: e.Message}})
}
