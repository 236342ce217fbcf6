package handler_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

// eachSample runs every file of a folder in events/, and fails if one has no expectation.
func eachSample[Want any](t *testing.T, function string, wants map[string]Want, test func(*testing.T, []byte, Want)) {
	t.Helper()
	folder := filepath.Join("..", "..", "events", function)
	entries, err := os.ReadDir(folder)
	expect.NoError(t, err)
	var files []string
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	expect.Same(t, "the samples", slices.Sorted(maps.Keys(wants)), files)
	for file, want := range wants {
		t.Run(file, func(t *testing.T) {
			event, err := os.ReadFile(filepath.Join(folder, file))
			expect.NoError(t, err)
			test(t, event, want)
		})
	}
}

func TestUploadSamplesWakeTheirSpecs(t *testing.T) {
	eachSample(t, "upload", map[string][]string{
		"put.json":                 {"shop/web.yaml"},
		"put-encoded-key.json":     {"team a/web+api.yaml"},
		"put-values.json":          {"shop/eu/api.yaml", "shop/web.yaml"},
		"put-file.json":            {"shop/web.yaml"},
		"put-preview.json":         {"previews/shop/web.yaml"},
		"delete-marker.json":       {"shop/web.yaml"},
		"lifecycle-expiry.json":    {"shop/web.yaml"},
		"eventbridge-created.json": {"shop/web.yaml"},
		"eventbridge-deleted.json": {"shop/web.yaml"},
		"test-event.json":          {},
	}, func(t *testing.T, event []byte, want []string) {
		t.Helper()
		upload := newUpload(t)
		reply, err := upload.Handle(t.Context(), event)
		expect.NoError(t, err)
		expect.Same(t, "the reply", handler.Reply{Accepted: want, Duplicate: []string{}, Refused: []handler.Refusal{}}, reply)
		messages, err := upload.Queue.Receive(t.Context(), 10, time.Minute)
		expect.NoError(t, err)
		names := []string{}
		for _, m := range messages {
			up, err := wake.Parse(m.Body)
			expect.NoError(t, err)
			names = append(names, up.Name())
		}
		expect.Same(t, "woken", want, names)
	})
}

func TestWorkerSamplesAdvanceEachSpecOnce(t *testing.T) {
	eachSample(t, "worker", map[string][]wake.Up{
		"batch.json": {{Spec: "shop/web.yaml"}, {Spec: "team a/web+api.yaml", Timer: 7}},
	}, func(t *testing.T, event []byte, want []wake.Up) {
		t.Helper()
		got := handleBatch(t, event, nil)
		expect.Same(t, "the reply", `{"batchItemFailures":[]}`, got.reply)
		expect.Same(t, "the advances", want, got.advanced)
	})
}

func TestChatSamplesGiveTheirMessages(t *testing.T) {
	eachSample(t, "chat", map[string][]string{
		"rolled-back.json": {"Failed, and rolled back"},
		"approval.json":    {"Waiting for a person"},
		"degraded.json":    {"A fleet is degraded"},
		"ready.json":       nil,
	}, func(t *testing.T, event []byte, want []string) {
		t.Helper()
		var titles []string
		log := slog.New(slog.DiscardHandler)
		relay := &chat.Relay{Stack: scope.Chat{AmazonQTopic: "q"}, Store: memory.New().Store, Log: log, Publish: func(_ context.Context, _, message string) error {
			var sent struct{ Content struct{ Title string } }
			err := json.Unmarshal([]byte(message), &sent)
			titles = append(titles, sent.Content.Title)
			return err
		}}
		reply, err := lambda.NewHandler(handler.Chat{Send: relay.Send, Log: log}.Handle).Invoke(t.Context(), event)
		expect.NoError(t, err)
		expect.Same(t, "the reply", `{"batchItemFailures":[]}`, string(reply))
		expect.Same(t, "the messages", want, titles)
	})
}
