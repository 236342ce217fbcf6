package operate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// degradedPoll is how often a fleet that is degraded, or cannot be seen, is looked at between sweeps.
	degradedPoll = 5 * time.Minute
	// leftoverPatience is how long a new leftover is watched, since its service may be about to delete it.
	leftoverPatience = 5 * time.Minute
)

// Health watches the fleets that serve, whatever their revision is doing, and says when one is degraded.
type Health struct {
	Stored  *state.Spec
	Catalog cloud.Catalog
	Monitor executor.Monitor
	Scaler  executor.Scaler
	Copies  executor.Copies
	Requeue *timing.Requeue
	// Degraded, if set, hears of each degraded fleet at each sweep.
	Degraded func(ctx context.Context, spec, resource string)
	// Sweep is set if a sweep woke the spec. Defer, if set, takes the fleets to be looked at together with other specs'.
	Sweep bool
	Defer func(fleets []*state.Record)
}

// Check counts the fleets that are short or have changed size, and on a sweep or a `sync` all of them.
func (h Health) Check(ctx context.Context) error {
	fleets := h.fleets()
	all := h.Sweep && h.Defer == nil || h.Stored.Head.DriftCheck != nil
	due := list.Filter(fleets, func(r *state.Record) bool { return all || r.Health.Unsettled() })
	if h.watchLeftovers() || len(due) > 0 {
		if _, unread := h.Copies.Refresh(ctx); unread != nil { // A fleet that a copy has taken over from would look short.
			due = nil
		}
	}
	if err := h.Monitor.Count(ctx, due, h.Scaler.LearnSecrets); err != nil {
		return err
	}
	for _, r := range fleets {
		if h.Scaler.EndRelease(r); h.Stored.Serving(r.Key) == r { // One that the spec has no use for is no cause for alarm.
			h.judge(ctx, r)
		}
	}
	if h.Sweep && h.Defer != nil {
		h.Defer(list.Filter(fleets, func(r *state.Record) bool { return !r.Health.Unsettled() && !r.InFlight() && !slices.Contains(due, r) }))
	}
	return nil
}

// fleets are those whose health the status shows: the one that serves each key, or else one that a rollback has left running.
func (h Health) fleets() (fleets []*state.Record) {
	for _, r := range h.Stored.Records() {
		serving := h.Stored.Serving(r.Key)
		shown := r == serving || serving == nil && r.ID != "" && !r.Deleting
		if shown && h.Catalog.IsFleet(r) && r.Operation == nil {
			fleets = append(fleets, r)
		}
	}
	slices.SortStableFunc(fleets, func(a, b *state.Record) int { return cmp.Compare(a.Key, b.Key) })
	return fleets
}

// watchLeftovers reports whether there are any, and asks to look again while one may be about to go.
func (h Health) watchLeftovers() (found bool) {
	for _, r := range h.Stored.Records() {
		if found = found || r.Leftover; r.Leftover && time.Since(r.WrittenAt) < leftoverPatience {
			h.Requeue.IdleUntil(time.Now().Add(timing.ReadLag))
		}
	}
	return found
}

func (h Health) judge(ctx context.Context, r *state.Record) {
	short := !r.Health.ShortSince.IsZero()
	if h.Monitor.Judge(r, short && executor.Rolling(h.Stored, h.Catalog, r, false)) {
		h.Stored.Emit(status.Event{
			Revision: h.Stored.Head.InForce.Number, Resource: r.Key, Health: new(report.Health(r.Health)),
			Message: r.Key + ": " + executor.HealthText(r.Health),
		})
	}
	switch health := r.Health; {
	case health.Degraded && !health.Stale:
		h.Requeue.IdleUntil(time.Now().Add(degradedPoll))
	case health.Blind || health.Stale:
		h.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	case short:
		h.Requeue.IdleUntil(timing.NextPoll(health.ShortSince))
	}
	if r.Health.Degraded && h.Sweep && h.Degraded != nil {
		h.Degraded(ctx, h.Stored.Name, r.Key)
	}
}
