package sandbox

import (
	"github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/sandbox/cloudformation"
	"github.com/specdrop/specdrop/shared/sandbox/cloudwatch"
	"github.com/specdrop/specdrop/shared/sandbox/codedeploy"
	"github.com/specdrop/specdrop/shared/sandbox/deploymentmanager"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/elbv2"
	"github.com/specdrop/specdrop/shared/sandbox/iam"
	"github.com/specdrop/specdrop/shared/sandbox/inframanager"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/shared/sandbox/sns"
	"github.com/specdrop/specdrop/shared/sandbox/spot"
	"github.com/specdrop/specdrop/shared/sandbox/sts"
)

var codeDeploy = codedeploy.Service{Fleets: autoscaling.Fleets{}}

// services are asked in order whether a request is theirs.
func services() []core.Service {
	return []core.Service{
		codeDeploy,
		cloudwatch.Service{},
		autoscaling.Service(codeDeploy.CatchUp),
		ec2.Service(settle),
		elbv2.Service(autoscaling.Fleets{}.Targets),
		lambda.Service{},
		sts.Service(),
		iam.Service(),
		sns.Service(),
		cloudformation.Service(),
		deploymentmanager.Service{},
		inframanager.Service{},
		&spot.Service{},
	}
}

// settle saves all progress so far, so that a change to what it depends on cannot rewrite the past.
func settle(tx *core.Tx) {
	codeDeploy.CatchUp(tx)
	autoscaling.Settle(tx)
}

func (s *Sandbox) AutoScaling() autoscaling.Inspector {
	return autoscaling.Inspect(s.server.Store, codeDeploy.CatchUp)
}

func (s *Sandbox) LoadBalancing() elbv2.Inspector { return elbv2.Inspect(s.server.Store) }

func (s *Sandbox) Spot() spot.Inspector { return spot.Inspect(s.server.Store) }

func (s *Sandbox) CodeDeploy() codedeploy.Inspector { return codeDeploy.Inspect(s.server.Store) }

func (s *Sandbox) DeploymentManager() deploymentmanager.Inspector {
	return deploymentmanager.Inspect(s.server.Store)
}

func (s *Sandbox) InfraManager() inframanager.Inspector { return inframanager.Inspect(s.server.Store) }
