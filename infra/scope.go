package infra

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/shared/scope"
)

// Scope limits the specs under one prefix. It allows only what it lists, except that with no Regions it allows all.
// A * in a list of names stands for any text. The JSON names are those of cdk.json.
type Scope struct {
	// Prefix is a folder under specs/, such as "shop/". Prefixes cannot nest.
	Prefix string `json:"prefix"`
	// RoleARN is assumed for every call to AWS. Without one, the worker's own role serves.
	RoleARN string   `json:"roleArn"`
	Regions []string `json:"regions"`
	// InstanceProfiles and ServiceRoles are IAM names, and ServiceAccounts are Google's emails.
	InstanceProfiles []string `json:"instanceProfiles"`
	ServiceRoles     []string `json:"serviceRoles"`
	ServiceAccounts  []string `json:"serviceAccounts"`
	// Secrets and Parameters are the names that specs may look up.
	Secrets    []string `json:"secrets"`
	Parameters []string `json:"parameters"`
	// Functions are the names of the Lambda functions that checks may call.
	Functions []string `json:"functions"`
	// SpotAccount is the only one that specs may use. Without SpotSecretARN, the stack's token serves for it.
	SpotAccount   string `json:"spotAccount"`
	SpotSecretARN string `json:"spotSecretArn"`
	// GCPProjects has the default project first.
	GCPProjects []string `json:"gcpProjects"`
	// TopicARNs are more topics that this scope's triggers hear.
	TopicARNs []string `json:"topicArns"`
	// Approval is the lowest mode: never, destructive or always.
	Approval string `json:"approval"`
	// SlackSecretARN, AmazonQTopicARN and ChatAbout are like those of Props, and hear only of this scope's specs.
	SlackSecretARN  string   `json:"slackSecretArn"`
	AmazonQTopicARN string   `json:"amazonQTopicArn"`
	ChatAbout       []string `json:"chatAbout"`
}

// stored is the value of the scope's parameter.
func (s Scope) stored(commandTopic, approvalTopic string) string {
	return toJSON(scope.Scope{
		Prefix: s.Prefix, CommandTopic: commandTopic, ApprovalTopic: approvalTopic, Topics: s.TopicARNs,
		Role: s.RoleARN, Regions: items(s.Regions), InstanceProfiles: items(s.InstanceProfiles),
		ServiceRoles: items(s.ServiceRoles), ServiceAccounts: items(s.ServiceAccounts),
		Secrets: items(s.Secrets), Parameters: items(s.Parameters), Functions: items(s.Functions), Chat: s.chat(),
		SpotAccount: s.SpotAccount, SpotSecret: s.SpotSecretARN, GCPProjects: items(s.GCPProjects), Approval: s.Approval,
	})
}

// toJSON is for values made of text and numbers, which always marshal. A token comes through as it is.
func toJSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// items turns a list that is itself a token into one item, which CloudFormation fills with all of them.
func items(list []string) []string {
	if len(list) == 1 && !isToken(list[0]) && *awscdk.Token_IsUnresolved(list) {
		return []string{*awscdk.Fn_Join(jsii.String(`","`), jsii.Strings(list...))}
	}
	return list
}

// checkable has a good value in the place of each token, whose own is not known until the deployment.
func (s Scope) checkable(index int) scope.Scope {
	known := func(value, standIn string) string {
		if isToken(value) {
			return standIn
		}
		return value
	}
	return scope.Scope{
		Prefix: known(s.Prefix, fmt.Sprintf("token-%d/", index)), Role: known(s.RoleARN, ""),
		SpotAccount: known(s.SpotAccount, "act-0"), SpotSecret: s.SpotSecretARN, Approval: known(s.Approval, ""),
	}
}

const (
	parameterBytes = 4096
	// longestTopicARN has a name of 256 characters.
	longestTopicARN = 310
	// longestPrefix keeps a scope's name within what an alias and an inline policy take.
	longestPrefix = 100
)

var punctuation = regexp.MustCompile(`[^a-z0-9]`)

func scopeProblems(scopes []Scope) (problems []string) {
	letters := func(prefix string) string { return punctuation.ReplaceAllString(strings.ToLower(prefix), "") }
	var seen []scope.Scope
	for i, given := range scopes {
		s := given.checkable(i)
		if err := s.Check(); err != nil {
			problems = append(problems, strings.Split(err.Error(), "\n")...)
		}
		if len(s.Prefix) > longestPrefix {
			problems = append(problems, fmt.Sprintf("scope %q: the prefix is longer than %d characters", s.Prefix, longestPrefix))
		}
		if size := len(given.stored("", "")) + 2*longestTopicARN; size > parameterBytes {
			problems = append(problems, fmt.Sprintf("scope %q: its settings take about %d bytes, and a parameter holds %d: use * in its lists", s.Prefix, size, parameterBytes))
		}
		for _, other := range seen {
			if s.Overlaps(other) {
				problems = append(problems, fmt.Sprintf("the scopes %q and %q overlap", other.Prefix, s.Prefix))
			} else if letters(s.Prefix) == letters(other.Prefix) {
				problems = append(problems, fmt.Sprintf("the scopes %q and %q differ only in case or punctuation, so their resources would share names", other.Prefix, s.Prefix))
			}
		}
		seen = append(seen, s)
	}
	return problems
}
