package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/platform"
)

// ErrLeaseLost means that another worker has taken over the spec.
var ErrLeaseLost = errors.New("the lease has passed to another worker")

// leaseMemory lets the store remove a lease that nobody takes any more, such as that of a name without state, to which
// no index leads. It outlasts any numbered wake-up in the queue, so an absent lease then means the same as a released one.
const leaseMemory = 15 * 24 * time.Hour

// Lease is one worker's turn at a spec. It is read with ReadLease, and held after Take.
type Lease struct {
	LeaseState
	// Left is the Checkpoint that the turn before this one left, if it ended in order.
	Left  Checkpoint
	store *Store
	spec  string
	data  []byte // as stored, which every write compares
}

type LeaseState struct {
	// Process is who holds the lease, and Token tells its turns apart.
	Process string    `json:"process,omitempty"`
	Token   string    `json:"token,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	Timer   Timer     `json:"timer,omitzero"`
	// Checkpoint is stored only while nobody holds the lease.
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`
}

// Checkpoint is left by a turn that has read the upload and written the status, so that a poll after it need do neither.
type Checkpoint struct {
	// Status is a digest of the status file.
	Status string `json:"status"`
}

// Parting is what a turn leaves for the next.
type Parting struct {
	Timer      Timer
	Checkpoint Checkpoint
	// Rest is nil unless the spec is at rest.
	Rest *Rest
}

// Lease is what the spec's lease holds once it has been released with this parting.
func (p Parting) Lease() string { return string(encodeItem(p.released())) }

func (p Parting) released() LeaseState { return LeaseState{Timer: p.Timer, Checkpoint: p.Checkpoint} }

// Timer is the one wake-up that a spec has asked for.
type Timer struct {
	Number int       `json:"number"`
	At     time.Time `json:"at,omitzero"`
	// Working is set while the spec is on its way somewhere, rather than waiting for a person.
	Working bool `json:"working,omitempty"`
}

func (s *Store) ReadLease(ctx context.Context, spec string) (*Lease, error) {
	current, data, err := read[LeaseState](ctx, s, specKey(spec, "lease"))
	return &Lease{LeaseState: current, store: s, spec: spec, data: data}, err
}

// ExpectLease stands in for ReadLease, given what Parting.Lease gave. Nothing may rest on it until Take has
// found it true. It is nil for a text that is not that of a released lease.
func (s *Store) ExpectLease(spec, text string) *Lease {
	if text == "" { // As in every wake-up but a poll's.
		return nil
	}
	expected, err := decodeItem[LeaseState]([]byte(text))
	if err != nil || expected.Token != "" {
		return nil
	}
	return &Lease{LeaseState: expected, store: s, spec: spec, data: []byte(text)}
}

func (l *Lease) Held(now time.Time) bool { return now.Before(l.Expires) }

// Take fails with platform.ErrConflict if the lease has changed since it was read.
func (l *Lease) Take(ctx context.Context, process string, until time.Time) error {
	next := LeaseState{Process: process, Token: uuid.NewString(), Expires: until, Timer: l.Timer}
	l.Left = l.Checkpoint
	return l.become(ctx, next, l.clearFlags()...)
}

// AskAgain makes the holder go round once more. It fails with platform.ErrConflict if the holder has gone.
func (l *Lease) AskAgain(ctx context.Context) error {
	return l.store.items.Write(ctx, l.check(), platform.Op{Key: l.againKey(), Data: encodeItem(true)})
}

// Release ends the turn, unless a wake-up came during it, or a command came for a spec that would be left at rest.
// Then the lease is still held, and released is false.
func (l *Lease) Release(ctx context.Context, p Parting) (released bool, err error) {
	undisturbed := platform.Op{Action: platform.Check, Key: l.againKey(), If: platform.Absent()}
	err = l.become(ctx, p.released(), append(restOps(l.spec, p.Rest), undisturbed)...)
	if !errors.Is(err, platform.ErrConflict) {
		return err == nil, err
	}
	l.Timer = p.Timer
	return false, l.write(ctx, l.clearFlags()...)
}

// clearFlags comes before the state is loaded, so that whatever sets them later is noticed at the release.
func (l *Lease) clearFlags() []platform.Op {
	return []platform.Op{{Action: platform.Delete, Key: l.againKey()}, {Action: platform.Delete, Key: restKey(l.spec)}}
}

// Abandon ends the turn whatever came during it. The caller makes sure of another wake-up.
func (l *Lease) Abandon(ctx context.Context) error {
	return l.become(ctx, LeaseState{Timer: Timer{Number: l.Timer.Number, Working: true}})
}

func (l *Lease) become(ctx context.Context, next LeaseState, with ...platform.Op) error {
	op := l.check()
	op.Action, op.Data, op.Expires = platform.Put, encodeItem(next), time.Now().Add(leaseMemory)
	if err := l.store.items.Write(ctx, append(with, op)...); err != nil {
		return fmt.Errorf("writing the lease: %w", err)
	}
	l.LeaseState, l.data = next, op.Data
	return nil
}

// write applies ops only while the lease is held. It tells losing the lease from a conflict in ops.
func (l *Lease) write(ctx context.Context, ops ...platform.Op) error {
	err := l.store.items.Write(ctx, append(ops, l.check())...)
	if !errors.Is(err, platform.ErrConflict) {
		return err
	}
	current, readErr := l.store.ReadLease(ctx, l.spec)
	if readErr != nil {
		return readErr
	}
	if !bytes.Equal(current.data, l.data) {
		return ErrLeaseLost
	}
	return err
}

func (l *Lease) check() platform.Op {
	return platform.Op{Action: platform.Check, Key: specKey(l.spec, "lease"), If: platform.Unchanged(l.data)}
}

func (l *Lease) againKey() platform.Key { return specKey(l.spec, "again") }
