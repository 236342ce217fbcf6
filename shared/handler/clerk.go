package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
)

// clerk takes one event's messages to the desk, and notes in a reply what became of them.
// Its methods fail only when the event should come again.
type clerk struct {
	desk  *intake.Desk
	reply Reply
}

func newClerk(desk *intake.Desk) *clerk {
	return &clerk{desk: desk, reply: Reply{Accepted: []string{}, Duplicate: []string{}, Refused: []Refusal{}}}
}

// submit gives a command without an id that of its delivery, which stays the same when it comes again.
func (k *clerk) submit(ctx context.Context, message []byte, deliveryID string, authority command.Authority) error {
	c, why := command.Parse(message)
	c.ID = cmp.Or(c.ID, deliveryID)
	if why = cmp.Or(why, checkPlaceholders(c.ID), checkStoredSize(c)); why != nil {
		return k.refuse(ctx, c, why)
	}
	receipts, err := k.desk.Submit(ctx, c, authority)
	if refused, ok := errors.AsType[*intake.RefusedError](err); ok {
		k.noteRefusal(c.ID, refused)
		return nil
	}
	k.note(receipts)
	return err
}

// checkPlaceholders catches an id that would be the same on every run, so that only the first would count.
func checkPlaceholders(id string) error {
	if strings.Contains(id, "<aws.scheduler.") {
		return errors.New(`"id" holds a placeholder that EventBridge Scheduler did not fill in: check its spelling, and write "<" and not \u003c`)
	}
	return nil
}

// checkStoredSize measures what is kept, in which escapes can make text six times as long.
func checkStoredSize[T any](value T) error {
	stored, err := json.Marshal(value)
	if err == nil && len(stored) > command.MaxBytes {
		return fmt.Errorf("the message takes %d bytes as escaped JSON, and the limit is %d", len(stored), command.MaxBytes)
	}
	return err
}

func (k *clerk) refuse(ctx context.Context, c command.Command, why error) error {
	if err := k.desk.Refuse(ctx, c, why); err != nil {
		return err
	}
	k.noteRefusal(c.ID, why)
	return nil
}

func (k *clerk) noteRefusal(id string, why error) {
	k.reply.Refused = append(k.reply.Refused, Refusal{Key: id, Reason: why.Error()})
}

func (k *clerk) note(receipts []intake.Receipt) {
	for _, r := range receipts {
		if r.Duplicate {
			k.reply.Duplicate = append(k.reply.Duplicate, r.Spec)
		} else {
			k.reply.Accepted = append(k.reply.Accepted, r.Spec)
		}
	}
}
