package gcp

import (
	"context"
	"slices"

	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/resource"
)

func (r remote) listResources(ctx context.Context, deployment string) (all []*dm.Resource, err error) {
	err = r.api.Resources.List(r.project, deployment).Pages(ctx, func(page *dm.ResourcesListResponse) error {
		all = append(all, page.Resources...)
		return nil
	})
	return all, err
}

func exists(r *dm.Resource) bool { return r.Manifest != "" || r.Url != "" }

var apiAndVersion = lazyRegexp(`^https://(?:[\w.]+/)?(\w+)(?:\.googleapis\.com)?/(?:v\d\w*|alpha|beta)/`)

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
		theirs, err := r.listResources(ctx, other.Name)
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
		own, err = r.listResources(ctx, r.name)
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
func (r remote) checkDropped(ctx context.Context, live, want resource.Values) error {
	own, err := r.listResources(ctx, r.name)
	if err != nil {
		return classifyExisting("listing the resources of deployment "+r.name, err)
	}
	before, after := readTarget(live), readTarget(want)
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
