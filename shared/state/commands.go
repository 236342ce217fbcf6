package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// commandMemory outlasts the 14 days that SQS can keep a message.
const commandMemory = 15 * 24 * time.Hour

// Request is a command, or a message for the spec's triggers, which then has only the command's ID.
type Request struct {
	command.Command
	Message *Message `json:"cue,omitempty"`
	// Refusal is set if the command was refused on its way in. The worker only reports that, in the spec's history.
	Refusal string `json:"refusal,omitempty"`
	// Origin names the spec's own schedule or trigger that made the command.
	Origin    string `json:"origin,omitempty"`
	Scheduled bool   `json:"scheduled,omitempty"`
	// IfUnmoved names the sizes of a `scale` that are left out if something else, such as an autoscaler, has moved them.
	IfUnmoved []string `json:"ifUnmoved,omitempty"`
}

// Message is an alarm's change of state, or any JSON message on a topic.
type Message struct {
	ID      string          `json:"-"`
	Topic   string          `json:"topic,omitempty"`
	Alarm   string          `json:"alarm,omitempty"`
	State   string          `json:"state,omitempty"`
	Message json.RawMessage `json:"message"`
}

// PendingCommand has been recorded for a spec, and has not been carried out.
type PendingCommand struct {
	Request
	key platform.Key
}

// receipt remembers a command's id, and holds its outcome once there is one.
type receipt struct {
	Outcome *status.Event `json:"outcome,omitempty"`
}

func receiptOp(id, spec string, r receipt, now time.Time) platform.Op {
	return platform.Op{Key: receiptKey(id, spec), Data: encodeItem(r), Expires: now.Add(commandMemory)}
}

// receiptKey starts with the spec, so that IAM can limit a reader to one scope.
func receiptKey(id, spec string) platform.Key {
	return platform.Key{Partition: "receipt#" + spec, Sort: id}
}

// digestKey holds what a sender's command asked for, in a partition of its own: readers may get
// receipts, and could test a guess at a secret value against a digest in one.
func digestKey(id, spec string) platform.Key {
	return platform.Key{Partition: "digest#" + spec, Sort: id}
}

// ErrIDUsed refuses a command whose id another has had.
var ErrIDUsed = errors.New("has been used for another command")

// RecordCommand queues a request for one spec in the order of at, unless its id has been seen there.
// If that was with another command, it gives ErrIDUsed. An id that was stored without a digest matches any.
func (s *Store) RecordCommand(ctx context.Context, spec string, r Request, at time.Time) (fresh bool, err error) {
	if r.Message != nil || r.Refusal != "" { // Their ids are made from their content.
		return recordCommand(ctx, s.items.Write, spec, r, at, endRestOp(spec))
	}
	key, digest := digestKey(r.ID, spec), encodeItem(Digest(encodeItem(r.Effect())))
	remember := platform.Op{Key: key, Data: digest, Expires: time.Now().Add(commandMemory)}
	fresh, err = recordCommand(ctx, s.items.Write, spec, r, at, remember, endRestOp(spec))
	if fresh || err != nil {
		return fresh, err
	}
	// The entry functions may query the table, but not get from it.
	first, err := s.items.List(ctx, platform.Range{Partition: key.Partition, Prefix: key.Sort, Limit: 1})
	if err != nil {
		return false, fmt.Errorf("reading what the id %q was used for: %w", r.ID, err)
	}
	if len(first) > 0 && first[0].Key == key && !bytes.Equal(first[0].Data, digest) {
		return false, fmt.Errorf("the id %q %w", r.ID, ErrIDUsed)
	}
	return false, nil
}

// HasSeenCommand reports whether an id has been recorded for the spec, with or without an outcome yet.
func (s *Store) HasSeenCommand(ctx context.Context, id, spec string) (bool, error) {
	_, data, err := read[receipt](ctx, s, receiptKey(id, spec))
	return data != nil, err
}

func recordCommand(ctx context.Context, write func(context.Context, ...platform.Op) error, spec string, r Request, at time.Time, also ...platform.Op) (fresh bool, err error) {
	seen := receiptOp(r.ID, spec, receipt{}, time.Now())
	seen.If = platform.Absent()
	err = write(ctx, append([]platform.Op{seen, {Key: commandKey(spec, r.ID, at), Data: encodeItem(r)}}, also...)...)
	if errors.Is(err, platform.ErrConflict) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("recording command %q: %w", r.ID, err)
	}
	return true, nil
}

func commandKey(spec, id string, at time.Time) platform.Key {
	return specKey(spec, fmt.Sprintf("command#%020d#%s", at.UnixNano(), id))
}

// AddCommand is RecordCommand for the worker that holds the spec's lease.
func (s *Spec) AddCommand(ctx context.Context, r Request, at time.Time) error {
	fresh, err := recordCommand(ctx, s.lease.write, s.Name, r, at)
	if fresh {
		s.Commands = append(slices.Clone(s.Commands), PendingCommand{Request: r, key: commandKey(s.Name, r.ID, at)})
		slices.SortFunc(s.Commands, func(a, b PendingCommand) int { return strings.Compare(a.key.Sort, b.key.Sort) })
	}
	return err
}

// RecordedAt is the command's place in the order.
func (c PendingCommand) RecordedAt() time.Time {
	var nanos int64
	_, _ = fmt.Sscanf(c.key.Sort, "command#%20d", &nanos) // commandKey wrote it.
	return time.Unix(0, nanos)
}

// FinishCommand is Save, with the command's removal in the same transaction as its effect on the head.
// A Message has no outcome of its own.
func (s *Spec) FinishCommand(ctx context.Context, c PendingCommand, outcome *status.Event) error {
	s.Commands = slices.DeleteFunc(slices.Clone(s.Commands), func(other PendingCommand) bool { return other.key == c.key })
	return s.save(ctx, true,
		platform.Op{Action: platform.Delete, Key: c.key},
		receiptOp(c.ID, s.Name, receipt{Outcome: outcome}, time.Now()))
}

// CommandOutcome is nil until the command has been carried out or refused.
func (s *Store) CommandOutcome(ctx context.Context, id, spec string) (*status.Event, error) {
	r, _, err := read[receipt](ctx, s, receiptKey(id, spec))
	return r.Outcome, err
}
