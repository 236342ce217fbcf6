package infra

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/specdrop/specdrop/infra/internal/fleetpolicy"
)

// newFleetPolicy is a managed policy, which leaves the room for a role's inline ones to the scopes.
func newFleetPolicy(scope constructs.Construct, instanceProfiles []string) awsiam.ManagedPolicy {
	managed, fleets := newPolicy(scope, "FleetPolicy", fleetpolicy.Description)
	fleets.addAll(fleetpolicy.Statements)
	if len(instanceProfiles) > 0 {
		fleets(denyOtherProfiles(instanceProfiles))
	}
	explain(managed,
		wildcard(`:(application:|deploymentconfig:|deploymentgroup:|autoScalingGroup:|launchConfiguration:|launch-template/|targetgroup/)\*$`,
			"Specs choose their objects' names and regions, after the stack is deployed."),
		wildcard(`:role/aws-service-role/autoscaling\.amazonaws\.com/\*$`, "IAM names Auto Scaling's service-linked role."),
		wildcard(`::parameter/aws/service/\*$`, "These parameters are AWS's own, and public."),
		wildcard(`^Resource::\*$`, "These actions take no resource, or cover whichever images, subnets, instances and metrics specs name. "+
			"DescribeAlarms returns composite alarms only for *."))
	return managed
}

// newAuxiliaryPolicy has what there is no room for in the fleet policy.
func newAuxiliaryPolicy(scope constructs.Construct, checkFunctions []string) awsiam.ManagedPolicy {
	managed, auxiliary := newPolicy(scope, "AuxiliaryPolicy", fleetpolicy.AuxiliaryDescription)
	auxiliary.addAll(fleetpolicy.Auxiliary)
	var functions []string
	for _, name := range checkFunctions {
		functions = append(functions, fleetpolicy.BeforeFunctionName+name, fleetpolicy.BeforeFunctionName+name+fleetpolicy.AnyQualifier)
	}
	auxiliary.allowIf(condition("StringEquals", fleetpolicy.AccountKey, awscdk.Aws_ACCOUNT_ID()), fleetpolicy.CallAction, functions...)
	explain(managed,
		wildcard(`:(alarm:|dataset/|targetgroup/)\*$`, "Specs choose their objects' names and regions, after the stack is deployed."),
		wildcard(`:role/aws-service-role/(elasticloadbalancing|ssm\.alarms\.cloudwatch)\.amazonaws\.com/\*$`, "IAM names these service-linked roles."),
		wildcard(`:(role/|instance-profile/|sns:\*:.+:)\*$`, "Specs look these up by name, and only read them."),
		wildcard(`:lambda:\*:\*:function:`, "The operator chose these names. A condition keeps them to this account."),
		wildcard(`^Resource::\*$`, "These reads take no resource, or one in another account."))
	return managed
}

func (g grantee) addAll(statements []fleetpolicy.Statement) {
	for _, s := range statements {
		var conditions *map[string]any
		if s.If.Key != "" {
			conditions = condition(s.If.Operator, s.If.Key, s.If.Value())
		}
		added := statement(conditions, strings.Join(s.Actions, " "), inThisStack(s.Resources...)...)
		if s.Deny {
			added.SetEffect(awsiam.Effect_DENY)
		}
		g(added)
	}
}

func inThisStack(arns ...string) (filled []string) {
	fill := strings.NewReplacer(fleetpolicy.Partition, *awscdk.Aws_PARTITION(), fleetpolicy.Account, *awscdk.Aws_ACCOUNT_ID())
	for _, arn := range arns {
		filled = append(filled, fill.Replace(arn))
	}
	return filled
}

// denyOtherProfiles lets through an instance that has no profile.
func denyOtherProfiles(names []string) awsiam.PolicyStatement {
	var arns []string
	for _, name := range names {
		arns = append(arns, fleetpolicy.BeforeProfileName+name)
	}
	denial := statement(&map[string]any{
		"Null":       map[string]any{fleetpolicy.ProfileKey: "false"},
		"ArnNotLike": map[string]any{fleetpolicy.ProfileKey: arns},
	}, fleetpolicy.LaunchAction, inThisStack(fleetpolicy.Instances)...)
	denial.SetEffect(awsiam.Effect_DENY)
	return denial
}
