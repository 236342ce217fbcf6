package infra

import (
	"maps"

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
	settings := s.workerSettings()
	worker := s.newFunction("Worker", props.BuildDir, awslambda.FunctionProps{
		Timeout:     awscdk.Duration_Seconds(jsii.Number(workerSeconds)),
		MemorySize:  jsii.Number(1024),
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
	s.schedules.allowKeeping(worker)
	allowFleets(worker, props.PassRoleARNs)
	worker.allow("secretsmanager:GetSecretValue", props.LookUpSecretARNs...)
	worker.allow("ssm:GetParameter", props.LookUpParameterARNs...)
	giveSecret(worker, "SPECDROP_SPOT_SECRET", props.SpotSecretARN)
	giveSecret(worker, "SPECDROP_GCP_SECRET", props.GCPSecretARN)
	worker.setIfGiven("GOOGLE_CLOUD_PROJECT", props.GCPProject)
	worker.setIfGiven("SPECDROP_GCP_AUDIENCE", props.GCPAudience)
	worker.setIfGiven("SPECDROP_GCP_SERVICE_ACCOUNT", props.GCPServiceAccount)
}

func (s *Specdrop) workerSettings() map[string]*string {
	settings := s.intakeSettings()
	settings["SPECDROP_BUCKET"], settings["SPECDROP_STATE_BUCKET"] = s.bucketName, s.state.BucketName()
	maps.Copy(settings, s.schedules.settings())
	return settings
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

func giveSecret(worker function, setting, arn string) {
	if arn != "" {
		worker.AddEnvironment(&setting, &arn, nil)
		worker.allow("secretsmanager:GetSecretValue", arn)
	}
}
