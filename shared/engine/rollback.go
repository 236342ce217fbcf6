package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// restorePoint finds a ready revision by its number, or with 0 the one to go back to from the revision in force.
func (p *pass) restorePoint(number int) *state.RestorePoint {
	inForce := p.head.InForce
	for _, point := range slices.Backward(p.head.Ready) {
		unfinished := inForce.RollingBack() && inForce.Phase != status.Ready && point.Number == inForce.Number
		if point.Number == number || number == 0 && (point.Number < inForce.Number || unfinished) {
			return &point
		}
	}
	return nil
}

func (p *pass) askRollback(to int) (*state.Revision, error) {
	inForce := p.head.InForce
	if inForce == nil {
		return nil, errors.New("no revision has been applied")
	}
	point := p.restorePoint(to)
	switch {
	case point == nil && to == 0:
		return nil, fmt.Errorf("no revision before %d reached ready", inForce.Number)
	case point == nil:
		return nil, fmt.Errorf("revision %d is not among the last %d that reached ready and were not rolled back", to, remembered)
	case point.Number == inForce.Number && inForce.Phase == status.Ready:
		return nil, fmt.Errorf("revision %d is in force already", to)
	}
	if p.head.Next.Open() { // It was written before the trouble was seen, and may bring it back.
		p.cancelNext("a rollback was asked for before it started")
	}
	p.stopEverything(state.Halt{To: point.Number}, "a rollback was asked for")
	if inForce.Restored && p.head.Undone != nil {
		return p.head.Undone, nil
	}
	return inForce, nil
}

// askCancel ends the first there is of: an errand, the run of the revision in force, a revision that waits.
func (p *pass) askCancel() (*state.Revision, error) {
	head := p.head
	switch {
	case head.Errand != nil:
		head.Errand.Cancelled = true
		p.stopRolls("it was cancelled")
		return nil, nil
	case head.InForce.Open():
		p.stopEverything(state.Halt{}, "it was cancelled")
		return head.InForce, nil
	case head.Next.Open():
		p.cancelNext("cancelled before it started")
		return nil, nil
	}
	return nil, errors.New("nothing is under way")
}

func (p *pass) cancelNext(why string) {
	p.head.Next.Standing, p.head.Next.Plan = status.Standing{Phase: status.Cancelled, Message: why}, nil
	p.withdrawOffers()
}

func (p *pass) stopEverything(halt state.Halt, why string) {
	p.head.Halt = &halt
	if p.head.Errand != nil {
		p.head.Errand.Cancelled = true
	}
	p.stopRolls(why)
	p.stand(status.Applying, "", "stopping what is rolling: "+why)
}

func (p *pass) stopRolls(why string) {
	for _, r := range p.state.Records() {
		if r.Roll.Running() && r.Roll.Stop == "" {
			r.Roll.Stop = why
			p.state.Touch(r)
		}
	}
}

// halt sees stopped rolls to their end, and then cancels or rolls back.
func (p *pass) halt(ctx context.Context) error {
	halt := p.head.Halt
	if halt == nil {
		return nil
	}
	if err := p.apply(ctx, onlyFollow); err != nil || p.inFlight() != nil {
		return err
	}
	p.head.Halt = nil
	if point := p.restorePoint(halt.To); halt.To != 0 && point != nil {
		p.rollBack(*point, "a rollback was asked for")
		return nil
	}
	inForce := p.head.InForce
	if !inForce.Restored && !inForce.Mending {
		p.noteFailedContent(inForce)
	}
	p.freshStart()
	p.stand(status.Cancelled, "", "cancelled: what was done stays done, and a stopped roll is still owed")
	return nil
}

// rollBack puts an earlier revision in force, past the gate.
func (p *pass) rollBack(point state.RestorePoint, why string) {
	head := p.head
	if current := head.InForce; !current.Restored && current.Number != point.Number {
		head.Undone = current
		p.noteFailedContent(current)
	}
	if head.Undone != nil {
		head.Undone.Undoing = why
	}
	// A later failure must not return to what has just been found bad.
	head.Ready = slices.DeleteFunc(head.Ready, func(other state.RestorePoint) bool { return other.Number > point.Number })
	head.InForce = &state.Revision{Number: point.Number, Snapshot: point.Snapshot, Source: point.Source, Restored: true, Pinned: point.Pinned}
	p.freshStart()
	p.withdrawOffers()
	for _, r := range p.state.Records() {
		r.Unsettled = r.Real() || r.Borrowed != ""
	}
	p.stand(status.Applying, "", "starting")
}

// temper adapts a resource to a run that is not a revision's first.
func (r *run) temper(w *want) {
	records := r.state.RecordsOf(w.key)
	if r.revision.Mending && len(records) > 0 {
		w.ignored = slices.Concat(w.ignored, records[0].Unmended)
	}
	if !r.revision.Restored {
		return
	}
	w.restoring = true
	for _, p := range w.decl.Properties {
		if p.Has(resource.Size) {
			w.ignored = append(slices.Clip(w.ignored), p.Name)
		}
	}
	if r.revision.RollingBack() {
		w.options.Bake, w.options.Alarms = 0, nil
	}
}

// inRollbackOrder holds back each roll until everything that came after it has gone back, or cannot.
func (r *run) inRollbackOrder(wants []*want) []*want {
	held := map[string]bool{}
	for _, key := range slices.Backward(r.order) {
		declared := r.spec.Resources[key]
		if held[key] || !r.done[key] && !r.stuck(key) {
			for _, dependency := range declared.DependsOn {
				held[dependency] = true
			}
		}
	}
	return slices.DeleteFunc(wants, func(w *want) bool { return w.converged() && held[w.key] && !warmingUp(w.record) })
}

// warmingUp is true of a replacement that does not serve yet, and that no roll will prove.
func warmingUp(r *state.Record) bool { return r.Unproven && r.Roll == nil }

// stuck reports whether a key has failed, or needs one that failed without leaving an object.
func (r *run) stuck(key string) bool {
	if _, resolved := r.wants[key]; !resolved {
		return slices.ContainsFunc(r.state.Records(), func(record *state.Record) bool { return hasFailed(record) && r.exposed[record.Key] == nil })
	}
	return slices.ContainsFunc(r.state.RecordsOf(key), hasFailed)
}
