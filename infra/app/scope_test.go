package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/infra"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

const sharedTopic = "arn:aws:sns:eu-west-1:111122223333:builds"

var (
	shopScope = infra.Scope{
		Prefix: "shop/", RoleARN: "arn:aws:iam::444455556666:role/specdrop-scope-role-Role-1A2B3C4D5E6F", Regions: []string{"eu-west-1", "us-*"},
		InstanceProfiles: []string{"shop-*", "web"}, ServiceRoles: []string{"deploy"}, ServiceAccounts: []string{serviceAccount},
		Secrets: []string{"shop/*"}, Parameters: []string{"/shop/*", "/aws/service/*"}, GCPProjects: []string{"shop-prod", "shop-test"},
		SpotAccount: "act-1a2b3c4d", SpotSecretARN: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:scopes/shop/spot-MnOpQr", Approval: "always",
		TopicARNs: []string{sharedTopic, "arn:aws:sns:eu-west-1:444455556666:shop", "arn:aws:sns:us-west-2:111122223333:shop"},
		Functions: []string{"shop-*", "smoke"}, SlackSecretARN: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:scopes/shop/slack-StUvWx",
		AmazonQTopicARN: "arn:aws:sns:eu-west-1:111122223333:shop-chat", ChatAbout: []string{"approvals", "degraded"},
	}
	labScope = infra.Scope{Prefix: "teams/lab-v1.2/", TopicARNs: []string{sharedTopic}}

	mistakenScopes = []infra.Scope{
		{Prefix: "shop", RoleARN: "admin", Approval: "sometimes"},
		{Prefix: "a/", SpotSecretARN: "hunter2"},
		{Prefix: "a/b/", Secrets: slices.Repeat([]string{"secret"}, 500)},
		{Prefix: "x-y/", ChatAbout: []string{"drift"}},
		{Prefix: "X/y/", AmazonQTopicARN: "hunter2"},
		{Prefix: strings.Repeat("long/", 21)},
	}
)

// shop and lab start the names of those scopes' resources.
const shop, lab = "Scopeshop", "Scopeteamslabv12"

func TestFunctionsCanReadTheScopesOfBothTemplates(t *testing.T) {
	for template, s := range map[string]system{"CDK": full.system, "SAM": fullSAM(t)} {
		equal(t, template, object{"Type": "String", "Name": scopesPath + "/shop_scope", "Value": scope.Scope{
			Prefix: "shop/", CommandTopic: "${ScopeshopCommands}", ApprovalTopic: "${ScopeshopApprovals}", Topics: shopScope.TopicARNs,
			Role: shopScope.RoleARN, Regions: shopScope.Regions, InstanceProfiles: shopScope.InstanceProfiles, ServiceRoles: shopScope.ServiceRoles,
			ServiceAccounts: shopScope.ServiceAccounts, Secrets: shopScope.Secrets, Parameters: shopScope.Parameters,
			SpotAccount: shopScope.SpotAccount, SpotSecret: shopScope.SpotSecretARN, GCPProjects: shopScope.GCPProjects, Approval: "always",
			Functions: shopScope.Functions, Chat: scope.Chat{SlackSecret: shopScope.SlackSecretARN, AmazonQTopic: shopScope.AmazonQTopicARN, About: shopScope.ChatAbout},
		}}, s.Resources[shop+"Parameter"].Properties)
		equal(t, template, object{"Type": "String", "Name": scopesPath + "/teams_lab-v1_2_scope", "Value": scope.Scope{
			Prefix: labScope.Prefix, CommandTopic: "${" + lab + "Commands}", ApprovalTopic: "${" + lab + "Approvals}", Topics: labScope.TopicARNs,
		}}, s.Resources[lab+"Parameter"].Properties)
	}
}

func TestNothingOfAScopeIsUsableBeforeItsParameter(t *testing.T) {
	for template, s := range map[string]system{"CDK": full.system, "SAM": fullSAM(t)} {
		for _, name := range []string{"Listener", "ReadPolicy", "DropPolicy", "CommandPolicy", "ApprovePolicy", "WorkerPolicy"} {
			equal(t, template+": "+name+" waits", true, slices.Contains(s.Waits[shop+name], shop+"Parameter"))
		}
	}
	for _, name := range full.ofType("AWS::SNS::Subscription") {
		for _, owner := range []string{shop, lab} {
			if strings.HasPrefix(name, owner) {
				equal[any](t, name, "${"+owner+"Listener}", full.Resources[name].Properties["Endpoint"])
			}
		}
	}
}

