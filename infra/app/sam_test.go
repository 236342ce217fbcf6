package main

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func readSAM(t *testing.T) object {
	t.Helper()
	text, err := os.ReadFile("../../template.yaml")
	must(t, err)
	var root yaml.Node
	must(t, yaml.Unmarshal(text, &root))
	spellOut(&root)
	var template object
	must(t, root.Decode(&template))
	data, err := json.Marshal(template) // Numbers become float64, as in CDK's output.
	must(t, err)
	must(t, json.Unmarshal(data, &template))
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

func TestSAMDeploysTheSameSystem(t *testing.T) {
	equal(t, "with the defaults (-CDK +SAM)", plain.system, describe(readSAM(t), map[string]string{"BucketName": defaultBucket}))
	equal(t, "with every setting (-CDK +SAM)", full.system, describe(readSAM(t), map[string]string{
		"BucketName": "shop-specs", "SpotSecretArn": spotSecret, "GcpSecretArn": gcpSecret,
		"GcpProject": "shop-prod", "PassRoleArns": deployRole + "," + teamRoles,
		"LookUpSecretArns": shopSecrets, "LookUpParameterArns": shopParameters + "," + publicParameters,
		"ExtraTopicArn1": extraTopics[0], "ExtraTopicArn2": extraTopics[1], "ExtraTopicArn3": extraTopics[2],
	}))
	equal(t, "with keyless sign-in (-CDK +SAM)", keyless.system, describe(readSAM(t), map[string]string{
		"BucketName": defaultBucket, "GcpAudience": audience, "GcpServiceAccount": serviceAccount,
	}))
}

func TestSAMCanPointFunctionsAtStandIns(t *testing.T) {
	local := describe(readSAM(t), map[string]string{"AwsEndpointUrl": "stand-in", "SpotUrl": "stand-in", "GcpUrl": "stand-in"})
	for function, want := range map[string][]string{
		"Upload":   {"AWS_ENDPOINT_URL"},
		"Trigger":  {"AWS_ENDPOINT_URL"},
		"Schedule": {"AWS_ENDPOINT_URL"},
		"Worker":   {"AWS_ENDPOINT_URL", "SPECDROP_GCP_URL", "SPECDROP_SPOT_URL"},
	} {
		variables := local.environment(function)
		maps.DeleteFunc(variables, func(_ string, value any) bool { return value != "stand-in" })
		equal(t, function, want, slices.Sorted(maps.Keys(variables)))
	}
}
