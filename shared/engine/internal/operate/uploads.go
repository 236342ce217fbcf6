package operate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Uploads turns what the bucket holds, with the values of `set` commands, into revisions.
type Uploads struct {
	Head      *state.Head
	Source    source.Reader
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Revisions *lifecycle.Revisions
	Requeue   *timing.Requeue
	Links     Links
}

// Read makes the bucket's current content the newest revision, or says why it cannot be.
func (u Uploads) Read(ctx context.Context) error { return u.read(ctx, command.Command{}) }

// unreadablePatience is how long the bucket may fail before the status says so. A single fault is not worth telling.
const unreadablePatience = 10 * time.Second

// read takes the command that asks, if one does.
func (u Uploads) read(ctx context.Context, cause command.Command) error {
	if newest := u.Head.Newest(); layout.Hidden(u.Source.Name) && (newest == nil || newest.Phase == status.Deleted) {
		if u.Head.Seen() { // An earlier release took it for an invalid spec.
			u.Revisions.Propose(lifecycle.Content{})
		}
		return nil
	}
	upload, move, err := u.readWithMove(ctx, u.Head.Values)
	if err != nil || u.mustWait(upload) {
		if upload.Unreadable != nil && !u.Head.Seen() { // There may be no such spec.
			return upload.Unreadable
		}
		return err
	}
	if move != nil {
		u.holdForMove(upload.Source, *move)
		return nil
	}
	if upload.Spec != nil && u.Head.Rebase == nil {
		u.Links.Note(upload)
		return u.propose(ctx, upload, u.Head.Values, cause, func() error {
			_, err := u.Links.readAsLibrary(ctx, upload) // It is none, but may have taken the place of one.
			return err
		})
	}
	if isLibrary, err := u.Links.readAsLibrary(ctx, upload); err != nil || isLibrary {
		if isLibrary && u.Head.Unusable != nil { // It was taken for an invalid spec.
			u.Links.Note(source.Upload{})
			u.Revisions.Propose(lifecycle.Content{})
		}
		return err
	}
	u.Links.Note(upload)
	if u.Head.Rebase != nil {
		if waits, err := u.rebase(ctx, upload); err != nil || waits {
			return err
		}
	}
	switch {
	case upload.Unusable != nil:
		u.Revisions.NoteUnusable(upload.Source, upload.Unusable)
		if upload.Unusable.Phase == status.Invalid {
			u.Revisions.PassOverPush(upload.Push)
		}
		if upload.Unusable.Reason == status.ForLookUp { // No event will say when it can be answered.
			u.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
		}
	case upload.Spec != nil:
		return u.propose(ctx, upload, u.Head.Values, cause)
	case u.Head.Seen():
		u.Revisions.Propose(lifecycle.Content{Cause: cause.ID, By: cause.Attribution})
	}
	return nil
}

// mustWait reports whether nothing can be said of the upload yet, and then asks to read it again. The revision in force goes on meanwhile.
func (u Uploads) mustWait(upload source.Upload) bool {
	since := u.Revisions.NoteUnreadable(upload.Unreadable != nil)
	switch {
	case !upload.SettlesAt.IsZero():
		u.Requeue.WorkAt(upload.SettlesAt)
	case upload.Unreadable == nil:
		return false
	case u.Head.Seen() && time.Since(since) < unreadablePatience:
		u.Requeue.WorkAt(timing.NextPoll(since))
	case u.Head.Seen() || upload.Source != status.Source{}:
		u.Revisions.NoteUnusable(upload.Source, upload.Waiting())
		u.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	}
	return true
}

