package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
)

// The formats of a plan.
const (
	formatText     = "text"
	formatMarkdown = "markdown"
	formatJSON     = "json"
)

// notKnownYet stands in for the changes of a spec whose very resources depend on outputs that it waits for.
const notKnownYet = "changes not known yet"

func newPlanCommand(a *app) *cobra.Command {
	var o shipOptions
	var format string
	var asJSON bool
	formats := []string{formatText, formatMarkdown, formatJSON}
	cmd := &cobra.Command{
		Use:   "plan PATH",
		Short: "Show what pushing a spec or a folder would do, and change nothing",
		Long: "Show what pushing a spec or a folder would do, and change nothing.\n\n" +
			"Local values, libraries and files count where there are any, and else the bucket's. On a deployed\n" +
			"stack the worker makes the plan, so the command needs no credentials for any fleet.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(formats, format) || asJSON && format == formatMarkdown {
				return usageError("--format takes text, markdown or json, and --json is the last of those")
			}
			if asJSON {
				format = formatJSON
			}
			return within(cmd.Context(), o.timeout, "there is no plan yet", func(ctx context.Context) error {
				return a.withShipment(ctx, args[0], o, func(sh *shipment) error { return sh.plan(ctx, format) })
			})
		},
	}
	cmd.Flags().StringVar(&o.as, "as", "", "plan one file as this `spec` (default: its path below a specs folder, or its file name)")
	cmd.Flags().StringVar(&format, "format", formatText, "print it as text, as json, or as markdown for a pull request's comment")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan, or the errors, as JSON")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 5*time.Minute, "how long to wait for the plan")
	o.addFolderFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return cmd
}

func (sh *shipment) plan(ctx context.Context, format string) error {
	if sh.src.name != "" && len(sh.specs) == 0 {
		return usageError("%s is a library, and has no plan of its own: plan the folder with its users", sh.src.name)
	}
	if sh.src.name != "" && format != formatMarkdown {
		return sh.planFile(ctx, format == formatJSON)
	}
	report, err := sh.planAll(ctx)
	if err != nil {
		return err
	}
	switch out := sh.app.out; format {
	case formatMarkdown:
		out.lines(report.markdown())
	case formatJSON:
		err = printJSON(out, report)
	default:
		report.print(out)
	}
	faults := report.faults()
	newFaultPrinter(sh.app.err).print(faults...)
	if err == nil && len(faults) > 0 {
		return exitWith(exitFailed)
	}
	return err
}

func (sh *shipment) planFile(ctx context.Context, asJSON bool) error {
	a, name := sh.app, sh.src.name
	answer, err := sh.preview(ctx, name)
	if err == nil && answer.Phase == engine.Planned {
		var files parcel
		var unused []string
		if files, _, err = sh.withFilesRead(ctx); err == nil {
			unused, err = sh.unusedValues(ctx, files)
		}
		answer.Warnings = append(answer.Warnings, unused...)
	}
	if err == nil && asJSON {
		err = printJSON(a.out, answer)
	}
	switch {
	case err != nil:
		return err
	case answer.Phase != engine.Planned:
		newFaultPrinter(a.err).print(sh.src.faultLines(layout.SpecKey(name), faultsIn(answer))...)
		return exitWith(exitFailed)
	case !asJSON && answer.Incomplete:
		a.out.printf("%s: %s", name, notKnownYet)
		printWaits(a.out, "", answer.Preview)
	case !asJSON:
		a.out.printf("%s: %s", name, count(len(answer.Changes), "change"))
		a.renderPlan(answer.Plan)
		printWaits(a.out, "", answer.Preview)
	}
	return nil
}

func printWaits(out *printer, indent string, preview engine.Preview) {
	printWay(out, indent, preview.Stages)
	for _, wait := range preview.Waits {
		out.printf("%sIt would wait: %s.", indent, wait)
	}
	if preview.NeedsApproval {
		out.printf("%sIt would wait for approval.", indent)
	}
}
