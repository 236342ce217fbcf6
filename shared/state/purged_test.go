package state

import (
	"errors"
	"fmt"
	"testing"

	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/tests/expect"
)

// neighbours gives names that are kept in the same item.
func neighbours(count int) (names []string) {
	for i := 0; len(names) < count; i++ {
		name := fmt.Sprint(i, ".yaml")
		if key, _ := purgedAt(name); key.Sort == "0" {
			names = append(names, name)
		}
	}
	return names
}

func TestNoNumberIsUsedTwiceHoweverManyNamesArePurged(t *testing.T) {
	services := memory.New()
	store := New(services.Store, services.Blobs)
	names := neighbours(3*namesPerShard + 1)
	fresh, names := names[0], names[1:]
	heads := map[string]Head{}
	for i, name := range names {
		head := Head{Revisions: 2 + i%3, Serials: i % 5, Jobs: i % 7, Events: 300 - i, Pipeline: &Pipeline{LastRelease: 1 + i%11, LastOrder: i % 13}}
		if i == 0 {
			head.Revisions = 10_000
		}
		heads[name] = head
		expect.NoError(t, leased(t, store, name).lease.Purge(t.Context(), &head))
	}
	expect.Same(t, "items", 1, len(services.Usage().Items))
	for name, was := range heads {
		now := expect.Must(store.Load(t.Context(), name)).Head
		if now.Revisions < was.Revisions || now.Serials < was.Serials || now.Jobs < was.Jobs || now.Events < was.Events ||
			now.Pipeline.LastRelease < was.Pipeline.LastRelease || now.Pipeline.LastOrder < was.Pipeline.LastOrder {
			t.Errorf("%s counts on from %+v, after %+v", name, now, was)
		}
	}
	expect.Same(t, "where a new name counts on from", 4, expect.Must(store.Load(t.Context(), fresh)).Head.Revisions)
}

func TestAMoveIsNeverForgottenToMakeRoom(t *testing.T) {
	services := memory.New()
	store := New(services.Store, services.Blobs)
	moved, names := Head{Revisions: 2, Move: Move{ID: "m", Departures: 1}}, neighbours(namesPerShard+2)
	for _, name := range names[2:] {
		expect.NoError(t, leased(t, store, name).lease.Purge(t.Context(), &moved))
	}
	expect.Same(t, "another move is refused", true, errors.Is(leased(t, store, names[0]).lease.Purge(t.Context(), &moved), ErrNoRoom))
	expect.NoError(t, leased(t, store, names[1]).lease.Purge(t.Context(), &Head{Revisions: 2}))
	for _, name := range names[2:] {
		expect.Same(t, "the move of "+name, moved.Move, expect.Must(store.Load(t.Context(), name)).Head.Move)
	}
}
