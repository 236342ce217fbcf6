package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

type pushOptions struct {
	shipOptions
	wait, asJSON bool
	by           command.Attribution
}

// pushReport is what --json prints.
type pushReport struct {
	// ID is what `rollback --of` takes.
	ID        string        `json:"id"`
	Uploaded  []string      `json:"uploaded"`
	Unchanged []string      `json:"unchanged"`
	Specs     []*pushedSpec `json:"specs"`
	// Affected are the bucket's other specs that may read what was uploaded.
	Affected []string `json:"affected"`
	// Users are those of them that may use a changed library. They are listed only with --wait, which follows them too.
	Users []*pushedSpec `json:"users,omitempty"`
	Moved []movedSpec   `json:"moved"`
	// Removed are the keys that --prune took from the bucket, and Pruned the specs among them. Without it, they are LeftBehind.
	Removed    []string       `json:"removed"`
	Pruned     []*removedSpec `json:"pruned"`
	LeftBehind []string       `json:"leftBehind"`
}

type movedSpec struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// pushedSpec has a revision and a phase only after --wait.
type pushedSpec struct {
	Spec     string        `json:"spec"`
	Source   status.Source `json:"source"`
	Revision int           `json:"revision,omitempty"`
	*status.Condition
	// Untouched is set for a spec of a folder that the push has left as it was. It is neither followed nor judged.
	Untouched bool `json:"untouched,omitempty"`

	// before is the status from before the push, if the push may leave the spec untouched.
	before *status.Status
	// usesPush is the push's id, for a spec that the push reaches only through a library.
	usesPush string
	// references are as in its status.
	references map[string]string
}

func newPushCommand(a *app) *cobra.Command {
	var o pushOptions
	var notes annotations
	cmd := &cobra.Command{
		Use:   "push PATH",
		Short: "Upload a spec or a folder, with values and files, as one revision of each spec",
		Long: "Upload a spec or a folder, with values and files, as one revision of each spec.\n\n" +
			"If anything is invalid, nothing is uploaded. What is unchanged is skipped. A spec that has a\n" +
			"new name in the folder moves, with all that it owns. Nothing else is removed without --prune,\n" +
			"and what a pruned spec owns is deleted only once that is approved.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notes.addTo(&o.by); err != nil {
				return err
			}
			return a.withShipment(cmd.Context(), args[0], o.shipOptions, func(sh *shipment) error { return sh.push(cmd.Context(), o) })
		},
	}
	cmd.Flags().StringVar(&o.as, "as", "", "push one file as this `spec` (default: its path below a specs folder, or its file name)")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "follow the upload until each spec that it changes is at rest")
	cmd.Flags().DurationVar(&o.timeout, "timeout", time.Hour, "how long to wait")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the outcome as JSON, and progress on standard error")
	o.addFolderFlags(cmd)
	notes.addFlag(cmd)
	return cmd
}

func (sh *shipment) push(ctx context.Context, o pushOptions) error {
	s, teller := sh.site, sh.app.teller(o.asJSON)
	parcel, err := sh.pack(ctx)
	if err != nil {
		return err
	}
	before := map[string]*status.Status{}
	if o.wait && sh.src.folder != "" { // A spec that is pushed by itself is always judged.
		before = s.statusesOfSameText(ctx, parcel)
	}
	pruned, err := sh.clear(ctx)
	if err != nil {
		return err
	}
	report, err := s.deliver(ctx, parcel, o.wait, o.by)
	if err != nil {
		return err
	}
	sh.addRemovals(&report, pruned)
	for _, pushed := range report.Specs {
		pushed.before = before[pushed.Spec]
	}
	teller.printPushed(report)
	followed := slices.Concat(report.Specs, report.Users)
	if o.wait {
		err = within(ctx, o.timeout, "not every spec is at rest; the upload stands", func(ctx context.Context) error {
			err := teller.followPushed(ctx, s, followed)
			for i := 0; i < len(report.Pruned) && err == nil; i++ {
				err = report.Pruned[i].follow(ctx, teller, s)
			}
			return err
		})
	}
	if o.asJSON {
		err = errors.Join(err, printJSON(sh.app.out, report))
	}
	code := exitFine
	for _, pushed := range followed {
		if pushed.Condition != nil && !pushed.Untouched {
			code = worse(code, exitFor(pushed.Phase))
		}
	}
	for _, removed := range report.Pruned {
		code = worse(code, removed.exit())
	}
	return cmp.Or(err, exitWith(code))
}

func (sh *shipment) addRemovals(report *pushReport, pruned []string) {
	report.Moved, report.Pruned = []movedSpec{}, []*removedSpec{}
	for _, m := range sh.moves {
		report.Moved = append(report.Moved, movedSpec{m.From, m.To})
	}
	for _, name := range pruned {
		report.Pruned = append(report.Pruned, &removedSpec{Spec: name})
	}
	if report.Removed, report.LeftBehind = []string{}, sh.lackingKeys(); sh.prune {
		report.Removed, report.LeftBehind = report.LeftBehind, report.Removed
	}
}

func (a *app) printPushed(report pushReport) {
	for _, key := range report.Uploaded {
		a.out.printf("uploaded %s", key)
	}
	for _, moved := range report.Moved {
		a.out.printf("moved %s to %s", moved.From, moved.To)
	}
	for _, key := range report.Removed {
		a.out.printf("removed %s", key)
	}
	printLeftBehind(a.out, report.LeftBehind)
	for _, pushed := range report.Specs {
		if pushed.Condition != nil {
			a.out.printf("%s is left to another push, which began while this one ran", pushed.Spec)
		}
	}
	for _, name := range report.Affected {
		a.out.printf("%s is not in this push, but may read what it changes", name)
	}
	a.out.printf("Pushed %s: %s uploaded, %d unchanged.", count(len(report.Specs), "spec"), count(len(report.Uploaded), "file"), len(report.Unchanged))
	if len(report.Pruned) > 0 {
		a.out.printf("What the removed specs own is deleted once that is approved.")
	}
	if len(report.Uploaded) == 0 {
		a.out.printf("The push's id is %s.", report.ID)
	} else {
		a.out.printf("The push's id is %s. To undo it: %s", report.ID, a.suggestion("rollback", "*", "--of", report.ID))
	}
}
