package planner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

type Action int

const (
	Keep Action = iota
	Update
	Create
	// Evict deletes what holds the desired name, so that a create can follow.
	Evict
	// AwaitReads waits because the cloud's answer may predate a write.
	AwaitReads
	// AwaitOwner waits for another spec to let go of the address or, for a `get`, to finish applying it.
	AwaitOwner
	// Reference reads an object that the spec does not own.
	Reference
	Refuse
)

// AwaitingReads is what the status says during AwaitReads.
const AwaitingReads = "waits for the cloud's reads to show the last write"

// ErrProtected reads on from the name of an object.
var ErrProtected = errors.New("is protected: first drop a revision with protect: false")

// Decision is the next thing to do about one resource.
type Decision struct {
	Action Action
	// Adoption is set when an object has to be taken on first. The Action is then about that object.
	Adoption *Adoption
	// Update is set for Keep too, with no changes. For Reference it has only the live object.
	Update resource.Update
	// Inherited are the sizes and Carried properties that a create takes from the object that it replaces.
	Inherited resource.Values
	// Carried and Lost name what was attached to that object from outside, and is or is not given to the new one.
	Carried, Lost []string
	// attached are those of Carried that are objects of their own.
	attached []string
	// Destroyed are the spec's objects that this resource puts an end to.
	Destroyed []*state.Record
	// Vanished is set when a Create makes again what the record says should exist.
	Vanished bool
	// Refills is set when an Update gives a fleet back the sizes that an unfinished delete took.
	Refills bool
	Permits []guard.Permit

	// Claim and Waiter are set for AwaitOwner, Until for AwaitReads, and Err for Refuse.
	Claim  state.Claim
	Waiter state.Waiter
	Until  time.Time
	Err    error
}

// Writes reports whether carrying out the decision changes a cloud.
func (d Decision) Writes() bool { return d.Action == Update || d.Action == Create || d.Action == Evict }

// OwnedBy says what an AwaitOwner waits for.
func (d Decision) OwnedBy() string {
	if d.Waiter.Reads {
		return fmt.Sprintf("%q is still being applied by the spec %q", d.Claim.Address.Name, d.Claim.Spec)
	}
	return fmt.Sprintf("%q belongs to the spec %q", d.Claim.Address.Name, d.Claim.Spec)
}

// Refusal is the decision that nothing can be done, however often it is tried.
func Refusal(format string, args ...any) Decision {
	return Decision{Action: Refuse, Err: resource.Refuse(fmt.Errorf(format, args...))}
}

func awaitReadsOf(writtenAt time.Time) Decision {
	return Decision{Action: AwaitReads, Until: writtenAt.Add(timing.ReadLag)}
}

// decide is pure: it reads the spec, the records and the observation, and changes none of them.
func decide(inv *Inventory, d *Desired, o observation) Decision {
	var decision Decision
	switch {
	case o.err != nil:
		return Decision{Action: Refuse, Err: o.err}
	case d.Get != "":
		return decideReference(d, o)
	case o.claim.Spec != "" && (o.offered == nil || d.Exists()):
		return Decision{Action: AwaitOwner, Claim: o.claim, Waiter: state.Waiter{Address: o.claim.Address, NeedsItFree: d.Exists()}}
	case o.offered != nil:
		decision = decideHandOver(inv, d, o)
	case d.Importing():
		decision = decideImport(inv, d, o)
	case o.live != nil:
		decision = decideUpdate(inv, d, d.Record, o)
	case d.Spent() && d.Decl.Same(d.Properties, d.Record.Applied):
		decision.Update = resource.Update{Ref: d.Record.Ref(), Previous: d.Record.Previous(), Live: resource.Live{Properties: d.Record.Applied}}
	case d.Exists() && o.mayMiss(d.Record.WrittenAt):
		return awaitReadsOf(d.Record.WrittenAt)
	default:
		decision = decideCreate(inv, d, o)
	}
	if decision.Action == Refuse || decision.Action == AwaitReads {
		return decision
	}
	if d.Replaced != nil && !slices.Contains(decision.Destroyed, d.Replaced) {
		decision.Destroyed = append(decision.Destroyed, d.Replaced)
	}
	for _, r := range decision.Destroyed {
		if r.Protect {
			return Refusal("replacing it would delete %q, which %w", r.Name, ErrProtected)
		}
		decision.Permits = append(decision.Permits, inv.PermitsToDestroy(r)...)
	}
	return decision
}

func decideReference(d *Desired, o observation) Decision {
	switch {
	case !d.PlaceKnown:
		return Decision{Action: Reference}
	case o.claim.Spec != "":
		return Decision{Action: AwaitOwner, Claim: o.claim, Waiter: state.Waiter{Address: o.claim.Address, Reads: true}}
	case o.live == nil:
		return Refusal("%w", absentError{d.Get, d.Place})
	}
	return Decision{Action: Reference, Update: resource.Update{Live: *o.live}}
}

