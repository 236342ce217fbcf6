package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/scope"
)

// Trigger records what arrives through SNS. A message names no sender, so its topic is its authority.
type Trigger struct {
	Recorder *intake.Recorder
	Topics   Topics
	Scopes   scope.Source
	Log      *slog.Logger
}

// Topics are the ARNs of the stack's own topics.
type Topics struct {
	Command, Approval, Results string
	// Listened are the events topic and the operator's extra ones, which can never command.
	Listened []string
}

// snsEvent is not aws-lambda-go's, which fails as a whole on one bad record.
type snsEvent struct{ Records []json.RawMessage }

type snsRecord struct {
	EventSource string
	SNS         struct {
		MessageID, TopicARN, Message string
		MessageAttributes            struct{ Actor struct{ Value string } }
	}
}

var errNotSNS = errors.New("the event is not an SNS notification")

// Handle fails, so that Lambda tries again and then keeps the event, if it is not from SNS or could not be recorded.
// A refusal's key is the command's id, or else the message's.
func (t Trigger) Handle(ctx context.Context, payload json.RawMessage) (Reply, error) {
	var event snsEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return Reply{}, fmt.Errorf("reading an SNS event: %w", err)
	}
	if len(event.Records) == 0 {
		return Reply{}, errNotSNS
	}
	b := newReplyBuilder(t.Recorder)
	var err error
	for _, raw := range event.Records {
		var r snsRecord
		if json.Unmarshal(raw, &r) != nil || r.EventSource != "aws:sns" {
			err = errors.Join(err, errNotSNS)
			continue
		}
		b.actor = text.Cut(r.SNS.MessageAttributes.Actor.Value, command.MaxActorBytes)
		err = errors.Join(err, t.route(ctx, b, r.SNS.TopicARN, cmp.Or(r.SNS.MessageID, uuid.NewString()), []byte(r.SNS.Message)))
	}
	b.reply.log(ctx, t.Log, "trigger")
	return b.reply, err
}

// Receive is Handle for one message on a listened topic, given by its name. It needs only Recorder.
func (t Trigger) Receive(ctx context.Context, topic string, message []byte) (Reply, error) {
	b := newReplyBuilder(t.Recorder)
	err := b.receive(ctx, topic, uuid.NewString(), message)
	return b.reply, err
}

func (t Trigger) route(ctx context.Context, b *replyBuilder, topic, id string, message []byte) error {
	switch {
	case topic == "":
		return b.refuse(ctx, command.Command{ID: id}, errors.New("the message names no topic"))
	case topic == t.Topics.Results: // Publishing this refusal would deliver it here again, for ever.
		b.noteRefusal(id, errors.New("specdrop does not listen to its own results"))
		return nil
	case slices.Contains(t.Topics.Listened, topic):
		return b.receive(ctx, topicName(topic), id, message)
	case topic == t.Topics.Command:
		return b.submit(ctx, message, id, command.Operator)
	case topic == t.Topics.Approval:
		return b.submit(ctx, message, id, command.Approver)
	}
	return t.routeToScopes(ctx, b, topic, id, message)
}

func topicName(arn string) string { return arn[strings.LastIndex(arn, ":")+1:] }

// routeToScopes finds the scopes that a topic belongs to. Before it refuses, it reads them again, as one may be new.
func (t Trigger) routeToScopes(ctx context.Context, b *replyBuilder, topic, id string, message []byte) error {
	defer func() { b.recorder = t.Recorder }()
	for _, maxAge := range []time.Duration{scope.Recent, scope.Fresh} {
		all, err := t.Scopes.Load(ctx, maxAge)
		if err != nil {
			return err
		}
		var prefixes []string
		for _, s := range all {
			authority, commands := map[string]command.Authority{s.ApprovalTopic: command.Approver, s.CommandTopic: command.Operator}[topic]
			if commands {
				b.recorder = t.Recorder.Within(s.Prefix)
				return b.submit(ctx, message, id, authority)
			}
			if slices.Contains(s.Topics, topic) {
				prefixes = append(prefixes, s.Prefix)
			}
		}
		if len(prefixes) > 0 {
			b.recorder = t.Recorder.Within(prefixes[0], prefixes[1:]...)
			return b.receive(ctx, topicName(topic), id, message)
		}
	}
	return b.refuse(ctx, command.Command{ID: id}, fmt.Errorf("specdrop does not listen to the topic %.300q: list it among the extra topics of the stack or of a scope", topic))
}

// receive takes a message from a topic that cannot command. Its refusals name no spec, since such a sender
// may not write to a spec's history.
func (b *replyBuilder) receive(ctx context.Context, topic, id string, message []byte) error {
	message = bytes.TrimPrefix(message, []byte("\ufeff"))
	if isTestMessage(message) {
		return nil
	}
	if !json.Valid(message) {
		return b.refuse(ctx, command.Command{ID: id}, fmt.Errorf("a message on the topic %s is not JSON", topic))
	}
	body := objectOf(message)
	if ids := body.notifiedObjects(); len(ids) > 0 {
		specs, err := b.recorder.Notify(ctx, ids...)
		b.reply.Accepted = append(b.reply.Accepted, specs...)
		return err
	}
	received := body.message(id)
	received.Topic, received.Message = topic, message
	if why := checkStoredSize(received); why != nil {
		return b.refuse(ctx, command.Command{ID: id}, why)
	}
	receipts, err := b.recorder.Deliver(ctx, received)
	b.note(receipts)
	if err != nil || len(receipts) > 0 {
		return err
	}
	if c, unreadable := command.Parse(message); unreadable == nil {
		return b.refuse(ctx, command.Command{ID: cmp.Or(c.ID, id), Action: c.Action}, fmt.Errorf("the topic %s takes no commands: use the command topic", topic))
	}
	return nil
}
