package gcp

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

var projectProperty = resource.String("project", "The project that holds it. The default is the config value gcp:project, or else the operator's.").
	Is(resource.Placing).Matching(projectPattern, projectInWords).Like("shop-prod")

// commandedRolls is for kinds whose updates take effect at once, so that no change asks for a roll.
type commandedRolls struct{}

func (commandedRolls) RollPolicy(resource.Values) resource.Values { return nil }

// namesIn relies on a deployment's id being its name.
func namesIn(q resource.Query) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.IDs, q.Names))))
}

// timeOf is zero if Google did not say.
func timeOf(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

// checkBeforeSending repeats the checks, now that every value is known, so that no write is spent on a certain refusal.
func checkBeforeSending(d *resource.Declaration, properties resource.Values) error {
	problems := d.Check(properties)
	if i := slices.IndexFunc(problems, func(p resource.Problem) bool { return !p.Warning }); i >= 0 {
		return resource.Refuse(fmt.Errorf("%s", problems[i]))
	}
	return nil
}

// afterVanishing is how an operation stands when its deployment is not found.
func afterVanishing(name string, op resource.Operation) resource.Progress {
	if op.Verb == resource.Deleting {
		return resource.Progress{State: resource.Succeeded, Percent: 100}
	}
	return failedUnlessRecent(op, "deployment "+name+" does not exist")
}

// afterSurviving is how a delete stands when its deployment is at rest.
func afterSurviving(name string, op resource.Operation) resource.Progress {
	return failedUnlessRecent(op, "deployment "+name+" still exists, and is not being deleted")
}

func failedUnlessRecent(op resource.Operation, reason string) resource.Progress {
	if time.Since(op.StartedAt) < readLag {
		return resource.Progress{State: resource.Running}
	}
	return resource.Progress{State: resource.Failed, Message: reason}
}
