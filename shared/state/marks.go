package state

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

const (
	marksPrefix  = "marks#"
	markBytes    = 8
	marksPerItem = 20_000
	// marksMemory is far longer than a collection takes.
	marksMemory = 7 * 24 * time.Hour
)

// ErrMarksLost means that the stored marks are not all those of this collection, so that it has to begin again.
var ErrMarksLost = errors.New("the marks of the collection are incomplete")

// Marks are the sorted first eight bytes of the addresses in use. A blob that shares them with another is only kept.
type Marks []uint64

func markOf(address string) uint64 {
	mark, _ := strconv.ParseUint(address[:2*markBytes], 16, 64) // An address is hex.
	return mark
}

func (m Marks) Has(address string) bool {
	_, found := slices.BinarySearch(m, markOf(address))
	return found
}

type marksItem struct {
	// Began is that of the collection which wrote it. The next one writes over it.
	Began time.Time `json:"began"`
	Marks []byte    `json:"marks"`
}

// Mark notes that blobs are in use. It may save the progress, so it comes before any change to the Cursor.
func (c *Collection) Mark(ctx context.Context, addresses []string) error {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(addresses))), marksPerItem) {
		item := marksItem{Began: c.Began}
		for _, address := range some {
			item.Marks = binary.BigEndian.AppendUint64(item.Marks, markOf(address))
		}
		key := platform.Key{Partition: collectionPartition, Sort: fmt.Sprintf("%s%010d", marksPrefix, c.MarkItems)}
		c.MarkItems++
		if err := c.save(ctx, platform.Op{Key: key, Data: encodeItem(item), Expires: time.Now().Add(marksMemory)}); err != nil {
			return err
		}
	}
	return nil
}

// Marks gives all that Mark has noted since Begin, or ErrMarksLost.
func (c *Collection) Marks(ctx context.Context) (Marks, error) {
	if c.MarkItems == 0 {
		return nil, nil
	}
	items, err := c.store.items.List(ctx, platform.Range{Partition: collectionPartition, Prefix: marksPrefix, Limit: c.MarkItems})
	if err != nil {
		return nil, fmt.Errorf("reading the marks of the collection: %w", err)
	}
	if len(items) != c.MarkItems {
		return nil, ErrMarksLost
	}
	var marks Marks
	for _, stored := range items {
		item, err := decodeItem[marksItem](stored.Data)
		if err != nil || !item.Began.Equal(c.Began) || len(item.Marks)%markBytes != 0 {
			return nil, ErrMarksLost
		}
		for mark := range slices.Chunk(item.Marks, markBytes) {
			marks = append(marks, binary.BigEndian.Uint64(mark))
		}
	}
	slices.Sort(marks)
	return marks, nil
}
