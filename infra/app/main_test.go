package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/specdrop/specdrop/infra"
)

const (
	defaultBucket = "specdrop-${AWS::AccountId}-${AWS::Region}"
	bucketARN     = "arn:${AWS::Partition}:s3:::shop-specs"
	spotSecret    = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:spot-AbCdEf"
	gcpSecret     = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:google/key-GhIjKl"
	deployRole    = "arn:aws:iam::111122223333:role/deploy"
	teamRoles     = "arn:aws:iam::111122223333:role/team/*"

	shopSecrets      = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/*"
	shopParameters   = "arn:aws:ssm:eu-west-1:111122223333:parameter/shop/*"
	publicParameters = "arn:aws:ssm:*::parameter/aws/service/*"
	audience         = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/aws/providers/specdrop"
	serviceAccount   = "specdrop@shop-prod.iam.gserviceaccount.com"
)

var extraTopics = []string{"arn:aws:sns:eu-west-1:111122223333:images", "arn:aws:sns:us-east-1:444455556666:images", "arn:aws:sns:eu-west-1:111122223333:spot"}

type synthesized struct {
	system
	template    assertions.Template
	annotations assertions.Annotations
}

// One synthesis serves every test, as it is slow.
var plain, full, keyless, mistaken synthesized

func TestMain(m *testing.M) {
	if err := synthesize(); err != nil {
		log.Fatal(err)
	}
	defer jsii.Close()
	m.Run()
}

func synthesize() error {
	dir, err := os.MkdirTemp("", "specdrop-cdk")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, function := range []string{"upload", "trigger", "schedule", "worker"} {
		if err := os.CopyFS(filepath.Join(dir, function), fstest.MapFS{"bootstrap": {Data: []byte(function)}}); err != nil {
			return err
		}
	}
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: jsii.String(filepath.Join(dir, "out"))})
	stacks := map[*synthesized]awscdk.Stack{
		&plain: newStack(app, "plain", infra.Props{BuildDir: dir}),
		&full: newStack(app, "full", infra.Props{
			BuildDir: dir, BucketName: "shop-specs", SpotSecretARN: spotSecret, GCPSecretARN: gcpSecret,
			GCPProject: "shop-prod", PassRoleARNs: []string{deployRole, teamRoles}, ExtraTopicARNs: extraTopics,
			LookUpSecretARNs: []string{shopSecrets}, LookUpParameterARNs: []string{shopParameters, publicParameters},
		}),
		&keyless: newStack(app, "keyless", infra.Props{BuildDir: dir, GCPAudience: audience, GCPServiceAccount: serviceAccount}),
		&mistaken: newStack(app, "mistaken", infra.Props{
			BuildDir: dir, SpotSecretARN: "hunter2", GCPSecretARN: "*", GCPAudience: audience, PassRoleARNs: []string{"*"},
			LookUpSecretARNs: []string{"*"}, LookUpParameterARNs: []string{"/shop/"}, ExtraTopicARNs: []string{"images", extraTopics[0], extraTopics[0]},
		}),
	}
	for result, stack := range stacks {
		result.template = assertions.Template_FromStack(stack, nil) // This also refuses a cycle.
		result.system = describe(*result.template.ToJSON(), nil)
		result.annotations = assertions.Annotations_FromStack(stack)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s:\n%s", what, diff)
	}
}

// has asserts how many resources of a type have the properties. CDK reports a mismatch by panicking.
func has(t *testing.T, count int, kind string, properties object) {
	t.Helper()
	defer func() {
		if mismatch := recover(); mismatch != nil {
			t.Error(mismatch)
		}
	}()
	full.template.ResourcePropertiesCountIs(&kind, properties, jsii.Number(count))
}

func (s system) environment(function string) object {
	return maps.Clone(asObject(asObject(s.Resources[function].Properties["Environment"])["Variables"]))
}

func (s system) grants(holder, words string) []string {
	return slices.DeleteFunc(slices.Clone(s.Grants[holder]), func(grant string) bool { return !strings.Contains(grant, words) })
}

func TestDataIsPrivateAndOutlivesTheStack(t *testing.T) {
	has(t, 2, "AWS::S3::Bucket", object{
		"BucketEncryption":               assertions.Match_AnyValue(),
		"PublicAccessBlockConfiguration": object{"BlockPublicAcls": true, "BlockPublicPolicy": true, "IgnorePublicAcls": true, "RestrictPublicBuckets": true},
	})
	has(t, 1, "AWS::S3::Bucket", object{
		"BucketName": "shop-specs", "VersioningConfiguration": object{"Status": "Enabled"},
		"LifecycleConfiguration": object{"Rules": []any{object{"Prefix": "status/", "NoncurrentVersionExpiration": object{"NoncurrentDays": 7}}}},
	})
	has(t, 1, "AWS::DynamoDB::Table", object{
		"KeySchema":                        []any{object{"AttributeName": "pk"}, object{"AttributeName": "sk"}},
		"TimeToLiveSpecification":          object{"AttributeName": "expires", "Enabled": true},
		"PointInTimeRecoverySpecification": object{"PointInTimeRecoveryEnabled": true},
	})
	for _, name := range []string{"Bucket", "StateBucket", "Table", "UploadLogs", "TriggerLogs", "ScheduleLogs", "WorkerLogs"} {
		equal(t, name+" is kept", true, full.Resources[name].Kept)
	}
	for _, name := range []string{"Bucket", "StateBucket", "Queue", "WorkerDeadLetters", "UploadDeadLetters", "TriggerDeadLetters", "ScheduleDeadLetters", "Results", "Commands", "Approvals", "Events"} {
		equal(t, name+" needs TLS", true, len(full.grants(name+"Policy", "aws:SecureTransport:false")) > 0)
	}
}

func TestSpecChangesInvokeUploadWithoutACustomResource(t *testing.T) {
	var notifications []any
	for _, event := range []string{"s3:ObjectCreated:*", "s3:ObjectRemoved:*", "s3:LifecycleExpiration:*"} {
		notifications = append(notifications, object{
			"Event": event, "Function": "${Upload.Arn}",
			"Filter": object{"S3Key": object{"Rules": []any{object{"Name": "prefix", "Value": "specs/"}}}},
		})
	}
	equal[any](t, "notifications", object{"LambdaConfigurations": notifications}, full.Resources["Bucket"].Properties["NotificationConfiguration"])
	equal[any](t, "dead letters", object{"TargetArn": "${UploadDeadLetters.Arn}"}, full.Resources["Upload"].Properties["DeadLetterConfig"])
	has(t, 4, "AWS::Lambda::Function", object{})
	has(t, 4, "AWS::Lambda::Function", object{"Runtime": "provided.al2023", "Architectures": []any{"arm64"}, "Handler": "bootstrap"})
}

func TestWorkerCanWakeItselfAndIsRetriedAfterItsLease(t *testing.T) {
	has(t, 1, "AWS::Lambda::Function", object{"Timeout": 120, "MemorySize": 1024, "RecursiveLoop": "Allow"})
	has(t, 1, "AWS::SQS::Queue", object{"VisibilityTimeout": 180, "RedrivePolicy": assertions.Match_AnyValue(), "FifoQueue": assertions.Match_Absent()})
	has(t, 1, "AWS::Lambda::EventSourceMapping", object{
		"BatchSize": 5, "FunctionResponseTypes": []any{"ReportBatchItemFailures"}, "ScalingConfig": object{"MaximumConcurrency": 10},
	})
}

func TestFunctionsAndOutputsCarryTheSettings(t *testing.T) {
	settings := object{
		"SPECDROP_BUCKET": defaultBucket, "SPECDROP_STATE_BUCKET": "${StateBucket}", "SPECDROP_TABLE": "${Table}",
		"SPECDROP_QUEUE_URL": "${Queue}", "SPECDROP_RESULTS_TOPIC": "${Results}",
		"SPECDROP_SCHEDULE_GROUP": "${ScheduleGroup}", "SPECDROP_SCHEDULE_TARGET": "${Schedule.Arn}", "SPECDROP_SCHEDULE_ROLE": "${SchedulerRole.Arn}",
	}
	withTopics := object{"SPECDROP_COMMAND_TOPIC": "${Commands}", "SPECDROP_APPROVAL_TOPIC": "${Approvals}", "SPECDROP_EVENTS_TOPIC": "${Events}"}
	maps.Copy(withTopics, settings)
	outputs := object{}
	for _, output := range asObject(plain.Outputs) {
		outputs[asObject(output)["Description"].(string)] = asObject(output)["Value"]
	}
	equal(t, "outputs", withTopics, outputs)
	equal(t, "the worker by default", settings, plain.environment("Worker"))
	maps.Copy(settings, object{
		"SPECDROP_BUCKET": "shop-specs", "SPECDROP_SPOT_SECRET": spotSecret, "SPECDROP_GCP_SECRET": gcpSecret, "GOOGLE_CLOUD_PROJECT": "shop-prod",
	})
	equal(t, "the worker with every setting", settings, full.environment("Worker"))
	google := keyless.environment("Worker")
	equal(t, "keyless sign-in", []any{audience, serviceAccount}, []any{google["SPECDROP_GCP_AUDIENCE"], google["SPECDROP_GCP_SERVICE_ACCOUNT"]})
	equal(t, "upload", object{"SPECDROP_BUCKET": "shop-specs", "SPECDROP_QUEUE_URL": "${Queue}"}, full.environment("Upload"))
}

func TestRolesHoldOnlyWhatTheyNeed(t *testing.T) {
	has(t, 5, "AWS::IAM::Role", object{"ManagedPolicyArns": assertions.Match_Absent()})
	equal(t, "upload", []string{
		"Allow logs:CreateLogStream ${UploadLogs.Arn}",
		"Allow logs:PutLogEvents ${UploadLogs.Arn}",
		"Allow s3:ListBucket " + bucketARN + " map[Condition:map[StringLike:map[s3:prefix:specs/*]]]",
		"Allow sqs:SendMessage ${Queue.Arn}",
		"Allow sqs:SendMessage ${UploadDeadLetters.Arn}",
	}, full.Grants["UploadRole"])
	equal(t, "the worker in the spec bucket", []string{
		"Allow s3:DeleteObject " + bucketARN + "/status/*",
		"Allow s3:GetObject " + bucketARN + "/specs/*",
		"Allow s3:GetObject " + bucketARN + "/status/*",
		"Allow s3:GetObjectVersion " + bucketARN + "/specs/*",
		"Allow s3:GetObjectVersion " + bucketARN + "/status/*",
		"Allow s3:ListBucket " + bucketARN,
		"Allow s3:PutObject " + bucketARN + "/status/*",
	}, full.grants("WorkerRole", bucketARN))
	const (
		toScheduler = "Allow iam:PassRole ${SchedulerRole.Arn} map[Condition:map[StringEquals:map[iam:PassedToService:scheduler.amazonaws.com]]]"
		toFleets    = " map[Condition:map[StringEquals:map[iam:PassedToService:[codedeploy.amazonaws.com autoscaling.amazonaws.com ec2.amazonaws.com]]]]"
		readSecret  = "Allow secretsmanager:GetSecretValue "
	)
	equal(t, "roles", []string{toScheduler, "Allow iam:PassRole " + deployRole + toFleets, "Allow iam:PassRole " + teamRoles + toFleets}, full.grants("WorkerRole", " iam:PassRole"))
	equal(t, "roles by default", []string{toScheduler}, plain.grants("WorkerRole", " iam:PassRole"))
	equal(t, "secrets", []string{readSecret + gcpSecret, readSecret + shopSecrets, readSecret + spotSecret}, full.grants("WorkerRole", " secretsmanager:"))
	equal(t, "parameters", []string{"Allow ssm:GetParameter " + publicParameters, "Allow ssm:GetParameter " + shopParameters}, full.grants("WorkerRole", " ssm:"))
	equal(t, "secrets and parameters by default", nil, slices.Concat(plain.grants("WorkerRole", " ssm:"), plain.grants("WorkerRole", " secretsmanager:")))
	equal(t, "where the worker publishes", []string{"Allow sns:Publish ${Results}"}, full.grants("WorkerRole", " sns:"))
	equal(t, "writes to everything", []string{
		"Allow codedeploy:ContinueDeployment *", "Allow codedeploy:StopDeployment *",
		"Allow ec2:CreateTags * map[Condition:map[StringEquals:map[ec2:CreateAction:RunInstances]]]", "Allow ec2:RunInstances *",
	}, slices.DeleteFunc(full.grants("WorkerRole", " *"), regexp.MustCompile(`:(Describe|List|BatchGet)`).MatchString))
}

func TestMistakenARNsStopTheDeployment(t *testing.T) {
	count := func(s synthesized, pattern string) int {
		return len(*s.annotations.FindError(jsii.String("*"), assertions.Match_StringLikeRegexp(&pattern)))
	}
	equal(t, "errors in good stacks", 0, count(plain, ".")+count(full, ".")+count(keyless, "."))
	for _, pattern := range []string{
		"Spot secret .* complete ARN", "Google secret .* complete ARN", "not the ARN of a role",
		"not the ARN of secrets", "not the ARN of parameters", "not the ARN of a standard SNS topic", "not both",
	} {
		equal(t, pattern, 1, count(mistaken, pattern))
	}
	equal(t, "errors that quote the secret", 0, count(mistaken, "hunter2"))
}

func TestContextValuesBecomeProps(t *testing.T) {
	context := object{
		"bucketName": "shop-specs", "spotSecretArn": spotSecret, "gcpSecretArn": gcpSecret, "passRoleArns": deployRole + ", " + teamRoles,
		"gcpAudience": audience, "gcpServiceAccount": serviceAccount, "lookUpSecretArns": shopSecrets, "lookUpParameterArns": shopParameters,
		"extraTopicArns": strings.Join(extraTopics, ","),
	}
	lookUp := func(key string) any { return context[key] }
	props, err := readProps(lookUp)
	must(t, err)
	equal(t, "props", infra.Props{
		BucketName: "shop-specs", SpotSecretARN: spotSecret, GCPSecretARN: gcpSecret, PassRoleARNs: []string{deployRole, teamRoles},
		GCPAudience: audience, GCPServiceAccount: serviceAccount, LookUpSecretARNs: []string{shopSecrets}, LookUpParameterARNs: []string{shopParameters},
		ExtraTopicARNs: extraTopics,
	}, props)

	context["gcpProject"] = 7.0
	_, err = readProps(lookUp)
	equal(t, "error", "the context value gcpProject must be a string", fmt.Sprint(err))
}
