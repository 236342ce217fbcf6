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
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/infra"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	defaultBucket = "specdrop-111122223333-eu-west-1"
	bucketARN     = "arn:aws:s3:::shop-specs"
	scopesPath    = "/specdrop/shop-specs/scopes"
	mayReadScopes = "Allow ssm:GetParametersByPath arn:aws:ssm:eu-west-1:111122223333:parameter"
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

var stackProfiles, checkFunctions = []string{"web", "shop-*"}, []string{"smoke", "probe-*"}

var extraTopics = []string{"arn:aws:sns:eu-west-1:111122223333:images", "arn:aws:sns:us-east-1:444455556666:images", "arn:aws:sns:eu-west-1:111122223333:spot"}

type synthesized struct {
	system
	// raw is the template, and nested that of chat's stack, if there is one.
	raw, nested object
	template    assertions.Template
	// messages are the annotations, each as its level, its place and its text.
	messages []string
}

// One synthesis serves every test, as it is slow.
var plain, full, keyless, tokens, mistaken synthesized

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
	for _, function := range []string{"upload", "trigger", "schedule", "worker", "chat"} {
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
			InstanceProfiles: stackProfiles, Scopes: []infra.Scope{shopScope, labScope}, CheckFunctions: checkFunctions,
			SlackSecretARN: slackSecret, AmazonQTopicARN: amazonQTopic, ChatAbout: []string{"failures", "drift"},
		}),
		&tokens:  stackWithTokens(app, dir),
		&keyless: newStack(app, "keyless", infra.Props{BuildDir: dir, GCPAudience: audience, GCPServiceAccount: serviceAccount}),
		&mistaken: newStack(app, "mistaken", infra.Props{
			BuildDir: dir, SpotSecretARN: "hunter2", GCPSecretARN: "*", GCPAudience: audience, PassRoleARNs: []string{"*"},
			LookUpSecretARNs: []string{"*"}, LookUpParameterARNs: []string{"/shop/"}, ExtraTopicARNs: []string{"images", extraTopics[0], extraTopics[0]},
			InstanceProfiles: []string{"teams/web"}, Scopes: mistakenScopes, CheckFunctions: []string{"smoke:live"},
			SlackSecretARN: "https://hooks.slack.com/services/hunter2", AmazonQTopicARN: extraTopics[0], ChatAbout: []string{"all"},
		}),
	}
	for _, result := range []*synthesized{&plain, &full, &tokens} {
		awscdk.Aspects_Of(stacks[result]).Add(cdknag.NewAwsSolutionsChecks(&cdknag.NagPackProps{Reports: jsii.Bool(false), LogIgnores: jsii.Bool(true)}), nil)
	}
	assembly := app.Synth(nil)
	for result, stack := range stacks {
		artifact := assembly.GetStackArtifact(stack.ArtifactId())
		text, err := os.ReadFile(*artifact.TemplateFullPath())
		if err != nil {
			return err
		}
		result.template = assertions.Template_FromString(jsii.String(string(text)), nil) // This also refuses a cycle.
		result.raw = asObject(readJSON(string(text)))
		nested, _ := filepath.Glob(filepath.Join(dir, "out", *stack.ArtifactId()+"*.nested.template.json")) // The pattern is sound.
		for _, path := range nested {
			result.nested = asObject(readJSON(string(expect.Must(os.ReadFile(path)))))
		}
		result.system = evaluator{imports: tokenImports, nested: result.nested}.describe(result.raw, nil)
		for _, message := range *artifact.Messages() {
			result.messages = append(result.messages, fmt.Sprintf("%s %s: %v", message.Level, *message.Id, message.Entry.Data))
		}
	}
	return nil
}

func (s synthesized) said(pattern string) []string {
	wanted := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(s.messages), func(message string) bool { return !wanted.MatchString(message) })
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	expect.Equivalent(t, what, want, got, cmp.AllowUnexported(scope.Scope{}))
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

