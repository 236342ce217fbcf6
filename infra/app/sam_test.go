package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/infra"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	samTemplate   = "../../template.yaml"
	scopeTemplate = "../../scope.yaml"
	roleTemplate  = "../scope-role.yaml"
)

func readSAM(t *testing.T) object {
	t.Helper()
	return readYAML(t, samTemplate)
}

func readYAML(t *testing.T, path string) object {
	t.Helper()
	text, err := os.ReadFile(path)
	expect.NoError(t, err)
	var root yaml.Node
	expect.NoError(t, yaml.Unmarshal(text, &root))
	spellOut(&root)
	var template object
	expect.NoError(t, root.Decode(&template))
	data, err := json.Marshal(template) // Numbers become float64, as in CDK's output.
	expect.NoError(t, err)
	expect.NoError(t, json.Unmarshal(data, &template))
	return template
}

// spellOut turns each `!Sub x` into `{Fn::Sub: x}`.
func spellOut(node *yaml.Node) {
	for _, child := range node.Content {
		spellOut(child)
	}
	function, tagged := strings.CutPrefix(node.Tag, "!")
	if !tagged || function == "" || strings.HasPrefix(function, "!") {
		return
	}
	if function != "Ref" {
		function = "Fn::" + function
	}
	argument := yaml.Node{Kind: node.Kind, Value: node.Value, Content: node.Content}
	*node = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: function}, &argument}}
}

// samWithScopes deploys template.yaml, and scope.yaml beside it for each of the scopes.
func samWithScopes(t *testing.T, parameters map[string]string, scopes ...infra.Scope) system {
	t.Helper()
	all := describe(readSAM(t), parameters)
	for _, s := range scopes {
		name := strings.NewReplacer("/", "", ".", "", "-", "").Replace(s.Prefix)
		one := evaluator{namespace: "Scope" + name, imports: all.exports}.describe(readYAML(t, scopeTemplate), scopeParameters(s))
		maps.Copy(all.Resources, one.Resources)
		maps.Copy(all.Waits, one.Waits)
		for holder, grants := range one.Grants {
			all.Grants[holder] = slices.Sorted(slices.Values(append(all.Grants[holder], grants...)))
		}
		for holder, documents := range one.Documents {
			all.Documents[holder] = append(all.Documents[holder], documents...)
		}
		for setting, value := range one.Outputs { // CDK has one stack for the outputs of all.
			all.Outputs[setting+"_"+strings.ToUpper(strings.Join(word.FindAllString(s.Prefix, -1), "_"))] = value
		}
	}
	return all
}

func scopeParameters(s infra.Scope) map[string]string {
	parameters := map[string]string{"Prefix": s.Prefix, "RoleArn": s.RoleARN, "SpotAccount": s.SpotAccount, "SpotSecretArn": s.SpotSecretARN, "Approval": s.Approval}
	parameters["SlackSecretArn"], parameters["AmazonQTopicArn"] = s.SlackSecretARN, s.AmazonQTopicARN
	for name, list := range map[string][]string{
		"Regions": s.Regions, "InstanceProfiles": s.InstanceProfiles, "ServiceRoles": s.ServiceRoles, "ServiceAccounts": s.ServiceAccounts,
		"Secrets": s.Secrets, "Parameters": s.Parameters, "GcpProjects": s.GCPProjects, "Functions": s.Functions, "ChatAbout": s.ChatAbout,
	} {
		parameters[name] = strings.Join(list, ",")
	}
	for i, arn := range s.TopicARNs {
		parameters[fmt.Sprint("TopicArn", i+1)] = arn
	}
	return parameters
}

// choices are the parameters that template.yaml and scope-role.yaml share.
var choices = map[string]string{
	"PassRoleArns": deployRole + "," + teamRoles, "LookUpSecretArns": shopSecrets, "LookUpParameterArns": shopParameters + "," + publicParameters,
	"InstanceProfiles": strings.Join(stackProfiles, ","), "CheckFunctions": strings.Join(checkFunctions, ","),
}

func fullSAM(t *testing.T) system {
	t.Helper()
	parameters := map[string]string{
		"BucketName": "shop-specs", "SpotSecretArn": spotSecret, "GcpSecretArn": gcpSecret, "GcpProject": "shop-prod",
		"ExtraTopicArn1": extraTopics[0], "ExtraTopicArn2": extraTopics[1], "ExtraTopicArn3": extraTopics[2],
		"SlackSecretArn": slackSecret, "AmazonQTopicArn": amazonQTopic, "ChatAbout": "failures,drift",
	}
	maps.Copy(parameters, choices)
	return samWithScopes(t, parameters, shopScope, labScope)
}

func TestSAMDeploysTheSameSystem(t *testing.T) {
	same := func(what string, cdk, sam system) {
		equal(t, "resources "+what+" (-CDK +SAM)", cdk.Resources, sam.Resources)
		equal(t, "grants "+what+" (-CDK +SAM)", cdk.Grants, sam.Grants)
		equal(t, "outputs "+what+" (-CDK +SAM)", cdk.Outputs, sam.Outputs)
		for name, waits := range sam.Waits {
			for _, other := range waits {
				equal(t, "in CDK too, "+name+" waits for "+other, true, strings.Contains(name, "Extra") || slices.Contains(cdk.Waits[name], other))
			}
		}
	}
	same("with the defaults", plain.system, samWithScopes(t, map[string]string{"BucketName": defaultBucket}))
	same("with every setting and scopes", full.system, fullSAM(t))
	same("with keyless sign-in", keyless.system, samWithScopes(t, map[string]string{
		"BucketName": defaultBucket, "GcpAudience": audience, "GcpServiceAccount": serviceAccount,
	}))
}

func TestSAMCanPointFunctionsAtStandIns(t *testing.T) {
	local := describe(readSAM(t), map[string]string{"AwsEndpointUrl": "stand-in", "SpotUrl": "stand-in", "GcpUrl": "stand-in", "ChatForScopes": "true"})
	for function, want := range map[string][]string{
		"Upload":   {"AWS_ENDPOINT_URL"},
		"Trigger":  {"AWS_ENDPOINT_URL"},
		"Schedule": {"AWS_ENDPOINT_URL"},
		"Chat":     {"AWS_ENDPOINT_URL"},
		"Worker":   {"AWS_ENDPOINT_URL", "SPECDROP_GCP_URL", "SPECDROP_SPOT_URL"},
	} {
		variables := local.environment(function)
		maps.DeleteFunc(variables, func(_ string, value any) bool { return value != "stand-in" })
		equal(t, function, want, slices.Sorted(maps.Keys(variables)))
	}
}
