package infra

import (
	"path/filepath"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

type function struct {
	awslambda.Function
	grantee
	// deadLetters keeps the events that the function fails on.
	deadLetters awssqs.IQueue
}

// newFunction gives the function a role of its own, which at first may only write its logs.
func newFunction(scope constructs.Construct, name, buildDir string, deadLetters awssqs.IQueue, props awslambda.FunctionProps) function {
	logs := awslogs.NewLogGroup(scope, jsii.String(name+"Logs"), &awslogs.LogGroupProps{
		Retention: awslogs.RetentionDays_THREE_MONTHS, RemovalPolicy: keepData,
	})
	props.LogGroup = logs
	props.Role = awsiam.NewRole(scope, jsii.String(name+"Role"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
	})
	props.Runtime = awslambda.Runtime_PROVIDED_AL2023()
	props.Architecture = awslambda.Architecture_ARM_64()
	props.Handler = jsii.String("bootstrap")
	props.Code = awslambda.Code_FromAsset(jsii.String(filepath.Join(buildDir, strings.ToLower(name))), nil)
	lambda := awslambda.NewFunction(scope, &name, &props)
	f := function{lambda, lambda.AddToRolePolicy, deadLetters}
	f.allow("logs:CreateLogStream logs:PutLogEvents", *logs.LogGroupArn())
	return f
}

// addFunction is for the functions that every stack has, which its dashboard shows.
func (s *Specdrop) addFunction(name, buildDir string, deadLetters awssqs.IQueue, props awslambda.FunctionProps) function {
	f := newFunction(s.scope, name, buildDir, deadLetters, props)
	s.functions = append(s.functions, f)
	return f
}

// newEntryFunction is for a function that is invoked asynchronously.
func (s *Specdrop) newEntryFunction(name, buildDir string, seconds int, settings map[string]*string) function {
	deadLetters := newQueue(s.scope, name+"DeadLetters", awssqs.QueueProps{})
	return s.addFunction(name, buildDir, deadLetters, awslambda.FunctionProps{
		Timeout:         awscdk.Duration_Seconds(jsii.Number(seconds)),
		MemorySize:      jsii.Number(128),
		DeadLetterQueue: deadLetters,
		Environment:     &settings,
	})
}

func (f function) setIfGiven(setting, value string) {
	if value != "" {
		f.AddEnvironment(&setting, &value, nil)
	}
}
