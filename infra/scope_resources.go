package infra

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

func (s *Specdrop) scopesPath() string { return s.parameterPath("scopes") }

func (s *Specdrop) settingsParameter(prefix string) string {
	return s.parameterPath("settings/" + prefix + "env")
}

func (s *Specdrop) allowReadingScopes(f function) {
	f.allow("ssm:GetParametersByPath", localARN("ssm", "parameter"+s.scopesPath()))
}

func (s *Specdrop) idOf(given Scope) *string {
	if isToken(given.Prefix) {
		return jsii.String("Scope " + fingerprint(s.scope, given.Prefix))
	}
	return jsii.String("Scope " + given.Prefix)
}

func (s *Specdrop) addScope(given Scope) {
	this, name := constructs.NewConstruct(s.scope, s.idOf(given)), scopeName(given.Prefix)
	commands, approvals := newTopic(this, "Commands"), newTopic(this, "Approvals")
	// Until this exists, the prefix has the stack's own rights. So whatever lets anyone use the scope waits for it.
	parameter := newParameter(this, "Parameter", s.scopesPath()+"/"+name, given.stored(*commands.TopicArn(), *approvals.TopicArn()))

	// An alias has a resource policy of its own, and is an endpoint of its own for a topic that several scopes list.
	alias := awslambda.NewCfnAlias(this, jsii.String("Listener"), &awslambda.CfnAliasProps{
		FunctionName: s.trigger.FunctionArn(), FunctionVersion: jsii.String("$LATEST"), Name: &name,
	})
	alias.Node().AddDependency(parameter)
	awscdk.Validations_Of(this).Acknowledge(&awscdk.Acknowledgment{
		Id: jsii.String("CloudFormation-Validate::W3694"), Reason: jsii.String("SNS delivers to an alias as it does to a function."),
	})
	deadLetters := newQueue(this, "DeadLetters", awssqs.QueueProps{})
	explain(deadLetters, suppression{"id": "AwsSolutions-SQS3", "reason": "This is itself the dead-letter queue of the scope's subscriptions."})
	s.alarmOnDeadLetters(this, deadLetters)
	listener{this, alias.Ref(), deadLetters}.listen(given.TopicARNs, commands, approvals)

	policies := s.newPolicies(this, given.Prefix, commands, approvals)
	for _, policy := range []awsiam.IManagedPolicy{policies.Read, policies.Drop, policies.Command, policies.Approve} {
		policy.Node().AddDependency(parameter)
	}
	s.scopePolicies[given.Prefix] = policies
	s.admitWorker(this, name, given, parameter)

	settings := policies.Settings()
	maps.Copy(settings, map[string]*string{
		"SPECDROP_BUCKET": s.bucketName, "SPECDROP_TABLE": s.table.TableName(), "SPECDROP_PREFIX": &given.Prefix,
		"SPECDROP_COMMAND_TOPIC": commands.TopicArn(), "SPECDROP_APPROVAL_TOPIC": approvals.TopicArn(),
	})
	newParameter(this, "Settings", s.settingsParameter(given.Prefix), assignments(settings))
}

// scopeName turns shop/eu/ into shop_eu_scope, in a way that works on a token too.
func scopeName(prefix string) string {
	name := &prefix
	for _, mark := range []string{"/", "."} {
		name = awscdk.Fn_Join(jsii.String("_"), awscdk.Fn_Split(&mark, name, nil))
	}
	return *name + "scope"
}

func newParameter(scope constructs.Construct, id, name, value string) awsssm.CfnParameter {
	return awsssm.NewCfnParameter(scope, &id, &awsssm.CfnParameterProps{Type: jsii.String("String"), Name: &name, Value: &value})
}

// admitWorker is all that a scope adds to the worker's role.
func (s *Specdrop) admitWorker(scope constructs.Construct, name string, given Scope, parameter awsssm.CfnParameter) {
	var statements []awsiam.PolicyStatement
	if given.RoleARN != "" {
		statements = append(statements, statement(nil, "sts:AssumeRole", given.RoleARN))
	}
	if given.SpotSecretARN != "" {
		statements = append(statements, statement(nil, "secretsmanager:GetSecretValue", given.SpotSecretARN))
	}
	if len(statements) > 0 {
		awsiam.NewPolicy(scope, jsii.String("WorkerPolicy"), &awsiam.PolicyProps{
			PolicyName: &name, Roles: &[]awsiam.IRole{s.worker.Role()}, Statements: &statements,
		}).Node().AddDependency(parameter)
	}
}

// assignments are what a shell's export takes.
func assignments(settings map[string]*string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		words = append(words, name+"="+*settings[name])
	}
	return strings.Join(words, " ")
}
