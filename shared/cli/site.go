package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
)

// site is the installation that a command works on: the deployed stack, or a folder.
type site struct {
	*engine.Engine
	folder   *local.Platform  // nil for the deployed stack
	sandbox  *sandbox.Sandbox // nil for real clouds
	recorder *intake.Recorder
	// prefix is the folder under specs/ that a team's credentials reach. It is empty for the whole bucket.
	prefix string
	// publish sends to the deployed stack's topic that a setting names. It is nil for a folder.
	publish func(ctx context.Context, setting string, message []byte, actor string) error
	caller  *caller
}

// declarations is a catalog for commands that call no cloud.
func declarations() *resource.Catalog { return provider.Clouds{}.Catalog() }

func (a *app) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func (a *app) sandboxDir() string { return filepath.Join(a.dir, ".specdrop", "sandbox") }

// sandboxed is true from a folder's first `run --sandbox` on: its state then describes simulated objects.
func (a *app) sandboxed() bool {
	_, err := os.Stat(a.sandboxDir())
	return err == nil
}

// open connects a folder to no cloud, as opening its sandbox takes the right to write.
func (a *app) open(ctx context.Context) (*site, error) {
	if a.dir == "" {
		return a.openStack(ctx)
	}
	if info, err := os.Stat(filepath.Join(a.dir, "specs")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s has no specs folder: --dir takes the folder that holds specs/", a.dir)
	}
	folder, err := local.Open(a.dir)
	if err != nil {
		return nil, err
	}
	return &site{Engine: a.newEngine(folder.Platform, provider.Clouds{}), folder: folder, recorder: intake.New(folder.Platform), caller: &caller{getenv: a.Getenv}}, nil
}

// connectFolder gives a folder's site its clouds.
func (a *app) connectFolder(s *site) (err error) {
	s.folder.Hide(a.Getenv("SPECDROP_SPOT_SECRET"), a.Getenv("SPECDROP_GCP_SECRET"))
	clouds := provider.FromEnv(a.Getenv, s.folder.Secrets)
	if a.sandboxed() {
		if s.sandbox, err = sandbox.New(sandbox.Options{Dir: a.sandboxDir()}); err != nil {
			return err
		}
		clouds = provider.Simulated(s.sandbox.Client())
	}
	s.Engine = a.newEngine(s.folder.Platform, clouds)
	return nil
}

func (a *app) newEngine(services platform.Platform, clouds provider.Clouds) *engine.Engine {
	services.LookUps = clouds.LookUps(services.LookUps)
	// The command advances specs only in a folder, and only while it holds that folder's lock.
	return engine.New(engine.Options{
		Platform: services, Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks(), Log: a.logger(),
		SoleProcess: a.dir != "", ReportFirst: true,
	})
}

// withReadOnly is with for a command that only reads statuses and history.
func (a *app) withReadOnly(ctx context.Context, do func(*site) error) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	return do(s)
}

// with opens the site for the length of do.
func (a *app) with(ctx context.Context, do func(*site) error) error {
	s, err := a.open(ctx)
	if err == nil && s.folder != nil {
		err = a.connectFolder(s)
	}
	if err != nil {
		return err
	}
	err = do(s)
	if s.sandbox != nil {
		if closeErr := s.sandbox.Close(); closeErr != nil {
			return errors.Join(closeErr, err)
		}
	}
	return err
}
