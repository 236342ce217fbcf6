package awsapi

import "github.com/specdrop/specdrop/shared/resource"

const TargetGroupType = "aws-native:elasticloadbalancingv2:TargetGroup"

// JoinsTargetGroup marks a text that is a target group's ARN, so that a scope keeps
// a fleet out of another scope's group, and a group in use is not deleted to free its name.
func JoinsTargetGroup(p resource.Property) resource.Property {
	return p.Is(resource.HoldsID).Touching(TargetGroupType)
}
