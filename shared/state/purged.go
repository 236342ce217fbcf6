package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// The names that have been purged share a fixed number of items. Each item has the last numbers of some names, and
// a floor that is at least as high as those of all the others. A later spec of the name counts on from there.
const purgedShards, namesPerShard = 64, 64

// ErrNoRoom means that a name has to keep its head, as what it remembers of a move fits nowhere else.
var ErrNoRoom = errors.New("there is no room for the name among the purged ones")

// numbers are the last that a name has given out.
type numbers struct {
	Revisions int `json:"revisions,omitempty"`
	Serials   int `json:"serials,omitempty"`
	Jobs      int `json:"jobs,omitempty"`
	Events    int `json:"events,omitempty"`
	Releases  int `json:"releases,omitempty"`
	Orders    int `json:"orders,omitempty"`
}

func (n numbers) atLeast(other numbers) numbers {
	return numbers{
		Revisions: max(n.Revisions, other.Revisions), Serials: max(n.Serials, other.Serials), Jobs: max(n.Jobs, other.Jobs),
		Events: max(n.Events, other.Events), Releases: max(n.Releases, other.Releases), Orders: max(n.Orders, other.Orders),
	}
}

type purgedName struct {
	// Hash is the start of the name's.
	Hash string `json:"hash"`
	numbers
	// Push and Move keep the notes that still lie in the bucket from counting again.
	Push string `json:"push,omitempty"`
	Move Move   `json:"move,omitzero"`
}

type purgedShard struct {
	Floor numbers      `json:"floor,omitzero"`
	Names []purgedName `json:"names,omitempty"`
}

func purgedAt(name string) (key platform.Key, hash string) {
	sum := sha256.Sum256([]byte(name))
	return platform.Key{Partition: "purged", Sort: strconv.Itoa(int(sum[0]) % purgedShards)}, hex.EncodeToString(sum[1:17])
}

// add makes room by raising the floor, with the lowest numbers first, so that new specs start as low as they can.
// A name that has taken part in a move is never given up: the names of its objects depend on that.
func (p *purgedShard) add(name purgedName) error {
	p.Names = slices.DeleteFunc(p.Names, func(other purgedName) bool { return other.Hash == name.Hash })
	slices.SortStableFunc(p.Names, func(a, b purgedName) int {
		return cmp.Or(a.Revisions-b.Revisions, a.Events-b.Events)
	})
	for p.Names = append(p.Names, name); len(p.Names) > namesPerShard || len(encodeItem(p)) > inlineBytes; {
		i := slices.IndexFunc(p.Names, func(other purgedName) bool { return other.Move == Move{} })
		if i < 0 {
			return ErrNoRoom
		}
		p.Floor, p.Names = p.Floor.atLeast(p.Names[i].numbers), slices.Delete(p.Names, i, i+1)
	}
	return nil
}

// rememberOp keeps what a later spec of the name needs from its head. It may fail with ErrNoRoom.
func (s *Store) rememberOp(ctx context.Context, name string, h *Head) (platform.Op, error) {
	key, hash := purgedAt(name)
	shard, data, err := read[purgedShard](ctx, s, key)
	if err != nil {
		return platform.Op{}, err
	}
	pipeline := cmp.Or(h.Pipeline, &Pipeline{})
	err = shard.add(purgedName{
		Hash: hash, Push: h.Push, Move: Move{ID: h.Move.ID, Departures: h.Move.Departures},
		numbers: numbers{
			Revisions: h.Revisions, Serials: h.Serials, Jobs: h.Jobs, Events: h.Events, Releases: pipeline.LastRelease, Orders: pipeline.LastOrder,
		},
	})
	return platform.Op{Key: key, Data: encodeItem(shard), If: platform.Unchanged(data)}, err
}

// countOn gives a name that has no head the numbers that it may have used before a purge.
func (s *Spec) countOn(ctx context.Context) error {
	key, hash := purgedAt(s.Name)
	shard, _, err := read[purgedShard](ctx, s.store, key)
	if err != nil {
		return err
	}
	last := purgedName{numbers: shard.Floor}
	if i := slices.IndexFunc(shard.Names, func(name purgedName) bool { return name.Hash == hash }); i >= 0 {
		last = shard.Names[i]
	}
	s.Head = Head{Revisions: last.Revisions, Serials: last.Serials, Jobs: last.Jobs, Events: last.Events, Push: last.Push, Move: last.Move}
	if last.Releases+last.Orders > 0 {
		s.Head.Pipeline = &Pipeline{LastRelease: last.Releases, LastOrder: last.Orders}
	}
	if last.Revisions > 0 && len(s.Commands) > 0 { // They crossed the purge. A deleted spec refuses them, where a later one would carry them out.
		s.Head.InForce = &Revision{Number: last.Revisions, Condition: status.Condition{Phase: status.Deleted, Message: "the file is deleted"}}
	}
	return nil
}
