package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/status"
)

// diagnosis is what `why` finds out about one spec. Its JSON is what --json prints.
type diagnosis struct {
	Spec     string `json:"spec"`
	Revision int    `json:"revision"`
	status.Condition
	Problems    []estate.Problem    `json:"problems"`
	FailedRolls []status.FailedRoll `json:"failedRolls"`
	// Members are those of a pipeline that hold a release up, or at which it failed.
	Members []diagnosis `json:"members,omitempty"`
	Next    []nextStep  `json:"next"`

	current status.Status
}

type nextStep struct {
	status.Advice
	// Command is the step as a line for a shell.
	Command string `json:"command"`
}

func newWhyCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "why SPEC",
		Short: "Say why a spec or a pipeline has failed or waits, and what to type",
		Long: "Say why a spec or a pipeline has failed or waits, and what to type.\n\n" +
			"For a CodeDeploy deployment, it shows the failed targets, with the script and the end of its log.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSpec(cmd.Context(), args[0], func(s *site, name string) error {
				current, err := s.requireSpec(cmd.Context(), name)
				if err != nil {
					return err
				}
				found := (&inquiry{app: a, site: s}).diagnose(cmd.Context(), current)
				if !asJSON {
					found.print(a)
				} else if err := printJSON(a.out, found); err != nil {
					return err
				}
				return exitWith(exitFor(current.Phase))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

// inquiry is one run of `specdrop why`. What it cannot read is said once, and keeps nothing else from being shown.
type inquiry struct {
	app        *app
	site       *site
	complained bool
}

func (q *inquiry) complain(err error) {
	if err != nil && !q.complained {
		q.complained = true
		q.app.err.printf("Some details are missing: %v", err)
	}
}

func (q *inquiry) diagnose(ctx context.Context, s status.Status) diagnosis {
	d := about(estate.Entry{Name: s.Spec, Status: s})
	latest, err := q.site.History(ctx, s.Spec, 0, 1)
	q.complain(err)
	for _, e := range latest { // A command that fails leaves the phase as it was.
		if e.Command != nil && e.Command.Outcome == status.Unsuccessful {
			d.Problems = append(d.Problems, estate.Problem{Severity: estate.Failure, Text: "the last command failed", Cause: e.Command.Action + ": " + e.Message})
		}
	}
	d.FailedRolls = q.failedRolls(ctx, s.Spec, d.causes())
	d.Next = q.steps(s.Advice())
	for _, e := range q.members(ctx, s) {
		member := about(e)
		if len(member.Problems) == 0 && !strings.Contains(d.causes(), e.Name) {
			continue
		}
		member.FailedRolls = q.failedRolls(ctx, e.Name, d.causes()+member.causes())
		// The way on from a member's failure is the pipeline's, as a direct command would take the member past its stages.
		if exitFor(e.Status.Phase) != exitFailed {
			member.Next = q.steps(e.Status.Advice())
		}
		if d.Members = append(d.Members, member); len(d.Members) == shownMembers {
			break
		}
	}
	return d
}

func about(e estate.Entry) diagnosis {
	return diagnosis{
		Spec: e.Name, Revision: e.Status.Revision, Condition: e.Status.Condition, current: e.Status,
		Problems: append([]estate.Problem{}, e.Problems()...), FailedRolls: []status.FailedRoll{}, Next: []nextStep{},
	}
}

// causes is all that is said of what has gone wrong, as one text.
func (d diagnosis) causes() string {
	var text strings.Builder
	for _, p := range d.Problems {
		text.WriteString(p.Cause + "\n")
	}
	for _, r := range d.current.Resources {
		text.WriteString(r.Message + "\n")
	}
	return text.String()
}

// failedRolls gives those that the causes name. Any other belongs to a failure that is over.
func (q *inquiry) failedRolls(ctx context.Context, name, causes string) []status.FailedRoll {
	const latest = 20
	rolls, err := q.site.FailedRolls(ctx, name, latest)
	q.complain(err)
	return slices.DeleteFunc(append([]status.FailedRoll{}, rolls...), func(roll status.FailedRoll) bool { return !strings.Contains(causes, roll.ID) })
}

