package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// MayPurge reports whether the name's spec was deleted, or moved away, before a time, and nothing needs its head any more.
func (s *Store) MayPurge(ctx context.Context, v Survey, before time.Time) (bool, error) {
	if v.Occupied || !v.Head.endedBefore(before) {
		return false, nil
	}
	if v.Head.MovedTo() != "" { // A stack reference may still come by way of this name.
		if readers, err := s.Listeners(ctx, OutputsSubject(v.Name)); err != nil || len(readers) > 0 {
			return false, err
		}
	}
	_, err := s.rememberOp(ctx, v.Name, &v.Head)
	if errors.Is(err, ErrNoRoom) {
		return false, nil
	}
	return err == nil, err
}

// endedBefore reports whether the deletion had ended by then, and has left nothing to do or to tell.
func (h *Head) endedBefore(t time.Time) bool {
	last := h.InForce
	if last == nil || last.Phase != status.Deleted || h.Next != nil || h.Unusable != nil {
		return false
	}
	busy := h.Job != nil || len(h.Outbox)+len(h.Subjects) > 0 || !h.WakeAt.IsZero() || h.Move.From != "" || h.Move.To != "" ||
		h.Pipeline != nil && len(h.Pipeline.Enrolled) > 0
	return !busy && cmp.Or(last.DeletedAt, h.UpdatedAt).Before(t)
}

// DropHistory removes the events, outlines and failed rolls of a name for which MayPurge holds. It is safe to repeat.
func (l *Lease) DropHistory(ctx context.Context) error {
	for _, partition := range []string{historyKey(l.spec, 0).Partition, detailsPartition(l.spec)} {
		items, err := l.store.items.List(ctx, platform.Range{Partition: partition})
		if err != nil {
			return fmt.Errorf("reading the history of %q: %w", l.spec, err)
		}
		units := make([][]platform.Op, len(items))
		for i, item := range items {
			units[i] = []platform.Op{{Action: platform.Delete, Key: item.Key}}
		}
		for _, ops := range transactions(units) { // Even an empty one, which checks the lease.
			if err := l.write(ctx, ops...); err != nil {
				return fmt.Errorf("removing the history of %q: %w", l.spec, err)
			}
		}
	}
	return nil
}

// Purge ends the lease by removing the name, in one transaction with keeping its numbers. It comes last, since only
// the index leads to what is left of a name. It fails with platform.ErrConflict if a wake-up has come during the turn.
func (l *Lease) Purge(ctx context.Context, head *Head) error {
	remember, err := l.store.rememberOp(ctx, l.spec, head)
	if err != nil {
		return err
	}
	end := l.check()
	end.Action = platform.Delete
	ops := []platform.Op{
		remember,
		{Action: platform.Delete, Key: indexOp(l.spec).Key},
		{Action: platform.Delete, Key: specKey(l.spec, "head")},
		{Action: platform.Check, Key: l.againKey(), If: platform.Absent()},
		end,
	}
	if err := l.store.items.Write(ctx, ops...); err != nil {
		return fmt.Errorf("purging %q: %w", l.spec, err)
	}
	return nil
}
