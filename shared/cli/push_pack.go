package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// parcel is what a push puts in the bucket: each file's content, by key. Nil content removes a file that specs read.
type parcel map[string][]byte

func (p parcel) keys() []string { return slices.Sorted(maps.Keys(p)) }

// specs names the specs and pipelines, which get revisions. Libraries do not.
func (p parcel) specs() []string {
	return specsAmong(slices.DeleteFunc(p.keys(), func(key string) bool { return isLibrary(key, p[key]) }))
}

// faultPrinter prints each line once, as many specs may share one faulty values file.
type faultPrinter struct {
	out  *printer
	told map[string]bool
}

func newFaultPrinter(out *printer) faultPrinter { return faultPrinter{out, map[string]bool{}} }

func (f faultPrinter) print(lines ...string) {
	for _, line := range lines {
		if !f.told[line] {
			f.told[line] = true
			f.out.printf("%s", line)
		}
	}
}

// faultLines gives each fault with the local path of its file.
func (src *source) faultLines(key string, faults error) []string {
	return faultLines(src.shown(key), src.localized(faults))
}

// pack gathers and checks what is to be pushed, and prints every fault before it fails.
func (sh *shipment) pack(ctx context.Context) (parcel, error) {
	var mu sync.Mutex
	names, verdicts := sh.specs, map[string]error{}
	err := inParallel(ctx, names, func(ctx context.Context, name string) error {
		faults, err := sh.judge(ctx, name)
		mu.Lock()
		defer mu.Unlock()
		verdicts[name] = faults
		return err
	})
	if err != nil {
		return nil, err
	}
	warnings, faults := newFaultPrinter(sh.app.err), newFaultPrinter(sh.app.err)
	for _, name := range names {
		r, err := sh.read(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, warning := range sh.warningsOf(r) {
			warnings.print("warning: " + warning)
		}
		if verdicts[name] != nil {
			faults.print(sh.src.faultLines(layout.SpecKey(name), verdicts[name])...)
		}
	}
	p, shared, err := sh.withFilesRead(ctx)
	if err != nil {
		return nil, err
	}
	if faults.print(shared...); len(faults.told) > 0 {
		return nil, errors.New("nothing was uploaded")
	}
	for key := range sh.lacking {
		if _, isSpec := layout.SpecName(key); sh.prune && (!isSpec || sh.lackingLibraries[key]) {
			p[key] = nil
		}
	}
	return p, nil
}

func (sh *shipment) warningsOf(r *reading) (lines []string) {
	if r.spec == nil {
		return nil
	}
	for _, m := range sh.moves {
		if _, refers := r.spec.References[m.From]; refers {
			lines = append(lines, fmt.Sprintf("%s refers to %s, which moves to %s: change that before another spec takes the old name", r.name, m.From, m.To))
		}
	}
	return append(lines, sh.src.faultLines("", spec.Errors(r.spec.Warnings))...)
}

// judge leaves the last word to the worker, if the spec moves, or may be at fault only for lack of what the command cannot see.
func (sh *shipment) judge(ctx context.Context, name string) (faults, err error) {
	r, err := sh.read(ctx, name)
	if err != nil {
		return nil, err
	}
	move, moves := sh.moveTo(name)
	if !moves && (r.faults == nil || !sh.workerKnowsMore(ctx, name, r)) {
		return r.faults, nil
	}
	err = within(ctx, sh.timeout, "the worker has not checked "+name+", and nothing was uploaded", func(ctx context.Context) error {
		answer, err := sh.preview(ctx, name)
		if answer.Phase == status.Invalid {
			faults = faultsIn(answer)
		} else if moves {
			faults = sh.refuseMove(move, answer)
		}
		return err
	})
	return faults, err
}

// withFilesRead gives the shipment's files, and the other local ones that its specs read. It also gives the faults that
// are no one spec's: cycles, and what values files and libraries have by themselves, for the sake of specs that are only in the bucket.
func (sh *shipment) withFilesRead(ctx context.Context) (p parcel, faults []string, err error) {
	p, specs := maps.Clone(sh.files), map[string]*spec.Spec{}
	for _, name := range sh.specs {
		r, err := sh.read(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(p, r.draft)
		specs[name] = r.spec
	}
	for _, key := range p.keys() {
		var fault error
		switch file := (spec.Source{Name: strings.TrimPrefix(key, layout.Specs), Text: p[key]}); {
		case file.Text == nil:
		case isValuesKey(key):
			fault = readValues(file)
		case isLibrary(key, file.Text):
			fault = spec.CheckLibrary(file, sh.Catalog)
		}
		if fault != nil {
			faults = append(faults, sh.src.faultLines(key, fault)...)
		}
	}
	return p, append(faults, referenceCycles(specs)...), nil
}

func isValuesKey(key string) bool {
	readers, ok := layout.ReadersOf(key)
	return ok && readers.Below
}
