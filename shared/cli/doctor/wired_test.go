package doctor_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	schedulertypes "github.com/aws/aws-sdk-go-v2/service/scheduler/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/specdrop/specdrop/shared/cli/doctor"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	functionRole = "arn:aws:iam::" + harness.Account + ":role/function"
	secretValue  = "hunter2"
)

// wired is a stack in moto, connected as the templates connect it.
type wired struct {
	doctor.Stack
	t   *testing.T
	cfg awssdk.Config
	// denied tells which operations the caller's policy refuses.
	denied     func(operation string) bool
	operations []string
	// concurrency is the account's unreserved quota.
	concurrency int

	upload, trigger, mapping string
	subscriptions, queues    map[string]string
}

// createFunctionRole does without the IAM client, which nothing else needs.
func createFunctionRole(t *testing.T, moto *harness.Moto) {
	t.Helper()
	form := url.Values{"Action": {"CreateRole"}, "Version": {"2010-05-08"}, "RoleName": {"function"}, "AssumeRolePolicyDocument": {"{}"}}
	request := expect.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, moto.URL, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/iam/aws4_request")
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("creating a role: %v, %v", response, err)
	}
	response.Body.Close()
}

func wire(t *testing.T, moto *harness.Moto) *wired {
	t.Helper()
	w := &wired{t: t, cfg: moto.Config(), concurrency: 1000, subscriptions: map[string]string{}, queues: map[string]string{}}
	w.Settings, w.AWS = moto.Provision(t).Settings, w.callersConfig
	w.Settings.ScopesPath = "/" + w.Settings.Table + "/scopes"
	for _, name := range []string{"worker", "trigger"} {
		w.queues[name] = *expect.Must(sqs.NewFromConfig(w.cfg).CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new(w.Settings.Table + "-dead-" + name)})).QueueUrl
	}
	w.upload, w.trigger, w.Settings.ScheduleTarget = w.function("upload"), w.function("trigger"), w.function("schedule")
	w.notify("specs/", "previews/")
	for _, topic := range []string{w.Settings.CommandTopic, w.Settings.ApprovalTopic, w.Settings.EventsTopic} {
		w.subscribe(topic, w.trigger)
	}
	w.redrive(fmt.Sprintf(`{"deadLetterTargetArn": %q, "maxReceiveCount": 10}`, w.arn("sqs", "-dead-worker")))
	w.mapping = *expect.Must(lambda.NewFromConfig(w.cfg).CreateEventSourceMapping(t.Context(), &lambda.CreateEventSourceMappingInput{
		EventSourceArn: new(w.arn("sqs", "")), FunctionName: new(w.function("worker")),
	})).UUID
	expect.Must(scheduler.NewFromConfig(w.cfg).CreateSchedule(t.Context(), w.sweep(schedulertypes.ScheduleStateEnabled)))
	return w
}

func (w *wired) addChatQueue() {
	queues := sqs.NewFromConfig(w.cfg)
	w.queues["chat"] = *expect.Must(queues.CreateQueue(w.t.Context(), &sqs.CreateQueueInput{QueueName: new(w.Settings.Table + "-dead-chat")})).QueueUrl
	w.Settings.ChatQueueURL = *expect.Must(queues.CreateQueue(w.t.Context(), &sqs.CreateQueueInput{
		QueueName:  new(w.Settings.Table + "-chat"),
		Attributes: map[string]string{"RedrivePolicy": fmt.Sprintf(`{"deadLetterTargetArn": %q, "maxReceiveCount": 30}`, w.arn("sqs", "-dead-chat"))},
	})).QueueUrl
}

func (w *wired) addChat() {
	w.addChatQueue()
	expect.Must(lambda.NewFromConfig(w.cfg).CreateEventSourceMapping(w.t.Context(), &lambda.CreateEventSourceMappingInput{
		EventSourceArn: new(w.arn("sqs", "-chat")), FunctionName: new(w.function("chat")),
	}))
}

func (w *wired) arn(service, suffix string) string {
	return "arn:aws:" + service + ":" + harness.Region + ":" + harness.Account + ":" + w.Settings.Table + suffix
}

func (w *wired) function(name string) (arn string) {
	var code bytes.Buffer
	archive := zip.NewWriter(&code)
	expect.Must(archive.Create("bootstrap"))
	expect.Must(0, archive.Close())
	return *expect.Must(lambda.NewFromConfig(w.cfg).CreateFunction(w.t.Context(), &lambda.CreateFunctionInput{
		FunctionName: new(w.Settings.Table + "-" + name), Role: new(functionRole), Handler: new("bootstrap"), Runtime: lambdatypes.RuntimeProvidedal2023,
		Code: &lambdatypes.FunctionCode{ZipFile: code.Bytes()},
		Environment: &lambdatypes.Environment{Variables: map[string]string{
			"SPECDROP_BUCKET": w.Settings.Bucket, "SPECDROP_TABLE": w.Settings.Table, "SPOTINST_TOKEN": secretValue,
		}},
	})).FunctionArn
}