func TestScopeAddsOnlyItsRoleAndItsSecretToTheWorker(t *testing.T) {
	without := samWithScopes(t, map[string]string{"BucketName": defaultBucket})
	with := samWithScopes(t, map[string]string{"BucketName": defaultBucket, "ChatForScopes": "true"}, shopScope, labScope)
	equal(t, "added", []string{"Allow secretsmanager:GetSecretValue " + shopScope.SpotSecretARN, "Allow sts:AssumeRole " + shopScope.RoleARN},
		slices.DeleteFunc(with.rights("WorkerRole"), func(grant string) bool { return slices.Contains(without.rights("WorkerRole"), grant) }))
}

func TestEveryOutputAndScopeSettingSuitsExport(t *testing.T) {
	assignment := regexp.MustCompile(`^[A-Z][A-Z0-9_]*=\S+$`)
	words := strings.Fields(full.Resources[shop+"Settings"].Properties["Value"].(string))
	equal(t, "the scope's own", true, slices.Contains(words, "SPECDROP_PREFIX=shop/") && slices.Contains(words, "SPECDROP_COMMAND_TOPIC=${ScopeshopCommands}"))
	equal(t, "outputs with a description of their own", len(asObject(full.raw["Outputs"])), len(full.Outputs))
	for setting, value := range full.Outputs {
		words = append(words, fmt.Sprint(setting, "=", value))
	}
	equal(t, "unfit", nil, slices.DeleteFunc(words, assignment.MatchString))
}

