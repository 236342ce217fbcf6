package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// destruction is one run of `specdrop destroy`.
type destruction struct {
	app          *app
	wait, asJSON bool
	timeout      time.Duration
}

func newDestroyCommand(a *app) *cobra.Command {
	d := destruction{app: a}
	cmd := &cobra.Command{
		Use:   "destroy SPEC",
		Short: "Remove a spec's file, which asks to delete all that it owns",
		Long:  "Remove a spec's file, which asks to delete all that it owns.\n\nNothing is deleted from a cloud until that plan is approved.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.with(cmd.Context(), func(s *site) error { return d.run(cmd.Context(), s, args[0]) })
		},
	}
	cmd.Flags().BoolVar(&d.wait, "wait", false, "wait for the plan, and show it")
	cmd.Flags().DurationVar(&d.timeout, "timeout", time.Hour, "how long to wait")
	cmd.Flags().BoolVar(&d.asJSON, "json", false, "print the outcome as JSON, and progress on standard error")
	return cmd
}

func (d destruction) run(ctx context.Context, s *site, name string) error {
	teller := d.app.teller(d.asJSON)
	name, err := s.specName(ctx, name)
	if err != nil {
		return err
	}
	hadFile, err := d.remove(ctx, s, name)
	if err != nil {
		return err
	}
	if hadFile {
		teller.out.printf("removed %s", layout.SpecKey(name))
	} else {
		teller.out.printf("%s is gone already", layout.SpecKey(name))
	}
	removed := &removedSpec{Spec: name}
	if d.wait {
		err = within(ctx, d.timeout, "the deletion has no plan yet; the file stays removed", func(ctx context.Context) error {
			return removed.follow(ctx, teller, s)
		})
	} else {
		teller.out.printf("What it owns is deleted once that is approved. To see the plan: %s", d.app.suggestion("status", name))
	}
	if err == nil && d.asJSON {
		err = printJSON(d.app.out, removed)
	}
	if err != nil {
		return err
	}
	return exitWith(removed.exit())
}

func (destruction) remove(ctx context.Context, s *site, name string) (hadFile bool, err error) {
	if err := s.requireInPrefix(name); err != nil {
		return false, err
	}
	var file platform.Object
	if layout.IsSpecName(name) {
		if file, err = s.Platform.Bucket.Get(ctx, layout.SpecKey(name), spec.MaxFileBytes); unlessAbsentOrLong(err) != nil {
			return false, err
		}
	}
	if spec.KindOf(file.Body) == spec.LibraryFile {
		return false, fmt.Errorf("%s is a library, and owns nothing: remove it with push --prune, which checks the specs that use it", name)
	}
	if hadFile = file.VersionID != ""; !hadFile {
		if _, err := s.requireSpec(ctx, name); err != nil {
			return false, err
		}
	}
	// The file goes first: without its note, that of an unfinished move would become a spec of its own.
	if err = s.removeSpec(ctx, name); err == nil {
		err = s.Platform.Bucket.Delete(ctx, layout.MoveKey(name))
	}
	if err != nil {
		return false, fmt.Errorf("removing %s: %w", name, err)
	}
	return hadFile, nil
}

// removedSpec is a spec whose file a command has removed. It has a revision and a phase only after --wait.
type removedSpec struct {
	Spec     string `json:"spec"`
	Revision int    `json:"revision,omitempty"`
	*status.Condition
	// Plan is the id that `approve` takes.
	Plan string `json:"plan,omitempty"`
}

func (r *removedSpec) follow(ctx context.Context, teller *app, s *site) error {
	last, err := teller.followDeletion(ctx, s, r.Spec)
	if err != nil || last == nil {
		return err
	}
	if r.Revision, r.Condition = last.Revision, &last.Condition; waitsWithPlan(*last) {
		r.Plan = last.Plan.ID
	}
	return nil
}

func (r *removedSpec) exit() int {
	if r.Condition == nil {
		return exitFine
	}
	return exitFor(r.Phase)
}
