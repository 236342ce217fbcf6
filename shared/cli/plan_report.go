package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"
	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
)

// parallelPlans is twice the calls that a worker has open to one account, as a plan spends time on the bucket too.
const parallelPlans = 32

// planReport is what pushing a folder would do. It is also what --json prints.
type planReport struct {
	Specs []*plannedSpec `json:"specs"`
	// Removed are the keys that --prune takes from the bucket. Without it, they are LeftBehind.
	Removed    []string `json:"removed"`
	LeftBehind []string `json:"leftBehind"`
	// Errors would stop the push, and Warnings would not. Neither is about one spec's plan.
	Errors        []string `json:"errors"`
	Warnings      []string `json:"warnings"`
	NeedsApproval bool     `json:"needsApproval"`
}

type plannedSpec struct {
	engine.Answer
	// Deleted says that the plan is that of the spec's deletion.
	Deleted bool `json:"deleted,omitempty"`
	// faults say why there is no plan, with local paths.
	faults []string
	// given are the other specs' outputs that it was planned with.
	given plannedOutputs
}

// unchanged reports whether there is nothing to say of the spec.
func (p *plannedSpec) unchanged() bool {
	return p.Phase == engine.Planned && !p.Deleted && p.MovedFrom == "" && len(p.Changes)+len(p.Warnings)+len(p.Waits) == 0
}

