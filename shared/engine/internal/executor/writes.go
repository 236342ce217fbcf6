package executor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Expect notes what a decision to make or refill an object leaves for its record to do afterwards.
func (e *Executor) Expect(entry planner.Entry) {
	r, old := entry.Record, entry.Replaced
	r.Anew = r.Anew || entry.Refills // Its new instances lack their release.
	if entry.Action != planner.Create && entry.Action != planner.Evict {
		return
	}
	if entry.Inherited != nil {
		r.Inherited = entry.Inherited
	}
	if old != nil && old.Type == entry.Decl.Type {
		r.Sizing.Unscaled, r.Sizing.Sent = old.Sizing.Unscaled, old.Sizing.Sent
		if _, carries := entry.Kind.(resource.Carrier); carries && entry.Action == planner.Create && old.Place == entry.Place {
			r.CarryFrom = old.Serial
		}
	}
	if _, isFleet := entry.Kind.(resource.Fleet); isFleet {
		r.Anew = r.Anew || entry.Vanished || len(entry.Destroyed) > 0
		r.AwaitingHealth, r.Health = true, state.Health{Degraded: r.Health.Degraded, ShortSince: r.Health.ShortSince, Stale: true}
		expectHealth(r)
	}
	e.stored.Touch(r)
}

// Create makes the resource's object. It is unsafe to repeat, so it sets an intent.
func Create(d *planner.Desired) Call {
	r := d.Record
	d.BindToNew()
	properties := d.Properties.With(r.Inherited)
	r.Address, r.Contents = d.Address(), state.Contents{Applied: d.Properties, Inherited: r.Inherited}
	r.ID, r.Reference, r.Renaming = "", "", ""
	r.Roll, r.Copied, r.Sizing.Drain = nil, false, nil
	noteSizes(r, d.Decl.Sizes, properties)
	r.Intent, r.NeedsDiff, r.Note = &state.Intent{At: time.Now()}, true, "creating"
	return Call{
		record: r, writes: true,
		withdraw: func() { r.Intent = nil },
		send: func(ctx context.Context) (outcome, error) {
			result, err := d.Kind.Create(ctx, d.Place, properties)
			if result.ID != "" {
				noteCreated(r, d.Kind, result.ID, result.Outputs)
			}
			if err != nil {
				return outcome{}, err
			}
			r.NeedsDiff, r.Stamp = false, result.Stamp
			return noteOperation(r, resource.Creating, result), nil
		},
	}
}

func noteCreated(r *state.Record, kind resource.Kind, id string, outputs resource.Values) {
	r.ID, r.Outputs, r.WrittenAt = id, outputs, time.Now()
	r.Intent, r.Inherited = nil, nil
	if roller, ok := kind.(resource.Roller); ok && kind.Declaration().RollsOnCreate {
		r.Roll = &state.Roll{Policy: roller.RollPolicy(r.Applied)}
	}
}

// noteOperation notes that a write goes on in the cloud, if it does.
func noteOperation(r *state.Record, verb resource.Verb, result resource.Result) outcome {
	if result.Operation == "" {
		return outcome{}
	}
	r.Operation = &state.Operation{Verb: verb, Token: result.Operation, StartedAt: time.Now()}
	return outcome{again: timing.NextPoll(time.Now())}
}

// maxTried bounds a record whose updates keep failing.
const maxTried = 8

// Update sends a revision's changes. It needs no intent: after a crash, the diff shows whether it landed.
// The roll that it needs is owed from before the call.
func (e *Executor) Update(d *planner.Desired, u resource.Update, revision int) Call {
	r := d.Record
	earlierRoll, earlierRevision, earlierSizing := r.Roll, r.UpdatedBy, r.Sizing
	r.UpdatedBy, r.NeedsDiff, r.Note = revision, true, "updating"
	resizes := noteSentSizes(r, d.Decl.Sizes, withSentSizes(e.observer, r, u.Live.Properties), u.Changes)
	if resizes { // The spec's own sizes are the later word.
		r.Sizing.Owed, r.Sizing.Retrying = nil, false
	}
	earlierNeed, earlierWrite := r.NeedsHealth, r.WrittenAt
	if e.client.IsFleet(r) {
		expectHealth(r)
		r.Health.Stale = r.Health.Stale || resizes
	}
	r.WrittenAt = time.Now().Add(timing.CallTimeout) // The latest that it can land, which stands if its result is never saved.
	others := list.Filter(r.Tried, func(tried resource.Values) bool { return !d.Decl.Same(tried, d.Properties) })
	r.Tried = list.Last(append(others, d.Properties), maxTried)
	if name := d.Address().Name; name != r.Name {
		r.Renaming = name
	}
	if u.WillRoll {
		r.Roll = &state.Roll{Policy: d.RollPolicy()}
		if r.Roll.Policy == nil {
			r.Roll.Policy = earlierRoll.Policy
		}
	}
	return Call{
		record: r, writes: true,
		withdraw: func() {
			r.Roll, r.UpdatedBy, r.Sizing = earlierRoll, earlierRevision, earlierSizing
			r.NeedsHealth, r.WrittenAt = earlierNeed, earlierWrite
		},
		send: func(ctx context.Context) (outcome, error) {
			r.WrittenAt = earlierWrite
			result, err := d.Kind.Update(ctx, u)
			if resizes {
				r.Sizing.SentAt = time.Now()
			}
			if err != nil {
				return outcome{}, err
			}
			noteUpdated(r, d.Decl, u, result)
			return noteOperation(r, resource.Updating, result), nil
		},
	}
}

