package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// observation is what the clouds and the store say about one resource.
type observation struct {
	// askedAt is the earliest that the reads can be from. It is zero if they are to be believed whatever their age.
	askedAt time.Time
	// live is the object of the bound record, or the one that import or get names.
	live *resource.Live
	// sameName are the objects with the desired name that the spec has no record of.
	sameName []resource.Live
	// replaced is the object that a new one inherits from, and attachments what else belongs to it that the spec does not own.
	replaced    *resource.Live
	attachments []resource.Attachment
	// claim is set if another spec owns the desired address, or for a `get` is still applying it. offered is set if that owner would let go.
	claim   state.Claim
	owner   *state.Spec
	offered *state.Record
	// deletedAt is when this spec last deleted anything, or another gave up the address.
	deletedAt time.Time
	// err is a cloud's, and concerns this resource only.
	err error
}

// mayMiss reports whether the reads may be from before a write at that time took effect.
func (o observation) mayMiss(writtenAt time.Time) bool {
	return !o.askedAt.IsZero() && timing.MayLag(o.askedAt, writtenAt)
}

// owners remembers which specs own which addresses.
type owners struct {
	store  *state.Store
	claims map[state.Address]state.Claim
	specs  map[string]*state.Spec
	// unclaimed are the addresses that had no claim before the clouds were read.
	unclaimed map[state.Address]bool
	// listeners is nil until those for the spec's outputs have been read.
	listeners []string
	// busy is nil until applying has been called.
	busy []string
}

func (o *owners) claim(ctx context.Context, address state.Address) (state.Claim, error) {
	if claim, known := o.claims[address]; known {
		return claim, nil
	}
	return o.store.ReadClaim(ctx, address)
}

func (o *owners) prefetch(ctx context.Context, addresses []state.Address) error {
	claims, errs := make([]state.Claim, len(addresses)), make([]error, len(addresses))
	cloud.SideBySide(addresses, func(i int, address state.Address) { claims[i], errs[i] = o.claim(ctx, address) })
	for i, address := range addresses {
		o.claims[address] = claims[i]
	}
	return errors.Join(errs...)
}

func (o *owners) load(ctx context.Context, name string) (_ *state.Spec, err error) {
	if o.specs[name] == nil {
		o.specs[name], err = o.store.Load(ctx, name)
	}
	return o.specs[name], err
}

// Prefetch reads what deciding on the resources needs, in few calls, so that deciding on each makes none.
func (p *Planner) Prefetch(ctx context.Context, all []*Desired) error {
	var unowned []state.Address
	for _, d := range all {
		p.ask(d)
		if _, known := p.owners.claims[d.Address()]; !known && d.located() && d.Get == "" && !p.stored.Owns(d.Address()) {
			unowned = append(unowned, d.Address())
		}
	}
	p.observer.Fetch(ctx)
	for _, d := range all {
		p.askExact(d)
	}
	p.observer.Fetch(ctx)
	clear(p.keepers)
	p.confirmUnclaimed(all)
	return p.owners.prefetch(ctx, unowned)
}

// ask queues the reads that observing the resource will need.
func (p *Planner) ask(d *Desired) {
	if d.Replaced != nil && d.Replaced.Type == d.Decl.Type && !d.Exists() {
		p.observer.AskID(d.Replaced.Address, d.Replaced.ID)
	}
	switch {
	case d.Get != "" && d.PlaceKnown:
		p.observer.AskID(d.Address(), d.Get)
	case d.Exists():
		d.Ask(p.observer)
	case d.Importing() && d.PlaceKnown:
		p.observer.AskID(d.Address(), d.Options.Import)
	case d.located() && !d.Decl.Virtual:
		p.observer.AskName(d.Address())
	}
}

// askExact queues a read by id wherever a list's answer is not enough to act on.
func (p *Planner) askExact(d *Desired) {
	if d.Replaced != nil && !d.Exists() {
		p.observer.AskExact(d.Replaced.Address, d.Replaced.ID)
	}
	switch {
	case d.Get != "":
		p.observer.AskExact(d.Address(), d.Get)
	case d.Exists():
		d.AskExactUnlessKnown(p.observer)
	case d.Importing():
		p.observer.AskExact(d.Address(), d.Options.Import)
	}
}

// Decide observes a bound resource, and says what to do about it next. Its error is the store's: a cloud's is in the decision.
func (p *Planner) Decide(ctx context.Context, inv *Inventory, d *Desired) (Decision, error) {
	o, err := p.observe(ctx, inv, d)
	if err != nil {
		return Decision{}, err
	}
	if o.err != nil && (d.Exists() || d.Replaced != nil || !inv.planning) { // The same read has worked before, so the request is not at fault.
		o.err = cloud.Blind(o.err)
	}
	if o.err == nil && o.live != nil && !d.Exists() {
		o.err = checkRegion(d, o.live)
	}
	if err := p.guardSecrets(ctx, inv, d, &o); err != nil {
		return Decision{}, err
	}
	if o.err == nil {
		o.err = p.scope.check(ctx, inv, d, o)
	}
	return decide(inv, d, o), nil
}

