package state

import (
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// historyLength is how many events each spec keeps.
const historyLength = 1000

func historyKey(spec string, sequence int) platform.Key {
	return platform.Key{Partition: "history#" + spec, Sort: fmt.Sprintf("%010d", sequence)}
}

// Emit numbers an event and puts it in the outbox. It is saved with the head, and so together with the change that it reports.
func (s *Spec) Emit(event status.Event) status.Event {
	head := &s.Head
	head.Events++
	head.UpdatedAt = time.Now().UTC()
	event.Format, event.Spec = status.Format, s.Name
	event.Pipeline = s.pipelineBehind(event)
	event.Sequence, event.Time = head.Events, head.UpdatedAt
	head.Outbox = append(head.Outbox, event)
	return event
}

// AppendHistory is safe to repeat.
func (s *Store) AppendHistory(ctx context.Context, events []status.Event) error {
	units := make([][]platform.Op, len(events))
	for i, e := range events {
		units[i] = []platform.Op{{Key: historyKey(e.Spec, e.Sequence), Data: encodeItem(e)}}
		if e.Sequence > historyLength {
			units[i] = append(units[i], platform.Op{Action: platform.Delete, Key: historyKey(e.Spec, e.Sequence-historyLength)})
		}
	}
	for _, ops := range transactions(units) {
		if err := s.items.Write(ctx, ops...); err != nil {
			return fmt.Errorf("writing history: %w", err)
		}
	}
	return nil
}

// AppendUnmatchedRefusal keeps, for a while, a refusal that concerns no spec. Its Sequence is its time in microseconds.
func (s *Store) AppendUnmatchedRefusal(ctx context.Context, e status.Event) error {
	key := historyKey("", e.Sequence)
	key.Sort += "#" + e.Command.ID
	return s.items.Write(ctx, platform.Op{Key: key, Data: encodeItem(e), Expires: e.Time.Add(commandMemory)})
}

// History gives a page of a spec's events, newest first: those before a sequence number, or with 0 the latest.
func (s *Store) History(ctx context.Context, spec string, before, limit int) ([]status.Event, error) {
	page := platform.Range{Partition: historyKey(spec, 0).Partition, Reverse: true, Limit: limit}
	if before > 0 {
		page.After = historyKey(spec, before).Sort
	}
	items, err := s.items.List(ctx, page)
	if err != nil {
		return nil, fmt.Errorf("reading the history of %q: %w", spec, err)
	}
	events := make([]status.Event, len(items))
	for i, item := range items {
		if events[i], err = decodeItem[status.Event](item.Data); err != nil {
			return nil, err
		}
	}
	return events, nil
}
