package local

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/specdrop/specdrop/shared/platform"
)

// sweepLimit is more than one write can add, so expired items cannot pile up.
const sweepLimit = 2 * platform.MaxOps

// store keeps two tables:
//
//	items:    partition 0xFF sort  ->  expiry (0 for none), data
//	expiries: expiry, item's key   ->  nothing
type store struct{ db database }

// pastText occurs in no UTF-8 text, and sorts after every byte that does.
const pastText = "\xff"

func itemKey(partition, sort string) []byte { return []byte(partition + pastText + sort) }

// itemData is nil for an absent item.
func itemData(value []byte) []byte {
	if value == nil {
		return nil
	}
	return value[ordinalBytes:]
}

func (s store) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if err := key.Validate(); err != nil {
		return nil, err
	}
	var data []byte
	err := s.db.view(ctx, func(tx *bolt.Tx) error {
		data = bytes.Clone(itemData(tx.Bucket(itemsTable).Get(itemKey(key.Partition, key.Sort))))
		if data == nil {
			return platform.ErrNotFound
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read item %s: %w", key, err)
	}
	return data, nil
}

func (s store) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	var items []platform.Item
	err := s.db.view(ctx, func(tx *bolt.Tx) error {
		cursor := tx.Bucket(itemsTable).Cursor()
		step := cursor.Next
		if r.Reverse {
			step = cursor.Prev
		}
		partition := itemKey(r.Partition, "")
		for key, value := seekStart(cursor, r); !r.Full(len(items)); key, value = step() {
			sort, ok := bytes.CutPrefix(key, partition)
			if !ok || !r.Includes(string(sort)) {
				break
			}
			items = append(items, platform.Item{
				Key:  platform.Key{Partition: r.Partition, Sort: string(sort)},
				Data: bytes.Clone(itemData(value)),
			})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the items of %q: %w", r.Partition, err)
	}
	return items, nil
}

// seekStart moves to the range's first item, if it has one.
func seekStart(cursor *bolt.Cursor, r platform.Range) (key, value []byte) {
	if !r.Reverse {
		return cursor.Seek(itemKey(r.Partition, max(r.Prefix, r.After+"\x00")))
	}
	end := r.Prefix + pastText
	if r.After != "" {
		end = min(end, r.After)
	}
	if key, _ = cursor.Seek(itemKey(r.Partition, end)); key == nil {
		return cursor.Last()
	}
	return cursor.Prev()
}

func (s store) Write(ctx context.Context, ops ...platform.Op) error {
	if err := platform.ValidateWrite(ops); err != nil {
		return err
	}
	check := func(tx *bolt.Tx) error {
		for _, op := range ops {
			if !op.If.Holds(itemData(tx.Bucket(itemsTable).Get(itemKey(op.Key.Partition, op.Key.Sort)))) {
				return fmt.Errorf("item %s: %w", op.Key, platform.ErrConflict)
			}
		}
		return nil
	}
	if !slices.ContainsFunc(ops, func(op platform.Op) bool { return op.Action != platform.Check }) {
		return s.db.view(ctx, check)
	}
	return s.db.update(ctx, func(tx *bolt.Tx) error {
		if err := check(tx); err != nil {
			return err
		}
		// Sweeping before the changes leaves what this write stores readable after it.
		if err := sweepExpired(tx); err != nil {
			return err
		}
		for _, op := range ops {
			if err := apply(tx, op); err != nil {
				return fmt.Errorf("write item %s: %w", op.Key, err)
			}
		}
		return nil
	})
}

func apply(tx *bolt.Tx, op platform.Op) error {
	if op.Action == platform.Check {
		return nil
	}
	key := itemKey(op.Key.Partition, op.Key.Sort)
	if err := removeItem(tx, key); err != nil || op.Action == platform.Delete {
		return err
	}
	var expiry int64
	if !op.Expires.IsZero() {
		expiry = max(op.Expires.UnixMicro(), 1)
		if err := tx.Bucket(expiriesTable).Put(append(appendOrdinal(nil, expiry), key...), []byte{}); err != nil {
			return err
		}
	}
	return tx.Bucket(itemsTable).Put(key, append(appendOrdinal(nil, expiry), op.Data...))
}

func removeItem(tx *bolt.Tx, key []byte) error {
	value := tx.Bucket(itemsTable).Get(key)
	if value == nil {
		return nil
	}
	if err := tx.Bucket(expiriesTable).Delete(slices.Concat(value[:ordinalBytes], key)); err != nil {
		return err
	}
	return tx.Bucket(itemsTable).Delete(key)
}

func sweepExpired(tx *bolt.Tx) error {
	for _, entry := range dueKeys(tx.Bucket(expiriesTable), sweepLimit) {
		if err := removeItem(tx, entry[ordinalBytes:]); err != nil {
			return fmt.Errorf("remove an expired item: %w", err)
		}
	}
	return nil
}
