package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// commandMemory outlasts the 14 days that SQS can keep a message.
const commandMemory = 15 * 24 * time.Hour

// PendingCommand has been recorded for a spec, and has not been carried out.
type PendingCommand struct {
	command.Command
	key platform.Key
}

func (p *PendingCommand) load(data []byte) (err error) {
	p.Command, err = unseal[command.Command](data)
	return err
}

// receipt remembers a command's id, and holds its outcome once there is one.
type receipt struct {
	Outcome *status.Event `json:"outcome,omitempty"`
}

func receiptOp(id, spec string, r receipt, now time.Time) platform.Op {
	return platform.Op{Key: receiptKey(id, spec), Data: seal(r), Expires: now.Add(commandMemory)}
}

func receiptKey(id, spec string) platform.Key {
	return platform.Key{Partition: "command#" + id, Sort: spec}
}

// RecordCommand queues a command for one spec, unless its id has been seen there.
func (s *Store) RecordCommand(ctx context.Context, spec string, c command.Command, now time.Time) (fresh bool, err error) {
	seen := receiptOp(c.ID, spec, receipt{}, now)
	seen.If = platform.Absent()
	queued := platform.Op{Key: specKey(spec, fmt.Sprintf("command#%020d#%s", now.UnixNano(), c.ID)), Data: seal(c)}
	err = s.items.Write(ctx, seen, queued)
	if errors.Is(err, platform.ErrConflict) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("recording command %q: %w", c.ID, err)
	}
	return true, nil
}

// FinishCommand is Save, with the command's removal in the same transaction as its effect on the head.
func (s *Spec) FinishCommand(ctx context.Context, lease *Lease, c PendingCommand, outcome status.Event) error {
	s.Commands = slices.DeleteFunc(slices.Clone(s.Commands), func(other PendingCommand) bool { return other.key == c.key })
	return s.save(ctx, lease, true,
		platform.Op{Action: platform.Delete, Key: c.key},
		receiptOp(c.ID, s.Name, receipt{Outcome: &outcome}, outcome.Time))
}

// CommandOutcome is nil until the command has been carried out or refused.
func (s *Store) CommandOutcome(ctx context.Context, id, spec string) (*status.Event, error) {
	r, _, err := read[receipt](ctx, s, receiptKey(id, spec))
	return r.Outcome, err
}
