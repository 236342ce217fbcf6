package infra

import (
	"maps"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/infra/internal/fleetpolicy"
)

const (
	workerSeconds = 120
	// A dead worker's lease lasts its timeout plus 10 s. Its messages must come back after that.
	visibilitySeconds = workerSeconds + 60
)

func (s *Specdrop) addWorker(props Props) {
	settings := s.workerSettings()
	worker := s.addFunction("Worker", props.BuildDir, s.queue.DeadLetterQueue().Queue, awslambda.FunctionProps{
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
	// This holds only until the worker's main sets its own. Collecting garbage while the SDKs build their tables adds a seventh to a cold start.
	worker.setIfGiven("GOGC", "400")
	s.worker = worker
	s.allowStorage(worker)
	s.reserveForWorker()
	s.allowReadingScopes(worker)
	s.schedules.allowKeeping(worker)
	worker.Role().AddManagedPolicy(newFleetPolicy(s.scope, props.InstanceProfiles))
	worker.setIfGiven("SPECDROP_INSTANCE_PROFILES", strings.Join(props.InstanceProfiles, ","))
	worker.Role().AddManagedPolicy(newAuxiliaryPolicy(s.scope, props.CheckFunctions))
	worker.setIfGiven("SPECDROP_CHECK_FUNCTIONS", strings.Join(props.CheckFunctions, ","))
	worker.allowIf(condition("StringEquals", "iam:PassedToService", fleetpolicy.PassedTo), "iam:PassRole", props.PassRoleARNs...)
	worker.allow("secretsmanager:GetSecretValue", props.LookUpSecretARNs...)
	// AWS checks GetParameters on whoever uses a launch template whose image is a parameter.
	worker.allow("ssm:GetParameter ssm:GetParameters", props.LookUpParameterARNs...)
	giveSecret(worker, "SPECDROP_SPOT_SECRET", props.SpotSecretARN)
	giveSecret(worker, "SPECDROP_GCP_SECRET", props.GCPSecretARN)
	worker.setIfGiven("SPECDROP_SLACK_SECRET", props.SlackSecretARN) // Only so that it can refuse a look-up of it.
	worker.setIfGiven("GOOGLE_CLOUD_PROJECT", props.GCPProject)
	worker.setIfGiven("SPECDROP_GCP_AUDIENCE", props.GCPAudience)
	worker.setIfGiven("SPECDROP_GCP_SERVICE_ACCOUNT", props.GCPServiceAccount)
	explain(worker.Role().Node().FindChild(jsii.String("DefaultPolicy")),
		inFolders,
		wildcard(`StateBucket\w*\.Arn>/\*$`, "The state bucket is the worker's alone, and its keys are hashes."),
		wildcard(`:schedule/<\w+>/\*$`, "The worker keeps a schedule for each spec, in a group of its own."),
		wildcard(`:(iam:.*:role/|secretsmanager:.*:secret:|ssm:.*:parameter/)`, "The operator chose this prefix of roles to pass, or of values to look up."))
}

func (s *Specdrop) workerSettings() map[string]*string {
	settings := s.intakeSettings()
	settings["SPECDROP_BUCKET"], settings["SPECDROP_STATE_BUCKET"] = s.bucketName, s.state.BucketName()
	settings["SPECDROP_SCOPES_PATH"] = jsii.String(s.scopesPath())
	maps.Copy(settings, s.schedules.settings())
	return settings
}

func (s *Specdrop) allowStorage(worker function) {
	status, state := s.keys(statusFolder), *s.state.BucketArn()
	// Without ListBucket, S3 would answer 403 and not 404 for a missing key.
	worker.allow("s3:ListBucket", *s.bucketARN, state)
	worker.allow("s3:GetObject s3:GetObjectVersion", s.keys(specsFolder), status, s.keys(previewsFolder))
	worker.allow("s3:PutObject s3:DeleteObject", status)
	worker.allow("s3:PutObject", s.keys(plansFolder))
	worker.allow("s3:GetBucketVersioning s3:ListBucketVersions", state)
	worker.allow("s3:GetObject s3:PutObject s3:DeleteObjectVersion", state+"/*")
	worker.allow("dynamodb:GetItem dynamodb:Query dynamodb:PutItem dynamodb:DeleteItem dynamodb:ConditionCheckItem", *s.table.TableArn())
	worker.allow("sqs:SendMessage sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes", *s.queue.QueueArn())
	worker.allow("sns:Publish", *s.results.TopicArn())
}

// reserveForWorker holds even against a writer whom another policy gives the whole of S3.
func (s *Specdrop) reserveForWorker() {
	othersMayNotWrite := func(resources ...string) awsiam.PolicyStatement {
		denial := statement(condition("ArnNotEquals", "aws:PrincipalArn", s.worker.Role().RoleArn()), "s3:PutObject s3:DeleteObject s3:DeleteObjectVersion", resources...)
		denial.SetEffect(awsiam.Effect_DENY)
		denial.AddAnyPrincipal()
		return denial
	}
	s.bucket.AddToResourcePolicy(othersMayNotWrite(s.keys(statusFolder), s.keys(plansFolder)))
	s.state.AddToResourcePolicy(othersMayNotWrite(*s.state.BucketArn() + "/*"))
}

func giveSecret(worker function, setting, arn string) {
	if arn != "" {
		worker.AddEnvironment(&setting, &arn, nil)
		worker.allow("secretsmanager:GetSecretValue", arn)
	}
}
