package inframanager

import (
	"cmp"
	"path"
	"strings"
)

func (d *deployment) describe() output {
	result := d.Settings.with(output{
		"name": d.name(), "createTime": d.Created, "updateTime": d.Updated, "state": d.State, "lockState": d.LockState,
		"latestRevision": d.name() + "/revisions/" + d.latestRevision(), "tfVersion": d.terraform(),
	})
	if d.Failure != nil {
		d.Failure.describe(result)["stateDetail"] = d.Failure.Detail
	}
	return result
}

func getDeployment(_ *call, d *deployment) (output, *apiError) { return d.describe(), nil }

func listDeployments(c *call) (output, *apiError) {
	var items []output
	for _, d := range liveDeployments(c.tx, c.parent) {
		items = append(items, d.describe())
	}
	return c.page("deployments", items)
}

func logsOf(build string) string { return "gs://sandbox-blueprint-config/logs/" + build }

func (c *call) describeRevision(d *deployment, r revision) output {
	r.Settings.Labels, r.Settings.Annotations, r.Settings.ArtifactsGcsBucket = nil, nil, "" // A revision has no such fields.
	result := r.Settings.with(output{
		"name": d.name() + "/revisions/" + r.ID, "action": r.Action, "createTime": r.Start, "updateTime": r.End,
		"build": r.Build, "logs": logsOf(r.Build), "tfVersion": cmp.Or(r.Terraform, tfVersion),
	})
	switch {
	case c.tx.Now.Before(r.End):
		result["state"], result["updateTime"] = "APPLYING", r.Start
	case r.Failure != nil:
		result["state"], result["stateDetail"], result["errorLogs"] = stateFailed, r.Failure.Detail, logsOf(r.Build)+"/errors.json"
		r.Failure.describe(result)
	default:
		result["state"], result["applyResults"] = "APPLIED", output{"outputs": r.Outputs}
	}
	return result
}

func onRevision(handle func(*call, *deployment, revision) (output, *apiError)) handler {
	return onDeployment(func(c *call, d *deployment) (output, *apiError) {
		r, found := revisions.Get(c.tx, c.parent, d.ID, c.params["revision"])
		if !found {
			return nil, notFound(d.name() + "/revisions/" + c.params["revision"])
		}
		return handle(c, d, r)
	})
}

func getRevision(c *call, d *deployment, r revision) (output, *apiError) {
	return c.describeRevision(d, r), nil
}

// listResources gives a resource its name and value as an id, so that modules that are alike hold the same ones.
func listResources(c *call, d *deployment, r revision) (output, *apiError) {
	var items []output
	for address, value := range r.Resources {
		tfType, name, _ := strings.Cut(address, ".")
		name, _, _ = strings.Cut(name, "[")
		items = append(items, output{
			"name": d.name() + "/revisions/" + r.ID + "/resources/" + address, "state": "RECONCILED",
			"terraformInfo": output{"address": address, "type": tfType, "id": name + "/" + strings.Trim(value, `"`)},
		})
	}
	return c.page("resources", items)
}

// listLocations gives those that are in use, as the sandbox takes any name for one.
func listLocations(c *call) (output, *apiError) {
	var items []output
	for _, d := range liveDeployments(c.tx) {
		if strings.HasPrefix(d.Parent, "projects/"+c.params["project"]+"/") {
			items = append(items, output{"name": d.Parent, "locationId": path.Base(d.Parent)})
		}
	}
	return c.page("locations", items)
}

func listRevisions(c *call, d *deployment) (output, *apiError) {
	var items []output
	for _, r := range revisions.List(c.tx, c.parent, d.ID) {
		items = append(items, c.describeRevision(d, r))
	}
	return c.page("revisions", items)
}
