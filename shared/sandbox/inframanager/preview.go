package inframanager

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// previews are keyed by parent and id.
const previews core.Table[preview] = "inframanager.preview"

type preview struct {
	Name, Deployment, Mode string
	Settings               settings
	Start, End             time.Time
	// Revisions is how many the deployment had when it was planned against.
	Revisions int
	Changes   []change
	Failure   *failure
}

func onPreview(handle func(*call, preview) (output, *apiError)) handler {
	return func(c *call) (output, *apiError) {
		p, found := previews.Get(c.tx, c.parent, c.params["id"])
		if !found {
			return nil, notFound(c.parent + "/previews/" + c.params["id"])
		}
		return handle(c, p)
	}
}

func createPreview(c *call) (output, *apiError) {
	var request struct {
		settings
		Deployment, PreviewMode string
	}
	id := c.Query.Get("previewId")
	if id == "" {
		id = c.tx.NextID("preview-")
	}
	if refused := cmp.Or(checkID("previewId", id), c.decode(&request)); refused != nil {
		return nil, refused
	}
	p := preview{Name: c.parent + "/previews/" + id, Deployment: request.Deployment, Mode: request.PreviewMode, Settings: request.settings}
	d, found := findNamed(c.tx, p.Deployment)
	switch {
	case !slices.Contains([]string{"", "PREVIEW_MODE_UNSPECIFIED", "DEFAULT", "DELETE"}, p.Mode):
		return nil, invalid("Invalid value for previewMode: %q", p.Mode)
	case p.Deployment != "" && !found:
		return nil, notFound(p.Deployment)
	}
	p.Settings.Blueprint, p.Revisions = cmp.Or(p.Settings.Blueprint, d.Settings.Blueprint), d.Revisions
	if refused := cmp.Or(p.Settings.check(), checkRoom(p.Name, previews.Has(c.tx, c.parent, id), previews.Count(c.tx, c.parent))); refused != nil {
		return nil, refused
	}
	p.Changes, p.Failure = c.foresee(p, d)
	o := c.newOperation(operation{Verb: "create", Failure: p.Failure}, p.Name)
	p.Start, p.End = o.Start, o.End
	previews.Put(c.tx, p, c.parent, id)
	return c.record(o, "Preview", p.describe("SUCCEEDED")), nil
}

func (c *call) foresee(p preview, d *deployment) ([]change, *failure) {
	if d.checkFree() != nil {
		return nil, &failure{Code: "DEPLOYMENT_LOCK_ACQUIRE_FAILED", Detail: "The deployment is locked or busy"}
	}
	if p.Mode == "DELETE" {
		return plan(d.Resources, resources{}), nil
	}
	m, failed := c.load(p.Settings.Blueprint, "PREVIEW_BUILD_RUN_FAILED")
	if failed != nil {
		return nil, failed
	}
	return plan(d.Resources, m.resources), nil
}

func (p preview) describe(state string) output {
	return p.Settings.with(output{
		"name": p.Name, "deployment": p.Deployment, "previewMode": p.Mode, "createTime": p.Start, "state": state, "tfVersion": tfVersion,
	})
}

func getPreview(c *call, p preview) (output, *apiError) {
	switch d, found := findNamed(c.tx, p.Deployment); {
	case c.tx.Now.Before(p.End):
		return p.describe("CREATING"), nil
	case p.Failure != nil:
		result := p.Failure.describe(p.describe(stateFailed))
		result["errorStatus"] = output{"code": rpcAborted, "message": p.Failure.Detail}
		return result, nil
	case found && d.Revisions != p.Revisions:
		return p.describe("STALE"), nil
	}
	return p.describe("SUCCEEDED"), nil
}

func deletePreview(c *call, p preview) (output, *apiError) {
	previews.Delete(c.tx, c.parent, c.params["id"])
	return c.record(c.newOperation(operation{Verb: "delete"}, p.Name), "Preview", p.describe(stateDeleted)), nil
}

func listResourceChanges(c *call, p preview) (output, *apiError) {
	var items []output
	if c.tx.Now.Before(p.End) {
		p.Changes = nil
	}
	for i, change := range p.Changes {
		kind, name, _ := strings.Cut(change.Address, ".")
		name, _, _ = strings.Cut(name, "[")
		items = append(items, output{
			"name": fmt.Sprintf("%s/resourceChanges/change-%05d", p.Name, i), "intent": change.Intent,
			"terraformInfo": output{"address": change.Address, "type": kind, "resourceName": name},
		})
	}
	return c.page("resourceChanges", items)
}
