package gcp

import (
	"cmp"
	"context"
	"slices"

	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// listResources takes any deployment of the project.
func (r remote) listResources(ctx context.Context, d *dm.Deployment) (all []*dm.Resource, err error) {
	r.name = d.Name
	err = r.api.Resources.List(r.project, r.name).Pages(ctx, func(page *dm.ResourcesListResponse) error {
		all = append(all, page.Resources...)
		return nil
	})
	if err == nil && len(all) == 0 {
		err = r.confirmEmpty(ctx, d)
	}
	return all, err
}

// confirmEmpty fails if the deployment's operation or manifest shows that it has resources.
func (r remote) confirmEmpty(ctx context.Context, d *dm.Deployment) error {
	op, link := cmp.Or(d.Operation, &dm.Operation{}), d.Manifest
	switch {
	case op.Error != nil && slices.ContainsFunc(op.Error.Errors, func(e *dm.OperationErrorErrors) bool { return e.Code == "RESOURCE_ERROR" }):
		return listLacks("the resource that failed")
	case op.OperationType == "delete" || op.OperationType == "stop": // They may all have gone since the manifest.
		return nil
	case op.OperationType == "preview" && op.Status == statusDone && failure(op) == "" && link == "" && d.Update != nil:
		link = d.Update.Manifest
	}
	manifest, err := r.manifest(ctx, link)
	if manifest == nil {
		return err
	}
	// An action need not be listed. A config that is too large to parse has many resources.
	expanded, _ := parseConfig(manifest.ExpandedConfig)
	if tooIntricate(manifest.ExpandedConfig) || slices.ContainsFunc(expanded.Resources, func(r configResource) bool { return r.Type != "" }) {
		return listLacks("the resources of the manifest")
	}
	return nil
}

func exists(r *dm.Resource) bool { return r.Manifest != "" || r.Url != "" }

var apiAndVersion = lazy.Regexp(`^https://(?:[\w.]+/)?(\w+)(?:\.googleapis\.com)?/(?:v\d\w*|alpha|beta)/`)

// addressOf leaves out the host and the API's version, which depend on how a config spells the type.
func addressOf(r *dm.Resource) string { return apiAndVersion().ReplaceAllString(r.Url, "$1/") }

// holdings looks for each of the resources in the project's other deployments.
func (r remote) holdings(ctx context.Context, own []*dm.Resource) ([]holding, error) {
	if len(own) == 0 {
		return nil, nil
	}
	var others []*dm.Deployment
	err := r.api.Deployments.List(r.project).Pages(ctx, func(page *dm.DeploymentsListResponse) error {
		others = append(others, page.Deployments...)
		return nil
	})
	if err == nil && !slices.ContainsFunc(others, func(d *dm.Deployment) bool { return d.Name == r.name }) {
		err = listLacks(r.name + " itself")
	}
	if err != nil {
		return nil, classify("listing the deployments that may share resources with "+r.name, err)
	}
	holdings := make([]holding, len(own))
	for i, mine := range own {
		holdings[i].what = identity{mine.Name, mine.Type}.String()
	}
	for _, other := range others {
		if other.Name == r.name {
			continue
		}
		theirs, err := r.listResources(ctx, other)
		if err != nil && !isNotFound(err) {
			return nil, classify("listing the resources of deployment "+other.Name, err)
		}
		busy := other.Operation != nil && other.Operation.Status != statusDone
		holds := finderIn(slices.DeleteFunc(theirs, func(r *dm.Resource) bool { return !busy && !exists(r) }))
		for i, mine := range own {
			if !holds(mine) {
				continue
			}
			if busy {
				return nil, waitForSharer(other.Name, holdings[i].what)
			}
			holdings[i].alsoIn = other.Name
		}
	}
	return holdings, nil
}

// finderIn goes by address, as two zones can have the same name, and by name and type where one side has no address.
func finderIn(resources []*dm.Resource) func(*dm.Resource) bool {
	addresses, names, unaddressed := map[string]bool{}, map[identity]bool{}, map[identity]bool{}
	for _, r := range resources {
		id := identity{r.Name, r.Type}
		addresses[addressOf(r)], names[id], unaddressed[id] = true, true, unaddressed[id] || r.Url == ""
	}
	return func(r *dm.Resource) bool {
		id := identity{r.Name, r.Type}
		if r.Url == "" {
			return names[id]
		}
		return addresses[addressOf(r)] || unaddressed[id]
	}
}

// safeDeletePolicy is the spec's policy, unless that would destroy what another deployment holds.
func (r remote) safeDeletePolicy(ctx context.Context, properties resource.Values) (string, error) {
	if deletePolicy(properties) == abandon {
		return abandon, nil
	}
	deployment, err := r.get(ctx)
	var own []*dm.Resource
	if err == nil {
		own, err = r.listResources(ctx, deployment)
	}
	switch {
	case isNotFound(err): // Reads can lag, so the delete is still sent, but nothing unseen is destroyed.
		return abandon, nil
	case err != nil:
		return "", classify("reading deployment "+r.name, err)
	case deployment.Operation != nil && deployment.Operation.Status != statusDone: // It may yet acquire something.
		return "", (&snapshot{Deployment: deployment}).waitForOperation()
	}
	holdings, err := r.holdings(ctx, slices.DeleteFunc(own, func(r *dm.Resource) bool { return !exists(r) }))
	if err != nil {
		return "", err
	}
	return sparingPolicy(r.name, holdings, "gcloud deployment-manager deployments delete "+r.name+" --project="+r.project+" --delete-policy=ABANDON")
}

// checkDropped refuses an update that is known to drop a resource that another deployment holds.
func (r remote) checkDropped(ctx context.Context, now *snapshot, want resource.Values) error {
	own, err := r.listResources(ctx, now.Deployment)
	if err != nil {
		return classifyExisting("listing the resources of deployment "+r.name, err)
	}
	before, after := readTarget(now.live.Properties), readTarget(want)
	hasTemplates := len(after.templates()) > 0
	holdings, err := r.holdings(ctx, slices.DeleteFunc(own, func(r *dm.Resource) bool {
		id, leaving := identity{r.Name, r.Type}, r.Update != nil && r.Update.Intent == destroy
		return !exists(r) || after.declares(id) || hasTemplates && !before.declares(id) && !leaving
	}))
	if shared := sharedAmong(holdings); len(shared) > 0 {
		return refuseToDestroy("updating deployment "+r.name, shared, "Set deletePolicy: ABANDON for this update")
	}
	return err
}
