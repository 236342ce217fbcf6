package state

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/platform"
)

// Save writes the touched records that changed, then the head if it did. A record
// goes in one transaction with its claims, and every transaction checks the lease.
// After an error the Spec no longer matches the store, and must be loaded again.
func (s *Spec) Save(ctx context.Context) error { return s.save(ctx, false) }

// SaveBeforeCall is Save, but checks the lease even when nothing has changed, so that a worker
// which has lost the spec does not go on to call a cloud.
func (s *Spec) SaveBeforeCall(ctx context.Context) error {
	return s.save(ctx, true)
}

func (s *Spec) save(ctx context.Context, alwaysCheck bool, withHead ...platform.Op) error {
	known, units := s.Known(), s.details.take()
	for _, serial := range slices.Sorted(maps.Keys(s.touched)) {
		unit, err := s.recordOps(ctx, s.touched[serial])
		if err != nil {
			return err
		}
		units = append(units, unit)
	}
	clear(s.touched)
	headOps, err := s.headOps(ctx)
	if err != nil {
		return err
	}
	units = append(units, append(headOps, withHead...))

	writes, fence := transactions(units), s.blobs.takeCheck()
	if !known && len(writes) > 1 { // A collection finds records only through the index.
		writes = slices.Insert(writes, 0, []platform.Op{indexOp(s.Name)})
	}
	for _, ops := range writes {
		if len(ops) == 0 && !alwaysCheck {
			continue
		}
		if err := s.lease.write(ctx, append(ops, fence...)...); err != nil {
			return fmt.Errorf("saving the state of %q: %w", s.Name, err)
		}
	}
	return nil
}

func (s *Spec) headOps(ctx context.Context) ([]platform.Op, error) {
	packed, err := pack(ctx, s.blobs, s.Head, s.storedHead.Head)
	head := headItem{Head: packed, Plans: map[string]parcel{}}
	for slot, revision := range s.Head.revisions() {
		if revision.Plan != nil && err == nil {
			head.Plans[slot], err = pack(ctx, s.blobs, revision.Plan, s.storedHead.Plans[slot])
		}
	}
	if err != nil || head.Head.equal(s.storedHead.Head) && maps.EqualFunc(head.Plans, s.storedHead.Plans, parcel.equal) {
		return nil, err
	}
	ops := []platform.Op{{Key: specKey(s.Name, "head"), Data: encodeItem(head)}}
	if !s.Known() {
		ops = append(ops, indexOp(s.Name))
	}
	s.storedHead = head
	return ops, nil
}

func indexOp(spec string) platform.Op {
	return platform.Op{Key: platform.Key{Partition: specIndex, Sort: spec}, Data: encodeItem(true)}
}

func (s *Spec) recordOps(ctx context.Context, r *Record) ([]platform.Op, error) {
	before := s.stored[r.Serial]
	op := platform.Op{Action: platform.Delete, Key: recordKey(s.Name, r.Serial)}
	var after storedRecord
	if s.Has(r) {
		storable := r.Contents
		if len(r.Hashed)+len(r.Encrypted) > 0 {
			storable = s.HashSecrets(r)
		}
		contents, err := pack(ctx, s.blobs, storable, before.contents)
		if err != nil {
			return nil, err
		}
		after = storedRecord{data: encodeItem(recordItem{r, contents}), contents: contents, claims: r.Claims(), offered: r.Offer != nil}
		op.Action, op.Data = platform.Put, after.data
	}
	if bytes.Equal(before.data, after.data) {
		return nil, nil
	}
	if before.offered { // Another spec may have taken it, without this one's lease.
		op.If = platform.Unchanged(before.data)
	}
	s.stored[r.Serial] = after
	return slices.Concat(s.claimOps(r, before.claims, after.claims), s.secretOps(r), []platform.Op{op}), nil
}

// transactions packs units, in order and whole, into as few writes as the store allows. There is always one.
func transactions(units [][]platform.Op) [][]platform.Op {
	const extraOps, extraBytes = 3, 8 << 10 // The room for the lease, the fence and a move's arrival.
	batches := [][]platform.Op{nil}
	size, keys := 0, map[platform.Key]bool{}
	for _, unit := range units {
		unitSize, repeatsKey := 0, false
		for _, op := range unit {
			unitSize += len(op.Data) + len(op.If.Data)
			repeatsKey = repeatsKey || keys[op.Key]
		}
		if repeatsKey || len(keys)+len(unit) > platform.MaxOps-extraOps || size+unitSize > platform.MaxWriteBytes-extraBytes {
			batches, size, keys = append(batches, nil), 0, map[platform.Key]bool{}
		}
		for _, op := range unit {
			keys[op.Key] = true
		}
		size += unitSize
		batches[len(batches)-1] = append(batches[len(batches)-1], unit...)
	}
	return batches
}
