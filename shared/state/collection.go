package state

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// CollectEvery is the time from the start of one collection to that of the next.
const CollectEvery = 24 * time.Hour

const collectionPartition, arrivalPrefix = "collection", "arrival#"

// CollectionStage is what a collection does next.
type CollectionStage string

const (
	// NotCollecting is the stage between two collections.
	NotCollecting CollectionStage = ""
	// Marking reads the specs, and notes the blobs that they refer to.
	Marking CollectionStage = "marking"
	// Settling waits for readers to finish with what they loaded before the marking.
	Settling CollectionStage = "settling"
	// Removing goes through the blobs.
	Removing CollectionStage = "removing"
)

// Progress is how far the removal of what is no longer needed has come. Only the collector package takes it further.
type Progress struct {
	Stage CollectionStage `json:"stage,omitempty"`
	// Due is when there is something to do. It is zero until the installation's first sweep.
	Due   time.Time `json:"due,omitzero"`
	Began time.Time `json:"began,omitzero"`
	// Cursor is the last spec that has been marked, or where the listing of blobs goes on.
	Cursor string `json:"cursor,omitempty"`
	// MarkItems counts the items that hold the marks.
	MarkItems int `json:"markItems,omitempty"`
	// Doubt names a spec whose references could not be read. No blob is then removed.
	Doubt string `json:"doubt,omitempty"`
	// Purged counts names, and Removed versions of blobs.
	Purged  int `json:"purged,omitempty"`
	Removed int `json:"removed,omitempty"`
}

// Collection is the Progress as it was read. Every write of it fails with
// platform.ErrConflict once another worker has made one, so it needs no lease.
type Collection struct {
	Progress
	store *Store
	data  []byte
}

func progressKey() platform.Key {
	return platform.Key{Partition: collectionPartition, Sort: "progress"}
}

// ReadCollection lists, as the entry functions may query the table but not get from it.
func (s *Store) ReadCollection(ctx context.Context) (*Collection, error) {
	c := &Collection{store: s}
	items, err := s.items.List(ctx, platform.Range{Partition: collectionPartition, Prefix: progressKey().Sort, Limit: 1})
	if err == nil && len(items) > 0 {
		c.data = items[0].Data
		c.Progress, err = decodeItem[Progress](c.data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading how far the collection has come: %w", err)
	}
	return c, nil
}

// IsDue reports whether there is something to do now.
func (p Progress) IsDue() bool { return !time.Now().Before(p.Due) || p.ClockWentBack() }

// ClockWentBack reports whether the collection began in what is now the future, so that new blobs would pass for old ones.
func (p Progress) ClockWentBack() bool { return time.Until(p.Began) > time.Minute }

// Begin starts afresh, and moves the fence in the same transaction.
func (c *Collection) Begin(ctx context.Context) error {
	now := time.Now().UTC()
	c.Progress = Progress{Stage: Marking, Due: now, Began: now}
	return c.save(ctx, moveFence(now)...)
}

func (c *Collection) Save(ctx context.Context) error { return c.save(ctx) }

func (c *Collection) save(ctx context.Context, with ...platform.Op) error {
	op := platform.Op{Key: progressKey(), Data: encodeItem(c.Progress), If: platform.Unchanged(c.data)}
	if err := c.store.items.Write(ctx, append(with, op)...); err != nil {
		return fmt.Errorf("saving how far the collection has come: %w", err)
	}
	c.data = op.Data
	return nil
}

// Arrival says that references have moved to a name, perhaps after it was marked and before the name that they left was.
type Arrival struct {
	Spec string `json:"spec"`
	// Token tells one transaction's from the next.
	Token string `json:"token"`
	data  []byte
}

func arrivalKey(spec string) platform.Key {
	return platform.Key{Partition: collectionPartition, Sort: arrivalPrefix + Digest([]byte(spec))}
}

// arrivalOp belongs in every transaction that gives a spec references without putting their blobs.
func arrivalOp(spec string) platform.Op {
	return platform.Op{Key: arrivalKey(spec), Data: encodeItem(Arrival{Spec: spec, Token: rand.Text()})}
}

// NextArrival is nil if every arrival has been marked.
func (c *Collection) NextArrival(ctx context.Context) (*Arrival, error) {
	items, err := c.store.items.List(ctx, platform.Range{Partition: collectionPartition, Prefix: arrivalPrefix, Limit: 1})
	if err != nil || len(items) == 0 {
		return nil, err
	}
	arrival, err := decodeItem[Arrival](items[0].Data)
	arrival.data = items[0].Data
	return &arrival, err
}

// Settle is Save, and forgets an arrival whose name has been marked since it was read. It fails with platform.ErrConflict if more has arrived there.
func (c *Collection) Settle(ctx context.Context, a *Arrival) error {
	return c.save(ctx, platform.Op{Action: platform.Delete, Key: arrivalKey(a.Spec), If: platform.Unchanged(a.data)})
}
