package executor

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Scaler sends the sizes that `scale` commands ask for. It writes little but a record's Sizing, so it runs beside all other work.
type Scaler struct {
	Stored   *state.Spec
	Client   *cloud.Client
	Observer *cloud.Observer
	Copies   Copies
	Redactor Redactor
	Requeue  *timing.Requeue
	// LearnSecrets is called before a service's error is kept, so that the Redactor knows all that it must hide.
	LearnSecrets func(context.Context) error
}

// resize is one object's share of the commands that wait.
type resize struct {
	record *state.Record
	kind   resource.Kind
	// commands are those that it has no result for. With none, it is sent the sizes that it is owed.
	commands []state.PendingCommand
	live     resource.Live
	err      error
}

// Scale takes the records of each command, by its id, and leaves a result on each that it has dealt with.
// It reports whether it tried any.
func (s Scaler) Scale(ctx context.Context, targets map[string][]*state.Record) (tried bool, err error) {
	resizes := s.due(targets)
	if len(resizes) == 0 {
		return false, nil
	}
	moved, unread := s.Copies.Refresh(ctx)
	if moved { // That may have left a fleet owed a size, which comes first.
		resizes = s.due(targets)
	}
	for _, z := range resizes {
		s.Observer.AskBrief(z.record.Address, z.record.ID)
		if unread != nil && slices.ContainsFunc(s.Stored.Records(), func(r *state.Record) bool { return s.Client.Names(r, z.record) && !s.Client.IsFleet(r) }) {
			z.err = unread
		}
	}
	s.Observer.Fetch(ctx)
	resizes = list.Filter(resizes, s.setTarget)
	if len(resizes) == 0 {
		return false, nil
	}
	for _, z := range resizes {
		z.record.Offer = nil
	}
	if err := s.Stored.SaveBeforeCall(ctx); err != nil {
		return true, err
	}
	cloud.SideBySide(resizes, func(_ int, z *resize) { s.send(ctx, z) })
	if slices.ContainsFunc(resizes, func(z *resize) bool { return z.err != nil }) {
		if err := s.LearnSecrets(ctx); err != nil {
			return true, err
		}
	}
	for _, z := range resizes {
		s.noteResult(z)
	}
	return true, s.Stored.Save(ctx)
}

// retryPause is the time between two tries of a scheduled or triggered scale that has been reported as failed.
const retryPause = 5 * time.Minute

func (s Scaler) due(targets map[string][]*state.Record) []*resize {
	commands := map[*state.Record][]state.PendingCommand{}
	for _, c := range s.Stored.Commands {
		for _, r := range targets[c.ID] {
			if _, done := r.Sizing.Results[c.ID]; !done {
				commands[r] = append(commands[r], c)
			}
		}
	}
	var resizes []*resize
	for _, r := range s.Stored.Records() {
		scaling := &r.Sizing
		s.takeOverTarget(r, commands[r])
		owed := len(scaling.Owed) > 0 && s.takesOwed(r)
		switch {
		case len(commands[r]) > 0 && scaling.Retrying: // A later command takes the place of one that failed.
			scaling.Owed, scaling.Retrying, scaling.Backoff = nil, false, state.Backoff{}
			s.Stored.Touch(r)
		case owed && len(scaling.Doing) == 0:
			commands[r] = nil
		case len(commands[r]) == 0:
			continue
		}
		switch notBefore := timing.Later(scaling.Backoff.NotBefore, time.Now()); {
		case notBefore.After(time.Now()) && scaling.Retrying:
			s.Requeue.IdleUntil(notBefore)
		case notBefore.After(time.Now()) || s.Client.OutOfTime():
			s.Requeue.WorkAt(notBefore)
		default:
			kind, _ := s.Client.Kind(r.Type) // Only a known type has sizes.
			resizes = append(resizes, &resize{record: r, kind: kind, commands: commands[r]})
		}
	}
	return resizes
}

// takeOverTarget moves here the target of commands that began on another fleet of the key, while that one served.
// It may have been sent already, so a relative step must not be worked out again.
func (s Scaler) takeOverTarget(r *state.Record, commands []state.PendingCommand) {
	if len(commands) == 0 {
		return
	}
	for _, other := range s.Stored.RecordsOf(r.Key) {
		if other == r || len(other.Sizing.Doing) == 0 {
			continue
		}
		if len(r.Sizing.Doing) == 0 && other.Type == r.Type {
			r.Sizing.Target, r.Sizing.Doing, r.Sizing.Unscaled = other.Sizing.Target, other.Sizing.Doing, other.Sizing.Unscaled
			r.Sizing.Before = other.Sizing.Before
		}
		other.Sizing.Target, other.Sizing.Doing, other.Sizing.Backoff = nil, nil, state.Backoff{}
		s.Stored.Touch(other)
		s.Stored.Touch(r)
	}
}

// takesOwed reports whether the fleet serves, or has shown that it can. One that cannot is not made larger.
func (s Scaler) takesOwed(r *state.Record) bool {
	healthy := r.Health.Seen && r.Health.ShortSince.IsZero()
	return r.ID != "" && (s.Stored.Serving(r.Key) == r || !r.Obsolete && healthy)
}

