package engine

import (
	"context"

	"github.com/specdrop/specdrop/shared/engine/internal/apply"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/pipeline"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/rest"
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
	status    *statusFile
	noter     rest.Noter
	// reread collects when the upload has to be read again, and requeue when anything else wants a reconcile.
	reread, requeue *timing.Requeue
}

// ending is what one reconcile leaves for the next.
type ending struct {
	next       timing.Requeue
	checkpoint state.Checkpoint
	// rest is nil unless the spec is at rest. again is set if it would be, but for a look at the upload, which a poll leaves out.
	rest  *state.Rest
	again bool
}

func (e *Engine) reconcile(ctx context.Context, t turn) (ending, error) {
	stored, later, err := e.loadMoved(ctx, &t)
	if stored == nil || err != nil {
		return ending{next: later}, err
	}
	poll, blobs := isPoll(t, stored), e.Platform.Blobs
	if poll {
		blobs = cachedBlobs{blobs, &e.snapshots}
	}
	v, err := e.openView(ctx, stored, blobs, t.budget, false)
	if err != nil {
		return ending{}, err
	}
	if poll = poll && readNewest(ctx, v); !poll {
		t.checkpoint = state.Checkpoint{}
	}
	r := e.newReconciler(v, t)
	defer r.reporter.Flush(ctx)
	if !poll {
		err = r.uploads.Read(ctx)
	}
	if err == nil && r.head.Seen() {
		err = r.run(ctx)
	}
	if err != nil {
		return ending{}, err
	}
	return r.end(ctx, poll), nil
}

func (r *reconciler) end(ctx context.Context, poll bool) ending {
	end := ending{next: *r.requeue}
	end.next.Add(*r.reread)
	if r.reread.At.IsZero() && !r.uploads.Snapshots.Incomplete() {
		end.checkpoint.Status = r.status.digest
	}
	if poll {
		end.again = r.noter.Rests(ctx, end.next)
	} else {
		end.rest = r.noter.Note(ctx, end.next)
	}
	return end
}

func (r *reconciler) run(ctx context.Context) error {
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
