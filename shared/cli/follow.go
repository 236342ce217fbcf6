package cli

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/status"
)

const pollEvery = 300 * time.Millisecond

// followRevision polls a spec's status, which need not exist yet, until pick names a revision,
// and shows that revision until it is at rest. It gives the exit status for where it ended.
// pick sees every status that is read, the last one too.
func (a *app) followRevision(ctx context.Context, s *site, name string, pick func(status.Status) (revision int, ok bool)) (code int, err error) {
	progress := newTracker(a.out)
	defer progress.close()
	revision, picked := 0, false
	err = a.poll(ctx, s, name, func() (bool, error) {
		current, err := s.status(ctx, name)
		if errors.Is(err, platform.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if number, ok := pick(current.AboutFile()); ok {
			revision, picked = number, true
		} else if !picked {
			return false, nil
		}
		current = aboutRevision(current, revision)
		progress.show(current)
		code = exitFor(current.Phase)
		return atRest(current.Phase), nil
	})
	return code, err
}

func atRest(phase status.Phase) bool { return phase != status.Applying && phase != status.RollingBack }

// aboutRevision turns a status into that of one revision, which may no longer be the newest.
func aboutRevision(s status.Status, revision int) status.Status {
	s = s.AboutFile()
	s.Pipeline = status.Pipeline{} // Its releases are no part of a revision of its file.
	switch {
	case s.Revision == revision:
	case s.InForce != nil && s.InForce.Revision == revision:
		s.Condition = s.InForce.Condition
	case s.Revision == 0 && (s.InForce == nil || s.InForce.Revision < revision):
		s.Condition = status.Condition{Phase: status.Waiting, Message: "it has not started, and the newest upload is " + string(s.Phase)}
	default:
		s.Condition = status.Condition{Phase: status.Superseded}
	}
	s.Revision = revision
	return s
}

// poll asks until something about a spec has finished. In a folder, it sees to it that the spec moves.
func (a *app) poll(ctx context.Context, s *site, name string, finished func() (bool, error)) error {
	return a.pollSpecs(ctx, s, []string{name}, (*runner.Runner).Drain, finished)
}

// shift is how much a stand-in for the worker does at a time.
type shift func(*runner.Runner, context.Context) error

// pollSpecs starts a new shift whenever the last has ended, and so also delivers the wake-ups of a spec at rest, which count its instances.
func (a *app) pollSpecs(ctx context.Context, s *site, names []string, work shift, finished func() (bool, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	var standing sync.WaitGroup
	defer standing.Wait()
	defer cancel()
	// The stand-in works beside the polling, so that progress shows. This holds its result while it is idle.
	idle := make(chan error, 1)
	idle <- nil
	// Its first run often does all there is to do, so the end of that one cuts the pause short.
	firstRun := make(chan struct{}, 1)
	ranOnce := sync.OnceFunc(func() { firstRun <- struct{}{} })
	for {
		done, err := finished()
		if err != nil && !errors.Is(err, errDamagedStatus) {
			return err
		}
		if done && err == nil {
			standing.Wait() // No shift is cut short.
			return nil
		}
		select {
		case err := <-idle:
			if err != nil {
				return err
			}
			if s.folder != nil {
				standing.Go(func() {
					defer ranOnce()
					idle <- a.standIn(ctx, s, names, work)
				})
			}
		default:
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-firstRun:
		case <-time.After(pollEvery):
		}
	}
}

func sleepUnlessStopped(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(span):
		return nil
	}
}

// standIn does the worker's part in a folder that no `specdrop run` is watching.
func (a *app) standIn(ctx context.Context, s *site, names []string, work shift) error {
	unlock, err := s.folder.LockRunner()
	if errors.Is(err, local.ErrRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	err = work(runner.New(s.Engine, a.logger()), ctx)
	if failed, ok := errors.AsType[*runner.FailedError](err); ok && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(failed.Specs, name) }) {
		return nil // Another spec's trouble has been logged.
	}
	return err
}