// One scope that cannot be read stops every spec, so scope.yaml must let none through.
func TestScopeTemplateRefusesWhatWouldSpoilItsParameter(t *testing.T) {
	declared := asObject(readYAML(t, scopeTemplate)["Parameters"])
	admits := func(name, value string) bool {
		if values, listed := asObject(declared[name])["AllowedValues"]; listed {
			return slices.Contains(asStrings(values), value)
		}
		// Go has no look-ahead.
		pattern, notSpecs := strings.CutPrefix(asObject(declared[name])["AllowedPattern"].(string), "(?!specs/)")
		return regexp.MustCompile("^(?:"+pattern+")$").MatchString(value) && (!notSpecs || !strings.HasPrefix(value, "specs/"))
	}
	for name, good := range scopeParameters(shopScope) {
		equal(t, name+" admits "+good, true, admits(name, good))
		for _, bad := range []string{good + `"`, good + `\`, good + "\n", good + ", b"} {
			equal(t, name+" admits "+bad, false, admits(name, bad))
		}
	}
	for _, prefix := range []string{"", "shop", "/shop/", "specs/shop/", "shop//", "../", "*/", "a/b/"} {
		equal(t, "the prefix "+prefix, scope.Scope{Prefix: prefix}.Check() == nil, admits("Prefix", prefix))
	}
}

var tokenImports = map[string]string{"images": sharedTopic, "role": shopScope.RoleARN}

func stackWithTokens(app awscdk.App, buildDir string) awscdk.Stack {
	stack := awscdk.NewStack(app, jsii.String("tokens"), nil)
	parameter := func(id, value string) string {
		return *awscdk.NewCfnParameter(stack, &id, &awscdk.CfnParameterProps{Default: value}).ValueAsString()
	}
	regions := parameter("Regions", "eu-west-1,us-east-1")
	infra.NewSpecdrop(stack, "Specdrop", infra.Props{BuildDir: buildDir, Scopes: []infra.Scope{{
		Prefix: parameter("Prefix", "shop/eu/"), RoleARN: *awscdk.Fn_ImportValue(jsii.String("role")),
		Regions: []string{*(*awscdk.Fn_Split(jsii.String(","), &regions, nil))[0]}, Approval: parameter("Approval", "always"),
		SpotAccount: parameter("Account", "act-1"), SpotSecretARN: parameter("SpotArn", spotSecret),
		SlackSecretARN: parameter("SlackArn", slackSecret), ChatAbout: []string{parameter("About", "drift")},
		TopicARNs: []string{
			*awssns.NewTopic(stack, jsii.String("SpecdropBuilt"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)}).TopicArn(),
			*awscdk.Fn_ImportValue(jsii.String("images")), parameter("Near", extraTopics[0]), parameter("Far", extraTopics[1]),
		},
	}}})
	return stack
}

func TestScopeMayBeMadeOfTokens(t *testing.T) {
	name := tokens.ofType("AWS::SSM::Parameter")[0]
	owner := strings.TrimSuffix(name, "Parameter")
	equal(t, "parameter", object{"Type": "String", "Name": "/specdrop/" + defaultBucket + "/scopes/shop_eu_scope", "Value": scope.Scope{
		Prefix: "shop/eu/", CommandTopic: "${" + owner + "Commands}", ApprovalTopic: "${" + owner + "Approvals}",
		Topics: []string{"${Built}", sharedTopic, extraTopics[0], extraTopics[1]}, Role: shopScope.RoleARN, Regions: []string{"eu-west-1", "us-east-1"},
		SpotAccount: "act-1", SpotSecret: spotSecret, Approval: "always", Chat: scope.Chat{SlackSecret: slackSecret, About: []string{"drift"}},
	}}, tokens.Resources[name].Properties)
	for topic, local := range map[string]bool{"${Built}": true, sharedTopic: true, extraTopics[0]: true, extraTopics[1]: false} {
		equal(t, topic+" has dead letters", local, tokens.Resources[owner+"ExtraSubscription "+topic].Properties["RedrivePolicy"] != nil)
	}
	equal(t, "conditions, which can look only at parameters", 2, len(asObject(tokens.raw["Conditions"])))
}

// policySize counts as IAM does, with each name that the deployment makes up as long as CloudFormation's are.
func policySize(t *testing.T, name string) int {
	t.Helper()
	e := evaluator{values: map[string]string{"AWS::Partition": "aws", "AWS::Region": "ap-southeast-2", "AWS::AccountId": "111122223333"}}
	declarations := maps.Clone(asObject(full.raw["Resources"]))
	maps.Copy(declarations, asObject(full.nested["Resources"]))
	for id, declared := range declarations {
		if shortName(id) == name {
			text, err := json.Marshal(e.eval(asObject(asObject(declared)["Properties"])["PolicyDocument"]))
			expect.NoError(t, err)
			return len(placeholder.ReplaceAllString(string(text), strings.Repeat("x", 120)))
		}
	}
	t.Fatalf("there is no %s", name)
	return 0
}

func TestTwentyScopesFitInOneStack(t *testing.T) {
	const scopes, chatStack = 20, 1
	size := func(s synthesized) int {
		text, err := json.MarshalIndent(s.raw, "", " ")
		expect.NoError(t, err)
		return len(text)
	}
	count := func(s synthesized, section string) int { return len(asObject(s.raw[section])) }
	resources := 1 // The lab has one extra topic, and no policy for the worker.
	for name := range full.Resources {
		if strings.HasPrefix(name, lab) {
			resources++
		}
	}
	// An upgrade must not push a stack that was full over the limit.
	equal(t, "resources of a stack, and of a scope with one extra topic", []int{75, 21}, []int{count(plain, "Resources"), resources})
	for what, use := range map[string]struct{ used, limit int }{
		"resources":                {count(plain, "Resources") + chatStack + scopes*resources, 500},
		"outputs":                  {count(plain, "Outputs") + scopes*(count(full, "Outputs")-count(plain, "Outputs"))/2, 200},
		"template bytes":           {size(plain) + scopes*(size(full)-size(plain))/2, 1_000_000},
		"worker's inline policies": {policySize(t, "WorkerRoleDefaultPolicy") + scopes*policySize(t, shop+"WorkerPolicy"), 10240},
		"fleet policy":             {policySize(t, "FleetPolicy"), 6144},
		"auxiliary policy":         {policySize(t, "AuxiliaryPolicy"), 6144},
		"chat's inline policies":   {policySize(t, "ChatRoleDefaultPolicy") + scopes*policySize(t, shop+"ChatPolicy"), 10240},
	} {
		t.Logf("%s: %d of %d", what, use.used, use.limit)
		if use.used > use.limit {
			t.Errorf("%s: %d, and the limit is %d", what, use.used, use.limit)
		}
	}
}
