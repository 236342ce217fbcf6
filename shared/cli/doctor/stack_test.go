package doctor_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	schedulertypes "github.com/aws/aws-sdk-go-v2/service/scheduler/types"
	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/shared/cli/doctor"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// breakage is one fault, the first check that must fail for it, and words of that check's message and fix.
type breakage struct {
	name, check, message, fix string
	cause                     func(*wired)
}

var brokenSettings = []breakage{
	{"a setting is missing", "settings", "SPECDROP_TABLE", "outputs", func(w *wired) { w.Settings.Table = "" }},
	{"a topic is no ARN", "settings", "SPECDROP_EVENTS_TOPIC is not the ARN", "outputs", func(w *wired) { w.Settings.EventsTopic = secretValue }},
	{"two topics are one", "settings", "same topic", "outputs", func(w *wired) { w.Settings.ApprovalTopic = w.Settings.CommandTopic }},
	{"a topic is elsewhere", "settings", "different accounts or regions", "outputs", func(w *wired) { w.Settings.EventsTopic = "arn:aws:sns:eu-west-1:1:a" }},
	{"the prefix lacks its slash", "settings", "SPECDROP_PREFIX", "shop/", func(w *wired) { w.Prefix = "shop" }},
	{"the region is another", "settings", "eu-west-1", "AWS_REGION=us-east-1", func(w *wired) { w.cfg.Region = "eu-west-1" }},
	{"the keys are refused", "AWS identity", "InvalidClientTokenId", "AWS_PROFILE", func(w *wired) { w.denied = func(string) bool { return true } }},
	{"the account is another", "AWS identity", "stack is in 111122223333", "credentials", func(w *wired) {
		w.Settings = aws.Settings{Bucket: "b", Table: "t", CommandTopic: "arn:aws:sns:us-east-1:111122223333:commands"}
	}},
	{"the profile does not exist", "settings", "no such profile", "AWS_PROFILE", func(w *wired) {
		w.AWS = func(context.Context) (awssdk.Config, error) { return awssdk.Config{}, errors.New("no such profile") }
	}},
	{"the bucket is absent", "bucket", "does not exist", "SPECDROP_BUCKET", func(w *wired) { w.Settings.Bucket += "-gone" }},
	{"a topic is absent", "results topic", "does not exist", "SPECDROP_RESULTS_TOPIC", func(w *wired) { w.Settings.ResultsTopic += "-gone" }},
	{"the queue is absent", "queue", "does not exist", "SPECDROP_QUEUE_URL", func(w *wired) { w.Settings.QueueURL += "-gone" }},
	{"the table is absent", "table", "does not exist", "SPECDROP_TABLE", func(w *wired) { w.Settings.Table += "-gone" }},
	{"the sweep has another target", "sweep", "not your SPECDROP_SCHEDULE_TARGET", "outputs", func(w *wired) { w.Settings.ScheduleTarget = w.upload }},
	{"workers would use up the account's concurrency", "concurrency", "runs 10 functions", "Service Quotas", func(w *wired) { w.concurrency = 10 }},
	{"the prefix is no scope's", "scopes", "no scope has", "prefix", func(w *wired) { w.Prefix = "shop/" }},
	{"an extra topic is not heard", "extra topic", "does not exist", "SPECDROP_EXTRA_TOPICS", func(w *wired) { w.Settings.ExtraTopics = w.arn("sns", "-more") }},
}

