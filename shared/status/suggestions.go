package status

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Suggestion is a command that a person may run next. Purpose holds none of a user's text.
type Suggestion struct{ Purpose, Command string }

// Suggestions is the part of Sentences that says what to run.
func (e Event) Suggestions() []Suggestion {
	look := e.suggest("To see more", "status")
	switch {
	case e.Command != nil && e.Command.Outcome == Unsuccessful && e.Command.Scheduled:
		return []Suggestion{look, e.suggest("To see this run and earlier ones", "history")}
	case e.Command != nil && e.Command.Outcome == Unsuccessful, e.Phase == Invalid:
		return []Suggestion{look}
	case e.Drift:
		return []Suggestion{look, e.suggest("To repair it", "sync --correct")}
	case e.Health != nil && e.Health.State == Degraded:
		return []Suggestion{look, e.suggest("If the last revision is the cause, undo it", "rollback")}
	case e.Release != 0 && e.Command == nil:
		return e.forRelease(look)
	case e.Phase == Waiting:
		return e.waysOut(look)
	case e.Phase == Failed || e.Phase == RolledBack || e.Phase == Cancelled:
		return []Suggestion{look, e.suggest("Upload a fixed spec, or try this one again", "retry")}
	case e.Phase == Superseded && e.Rollback != nil:
		return []Suggestion{look}
	}
	return nil
}

// purposes are those of the commands that a release's event may name.
var purposes = map[string]string{
	"status": "To see what it needs",
	"retry":  "Once the cause is fixed, try again",
	"cancel": "If that cannot be done, give the release up",
	"set":    "To hand the member back to the pipeline",
}

// forRelease passes on the pipeline's own advice, which may be about a member.
func (e Event) forRelease(look Suggestion) []Suggestion {
	if e.Next == nil {
		if e.Phase == Waiting || e.Phase == Failed || e.Phase == RolledBack {
			return []Suggestion{look}
		}
		return nil
	}
	next := Suggestion{cmp.Or(purposes[e.Next.Action], "To go ahead"), e.Next.CommandLine()}
	if next.Command == look.Command || plain(next.Command) != next.Command || strings.Contains(next.Command, `\`) { // A config key may hold anything.
		return []Suggestion{look}
	}
	return []Suggestion{look, next}
}

// waysOut are the suggestions for a wait.
func (e Event) waysOut(look Suggestion) []Suggestion {
	override := func(purpose, guard string) []Suggestion {
		if e.PlanID == "" {
			return []Suggestion{look}
		}
		return []Suggestion{look, e.suggest(purpose, "approve --override "+guard+" --reason WHY", e.PlanID)}
	}
	switch e.Reason {
	case Rejected:
		all := []Suggestion{look}
		if e.PlanID != "" {
			all = append(all, e.suggest("To roll it out all the same", "approve", e.PlanID))
		}
		return append(all, e.suggest("To bring back what was rolled back", "retry"))
	case ForApproval:
		if e.PlanID != "" { // An event holds only the first few changes.
			return []Suggestion{e.suggest("To read the whole plan", "status"), e.suggest("To go ahead", "approve", e.PlanID)}
		}
	case ForFreeze:
		return override("To let an urgent fix through", "freeze")
	case ForAlarm:
		return override("To let an urgent fix through", "alarms")
	case ForData:
		return override("To go on without the check", "checks")
	case Paused:
		return []Suggestion{e.suggest("To go on", "resume")}
	case ForContinue:
		return []Suggestion{e.suggest("To shift traffic", "continue")}
	}
	return []Suggestion{look}
}

func (e Event) suggest(purpose, verb string, more ...string) Suggestion {
	return Suggestion{purpose, commandLine(verb, e.Spec, more...)}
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
