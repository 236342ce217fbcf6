package inframanager

import (
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Deployments are keyed by parent and id, and a deleted one stays until its id is used again.
// Revisions add their own id to that key.
const (
	deployments core.Table[deployment] = "inframanager.deployment"
	revisions   core.Table[revision]   = "inframanager.revision"
)

type deployment struct {
	Parent, ID       string
	Settings         settings
	Created, Updated time.Time
	Revisions        int
	// Terraform is its version, or empty for the newest.
	Terraform string
	state
	// Operation is the running or the latest one. While it runs, Outcome is set.
	Operation operation
	Outcome   *state
}

// state is what an operation changes.
type state struct {
	State     string
	Failure   *failure
	Resources resources
	// Outputs are those of the last revision that was applied.
	Outputs   map[string]tfOutput
	LockState string
	Lock      lock
	// Abandoned is set on a deleted deployment whose resources live on.
	Abandoned bool
}

type lock struct {
	ID    string
	Taken time.Time
}

type revision struct {
	ID, Action string
	Settings   settings
	Terraform  string
	Start, End time.Time
	Build      string
	Outputs    map[string]tfOutput
	Failure    *failure
	// Resources are those that exist once it has ended. A revision whose module could not be loaded lists none.
	Resources resources
}

const (
	stateActive  = "ACTIVE"
	stateFailed  = "FAILED"
	stateDeleted = "DELETED"
	locked       = "LOCKED"
	unlocked     = "UNLOCKED"
)

func (d *deployment) name() string { return d.Parent + "/deployments/" + d.ID }

func (d *deployment) latestRevision() string { return "r-" + strconv.Itoa(d.Revisions-1) }

// advance ends the operation if it is due, and reports whether the deployment still exists.
func (d *deployment) advance(now time.Time) bool {
	if d.Outcome != nil && !now.Before(d.Operation.End) {
		d.state, d.Outcome, d.Updated = *d.Outcome, nil, d.Operation.End
	}
	return d.State != stateDeleted
}

func findNamed(tx *core.Tx, name string) (*deployment, bool) {
	parent, id, _ := strings.Cut(name, "/deployments/")
	d, found := deployments.Get(tx, parent, id)
	return &d, found && d.advance(tx.Now)
}

// liveDeployments takes a parent, or nothing for all of them.
func liveDeployments(tx *core.Tx, scope ...string) []*deployment {
	var live []*deployment
	for _, d := range deployments.List(tx, scope...) {
		if d.advance(tx.Now) {
			live = append(live, &d)
		}
	}
	return live
}

// onDeployment hands over the deployment that the path names, as it is by now.
func onDeployment(handle func(*call, *deployment) (output, *apiError)) handler {
	return func(c *call) (output, *apiError) {
		name := c.parent + "/deployments/" + c.params["id"]
		d, found := findNamed(c.tx, name)
		if !found {
			return nil, notFound(name)
		}
		return handle(c, d)
	}
}
