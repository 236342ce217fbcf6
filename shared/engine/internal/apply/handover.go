package apply

import (
	"context"

	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// HandOver carries the wake-ups between a spec that gives up an object and one that wants it.
type HandOver struct {
	Stored *state.Spec
	Ledger executor.Ledger
	Store  *state.Store
	Queue  platform.Queue
}

// Await asks the owner in an AwaitOwner decision to wake this spec when it lets go of the address.
func (h HandOver) Await(ctx context.Context, decision planner.Decision) error {
	owner, waiter := decision.Claim.Spec, decision.Waiter
	waiter.Spec = h.Stored.Name
	fresh, err := h.Store.AddWaiter(ctx, owner, waiter)
	if !fresh {
		return err
	}
	// The owner may have let go a moment ago, or may not have heard that its file is gone.
	return wake.Send(ctx, h.Queue, wake.Up{Spec: owner}, 0)
}

// Notify wakes the specs that can now take or read an object, and those that have lost one.
// Each is woken before the note to wake it is removed, so a crash cannot lose the wake-up.
func (h HandOver) Notify(ctx context.Context) error {
	var names []string
	var taken []*state.Record
	offered := map[state.Address]bool{}
	for _, r := range h.Stored.Records() {
		offered[r.Address] = offered[r.Address] || r.Offer != nil
		if r.FormerOwner != "" {
			names, taken = append(names, r.FormerOwner), append(taken, r)
		}
	}
	if err := h.Stored.Save(ctx); err != nil {
		return err
	}
	served := list.Filter(h.Stored.Waiters, func(w state.Waiter) bool {
		if w.Reads {
			return !h.Stored.IsApplying(w.Address)
		}
		return !h.Stored.Owns(w.Address) || offered[w.Address] && !w.NeedsItFree
	})
	for _, waiter := range served {
		names = append(names, waiter.Spec)
	}
	for _, name := range list.Distinct(names) {
		if err := wake.Send(ctx, h.Queue, wake.Up{Spec: name}, 0); err != nil {
			return err
		}
	}
	for _, r := range taken {
		h.Ledger.ForgetFormerOwner(r)
	}
	for _, waiter := range served {
		if err := h.Store.RemoveWaiter(ctx, h.Stored.Name, waiter); err != nil {
			return err
		}
	}
	return nil
}
