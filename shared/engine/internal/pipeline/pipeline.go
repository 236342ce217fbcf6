// Package pipeline takes releases through the stages of a pipeline. It is the only writer of state.Pipeline.
//
// A pipeline's file is a revision like any other, with no resources, so its schedules, triggers, pauses and freezes
// are a spec's. A pipeline calls no cloud to change anything: it sends its members `set`, `rollback`, `retry` and
// `cancel`, and reads their stored state to see how they fare. docs/pipelines.md has the rules.
//
//   - commands.go and rollback.go carry out what people ask for,
//   - edits.go follows a change of the file,
//   - entry.go decides which release a stage takes next,
//   - stage.go moves a stage, by what forward.go, soak.go and restore.go make of each member,
//   - roster.go finds the members, and orders.go sends them commands,
//   - progress.go puts all that into words, and teller.go into the status and events.
package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Runner serves one reconcile. It does nothing for a spec that has no part in any pipeline.
type Runner struct {
	Stored    *state.Spec
	Snapshots *snapshot.Store
	Members   Members
	Queue     platform.Queue
	Outcomes  operate.Outcomes
	Requeue   *timing.Requeue
	// Sweep has the members looked for again.
	Sweep bool

	isPipeline bool
	// toWake are the pipelines that should hear of what a person has asked of this spec.
	toWake []string
}

// Prepare comes before any command is carried out.
func (r *Runner) Prepare(ctx context.Context) error {
	head := &r.Stored.Head
	if slices.ContainsFunc(r.Stored.Commands, movesARelease) {
		for _, promoter := range r.Stored.Promoters {
			r.toWake = append(r.toWake, promoter.Pipeline)
		}
	}
	r.noteLeader()
	file, err := r.Snapshots.InForce(ctx)
	if (head.InForce == nil || head.InForce.DeletesSpec()) && head.Next != nil {
		if file, err = r.Snapshots.Of(ctx, head.Next); r.Snapshots.Damage(head.Next) != nil {
			return nil //nolint:nilerr // The gate reports that.
		}
	}
	r.isPipeline = err == nil && file.Pipeline != nil
	return err
}

// noteLeader keeps track of whether a pipeline follows the spec's revisions, and so will tell of their failure.
func (r *Runner) noteLeader() {
	for _, c := range r.Stored.Commands {
		pipeline, sent := c.Pipeline()
		switch {
		case sent && c.Action != command.Cancel:
			r.Stored.Head.LedBy = pipeline
		case c.Refusal == "" && !c.DryRun && slices.Contains([]command.Action{command.Cancel, command.Retry, command.Rollback}, c.Action):
			r.Stored.Head.LedBy = ""
		}
	}
}

func movesARelease(c state.PendingCommand) bool {
	_, own := c.Pipeline()
	return !own && slices.Contains([]command.Action{
		command.Approve, command.Retry, command.Resume, command.Continue, command.Cancel, command.Rollback, command.Set,
	}, c.Action)
}

// Takes reports whether a command is about releases, and so is left for Run. The rest are about the file, as a spec's are.
func (r *Runner) Takes(c state.PendingCommand) bool {
	if !r.isPipeline || c.Refusal != "" || c.Message != nil {
		return false
	}
	file := r.Stored.Head.Next
	switch c.Action {
	case command.Set, command.Rollback, command.Promote:
		return true
	case command.Approve:
		return file == nil || file.Plan == nil || file.Plan.ID != c.Plan
	case command.Cancel: // Whichever the status is about.
		return !file.Open()
	case command.Retry:
		return file == nil || file.Open() || r.Stored.Head.Pipeline != nil && board{Pipeline: r.Stored.Head.Pipeline}.mayRetry()
	}
	return false
}

// Run comes after the file's own revisions have been driven.
func (r *Runner) Run(ctx context.Context) error {
	file, err := r.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	head := &r.Stored.Head
	if file.Pipeline == nil {
		return r.retire(ctx)
	}
	if head.Pipeline == nil {
		head.Pipeline = &state.Pipeline{}
	}
	r.isPipeline = true
	b := board{Pipeline: head.Pipeline, name: r.Stored.Name, file: file.Pipeline}
	b.followFile()
	roster := &roster{board: b, stored: r.Stored, members: r.Members}
	edited := b.Surveyed != head.InForce.Snapshot
	if err := roster.refresh(ctx, r.Sweep); err != nil {
		return err
	}
	if edited && len(b.Problems) > 0 { // The members may be arriving with the file.
		r.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	}
	err = commands{board: b, stored: r.Stored, roster: roster, outcomes: r.Outcomes, requeue: r.Requeue, takes: r.Takes}.run(ctx)
	if err != nil {
		return err
	}
	if err := r.drive(ctx, b, roster); err != nil {
		return err
	}
	teller{board: b, stored: r.Stored}.announce()
	b.prune()
	return orders{b}.send(ctx, r.Stored, r.Members.Store, r.Queue)
}

// drive moves every stage as far as it can go now.
func (r *Runner) drive(ctx context.Context, b board, roster *roster) error {
	stages := &stages{board: b, head: &r.Stored.Head, members: r.Members, requeue: r.Requeue, seen: map[*state.Stage]position{}, looked: map[*state.Stage]bool{}}
	entry := entry{board: b, head: &r.Stored.Head, roster: roster, stages: stages, requeue: r.Requeue}
	for moved := true; moved; {
		followed, err := stages.follow(ctx)
		if err != nil {
			return err
		}
		if moved, err = entry.admit(ctx); err != nil {
			return err
		}
		moved = moved || followed
	}
	stages.requeueForNextLook()
	return nil
}

// retire is for a file that is not a pipeline, or no longer one. Its members keep the values that they have.
func (r *Runner) retire(ctx context.Context) error {
	for _, pending := range slices.Clone(r.Stored.Commands) {
		if r.Takes(pending) {
			why := "no pipeline is in force here"
			if next := r.Stored.Head.Next; next != nil {
				why += ": " + next.Message
			}
			if err := refuse(ctx, r.Outcomes, pending, why); err != nil {
				return err
			}
		}
	}
	head := &r.Stored.Head
	if head.Pipeline == nil || head.Pipeline.Surveyed == "" && len(head.Pipeline.Enrolled)+len(head.Pipeline.Stages) == 0 || r.Snapshots.Damage(head.InForce) != nil {
		return nil //nolint:nilerr // A file whose snapshot is damaged may still be a pipeline, so its releases stay.
	}
	b := board{Pipeline: head.Pipeline, name: r.Stored.Name, file: &spec.Pipeline{}}
	for _, release := range b.open() {
		end(release, state.Cancelled, "the pipeline is gone")
	}
	b.Stages = nil
	if _, err := (&roster{board: b, stored: r.Stored, members: r.Members}).survey(ctx, nil); err != nil {
		return err
	}
	teller{board: b, stored: r.Stored}.announce()
	*head.Pipeline = state.Pipeline{LastRelease: b.LastRelease, LastOrder: b.LastOrder}
	return nil
}

// WakePipelines comes last. A pipeline that waits for a member looks at it each minute anyway, so this only saves time.
func (r *Runner) WakePipelines(ctx context.Context) error {
	slices.Sort(r.toWake)
	for _, name := range slices.Compact(r.toWake) {
		if err := wake.Send(ctx, r.Queue, wake.Up{Spec: name}, 0); err != nil {
			return err
		}
	}
	return nil
}
