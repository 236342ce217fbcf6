package report

import (
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// addRunning adds the config values, and what each resource runs.
func addRunning(s *status.Status, stored *state.Spec, catalog cloud.Catalog) {
	if newest := stored.Head.Newest(); newest != nil && !newest.DeletesSpec() {
		s.Values = stored.Head.ShownValues
	}
	for key, shown := range s.Resources {
		r := stored.Serving(key)
		if r == nil {
			continue
		}
		shown.Running = r.Running
		if stage := r.Roll.Stage(); stage == state.RollStarting || stage == state.RollRunning {
			if next := catalog.Running(stored, r); next != r.Running {
				shown.RollingTo = next
			}
		}
		s.Resources[key] = shown
	}
}

// KeepFailedRolls stores what `why` shows of each, without the spec's secrets.
func (r *Reporter) KeepFailedRolls(rolls []status.FailedRoll) {
	const keptLines = 20
	for _, roll := range rolls {
		for i := range roll.Targets {
			t := &roll.Targets[i]
			t.Script, t.Message = r.Snapshots.Redact(t.Script), r.Snapshots.Redact(t.Message)
			lines := strings.Split(strings.TrimRight(r.Snapshots.RedactWhole(t.LogTail), "\n"), "\n")
			t.LogTail = strings.Join(list.Last(lines, keptLines), "\n")
		}
		r.Stored.KeepFailedRoll(roll)
	}
}
