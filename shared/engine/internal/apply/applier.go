package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Applier applies the revision in force.
type Applier struct {
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Client    *cloud.Client
	Observer  *cloud.Observer
	Executor  *executor.Executor
	Ledger    executor.Ledger
	Copies    executor.Copies
	HandOver  HandOver
	Requeue   *timing.Requeue
}

// Apply does all that can be done now.
func (a *Applier) Apply(ctx context.Context) error { return a.attempt(ctx, true) }

// Follow sees what is in flight to its end, and starts nothing.
func (a *Applier) Follow(ctx context.Context) error { return a.attempt(ctx, false) }

// attempt is one series of rounds on the revision in force. It starts from the records alone, and ends when nothing can move.
type attempt struct {
	*Applier
	revision *state.Revision
	spec     *spec.Spec
	order    []string
	watch    *executor.Watch
	// startsWork is false if the attempt only follows. hold is then the guard that is the cause, if one is.
	startsWork bool
	hold       *status.Condition

	// awaits holds, by key, what dependsOn lists, and the spec's own alarms that a rollout names.
	// A resource waits for those to be done, and for the rest only to be exposed.
	awaits map[string][]string
	// changedByNext are the keys that a newer revision, which waits, would change again.
	changedByNext map[string]bool

	// desired holds each resource that has been resolved, or nil if that failed.
	desired map[string]*planner.Desired
	// exposed holds the values of the resources that others may now refer to. That is once they have rolled and baked, but a
	// new fleet is not waited for, since it may need what refers to it. In a rollback, rolls go in the opposite order.
	exposed map[string]resource.Values
	// done are the keys that need nothing more, and kept their records. looked is set once they have passed their last look.
	done   map[string]bool
	kept   map[*state.Record]bool
	looked bool
	// blind is why it is not known which fleets serve, if it is not.
	blind error

	// lacking and unapproved are what turned out to need an approval that the plan did not foresee.
	lacking    []string
	unapproved []status.Change
}

func (a *Applier) attempt(ctx context.Context, startsWork bool) error {
	head := &a.Stored.Head
	if !head.InForce.Open() {
		return nil
	}
	s, err := a.Snapshots.RevealInForce(ctx)
	if err != nil {
		return err
	}
	revision, hold := head.InForce, guard.Hold(head, head.InForce, a.Requeue)
	t := &attempt{
		Applier: a, revision: revision, spec: s, order: planner.Order(s), awaits: s.Awaits(a.Client.Kinds),
		watch:      a.Executor.Watch(guard.IgnoresAlarms(revision), revision.Mode() == state.Rollback),
		startsWork: startsWork && hold == nil && a.Snapshots.Damage(revision) == nil, hold: hold,
	}
	for key, alarms := range s.AwaitedAlarms(a.Client.Kinds) {
		t.awaits[key] = append(t.awaits[key], alarms...)
	}
	// One pass through the order has to reach a resource after all that it waits for, its alarms too.
	t.order = order.ByDependency(t.order, func(key string) []string { return slices.Concat(s.Resources[key].DependsOn, t.awaits[key]) }, nil)
	t.startOver()
	if t.changedByNext, err = t.findChangedByNext(ctx); err != nil {
		return err
	}
	t.watch.CheckAlarms(ctx, a.Stored.Records())
	stalled, err := a.Executor.Rounds(ctx, t.choose)
	if stalled && head.Halt == nil {
		t.conclude()
	}
	return err
}

// startOver forgets all that has been resolved.
func (t *attempt) startOver() {
	t.desired, t.exposed = map[string]*planner.Desired{}, map[string]resource.Values{}
	t.done, t.kept, t.looked = map[string]bool{}, map[*state.Record]bool{}, false
}

func (t *attempt) rollingBack() bool { return t.revision.Mode() == state.Rollback }

func (t *attempt) inventory() *planner.Inventory { return t.Planner.Inventory(t.spec) }

func (t *attempt) lookup(key string) (resource.Values, bool) { return t.exposed[key], true }

// choose gives the calls of the next round.
func (t *attempt) choose(ctx context.Context) ([]executor.Call, error) {
	t.Executor.RecoverCreates(ctx, t.inventory)
	calls := t.Executor.Follow(t.Stored.Records())
	moved, unread := t.Copies.Refresh(ctx)
	if t.blind = unread; unread != nil {
		return calls, nil //nolint:nilerr // The fault is the cloud's, and conclude has it tried again.
	}
	if moved || t.reopened() {
		t.startOver()
	}
	inv := t.inventory()
	movable := t.advance(ctx, inv)
	// After a failure nothing new starts: a failed wave stops the later ones. A rollback restores all that it can.
	failed := slices.ContainsFunc(t.Stored.Records(), (*state.Record).Failed)
	if t.Stored.Head.Halt != nil || failed && !t.rollingBack() {
		return calls, nil
	}
	if len(t.done) == len(t.order) {
		return append(calls, t.wrapUp(ctx, inv)...), nil
	}
	if !t.startsWork {
		movable = list.Filter(movable, t.needsNoWrite)
	}
	if t.rollingBack() {
		movable = t.inRollbackOrder(movable)
	}
	more, err := t.converge(ctx, inv, movable, executor.RoundSize-len(calls))
	return append(calls, more...), err
}

