package gcp

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	im "google.golang.org/api/config/v1"

	"github.com/specdrop/specdrop/shared/resource"
)

// safeDeletePolicy is the spec's policy, unless that would destroy what another deployment holds.
// Two deployments are compared only if one of them imports existing resources.
func (r infraRemote) safeDeletePolicy(ctx context.Context, now *im.Deployment, properties resource.Values) (string, error) {
	if now == nil || deletePolicy(properties) == abandon { // Reads can lag, and nothing unseen is destroyed.
		return abandon, nil
	}
	others, err := r.projectDeployments(ctx)
	if err != nil {
		return "", classify("listing the deployments that may share resources with "+r.name, err)
	}
	others = slices.DeleteFunc(others, func(d *im.Deployment) bool {
		return d.Name == now.Name || d.State == "DELETED" || !d.ImportExistingResources && !now.ImportExistingResources
	})
	if len(others) == 0 {
		return destroy, nil
	}
	own, err := r.heldBy(ctx, now)
	if err != nil {
		return "", err
	}
	for _, other := range others {
		theirs, err := r.heldBy(ctx, other)
		if err != nil {
			return "", err
		}
		for id, mine := range own {
			if _, shared := theirs[id]; !shared {
				continue
			}
			if isBusy(other) {
				return "", waitForSharer(path.Base(other.Name), mine.what)
			}
			own[id] = holding{mine.what, path.Base(other.Name)}
		}
	}
	return sparingPolicy(r.name, slices.Collect(maps.Values(own)), "gcloud infra-manager deployments delete "+r.fullName()+" --delete-policy=abandon")
}

// projectDeployments covers every location, as a deployment's own does not bound where its resources are.
func (r infraRemote) projectDeployments(ctx context.Context) (all []*im.Deployment, err error) {
	err = r.api.List("projects/"+r.place.Account).Pages(ctx, func(locations *im.ListLocationsResponse) error {
		for _, location := range locations.Locations {
			err := r.api.Deployments.List(location.Name).Pages(ctx, func(page *im.ListDeploymentsResponse) error {
				if len(page.Unreachable) > 0 {
					return fmt.Errorf("%s cannot be reached", location.Name)
				}
				all = append(all, page.Deployments...)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return all, err
}

// heldBy gives the resources of a deployment's latest revision, by their Terraform id and type.
func (r infraRemote) heldBy(ctx context.Context, d *im.Deployment) (map[identity]holding, error) {
	held := map[identity]holding{}
	if d.LatestRevision == "" {
		return held, nil
	}
	err := r.api.Deployments.Revisions.Resources.List(d.LatestRevision).Pages(ctx, func(page *im.ListResourcesResponse) error {
		for _, item := range page.Resources {
			gone := item.Intent == destroy && item.State == "RECONCILED"
			if info := item.TerraformInfo; info != nil && info.Id != "" && !gone {
				id := identity{info.Id, info.Type}
				held[id] = holding{what: id.String()}
			}
		}
		return nil
	})
	if err != nil {
		return nil, classifyExisting("listing the resources of deployment "+path.Base(d.Name), err)
	}
	return held, nil
}
