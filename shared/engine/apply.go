package engine

import (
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

// roundSize bounds how many intents a crash can leave unanswered.
const roundSize = 3 * maxCalls

// run applies the revision in force, in rounds: choose steps, save their
// intents, make their calls side by side, and save the results.
type run struct {
	*pass
	mode     mode
	revision *state.Revision
	spec     *spec.Spec
	order    []string
	wants    map[string]*want
	// done holds what each finished resource exposes, and kept their records.
	done map[string]resource.Values
	kept map[*state.Record]bool

	// moved is set when a round changes something without a step.
	moved bool
	// asked and unapproved are what turned out to need an approval that the plan did not foresee.
	asked      []string
	unapproved []status.Change
}

// step is one cloud call about one record. The record's intent is set before it is saved and made.
type step struct {
	record *state.Record
	// call changes only its own record, so steps can run side by side.
	call func(context.Context) (outcome, error)
	// writes marks a call that changes the cloud, and withdraw takes back its intent if it surely did not.
	writes   bool
	withdraw func()
}

type outcome struct {
	// again is when the record can move next. Zero is at once.
	again time.Time
	gone  bool
	// keepBackoff is for a step that only leads up to the call that has been failing.
	keepBackoff bool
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
	r := &run{
		pass: p, mode: mode, revision: revision, spec: s, order: dependencyOrder(s),
		wants: map[string]*want{}, done: map[string]resource.Values{}, kept: map[*state.Record]bool{},
	}
	for {
		if p.budget.spent() {
			p.alarm.workAt(time.Now())
			return nil
		}
		r.moved = false
		steps, err := r.choose(ctx)
		if err != nil {
			return err
		}
		if len(steps) == 0 && !r.moved {
			r.conclude()
			return nil
		}
		if err := r.execute(ctx, steps); err != nil {
			return err
		}
	}
}

func (r *run) choose(ctx context.Context) ([]step, error) {
	r.recoverCreates(ctx)
	records := r.state.Records()
	var steps []step
	for _, record := range records {
		if (record.Operation != nil || record.Roll.Running()) && len(steps) < roundSize && r.due(record) {
			steps = append(steps, r.followStep(record))
		}
	}
	h := r.holdings(r.spec)
	unfinished := r.unfinished(ctx, h)
	// After a failure nothing new starts: a failed wave stops the later ones.
	if r.mode == onlyFollow || slices.ContainsFunc(r.state.Records(), hasFailed) {
		return steps, nil
	}
	if len(r.done) == len(r.order) {
		if _, err := r.spec.ResolveOutputs(r.lookup); err != nil && r.readBack(r.order) {
			return steps, nil
		}
		return append(steps, r.deleteSpare(h)...), nil
	}
	more, err := r.converge(ctx, h, unfinished, roundSize-len(steps))
	return append(steps, more...), err
}

func hasFailed(r *state.Record) bool { return r.Failure != "" }

// due reports whether the record may be worked on now.
func (r *run) due(record *state.Record) bool {
	if !r.parked[record] && time.Now().Before(record.Backoff.NotBefore) {
		r.park(record, record.Backoff.NotBefore)
	}
	return !r.parked[record] && record.Failure == ""
}

func (r *run) park(record *state.Record, until time.Time) {
	r.parked[record] = true
	if record.Waiting == "" {
		r.alarm.workAt(until)
	} else {
		r.alarm.idleUntil(until)
	}
}

func (r *run) lookup(key string) (resource.Values, bool) { return r.done[key], true }

// unfinished marks what is done, and lists the resources whose turn has come and that can move now.
func (r *run) unfinished(ctx context.Context, h *holdings) []*want {
	var wants []*want
	for _, key := range r.order {
		if r.done[key] != nil || slices.ContainsFunc(r.spec.Resources[key].DependsOn, func(k string) bool { return r.done[k] == nil }) {
			continue
		}
		w := r.want(ctx, key)
		if w == nil {
			continue
		}
		h.bind(w)
		switch record := w.record; {
		case w.exists() && w.converged() && !record.InFlight() && r.baked(record) && record.Failure == "":
			r.attach(w)
			record.StartedAt, record.Note, record.Waiting = time.Time{}, "", ""
			r.done[key], r.kept[record] = w.exposed(record.ID, record.Outputs), true
		case record == nil || r.due(record) && (!record.InFlight() || w.importing()):
			wants = append(wants, w)
		}
	}
	return wants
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
	}
	r.wants[key] = w
	return w
}

// readBack sends done resources round again to be read, if they never were, and reports
// whether there were any. It is put off until a reference needs more than a create's reply gave.
func (r *run) readBack(keys []string) bool {
	found := false
	for _, key := range keys {
		if record := r.wants[key].record; !record.ReadBack {
			record.Unsettled, found, r.moved = true, true, true
			r.state.Touch(record)
			delete(r.done, key)
		}
	}
	return found
}

// begin starts the clock on a record's work, unless it is running.
func (r *run) begin(record *state.Record) {
	if record.StartedAt.IsZero() {
		record.StartedAt = time.Now()
	}
	r.state.Touch(record)
}

func (r *run) execute(ctx context.Context, steps []step) error {
	writes := false
	for _, s := range steps {
		r.begin(s.record)
		if s.writes {
			// Withdrawing an offer is a conditional write, so no call reaches an object that has changed hands.
			writes, s.record.Offer = true, nil
		}
	}
	if writes {
		if err := r.state.SaveBeforeCall(ctx, r.lease); err != nil {
			return err
		}
	}
	outcomes, errs := make([]outcome, len(steps)), make([]error, len(steps))
	sideBySide(steps, func(i int, s step) {
		errs[i] = r.caller.call(ctx, s.record.Place, func(ctx context.Context) (err error) {
			outcomes[i], err = s.call(ctx)
			return err
		})
	})
	for i, s := range steps {
		r.noteResult(s, outcomes[i], errs[i])
	}
	return r.save(ctx)
}