func TestDataIsPrivateAndOutlivesTheStack(t *testing.T) {
	has(t, 3, "AWS::S3::Bucket", object{
		"BucketEncryption":               assertions.Match_AnyValue(),
		"PublicAccessBlockConfiguration": object{"BlockPublicAcls": true, "BlockPublicPolicy": true, "IgnorePublicAcls": true, "RestrictPublicBuckets": true},
	})
	has(t, 1, "AWS::S3::Bucket", object{
		"BucketName": "shop-specs", "VersioningConfiguration": object{"Status": "Enabled"},
		"LifecycleConfiguration": object{"Rules": []any{
			object{"Prefix": "status/", "NoncurrentVersionExpiration": object{"NoncurrentDays": 7}},
			object{"Prefix": layout.Previews, "ExpirationInDays": 1, "NoncurrentVersionExpiration": object{"NoncurrentDays": 1}},
			object{"Prefix": layout.Plans, "ExpirationInDays": 1, "NoncurrentVersionExpiration": object{"NoncurrentDays": 1}},
		}},
	})
	has(t, 1, "AWS::S3::Bucket", object{
		"LoggingConfiguration": object{"LogFilePrefix": "state-bucket/"}, "VersioningConfiguration": object{"Status": "Enabled"},
		"LifecycleConfiguration": object{"Rules": []any{
			object{"NoncurrentVersionExpiration": object{"NoncurrentDays": 1}, "ExpirationInDays": assertions.Match_Absent()},
		}},
	})
	has(t, 1, "AWS::DynamoDB::Table", object{
		"KeySchema":                        []any{object{"AttributeName": "pk"}, object{"AttributeName": "sk"}},
		"TimeToLiveSpecification":          object{"AttributeName": "expires", "Enabled": true},
		"PointInTimeRecoverySpecification": object{"PointInTimeRecoveryEnabled": true},
	})
	for _, name := range []string{"Bucket", "StateBucket", "AccessLogs", "Table", "UploadLogs", "TriggerLogs", "ScheduleLogs", "WorkerLogs", "ChatLogs"} {
		equal(t, name+" is kept", true, full.Resources[name].Kept)
	}
	for _, name := range slices.Concat(full.ofType("AWS::S3::Bucket"), full.ofType("AWS::SQS::Queue"), full.ofType("AWS::SNS::Topic")) {
		equal(t, name+" needs TLS", true, len(full.grants(name+"Policy", "aws:SecureTransport:false")) > 0)
	}
}

