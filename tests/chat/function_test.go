package chat_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
	"github.com/specdrop/specdrop/tests/rig"
)

// token is the secret part of each webhook's URL.
const token = "T0KEN"

// slack takes posts for the channel that ends the path, unless that is archived.
type slack struct {
	mu       sync.Mutex
	archived string
	heard    map[string][]string
}

func (s *slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var message struct{ Text string }
	switch channel := strings.TrimPrefix(r.URL.Path, "/"+token+"/"); {
	case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&message) != nil:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case channel == s.archived:
		http.Error(w, "channel_is_archived", http.StatusGone)
	default:
		s.heard[channel] = append(s.heard[channel], message.Text)
		_, _ = io.WriteString(w, "ok")
	}
}

// restore ends the archiving, and gives what was heard since the last call.
func (s *slack) restore() map[string][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	heard := s.heard
	s.archived, s.heard = "", map[string][]string{}
	return heard
}

// rawQueue subscribes a new queue to a topic as the templates do, and gives a function that drains it.
func rawQueue(t *testing.T, moto *harness.Moto, name, topicARN string) (drain func() []string) {
	t.Helper()
	queue := expect.Must(sqs.NewFromConfig(moto.Config()).CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name}))
	expect.Must(sns.NewFromConfig(moto.Config()).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: &topicARN, Protocol: new("sqs"), Endpoint: new(rig.ARN("sqs", name)), Attributes: map[string]string{"RawMessageDelivery": "true"},
	}))
	return func() []string {
		return expect.Must(rig.Drain(t.Context(), aws.NewQueue(moto.Config(), *queue.QueueUrl)))
	}
}

func TestTheFunctionTakesResultsFromTheTopicToEachChannelOnce(t *testing.T) {
	t.Parallel()
	moto, channels := harness.StartMoto(t), &slack{archived: "shop", heard: map[string][]string{}}
	server := httptest.NewServer(channels)
	defer server.Close()
	stack, cfg := moto.Provision(t), moto.Config()
	webhook := func(channel string) string {
		return *expect.Must(secretsmanager.NewFromConfig(cfg).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{
			Name: &channel, SecretString: new(server.URL + "/" + token + "/" + channel),
		})).ARN
	}
	stack.Settings.SlackSecret, stack.Settings.ChatAbout, stack.Settings.ScopesPath = webhook("all"), "failures,drift", "/scopes"
	topic := *expect.Must(sns.NewFromConfig(cfg).CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new("shop-q")})).TopicArn
	expect.Must(ssm.NewFromConfig(cfg).PutParameter(t.Context(), &ssm.PutParameterInput{
		Name: new("/scopes/shop"), Type: ssmtypes.ParameterTypeString,
		Value: new(fmt.Sprintf(`{"prefix": "shop/", "chat": {"slackSecret": %q, "amazonQTopic": %q, "about": [""]}}`, webhook("shop"), topic)),
	}))
	takeResults, takeFromAmazonQ := rawQueue(t, moto, "results", stack.Settings.ResultsTopic), rawQueue(t, moto, "q", topic)
	function := harness.StartFunction(t, harness.BuildFunction(t, "chat"), stack.Env())

	failed := status.Event{Format: status.Format, Spec: "bank/core.yaml", Sequence: 3, Time: time.Now(), Revision: 2, Phase: status.Failed}
	ready, waiting := failed, failed
	ready.Sequence, ready.Phase = 2, status.Ready
	waiting.Spec, waiting.Phase, waiting.Reason, waiting.PlanID = web, status.Waiting, status.ForApproval, "p-1"
	for _, event := range []status.Event{ready, failed, failed, waiting} {
		expect.NoError(t, stack.Platform.Notifier.Publish(t.Context(), event.Notice()))
	}
	var batch events.SQSEvent
	for i, body := range append(takeResults(), "no result") {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: strconv.Itoa(i), Body: body})
	}
	invoke := func() string { return string(function.Invoke(t, expect.Must(json.Marshal(batch)))) }

	expect.Same(t, "the reply", `{"batchItemFailures":[{"itemIdentifier":"3"},{"itemIdentifier":"4"}]}`, invoke())
	expect.Same(t, "Slack", map[string][]string{"all": {"Failed. Revision 2 of bank/core.yaml has failed."}}, channels.restore())
	if got := takeFromAmazonQ(); len(got) != 1 || !strings.Contains(got[0], "specdrop approve shop/web.yaml p-1") {
		t.Errorf("Amazon Q got %q, want the shop's approval alone", got)
	}

	expect.Same(t, "the reply to the second delivery", `{"batchItemFailures":[{"itemIdentifier":"4"}]}`, invoke())
	expect.Same(t, "Slack", map[string][]string{"shop": {"Waiting for a person. Revision 2 of shop/web.yaml waits for approval."}}, channels.restore())
	expect.Same(t, "Amazon Q", nil, takeFromAmazonQ())
	if log := function.Logs(); strings.Contains(log, token) || !strings.Contains(log, "410 channel_is_archived") {
		t.Errorf("want the log to give Slack's reason, and no webhook:\n%s", log)
	}
}
