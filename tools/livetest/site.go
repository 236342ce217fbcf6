package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/status"
)

const specName = "live-test.yaml"

// site is specdrop on a folder with one spec, as `specdrop run --dir` has it.
type site struct {
	dir    string
	folder *local.Platform
	intake *intake.Recorder
	runner *runner.Runner
	unlock func()
}

func openSite(dir string, clouds provider.Clouds, out printer) (*site, error) {
	if err := os.MkdirAll(filepath.Join(dir, layout.Specs), 0o700); err != nil {
		return nil, err
	}
	folder, err := local.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock, err := folder.LockRunner()
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelError}))
	e := engine.New(engine.Options{Platform: folder.Platform, Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks(), Log: log, SoleProcess: true})
	return &site{dir, folder, intake.New(folder.Platform), runner.New(e, log), unlock}, nil
}

// upload follows a spec until it is at rest. It approves a plan that waits, which the person has agreed to beforehand.
func (s *site) upload(ctx context.Context, text []byte) (status.Status, error) {
	if _, err := s.folder.Bucket.Put(ctx, layout.SpecKey(specName), text); err != nil {
		return status.Status{}, err
	}
	now, err := s.settle(ctx)
	if err == nil && now.Phase == status.Waiting && now.Plan != nil && (now.Reason == status.ForApproval || now.Reason == status.Rejected) {
		_, now, err = s.send(ctx, command.Command{Action: command.Approve, Plan: now.Plan.ID})
	}
	return now, err
}

func (s *site) submit(ctx context.Context, c command.Command) ([]intake.Receipt, error) {
	c.ID, c.Spec = uuid.NewString(), specName
	return s.intake.Submit(ctx, c, command.Approver)
}

// send follows a command until the spec is at rest.
func (s *site) send(ctx context.Context, c command.Command) (*status.Event, status.Status, error) {
	receipts, err := s.submit(ctx, c)
	if err != nil {
		return nil, status.Status{}, err
	}
	now, err := s.settle(ctx)
	if err != nil {
		return nil, now, err
	}
	outcome, err := s.intake.Outcome(ctx, receipts[0])
	if err == nil && outcome == nil {
		err = errors.New("the command has no outcome, though the spec is at rest")
	}
	return outcome, now, err
}

// settle gives the latest status with an error too, if there is one to read.
func (s *site) settle(ctx context.Context) (status.Status, error) {
	err := s.folder.RevealMessages(ctx)
	if err == nil {
		err = s.runner.Once(ctx)
	}
	var now status.Status
	object, unread := s.folder.Bucket.Get(context.WithoutCancel(ctx), layout.StatusKey(specName), status.MaxBytes)
	if unread == nil {
		unread = json.Unmarshal(object.Body, &now)
	}
	if err != nil {
		return now, err
	}
	return now, unread
}
