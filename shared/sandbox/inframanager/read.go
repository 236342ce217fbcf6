package inframanager

func (d *deployment) describe() output {
	result := d.Settings.with(output{
		"name": d.name(), "createTime": d.Created, "updateTime": d.Updated, "state": d.State, "lockState": d.LockState,
		"latestRevision": d.name() + "/revisions/" + d.latestRevision(), "tfVersion": tfVersion,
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
		"build": r.Build, "logs": logsOf(r.Build), "tfVersion": tfVersion,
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

func getRevision(c *call, d *deployment) (output, *apiError) {
	r, found := revisions.Get(c.tx, c.parent, d.ID, c.params["revision"])
	if !found {
		return nil, notFound(d.name() + "/revisions/" + c.params["revision"])
	}
	return c.describeRevision(d, r), nil
}

func listRevisions(c *call, d *deployment) (output, *apiError) {
	var items []output
	for _, r := range revisions.List(c.tx, c.parent, d.ID) {
		items = append(items, c.describeRevision(d, r))
	}
	return c.page("revisions", items)
}
