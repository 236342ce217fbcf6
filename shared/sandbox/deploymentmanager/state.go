package deploymentmanager

import (
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

type deployment struct {
	Project, Name, ID      string
	Fingerprint            string
	InsertTime, UpdateTime time.Time
	state
	// Operation is the running or the latest one.
	Operation operation
	// Outcome is set while the operation runs.
	Outcome *outcome
}

// state is what an operation changes.
type state struct {
	// Applied names no manifest until one has succeeded.
	Applied version
	// Update is the version that is being applied or previewed, or that failed.
	Update *version
	// Preview holds the policies that a commit will use.
	Preview   *policies
	Resources []resource
}

type version struct {
	Manifest    string
	Description string
	Labels      []label
}

type outcome struct {
	State   state
	Deleted bool
	Errors  []operationError
}

type resource struct {
	ID, Name, Type string
	Properties     string
	// Manifest is empty for a resource that does not exist yet.
	Manifest string
	Update   *resourceUpdate
}

type resourceUpdate struct {
	Intent, State string
	Manifest      string
	Declared      declared
	Error         *operationError
}

func (r resource) exists() bool { return r.Manifest != "" }

// deployments are keyed by project and name. A deleted one stays until its name is used again.
const deployments core.Table[deployment] = "deploymentmanager.deployment"

// advance ends the operation if it is due, and reports whether the deployment still exists.
func (d *deployment) advance(now time.Time) bool {
	if d.Outcome == nil || now.Before(d.Operation.End) {
		return true
	}
	deleted := d.Outcome.Deleted
	d.state, d.Outcome, d.UpdateTime = d.Outcome.State, nil, d.Operation.End
	return !deleted
}

func findDeployment(tx *core.Tx, project, name string) (*deployment, bool) {
	d, found := deployments.Get(tx, project, name)
	return &d, found && d.advance(tx.Now)
}

// liveDeployments takes a project, or nothing for all of them.
func liveDeployments(tx *core.Tx, scope ...string) []*deployment {
	var live []*deployment
	for _, d := range deployments.List(tx, scope...) {
		if d.advance(tx.Now) {
			live = append(live, &d)
		}
	}
	return live
}

// settled returns the resources that exist, without their updates.
func settled(resources []resource) []resource {
	kept := slices.DeleteFunc(slices.Clone(resources), func(r resource) bool { return !r.exists() })
	for i := range kept {
		kept[i].Update = nil
	}
	return kept
}

// withUpdateState returns a copy of the resources in which every update has that state.
func withUpdateState(resources []resource, updateState string) []resource {
	resources = slices.Clone(resources)
	for i, r := range resources {
		if r.Update != nil {
			update := *r.Update
			update.State = updateState
			resources[i].Update = &update
		}
	}
	return resources
}
