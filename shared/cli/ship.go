package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) shipCommands() []*cobra.Command {
	return []*cobra.Command{newPlanCommand(a), newPushCommand(a), newDestroyCommand(a)}
}

// teller gives the app that prints progress: on standard error, while standard output is for JSON.
func (a *app) teller(asJSON bool) *app {
	teller := *a
	if asJSON {
		teller.out = a.err
	}
	return &teller
}

// ask has the worker plan a draft. In a folder, the command is its own worker.
func (a *app) ask(ctx context.Context, s *site, name string, draft engine.Draft) (answer engine.Answer, err error) {
	if s.folder != nil {
		return s.Answer(ctx, name, draft), ctx.Err()
	}
	body, err := draft.Encode()
	if err != nil {
		return answer, err
	}
	preview := layout.NewDraft(name)
	if _, err := s.Platform.Bucket.Put(ctx, preview.Key(), body); err != nil {
		return answer, err
	}
	err = a.poll(ctx, s, name, func() (bool, error) {
		object, err := s.Platform.Bucket.Get(ctx, preview.AnswerKey(), status.MaxBytes)
		if errors.Is(err, platform.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		return true, json.Unmarshal(object.Body, &answer)
	})
	if err == nil && answer.Source.SHA256 != platform.Address(body) {
		err = fmt.Errorf("%s was overwritten before the worker read it", preview.Key())
	}
	return answer, err
}

// faultsIn gives why an answer has no plan.
func faultsIn(answer engine.Answer) error {
	if len(answer.Errors) == 0 {
		return errors.New(answer.Message)
	}
	var faults spec.Errors
	for _, fault := range answer.Errors {
		faults = append(faults, spec.Error(fault))
	}
	return faults
}

// within gives do a time to end in. Running out of it is a wait, not a failure.
func within(ctx context.Context, timeout time.Duration, unfinished string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := do(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &exitError{code: exitWaiting, cause: fmt.Errorf("after %s, %s", timeout, unfinished)}
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped, and %s", unfinished)
	}
	return err
}
