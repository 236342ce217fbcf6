package deploymentmanager

import (
	"cmp"
	"net/http"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const maxDeployments = 1000

// onDeployment hands over the deployment that the path names, as it is by now.
func onDeployment(handle func(*call, *deployment) (output, *apiError)) handler {
	return func(c *call) (output, *apiError) {
		d, found := findDeployment(c.tx, c.project, c.params["deployment"])
		if !found {
			return nil, c.notFound("deployments", c.params["deployment"])
		}
		return handle(c, d)
	}
}

func (c *call) checkIdle(d *deployment) *apiError {
	if d.Outcome == nil {
		return nil
	}
	return core.GoogleErrorf(http.StatusConflict, "conflict", "Resource '%s' has an ongoing conflicting operation: '%s'.",
		c.path("deployments", d.Name), c.path("operations", d.Operation.Name))
}

func (r request) checkFingerprint(d *deployment) *apiError {
	if r.Fingerprint == d.Fingerprint {
		return nil
	}
	return core.GoogleErrorf(http.StatusPreconditionFailed, "conditionNotMet", "The fingerprint %q is not the deployment's current one.", r.Fingerprint)
}

// over returns the base with whatever the request sets.
func (r request) over(base version) version {
	if r.Description != nil {
		base.Description = *r.Description
	}
	if r.Labels != nil {
		base.Labels = r.Labels
	}
	return base
}

func insertDeployment(c *call) (output, *apiError) {
	r, refused := c.request()
	if refused := cmp.Or(refused, checkName("resource.name", r.Name)); refused != nil {
		return nil, refused
	}
	switch _, taken := findDeployment(c.tx, c.project, r.Name); {
	case r.Target == nil:
		return nil, invalid("Required field 'resource.target' not specified")
	case taken:
		return nil, core.GoogleErrorf(http.StatusConflict, "duplicate", "'%s' already exists and cannot be created.", c.path("deployments", r.Name))
	case deployments.Count(c.tx, c.project) >= maxDeployments && len(liveDeployments(c.tx, c.project)) >= maxDeployments:
		return nil, core.GoogleErrorf(http.StatusForbidden, "quotaExceeded", "A project holds at most %d deployments.", maxDeployments)
	}
	manifests.Delete(c.tx, c.project, r.Name) // A deleted namesake may have left some.
	d := &deployment{Project: c.project, Name: r.Name, ID: c.nextID(), InsertTime: c.tx.Now, UpdateTime: c.tx.Now}
	d.Applied = r.over(version{})
	next := d.Applied
	next.Manifest = c.newManifest(d.Name, *r.Target).Name
	return c.change(d, "insert", next, r.policies, r.preview), nil
}

// updateDeployment serves PUT, which clears what it omits, and PATCH, which keeps it.
func updateDeployment(c *call, d *deployment) (output, *apiError) {
	r, refused := c.request()
	if refused := cmp.Or(refused, c.checkIdle(d), r.checkFingerprint(d)); refused != nil {
		return nil, refused
	}
	patch := c.Method == http.MethodPatch
	switch {
	case r.Name != d.Name && (r.Name != "" || !patch):
		return nil, invalid("The name in the body, %q, must be the deployment's name, %q", r.Name, d.Name)
	case d.Preview != nil:
		return commitPreview(c, d, r)
	case r.Target == nil && (r.preview || d.Applied.Manifest == ""):
		return nil, invalid("Required field 'resource.target' not specified")
	}
	next := version{Manifest: d.Applied.Manifest}
	if patch {
		next = d.Applied
	}
	if r.Target != nil {
		if patch && r.Target.Imports == nil {
			previous, _ := manifests.Get(c.tx, c.project, d.Name, d.Applied.Manifest)
			r.Target.Imports = previous.Target.Imports
		}
		next.Manifest = c.newManifest(d.Name, *r.Target).Name
	}
	return c.change(d, "update", r.over(next), r.policies, r.preview), nil
}

func commitPreview(c *call, d *deployment, r request) (output, *apiError) {
	if r.Target != nil || r.preview || c.Query.Has("createPolicy") || c.Query.Has("deletePolicy") {
		return nil, invalid("Deployment %q is in preview. Commit it with no config and no policies, or cancel the preview first.", d.Name)
	}
	return c.change(d, "update", r.over(*d.Update), *d.Preview, false), nil
}

func cancelPreview(c *call, d *deployment) (output, *apiError) {
	r, refused := c.request()
	if refused := cmp.Or(refused, c.checkIdle(d), r.checkFingerprint(d)); refused != nil {
		return nil, refused
	}
	if d.Preview == nil {
		return nil, invalid("Deployment %q is not in preview.", d.Name)
	}
	return c.begin(d, "cancelPreview", outcome{State: state{Applied: d.Applied, Resources: settled(d.Resources)}}), nil
}

// stopDeployment ends the running operation before any of its work has taken effect.
func stopDeployment(c *call, d *deployment) (output, *apiError) {
	r, refused := c.request()
	if refused := cmp.Or(refused, r.checkFingerprint(d)); refused != nil {
		return nil, refused
	}
	if d.Outcome == nil {
		return nil, invalid("Deployment %q has no ongoing operation.", d.Name)
	}
	stopped := d.Operation
	stopped.End, stopped.Errors = c.tx.Now, []operationError{{Code: "OPERATION_CANCELED", Message: "The operation was stopped."}}
	operations.Put(c.tx, stopped, c.project, stopped.Name)
	return c.begin(d, "stop", outcome{State: state{Applied: d.Applied, Update: d.Update, Resources: withUpdateState(d.Resources, "ABORTED")}}), nil
}

func deleteDeployment(c *call, d *deployment) (output, *apiError) {
	p, refused := c.policies()
	if refused := cmp.Or(refused, c.checkIdle(d)); refused != nil {
		return nil, refused
	}
	d.state = state{Applied: d.Applied, Resources: c.plan(settled(d.Resources), manifest{}, p)}
	c.release(d.Resources)
	return c.begin(d, "delete", outcome{Deleted: true}), nil
}
