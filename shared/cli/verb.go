package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/runner"
	"github.com/specdrop/specdrop/shared/status"
)

const pollEvery = 300 * time.Millisecond

// verb completes a CLI command that sends what build makes of its arguments.
func (a *app) verb(cmd *cobra.Command, build func(args []string) (command.Command, error)) *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd.Flags().BoolVar(&wait, "wait", false, "follow the command until its spec is at rest")
	cmd.Flags().DurationVar(&timeout, "timeout", time.Hour, "how long to wait")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := build(args)
		if err != nil {
			return err
		}
		return a.with(cmd.Context(), func(s *site) error {
			receipts, err := s.Submit(cmd.Context(), c)
			for _, r := range receipts {
				a.printReceipt(c, r)
			}
			if err != nil || !wait {
				return err
			}
			return a.follow(cmd.Context(), s, receipts, timeout)
		})
	}
	return cmd
}

func (a *app) printReceipt(c command.Command, r engine.Receipt) {
	if r.Duplicate {
		a.out.printf("%s: the id %s has been seen before, so %s is not repeated", r.Spec, r.ID, c.Action)
	} else {
		a.out.printf("%s: %s recorded as %s", r.Spec, c.Action, r.ID)
	}
}

func (a *app) follow(ctx context.Context, s *site, receipts []engine.Receipt, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	code := exitFine
	for _, r := range receipts {
		one, err := a.followOne(ctx, s, r)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return &exitError{code: exitWaiting, cause: fmt.Errorf("%s is not at rest after %s; the command stays recorded", r.Spec, timeout)}
		}
		if err != nil {
			return err
		}
		code = worse(code, one)
	}
	return exitWith(code)
}

// followOne waits for the command's own outcome, and then for a status that includes it.
func (a *app) followOne(ctx context.Context, s *site, r engine.Receipt) (code int, err error) {
	var outcome *status.Event
	err = a.poll(ctx, s, func() (bool, error) {
		outcome, err = s.Outcome(ctx, r)
		return outcome != nil, err
	})
	if err != nil {
		return 0, err
	}
	a.out.printf("%s", describeEvent(*outcome))
	if outcome.Command.Outcome != status.Done {
		return exitFailed, nil
	}
	if outcome.Revision == 0 { // It was about resources, and has ended.
		return exitFine, nil
	}
	shown := ""
	err = a.poll(ctx, s, func() (bool, error) {
		current, err := s.status(ctx, r.Spec)
		if err != nil || current.Sequence < outcome.Sequence {
			return false, err
		}
		current = aboutRevision(current, outcome.Revision)
		if line := headline(current); line != shown {
			a.out.printf("%s", line)
			shown = line
		}
		code = exitFor(current.Phase)
		return current.Phase != status.Applying, nil
	})
	return code, err
}

// aboutRevision turns a status into that of one revision, which may no longer be the newest.
func aboutRevision(s status.Status, revision int) status.Status {
	switch {
	case s.Revision == revision:
	case s.InForce != nil && s.InForce.Revision == revision:
		s.Standing = s.InForce.Standing
	case s.Revision == 0 && (s.InForce == nil || s.InForce.Revision < revision):
		s.Standing = status.Standing{Phase: status.Waiting, Message: "it has not started, and the newest upload is " + string(s.Phase)}
	default:
		s.Standing = status.Standing{Phase: status.Superseded}
	}
	s.Revision = revision
	return s
}

func (a *app) poll(ctx context.Context, s *site, finished func() (bool, error)) error {
	for {
		if done, err := finished(); done || err != nil {
			return err
		}
		if err := a.standIn(ctx, s); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// standIn does the worker's part in a folder that no `specdrop run` is watching.
func (a *app) standIn(ctx context.Context, s *site) error {
	if s.folder == nil {
		return nil
	}
	unlock, err := s.folder.LockRunner()
	if errors.Is(err, local.ErrRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	return runner.New(s.Engine, a.logger()).Drain(ctx)
}
