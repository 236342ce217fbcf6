package report

import (
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/sizing"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// addSchedules adds what a forecast starts from.
func addSchedules(s *status.Status, stored *state.Spec, inForce *spec.Spec, catalog cloud.Catalog) {
	if len(inForce.Schedules) == 0 {
		return
	}
	s.Schedules, s.ScheduledTo = map[string]status.Schedule{}, stored.Head.ScheduledTo.UTC()
	for name, schedule := range inForce.Schedules {
		schedule.Command.Values = nil // They may be secret.
		s.Schedules[name] = status.Schedule{
			Cron: schedule.Cron, TimeZone: schedule.TimeZone, EverySeconds: int64(schedule.Every / time.Second), At: schedule.At.UTC(),
			Enabled: !schedule.Disabled, SkipUntil: stored.Head.Skips[name].UTC(), Command: schedule.Command,
		}
		if schedule.Command.Action != command.Scale || schedule.Disabled {
			continue
		}
		records, _ := stored.Targets(schedule.Command) // What does not exist yet has no sizes.
		for _, r := range records {
			shown := s.Resources[r.Key]
			shown.Sizes = sizing.Status(catalog.Declaration(r.Type).Sizes, r)
			s.Resources[r.Key] = shown
		}
	}
}