func decideUpdate(inv *Inventory, d *Desired, r *state.Record, o observation) Decision {
	o.live = d.seenLive(r, o.live)
	live := o.live.Properties
	properties := withPaths(d.propertiesFor(r), d.unread(o.live), live)
	previous := d.seen(r).Previous()
	for i := range previous {
		previous[i] = withPaths(previous[i], d.unread(o.live), live)
	}
	changes := d.Decl.Diff(properties, previous, live)
	if o.mayMiss(r.WrittenAt) && (r.Sizing.Drain != nil || surprising(d.Decl, properties, previous, changes)) {
		return awaitReadsOf(r.WrittenAt)
	}
	refill := inv.refill(d, r, live)
	if len(refill) > 0 {
		changes = slices.DeleteFunc(changes, func(c resource.Change) bool { return refill.Has(c.Name) })
		properties, changes = properties.With(refill), append(changes, d.Decl.Sizes.Changes(refill, live)...)
	}
	ref := resource.Ref{Place: r.Place, ID: r.ID, Name: r.Name, Properties: properties}
	decision := Decision{Update: resource.Update{Ref: ref, Previous: previous, Live: *o.live, Changes: changes}}
	if len(changes) == 0 {
		return decision
	}
	for _, change := range changes {
		if change.Fixed {
			return Refusal("%s is not what the spec says, and cannot be updated", change.Name)
		}
	}
	if vetter, ok := d.Kind.(resource.Vetter); ok {
		if err := vetter.Vet(decision.Update); err != nil {
			return Refusal("%w", err)
		}
	}
	renames := d.located() && d.Address() != r.Address
	if other := inv.rival(d, d.Address()); renames && other != nil && other != r {
		return heldBy(other)
	}
	decision.Action, decision.Refills = Update, len(refill) > 0
	decision.Update.WillRoll = launchChanged(changes) && (d.RollPolicy() != nil || r.Roll != nil)
	if destroyer, ok := d.Kind.(resource.Destroyer); ok {
		for _, item := range destroyer.Destroys(decision.Update) {
			decision.Permits = append(decision.Permits, guard.ToDestroyInside(r, item))
		}
	}
	return decision
}

// surprising reports whether the changes are other than those that a read which shows the last write would give.
func surprising(decl *resource.Declaration, desired resource.Values, previous []resource.Values, changes []resource.Change) bool {
	applied, tried := previous[0], previous[1:]
	if len(tried) > 0 {
		return !list.All(tried, func(values resource.Values) bool { return decl.Same(values, desired) })
	}
	asRead, _ := decl.Decode(decl.Encode(applied))
	// What is fixed cannot have moved, even if it does not survive the round trip.
	expected := list.Filter(decl.Diff(desired, previous, asRead), func(c resource.Change) bool { return !c.Fixed })
	within := func(these, those []resource.Change) bool {
		return list.All(these, func(c resource.Change) bool {
			// A size that was only fitted to another's change is no surprise.
			fitted := decl.Property(c.Name).Has(resource.Size) && desired[c.Name] == applied[c.Name]
			return fitted || slices.ContainsFunc(those, func(other resource.Change) bool { return other.Name == c.Name })
		})
	}
	return !within(changes, expected) || !within(expected, changes)
}

func launchChanged(changes []resource.Change) bool {
	return slices.ContainsFunc(changes, func(c resource.Change) bool { return c.Rolls })
}

func decideCreate(inv *Inventory, d *Desired, o observation) Decision {
	for _, a := range o.attachments {
		if a.Obstacle != "" {
			return Refusal("it has to be replaced, but %s", a.Obstacle)
		}
	}
	decision := Decision{Action: Create, Vanished: d.Exists()}
	decision.inherit(inv, d, o)
	if !d.located() || d.Record != nil && d.Record.Intent != nil {
		return decision
	}
	address := d.Address()
	if other := inv.rival(d, address); other != nil {
		return heldBy(other)
	}
	if len(o.sameName) > 0 {
		if o.mayMiss(o.deletedAt) {
			return awaitReadsOf(o.deletedAt)
		}
		return Refusal("%q exists already in %s: set options.import to %q to adopt it", address.Name, address.Place, o.sameName[0].ID)
	}
	decision.Destroyed = list.Filter(inv.at[address], func(r *state.Record) bool { return r != d.Record && r.ID != "" })
	clashing := inv.clashing(d)
	if len(clashing) == 0 && (len(decision.Destroyed) == 0 || d.Decl.SharedNames) {
		return decision
	}
	decision.Destroyed = append(decision.Destroyed, clashing...)
	return decideEviction(inv, address, decision)
}

// decideEviction is for a replacement that cannot stand beside the old object, as when it keeps a name which the cloud gives out only once.
func decideEviction(inv *Inventory, address state.Address, decision Decision) Decision {
	if user := inv.userOf(address); user != nil {
		return Refusal("it has to be replaced, but %q uses it: give it a new name, or none, so that both can exist for a moment", user.Key)
	}
	decision.Action = Evict
	decision.Lost = append(decision.Lost, decision.attached...) // They go with the old object, before there is a new one.
	decision.Carried = list.Filter(decision.Carried, func(name string) bool { return !slices.Contains(decision.attached, name) })
	decision.Destroyed = append(inv.catalog.PartsOf(inv.stored, address), decision.Destroyed...)
	for _, r := range decision.Destroyed {
		if r.Retain {
			return Refusal("it has to be replaced under the same name, but %q is retained on delete: give it a new name", r.Key)
		}
	}
	return decision
}

func heldBy(other *state.Record) Decision {
	return Refusal("%q belongs to %q in this spec: free the name in one drop, and use it in the next", other.Name, other.Key)
}
