package memory

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// expiryLag keeps an expired item readable for as long as DynamoDB commonly
// does, so that code which counts on prompt removal fails its tests.
const expiryLag = 48 * time.Hour

type store struct {
	guard
	partitions map[string]map[string]item
	purgedAt   time.Time
}

type item struct {
	data    []byte
	expires time.Time
}

// current is nil for an absent item.
func (i item) current() []byte {
	if !i.expires.IsZero() && time.Since(i.expires) > expiryLag {
		return nil
	}
	return i.data
}

func (s *store) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if err := key.Validate(); err != nil {
		return nil, err
	}
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	data := s.partitions[key.Partition][key.Sort].current()
	if data == nil {
		return nil, fmt.Errorf("item %s: %w", key, platform.ErrNotFound)
	}
	return bytes.Clone(data), nil
}

func (s *store) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	partition := s.partitions[r.Partition]
	var sorts []string
	for sort, stored := range partition {
		if r.Includes(sort) && stored.current() != nil {
			sorts = append(sorts, sort)
		}
	}
	slices.Sort(sorts)
	if r.Reverse {
		slices.Reverse(sorts)
	}
	var items []platform.Item
	for _, sort := range sorts {
		if r.Full(len(items)) {
			break
		}
		key := platform.Key{Partition: r.Partition, Sort: sort}
		items = append(items, platform.Item{Key: key, Data: bytes.Clone(partition[sort].data)})
	}
	return items, nil
}

func (s *store) Write(ctx context.Context, ops ...platform.Op) error {
	if err := platform.ValidateWrite(ops); err != nil {
		return err
	}
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	for _, op := range ops {
		if !op.If.Holds(s.partitions[op.Key.Partition][op.Key.Sort].current()) {
			return fmt.Errorf("item %s: %w", op.Key, platform.ErrConflict)
		}
	}
	for _, op := range ops {
		switch op.Action {
		case platform.Put:
			if s.partitions[op.Key.Partition] == nil {
				s.partitions[op.Key.Partition] = map[string]item{}
			}
			s.partitions[op.Key.Partition][op.Key.Sort] = item{data: bytes.Clone(op.Data), expires: op.Expires}
		case platform.Delete:
			delete(s.partitions[op.Key.Partition], op.Key.Sort)
		}
	}
	if time.Since(s.purgedAt) > expiryLag {
		s.purge()
	}
	return nil
}

// purge frees the items that no longer read, and the partitions that are empty.
func (s *store) purge() {
	s.purgedAt = time.Now()
	for name, partition := range s.partitions {
		maps.DeleteFunc(partition, func(_ string, i item) bool { return i.current() == nil })
		if len(partition) == 0 {
			delete(s.partitions, name)
		}
	}
}
