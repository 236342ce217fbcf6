package handler

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/status"
)

// replyMargin is kept from the function's time, so that a slow batch still reports which of its messages went.
const replyMargin = 3 * time.Second

// Chat passes on a batch of results from the queue that subscribes to the results topic.
type Chat struct {
	// Send is a chat.Relay's.
	Send func(context.Context, []status.Event) []error
	Log  *slog.Logger
}

// Handle reports only the messages that have to come again. One that is no result ends among the dead letters.
func (c Chat) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyMargin))
		defer cancel()
	}
	results := make([]status.Event, len(batch.Records))
	for i, record := range batch.Records {
		if json.Unmarshal([]byte(record.Body), &results[i]) != nil || results[i].Format == 0 {
			results[i] = status.Event{}
		}
	}
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, err := range c.Send(ctx, results) {
		if results[i].Format == 0 {
			err = errors.New("the message is not a result: only the results topic may send to this queue, with raw message delivery")
		}
		if err != nil {
			id := batch.Records[i].MessageId
			c.Log.ErrorContext(ctx, "a result did not reach chat, and will come again", "spec", results[i].Spec, "messageId", id, "error", err)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	return response, nil
}