var brokenParts = []breakage{
	{"versioning is suspended", "bucket versioning", "off", "put-bucket-versioning", func(w *wired) {
		expect.Must(s3.NewFromConfig(w.cfg).PutBucketVersioning(w.t.Context(), &s3.PutBucketVersioningInput{
			Bucket: &w.Settings.Bucket, VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatusSuspended},
		}))
	}},
	{"only some specs notify", "bucket notifications", "uploads under specs/", "deploy", func(w *wired) { w.notify("specs/shop/", "previews/") }},
	{"previews do not notify", "bucket notifications", "uploads under previews/", "deploy", func(w *wired) { w.notify("specs/") }},
	{"the upload function is gone", "bucket notifications", "-upload does not exist", "deploy", func(w *wired) {
		expect.Must(lambda.NewFromConfig(w.cfg).DeleteFunction(w.t.Context(), &lambda.DeleteFunctionInput{FunctionName: &w.upload}))
	}},
	{"the table is someone else's", "table", "not specdrop's", "outputs", func(w *wired) {
		w.Settings.Table += "-other"
		expect.Must(dynamodb.NewFromConfig(w.cfg).CreateTable(w.t.Context(), &dynamodb.CreateTableInput{
			TableName: &w.Settings.Table, BillingMode: dynamotypes.BillingModePayPerRequest,
			AttributeDefinitions: []dynamotypes.AttributeDefinition{{AttributeName: new("id"), AttributeType: dynamotypes.ScalarAttributeTypeS}},
			KeySchema:            []dynamotypes.KeySchemaElement{{AttributeName: new("id"), KeyType: dynamotypes.KeyTypeHash}},
		}))
	}},
	{"a subscription is gone", "approval topic", "not subscribed", "deploy", func(w *wired) { w.unsubscribe(w.Settings.ApprovalTopic) }},
	{"a topic reaches another stack", "command topic", "does not have your SPECDROP_TABLE", "two stacks", func(w *wired) {
		other := *w
		other.Settings.Table += "-other"
		w.unsubscribe(w.Settings.CommandTopic)
		w.subscribe(w.Settings.CommandTopic, other.function("trigger"))
	}},
	{"the queue keeps no dead letters", "queue", "no dead-letter queue", "deploy", func(w *wired) { w.redrive("") }},
	{"the event source is disabled", "queue", "disabled", "update-event-source-mapping", func(w *wired) {
		expect.Must(lambda.NewFromConfig(w.cfg).UpdateEventSourceMapping(w.t.Context(), &lambda.UpdateEventSourceMappingInput{UUID: &w.mapping, Enabled: new(false)}))
	}},
	{"the event source is gone", "queue", "never woken", "deploy", func(w *wired) {
		expect.Must(lambda.NewFromConfig(w.cfg).DeleteEventSourceMapping(w.t.Context(), &lambda.DeleteEventSourceMappingInput{UUID: &w.mapping}))
	}},
	{"a wake-up is dead", "dead letters", "-dead-worker", "receive-message", func(w *wired) { w.deadLetter("worker") }},
	{"a command is dead", "dead letters", "-dead-trigger", "receive-message", func(w *wired) { w.deadLetter("trigger") }},
	{"chat's queue wakes nothing", "chat queue", "the chat function is never woken", "deploy", func(w *wired) { w.addChatQueue() }},
	{"a result never reached chat", "dead letters", "-dead-chat", "receive-message", func(w *wired) { w.addChat(); w.deadLetter("chat") }},
	{"chat would use up the account's concurrency", "concurrency", "needs 15", "Service Quotas", func(w *wired) { w.addChat(); w.concurrency = 14 }},
	{"the sweep is disabled", "sweep", "disabled", "enable", func(w *wired) {
		expect.Must(scheduler.NewFromConfig(w.cfg).UpdateSchedule(w.t.Context(), (*scheduler.UpdateScheduleInput)(w.sweep(schedulertypes.ScheduleStateDisabled))))
	}},
	{"the sweep is gone", "sweep", "has no sweep", "deploy", func(w *wired) {
		expect.Must(scheduler.NewFromConfig(w.cfg).DeleteSchedule(w.t.Context(), &scheduler.DeleteScheduleInput{GroupName: &w.Settings.ScheduleGroup, Name: new("Sweep-1A2B")}))
	}},
	{"a scope does not parse", "scopes", `/scopes/shop: reading a scope: json: unknown field "regoins"`, "correct the scope", func(w *wired) {
		w.scope("shop", `{"prefix": "shop/", "regoins": []}`)
	}},
	{"scopes overlap", "scopes", "overlaps", "correct the scope", func(w *wired) {
		w.scope("shop", `{"prefix": "shop/"}`)
		w.scope("eu", `{"prefix": "shop/eu/"}`)
	}},
	{"a team has the operator's topic", "scopes", "not the command topic of the scope shop/", "export", func(w *wired) {
		w.Prefix = "shop/"
		w.scope("shop", fmt.Sprintf(`{"prefix": "shop/", "commandTopic": %q}`, w.Settings.ApprovalTopic))
	}},
	{"a scope's topic is absent", "command topic of shop/", "does not exist", "deploy", func(w *wired) {
		w.scope("shop", fmt.Sprintf(`{"prefix": "shop/", "commandTopic": %q}`, w.arn("sns", "-shop")))
	}},
}

