package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// permit is one thing that takes an approval. Its token names the object, so
// that an approval never covers anything that its plan did not show.
type permit struct {
	token string
	why   string
	// always is set for what `approval: never` does not waive.
	always bool
}

func token(verb string, r *state.Record) string {
	return fmt.Sprintf("%s %s %q %q", verb, r.Type, r.Place, r.ID)
}

func (h *holdings) permitsToDestroy(r *state.Record) []permit {
	if h.virtual(r) {
		return nil
	}
	return []permit{{token: token("destroy", r)}}
}

func permitToDestroyInside(r *state.Record, item string) permit {
	return permit{token: token("destroy", r) + " " + state.Digest([]byte(item)), why: "it destroys " + item}
}

func insistOn(verb string, r *state.Record, why string) permit {
	return permit{token: token(verb, r), why: why, always: true}
}

// weakening says which of a record's guards the new options lower.
func weakening(r *state.Record, options state.Options) string {
	var lowered []string
	if r.Protect && !options.Protect {
		lowered = append(lowered, "protect")
	}
	if r.Retain && !options.Retain {
		lowered = append(lowered, "retainOnDelete")
	}
	if len(lowered) == 0 {
		return ""
	}
	return "it turns off " + strings.Join(lowered, " and ")
}

// lacking gives the tokens of the permits that the revision does not have.
func lacking(revision *state.Revision, permits []permit) []string {
	var tokens []string
	for _, p := range permits {
		_, granted := slices.BinarySearch(revision.Granted, p.token)
		if !granted && (p.always || !revision.Unguarded) {
			tokens = append(tokens, p.token)
		}
	}
	return distinct(tokens)
}

// planID binds a plan to its spec, its revision and all that it needs permits for.
func planID(name string, revision *state.Revision, asked []string) string {
	parts := append([]string{name, strconv.Itoa(revision.Number), strconv.Itoa(revision.Reruns)}, distinct(slices.Concat(revision.Granted, asked))...)
	return "p-" + state.Digest(fmt.Appendf(nil, "%q", parts))[:16]
}

// askApproval makes the revision wait for someone to approve plan.
func (p *pass) askApproval(revision *state.Revision, plan status.Plan, asked []string) {
	plan.ID = planID(p.state.Name, revision, asked)
	revision.Plan, revision.Asked = &plan, asked
	var reasons []string
	for _, change := range plan.Changes {
		if change.Destructive {
			reasons = append(reasons, strings.TrimSpace(fmt.Sprintf("%s %s", change.Action, change.Resource)))
		}
	}
	message := "plan " + plan.ID + " needs approval"
	if len(reasons) > 0 {
		message += ": " + summarize(reasons)
	}
	revision.Standing = status.Standing{Phase: status.Waiting, Reason: status.ForApproval, Message: message}
}