// reopened reports whether a record that was done has since been given more to do, as when a fleet that it names is made anew.
func (t *attempt) reopened() bool {
	for r := range t.kept {
		if r.OwesFleets() || r.NeedsHealth && !r.SkipHealth {
			return true
		}
	}
	return false
}

// needsNoWrite picks what may go on while no work starts, so that a revision which has only to be looked at can still end.
func (t *attempt) needsNoWrite(d *planner.Desired) bool {
	if d.Converged() {
		return t.watch.OnlyLooks(d.Record)
	}
	// A reference to a fleet's id changes when a copy takes over, but the object that made the copy names it already.
	return d.Exists() && len(d.Record.Copying) > 0 && !d.Record.NeedsDiff
}

// wrapUp is for when every resource is done: what has changed gets a last look, and only then is anything deleted.
func (t *attempt) wrapUp(ctx context.Context, inv *planner.Inventory) (calls []executor.Call) {
	kept := list.Filter(t.Stored.Records(), func(r *state.Record) bool { return t.kept[r] })
	if calls, t.looked = t.watch.LastLook(ctx, kept); !t.looked || !t.startsWork {
		return calls
	}
	if _, err := t.spec.ResolveOutputs(t.lookup); err != nil && t.readBack(t.order) {
		return nil
	}
	if t.revision.Restored { // A rollback deletes nothing.
		return nil
	}
	return t.deleteObsolete(ctx, inv)
}

// advance marks what is done, and lists the resources whose turn has come and that can move now.
func (t *attempt) advance(ctx context.Context, inv *planner.Inventory) (movable []*planner.Desired) {
	for _, key := range t.order {
		if t.done[key] || !t.turnHasCome(key) {
			continue
		}
		d := t.resolve(ctx, key)
		if d == nil {
			continue
		}
		inv.Bind(d)
		r := d.Record
		if t.exposesEarly(d) {
			t.expose(d)
		}
		switch {
		case (d.Referenced() || d.Converged()) && !r.InFlight() && !r.Failed() && t.proven(d):
			t.Ledger.Attach(d)
			if !r.NeedsLastLook || r.Backoff.Attempts == 0 { // A last look that keeps failing has to time out.
				t.Executor.End(r)
			}
			t.done[key], t.kept[r] = true, true
			t.expose(d)
		case r == nil || t.Executor.Due(r) && (!r.InFlight() || d.Importing()):
			movable = append(movable, d)
		}
	}
	return movable
}

// proven goes by the bake and the alarms of this revision, which a restored one's record may not have yet.
func (t *attempt) proven(d *planner.Desired) bool {
	t.Ledger.Guard(d)
	return t.watch.Proven(d.Record)
}

func (t *attempt) turnHasCome(key string) bool {
	exposed := list.All(t.spec.Resources[key].DependsOn, func(k string) bool { return t.exposed[k] != nil })
	return exposed && (t.rollingBack() || list.All(t.awaits[key], func(k string) bool { return t.done[k] }))
}

// exposesEarly reports whether others may refer to a resource that is not done.
func (t *attempt) exposesEarly(d *planner.Desired) bool {
	r := d.Record
	switch {
	case !d.Exists():
		return false
	case r.Failed():
		return t.rollingBack()
	case !d.Converged() || r.Operation != nil || r.CarryFrom != 0 || r.NeedsEnroll:
		return false
	}
	return t.rollingBack() || r.WarmingUp() || r.Roll == nil && r.NeedsHealth
}

func (t *attempt) expose(d *planner.Desired) {
	t.exposed[d.Key] = d.Exposed(cmp.Or(d.Record.ID, d.Get), d.Record.Outputs.With(t.revision.Pinned[d.Key]))
}

// resolve gives nil if the resource cannot be resolved. That is noted on one of its records.
func (t *attempt) resolve(ctx context.Context, key string) *planner.Desired {
	if d, tried := t.desired[key]; tried {
		return d
	}
	d, err := t.Planner.Resolve(ctx, t.spec, key, t.lookup)
	if err == nil {
		t.adaptToMode(d)
		t.desired[key] = d
		return d
	}
	if declared := t.spec.Resources[key]; !t.readBack(declared.DependsOn) {
		r := t.Ledger.RecordFor(key, declared.Type)
		t.Executor.Begin(r)
		t.Executor.NoteFault(r, err)
		t.desired[key] = nil
	}
	return nil
}

// readBack sends done resources round again to be read, if they never were, and reports
// whether there were any. It is put off until a reference needs more than a create's reply gave.
func (t *attempt) readBack(keys []string) (found bool) {
	for _, key := range keys {
		if r := t.desired[key].Record; !r.ReadBack && !r.Failed() {
			found = true
			t.Ledger.Diff(r)
			t.Executor.Moved()
			t.looked = false
			delete(t.kept, r)
			delete(t.done, key)
			delete(t.exposed, key)
		}
	}
	return found
}
