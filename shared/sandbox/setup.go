package sandbox

import (
	"github.com/specdrop/specdrop/shared/sandbox/cloudformation"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/iam"
	"github.com/specdrop/specdrop/shared/sandbox/sns"
)

// These add to what look-ups can find. Each service's package has the standard objects that are there from the start.

func (s *Sandbox) EC2(region string) ec2.Setup {
	return ec2.Setup{Store: s.server.Store, Region: region}
}

func (s *Sandbox) IAM() iam.Setup { return iam.Setup{Store: s.server.Store} }

func (s *Sandbox) SNS(region string) sns.Setup {
	return sns.Setup{Store: s.server.Store, Region: region}
}

func (s *Sandbox) CloudFormation(region string) cloudformation.Setup {
	return cloudformation.Setup{Store: s.server.Store, Region: region}
}
