package gcp

import (
	"context"
	"path"

	im "google.golang.org/api/config/v1"
	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ = []resource.Finder{(*deployments)(nil), (*infraDeployments)(nil)}
	_ = []resource.Guided{(*deployments)(nil), (*infraDeployments)(nil)}
)

func (k *deployments) Find(ctx context.Context, place resource.Place, labels resource.Tags) (names []string, err error) {
	api, err := k.api()
	if err != nil {
		return nil, err
	}
	err = api.Deployments.List(place.Account).Pages(ctx, func(page *dm.DeploymentsListResponse) error {
		for _, d := range page.Deployments {
			held := map[string]any{}
			for _, label := range d.Labels {
				held[label.Key] = label.Value
			}
			if labels.AreOn(held) {
				names = append(names, d.Name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, classify("listing deployments", err)
	}
	return names, nil
}

func (k *infraDeployments) Find(ctx context.Context, place resource.Place, labels resource.Tags) (names []string, err error) {
	api, err := k.api()
	if err != nil {
		return nil, err
	}
	err = api.Projects.Locations.Deployments.List(infraRemote{place: place}.parent()).Pages(ctx, func(page *im.ListDeploymentsResponse) error {
		for _, d := range page.Deployments {
			held := map[string]any{}
			for key, value := range d.Labels {
				held[key] = value
			}
			if labels.AreOn(held) && d.State != "DELETED" {
				names = append(names, path.Base(d.Name))
			}
		}
		return checkReached(page.Unreachable)
	})
	if err != nil {
		return nil, classify("listing deployments", err)
	}
	return names, nil
}

func (*deployments) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{Files: []resource.File{{Path: "config.content", Name: "config.yaml"}, {Path: "imports.content", NamedBy: "name"}}}
}

func (*infraDeployments) ImportGuide() resource.ImportGuide {
	byFullName := func(fullName string) (parent, name string) { return "", path.Base(fullName) }
	return resource.ImportGuide{Links: []resource.Link{{Path: "externalValues.deployment", Type: infraDeclaration.Type, Split: byFullName}}}
}
