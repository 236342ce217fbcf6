package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// specName has both characters that S3's encoding of keys confuses.
const specName = "team a/web+api.yaml"

// stack is one installation. Its methods are about the spec specName, unless they take a name. The test plays S3's and SNS's notifications, and Lambda's SQS event source.
type stack struct {
	harness.Stack
	clouds                  clouds
	upload, trigger, worker *harness.Function
	workerEnv               []string
	// sent are the S3 events so far, oldest first.
	sent [][]byte
}

func startStack(t *testing.T, moto *harness.Moto, workerEnv ...string) *stack {
	t.Helper()
	s := &stack{Stack: moto.Provision(t), clouds: startClouds(t)}
	secret, err := secretsmanager.NewFromConfig(moto.Config()).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{
		Name: new(s.Settings.Bucket + "-spot"), SecretString: new(fmt.Sprintf(`{"token": %q, "account": %q}`, spotToken, spotAccount)),
	})
	expect.NoError(t, err)
	s.workerEnv = slices.Concat(s.Env(), s.clouds.env(), []string{"SPECDROP_SPOT_SECRET=" + *secret.ARN})
	s.upload = harness.StartFunction(t, harness.BuildFunction(t, "upload"), s.Env())
	s.trigger = harness.StartFunction(t, harness.BuildFunction(t, "trigger"), s.Env())
	s.startWorker(t, workerEnv...)
	return s
}

func (s *stack) startWorker(t *testing.T, env ...string) {
	t.Helper()
	s.worker = harness.StartFunction(t, harness.BuildFunction(t, "worker"), slices.Concat(s.workerEnv, env))
}

func (s *stack) drop(t *testing.T, text string) (versionID string) {
	t.Helper()
	return s.dropAs(t, specName, text)
}

func (s *stack) dropAs(t *testing.T, name, text string) (versionID string) {
	t.Helper()
	versionID, err := s.Platform.Bucket.Put(t.Context(), layout.SpecKey(name), []byte(text))
	expect.NoError(t, err)
	s.notifyOf(t, name, s.newEvent(t, name, "ObjectCreated:Put", versionID))
	return versionID
}

// remove leaves the sending of its event to the caller.
func (s *stack) remove(t *testing.T) (event []byte) {
	t.Helper()
	expect.NoError(t, s.Platform.Bucket.Delete(t.Context(), layout.SpecKey(specName)))
	return s.newEvent(t, specName, "ObjectRemoved:DeleteMarkerCreated", "marker")
}

func (s *stack) newEvent(t *testing.T, spec, name, versionID string) []byte {
	t.Helper()
	event, err := json.Marshal(events.S3Event{Records: []events.S3EventRecord{{
		EventVersion: "2.1", EventSource: "aws:s3", AWSRegion: harness.Region, EventTime: time.Now(), EventName: name,
		S3: events.S3Entity{Bucket: events.S3Bucket{Name: s.Settings.Bucket}, Object: events.S3Object{
			Key:       strings.ReplaceAll(url.QueryEscape(layout.SpecKey(spec)), "%2F", "/"),
			VersionID: versionID, Sequencer: fmt.Sprintf("%018X", len(s.sent)+1),
		}},
	}}})
	expect.NoError(t, err)
	s.sent = append(s.sent, event)
	return event
}

func (s *stack) notify(t *testing.T, event []byte) {
	t.Helper()
	s.notifyOf(t, specName, event)
}

func (s *stack) notifyOf(t *testing.T, name string, event []byte) {
	t.Helper()
	var reply handler.Reply
	expect.NoError(t, json.Unmarshal(s.upload.Invoke(t, event), &reply))
	expect.Same(t, "the accepted specs", []string{name}, reply.Accepted)
}

// tryDeliver hands the topics' messages to trigger, and invokes the worker until no wake-up is due. What it fails on comes again after a second.
func (s *stack) tryDeliver(t *testing.T) error {
	t.Helper()
	for _, event := range s.TakeSNSEvents(t) {
		s.trigger.Invoke(t, event)
	}
	queue := s.Platform.Queue
	for {
		messages, err := queue.Receive(t.Context(), 5, time.Second)
		expect.NoError(t, err)
		if len(messages) == 0 {
			return nil
		}
		var batch events.SQSEvent
		for _, m := range messages {
			batch.Records = append(batch.Records, events.SQSMessage{MessageId: m.ID, Body: m.Body, EventSource: "aws:sqs"})
		}
		event, err := json.Marshal(batch)
		expect.NoError(t, err)
		reply, err := s.worker.TryInvoke(t.Context(), event)
		if err != nil {
			return err
		}
		var response events.SQSEventResponse
		expect.NoError(t, json.Unmarshal(reply, &response))
		if len(response.BatchItemFailures) > 0 {
			return fmt.Errorf("the worker replied %s", reply)
		}
		for _, m := range messages {
			expect.NoError(t, queue.Acknowledge(t.Context(), m))
		}
	}
}

func (s *stack) deliver(t *testing.T) {
	t.Helper()
	expect.NoError(t, s.tryDeliver(t))
}

// await delivers wake-ups until the spec rests at that revision.
func (s *stack) await(t *testing.T, revision int, phase status.Phase) status.Status {
	t.Helper()
	return s.awaitSpec(t, specName, revision, phase)
}

func (s *stack) awaitSpec(t *testing.T, name string, revision int, phase status.Phase) status.Status {
	t.Helper()
	return awaitStatus(t, func() []byte {
		s.deliver(t)
		object, err := s.Platform.Bucket.Get(t.Context(), layout.StatusKey(name), status.MaxBytes)
		if !errors.Is(err, platform.ErrNotFound) {
			expect.NoError(t, err)
		}
		return object.Body
	}, revision, phase)
}

// cli delivers wake-ups until the command ends. The command has no cloud's credentials.
func (s *stack) cli(t *testing.T, args ...string) *harness.CLI {
	t.Helper()
	command := harness.StartCLI(t, append(s.Env(), s.clouds.env()...), args...)
	harness.Await(t, func() (bool, string) {
		s.deliver(t)
		return command.Ended(), "specdrop still runs"
	})
	return command
}
