package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/cli/filewatch"
	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/status"
)

func (a *app) runCommand() *cobra.Command {
	var once, simulated bool
	cmd := &cobra.Command{
		Use:   "run --dir DIR",
		Short: "Do the functions' work in one process, and watch the folder",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.dir == "" {
				return usageError("run needs --dir")
			}
			if err := a.chooseClouds(cmd.Context(), simulated); err != nil {
				return err
			}
			return a.with(cmd.Context(), func(s *site) error { return a.run(cmd.Context(), s, once) })
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "end when every spec is at rest")
	cmd.Flags().BoolVar(&simulated, "sandbox", false, "use built-in simulated clouds, kept in the folder, instead of real ones")
	return cmd
}

// chooseClouds keeps a folder to one side: state about simulated objects must never meet real ones.
func (a *app) chooseClouds(ctx context.Context, simulated bool) error {
	switch {
	case simulated == a.sandboxed():
		return nil
	case !simulated:
		return usageError("%s has been run with --sandbox, and its state is about simulated clouds: add --sandbox, or use another folder", a.dir)
	}
	return a.with(ctx, func(s *site) error {
		owns, err := s.OwnsAnything(ctx)
		if err != nil {
			return err
		}
		if owns {
			return usageError("%s manages objects outside the sandbox: copy its specs to another folder to try them with --sandbox", a.dir)
		}
		return os.Mkdir(a.sandboxDir(), 0o700)
	})
}

func (a *app) run(ctx context.Context, s *site, once bool) error {
	unlock, err := s.folder.LockRunner()
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.folder.CheckState(ctx); errors.Is(err, local.ErrDamaged) {
		return fmt.Errorf("%w\nNothing was changed. Restore it from a backup: without it, every object has to be imported again", err)
	} else if err != nil {
		return err
	}
	if err := s.folder.RevealMessages(ctx); err != nil {
		return err
	}
	narrator := &narrator{Bucket: s.Platform.Bucket, tracker: newTracker(a.out)}
	s.Platform.Bucket = narrator
	if s.sandbox != nil {
		s.sandbox.OnCall(a.printWrite)
	}
	if a.SetGCPercent != nil {
		a.SetGCPercent(50) // As in the worker function: a worker mostly waits, so memory counts for more than time.
	}
	r := runner.New(s.Engine, a.logger())
	r.BeforeWake = func(ctx context.Context, changed []string) error { return noteFolderMoves(ctx, a, s, changed) }
	if !once {
		if a.NotifiesOfFiles {
			files := filewatch.New(a.dir, runner.Folders(), a.logger())
			defer files.Close()
			r.Notifications = files
		}
		a.out.printf("Watching %s. Press Ctrl-C to stop.", a.dir)
		return r.Watch(ctx)
	}
	if err := r.Once(ctx); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped before every spec had finished; run again to go on: %w", ctx.Err())
		}
		return err
	}
	all, unread, err := s.statuses(ctx)
	if err != nil {
		return err
	}
	for _, current := range all {
		narrator.tell(current) // A spec that needed nothing has not been heard of.
	}
	for _, current := range all {
		if advice := current.Advice(); len(advice) > 0 && exitFor(current.Phase) != exitFine {
			a.printAdvice(a.out, advice[:1])
		}
	}
	return cmp.Or(unread, exitWith(exitForAll(all)))
}

// narrator prints each status as it is written.
type narrator struct {
	platform.Bucket
	mu      sync.Mutex
	tracker *tracker
}

func (n *narrator) Put(ctx context.Context, key string, body []byte) (string, error) {
	version, err := n.Bucket.Put(ctx, key, body)
	var written status.Status
	if _, isStatus := layout.StatusName(key); isStatus && err == nil && json.Unmarshal(body, &written) == nil {
		n.tell(written)
	}
	return version, err
}

func (n *narrator) tell(s status.Status) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tracker.headline(s)
}
