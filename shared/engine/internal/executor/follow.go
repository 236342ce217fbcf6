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
	"github.com/specdrop/specdrop/shared/status"
)

// Follow looks at how the records' operations and rolls are going.
func (e *Executor) Follow(records []*state.Record) []Call {
	var calls []Call
	for _, r := range records {
		if (r.Operation != nil || r.Roll.InFlight()) && len(calls) < RoundSize && e.Due(r) {
			calls = append(calls, Call{record: r, send: func(ctx context.Context) (outcome, error) {
				kind, err := e.client.Kind(r.Type)
				if err != nil {
					return outcome{}, err
				}
				return follow(ctx, r, kind)
			}})
		}
	}
	return calls
}

func follow(ctx context.Context, r *state.Record, kind resource.Kind) (outcome, error) {
	follower, follows := kind.(resource.Follower)
	roller, rolls := kind.(resource.Roller)
	switch {
	case r.Operation != nil && follows:
		return followOperation(ctx, r, follower, kind.Declaration())
	case r.Operation == nil && rolls && r.Roll.Stage() == state.RollStarting:
		return recoverRoll(ctx, r, roller)
	case r.Operation == nil && rolls:
		return followRoll(ctx, r, roller)
	}
	return outcome{}, resource.Refuse(fmt.Errorf("this version of specdrop cannot follow work on a %s", r.Type))
}

func followOperation(ctx context.Context, r *state.Record, follower resource.Follower, decl *resource.Declaration) (outcome, error) {
	op := r.Operation
	progress, err := follower.Follow(ctx, r.Ref(), resource.Operation(*op))
	if err != nil {
		return outcome{}, cloud.Blind(err)
	}
	r.Waiting = ""
	switch progress.State {
	case resource.Running:
		r.Waiting = status.Reason(progress.WaitingFor)
		r.Note = cmp.Or(progress.Message, fmt.Sprintf("the %s is under way", op.Verb))
		return outcome{again: timing.NextPoll(op.StartedAt)}, nil
	case resource.Succeeded:
		r.Operation, r.WrittenAt = nil, time.Now()
		r.Outputs = r.Outputs.With(progress.Outputs)
		if op.Verb == resource.Creating || op.Verb == resource.Updating {
			confirm(r, decl)
		}
		return outcome{gone: op.Verb == resource.Deleting}, nil
	}
	return outcome{}, resource.Refuse(fmt.Errorf("the %s failed: %s", op.Verb, progress.Message))
}
