package inframanager

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

func (d *deployment) checkIdle() *apiError {
	if d.Outcome == nil {
		return nil
	}
	return core.GoogleErrorf(http.StatusConflict, "aborted", "Unable to queue the operation: '%s' is busy with %s", d.name(), d.Operation.ID)
}

func (d *deployment) checkFree() *apiError {
	if d.Outcome == nil && d.LockState == locked {
		return core.GoogleErrorf(http.StatusBadRequest, "failedPrecondition", "'%s' is locked", d.name())
	}
	return d.checkIdle()
}

func createDeployment(c *call) (output, *apiError) {
	d := &deployment{Parent: c.parent, ID: c.Query.Get("deploymentId"), Created: c.tx.Now, state: state{State: "CREATING", LockState: unlocked}}
	if refused := cmp.Or(checkID("deploymentId", d.ID), c.decode(&d.Settings)); refused != nil {
		return nil, refused
	}
	_, taken := findNamed(c.tx, d.name())
	count := deployments.Count(c.tx, c.parent)
	if count >= maxObjects { // Deleted ones are slow to tell apart.
		count = len(liveDeployments(c.tx, c.parent))
	}
	if refused := cmp.Or(d.Settings.check(), checkRoom(d.name(), taken, count)); refused != nil {
		return nil, refused
	}
	revisions.Delete(c.tx, c.parent, d.ID) // A deleted namesake may have left some.
	return c.revise(d, "create", "CREATE"), nil
}

func patchDeployment(c *call, d *deployment) (output, *apiError) {
	var request settings
	if refused := c.decode(&request); refused != nil {
		return nil, refused
	}
	next, refused := d.Settings.overwrite(request, c.Query.Get("updateMask"))
	if refused := cmp.Or(refused, next.check(), d.checkFree(), d.checkVersion(next.TfVersionConstraint)); refused != nil {
		return nil, refused
	}
	if next.ArtifactsGcsBucket != d.Settings.ArtifactsGcsBucket {
		return nil, invalid("artifactsGcsBucket cannot be changed, added or removed")
	}
	d.Settings, d.State, d.Failure = next, "UPDATING", nil
	return c.revise(d, "update", "UPDATE"), nil
}

// revise makes a revision of the deployment's settings, and starts to apply it.
func (c *call) revise(d *deployment, verb, action string) output {
	const code = "APPLY_BUILD_RUN_FAILED"
	d.Revisions++
	d.Terraform = d.versionFor(d.Settings.TfVersionConstraint)
	r := revision{ID: d.latestRevision(), Action: action, Settings: d.Settings, Terraform: d.Terraform, Start: c.tx.Now, End: c.tx.Now.Add(c.tx.Operation), Build: c.tx.NextUUID()}
	outcome := d.state
	var m module
	if m, r.Failure = c.load(d.Settings.Blueprint, code); r.Failure == nil {
		outcome.Resources, r.Failure = apply(d.Resources, m.resources, code)
		r.Resources = outcome.Resources
	}
	if r.Failure == nil {
		outcome.State, outcome.Outputs, r.Outputs = stateActive, m.outputs, m.outputs
	} else {
		outcome.State, outcome.Failure = stateFailed, revisionFailed(r.ID)
	}
	revisions.Put(c.tx, r, c.parent, d.ID, r.ID)
	return c.begin(d, operation{Verb: verb, Build: r.Build, Failure: outcome.Failure}, outcome)
}

func revisionFailed(id string) *failure {
	return &failure{Code: "REVISION_FAILED", Detail: "Revision " + id + " failed"}
}

func deleteDeployment(c *call, d *deployment) (output, *apiError) {
	policy := c.Query.Get("deletePolicy")
	switch {
	case !slices.Contains([]string{"", "DELETE_POLICY_UNSPECIFIED", "DELETE", "ABANDON"}, policy):
		return nil, invalid("Invalid value for deletePolicy: %q", policy)
	case c.Query.Get("force") != "true":
		return nil, core.GoogleErrorf(http.StatusBadRequest, "failedPrecondition", "'%s' has revisions: set force to delete them too", d.name())
	}
	if refused := d.checkFree(); refused != nil {
		return nil, refused
	}
	d.State, d.Failure = "DELETING", nil
	outcome := d.state
	outcome.State, outcome.Abandoned = stateDeleted, policy == "ABANDON"
	if !outcome.Abandoned {
		if outcome.Resources, outcome.Failure = apply(d.Resources, resources{}, "DELETE_BUILD_RUN_FAILED"); outcome.Failure != nil {
			outcome.State = stateFailed
		}
	}
	return c.begin(d, operation{Verb: "delete", Build: c.tx.NextUUID(), Failure: outcome.Failure}, outcome), nil
}

func lockDeployment(c *call, d *deployment) (output, *apiError) {
	if refused := d.checkFree(); refused != nil {
		return nil, refused
	}
	outcome := d.state
	// Above 2^53, as real ids are.
	outcome.LockState, outcome.Lock = locked, lock{strconv.FormatUint(1<<62+c.tx.Next("inframanager.lock"), 10), c.tx.Now}
	d.LockState = "LOCKING"
	return c.begin(d, operation{Verb: "lock"}, outcome), nil
}

func unlockDeployment(c *call, d *deployment) (output, *apiError) {
	var request struct{ LockID string }
	if refused := cmp.Or(c.decode(&request), d.checkIdle(), d.checkLocked()); refused != nil {
		return nil, refused
	}
	if request.LockID != d.Lock.ID {
		return nil, invalid("%q is not the id of the deployment's lock", request.LockID)
	}
	outcome := d.state
	outcome.LockState, outcome.Lock = unlocked, lock{}
	d.LockState = "UNLOCKING"
	return c.begin(d, operation{Verb: "unlock"}, outcome), nil
}

func (d *deployment) checkLocked() *apiError {
	if d.Lock.ID != "" {
		return nil
	}
	return core.GoogleErrorf(http.StatusBadRequest, "failedPrecondition", "'%s' is not locked", d.name())
}

func exportLock(_ *call, d *deployment) (output, *apiError) {
	return output{"lockId": d.Lock.ID, "createTime": d.Lock.Taken, "who": "operator@sandbox", "version": d.terraform()}, d.checkLocked()
}
