package executor

import (
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Ledger notes which objects a spec has, and which of them stands for each key. It calls no cloud.
type Ledger struct{ stored *state.Spec }

func NewLedger(stored *state.Spec) Ledger { return Ledger{stored} }

// Prepare marks the records that a plan has work for, as its revision comes into force.
func (l Ledger) Prepare(plan *planner.Plan) {
	for _, r := range plan.Obsolete {
		l.MarkObsolete(r, true)
		r.Replaced, r.Condemned = false, r.Leftover
	}
	for _, r := range plan.Unprotected {
		r.Protect = false
	}
	for _, e := range plan.Entries {
		l.prepare(e)
	}
}

func (l Ledger) prepare(e planner.Entry) {
	if e.Action == planner.Reference {
		l.Reference(e.Desired, e.Update)
		return
	}
	if old := e.Replaced; old != nil {
		old.Retain = old.Retain || e.Options.Retain && e.Action != planner.Evict
		old.Replaced = true
		l.stored.Touch(old)
	}
	if e.Adoption != nil {
		l.Adopt(e.Desired, e.Adoption)
	}
	r := e.Record
	if r == nil {
		return
	}
	if e.Vanished && e.Decl.Virtual {
		r.ID, r.Roll = "", nil
	}
	l.Attach(e.Desired)
	if e.Action != planner.Keep || !e.Decl.Same(e.Properties, r.Applied) {
		r.NeedsDiff = true
	}
	if e.Action == planner.Keep || e.Action == planner.Update {
		noteRead(r, e.Decl, e.Update)
		r.Drift = nil
		if len(r.Tried) == 0 { // Otherwise a difference may be specdrop's own write.
			r.Drift = e.Drift(&e.Update.Live)
		}
	}
}

// Attach makes the resource's record the one that stands for its key. It makes a record if there is none.
func (l Ledger) Attach(d *planner.Desired) {
	if d.Record == nil {
		d.Record = &state.Record{Address: d.Address()}
	}
	r := d.Record
	importing, before := d.Importing(), r.Options
	r.Options = d.Options
	r.Obsolete, r.Replaced, r.Deleting = false, false, false
	if r.Sizing.Drain != nil { // Whatever serves in its place goes on doing so, until this fleet has shown that it still can.
		r.AwaitingHealth = true
		expectHealth(r)
	}
	if d.Restoring { // A rollback lowers no guard.
		r.Protect, r.Retain = r.Protect || before.Protect, r.Retain || before.Retain
		for _, other := range l.stored.RecordsOf(d.Key) {
			r.Protect, r.Retain = r.Protect || other.Protect, r.Retain || other.Retain
		}
	}
	if importing {
		r.Import = "" // It counts as done only once there is an object.
	}
	// The cloud still holds a value that was secret, until it is overwritten.
	r.Options = r.WithSecretsOf(before)
	l.stored.Place(r, d.Key)
	for _, other := range l.stored.RecordsOf(d.Key) {
		if other != r {
			// A successor that is set aside misses its releases, so it counts as new if a later revision returns to it.
			other.Anew = other.Anew || other.ID != "" && !other.Replaced && !other.Leftover
			l.MarkObsolete(other, true)
		}
	}
}

// Guard gives a record the bake, the alarms and the checks that the spec has for it now.
func (l Ledger) Guard(d *planner.Desired) {
	r := d.Record
	r.Bake, r.Alarms, r.SkipHealth = d.Options.Bake, d.Options.Alarms, d.Options.SkipHealth
	r.Checks.Declared = d.Checks()
	l.stored.Touch(r)
}

// GuardWrite is Guard for a record that may have no object yet. Its functions are called where that is to be,
// which need not be where an earlier revision would have made it.
func (l Ledger) GuardWrite(d *planner.Desired) {
	l.Guard(d)
	if r := d.Record; !r.MayExist() && len(r.Checks.Declared) > 0 {
		r.Address = d.Address()
	}
}

// Adopt makes the adopted record the resource's, to be compared with the spec when its turn comes.
func (l Ledger) Adopt(d *planner.Desired, a *planner.Adoption) {
	if d.Record != nil {
		l.stored.Drop(d.Record) // It stood for an object that was never found.
	}
	d.BindTo(a.Record)
	a.Record.NeedsDiff = true
	_, a.Record.Health.Stale = d.Kind.(resource.Fleet) // It is counted even if nothing has to be written to it.
	l.Attach(d)
	if a.Owner != nil {
		a.Record.FormerOwner = a.Owner.Name
		l.stored.TakeOver(a.Record, a.Claim, a.Owner, a.Offered)
	}
}

// Reference keeps what a `get` has read, so that a revision sees one value from start to end.
func (l Ledger) Reference(d *planner.Desired, read resource.Update) {
	if d.Record == nil {
		d.Record = &state.Record{}
	}
	r := d.Record
	r.Address = state.Address{Type: d.Decl.Type, Place: d.Place, Name: read.Live.Name}
	r.Reference, r.NeedsDiff, r.Contents = d.Get, !d.PlaceKnown, state.Contents{}
	noteRead(r, d.Decl, read)
	l.Attach(d)
}

// RecordFor gives a record to note a failure on, for a key that could not even be resolved.
func (l Ledger) RecordFor(key, typeName string) *state.Record {
	r := &state.Record{Address: state.Address{Type: typeName}}
	if records := l.stored.RecordsOf(key); len(records) > 0 {
		r = records[0]
	}
	l.stored.Place(r, key)
	return r
}

func (l Ledger) MarkObsolete(r *state.Record, obsolete bool) {
	r.Obsolete = obsolete
	l.stored.Touch(r)
}

// KeepVersions makes a rollback's pins last beyond it, for as long as the object gets no further version.
func (l Ledger) KeepVersions(d *planner.Desired, pinned resource.Values) {
	r := d.Record
	r.Aliases = nil
	for _, output := range d.Decl.Outputs {
		actual, earlier := r.Outputs.Text(output.Name), pinned.Text(output.Name)
		if output.Has(resource.Version) && earlier != "" && earlier != actual {
			r.Aliases = append(r.Aliases, state.Alias{Output: output.Name, Actual: actual, Shown: earlier})
		}
	}
	l.stored.Touch(r)
}

// Drop forgets a record, and leaves its object as it is.
func (l Ledger) Drop(r *state.Record) { l.stored.Drop(r) }

// Diff has the record's object compared with the spec again.
func (l Ledger) Diff(r *state.Record) {
	r.NeedsDiff = true
	l.stored.Touch(r)
}

// DiffAll is Diff for every record that has an object.
func (l Ledger) DiffAll() {
	for _, r := range l.stored.Records() {
		r.NeedsDiff = !r.Leftover && (r.MayExist() || r.Reference != "")
		l.stored.Touch(r)
	}
}

// Offer lets other specs take these records' objects, and no others. An offer carries the spec's guards.
func (l Ledger) Offer(records []*state.Record) {
	offered := map[*state.Record]bool{}
	for _, r := range records {
		offered[r] = true
	}
	for _, r := range l.stored.Records() {
		if offered[r] == (r.Offer != nil) {
			continue
		}
		if r.Offer = nil; offered[r] {
			r.Offer = l.stored.Head.Guards
		}
		l.stored.Touch(r)
	}
}

// WithdrawOffers ends every offer. The gate makes them again if the next revision gives the objects up too.
func (l Ledger) WithdrawOffers() { l.Offer(nil) }

// ForgetFormerOwner notes that the spec which the object was taken from has been told.
func (l Ledger) ForgetFormerOwner(r *state.Record) {
	r.FormerOwner = ""
	l.stored.Touch(r)
}
