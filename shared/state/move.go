package state

import (
	"context"
	"fmt"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// Move is what a name remembers of specs that have moved to or from it.
type Move struct {
	// ID is that of the last move, whose notes in the bucket then no longer count.
	ID string `json:"id,omitempty"`
	// From is set at the new name, and To at the old one, until all the records have moved.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// InferredFrom is the old name, after a move that nobody has confirmed. See Head.MoveInDoubt.
	InferredFrom string `json:"inferredFrom,omitempty"`
	// Departures counts the specs that have moved away. Their objects keep the names that were derived from this one.
	Departures int `json:"departures,omitempty"`
	// Obstacle is why this reconcile could not make the move that a note asks for.
	Obstacle string `json:"-"`
}

// Vacant reports whether no revision is in force under this name, so that a spec can move here.
func (h *Head) Vacant() bool { return h.InForce == nil || h.InForce.Phase == status.Deleted }

// Movable reports whether there is a spec here, and its deletion has not begun.
func (h *Head) Movable() bool {
	return h.InForce != nil && !h.InForce.DeletesSpec() || h.Vacant() && h.Next != nil && !h.Next.DeletesSpec()
}

// MoveInDoubt reports whether the file may yet turn out to be another spec than the one that was moved to its
// name. The doubt ends when the file is found to be what is in force, or a revision of it passes the gate.
func (h *Head) MoveInDoubt() bool {
	return h.Move.InferredFrom != "" && (h.Source == status.Source{} || h.Unusable != nil || h.Next != nil)
}

// NameSeed is what the spec's derived names are made from. It is the spec's name, until a spec has moved away from that.
func (s *Spec) NameSeed() string {
	if s.Head.Move.Departures == 0 {
		return s.Name
	}
	return fmt.Sprintf("%s#%d", s.Name, s.Head.Move.Departures) // It is part of the extension, so it changes only a name's hash.
}

// SaveHeadWith saves both heads in one transaction, which checks both leases.
func (s *Spec) SaveHeadWith(ctx context.Context, other *Spec) error {
	other.blobs = s.blobs // One fence then covers both.
	ops, err := other.headOps(ctx)
	if err != nil {
		return err
	}
	return s.save(ctx, true, append(ops, other.lease.check(), arrivalOp(s.Name))...)
}

// TakeRecords moves the records of another spec here as they are stored, each in one transaction with its claims.
// Both leases must be held, and both specs must be loaded again afterwards.
func (s *Spec) TakeRecords(ctx context.Context, from *Spec) error {
	var units [][]platform.Op
	for _, r := range from.Records() {
		stored := from.stored[r.Serial]
		unit := []platform.Op{
			{Action: platform.Delete, Key: recordKey(from.Name, r.Serial), If: platform.Unchanged(stored.data)},
			{Key: recordKey(s.Name, r.Serial), Data: stored.data},
		}
		for _, address := range stored.claims {
			unit = append(unit, platform.Op{Key: claimKey(address), Data: encodeItem(Claim{Spec: s.Name, Address: address})})
		}
		units = append(units, unit)
	}
	// The old name needs no check: while its head says where it has gone, no worker touches its records.
	for _, ops := range transactions(units) {
		if err := s.lease.write(ctx, append(ops, arrivalOp(s.Name))...); err != nil {
			return fmt.Errorf("moving the records of %q to %q: %w", from.Name, s.Name, err)
		}
	}
	return nil
}