func (w *wired) notify(folders ...string) {
	var wanted s3types.NotificationConfiguration
	for _, folder := range folders {
		wanted.LambdaFunctionConfigurations = append(wanted.LambdaFunctionConfigurations, s3types.LambdaFunctionConfiguration{
			LambdaFunctionArn: &w.upload, Events: []s3types.Event{"s3:ObjectCreated:*", "s3:ObjectRemoved:*"},
			Filter: &s3types.NotificationConfigurationFilter{Key: &s3types.S3KeyFilter{FilterRules: []s3types.FilterRule{{Name: "prefix", Value: &folder}}}},
		})
	}
	expect.Must(s3.NewFromConfig(w.cfg).PutBucketNotificationConfiguration(w.t.Context(), &s3.PutBucketNotificationConfigurationInput{
		Bucket: &w.Settings.Bucket, NotificationConfiguration: &wanted,
	}))
}

func (w *wired) subscribe(topic, function string) {
	subscribed := expect.Must(sns.NewFromConfig(w.cfg).Subscribe(w.t.Context(), &sns.SubscribeInput{TopicArn: &topic, Protocol: new("lambda"), Endpoint: &function}))
	w.subscriptions[topic] = *subscribed.SubscriptionArn
}

func (w *wired) unsubscribe(topic string) {
	expect.Must(sns.NewFromConfig(w.cfg).Unsubscribe(w.t.Context(), &sns.UnsubscribeInput{SubscriptionArn: new(w.subscriptions[topic])}))
}

func (w *wired) redrive(policy string) {
	expect.Must(sqs.NewFromConfig(w.cfg).SetQueueAttributes(w.t.Context(), &sqs.SetQueueAttributesInput{
		QueueUrl: &w.Settings.QueueURL, Attributes: map[string]string{"RedrivePolicy": policy},
	}))
}

func (w *wired) deadLetter(function string) {
	expect.Must(sqs.NewFromConfig(w.cfg).SendMessage(w.t.Context(), &sqs.SendMessageInput{QueueUrl: new(w.queues[function]), MessageBody: new(secretValue)}))
}

func (w *wired) sweep(state schedulertypes.ScheduleState) *scheduler.CreateScheduleInput {
	return &scheduler.CreateScheduleInput{
		Name: new("Sweep-1A2B"), GroupName: &w.Settings.ScheduleGroup, ScheduleExpression: new("rate(15 minutes)"), State: state,
		FlexibleTimeWindow: &schedulertypes.FlexibleTimeWindow{Mode: schedulertypes.FlexibleTimeWindowModeOff},
		Target:             &schedulertypes.Target{Arn: &w.Settings.ScheduleTarget, RoleArn: &w.Settings.ScheduleRole, Input: new(`{"sweep": true}`)},
	}
}

func (w *wired) scope(name, value string) {
	expect.Must(ssm.NewFromConfig(w.cfg).PutParameter(w.t.Context(), &ssm.PutParameterInput{
		Name: new(w.Settings.ScopesPath + "/" + name), Value: &value, Type: ssmtypes.ParameterTypeString,
	}))
}

// callersConfig adds what moto lacks: the caller's policy, the account's quota, and a function's dead-letter queue.
func (w *wired) callersConfig(context.Context) (awssdk.Config, error) {
	cfg := w.cfg.Copy()
	cfg.HTTPClient, cfg.RetryMaxAttempts = w, 1
	cfg.APIOptions = []func(*middleware.Stack) error{func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("deadLetters", w.addDeadLetterQueue), middleware.After)
	}}
	return cfg, nil
}

func (w *wired) addDeadLetterQueue(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleInitialize(ctx, in)
	if function, ok := out.Result.(*lambda.GetFunctionConfigurationOutput); ok && err == nil && *function.FunctionArn == w.trigger {
		function.DeadLetterConfig = &lambdatypes.DeadLetterConfig{TargetArn: new(w.arn("sqs", "-dead-trigger"))}
	}
	return out, metadata, err
}

// Do refuses a denied operation in its service's own words.
func (w *wired) Do(r *http.Request) (*http.Response, error) {
	operation := awsmiddleware.GetOperationName(r.Context())
	w.operations = append(w.operations, operation)
	if w.denied == nil || !w.denied(operation) {
		if operation == "GetAccountSettings" {
			body := fmt.Sprintf(`{"AccountLimit": {"ConcurrentExecutions": 1000, "UnreservedConcurrentExecutions": %d}}`, w.concurrency)
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
		}
		return http.DefaultClient.Do(r)
	}
	body := string(expect.Must(json.Marshal(map[string]string{"__type": "AccessDeniedException", "message": "not authorized"})))
	switch awsmiddleware.GetServiceID(r.Context()) {
	case "S3":
		body = "<Error><Code>AccessDenied</Code></Error>"
	case "SNS":
		body = "<ErrorResponse><Error><Code>AuthorizationError</Code></Error></ErrorResponse>"
	case "STS":
		body = "<ErrorResponse><Error><Code>InvalidClientTokenId</Code></Error></ErrorResponse>"
	}
	return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}
