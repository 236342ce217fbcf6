package executor

import (
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
)

// redirectAlarms has the alarms that refer to a fleet or its parts compared again, once a copy serves in its place.
// Those parts are read again too, since a policy in the copy has another ARN for an alarm to call.
func (c Copies) redirectAlarms(fleet *state.Record, parts []*state.Record) {
	for _, alarm := range c.alarms() {
		for _, r := range append([]*state.Record{fleet}, parts...) {
			if !slices.Contains(alarm.DependsOn, r.Key) {
				continue
			}
			alarm.NeedsDiff, r.NeedsDiff = true, r.NeedsDiff || r != fleet
			c.stored.Touch(alarm)
		}
	}
}

// AlarmsLeftBehind are those that have yet to be pointed at the copy that serves.
func (c Copies) AlarmsLeftBehind() []*state.Record {
	return list.Filter(c.alarms(), func(r *state.Record) bool { return r.NeedsDiff })
}

func (c Copies) alarms() []*state.Record {
	return list.Filter(c.stored.Records(), func(r *state.Record) bool { return r.ID != "" && !r.Obsolete && c.catalog.Declaration(r.Type).IsAlarm })
}
