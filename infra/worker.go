package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"
)

const (
	workerSeconds = 120
	// A dead worker's lease lasts its timeout plus 10 s. Its messages must come back after that.
	visibilitySeconds = workerSeconds + 60
)

func (s *Specdrop) addWorker(props Props) {
	settings := s.Settings()
	worker := s.newFunction("Worker", props.BuildDir, awslambda.FunctionProps{
		Timeout:     awscdk.Duration_Seconds(jsii.Number(workerSeconds)),
		MemorySize:  jsii.Number(512),
		Environment: &settings,
		// It follows a roll by waking itself, which Lambda would otherwise stop after 16 turns.
		RecursiveLoop: awslambda.RecursiveLoop_ALLOW,
	})
	worker.AddEventSourceMapping(jsii.String("Wake"), &awslambda.EventSourceMappingOptions{
		EventSourceArn:          s.queue.QueueArn(),
		BatchSize:               jsii.Number(5),
		ReportBatchItemFailures: jsii.Bool(true),
		MaxConcurrency:          jsii.Number(10),
	})
	s.allowStorage(worker)
	allowCodeDeploy(worker, props.PassRoleARNs)
	giveSecret(worker, "SPECDROP_SPOT_SECRET", props.SpotSecretARN)
	giveSecret(worker, "SPECDROP_GCP_SECRET", props.GCPSecretARN)
	if props.GCPProject != "" {
		worker.AddEnvironment(jsii.String("GOOGLE_CLOUD_PROJECT"), &props.GCPProject, nil)
	}
}

func (s *Specdrop) allowStorage(worker function) {
	specs, status, state := *s.bucketARN+"/"+specsPrefix+"*", *s.bucketARN+"/status/*", *s.state.BucketArn()
	// Without ListBucket, S3 would answer 403 and not 404 for a missing key.
	worker.allow("s3:ListBucket", *s.bucketARN, state)
	worker.allow("s3:GetObject s3:GetObjectVersion", specs, status)
	worker.allow("s3:PutObject s3:DeleteObject", status)
	worker.allow("s3:GetObject s3:PutObject s3:DeleteObject", state+"/*")
	worker.allow("dynamodb:GetItem dynamodb:Query dynamodb:PutItem dynamodb:DeleteItem dynamodb:ConditionCheckItem", *s.table.TableArn())
	worker.allow("sqs:SendMessage sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes", *s.queue.QueueArn())
	worker.allow("sns:Publish", *s.results.TopicArn())
}

func allowCodeDeploy(worker function, passRoleARNs []string) {
	// A spec chooses its own region.
	prefix := "arn:" + *awscdk.Aws_PARTITION() + ":codedeploy:*:" + *awscdk.Aws_ACCOUNT_ID() + ":"
	worker.allow(`
		codedeploy:CreateApplication codedeploy:GetApplication codedeploy:BatchGetApplications
		codedeploy:UpdateApplication codedeploy:DeleteApplication
		codedeploy:CreateDeploymentConfig codedeploy:GetDeploymentConfig codedeploy:DeleteDeploymentConfig
		codedeploy:CreateDeploymentGroup codedeploy:GetDeploymentGroup codedeploy:BatchGetDeploymentGroups
		codedeploy:ListDeploymentGroups codedeploy:UpdateDeploymentGroup codedeploy:DeleteDeploymentGroup
		codedeploy:ListTagsForResource codedeploy:TagResource codedeploy:UntagResource`,
		prefix+"application:*", prefix+"deploymentconfig:*", prefix+"deploymentgroup:*")
	if len(passRoleARNs) > 0 {
		worker.allowIf(condition("StringEquals", "iam:PassedToService", "codedeploy.amazonaws.com"), "iam:PassRole", passRoleARNs...)
	}
}

func giveSecret(worker function, setting, arn string) {
	if arn != "" {
		worker.AddEnvironment(&setting, &arn, nil)
		worker.allow("secretsmanager:GetSecretValue", arn)
	}
}
