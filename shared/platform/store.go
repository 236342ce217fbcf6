package platform

import (
	"context"
	"errors"
	"time"
)

// ErrConflict means that a write's condition did not hold, and that nothing was written.
var ErrConflict = errors.New("changed by someone else")

// DynamoDB's limits, with room for keys. The local store enforces them too, so
// that what works in a folder works on AWS.
const (
	MaxOps            = 100
	MaxItemBytes      = 290 << 10 // fits in 400 KB even as base64, which is how moto counts
	MaxWriteBytes     = 3 << 20   // data and expected data of one Write, together
	MaxPartitionBytes = 2048
	MaxSortBytes      = 1024
)

// Store is a strongly consistent key-value store with atomic conditional writes.
type Store interface {
	Get(ctx context.Context, key Key) ([]byte, error)
	// List returns the items of one partition in byte order of their sort keys.
	List(ctx context.Context, r Range) ([]Item, error)
	// Write applies all of ops durably, or none. No key may appear twice.
	Write(ctx context.Context, ops ...Op) error
}

// Key has two parts, neither empty. Both may hold any text.
type Key struct {
	Partition string
	Sort      string
}

type Item struct {
	Key  Key
	Data []byte
}

type Range struct {
	Partition string
	Prefix    string // of the sort key
	After     string // start past this sort key, in the direction of the listing
	Reverse   bool
	Limit     int // 0 is no limit
}

type Action int

const (
	Put Action = iota
	Delete
	// Check writes nothing: only its condition counts.
	Check
)

type Op struct {
	Action Action
	Key    Key
	Data   []byte // never empty for a Put
	// Expires lets the store remove the item some time after. Until it does, the item reads as usual.
	Expires time.Time
	If      Condition
}

// Condition compares an item with what the writer last read. The zero value always holds.
type Condition struct {
	Set  bool
	Data []byte // nil for "absent"
}

// Unchanged holds while the item's data is exactly as read. Nil stands for an absent item.
func Unchanged(read []byte) Condition { return Condition{Set: true, Data: read} }

// Absent holds while there is no such item.
func Absent() Condition { return Unchanged(nil) }
