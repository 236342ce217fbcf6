// Package spot manages resources through Spot's API.
package spot

import (
	"context"
	"net/http"

	"github.com/specdrop/specdrop/shared/resource"
)

type Settings struct {
	// URL is a scheme and a host. Empty means Spot's production API.
	URL string
	// HTTPClient may be nil.
	HTTPClient *http.Client
	// Credentials is called for each request, and never before the first. It should cache.
	Credentials func(context.Context) (Credentials, error)
}

type Credentials struct {
	Token string
	// Account serves the specs that do not set spotinst:account.
	Account string
}

var (
	elastigroupDeclaration     = declaredOnce(declareElastigroup)
	beanstalkDeclaration       = declaredOnce(declareBeanstalk)
	oceanClusterDeclaration    = declaredOnce(declareOceanCluster)
	oceanLaunchSpecDeclaration = declaredOnce(declareOceanLaunchSpec)
	managedInstanceDeclaration = declaredOnce(declareManagedInstance)
	mrScalarDeclaration        = declaredOnce(declareMrScalar)
)

// Kinds returns Spot's kinds. Bad settings show when a kind is first used, as a spec without Spot needs none.
func Kinds(settings Settings) []resource.Kind {
	shared := newAPI(settings)
	return []resource.Kind{
		newElastigroup(shared),
		newOceanCluster(shared),
		newOceanLaunchSpec(shared),
		newBeanstalk(shared),
		newManagedInstance(shared),
		newMrScalar(shared),
	}
}
