package state

import (
	"context"
	"fmt"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// historyLength is how many events each spec keeps.
const historyLength = 1000

func historyKey(spec string, sequence int) platform.Key {
	return platform.Key{Partition: "history#" + spec, Sort: fmt.Sprintf("%010d", sequence)}
}

// AppendHistory is safe to repeat.
func (s *Store) AppendHistory(ctx context.Context, events []status.Event) error {
	units := make([][]platform.Op, len(events))
	for i, e := range events {
		units[i] = []platform.Op{{Key: historyKey(e.Spec, e.Sequence), Data: seal(e)}}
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

// History gives a spec's latest events, newest first.
func (s *Store) History(ctx context.Context, spec string, limit int) ([]status.Event, error) {
	items, err := s.items.List(ctx, platform.Range{Partition: historyKey(spec, 0).Partition, Reverse: true, Limit: limit})
	if err != nil {
		return nil, fmt.Errorf("reading the history of %q: %w", spec, err)
	}
	events := make([]status.Event, len(items))
	for i, item := range items {
		if events[i], err = unseal[status.Event](item.Data); err != nil {
			return nil, err
		}
	}
	return events, nil
}
