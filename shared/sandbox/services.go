package sandbox

import (
	"github.com/specdrop/specdrop/shared/sandbox/codedeploy"
	"github.com/specdrop/specdrop/shared/sandbox/deploymentmanager"
	"github.com/specdrop/specdrop/shared/sandbox/inframanager"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/spot"
)

// services are asked in order whether a request is theirs.
func services() []core.Service {
	return []core.Service{
		codedeploy.Service{},
		deploymentmanager.Service{},
		inframanager.Service{},
		spot.Service{},
	}
}

func (s *Sandbox) Spot() spot.Inspector { return spot.Inspect(s.server.Store) }

func (s *Sandbox) CodeDeploy() codedeploy.Inspector { return codedeploy.Inspect(s.server.Store) }

func (s *Sandbox) DeploymentManager() deploymentmanager.Inspector {
	return deploymentmanager.Inspect(s.server.Store)
}

func (s *Sandbox) InfraManager() inframanager.Inspector { return inframanager.Inspect(s.server.Store) }
