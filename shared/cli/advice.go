package cli

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/specdrop/specdrop/shared/status"
)

// waitsWithPlan reports whether an approval of the plan can end the wait.
func waitsWithPlan(s status.Status) bool {
	return s.Plan != nil && slices.Contains([]status.Reason{status.ForApproval, status.Rejected, status.ForFreeze, status.ForAlarm}, s.Reason)
}

// printNextStep is for a spec that needs a person.
func (a *app) printNextStep(s status.Status) {
	if s.File == nil && waitsWithPlan(s) {
		a.out.printf("Plan %s:", s.Plan.ID)
		a.renderPlan(*s.Plan)
	}
	a.printWaysOn(a.out, s, s.Advice())
}

// printWaysOn gives the advice about a status, and for a failure first the way to its cause, unless the advice has that.
func (a *app) printWaysOn(out *printer, s status.Status, advice []status.Advice) {
	failed := s.Phase == status.Failed || s.Phase == status.RolledBack || s.Phase == status.Cancelled
	if failed && !slices.ContainsFunc(advice, func(given status.Advice) bool { return given.Step.Action == "why" }) {
		out.printf("To see why: %s", a.suggestion("why", s.Spec))
	}
	a.printAdvice(out, advice)
}

func (a *app) printAdvice(out *printer, advice []status.Advice) {
	for _, given := range advice {
		out.printf("%s: %s", given.Purpose, stepLine(a.dir, given.Step))
	}
}

// suggestion is stepLine for a verb whose first argument is a spec.
func (a *app) suggestion(verb string, args ...string) string {
	return stepLine(a.dir, status.Step{Action: verb, Spec: args[0], Args: args[1:]})
}

// stepLine is safe to paste into a POSIX shell, whatever the spec is called.
func stepLine(dir string, step status.Step) string {
	words := []string{"specdrop", step.Action}
	if dir != "" {
		words = append(words, "--dir", dir)
	}
	if words = append(words, step.Flags...); strings.HasPrefix(step.Spec, "-") {
		words = append(words, "--")
	}
	return shellescape.QuoteCommand(slices.Concat(words, []string{step.Spec}, step.Args))
}