func (q *inquiry) steps(advice []status.Advice) []nextStep {
	steps := []nextStep{}
	for _, given := range advice {
		steps = append(steps, nextStep{given, stepLine(q.app.dir, given.Step)})
	}
	return steps
}

// members reads those of the stages at which a release has stopped, problems first.
func (q *inquiry) members(ctx context.Context, s status.Status) []estate.Entry {
	names := map[string]bool{}
	for _, release := range s.Releases {
		if exit := exitFor(release.Phase); exit == exitWaiting || release.Phase == status.RollingBack || exit == exitFailed && release.Number == s.Revision {
			for _, stage := range s.Stages {
				for i := 0; i < len(stage.Members) && stage.Name == release.Stage; i++ {
					names[stage.Members[i].Spec] = true
				}
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	reader := estate.NewReader(q.site.Platform.Bucket, q.site.prefix)
	reader.Only = func([]string) ([]string, error) { return slices.Collect(maps.Keys(names)), nil }
	entries, err := reader.Read(ctx)
	q.complain(err)
	estate.ProblemsFirst(entries)
	return entries
}

func (d diagnosis) print(a *app) {
	d.printFindings(a)
	if len(d.Problems) == 0 {
		a.out.printf("Nothing has failed, and nothing waits.")
	}
	next := d.Next
	for _, member := range d.Members {
		a.out.printf("")
		member.printFindings(a)
		for _, step := range member.Next {
			if !slices.ContainsFunc(next, func(given nextStep) bool { return given.Command == step.Command }) {
				next = append(next, step)
			}
		}
	}
	if len(next) > 0 {
		a.out.printf("")
	}
	for _, step := range next {
		a.out.print(unstyled(step.Purpose+": "), paint(color.Bold, "%s", step.Command))
	}
	if d.Phase == status.Invalid {
		a.out.printf("Fix the file, and push it again. The upload has changed nothing.")
	}
}

func (d diagnosis) printFindings(a *app) {
	s, out := d.current, a.out
	s.Spec = d.Spec
	out.print(statusLine(s))
	for i := 1; i < len(s.Errors); i++ { // The first is the message.
		out.printf("  %s:%d:%d: %s", s.Errors[i].File, s.Errors[i].Line, s.Errors[i].Column, s.Errors[i].Message)
	}
	for _, p := range d.Problems {
		if s.Phase == status.RolledBack && p.Resource == "" { // Its cause is where the rollback stands, and then the message above.
			p.Cause = strings.TrimSuffix(p.Cause, ": "+s.Message)
		}
		if p.Resource != "" || p.Cause != s.Message {
			out.print(spaces(2), problemLabel(p), explanation(p.Cause))
		}
	}
	if len(d.Problems) > 0 {
		for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
			printChecks(out, key, slices.DeleteFunc(slices.Clone(s.Resources[key].Checks), func(c status.Check) bool { return c.Verdict == status.Pass }))
		}
	}
	for _, roll := range d.FailedRolls {
		printFailedRoll(out, roll)
	}
	if s.Phase == status.RolledBack && s.File == nil && s.InForce != nil {
		out.printf("  Revision %d is in force again. To see what revision %d changed: %s", s.InForce.Revision, s.Revision,
			a.suggestion("diff", d.Spec, jsonText(s.InForce.Revision), jsonText(s.Revision)))
	}
	if s.File == nil && waitsWithPlan(s) {
		out.printf("Plan %s:", s.Plan.ID)
		a.renderPlan(*s.Plan)
	}
}

// printFailedRoll shows a log once if several targets have the same.
func printFailedRoll(out *printer, roll status.FailedRoll) {
	out.printf("  Failed targets of %s, in %s:", roll.Resource, roll.ID)
	for i, t := range roll.Targets {
		line := paint(color.FgRed, "    %s failed at %s", t.ID, t.Event)
		if t.Script != "" {
			line = append(line, unstyled(", in "+t.Script)...)
		}
		if i > 0 && t.LogTail != "" && t.LogTail == roll.Targets[i-1].LogTail {
			out.print(line, unstyled(", with the same log"))
			continue
		}
		out.print(line)
		for _, text := range textLines(t.LogTail) {
			out.print(paint(color.Faint, "      | "), unstyled(strings.ReplaceAll(strings.TrimSuffix(text, "\r"), "\t", "  ")))
		}
	}
}