func TestSpecsAndPreviewsInvokeUploadWithoutACustomResource(t *testing.T) {
	var notifications []any
	for _, heard := range []string{"ObjectCreated specs/", "ObjectRemoved specs/", "LifecycleExpiration specs/", "ObjectCreated previews/"} {
		event, folder, _ := strings.Cut(heard, " ")
		notifications = append(notifications, object{
			"Event": "s3:" + event + ":*", "Function": "${Upload.Arn}",
			"Filter": object{"S3Key": object{"Rules": []any{object{"Name": "prefix", "Value": folder}}}},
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
		"SPECDROP_SCHEDULE_GROUP": "${ScheduleGroup}", "SPECDROP_SCHEDULE_TARGET": "${Schedule.Arn}", "SPECDROP_SCHEDULE_ROLE": roleARN("SchedulerRole"),
		"SPECDROP_SCHEDULE_DEAD_LETTERS": "${ScheduleDeadLetters.Arn}", "SPECDROP_SCOPES_PATH": "/specdrop/" + defaultBucket + "/scopes",
	}
	outputs := object{
		"SPECDROP_COMMAND_TOPIC": "${Commands}", "SPECDROP_APPROVAL_TOPIC": "${Approvals}", "SPECDROP_EVENTS_TOPIC": "${Events}",
		"SPECDROP_ALARM_TOPIC": "${Alarms}", "SPECDROP_DASHBOARD": "${Dashboard}",
		"SPECDROP_TRIGGER_FUNCTION": "${Trigger.Arn}", "SPECDROP_WORKER_ROLE": roleARN("WorkerRole"),
		"SPECDROP_READ_POLICY": "${ReadPolicy}", "SPECDROP_DROP_POLICY": "${DropPolicy}",
		"SPECDROP_COMMAND_POLICY": "${CommandPolicy}", "SPECDROP_APPROVE_POLICY": "${ApprovePolicy}",
	}
	maps.Copy(outputs, settings)
	equal(t, "outputs", outputs, plain.Outputs)
	settings["GOGC"] = "400" // tests/bench starts the worker with the same.
	equal(t, "the worker by default", settings, plain.environment("Worker"))
	maps.Copy(settings, object{
		"SPECDROP_BUCKET": "shop-specs", "SPECDROP_SPOT_SECRET": spotSecret, "SPECDROP_GCP_SECRET": gcpSecret, "GOOGLE_CLOUD_PROJECT": "shop-prod",
		"SPECDROP_SCOPES_PATH": scopesPath, scope.EnvInstanceProfiles: "web,shop-*", scope.EnvCheckFunctions: "smoke,probe-*", "SPECDROP_SLACK_SECRET": slackSecret,
	})
	equal(t, "the worker with every setting", settings, full.environment("Worker"))
	google := keyless.environment("Worker")
	equal(t, "keyless sign-in", []any{audience, serviceAccount}, []any{google["SPECDROP_GCP_AUDIENCE"], google["SPECDROP_GCP_SERVICE_ACCOUNT"]})
	equal(t, "upload", object{"SPECDROP_BUCKET": "shop-specs", "SPECDROP_QUEUE_URL": "${Queue}"}, full.environment("Upload"))
}

func TestRolesHoldOnlyWhatTheyNeed(t *testing.T) {
	has(t, 4, "AWS::IAM::Role", object{"ManagedPolicyArns": assertions.Match_Absent()})
	equal[any](t, "the worker's managed policies", []any{"${FleetPolicy}", "${AuxiliaryPolicy}"}, full.Resources["WorkerRole"].Properties["ManagedPolicyArns"])
	equal(t, "upload", []string{
		"Allow logs:CreateLogStream ${UploadLogs.Arn}",
		"Allow logs:PutLogEvents ${UploadLogs.Arn}",
		"Allow s3:ListBucket " + bucketARN + " map[Condition:map[StringLike:map[s3:prefix:specs/*]]]",
		"Allow sqs:SendMessage ${Queue.Arn}",
		"Allow sqs:SendMessage ${UploadDeadLetters.Arn}",
	}, full.Grants["UploadRole"])
	equal(t, "the worker in the spec bucket", []string{
		"Allow s3:DeleteObject " + bucketARN + "/status/*",
		"Allow s3:GetObject " + bucketARN + "/previews/*",
		"Allow s3:GetObject " + bucketARN + "/specs/*",
		"Allow s3:GetObject " + bucketARN + "/status/*",
		"Allow s3:GetObjectVersion " + bucketARN + "/previews/*",
		"Allow s3:GetObjectVersion " + bucketARN + "/specs/*",
		"Allow s3:GetObjectVersion " + bucketARN + "/status/*",
		"Allow s3:ListBucket " + bucketARN,
		"Allow s3:PutObject " + bucketARN + "/plans/*",
		"Allow s3:PutObject " + bucketARN + "/status/*",
	}, full.grants("WorkerRole", bucketARN))
	passScheduler := "Allow iam:PassRole " + roleARN("SchedulerRole") + " map[Condition:map[StringEquals:map[iam:PassedToService:scheduler.amazonaws.com]]]"
	const (
		toFleets   = " map[Condition:map[StringEquals:map[iam:PassedToService:[codedeploy.amazonaws.com autoscaling.amazonaws.com ec2.amazonaws.com ec2.amazonaws.com.cn]]]]"
		readSecret = "Allow secretsmanager:GetSecretValue "
	)
	equal(t, "roles", []string{passScheduler, "Allow iam:PassRole " + deployRole + toFleets, "Allow iam:PassRole " + teamRoles + toFleets}, full.grants("WorkerRole", " iam:PassRole"))
	equal(t, "roles by default", []string{passScheduler}, plain.grants("WorkerRole", " iam:PassRole"))
	equal(t, "secrets", []string{readSecret + gcpSecret, readSecret + shopScope.SpotSecretARN, readSecret + shopSecrets, readSecret + spotSecret}, full.grants("WorkerRole", " secretsmanager:"))
	equal(t, "parameters", []string{"Allow ssm:GetParameter " + publicParameters, "Allow ssm:GetParameter " + shopParameters}, full.grants("WorkerRole", " ssm:GetParameter "))
	equal(t, "secrets and parameters by default", nil, slices.Concat(plain.grants("WorkerRole", " ssm:GetParameter "), plain.grants("WorkerRole", " secretsmanager:")))
	equal(t, "where the worker publishes", []string{"Allow sns:Publish ${Results}"}, full.grants("WorkerRole", " sns:"))
	equal(t, "writes to everything", []string{
		"Allow codedeploy:ContinueDeployment *", "Allow codedeploy:StopDeployment *",
		"Allow ec2:CreateTags * map[Condition:map[StringEquals:map[ec2:CreateAction:RunInstances]]]", "Allow ec2:RunInstances *",
	}, slices.DeleteFunc(slices.Concat(full.grants("WorkerRole", " *"), full.grants("FleetPolicy", " *"), full.grants("AuxiliaryPolicy", " *")), regexp.MustCompile(`:(Describe|List|Get|BatchGet)`).MatchString))
}

func TestMistakenARNsStopTheDeployment(t *testing.T) {
	equal(t, "errors in a good stack", nil, keyless.said("^ERROR"))
	for _, pattern := range []string{
		"the Spot secret .* complete ARN", "Google secret .* complete ARN", `"\*" is not the ARN of a role`,
		"not the ARN of secrets", "not the ARN of parameters", "not the ARN of a standard SNS topic", "not both", "not the name of an instance profile",
		`"shop": the prefix is a folder`, `"admin" is not the ARN of a role`, "needs the Spot account too", "approval is one of", `"a/": its secret .* complete ARN`,
		`"a/" and "a/b/" overlap`, `"x-y/" and "X/y/" differ only`, "a parameter holds 4096", "longer than 100",
		"not the name of a function", "chat: put the Slack webhook's URL in a secret", "chat: Amazon Q needs a topic of its own", `chat: chatAbout lists any of .* not "all"`,
		`scope "x-y/": chatAbout needs`, `scope "X/y/": give Amazon Q's topic`,
	} {
		equal(t, pattern, 1, len(mistaken.said("^ERROR.*"+pattern)))
	}
	equal(t, "errors that quote the secret", nil, mistaken.said("hunter2"))
	equal(t, "the template holds the secret", false, strings.Contains(fmt.Sprint(mistaken.raw), "hunter2"))
}

func TestContextValuesBecomeProps(t *testing.T) {
	context := object{
		"bucketName": "shop-specs", "spotSecretArn": spotSecret, "gcpSecretArn": gcpSecret, "passRoleArns": deployRole + ", " + teamRoles,
		"gcpAudience": audience, "gcpServiceAccount": serviceAccount, "lookUpSecretArns": shopSecrets, "lookUpParameterArns": shopParameters,
		"instanceProfiles": "web, shop-*", "checkFunctions": "smoke,probe-*", "slackSecretArn": slackSecret, "amazonQTopicArn": amazonQTopic, "chatAbout": "failures, drift",
		"extraTopicArns": strings.Join(extraTopics, ","), "scopes": []any{object{"prefix": "shop/", "roleArn": deployRole, "regions": []any{"eu-*"}}},
	}
	lookUp := func(key string) any { return context[key] }
	props, err := readProps(lookUp)
	expect.NoError(t, err)
	equal(t, "props", infra.Props{
		BucketName: "shop-specs", SpotSecretARN: spotSecret, GCPSecretARN: gcpSecret, PassRoleARNs: []string{deployRole, teamRoles},
		GCPAudience: audience, GCPServiceAccount: serviceAccount, LookUpSecretARNs: []string{shopSecrets}, LookUpParameterARNs: []string{shopParameters},
		InstanceProfiles: stackProfiles, CheckFunctions: checkFunctions, SlackSecretARN: slackSecret, AmazonQTopicARN: amazonQTopic, ChatAbout: []string{"failures", "drift"},
		ExtraTopicARNs: extraTopics, Scopes: []infra.Scope{{Prefix: "shop/", RoleARN: deployRole, Regions: []string{"eu-*"}}},
	}, props)

	context["scopes"] = `[{"prefix": "shop/", "region": "eu-west-1"}]`
	_, err = readProps(lookUp)
	equal(t, "error", `the context value scopes must be a list of scopes: json: unknown field "region"`, fmt.Sprint(err))

	context["gcpProject"] = 7.0
	_, err = readProps(lookUp)
	equal(t, "error", "the context value gcpProject must be a string", fmt.Sprint(err))
}
