package harness

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

// Stack is one installation's resources in a moto.
type Stack struct {
	Settings aws.Settings
	// Platform lets the test itself use the resources.
	Platform platform.Platform

	moto           *Moto
	results, inbox platform.Queue
}

// Provision creates resources that no other test uses.
func (m *Moto) Provision(tb testing.TB) Stack {
	tb.Helper()
	cfg := m.Config()
	name := "specdrop-" + strings.ToLower(rand.Text())
	resultsQueue, inbox := createQueue(tb, cfg, name+"-results"), createQueue(tb, cfg, name+"-inbox")
	settings := aws.Settings{
		Bucket:         createBucket(tb, cfg, name),
		StateBucket:    createBucket(tb, cfg, name+"-state"),
		Table:          createTable(tb, cfg, name),
		QueueURL:       createQueue(tb, cfg, name),
		ResultsTopic:   createTopic(tb, cfg, name, resultsQueue),
		CommandTopic:   createTopic(tb, cfg, name+"-commands", inbox),
		ApprovalTopic:  createTopic(tb, cfg, name+"-approvals", inbox),
		EventsTopic:    createTopic(tb, cfg, name+"-events", inbox),
		ScheduleGroup:  createScheduleGroup(tb, cfg, name),
		ScheduleTarget: "arn:aws:lambda:" + Region + ":" + Account + ":function:" + name,
		ScheduleRole:   "arn:aws:iam::" + Account + ":role/" + name,
	}
	services, err := aws.New(cfg, settings)
	must(tb, err)
	return Stack{Settings: settings, Platform: services, moto: m, results: aws.NewQueue(cfg, resultsQueue), inbox: aws.NewQueue(cfg, inbox)}
}

// Env is all that a function or the CLI needs to use the stack: the settings and Moto.Env.
func (s Stack) Env() []string { return append(s.moto.Env(), s.Settings.Env()...) }

// TakeNotices returns what was published since the last call, oldest first.
func (s Stack) TakeNotices(tb testing.TB) []platform.Notice {
	tb.Helper()
	var notices []platform.Notice
	for _, envelope := range drain(tb, s.results) {
		notices = append(notices, decodeNotice(tb, envelope))
	}
	return notices
}

func decodeNotice(tb testing.TB, body string) platform.Notice {
	tb.Helper()
	var envelope struct {
		Subject, Message  string
		MessageAttributes map[string]struct{ Value string }
	}
	must(tb, json.Unmarshal([]byte(body), &envelope))
	notice := platform.Notice{Subject: envelope.Subject, Body: envelope.Message}
	for name, attribute := range envelope.MessageAttributes {
		if notice.Attributes == nil {
			notice.Attributes = map[string]string{}
		}
		notice.Attributes[name] = attribute.Value
	}
	return notice
}

func createBucket(tb testing.TB, cfg awssdk.Config, name string) string {
	tb.Helper()
	client := s3.NewFromConfig(cfg)
	_, err := client.CreateBucket(tb.Context(), &s3.CreateBucketInput{Bucket: &name})
	must(tb, err)
	_, err = client.PutBucketVersioning(tb.Context(), &s3.PutBucketVersioningInput{
		Bucket:                  &name,
		VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatusEnabled},
	})
	must(tb, err)
	return name
}

func createTable(tb testing.TB, cfg awssdk.Config, name string) string {
	tb.Helper()
	_, err := dynamodb.NewFromConfig(cfg).CreateTable(tb.Context(), &dynamodb.CreateTableInput{
		TableName:   &name,
		BillingMode: dynamotypes.BillingModePayPerRequest,
		AttributeDefinitions: []dynamotypes.AttributeDefinition{
			{AttributeName: new(aws.PartitionAttribute), AttributeType: dynamotypes.ScalarAttributeTypeS},
			{AttributeName: new(aws.SortAttribute), AttributeType: dynamotypes.ScalarAttributeTypeS},
		},
		KeySchema: []dynamotypes.KeySchemaElement{
			{AttributeName: new(aws.PartitionAttribute), KeyType: dynamotypes.KeyTypeHash},
			{AttributeName: new(aws.SortAttribute), KeyType: dynamotypes.KeyTypeRange},
		},
	})
	must(tb, err)
	return name
}

func createQueue(tb testing.TB, cfg awssdk.Config, name string) (url string) {
	tb.Helper()
	queue, err := sqs.NewFromConfig(cfg).CreateQueue(tb.Context(), &sqs.CreateQueueInput{QueueName: &name})
	must(tb, err)
	return *queue.QueueUrl
}

func createTopic(tb testing.TB, cfg awssdk.Config, name, subscriberURL string) (arn string) {
	tb.Helper()
	const queueARN = sqstypes.QueueAttributeNameQueueArn
	queue, err := sqs.NewFromConfig(cfg).GetQueueAttributes(tb.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &subscriberURL, AttributeNames: []sqstypes.QueueAttributeName{queueARN},
	})
	must(tb, err)
	client := sns.NewFromConfig(cfg)
	topic, err := client.CreateTopic(tb.Context(), &sns.CreateTopicInput{Name: &name})
	must(tb, err)
	_, err = client.Subscribe(tb.Context(), &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(queue.Attributes[string(queueARN)]),
	})
	must(tb, err)
	return *topic.TopicArn
}
