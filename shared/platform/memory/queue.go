package memory

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

type queue struct {
	guard
	messages []*message
	serial   int
}

type message struct {
	platform.Message
	due time.Time
}

func byDue(a, b *message) int { return a.due.Compare(b.due) }

func (q *queue) nextSerial() string {
	q.serial++
	return strconv.Itoa(q.serial)
}

func (q *queue) Send(ctx context.Context, body string, delay time.Duration) error {
	if err := platform.ValidateMessage(body); err != nil {
		return err
	}
	if err := q.lock(ctx); err != nil {
		return err
	}
	defer q.mu.Unlock()
	q.messages = append(q.messages, &message{
		Message: platform.Message{ID: q.nextSerial(), Body: body, Receipt: q.nextSerial()},
		due:     time.Now().Add(platform.ClampDelay(delay)),
	})
	return nil
}

func (q *queue) Receive(ctx context.Context, limit int, hideFor time.Duration) ([]platform.Message, error) {
	if err := q.lock(ctx); err != nil {
		return nil, err
	}
	defer q.mu.Unlock()
	slices.SortStableFunc(q.messages, byDue)
	now := time.Now()
	var received []platform.Message
	for _, m := range q.messages {
		if len(received) >= limit || m.due.After(now) {
			break
		}
		m.due = now.Add(platform.ClampHide(hideFor))
		m.Receipt = q.nextSerial()
		received = append(received, m.Message)
	}
	return received, nil
}

// Acknowledge honours only a message's newest receipt, which is all that SQS promises.
func (q *queue) Acknowledge(ctx context.Context, done platform.Message) error {
	if err := q.lock(ctx); err != nil {
		return err
	}
	defer q.mu.Unlock()
	q.messages = slices.DeleteFunc(q.messages, func(m *message) bool { return m.Receipt == done.Receipt })
	return nil
}
