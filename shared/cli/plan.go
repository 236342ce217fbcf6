package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) planCommand() *cobra.Command {
	var as string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show what dropping a spec would do, and change nothing",
		Long: "Show what dropping a spec would do, and change nothing.\n\n" +
			"The spec's files are read from beside FILE. Its values are those that it would\nfind in the bucket.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := locate(args[0])
			if err != nil {
				return err
			}
			name := cmp.Or(as, file.name)
			if !layout.IsSpecName(name) {
				return usageError("%q cannot be a spec's name: give --as a key under specs/, such as shop/web.yaml", name)
			}
			return a.with(cmd.Context(), func(s *site) error { return a.plan(cmd.Context(), s, file, name, asJSON) })
		},
	}
	cmd.Flags().StringVar(&as, "as", "", "plan it as this `spec` (default: its path below a specs folder, or its file name)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	return cmd
}

func (a *app) plan(ctx context.Context, s *site, file specFile, name string, asJSON bool) error {
	input, err := file.input()
	if err != nil {
		return err
	}
	preview, err := s.Preview(ctx, name, input)
	if _, invalid := errors.AsType[spec.Errors](err); invalid {
		a.printFaults(file.path, err)
		return exitWith(exitFailed)
	}
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.out, preview)
	}
	a.printPreview(name, preview)
	return nil
}

func (a *app) printPreview(name string, preview engine.Preview) {
	a.out.printf("%s: %s", name, count(len(preview.Changes), "change"))
	a.printChanges(preview.Plan)
	for _, wait := range preview.Waits {
		a.out.printf("It would wait: %s.", wait)
	}
	if preview.NeedsApproval {
		a.out.printf("It would wait for approval.")
	}
}

func (a *app) printChanges(plan status.Plan) {
	for _, c := range plan.Changes {
		line := "  " + string(c.Action)
		if c.Resource != "" {
			line += " " + c.Resource + " (" + c.Type + ")"
		}
		if c.Rolls && c.Action != status.Reroll {
			line += ", with a roll"
		}
		if c.Reason != "" {
			line += ": " + c.Reason
		}
		a.out.printf("%s", line)
		for _, p := range c.Properties {
			a.out.printf("      %s: %s -> %s", p.Name, cmp.Or(p.Old, "(not set)"), cmp.Or(p.New, "(not set)"))
		}
	}
	for _, warning := range plan.Warnings {
		a.out.printf("  warning: %s", warning)
	}
}
