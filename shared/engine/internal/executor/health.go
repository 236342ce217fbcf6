package executor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// expectHealth is for a fleet that is being changed. Its wave, and then its revision, end only once it is healthy.
func expectHealth(r *state.Record) { r.NeedsHealth, r.NeedsLastLook = true, true }

// noteRollEnded has the record, and the fleets that its roll has reached, looked at again.
func (e *Executor) noteRollEnded(r *state.Record, madeCopies bool) {
	r.NeedsLastLook = true
	if e.client.IsFleet(r) {
		r.NeedsHealth, r.Health.Stale = r.Roll.Stage() == state.RollBaking, true
	}
	for _, other := range e.stored.Records() {
		if _, copies := cloud.KindAs[resource.Copier](e.client.Catalog, other.Type); copies && madeCopies {
			e.observer.Forget(other) // It now names the fleet that serves.
		}
		if other.Obsolete || other.ID == "" || !e.client.IsFleet(other) || !e.client.Reaches(e.stored, r, other) {
			continue
		}
		other.NeedsLastLook, other.Health.Stale, e.lookedAt[other] = true, true, false
		if madeCopies { // Until reads show which fleet serves, the absence of this one means nothing.
			other.WrittenAt = time.Now()
		}
		e.stored.Touch(other)
	}
}

// awaitHealth counts a fleet's instances. A new fleet that has them all then bakes, as instances do after a roll.
func (w *Watch) awaitHealth(r *state.Record, kind resource.Kind) []Call {
	fleet, ok := kind.(resource.Fleet)
	if !ok { // An older release waited for this type.
		r.NeedsHealth, r.AwaitingHealth = false, false
		w.executor.stored.Touch(r)
		w.executor.moved = true
		return nil
	}
	watched := w.watches(r)
	return []Call{{record: r, counts: true, send: func(ctx context.Context) (outcome, error) {
		askedAt := time.Now()
		health, err := fleet.Health(ctx, r.Ref())
		if err != nil {
			if !cloud.Throttled(err) {
				noteBlind(r, err)
			}
			return outcome{}, cloud.Blind(err)
		}
		health = noteHealth(r, kind.Declaration().Sizes, health, askedAt)
		return judgeHealth(r, health, watched)
	}}}
}

func judgeHealth(r *state.Record, health resource.Health, watched bool) (outcome, error) {
	result := outcome{counted: true}
	switch {
	case health.Short() && health.Ended:
		return result, resource.Refuse(fmt.Errorf("it does not serve: %s", HealthText(r.Health)))
	case health.Short():
		r.NeedsHealth, r.Note = true, "waits for its instances: "+HealthText(r.Health)
		result.again = timing.NextPoll(r.StartedAt)
	// A size whose call failed may have landed all the same, and reads may not show it yet.
	case len(r.Sizing.Owed) > 0 && !r.Sizing.Retrying, len(r.Sizing.Doing) > 0 && timing.MayLag(time.Now(), r.Sizing.Backoff.Since):
		r.NeedsHealth, r.Note = true, "waits to be given the size that was asked for"
		result.again = timing.NextPoll(r.StartedAt)
	case health.Desired == 0 && r.Bake > 0 && watched && r.Roll != nil && !r.Roll.BakeOnly && !r.Roll.Commanded:
		endRoll(r) // It was emptied during its bake, which has then proved nothing.
		r.NeedsHealth = false
	case r.AwaitingHealth && r.Roll == nil && watched && health.Desired > 0:
		r.Roll = &state.Roll{BakeOnly: true, HealthyAt: time.Now(), Percent: 100}
		r.NeedsHealth, r.Note = r.Bake > 0, ""
	default:
		r.NeedsHealth, r.Note = false, ""
		r.AwaitingHealth = r.AwaitingHealth && r.Roll != nil
	}
	return result, nil
}

// noteHealth keeps the counts. It gives them with the desired size that was last sent, if the read may be from before that.
func noteHealth(r *state.Record, names resource.Sizes, health resource.Health, askedAt time.Time) resource.Health {
	if sent, ok := r.Sizing.Sent.Int(names.Desired); ok && timing.MayLag(askedAt, r.Sizing.SentAt) {
		health.Desired = sent
	}
	kept := state.Health{Seen: true, Healthy: health.Healthy, Desired: health.Desired, Degraded: r.Health.Degraded}
	if health.Short() {
		kept.Cause, kept.ShortSince = health.Cause, cmp.Or(r.Health.ShortSince, askedAt)
	}
	r.Health = kept
	return health
}

func noteBlind(r *state.Record, err error) {
	r.Health.Blind, r.Health.Cause = true, cloud.Blind(err).Error()
}

// HealthText reads as "1 of 4 healthy", with the cause if there is one.
func HealthText(h state.Health) string {
	text := fmt.Sprintf("%d of %d healthy", h.Healthy, h.Desired)
	if h.Cause != "" {
		text += " (" + h.Cause + ")"
	}
	return text
}