var readOnly = regexp.MustCompile(`^(Get|List|Describe)`)

// check holds every run to reading only, and to showing no secret.
func (w *wired) check() doctor.Report {
	w.t.Helper()
	report := w.Check(w.t.Context())
	if strings.Contains(fmt.Sprint(report), secretValue) {
		w.t.Errorf("a secret is shown in %v", report)
	}
	for _, operation := range w.operations {
		if !readOnly.MatchString(operation) {
			w.t.Errorf("doctor called %s", operation)
		}
	}
	return report
}

// borrow gives a test its own settings for a stack that it does not change.
func (w wired) borrow(t *testing.T) *wired {
	t.Helper()
	w.t, w.operations, w.AWS = t, nil, (&w).callersConfig
	return &w
}

func (w *wired) expectFailure(b breakage) {
	w.t.Helper()
	b.cause(w)
	findings := w.check().Findings
	i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Result == doctor.Failed })
	if i < 0 || findings[i].Check != b.check || !strings.Contains(findings[i].Message, b.message) || !strings.Contains(findings[i].Mend, b.fix) {
		w.t.Errorf("want %q to fail with %q, and %q in its fix; got %+v", b.check, b.message, b.fix, findings)
	}
}

func (w *wired) expectResults(want map[doctor.Result]string) {
	w.t.Helper()
	report, got := w.check(), map[doctor.Result]string{}
	for _, f := range report.Findings {
		got[f.Result] = strings.TrimPrefix(got[f.Result]+", "+f.Check, ", ")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("(-want +got):\n%s\n%+v", diff, report)
	}
}

func TestStack(t *testing.T) {
	moto := harness.StartMoto(t)
	createFunctionRole(t, moto)
	sound := wire(t, moto)
	const wiring = "bucket versioning, bucket notifications, table, scopes, command topic, approval topic, events topic, results topic, queue, concurrency, sweep, dead letters"

	t.Run("a sound stack passes every check", func(t *testing.T) {
		sound.borrow(t).expectResults(map[doctor.Result]string{doctor.OK: "settings, AWS identity, bucket, " + wiring})
	})
	t.Run("what a policy denies is not checked", func(t *testing.T) {
		w := sound.borrow(t)
		w.denied = func(operation string) bool { return operation != "GetCallerIdentity" }
		w.expectResults(map[doctor.Result]string{doctor.OK: "settings, AWS identity", doctor.NotChecked: "bucket, " + wiring})
	})
	t.Run("a function that may not be read is not taken for specdrop's", func(t *testing.T) {
		w := sound.borrow(t)
		w.denied = func(operation string) bool { return operation == "GetFunctionConfiguration" }
		w.expectResults(map[doctor.Result]string{
			doctor.OK:         "settings, AWS identity, bucket, bucket versioning, table, scopes, results topic, concurrency, dead letters",
			doctor.NotChecked: "bucket notifications, command topic, approval topic, events topic, queue, sweep",
		})
	})
	t.Run("a team's few settings are enough", func(t *testing.T) {
		w := sound.borrow(t)
		w.Prefix, w.Settings = "shop/", aws.Settings{Bucket: w.Settings.Bucket, Table: w.Settings.Table, CommandTopic: w.Settings.CommandTopic}
		w.expectResults(map[doctor.Result]string{
			doctor.OK:         "settings, AWS identity, bucket, bucket versioning, bucket notifications, table, command topic, concurrency",
			doctor.NotChecked: "scopes, approval topic, events topic, results topic, queue, sweep, dead letters",
		})
	})
	for _, b := range brokenSettings {
		t.Run(b.name, func(t *testing.T) { sound.borrow(t).expectFailure(b) })
	}
	for _, b := range brokenParts {
		t.Run(b.name, func(t *testing.T) { wire(t, moto).expectFailure(b) })
	}
}
