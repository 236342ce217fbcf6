// Package intake records what the entry functions and the CLI hear, and wakes the
// worker. It touches no fleet and no secret, and reads no spec.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Recorder stores commands and messages for the specs that they concern.
type Recorder struct {
	services platform.Platform
	store    *state.Store
	// prefixes, if there are any, limit the recorder to the specs whose names start with one of them.
	prefixes []string
}

func New(services platform.Platform) *Recorder {
	return &Recorder{services: services, store: state.New(services.Store, services.Blobs)}
}

// Within gives a recorder that reaches only the specs under one of the prefixes.
func (r *Recorder) Within(prefix string, more ...string) *Recorder {
	return &Recorder{services: r.services, store: r.store, prefixes: append(more, prefix)}
}

func (r *Recorder) excludes(name string) bool {
	return r.prefixes != nil && !slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// specsFor lists the known specs that the command might match, by the part of its glob before the first wildcard.
// If none matches, it lists a page of all specs instead, so that the error can suggest a name.
func (r *Recorder) specsFor(ctx context.Context, c command.Command) ([]string, error) {
	const longestStart = 500
	known, err := r.store.SpecsUnder(ctx, text.Cut(command.FixedStart(c.Spec), longestStart), 0)
	known = slices.DeleteFunc(known, r.excludes)
	if _, unmatched := c.Specs(known); err == nil && unmatched != nil {
		known, err = r.store.SpecsUnder(ctx, cmp.Or(r.prefixes...), pageSize)
		known = slices.DeleteFunc(known, r.excludes)
	}
	return known, err
}

// Receipt says that something has been recorded for a spec.
type Receipt struct {
	ID   string
	Spec string
	// Duplicate is set if the id had been seen. It does not take effect again.
	Duplicate bool
}

// RefusedError is a refusal that is already recorded for the results topic and the history. Sending the command again will not help.
type RefusedError struct{ Why error }

func (e *RefusedError) Error() string { return e.Why.Error() }
func (e *RefusedError) Unwrap() error { return e.Why }

// Submit records a command for each spec that it names. After any error but a RefusedError, submit it again.
func (r *Recorder) Submit(ctx context.Context, c command.Command, authority command.Authority) ([]Receipt, error) {
	c.ID = cmp.Or(c.ID, uuid.NewString())
	known, err := r.specsFor(ctx, c)
	if err != nil {
		return nil, err
	}
	names, unmatched := c.Specs(known)
	if unmatched != nil && r.excludes(c.Spec) {
		unmatched = fmt.Errorf("%.200q is outside this topic's scope, which has only the specs under %s", c.Spec, strings.Join(r.prefixes, ", "))
	}
	why := cmp.Or(c.Check(), checkID(c.ID), unmatched)
	if c.Action.Needs() > authority {
		why = fmt.Errorf("%s has to be sent to the approval topic", c.Action)
	}
	if why == nil {
		return r.record(ctx, names, state.Request{Command: c})
	}
	if err := r.refuse(ctx, c, why, known); err != nil {
		return nil, err
	}
	return nil, &RefusedError{why}
}

// ownPrefix starts the ids that specdrop makes. Senders may not use it: by taking a schedule's id
// first, one could have the scheduled command dropped as a duplicate.
const ownPrefix = "specdrop:"

// OwnID derives a command id that no sender may use. The same parts always give the same id. The first says what it is for.
func OwnID(parts ...string) string {
	return ownPrefix + parts[0] + ":" + state.Digest(fmt.Appendf(nil, "%q", parts))[:32]
}

func checkID(id string) error {
	if strings.HasPrefix(id, ownPrefix) {
		return fmt.Errorf("ids that start with %q are specdrop's own", ownPrefix)
	}
	return nil
}

const longestRefusal = 1000

// Refuse reports a command that will not be carried out. c holds as much of it as could be read.
func (r *Recorder) Refuse(ctx context.Context, c command.Command, why error) error {
	known, err := r.specsFor(ctx, c)
	if err != nil {
		return err
	}
	return r.refuse(ctx, c, why, known)
}

// refuse takes the specs that the command was judged by, so that one which has come since is not told that no spec matches.
func (r *Recorder) refuse(ctx context.Context, c command.Command, why error, known []string) error {
	id, action := text.Cut(cmp.Or(c.ID, uuid.NewString()), command.MaxIDBytes), text.Cut(string(c.Action), 40)
	message := text.Cut(why.Error(), longestRefusal)
	if names, _ := c.Specs(known); len(names) > 0 {
		return r.recordRefusal(ctx, names, message, command.Command{ID: id, Action: command.Action(action)}, why)
	}
	if r.excludes(c.Spec) { // A sender must not put a result under the name of another scope's spec, by which subscribers filter.
		c.Spec = r.prefixes[0]
	}
	now := time.Now().UTC()
	event := status.Event{
		Format: status.Format, Spec: text.Cut(c.Spec, longestRefusal), Sequence: int(now.UnixMicro()), Time: now, Message: message,
		Command: &status.Command{ID: id, Action: action, Outcome: status.Refused},
	}
	return errors.Join(r.store.AppendUnmatchedRefusal(ctx, event), r.services.Notifier.Publish(ctx, event.Notice()))
}

// recordRefusal leaves a refusal for the worker to report. Of those with the same id and occasion, one is reported.
func (r *Recorder) recordRefusal(ctx context.Context, names []string, occasion string, c command.Command, why error) error {
	// The refusal gets an id of its own, so that the sender can use theirs again for the corrected command.
	refused := command.Command{ID: OwnID("refusal", c.ID, occasion), Action: c.Action, Reason: c.ID}
	_, err := r.record(ctx, names, state.Request{Command: refused, Refusal: text.Cut(why.Error(), longestRefusal)})
	return err
}

// Message is an alarm's change of state, or any JSON on a topic. Unlike a command, it acts only through a spec's triggers.
type Message = state.Message

// Deliver hands a message to the specs whose triggers listen for its alarm or its topic.
func (r *Recorder) Deliver(ctx context.Context, message Message) ([]Receipt, error) {
	subjects := []state.Subject{state.TopicSubject(message.Topic)}
	if message.Alarm != "" {
		subjects = append(subjects, state.AlarmSubject(message.Alarm))
	}
	names, err := r.listeners(ctx, subjects)
	if err != nil {
		return nil, err
	}
	// "cue" is part of stored ids, by which a repeated message is recognised.
	return r.record(ctx, names, state.Request{Command: command.Command{ID: OwnID("cue", message.ID)}, Message: &message})
}

// Notify wakes the specs that wait on a cloud object or a roll with one of the ids, and gives their names.
func (r *Recorder) Notify(ctx context.Context, ids ...string) ([]string, error) {
	var subjects []state.Subject
	for _, id := range ids {
		subjects = append(subjects, state.ObjectSubject(id))
	}
	names, err := r.listeners(ctx, subjects)
	for i := 0; i < len(names) && err == nil; i++ {
		err = wake.Send(ctx, r.services.Queue, wake.Up{Spec: names[i]}, 0)
	}
	return names, err
}

func (r *Recorder) listeners(ctx context.Context, subjects []state.Subject) ([]string, error) {
	var all []string
	for _, subject := range subjects {
		names, err := r.store.Listeners(ctx, subject)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(names, r.excludes)...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// record goes on past a spec for which another command has had the id, and then gives a RefusedError beside the other receipts.
func (r *Recorder) record(ctx context.Context, names []string, request state.Request) (receipts []Receipt, refused error) {
	for _, name := range names {
		fresh, err := r.store.RecordCommand(ctx, name, request, time.Now())
		if errors.Is(err, state.ErrIDUsed) {
			why := fmt.Errorf("%w in %q: give this one an id of its own", err, name)
			refused = cmp.Or[error](refused, &RefusedError{why})
			// Each such refusal is reported anew, since a sender who heard of none would take the first command's outcome for its own.
			if err := r.recordRefusal(ctx, []string{name}, uuid.NewString(), request.Command, why); err != nil {
				return receipts, err
			}
			continue
		}
		if err != nil {
			return receipts, err
		}
		// A duplicate wakes too: the first sender may have died before it could.
		if err := wake.Send(ctx, r.services.Queue, wake.Up{Spec: name}, 0); err != nil {
			return receipts, err
		}
		receipts = append(receipts, Receipt{ID: request.ID, Spec: name, Duplicate: !fresh})
	}
	return receipts, refused
}

// HasSeen reports whether a command with the receipt's id has been recorded for its spec.
func (r *Recorder) HasSeen(ctx context.Context, receipt Receipt) (bool, error) {
	return r.store.HasSeenCommand(ctx, receipt.ID, receipt.Spec)
}

// Outcome is nil until the worker has dealt with the command.
func (r *Recorder) Outcome(ctx context.Context, receipt Receipt) (*status.Event, error) {
	return r.store.CommandOutcome(ctx, receipt.ID, receipt.Spec)
}
