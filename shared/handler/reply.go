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

// replyBuilder records the commands and messages of one event, and notes in a reply what became of each.
// A refusal goes into the reply. Its methods fail only when Lambda should deliver the event again.
type replyBuilder struct {
	recorder *intake.Recorder
	reply    Reply
	// actor is what the attribute of that name says about the present message.
	actor string
}

func newReplyBuilder(recorder *intake.Recorder) *replyBuilder {
	return &replyBuilder{recorder: recorder, reply: Reply{Accepted: []string{}, Duplicate: []string{}, Refused: []Refusal{}}}
}

// submit records a command. One without an id takes the delivery's, so that a repeated delivery is a duplicate.
func (b *replyBuilder) submit(ctx context.Context, message []byte, deliveryID string, authority command.Authority) error {
	c, why := command.Parse(message)
	c.ID, c.Actor = cmp.Or(c.ID, deliveryID), cmp.Or(c.Actor, b.actor)
	if why = cmp.Or(why, checkPlaceholders(c.ID), checkStoredSize(c)); why != nil {
		return b.refuse(ctx, c, why)
	}
	receipts, err := b.recorder.Submit(ctx, c, authority)
	b.note(receipts)
	if refused, ok := errors.AsType[*intake.RefusedError](err); ok {
		b.noteRefusal(c.ID, refused)
		return nil
	}
	return err
}

// checkPlaceholders catches an id that would be the same on every run, so that only the first would count.
func checkPlaceholders(id string) error {
	if strings.Contains(id, "<aws.scheduler.") {
		return errors.New(`"id" holds a placeholder that EventBridge Scheduler did not fill in: check its spelling, and write "<" and not \u003c`)
	}
	return nil
}

// checkStoredSize applies the size limit to the stored form, where JSON escapes can make text six times as long.
func checkStoredSize[T any](value T) error {
	stored, err := json.Marshal(value)
	if err == nil && len(stored) > command.MaxBytes {
		return fmt.Errorf("the message takes %d bytes as escaped JSON, and the limit is %d", len(stored), command.MaxBytes)
	}
	return err
}

func (b *replyBuilder) refuse(ctx context.Context, c command.Command, why error) error {
	if err := b.recorder.Refuse(ctx, c, why); err != nil {
		return err
	}
	b.noteRefusal(c.ID, why)
	return nil
}

func (b *replyBuilder) noteRefusal(id string, why error) {
	b.reply.Refused = append(b.reply.Refused, Refusal{Key: id, Reason: why.Error()})
}

func (b *replyBuilder) note(receipts []intake.Receipt) {
	for _, r := range receipts {
		if r.Duplicate {
			b.reply.Duplicate = append(b.reply.Duplicate, r.Spec)
		} else {
			b.reply.Accepted = append(b.reply.Accepted, r.Spec)
		}
	}
}
