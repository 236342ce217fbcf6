package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
)

// Rest is the note that a turn leaves when its spec has nothing to do. While all that it lists holds, another
// turn would find nothing to do either, so a sweep takes none. It is only a hint: a spec without one is reconciled.
// Taking the lease removes it, and recording a command blanks it, each in the same transaction.
type Rest struct {
	// Setting is a digest of the release of specdrop and of the scopes, under which the spec was read.
	Setting string `json:"setting,omitempty"`
	// Until is when the clock gives the spec something to do. It is zero for never.
	Until time.Time `json:"until,omitzero"`
	// Files has the version of each key that was read in the bucket, and an empty one for a key that was not there.
	Files map[string]string `json:"files,omitempty"`
	// Outputs has a digest of the outputs of each spec that this one refers to.
	Outputs map[string]string `json:"outputs,omitempty"`
	Objects []Expected        `json:"objects,omitempty"`
}

// Expected is as much of a settled Record as a sweep needs to tell whether its object has changed.
type Expected struct {
	Serial int    `json:"serial"`
	Key    string `json:"key"`
	Address
	ID        string    `json:"id"`
	Stamp     string    `json:"stamp,omitempty"`
	WrittenAt time.Time `json:"writtenAt,omitzero"`
	// Applied has a keyed hash for each text in the Hashed properties.
	Applied resource.Values `json:"applied,omitempty"`
	Hashed  []string        `json:"hashed,omitempty"`
	// Compared is set if the spec cares about the object's drift, and Ignored are the paths at which it does not.
	Compared bool     `json:"compared,omitempty"`
	Ignored  []string `json:"ignored,omitempty"`
	// Health is nil unless the object is a fleet.
	Health *Health `json:"health,omitempty"`
}

// Record stands in for the stored one, in reads.
func (e Expected) Record() *Record {
	r := &Record{Serial: e.Serial, Key: e.Key, Address: e.Address, ID: e.ID, Stamp: e.Stamp, WrittenAt: e.WrittenAt}
	if r.Applied, r.Hashed = e.Applied, e.Hashed; e.Health != nil {
		r.Health = *e.Health
	}
	return r
}

const (
	restIndex = "rest"
	// maxRestBytes bounds what a sweep's batch holds in memory. A larger spec has so many objects that its turn costs little beside their reads.
	maxRestBytes = 64 << 10
)

func restKey(spec string) platform.Key { return platform.Key{Partition: restIndex, Sort: spec} }

// restOps stores a note, unless a command has been recorded since the lease was taken.
func restOps(spec string, rest *Rest) []platform.Op {
	if rest == nil {
		return nil
	}
	data := encodeItem(rest)
	if len(data) > maxRestBytes {
		return nil
	}
	return []platform.Op{{Key: restKey(spec), Data: data, If: platform.Absent()}}
}

// endRestOp blanks a spec's note. It is a put, since the entry functions may not delete.
func endRestOp(spec string) platform.Op {
	return platform.Op{Key: restKey(spec), Data: encodeItem(Rest{})}
}

// Rests gives the notes that the specs have. The names should be neighbours in sorted order, since it reads all that lie between them.
func (s *Store) Rests(ctx context.Context, names []string) (map[string]Rest, error) {
	rests := map[string]Rest{}
	if len(names) == 0 {
		return rests, nil
	}
	first, last := slices.Min(names), slices.Max(names)
	for after := text.Cut(first, len(first)-1); after < last; {
		items, err := s.items.List(ctx, platform.Range{Partition: restIndex, After: after, Limit: len(names)})
		if err != nil {
			return nil, fmt.Errorf("reading which specs are at rest: %w", err)
		}
		for _, item := range items {
			after = item.Key.Sort
			if rest, err := decodeItem[Rest](item.Data); err == nil && rest.Setting != "" && slices.Contains(names, after) {
				rests[after] = rest
			}
		}
		if len(items) < len(names) {
			break
		}
	}
	return rests, nil
}
