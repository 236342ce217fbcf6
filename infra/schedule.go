package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	"github.com/aws/jsii-runtime-go"
)

// schedules is what the worker needs to keep a schedule for each spec.
type schedules struct {
	group  awsscheduler.CfnScheduleGroup
	target function
	role   awsiam.Role
}

func (s schedules) settings() map[string]*string {
	return map[string]*string{
		"SPECDROP_SCHEDULE_GROUP":  s.group.Ref(),
		"SPECDROP_SCHEDULE_TARGET": s.target.FunctionArn(),
		"SPECDROP_SCHEDULE_ROLE":   s.role.RoleArn(),

		"SPECDROP_SCHEDULE_DEAD_LETTERS": s.target.deadLetters.QueueArn(),
	}
}

func (s *Specdrop) addSchedule(props Props) {
	settings := s.intakeSettings()
	settings["SPECDROP_BUCKET"] = s.bucketName
	// A sweep sends a message for every spec.
	target := s.newEntryFunction("Schedule", props.BuildDir, 300, settings)
	s.allowIntake(target)
	s.allowListingSpecs(target)

	group := awsscheduler.NewCfnScheduleGroup(s.scope, jsii.String("ScheduleGroup"), nil)
	role := awsiam.NewRole(s.scope, jsii.String("SchedulerRole"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String("scheduler.amazonaws.com"), &awsiam.ServicePrincipalOpts{
			Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID(), "aws:SourceArn": group.AttrArn()}},
		}),
		// Inside the role, the policy takes none of the stack's 500 resources.
		InlinePolicies: &map[string]awsiam.PolicyDocument{"scheduler": awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{
			Statements: &[]awsiam.PolicyStatement{
				statement(nil, "lambda:InvokeFunction", *target.FunctionArn()), statement(nil, "sqs:SendMessage", *target.deadLetters.QueueArn()),
			},
		})},
	})
	s.schedules = schedules{group, target, role}

	sweep := awsscheduler.NewCfnSchedule(s.scope, jsii.String("Sweep"), &awsscheduler.CfnScheduleProps{
		GroupName:          group.Ref(),
		ScheduleExpression: jsii.String("rate(15 minutes)"),
		FlexibleTimeWindow: &awsscheduler.CfnSchedule_FlexibleTimeWindowProperty{Mode: jsii.String("OFF")},
		Target: &awsscheduler.CfnSchedule_TargetProperty{
			Arn: target.FunctionArn(), RoleArn: role.RoleArn(), Input: jsii.String(`{"sweep": true}`),
			DeadLetterConfig: &awsscheduler.CfnSchedule_DeadLetterConfigProperty{Arn: target.deadLetters.QueueArn()},
		},
	})
	sweep.Node().AddDependency(role, s.bucket) // It first fires as soon as it exists.
}

func (s schedules) allowKeeping(worker function) {
	inGroup := localARN("scheduler", "schedule/"+*s.group.Ref()+"/*")
	worker.allow("scheduler:CreateSchedule scheduler:UpdateSchedule scheduler:DeleteSchedule", inGroup)
	worker.allowIf(condition("StringEquals", "iam:PassedToService", "scheduler.amazonaws.com"), "iam:PassRole", *s.role.RoleArn())
}