// Rolling reports whether something rolls or deploys on a fleet's instances, or with orBakes also whether something bakes on them.
func Rolling(stored *state.Spec, catalog cloud.Catalog, fleet *state.Record, orBakes bool) bool {
	watched := stored.Head.InForce.Open() || stored.Head.Job != nil // A bake that nobody watches does not end.
	return slices.ContainsFunc(stored.Records(), func(r *state.Record) bool {
		active := r.Roll.InFlight() || orBakes && r.Roll.Stage() == state.RollBaking && r.Waiting != status.ForData // That wait has no end of its own.
		return active && watched && !r.Failed() && (r.Key == fleet.Key || catalog.Reaches(stored, r, fleet))
	})
}

// setTarget turns the commands into absolute sizes, once, so that a repeat after a crash does not add twice.
// It reports whether there is something to send, or a fault to note.
func (s Scaler) setTarget(z *resize) bool {
	r := z.record
	s.Stored.Touch(r)
	live, err := s.Observer.ByID(r.Address, r.ID)
	if z.err = cmp.Or(z.err, cloud.Blind(err)); z.err == nil && live == nil {
		z.err = unlessLagging(resource.Refuse(errGone), s.Observer.MayMiss(r.WrittenAt))
	}
	if z.err != nil {
		return true
	}
	z.live = *live
	z.live.Properties = withSentSizes(s.Observer, r, live.Properties)
	if len(z.commands) == 0 {
		r.Sizing.Target = r.Sizing.Owed
		return true
	}
	if len(r.Sizing.Doing) == 0 {
		plan := sizing.Net(z.kind.Declaration().Sizes, r, z.live.Properties, Rolling(s.Stored, s.Client.Catalog, r, true), z.commands)
		r.Sizing.Target, r.Sizing.Doing, r.Sizing.Notes = plan.Target, plan.Doing, plan.Notes
		r.Sizing.Unscaled, r.Sizing.Before = plan.Unscaled, plan.Before
		noteResults(r, plan.Overtaken, status.Refused, "a later scale command came while it waited for a roll")
	}
	return len(r.Sizing.Doing) > 0
}

// withSentSizes corrects a read that may be from before the last sizes were sent.
func withSentSizes(observer *cloud.Observer, r *state.Record, live resource.Values) resource.Values {
	if observer.MayMiss(r.Sizing.SentAt) {
		return live.With(r.Sizing.Sent)
	}
	return live
}

func (s Scaler) send(ctx context.Context, z *resize) {
	r := z.record
	changes := z.kind.Declaration().Sizes.Changes(r.Sizing.Target, z.live.Properties)
	if z.err != nil || len(changes) == 0 {
		return
	}
	u := resource.Update{Ref: r.Ref(), Previous: []resource.Values{r.Ref().Properties}, Live: z.live, Changes: changes}
	u.Properties = u.Properties.With(r.Sizing.Target)
	z.err = s.Client.Call(ctx, r.Place, cloud.Route{Type: r.Type, Purpose: cloud.Writing}, func(ctx context.Context) error {
		result, err := z.kind.Update(ctx, u)
		if err == nil && z.live.Stamp == r.Stamp { // Nothing but the sizes has changed since all of it was known.
			r.Stamp = result.Stamp
		}
		return err
	})
}

func (s Scaler) noteResult(z *resize) {
	r, scaling := z.record, &z.record.Sizing
	s.Stored.Touch(r)
	s.Observer.Forget(r)
	if z.err == nil {
		s.noteSent(z)
	} else if !s.giveUp(z) {
		return
	}
	scaling.Target, scaling.Doing, scaling.Notes = nil, nil, nil
}

func (s Scaler) noteSent(z *resize) {
	r, scaling, names := z.record, &z.record.Sizing, z.kind.Declaration().Sizes
	live := z.live.Properties.Only(names.Names()...)
	scaling.Sent, scaling.SentAt = live.With(names.Fit(scaling.Target, live)), time.Now()
	// A fleet that is being replaced may have lost its hook to its successor. What it launches
	// now has no release, so it counts as new if a rollback returns to it.
	read, _ := live.Int(names.Desired) // After a lost reply, this is the new size already.
	if sent, _ := scaling.Sent.Int(names.Desired); r.Replaced && sent > min(read, r.Health.Desired) {
		r.Anew = true
	}
	scaling.Backoff, r.Health.Stale = state.Backoff{}, s.Client.IsFleet(r)
	noteSizes(r, names, scaling.Sent)
	noteResults(r, scaling.Doing, status.Done, sizing.Text(names, scaling.Sent))
	switch {
	case len(z.commands) > 0 && len(scaling.Owed) > 0: // The commands began on the fleet that served before, and are newer than what is owed.
		scaling.Owed = scaling.Owed.With(scaling.Target)
	case len(z.commands) == 0 && reflect.DeepEqual(scaling.Owed, scaling.Target): // Else the serving fleet has shared a newer size in this same round.
		scaling.Owed, scaling.Retrying = nil, false
	}
	if s.Stored.Serving(r.Key) == r {
		s.share(r)
	}
}

