package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// Claim says which spec owns an address. Spec is empty if none does.
type Claim struct {
	Spec    string  `json:"spec"`
	Address Address `json:"address"`
	data    []byte
}

// digest keeps users' text out of the key, whose length is limited.
func (a Address) digest() string {
	return Digest(fmt.Appendf(nil, "%q %q %q %q %q %q", a.Place.Cloud, a.Place.Account, a.Place.Region, a.Type, a.Place.Parent, a.Name))
}

func claimKey(a Address) platform.Key {
	return platform.Key{Partition: "claim#" + a.digest(), Sort: "owner"}
}

func (s *Store) ReadClaim(ctx context.Context, address Address) (Claim, error) {
	claim, data, err := read[Claim](ctx, s, claimKey(address))
	claim.data = data
	return claim, err
}

// freedMemory is far longer than a cloud's reads may show an object that has been deleted.
const freedMemory = time.Hour

func freedKey(a Address) platform.Key {
	return platform.Key{Partition: claimKey(a).Partition, Sort: "freed"}
}

// FreedAt is when a spec last gave up the address, or zero if none has lately.
func (s *Store) FreedAt(ctx context.Context, address Address) (time.Time, error) {
	at, _, err := read[time.Time](ctx, s, freedKey(address))
	return at, err
}

// claimOps claims an address when its first record needs it, and frees it with its last.
func (s *Spec) claimOps(r *Record, before, after []Address) []platform.Op {
	var ops []platform.Op
	for _, address := range after {
		if s.claims[address]++; s.claims[address] > 1 {
			continue
		}
		op := platform.Op{Key: claimKey(address), Data: encodeItem(Claim{Spec: s.Name, Address: address}), If: platform.Absent()}
		if from, ok := s.handovers[r.Serial]; ok && from.claim.Address == address {
			op.If = platform.Unchanged(from.claim.data)
			ops = append(ops, from.removal)
			delete(s.handovers, r.Serial)
		}
		ops = append(ops, op)
	}
	for _, address := range before {
		if s.claims[address]--; s.claims[address] == 0 {
			freed := platform.Op{Key: freedKey(address), Data: encodeItem(time.Now()), Expires: time.Now().Add(freedMemory)}
			ops = append(ops, platform.Op{Action: platform.Delete, Key: claimKey(address)}, freed)
		}
	}
	return ops
}

type handover struct {
	claim   Claim
	removal platform.Op
}

// TakeOver makes the next Save move an object here: its claim changes hands and
// the owner's record goes, unless the owner has touched that record meanwhile.
// copied is this spec's copy of the offered record, and must have been placed already.
func (s *Spec) TakeOver(copied *Record, claim Claim, owner *Spec, offered *Record) {
	s.handovers[copied.Serial] = handover{claim: claim, removal: platform.Op{
		Action: platform.Delete,
		Key:    recordKey(owner.Name, offered.Serial),
		If:     platform.Unchanged(owner.stored[offered.Serial].data),
	}}
}

// Waiter is a spec that wants to be woken when an address is given up.
type Waiter struct {
	Spec    string  `json:"spec"`
	Address Address `json:"address"`
	// NeedsItFree is set when the waiter wants the name for an object of its own, so an offer is of no use.
	NeedsItFree bool `json:"needsItFree,omitempty"`
	// Reads is set when the waiter only gets the object, and waits for it to be applied.
	Reads bool `json:"reads,omitempty"`
}

func (w Waiter) key(owner string) platform.Key {
	id := w.Address.digest() + w.Spec
	if w.Reads {
		id = "reads " + id
	}
	return specKey(owner, "waiter#"+Digest([]byte(id)))
}

// AddWaiter reports whether the owner did not know of the waiter yet.
func (s *Store) AddWaiter(ctx context.Context, owner string, w Waiter) (bool, error) {
	err := s.items.Write(ctx, platform.Op{Key: w.key(owner), Data: encodeItem(w), If: platform.Absent()})
	if errors.Is(err, platform.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) RemoveWaiter(ctx context.Context, owner string, w Waiter) error {
	return s.items.Write(ctx, platform.Op{Action: platform.Delete, Key: w.key(owner)})
}
