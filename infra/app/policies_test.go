package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/scope"
)

func TestScopesPoliciesReachOnlyItsPrefixAndItsTopics(t *testing.T) {
	const table = " arn:aws:dynamodb:eu-west-1:111122223333:table/${Table} map[Condition:map[ForAllValues:StringLike:map[dynamodb:LeadingKeys:"
	for policy, want := range map[string][]string{
		"Drop":    {"Allow s3:DeleteObject " + bucketARN + "/specs/shop/*", "Allow s3:PutObject " + bucketARN + "/specs/shop/*"},
		"Command": {"Allow sns:Publish ${ScopeshopCommands}"},
		"Approve": {"Allow sns:Publish ${ScopeshopApprovals}"},
		"Read": {
			"Allow dynamodb:GetItem" + table + "[receipt#shop/*]]]]",
			"Allow dynamodb:Query" + table + "[history#shop/*]]]]",
			"Allow s3:GetObject " + bucketARN + "/plans/shop/*",
			"Allow s3:GetObject " + bucketARN + "/previews/shop/*",
			"Allow s3:GetObject " + bucketARN + "/specs/shop/*",
			"Allow s3:GetObject " + bucketARN + "/status/shop/*",
			"Allow s3:ListBucket " + bucketARN + " map[Condition:map[StringLike:map[s3:prefix:[specs/shop/* status/shop/* previews/shop/* plans/shop/*]]]]",
			"Allow s3:PutObject " + bucketARN + "/previews/shop/*",
			"Allow ssm:GetParameter arn:aws:ssm:eu-west-1:111122223333:parameter" + full.Resources[shop+"Settings"].Properties["Name"].(string),
		},
	} {
		equal(t, policy, want, full.Grants[shop+policy+"Policy"])
	}
}

func TestUserPoliciesWriteNothingElse(t *testing.T) {
	var writes []string
	for _, policy := range []string{"Read", "Drop", "Command", "Approve"} {
		writes = append(writes, slices.DeleteFunc(full.grants(policy+"Policy", ""), func(grant string) bool {
			return strings.Contains(grant, ":Get") || strings.Contains(grant, ":List") || strings.Contains(grant, ":Query")
		})...)
	}
	equal(t, "all that the stack's policies write", []string{
		"Allow s3:PutObject " + bucketARN + "/previews/*", "Allow s3:DeleteObject " + bucketARN + "/specs/*", "Allow s3:PutObject " + bucketARN + "/specs/*",
		"Allow sns:Publish ${Commands}", "Allow sns:Publish ${Events}", "Allow sns:Publish ${Approvals}",
	}, writes)
	equal(t, "reads of state", nil, full.grants("ReadPolicy", "StateBucket"))
}

// IAM cannot tell the worker's sign-in from a spec's look-up. The worker refuses the secrets that its settings and scopes name.
func TestEveryCredentialThatAFunctionMayReadIsOneThatTheWorkerHidesFromSpecs(t *testing.T) {
	environment := full.environment("Worker")
	settings := aws.SettingsFromEnv(func(name string) string { value, _ := environment[name].(string); return value })
	var scopes scope.Set
	for _, owner := range []string{shop, lab} {
		scopes = append(scopes, full.Resources[owner+"Parameter"].Properties["Value"].(scope.Scope))
	}
	var credentials []string
	for _, grant := range slices.Concat(full.grants("WorkerRole", " secretsmanager:"), full.grants("ChatRole", " secretsmanager:")) {
		if arn := strings.Fields(grant)[2]; arn != shopSecrets {
			credentials = append(credentials, arn)
		}
	}
	equal(t, "hidden", slices.Sorted(slices.Values(credentials)),
		slices.Sorted(slices.Values(append(scopes.Credentials(), settings.SpotSecret, settings.GCPSecret, settings.SlackSecret))))
}

func TestScopeRoleHasTheWorkersFleetRightsAndTrustsOnlyTheWorker(t *testing.T) {
	bare := scopeRole(t, nil)
	equal(t, "fleets", slices.Concat(plain.Grants["FleetPolicy"], plain.Grants["AuxiliaryPolicy"]), bare.rights("Role"))
	for _, policy := range []string{"FleetPolicy", "AuxiliaryPolicy"} {
		equal(t, policy+", with lists of instance profiles and functions", full.Grants[policy], scopeRole(t, choices).Grants[policy])
	}
	equal[any](t, "trust", []any{object{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": object{"AWS": roleARN("WorkerRole")}}},
		asObject(bare.Resources["Role"].Properties["AssumeRolePolicyDocument"])["Statement"])

	always := samWithScopes(t, nil).Grants["WorkerRole"]
	chosen := slices.DeleteFunc(samWithScopes(t, choices).Grants["WorkerRole"], func(grant string) bool { return slices.Contains(always, grant) })
	equal(t, "roles to pass and look-ups", chosen, scopeRole(t, choices).Grants["Role"])
}
