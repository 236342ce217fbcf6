// Package infra is the AWS CDK construct that deploys specdrop.
package infra

import (
	"maps"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"
)

// Specdrop is one installation. Its buckets, table and logs outlive the stack.
type Specdrop struct {
	scope constructs.Construct
	storage
	topics    topics
	schedules schedules
}

// NewSpecdrop adds an installation to a stack. Bad props are reported as error annotations, which stop a deployment.
func NewSpecdrop(scope constructs.Construct, id string, props Props) *Specdrop {
	this := constructs.NewConstruct(scope, &id)
	for _, problem := range props.problems() {
		awscdk.Annotations_Of(this).AddError(&problem)
	}
	s := &Specdrop{scope: this, storage: newStorage(this, props.BucketName)}
	s.addUpload(props)
	s.addTrigger(props)
	s.addSchedule(props)
	s.addWorker(props)
	return s
}

// Bucket holds specs/ and status/. Its event notifications are specdrop's own: add none.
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

// Settings are the environment variables that point the CLI at this installation.
func (s *Specdrop) Settings() map[string]*string {
	settings := s.workerSettings()
	maps.Copy(settings, s.topics.settings())
	return settings
}
