package executor

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// NoteRunning notes what each object runs, once its settings have reached its instances. Until then
// the earlier name stays, unless there is no longer one to give: it may have become secret.
func (e *Executor) NoteRunning() {
	for _, r := range e.stored.Records() {
		if r.Obsolete || r.Offer != nil {
			continue
		}
		reached := !r.NeedsDiff && !r.InFlight() && !r.Roll.Unfinished() && !r.Failed()
		if name := e.client.Running(e.stored, r); name != r.Running && (reached || name == "") {
			r.Running = name
			e.stored.Touch(r)
		}
	}
}

// FailedRolls are those that this reconcile has seen fail at some target. They have not been redacted.
func (e *Executor) FailedRolls() []status.FailedRoll { return e.failedRolls }

func failedRoll(r *state.Record, progress resource.Progress) []status.FailedRoll {
	if len(progress.Targets) == 0 {
		return nil
	}
	return []status.FailedRoll{{Time: time.Now().UTC(), Resource: r.Key, ID: r.Roll.ID, Targets: progress.Targets}}
}