// share makes a size that the serving fleet has been given hold for whichever fleet serves its key next.
func (s Scaler) share(r *state.Record) {
	if Rolling(s.Stored, s.Client.Catalog, r, false) {
		r.Sizing.DuringRelease = r.Sizing.DuringRelease.With(r.Sizing.Target)
	} else {
		r.Sizing.DuringRelease = nil
	}
	for _, other := range s.Stored.RecordsOf(r.Key) {
		if other != r && other.Type == r.Type && !other.Leftover && !other.Deleting {
			other.Sizing.Owed, other.Sizing.Unscaled = other.Sizing.Owed.With(r.Sizing.Target), r.Sizing.Unscaled
			s.Stored.Touch(other)
		}
	}
}

// giveUp notes a fault, and reports whether the commands have now failed. Nobody is there to send a schedule's
// or a trigger's again, so its sizes stay owed, and are tried until they land or a later command takes their place.
func (s Scaler) giveUp(z *resize) bool {
	r, scaling, fault := z.record, &z.record.Sizing, resource.Classify(z.err)
	refusedBefore := scaling.Backoff.Refused
	scaling.Backoff = timing.BackOff(scaling.Backoff)
	scaling.Backoff.Refused = fault.Class == resource.Refused
	// The record's roll may be the cause although no read shows it: it may have only just begun, or have ended since.
	if scaling.Backoff.Refused && r.Roll.InFlight() && (!refusedBefore || r.Roll.Intent != nil || s.Observer.MayMiss(r.Roll.StartedAt)) {
		s.Requeue.WorkAt(scaling.Backoff.NotBefore)
		return false
	}
	// A release may have put a copy in the fleet's place and begun to delete it. Once reads show that, the commands go to the copy.
	if scaling.Backoff.Refused && !r.Roll.InFlight() && Rolling(s.Stored, s.Client.Catalog, r, false) {
		fault = resource.Classify(resource.Postpone(z.err, timing.ReadLag))
	}
	patient := !timing.OutOfPatience(&scaling.Backoff, fault.WritePatience(), s.Observer.Began()) && time.Since(scaling.Backoff.Since) < timing.DefaultTimeout
	waitsForRoll := fault.Class == resource.NotYet && fault.Patience == 0 && r.Roll.InFlight() // Some services take no update during one.
	if fault.Class != resource.Refused && !scaling.Retrying && (patient || waitsForRoll) {
		s.Requeue.WorkAt(scaling.Backoff.NotBefore)
		return false
	}
	if len(scaling.Doing) == 0 && len(z.commands) > 0 { // The object could not even be read, so its last known sizes stand in.
		plan := sizing.Net(z.kind.Declaration().Sizes, r, scaling.Seen, false, z.commands)
		scaling.Target, scaling.Doing, scaling.Unscaled = plan.Target, plan.Doing, plan.Unscaled
	}
	message := s.Redactor.Redact(z.err.Error())
	if last := len(scaling.Doing) - 1; last >= 0 && slices.ContainsFunc(z.commands, func(c state.PendingCommand) bool { return c.ID == scaling.Doing[last] && c.Origin != "" }) {
		scaling.Owed, message = scaling.Target, message+": it is tried again until a later scale takes its place"
	}
	scaling.Notes, scaling.Backoff = nil, state.Backoff{}
	noteResults(r, scaling.Doing, status.Unsuccessful, message)
	if scaling.Retrying = len(scaling.Owed) > 0; scaling.Retrying {
		scaling.Backoff.NotBefore = time.Now().Add(retryPause)
		s.Requeue.IdleUntil(scaling.Backoff.NotBefore)
	}
	return true
}

// EndRelease forgets the sizes that a fleet's copy would be owed, once no copy can come to serve any more.
func (s Scaler) EndRelease(r *state.Record) {
	if r.Sizing.DuringRelease != nil && !Rolling(s.Stored, s.Client.Catalog, r, false) && !s.Observer.MayMiss(r.WrittenAt) {
		r.Sizing.DuringRelease = nil
		s.Stored.Touch(r)
	}
}

func noteResults(r *state.Record, ids []string, outcome status.Outcome, message string) {
	for _, id := range ids {
		if r.Sizing.Results == nil {
			r.Sizing.Results = map[string]state.SizingResult{}
		}
		result := state.SizingResult{Outcome: outcome, Message: message}
		if note := r.Sizing.Notes[id]; note != "" {
			result.Message += ": " + note
		}
		r.Sizing.Results[id] = result
	}
}

// ForgetResults lets go of the results of commands that have been finished.
func (s Scaler) ForgetResults() {
	for _, r := range s.Stored.Records() {
		if len(r.Sizing.Results) > 0 {
			maps.DeleteFunc(r.Sizing.Results, func(id string, _ state.SizingResult) bool {
				return !slices.ContainsFunc(s.Stored.Commands, func(c state.PendingCommand) bool { return c.ID == id })
			})
			s.Stored.Touch(r)
		}
	}
}
