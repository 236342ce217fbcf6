package deploymentmanager

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const intentUpdate = "UPDATE"

// abandoned holds resources that outlived their deployment, keyed by project, type and name.
const abandoned core.Table[Resource] = "deploymentmanager.abandoned"

// change starts the operation that applies or previews a version.
func (c *call) change(d *deployment, kind string, next version, p policies, preview bool) output {
	m, _ := manifests.Get(c.tx, c.project, d.Name, next.Manifest)
	d.Update, d.Preview = &next, nil
	if m.Problem != "" {
		d.Resources = settled(d.Resources)
		return c.begin(d, kind, outcome{State: d.state, Errors: []operationError{{
			Code:     "MANIFEST_EXPANSION_USER_ERROR",
			Location: "/deployments/" + d.Name + "/manifests/" + m.Name,
			Message:  "Manifest expansion encountered the following errors: " + m.Problem,
		}}})
	}
	d.Resources = c.plan(settled(d.Resources), m, p)
	if preview {
		return c.begin(d, "preview", outcome{State: state{d.Applied, d.Update, &p, withUpdateState(d.Resources, "IN_PREVIEW")}})
	}
	return c.begin(d, kind, c.carryOut(d))
}

// plan gives an update to each resource that the manifest adds, changes or drops.
func (c *call) plan(resources []resource, m manifest, p policies) []resource {
	update := func(intent string, want declared) *resourceUpdate {
		return &resourceUpdate{Intent: intent, State: "IN_PROGRESS", Manifest: m.Name, Declared: want}
	}
	position := map[[2]string]int{}
	for i, r := range resources {
		position[[2]string{r.Type, r.Name}] = i
		resources[i].Update = update(p.Delete, declared{})
	}
	for _, want := range m.Resources {
		switch i, known := position[[2]string{want.Type, want.Name}]; {
		case !known:
			resources = append(resources, resource{ID: c.nextID(), Name: want.Name, Type: want.Type, Update: update(p.Create, want)})
		case resources[i].Properties != want.Properties:
			resources[i].Update = update(intentUpdate, want)
		default:
			resources[i].Update = nil
		}
	}
	slices.SortStableFunc(resources, func(a, b resource) int { return strings.Compare(a.Name, b.Name) })
	return resources
}

func (r resource) leaving() bool {
	return r.Update != nil && (r.Update.Intent == destroy || r.Update.Intent == abandon)
}

// carryOut works out what the planned updates will come to. When one fails,
// the others still take effect, but nothing is removed.
func (c *call) carryOut(d *deployment) outcome {
	var failures []operationError
	resources := withUpdateState(d.Resources, "ABORTED")
	for i, r := range resources {
		if r.Update == nil || r.leaving() {
			continue
		}
		if failure := c.attempt(d, r); failure != nil {
			r.Update.State, r.Update.Error = "FAILED", failure
			failures = append(failures, *failure)
			continue
		}
		resources[i].Properties, resources[i].Manifest, resources[i].Update = r.Update.Declared.Properties, r.Update.Manifest, nil
	}
	if len(failures) > 0 {
		return outcome{State: state{Applied: d.Applied, Update: d.Update, Resources: resources}, Errors: failures}
	}
	c.release(resources)
	return outcome{State: state{Applied: *d.Update, Resources: slices.DeleteFunc(resources, resource.leaving)}}
}

func (c *call) attempt(d *deployment, r resource) *operationError {
	var status int
	var message string
	switch {
	case r.Update.Declared.Unhealthy:
		status, message = http.StatusBadRequest, "The resource '"+r.Name+"' did not become healthy"
	case r.Update.Intent == acquireOnly && !c.existsInProject(r):
		status, message = http.StatusNotFound, "The resource '"+r.Name+"' was not found"
	case r.Update.Intent == createOnly && c.existsInProject(r):
		status, message = http.StatusConflict, "The resource '"+r.Name+"' already exists"
	default:
		return nil
	}
	detail, _ := json.Marshal(output{ // Strings and numbers always encode.
		"ResourceType": r.Type, "ResourceErrorCode": strconv.Itoa(status),
		"ResourceErrorMessage": output{"code": status, "message": message},
	})
	return &operationError{"RESOURCE_ERROR", "/deployments/" + d.Name + "/resources/" + r.Name, string(detail)}
}

func (c *call) existsInProject(r resource) bool {
	same := func(other resource) bool { return other.exists() && other.Type == r.Type && other.Name == r.Name }
	return abandoned.Has(c.tx, c.project, r.Type, r.Name) ||
		slices.ContainsFunc(liveDeployments(c.tx, c.project), func(d *deployment) bool { return slices.ContainsFunc(d.Resources, same) })
}

// release records which of the resources that leave a deployment live on.
func (c *call) release(resources []resource) {
	for _, r := range resources {
		switch {
		case !r.leaving():
		case r.Update.Intent == abandon:
			abandoned.Put(c.tx, Resource{r.Name, r.Type, r.Properties}, c.project, r.Type, r.Name)
		default:
			abandoned.Delete(c.tx, c.project, r.Type, r.Name)
		}
	}
}
