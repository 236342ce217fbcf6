package operate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// holds keeps the sizes that a `scale` with `until` has set from the schedules. Holds are in the head,
// so what a command does to one is saved in the transaction that ends the command.
type holds struct {
	stored  *state.Spec
	catalog cloud.Catalog
}

func (h holds) names(hold state.Hold) resource.Sizes { return h.catalog.Declaration(hold.Type).Sizes }

// refresh drops the holds that have lost their resource or have been ended, and has the others follow the spec's sizes.
func (h holds) refresh() {
	head := &h.stored.Head
	h.followRecords()
	for key, hold := range head.Holds {
		r := h.stored.Serving(key)
		if r != nil {
			hold.Serial = r.Serial
		}
		switch {
		case len(h.stored.RecordsOf(key)) == 0, r != nil && r.Type != hold.Type:
			delete(head.Holds, key)
			continue
		case h.isPending(returnID(key, hold)): // A crash came before the head was saved.
			delete(head.Holds, key)
			continue
		case r == nil:
		case head.InForce != nil && head.InForce.Mode() == state.Rollback: // A rollback leaves sizes alone.
			hold.Spec = r.Sizes
		default:
			hold = sizing.CountEdit(h.names(hold), hold, r.Sizes)
		}
		hold.Counted = list.Filter(hold.Counted, h.isPending)
		head.Holds[key] = hold
	}
}

// followRecords moves each hold whose object has a new key, as when that has moved into a component.
func (h holds) followRecords() {
	head := &h.stored.Head
	if len(head.Holds) == 0 {
		return
	}
	keys, moved := map[int]string{}, map[string]state.Hold{}
	for _, r := range h.stored.Records() {
		keys[r.Serial] = r.Key
	}
	for key, hold := range head.Holds {
		if now, exists := keys[hold.Serial]; exists && now != key {
			moved[now] = hold
			delete(head.Holds, key)
		}
	}
	maps.Copy(head.Holds, moved)
}

func (h holds) isPending(id string) bool {
	return slices.ContainsFunc(h.stored.Commands, func(c state.PendingCommand) bool { return c.ID == id })
}

func returnID(key string, hold state.Hold) string {
	return intake.OwnID("hold", key, hold.Command, wording.Time(hold.Until))
}

// divide says what each command does about each of its records, and counts the scheduled ones that a hold keeps back.
// A schedule waits behind a command that may yet begin, extend or end a hold.
func (h holds) divide(orders []*scaleOrder) {
	head, undecided := &h.stored.Head, map[string]bool{}
	for _, o := range orders {
		o.records = list.Filter(o.records, func(r *state.Record) bool {
			hold, held := head.Holds[r.Key]
			switch {
			case !o.Scheduled:
				undecided[r.Key] = undecided[r.Key] || held || !o.Until.IsZero()
				return true
			case hasBegun(r, o.ID), !held && !undecided[r.Key]:
				return true
			case slices.Contains(hold.Counted, o.ID):
			case undecided[r.Key] || !o.RecordedAt().Before(hold.Until):
				o.waits = true
				return false
			default:
				hold = sizing.Count(h.names(hold), hold, o.PendingCommand)
				hold.Counted = append(hold.Counted, o.ID)
				head.Holds[r.Key] = hold
			}
			o.keptBack = append(o.keptBack, r.Key+": it is held until "+wording.Time(hold.Until)+", and this counts from then")
			return false
		})
	}
}

func hasBegun(r *state.Record, id string) bool {
	_, hasResult := r.Sizing.Results[id]
	return hasResult || slices.Contains(r.Sizing.Doing, id)
}

// noteResult gives a command's effect to the record's hold, as the command ends. It returns what the outcome should add.
func (h holds) noteResult(c state.PendingCommand, r *state.Record) (note string) {
	head := &h.stored.Head
	hold, held := head.Holds[r.Key]
	found, begins := r.Sizing.Before[c.ID]
	switch {
	case c.Scheduled:
	case c.Origin != "" && held: // A trigger's sizes count even if they failed, as they are tried again.
		head.Holds[r.Key] = sizing.Count(h.names(hold), hold, c)
	case r.Sizing.Results[c.ID].Outcome != status.Done:
	case sizing.EndsHolds(c) && held:
		delete(head.Holds, r.Key)
		return "; its hold has ended"
	case held && hold.SentAt.After(c.RecordedAt()): // It waited for another resource, and a later one has passed it.
	case begins:
		if !held {
			hold = state.Hold{Type: r.Type, Serial: r.Serial, Found: found, Unscaled: r.Sizing.Unscaled, Spec: r.Sizes}
		}
		if head.Holds == nil {
			head.Holds = map[string]state.Hold{}
		}
		hold.Until, hold.Command, hold.SentAt = c.Until, c.ID, c.RecordedAt().UTC()
		head.Holds[r.Key] = hold
		return "; held until " + wording.Time(c.Until)
	}
	return ""
}

// end turns each hold whose time is up into a scheduled command, and reports whether there was one.
// A hold lasts through a pause, and until the commands that were sent during it have ended.
func (h holds) end(ctx context.Context, orders []*scaleOrder, now time.Time) (ended bool, err error) {
	head := &h.stored.Head
	for _, key := range slices.Sorted(maps.Keys(head.Holds)) {
		hold := head.Holds[key]
		if hold.Until.After(now) || head.Paused() || slices.ContainsFunc(orders, func(o *scaleOrder) bool {
			return o.RecordedAt().Before(hold.Until) && slices.ContainsFunc(o.records, func(r *state.Record) bool { return r.Key == key })
		}) {
			continue
		}
		request := sizing.Return(h.names(hold), hold)
		request.ID, request.Resource, request.Origin, request.Scheduled = returnID(key, hold), key, "the end of a hold", true
		// It goes before the schedules that are due at that very time.
		if err := h.stored.AddCommand(ctx, request, hold.Until.Add(-time.Nanosecond)); err != nil {
			return false, err
		}
		delete(head.Holds, key)
		ended = true
	}
	return ended, nil
}

// nextHoldEnd is zero if no hold ends after that time.
func nextHoldEnd(head *state.Head, after time.Time) (next time.Time) {
	for _, hold := range head.Holds {
		if hold.Until.After(after) && (next.IsZero() || hold.Until.Before(next)) {
			next = hold.Until
		}
	}
	return next
}