func noteUpdated(r *state.Record, decl *resource.Declaration, u resource.Update, result resource.Result) {
	noteRead(r, decl, u)
	sent := resource.Values{}
	for _, c := range u.Changes {
		sent[c.Name] = c.New
	}
	noteSizes(r, decl.Sizes, r.Sizing.Seen.With(sent))
	r.Outputs, r.Stamp = r.Outputs.With(result.Outputs), result.Stamp
	r.NeedsDiff, r.Drift, r.Sizing.Drain = false, nil, nil
	if result.Operation == "" {
		confirm(r, decl)
	}
}

// noteSentSizes lets a scale command build on the sizes that an update changes, before reads show them.
func noteSentSizes(r *state.Record, names resource.Sizes, live resource.Values, changes []resource.Change) (resizes bool) {
	sizes := live.Only(names.Names()...)
	for _, change := range changes {
		if slices.Contains(names.Names(), change.Name) {
			sizes[change.Name], resizes = change.New, true
		}
	}
	if resizes {
		r.Sizing.Sent, r.Sizing.SentAt = sizes, time.Now()
	}
	return resizes
}

// Keep notes that the resource's object already is what the spec says.
func (e *Executor) Keep(d *planner.Desired, u resource.Update) {
	r := d.Record
	unanswered := len(r.Tried) > 0
	r.Tried = append(r.Tried, d.Properties)
	noteRead(r, d.Decl, u)
	if unanswered { // A read that matches the spec cannot be from before the write.
		noteSizes(r, d.Decl.Sizes, u.Live.Properties)
	}
	r.NeedsDiff, r.Drift, r.Sizing.Drain = false, nil, nil
	if _, slow := d.Kind.(resource.Follower); slow && unanswered { // The write may still fail.
		r.Operation = &state.Operation{Verb: resource.Updating, StartedAt: r.StartedAt}
	} else {
		confirm(r, d.Decl)
	}
	e.stored.Touch(r)
	e.moved = true
}

// Delete removes the record's object, and then the record.
func Delete(r *state.Record, kind resource.Kind) Call {
	begunEarlier := r.Deleting
	r.NeedsDiff, r.Deleting = true, true
	r.Waiting, r.Note = "", "deleting"
	if _, isFleet := kind.(resource.Fleet); isFleet && r.Sizing.Drain == nil { // Neither is withdrawn: a refusal may come after the emptying.
		r.Sizing.Drain, r.WrittenAt = &state.Drain{Before: r.Sizing.Seen}, time.Now().Add(timing.CallTimeout)
	}
	return Call{record: r, writes: true, withdraw: func() { r.Deleting = begunEarlier }, send: func(ctx context.Context) (outcome, error) {
		result, err := kind.Delete(ctx, r.Ref())
		if err != nil || result.Operation == "" {
			return outcome{gone: err == nil}, err
		}
		return noteOperation(r, resource.Deleting, result), nil
	}}
}

// noteRead keeps what the read behind an update showed.
func noteRead(r *state.Record, decl *resource.Declaration, u resource.Update) {
	r.Outputs, r.ReadBack = planner.OutputsOf(decl, u), true
	noteStamp(r, u.Live)
	if !timing.MayLag(time.Now(), timing.Later(r.Sizing.SentAt, r.WrittenAt)) {
		noteSizes(r, decl.Sizes, u.Live.Properties)
	}
}

// noteStamp takes the stamp only of an exact read, which has shown all of the object.
func noteStamp(r *state.Record, live resource.Live) {
	if !live.Listed {
		r.Stamp = live.Stamp
	}
}

// noteSizes keeps the sizes that are not secret, for the status. It reports whether they have changed.
func noteSizes(r *state.Record, names resource.Sizes, properties resource.Values) bool {
	before := r.Sizing.Seen
	public := list.Filter(names.Names(), func(name string) bool { return !slices.Contains(r.Secrets, name) })
	r.Sizing.Seen = properties.Only(public...)
	return !maps.Equal(before, r.Sizing.Seen)
}

// confirm notes that the properties sent last are the ones that the object has.
func confirm(r *state.Record, decl *resource.Declaration) {
	r.Applied, r.Tried = r.Ref().Properties, nil
	r.Name, r.Renaming = r.Applied.Text(decl.NameProperty), ""
	r.StartedAt, r.Note = time.Time{}, ""
}
