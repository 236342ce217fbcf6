// Package infra is the AWS CDK construct that deploys specdrop.
package infra

import (
	"maps"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"
)

// Specdrop is one installation. Its buckets, table and logs outlive the stack.
type Specdrop struct {
	scope constructs.Construct
	storage
	topics          topics
	schedules       schedules
	trigger, worker function
	functions       []function
	alarmTopic      awssns.Topic
	dashboard       *string
	policies        Policies
	scopePolicies   map[string]Policies
	// chat is nil unless the stack or a scope has chat.
	chat *chatRelay
}

// NewSpecdrop adds an installation to a stack. Bad props are reported as error annotations, which stop a deployment.
func NewSpecdrop(scope constructs.Construct, id string, props Props) *Specdrop {
	this := constructs.NewConstruct(scope, &id)
	for _, problem := range props.problems() {
		awscdk.Annotations_Of(this).AddError(&problem)
		// CDK would panic on some bad values before it showed the errors, and print others, which may be secrets.
		props = Props{BuildDir: props.BuildDir}
	}
	s := &Specdrop{scope: this, storage: newStorage(this, props.BucketName), scopePolicies: map[string]Policies{}}
	s.addUpload(props)
	s.addTrigger(props)
	s.addSchedule(props)
	s.addWorker(props)
	s.addDashboard(s.addAlarms())
	s.policies = s.newPolicies(this, "", s.topics.commands, s.topics.approvals)
	for _, one := range props.Scopes {
		s.addScope(one)
	}
	s.addChat(props)
	return s
}

// Bucket holds specs/, status/, previews/ and plans/. Its event notifications are specdrop's own: add none.
func (s *Specdrop) Bucket() awss3.IBucket { return s.bucket }

// ResultsTopic gets each change of phase and each command's outcome.
func (s *Specdrop) ResultsTopic() awssns.ITopic { return s.results }

// CommandTopic takes every command but approve and forget.
func (s *Specdrop) CommandTopic() awssns.ITopic { return s.topics.commands }

// ApprovalTopic takes every command.
func (s *Specdrop) ApprovalTopic() awssns.ITopic { return s.topics.approvals }

// EventsTopic takes alarms and services' notifications, which can only wake a spec or fire its triggers.
func (s *Specdrop) EventsTopic() awssns.ITopic { return s.topics.events }

// ScheduleFunction takes what CommandTopic does, from a schedule or a rule of your own.
func (s *Specdrop) ScheduleFunction() awslambda.IFunction { return s.schedules.target.Function }

// AlarmTopic hears of every alarm about specdrop itself.
func (s *Specdrop) AlarmTopic() awssns.ITopic { return s.alarmTopic }

// WorkerRole is what a scope's role, a KMS key or Google has to trust.
func (s *Specdrop) WorkerRole() awsiam.IRole { return s.worker.Role() }

// ChatRole is what the KMS key of a webhook's secret or of Amazon Q's topic has to trust. It is nil without chat.
func (s *Specdrop) ChatRole() awsiam.IRole {
	if s.chat == nil {
		return nil
	}
	return s.chat.Role()
}

// Policies reach every spec, whatever its scope.
func (s *Specdrop) Policies() Policies { return s.policies }

// ScopePolicies has each scope's policies under its prefix.
func (s *Specdrop) ScopePolicies() map[string]Policies { return maps.Clone(s.scopePolicies) }

// Settings are environment variables that name this installation's parts, for the CLI and the operator.
func (s *Specdrop) Settings() map[string]*string {
	settings := s.workerSettings()
	maps.Copy(settings, s.topics.settings())
	maps.Copy(settings, s.policies.Settings())
	maps.Copy(settings, map[string]*string{
		"SPECDROP_ALARM_TOPIC": s.alarmTopic.TopicArn(), "SPECDROP_DASHBOARD": s.dashboard,
		"SPECDROP_TRIGGER_FUNCTION": s.trigger.FunctionArn(), "SPECDROP_WORKER_ROLE": s.worker.Role().RoleArn(),
	})
	if s.chat != nil {
		settings["SPECDROP_CHAT_QUEUE_URL"], settings["SPECDROP_CHAT_ROLE"] = s.chat.queue.QueueUrl(), s.ChatRole().RoleArn()
	}
	return settings
}
