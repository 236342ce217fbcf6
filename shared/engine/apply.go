package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

type mode bool

const (
	startWork mode = true
	// onlyFollow sees what is in flight to its end, and starts nothing.
	onlyFollow mode = false
)

// run applies the revision in force.
type run struct {
	*pass
	mode     mode
	revision *state.Revision
	spec     *spec.Spec
	order    []string
	wants    map[string]*want
	// exposed holds the values of the resources that others may now build on. That is
	// when they are done, except in a rollback, whose rolls go in the opposite order.
	exposed map[string]resource.Values
	done    map[string]bool
	kept    map[*state.Record]bool
	// hold is what keeps the run from starting work, if anything.
	hold *status.Standing
	// unverified are the records whose alarms could not be read.
	unverified map[*state.Record]bool

	// asked and unapproved are what turned out to need an approval that the plan did not foresee.
	asked      []string
	unapproved []status.Change
}

func (p *pass) apply(ctx context.Context, mode mode) error {
	revision := p.head.InForce
	if !revision.Open() {
		return nil
	}
	s, err := p.specOf(ctx, revision)
	if err != nil {
		return err
	}
	if err := p.reveal(ctx, s); err != nil {
		return err
	}
	r := &run{
		pass: p, mode: mode, revision: revision, spec: s, order: dependencyOrder(s), hold: p.hold(revision),
		wants: map[string]*want{}, exposed: map[string]resource.Values{}, done: map[string]bool{},
		kept: map[*state.Record]bool{}, unverified: map[*state.Record]bool{},
	}
	if r.hold != nil {
		r.mode = onlyFollow
	}
	r.watchAlarms(ctx)
	stalled, err := p.rounds(ctx, r.choose)
	if stalled && p.head.Halt == nil {
		r.conclude()
	}
	return err
}

func (r *run) choose(ctx context.Context) ([]step, error) {
	r.recoverCreates(ctx)
	steps := r.followSteps(r.state.Records())
	h := r.holdings(r.spec)
	unfinished := r.unfinished(ctx, h)
	// After a failure nothing new starts: a failed wave stops the later ones. A rollback restores all that it can.
	if r.mode == onlyFollow || slices.ContainsFunc(r.state.Records(), hasFailed) && !r.revision.RollingBack() {
		return steps, nil
	}
	if len(r.done) == len(r.order) {
		if _, err := r.spec.ResolveOutputs(r.lookup); err != nil && r.readBack(r.order) {
			return steps, nil
		}
		if r.revision.Restored {
			return steps, nil
		}
		return append(steps, r.deleteSpare(ctx, h)...), nil
	}
	if r.revision.RollingBack() {
		unfinished = r.inRollbackOrder(unfinished)
	}
	more, err := r.converge(ctx, h, unfinished, roundSize-len(steps))
	return append(steps, more...), err
}

func hasFailed(r *state.Record) bool { return r.Failure != "" }

func (r *run) lookup(key string) (resource.Values, bool) { return r.exposed[key], true }

// unfinished marks what is done, and lists the resources whose turn has come and that can move now.
func (r *run) unfinished(ctx context.Context, h *holdings) []*want {
	var wants []*want
	for _, key := range r.order {
		if r.done[key] || slices.ContainsFunc(r.spec.Resources[key].DependsOn, func(k string) bool { return r.exposed[k] == nil }) {
			continue
		}
		w := r.want(ctx, key)
		if w == nil {
			continue
		}
		h.bind(w)
		record := w.record
		if r.revision.RollingBack() && w.exists() && (w.converged() && record.Operation == nil && !warmingUp(record) || hasFailed(record)) {
			r.expose(w)
		}
		switch {
		case (w.borrowed() || w.converged()) && !record.InFlight() && record.Failure == "" && r.baked(w):
			r.attach(w)
			record.StartedAt, record.Note, record.Waiting = time.Time{}, "", ""
			r.done[key], r.kept[record] = true, true
			r.expose(w)
		case record == nil || r.due(record) && (!record.InFlight() || w.importing()):
			wants = append(wants, w)
		}
	}
	return wants
}

func (r *run) expose(w *want) {
	r.exposed[w.key] = w.exposed(cmp.Or(w.record.ID, w.get), w.record.Outputs.With(r.revision.Pinned[w.key]))
}

// converged reports whether the object has been sent all that the spec says.
func (w *want) converged() bool {
	return w.exists() && !w.record.Unsettled && len(w.record.Tried) == 0 && w.decl.Same(w.desired, w.record.Applied)
}

// want is nil if the resource cannot be resolved. That is noted on one of its records.
func (r *run) want(ctx context.Context, key string) *want {
	if w, tried := r.wants[key]; tried {
		return w
	}
	w, err := r.resolve(ctx, r.spec, key, r.lookup)
	if err != nil && r.readBack(r.spec.Resources[key].DependsOn) {
		return nil
	}
	if err != nil {
		w = nil
		record := &state.Record{Address: state.Address{Type: r.spec.Resources[key].Type}}
		if records := r.state.RecordsOf(key); len(records) > 0 {
			record = records[0]
		}
		r.state.Place(record, key)
		r.begin(record)
		r.noteFault(record, err)
	} else {
		r.temper(w)
	}
	r.wants[key] = w
	return w
}

// readBack sends done resources round again to be read, if they never were, and reports
// whether there were any. It is put off until a reference needs more than a create's reply gave.
func (r *run) readBack(keys []string) bool {
	found := false
	for _, key := range keys {
		if record := r.wants[key].record; !record.ReadBack && !hasFailed(record) {
			record.Unsettled, found, r.moved = true, true, true
			r.state.Touch(record)
			delete(r.done, key)
			delete(r.exposed, key)
		}
	}
	return found
}
