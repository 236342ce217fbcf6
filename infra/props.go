package infra

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
)

// Props are the operator's choices. Only BuildDir is required.
type Props struct {
	// BuildDir is the folder that `make build` fills, with a <function>/bootstrap for each function.
	BuildDir string
	// BucketName names the spec bucket. The default is specdrop-<account>-<region>.
	BucketName string
	// SpotSecretARN is the complete ARN of a Secrets Manager secret that holds {"token": ..., "account": ...}.
	SpotSecretARN string
	// GCPAudience is a workload identity provider that trusts the worker's role, for keyless sign-in to Google.
	GCPAudience string
	// GCPServiceAccount is the email of a service account to impersonate after that sign-in.
	GCPServiceAccount string
	// GCPSecretARN is the complete ARN of a secret that holds a Google service-account key, in place of GCPAudience.
	GCPSecretARN string
	// GCPProject is the project for specs that name none.
	GCPProject string
	// PassRoleARNs are the only roles that specs may give to the services they manage. A name may hold a *.
	PassRoleARNs []string
	// InstanceProfiles, if there are any, name the only ones that specs may use. A * stands for any text.
	// They also bind the scopes that have no role of their own.
	InstanceProfiles []string
	// LookUpSecretARNs and LookUpParameterARNs are all that specs may look up. End one with * for a prefix.
	// A launch template may take its image from the same parameters.
	LookUpSecretARNs, LookUpParameterARNs []string
	// CheckFunctions name the only Lambda functions that checks may call, in this account. A * stands for any text.
	// They also bind the scopes that have no role of their own.
	CheckFunctions []string
	// SlackSecretARN is the complete ARN of a secret that holds a Slack incoming webhook's URL, and
	// AmazonQTopicARN a topic that Amazon Q Developer reads. Each hears of every spec, whatever its scope.
	SlackSecretARN, AmazonQTopicARN string
	// ChatAbout lists what those two hear: failures, approvals, rollbacks, degraded and drift. The default is all five.
	ChatAbout []string
	// ExtraTopicARNs are topics that triggers may listen to, besides the events topic.
	ExtraTopicARNs []string
	// Scopes limit the specs under their prefixes. Twenty fit in one stack.
	Scopes []Scope
}

var (
	secretARN        = regexp.MustCompile(`^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6}$`)
	roleARN          = regexp.MustCompile(`^arn:[a-z-]+:iam::\d{12}:role/[^\s,]+$`)
	profileName      = regexp.MustCompile(`^[\w+=.@*-]+$`)
	functionName     = regexp.MustCompile(`^[\w*-]+$`)
	topicARN         = regexp.MustCompile(`^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+$`)
	secretPattern    = regexp.MustCompile(`^arn:[a-z-]+:secretsmanager:[a-z0-9*-]+:\d{12}:secret:[^\s,]+$`)
	parameterPattern = regexp.MustCompile(`^arn:[a-z-]+:ssm:[a-z0-9*-]+:(\d{12})?:parameter/[^\s,]+$`)
)

func isToken(value string) bool { return *awscdk.Token_IsUnresolved(&value) }

func fits(arn string, shape *regexp.Regexp) bool { return shape.MatchString(arn) || isToken(arn) }

func (p Props) problems() (problems []string) {
	// The value is not repeated, in case it is the secret itself.
	secrets := [][2]string{{"the Spot secret", p.SpotSecretARN}, {"the Google secret", p.GCPSecretARN}}
	topics := slices.Clone(p.ExtraTopicARNs)
	for _, s := range p.Scopes {
		secrets = append(secrets, [2]string{fmt.Sprintf("scope %q: its secret", s.Prefix), s.SpotSecretARN})
		topics = append(topics, s.TopicARNs...)
	}
	for _, secret := range secrets {
		if secret[1] != "" && !fits(secret[1], secretARN) {
			problems = append(problems, secret[0]+" must be given by its complete ARN, which ends in a hyphen and six characters")
		}
	}
	checkEach := func(arns []string, shape *regexp.Regexp, wanted string) {
		for _, arn := range arns {
			if !fits(arn, shape) {
				problems = append(problems, fmt.Sprintf("%q is not the ARN of %s", arn, wanted))
			}
		}
	}
	checkEach(p.PassRoleARNs, roleARN, "a role")
	checkEach(p.LookUpSecretARNs, secretPattern, "secrets, such as arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/*")
	checkEach(p.LookUpParameterARNs, parameterPattern, "parameters, such as arn:aws:ssm:eu-west-1:111122223333:parameter/shop/*")
	checkEach(topics, topicARN, "a standard SNS topic")
	for _, name := range p.InstanceProfiles {
		if !fits(name, profileName) {
			problems = append(problems, fmt.Sprintf("%q is not the name of an instance profile, such as web or shop-*: leave out its ARN and its path", name))
		}
	}
	functions := slices.Clone(p.CheckFunctions)
	problems = append(problems, chatProblems("chat", p.chat(), topics)...)
	for _, s := range p.Scopes {
		functions = append(functions, items(s.Functions)...)
		problems = append(problems, chatProblems(fmt.Sprintf("the chat of the scope %q", s.Prefix), s.chat(), topics)...)
	}
	for _, name := range functions {
		if !fits(name, functionName) {
			problems = append(problems, fmt.Sprintf("%q is not the name of a function, such as smoke or shop-*: leave out its ARN and its alias", name))
		}
	}
	if p.GCPAudience != "" && p.GCPSecretARN != "" {
		problems = append(problems, "give Google's audience or its secret, and not both")
	}
	if p.GCPAudience == "" && p.GCPServiceAccount != "" {
		problems = append(problems, "a Google service account is for keyless sign-in, which needs the audience too")
	}
	return append(problems, scopeProblems(p.Scopes)...)
}
