package engine

import (
	"context"

	"github.com/specdrop/specdrop/shared/engine/internal/apply"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/pipeline"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
)

// reconciler is one look at a spec, from freshly loaded state. wiring.go puts it together.
type reconciler struct {
	head      *state.Head
	uploads   operate.Uploads
	secrecy   secrecy
	commands  operate.Commands
	schedules operate.Schedules
	triggers  operate.Triggers
	scaling   operate.Scaling
	jobs      operate.Jobs
	drift     operate.Drift
	health    operate.Health
	driver    apply.Driver
	handOver  apply.HandOver
	pipeline  *pipeline.Runner
	executor  *executor.Executor
	reporter  *report.Reporter
	requeue   *timing.Requeue
}

// reconcile gives when the spec wants the next one.
func (e *Engine) reconcile(ctx context.Context, t turn) (timing.Requeue, error) {
	stored, later, err := e.loadMoved(ctx, t)
	if stored == nil || err != nil {
		return later, err
	}
	v, err := e.openView(ctx, stored, t.budget, false)
	if err != nil {
		return timing.Requeue{}, err
	}
	r := e.newReconciler(v, t)
	err = r.run(ctx)
	return *r.requeue, err
}

func (r *reconciler) run(ctx context.Context) error {
	if err := r.uploads.Read(ctx); err != nil || !r.head.Seen() {
		return err
	}
	for _, stage := range []func(context.Context) error{
		r.secrecy.catchUp,
		r.pipeline.Prepare,
		r.commands.Run, // First, as a pause or a skip decides what the schedules do.
		r.schedules.Run,
		r.commands.Run, // Those that the schedules have just made.
		r.scaling.Run,  // Sizes wait for no revision.
		r.drive,
		r.pipeline.Run, // Once its own file is in force.
		r.scaling.Run,  // A scale-down may have waited for a roll, and a scale for its fleet to exist.
		r.health.Check,
		r.checkDrift,
		r.uploads.AskToRebase,
		r.schedules.SetWakeUp,
		r.triggers.Listen,
		r.handOver.Notify,
		r.uploads.Links.Publish,
		r.noteDetails,
		r.reporter.Report,
		r.pipeline.WakePipelines,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// drive gives the spec to one piece of work at a time: its revisions, or a job.
func (r *reconciler) drive(ctx context.Context) error {
	for {
		if r.head.Job == nil {
			if err := r.driver.Drive(ctx); err != nil {
				return err
			}
			if err := r.jobs.Start(ctx); err != nil || r.head.Job == nil {
				return err
			}
		}
		if err := r.jobs.Run(ctx); err != nil || r.head.Job != nil {
			return err
		}
	}
}

// noteDetails is for people only: what each resource runs, and where rolls have failed.
func (r *reconciler) noteDetails(context.Context) error {
	r.executor.NoteRunning()
	r.reporter.KeepFailedRolls(r.executor.FailedRolls())
	return nil
}

func (r *reconciler) checkDrift(ctx context.Context) error {
	if repairing, err := r.drift.Check(ctx); err != nil || !repairing && !r.drift.FollowCopies() {
		return err
	}
	r.executor.Reconsider()
	return r.drive(ctx)
}
