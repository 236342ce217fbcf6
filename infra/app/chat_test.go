package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/scope"
)

const (
	slackSecret  = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:slack-YzAbCd"
	amazonQTopic = "arn:aws:sns:eu-west-1:111122223333:chat"
)

func TestAStackWithoutChatHasNoneOfItsResources(t *testing.T) {
	for _, s := range []system{plain.system, samWithScopes(t, map[string]string{"BucketName": defaultBucket}, labScope)} {
		equal(t, "resources", nil, slices.DeleteFunc(slices.Collect(maps.Keys(s.Resources)), func(name string) bool { return !strings.Contains(name, "Chat") }))
	}
	equal(t, "the nested stack", nil, plain.nested)
}

func TestChatTakesOneOfTheStacksResourcesWhateverItsScopes(t *testing.T) {
	has(t, 1, "AWS::CloudFormation::Stack", object{})
	var outside []string
	for id := range asObject(full.raw["Resources"]) {
		if strings.Contains(id, "Chat") {
			outside = append(outside, id)
		}
	}
	equal(t, fmt.Sprint("the number of ", outside), 1, len(outside))
}

func TestChatIsDeployedForAScopeAlone(t *testing.T) {
	for _, s := range []system{tokens.system, samWithScopes(t, map[string]string{"BucketName": defaultBucket, "ChatForScopes": "true"})} {
		equal(t, "its settings", object{"SPECDROP_TABLE": "${Table}", "SPECDROP_SCOPES_PATH": "/specdrop/" + defaultBucket + "/scopes"}, s.environment("Chat"))
	}
	equal(t, "its secrets", []string{"Allow secretsmanager:GetSecretValue " + slackSecret}, tokens.grants(relay, " secretsmanager:"))
}

func TestChatReadsResultsFromAQueueOfItsOwnAndTriesForAnHour(t *testing.T) {
	equal(t, "the subscription", object{
		"Protocol": "sqs", "Endpoint": "${ChatQueue.Arn}", "TopicArn": "${Results}", "RawMessageDelivery": true,
		"RedrivePolicy": object{"deadLetterTargetArn": "${ChatDeadLetters.Arn}"},
	}, full.Resources["ChatSubscription"].Properties)
	equal(t, "who may send to the queue", []string{
		"Allow sqs:SendMessage ${ChatQueue.Arn} map[Condition:map[ArnEquals:map[aws:SourceArn:${Results}]] Principal:map[Service:sns.amazonaws.com]]",
	}, full.grants("ChatQueuePolicy", "Allow"))
	queue := full.Resources["ChatQueue"].Properties
	equal(t, "seconds of tries", 3600, queue["VisibilityTimeout"].(float64)*asObject(queue["RedrivePolicy"])["maxReceiveCount"].(float64))
	settings := aws.SettingsFromEnv(func(name string) string { value, _ := full.environment("Chat")[name].(string); return value })
	equal(t, "the stack's chat", scope.Chat{SlackSecret: slackSecret, AmazonQTopic: amazonQTopic, About: []string{"failures", "drift"}}, settings.Chat())
}

func TestTemplatesTakeEveryKindOfNewsAndNoOther(t *testing.T) {
	for _, path := range []string{samTemplate, scopeTemplate} {
		pattern := regexp.MustCompile("^(?:" + asObject(asObject(readYAML(t, path)["Parameters"])["ChatAbout"])["AllowedPattern"].(string) + ")$")
		for _, kind := range chat.Kinds {
			equal(t, path+" takes "+string(kind), true, pattern.MatchString(string(kind+","+kind)))
		}
		equal(t, path+" takes another", false, pattern.MatchString("failures,successes"))
	}
}

// A main stack that does not know a field refuses the scope, and with it every spec.
func TestAScopeWithoutChatOrFunctionsStoresNoFieldForThem(t *testing.T) {
	template := readYAML(t, scopeTemplate)
	e := evaluator{conditions: asObject(template["Conditions"]), values: scopeParameters(labScope)}
	stored := e.eval(asObject(asObject(asObject(template["Resources"])["Parameter"])["Properties"])["Value"]).(string)
	equal(t, "fields in "+stored, "", regexp.MustCompile(`chat|functions`).FindString(stored))
}
