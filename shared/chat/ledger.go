package chat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// Partition starts the key of every item that chat keeps. Its role may touch no others.
const Partition = "chat#"

const (
	// remembered outlasts a dead-letter queue's 14 days, so that a redrive repeats nothing.
	remembered = 15 * 24 * time.Hour
	// claimed outlasts the function's timeout, and ends before the queue brings a result again.
	claimed = 90 * time.Second

	// An item holds one of these, or the time at which a claim ends.
	sent   = "sent"
	unsent = "unsent"
)

var errClaimed = errors.New("another delivery of the same result is being sent")

// ledger remembers which messages have gone where, since a result may be published and delivered more than once.
type ledger struct{ store platform.Store }

// once calls send unless the message has gone to the destination, and reports whether it did.
// A crash just after send repeats the message, which is better than losing it.
func (l ledger) once(ctx context.Context, id string, to destination, send func() error) (bool, error) {
	key := platform.Key{Partition: Partition + id, Sort: to.arn}
	found, err := l.store.Get(ctx, key)
	if err != nil && !errors.Is(err, platform.ErrNotFound) {
		return false, fmt.Errorf("reading whether it has been sent: %w", err)
	}
	if string(found) == sent {
		return false, nil
	}
	if until, err := time.Parse(time.RFC3339, string(found)); err == nil && time.Now().Before(until) {
		return false, errClaimed
	}
	err = l.note(ctx, key, time.Now().Add(claimed).Format(time.RFC3339), platform.Unchanged(found))
	if errors.Is(err, platform.ErrConflict) {
		return false, errClaimed
	} else if err != nil {
		return false, err
	}
	if err := send(); err != nil {
		return false, errors.Join(err, l.note(ctx, key, unsent, platform.Condition{}))
	}
	return true, l.note(ctx, key, sent, platform.Condition{})
}

func (l ledger) note(ctx context.Context, key platform.Key, state string, condition platform.Condition) error {
	if err := l.store.Write(ctx, platform.Op{Key: key, Data: []byte(state), Expires: time.Now().Add(remembered), If: condition}); err != nil {
		return fmt.Errorf("noting the message in the table: %w", err)
	}
	return nil
}
