package local

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/specdrop/specdrop/shared/platform"
)

// queue keeps one table:
//
//	messages: due time, serial  ->  fresh or received, body
//
// A receipt is the message's key, which changes with each delivery.
type queue struct{ db database }

const (
	fresh byte = iota
	received
)

func messageKey(due time.Time, serial int64) []byte {
	return appendOrdinal(appendOrdinal(nil, due.UnixMicro()), serial)
}

func serialOf(key []byte) int64 { return leadingOrdinal(key[ordinalBytes:]) }

func (q queue) Send(ctx context.Context, body string, delay time.Duration) error {
	if err := platform.ValidateMessage(body); err != nil {
		return err
	}
	return q.update(ctx, "send a message", func(messages *bolt.Bucket) error {
		serial, err := messages.NextSequence()
		if err != nil {
			return err
		}
		due := time.Now()
		if delay > 0 {
			// Keys drop nanoseconds, and a message must not come early.
			due = due.Add(platform.ClampDelay(delay) + time.Microsecond - 1)
		}
		return messages.Put(messageKey(due, int64(serial)), append([]byte{fresh}, body...))
	})
}

func (q queue) Receive(ctx context.Context, limit int, hideFor time.Duration) ([]platform.Message, error) {
	// Runners poll, so look before opening the file for writing.
	var anyDue bool
	err := q.db.view(ctx, func(tx *bolt.Tx) error {
		anyDue = len(dueKeys(tx.Bucket(messagesTable), min(limit, 1))) > 0
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("look for messages: %w", err)
	}
	if !anyDue {
		return nil, nil
	}
	var delivered []platform.Message
	err = q.update(ctx, "receive messages", func(messages *bolt.Bucket) error {
		for _, key := range dueKeys(messages, limit) {
			m, err := reschedule(messages, key, time.Now().Add(platform.ClampHide(hideFor)), received)
			if err != nil {
				return err
			}
			delivered = append(delivered, m)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return delivered, nil
}

func (q queue) Acknowledge(ctx context.Context, m platform.Message) error {
	key, err := hex.DecodeString(m.Receipt)
	if err != nil {
		return fmt.Errorf("acknowledge message %q: its receipt is not from this queue: %w", m.ID, err)
	}
	return q.update(ctx, "acknowledge a message", func(messages *bolt.Bucket) error { return messages.Delete(key) })
}

func (q queue) reveal(ctx context.Context) error {
	return q.update(ctx, "reveal messages", func(messages *bolt.Bucket) error {
		var hidden [][]byte
		cursor := messages.Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			if value[0] == received {
				hidden = append(hidden, bytes.Clone(key))
			}
		}
		for _, key := range hidden {
			if _, err := reschedule(messages, key, time.Now(), fresh); err != nil {
				return err
			}
		}
		return nil
	})
}

func reschedule(messages *bolt.Bucket, key []byte, due time.Time, state byte) (platform.Message, error) {
	body := string(messages.Get(key)[1:])
	if err := messages.Delete(key); err != nil {
		return platform.Message{}, err
	}
	moved := messageKey(due, serialOf(key))
	m := platform.Message{ID: strconv.FormatInt(serialOf(key), 10), Body: body, Receipt: hex.EncodeToString(moved)}
	return m, messages.Put(moved, append([]byte{state}, body...))
}

func (q queue) update(ctx context.Context, activity string, work func(messages *bolt.Bucket) error) error {
	if err := q.db.update(ctx, func(tx *bolt.Tx) error { return work(tx.Bucket(messagesTable)) }); err != nil {
		return fmt.Errorf("%s: %w", activity, err)
	}
	return nil
}