// checkRegion keeps an object from being taken under an address that is not its own, where no claim guards it.
func checkRegion(d *Desired, live *resource.Live) error {
	if live.Region == "" || d.Place.Region == "" || live.Region == d.Place.Region {
		return nil
	}
	return resource.Refuse(fmt.Errorf("there is no %q in %s: check the region", live.ID, d.Place))
}

func (p *Planner) observe(ctx context.Context, inv *Inventory, d *Desired) (observation, error) {
	o := observation{deletedAt: p.stored.Head.DeletedAt}
	if !p.preview {
		o.askedAt = p.observer.Began()
	}
	p.ask(d)
	p.observer.Fetch(ctx)
	p.askExact(d)
	p.observer.Fetch(ctx)
	address := d.Address()
	switch {
	case d.Get != "":
		if d.PlaceKnown {
			o.live, o.err = p.observer.ByID(address, d.Get)
		}
		if !d.PlaceKnown || o.err != nil || !inv.planning { // Two revisions in force could wait for each other for ever.
			return o, nil //nolint:nilerr // A cloud's error is part of the observation.
		}
		err := p.observeApplier(ctx, &o, d)
		return o, err
	case d.Exists():
		o.live, o.err = p.observer.ByID(d.Record.Address, d.Record.ID)
	case d.Importing() && d.PlaceKnown:
		if o.live, o.err = p.observer.ByID(address, d.Options.Import); o.live != nil {
			address.Name = o.live.Name
		}
	}
	if o.err != nil || o.live == nil && !d.located() {
		return o, nil //nolint:nilerr // A cloud's error is part of the observation.
	}
	if o.live == nil && !d.Decl.Virtual {
		p.observer.AskName(address)
		p.observer.Fetch(ctx)
		o.sameName, o.err = p.observer.ByName(address)
		o.sameName = inv.Unrecorded(address, o.sameName)
	}
	if d.Replaced != nil && !d.Exists() && o.err == nil {
		o.replaced, o.err = p.observer.ByID(d.Replaced.Address, d.Replaced.ID)
	}
	if o.replaced != nil && inv.planning {
		o.attachments, o.err = p.attachmentsOf(ctx, d.Replaced)
	}
	if err := p.observeOwner(ctx, &o, address); err != nil || o.offered == nil || o.err != nil {
		return o, err
	}
	if i := slices.IndexFunc(o.sameName, func(live resource.Live) bool { return live.ID == o.offered.ID }); i >= 0 {
		p.observer.AskExact(address, o.offered.ID)
		p.observer.Fetch(ctx)
		o.live, o.err = p.observer.ByID(address, o.offered.ID)
	}
	return o, nil
}

func (p *Planner) attachmentsOf(ctx context.Context, r *state.Record) (attachments []resource.Attachment, err error) {
	carrier, ok := cloud.KindAs[resource.Carrier](p.client.Catalog, r.Type)
	if !ok {
		return nil, nil
	}
	err = p.client.Call(ctx, r.Place, cloud.Route{Type: r.Type, Purpose: cloud.Observing}, func(ctx context.Context) error {
		attachments, err = carrier.Attachments(ctx, r.Ref())
		return err
	})
	// An alarm of the spec follows its policy by itself, so it is not lost.
	standalone := list.Filter(p.stored.Records(), func(other *state.Record) bool { return other.Place == r.Place })
	return NotOwned(attachments, slices.Concat(p.client.PartsOf(p.stored, r.AsParent()), standalone)), err
}

// NotOwned leaves out the attachments that are among the spec's own parts, which it makes again by itself.
func NotOwned(attachments []resource.Attachment, parts []*state.Record) []resource.Attachment {
	return list.Filter(attachments, func(a resource.Attachment) bool {
		return !slices.ContainsFunc(parts, func(part *state.Record) bool { return part.Type == a.Type && part.Name == a.Name })
	})
}

func (p *Planner) observeOwner(ctx context.Context, o *observation, address state.Address) error {
	if p.stored.Owns(address) {
		return nil
	}
	claim, err := p.owners.claim(ctx, address)
	switch {
	case err != nil:
		return err
	case claim.Spec == "" && len(o.sameName) > 0 && !p.preview: // What has the name may be what another spec has just deleted.
		freedAt, err := p.owners.store.FreedAt(ctx, address)
		o.deletedAt = timing.Later(o.deletedAt, freedAt)
		return err
	case claim.Spec == "" || claim.Spec == p.stored.Name:
		return nil
	}
	if o.owner, err = p.owners.load(ctx, claim.Spec); err != nil {
		return err
	}
	o.claim = claim
	for _, r := range o.owner.Records() {
		if r.Address == address && r.Offer != nil {
			o.offered = r
		}
	}
	return nil
}
