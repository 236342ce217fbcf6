package aws

import (
	"context"
	"fmt"
	"math"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/specdrop/specdrop/shared/platform"
)

// maxReceive is the most that SQS returns from one call.
const maxReceive = 10

type queue struct {
	client *sqs.Client
	url    string
}

// NewQueue needs a standard queue with no default delay or wait, as the SDK leaves out a zero.
func NewQueue(cfg awssdk.Config, queueURL string) platform.Queue {
	return queue{client: sqs.NewFromConfig(cfg), url: queueURL}
}

func secondsRoundedUp(d time.Duration) int32 { return int32(math.Ceil(d.Seconds())) }

func (q queue) Send(ctx context.Context, body string, delay time.Duration) error {
	if err := platform.ValidateMessage(body); err != nil {
		return err
	}
	_, err := q.client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &q.url, MessageBody: &body, DelaySeconds: secondsRoundedUp(platform.ClampDelay(delay)),
	})
	if err != nil {
		return fmt.Errorf("send to queue %s: %w", q.url, err)
	}
	return nil
}

func (q queue) Receive(ctx context.Context, limit int, hideFor time.Duration) ([]platform.Message, error) {
	if limit <= 0 {
		return nil, ctx.Err()
	}
	out, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:            &q.url,
		MaxNumberOfMessages: int32(min(limit, maxReceive)),
		VisibilityTimeout:   secondsRoundedUp(platform.ClampHide(hideFor)),
	})
	if err != nil {
		return nil, fmt.Errorf("receive from queue %s: %w", q.url, err)
	}
	var messages []platform.Message
	for _, m := range out.Messages {
		messages = append(messages, platform.Message{
			ID: awssdk.ToString(m.MessageId), Body: awssdk.ToString(m.Body), Receipt: awssdk.ToString(m.ReceiptHandle),
		})
	}
	return messages, nil
}

func (q queue) Acknowledge(ctx context.Context, m platform.Message) error {
	if _, err := q.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.url, ReceiptHandle: &m.Receipt}); err != nil {
		return fmt.Errorf("acknowledge message %s in queue %s: %w", m.ID, q.url, err)
	}
	return nil
}