// planAll plans every spec side by side.
func (sh *shipment) planAll(ctx context.Context) (*planReport, error) {
	report := &planReport{Specs: []*plannedSpec{}, Removed: []string{}, LeftBehind: sh.lackingKeys(), Errors: []string{}, Warnings: []string{}}
	deleted := sh.deleting
	if sh.prune {
		report.Removed, report.LeftBehind = report.LeftBehind, report.Removed
		deleted = slices.Concat(deleted, sh.lackingSpecs())
	}
	group, planning := errgroup.WithContext(ctx)
	group.SetLimit(parallelPlans)
	for _, name := range slices.Sorted(slices.Values(slices.Concat(sh.specs, deleted))) {
		_, local := sh.files[layout.SpecKey(name)]
		planned := &plannedSpec{Deleted: !local}
		report.Specs = append(report.Specs, planned)
		group.Go(func() (err error) {
			if local {
				planned.Answer, err = sh.preview(planning, name)
			} else {
				planned.Answer, err = sh.app.ask(planning, sh.site, name, engine.Draft{layout.SpecKey(name): nil})
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := sh.followOutputs(ctx, report.Specs); err != nil {
		return nil, err
	}
	return report, sh.complete(ctx, report)
}

// complete adds what the command knows itself to the worker's answers.
func (sh *shipment) complete(ctx context.Context, report *planReport) error {
	for _, planned := range report.Specs {
		report.NeedsApproval = report.NeedsApproval || planned.NeedsApproval
		if planned.Phase != engine.Planned {
			planned.faults = sh.src.faultLines(layout.SpecKey(planned.Spec), faultsIn(planned.Answer))
		}
		if move, moves := sh.moveTo(planned.Spec); moves {
			if err := sh.refuseMove(move, planned.Answer); err != nil {
				report.Errors = append(report.Errors, err.Error())
			}
		}
		if planned.Deleted {
			continue
		}
		r, err := sh.read(ctx, planned.Spec)
		if err != nil {
			return err
		}
		sh.foreseeWay(r, &planned.Preview)
		report.Warnings = append(report.Warnings, sh.warningsOf(r)...)
	}
	files, shared, err := sh.withFilesRead(ctx)
	if err != nil {
		return err
	}
	report.Errors = append(report.Errors, shared...)
	unused, err := sh.unusedValues(ctx, files)
	if err != nil {
		return err
	}
	beyond, err := sh.changesBeyond(ctx, files)
	report.Warnings = distinct(append(report.Warnings, slices.Concat(unused, beyond)...))
	return err
}

// changesBeyond warns of the changed values files and libraries that lie outside a folder, and that its push would upload too.
func (sh *shipment) changesBeyond(ctx context.Context, files parcel) (warnings []string, err error) {
	for _, key := range files.keys() {
		if strings.HasPrefix(key, sh.src.folder) {
			continue
		}
		stored, err := sh.fromBucket(ctx, key)
		if unlessAbsentOrLong(err) != nil {
			return nil, err
		}
		if !bytes.Equal(stored, files[key]) {
			warnings = append(warnings, fmt.Sprintf("%s changes too, and specs outside %s that read it are not planned here", sh.src.shown(key), sh.src.folder))
		}
	}
	return warnings, nil
}

// distinct keeps the first of each line, in order.
func distinct(lines []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(lines, func(line string) bool {
		repeated := seen[line]
		seen[line] = true
		return repeated
	})
}

// faults are all the reasons for which the plan is not whole.
func (r *planReport) faults() (lines []string) {
	for _, planned := range r.Specs {
		lines = append(lines, planned.faults...)
	}
	return distinct(append(lines, r.Errors...))
}

// summary counts the specs by what happens to them. Each counts once, apart from those that would wait.
func (r *planReport) summary() string {
	const unplanned, removed, moved, changed, unchanged = "with errors", "to delete", "to move", "to change", "unchanged"
	totals, approvals := map[string]int{}, 0
	for _, planned := range r.Specs {
		switch {
		case planned.Phase != engine.Planned:
			totals[unplanned]++
		case planned.Deleted:
			totals[removed]++
		case planned.MovedFrom != "":
			totals[moved]++
		case len(planned.Changes)+len(planned.Waits) > 0:
			totals[changed]++
		default:
			totals[unchanged]++
		}
		if planned.NeedsApproval {
			approvals++
		}
	}
	var parts []string
	for _, fate := range []string{unplanned, changed, moved, removed, unchanged} {
		if totals[fate] > 0 {
			parts = append(parts, fmt.Sprint(totals[fate], " ", fate))
		}
	}
	text := count(len(r.Specs), "spec")
	if len(parts) > 0 {
		text += ": " + strings.Join(parts, ", ")
	}
	if approvals > 0 {
		text += fmt.Sprintf(". %d would wait for approval", approvals)
	}
	return text + "."
}

// headline says in a few words what happens to a spec. quote sets another spec's name.
func (p *plannedSpec) headline(quote func(string) string) string {
	var parts []string
	if p.Deleted {
		parts = append(parts, "deleted")
	}
	if p.MovedFrom != "" {
		parts = append(parts, "moves from "+quote(p.MovedFrom))
	}
	switch {
	case p.Phase == status.Invalid:
		parts = append(parts, "invalid")
	case p.Phase != engine.Planned:
		parts = append(parts, "no plan")
	case p.Incomplete:
		parts = append(parts, notKnownYet)
	case len(p.Changes) == 0:
		parts = append(parts, "no changes")
	default:
		parts = append(parts, tally(p.Changes))
	}
	return strings.Join(parts, ", ")
}

// printDetails prints what lies under the headline, indented.
func (p *plannedSpec) printDetails(out *printer) {
	printChanges(out, p.Changes)
	printWarnings(out, p.Warnings)
	printWaits(out, "  ", p.Preview)
}

func (r *planReport) print(out *printer) {
	for _, planned := range r.Specs {
		if !planned.unchanged() {
			out.print(paint(color.Bold, "%s", planned.Spec), unstyled(": "+planned.headline(func(name string) string { return name })))
			planned.printDetails(out)
		}
	}
	for _, key := range r.Removed {
		out.printf("would remove %s", key)
	}
	printLeftBehind(out, r.LeftBehind)
	for _, warning := range r.Warnings {
		out.print(paint(color.FgYellow, "warning"), unstyled(": "+warning))
	}
	out.print(paint(color.Bold, "%s", r.summary()))
}

func printLeftBehind(out *printer, keys []string) {
	for _, key := range keys {
		out.printf("left behind %s: the folder does not have it, and --prune would remove it", key)
	}
}