// rebase finds out whether the upload differs from the newest revision only by the values that a rollback has restored.
func (u Uploads) rebase(ctx context.Context, upload source.Upload) (waits bool, err error) {
	before, err := u.Source.Read(ctx, u.Head.Rebase.Values)
	if err != nil || u.mustWait(before) {
		return true, err
	}
	var addresses [2]string
	for i, read := range []*spec.Spec{before.Spec, upload.Spec} {
		if read == nil {
			continue
		}
		if addresses[i], _, err = u.Snapshots.Address(read); err != nil {
			return false, err
		}
	}
	if before.Source != upload.Source { // The file has changed between the two reads.
		addresses[0] = ""
	}
	u.Revisions.EndRebase(addresses[0], addresses[1])
	return false, nil
}

// propose also runs beside, which changes nothing in the state, while the snapshot is being stored.
func (u Uploads) propose(ctx context.Context, upload source.Upload, values state.SetValues, cause command.Command, beside ...func() error) error {
	address, err := u.addSnapshot(ctx, upload.Spec, beside)
	if err != nil {
		return err
	}
	u.Revisions.KeepInputs(values, upload.LookUps)
	u.Revisions.NoteOverridden(upload.Spec.Overridden)
	u.Revisions.Propose(lifecycle.Content{
		Source: upload.Source, Snapshot: address, Cause: cause.ID, By: cause.Attribution, Push: upload.Push, PushedBy: upload.PushedBy,
		ValueFiles: upload.Spec.ValueFiles, Fallbacks: source.Fallbacks(u.Head.ValueFiles, upload.Spec, values),
	})
	return outline(ctx, u.Links.Stored, upload.Spec, address)
}

// lookUpPatience is how long a `set` waits for a look-up that gets no answer, before it is refused.
const lookUpPatience = 5 * time.Minute

// Set keeps values only if the spec is valid with them, so that a bad message cannot block the next upload.
func (u Uploads) Set(ctx context.Context, c state.PendingCommand) (*state.Revision, error) {
	values, added := state.SetValues{}, []string{}
	maps.Copy(values, u.Head.Values)
	for key, value := range c.Values {
		if string(value) == "null" {
			delete(values, key)
		} else {
			values[key], added = value, append(added, key)
		}
	}
	upload, move, err := u.readWithMove(ctx, values)
	switch {
	case err != nil:
		return nil, err
	case u.mustWait(upload):
		return nil, errNotNow
	case move != nil:
		return nil, refusal("the spec is being moved from %q to %q", move.From, move.To)
	case upload.Unusable != nil && len(added) == 0 && u.Head.Unusable != nil:
		u.Revisions.KeepInputs(values, u.Head.LookUps) // Removing a value may be one step towards a valid spec.
		return nil, nil
	case upload.Unusable != nil && upload.Unusable.Reason == status.ForLookUp && time.Since(c.RecordedAt()) < lookUpPatience:
		u.Requeue.WorkAt(timing.NextPoll(c.RecordedAt()))
		return nil, errNotNow
	case upload.Unusable != nil:
		return nil, refusal("the spec would not be valid: %s", upload.Unusable.Message)
	case upload.Spec == nil:
		return nil, refusal("the spec's file is deleted")
	}
	for _, key := range list.Distinct(added) {
		if !slices.Contains(upload.Spec.ConfigKeys, key) {
			return nil, refusal("the spec has no config key %.100q%s", key, resource.Suggest(key, upload.Spec.ConfigKeys))
		}
	}
	u.Revisions.DropBaseline()
	u.Links.Note(upload)
	err = u.propose(ctx, upload, values, c.Command)
	return u.Head.Newest(), err
}

// Sync reads the upload again, with fresh look-ups.
func (u Uploads) Sync(ctx context.Context, c command.Command) error {
	u.Revisions.KeepInputs(u.Head.Values, nil)
	return u.read(ctx, c)
}

// AskToRebase has the upload read again at once if a rollback has just restored values.
func (u Uploads) AskToRebase(context.Context) error {
	if u.Head.Rebase != nil && u.Head.UnreadableSince.IsZero() {
		u.Requeue.WorkAt(time.Now().Add(time.Second))
	}
	return nil
}
