package cli

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// RenderPlan is what a process would print for a plan.
func RenderPlan(p Process, plan status.Plan) {
	(&app{out: &printer{w: p.Out, window: p.Window}}).renderPlan(plan)
}

// SendThroughTopic waits for a command as on a deployed stack, whose topic reaches only the specs in scope.
func SendThroughTopic(ctx context.Context, p Process, dir, prefix, scope string, c command.Command) error {
	a := &app{Process: p, dir: dir, out: &printer{w: p.Out}, err: &printer{w: p.Err}}
	return a.with(ctx, func(s *site) error {
		s.prefix = prefix
		s.publish = func(ctx context.Context, _ string, message []byte, _ string) error {
			var sent command.Command
			err := json.Unmarshal(message, &sent)
			_, _ = s.recorder.Within(scope).Submit(ctx, sent, command.Operator) // A publisher hears of no refusal.
			return err
		}
		dispatches, err := s.submit(ctx, c, true)
		if err != nil {
			return err
		}
		return a.awaitDispatches(ctx, s, a.out, dispatches, time.Minute)
	})
}

// DeliverThrough pushes files, by key, into a folder whose bucket is wrapped.
func DeliverThrough(ctx context.Context, p Process, dir string, wrap func(platform.Bucket) platform.Bucket, files map[string][]byte) error {
	a := &app{Process: p, dir: dir}
	return a.with(ctx, func(s *site) error {
		s.Platform.Bucket = wrap(s.Platform.Bucket)
		_, err := s.deliver(ctx, files, false, command.Attribution{})
		return err
	})
}

// RollBackThroughTopic is `rollback '*'` as on a deployed stack. One that is older refuses a dry run on its way in.
func RollBackThroughTopic(ctx context.Context, p Process, dir string, older bool) error {
	a := &app{Process: p, dir: dir, out: &printer{w: p.Out}, err: &printer{w: p.Err}}
	return a.with(ctx, func(s *site) error {
		s.publish = func(ctx context.Context, _ string, message []byte, _ string) error {
			sent, err := command.Parse(message)
			if err != nil {
				return err
			}
			if older && sent.DryRun {
				return s.recorder.Refuse(ctx, sent, errors.New(`unknown field "dryRun"`))
			}
			_, err = s.recorder.Submit(ctx, sent, command.Operator)
			return err
		}
		_, err := a.carryOut(ctx, s, command.Command{ID: "undo", Action: command.Rollback, Spec: "*"}, sendOptions{timeout: time.Minute})
		return err
	})
}
