package status

import (
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Suggestion is Advice with its step as a line for a shell.
type Suggestion struct{ Purpose, Command string }

// Suggestions is the part of Sentences that says what to run. An event holds less than a status, so they start with where to look.
func (e Event) Suggestions() []Suggestion {
	look := e.suggest("To see more", "status")
	a := adviser{spec: e.Spec}
	switch {
	case e.Command != nil && e.Command.Outcome == Unsuccessful && e.Command.Scheduled:
		return []Suggestion{look, e.suggest("To see this run and earlier ones", "history")}
	case e.Command != nil && e.Command.Outcome == Unsuccessful, e.Phase == Invalid:
		return []Suggestion{look}
	case e.Drift:
		a.forDrift()
	case e.Health != nil && e.Health.State == Degraded:
		a.forShortFleet()
	case e.Release != 0 && e.Command == nil:
		return e.forRelease(look)
	case e.Phase == Waiting:
		return e.waysOut(look)
	case e.Phase == Failed || e.Phase == RolledBack || e.Phase == Cancelled:
		a.forFailure(e.Phase, e.Pipeline)
	case e.Phase != Superseded || e.Rollback == nil:
		return nil
	}
	return a.after(look)
}

func (e Event) forRelease(look Suggestion) []Suggestion {
	if e.Next == nil {
		if e.Phase == Waiting || e.Phase == Failed || e.Phase == RolledBack {
			return []Suggestion{look}
		}
		return nil
	}
	var a adviser
	if next := e.Next.CommandLine(); next != look.Command && plain(next) == next && !strings.Contains(next, `\`) { // A config key may hold anything.
		a.forRelease(e.Release, e.Phase, *e.Next)
	}
	return a.after(look)
}

// waysOut are the suggestions for a wait.
func (e Event) waysOut(look Suggestion) []Suggestion {
	a := adviser{spec: e.Spec}
	a.forWait(e.Reason, e.PlanID)
	switch {
	case e.Reason == Paused || e.Reason == ForContinue: // There is no more to see.
		return a.after()
	case e.Reason == ForApproval && e.PlanID != "": // An event holds only the first few changes.
		look.Purpose = "To read the whole plan"
	}
	return a.after(look)
}

// after gives the advice as suggestions that follow the first ones.
func (a *adviser) after(first ...Suggestion) []Suggestion {
	for _, advice := range a.all {
		first = append(first, Suggestion{advice.Purpose, advice.Step.CommandLine()})
	}
	return first
}

func (e Event) suggest(purpose, verb string) Suggestion {
	return Suggestion{purpose, commandLine(verb, e.Spec)}
}

// commandLine is safe to paste into a POSIX shell straight from the JSON. So it leaves
// it to the reader to fill in a name that JSON would escape, which would undo the quoting.
func commandLine(verb, spec string, more ...string) string {
	if plain(spec) != spec || strings.ContainsAny(spec, `'\`) {
		spec = "SPEC"
	}
	if strings.HasPrefix(spec, "-") {
		verb += " --"
	}
	return "specdrop " + verb + " " + shellescape.QuoteCommand(append([]string{spec}, more...))
}
