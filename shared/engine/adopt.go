package engine

import (
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// adoption takes on an object that exists, without writing to its cloud.
type adoption struct {
	record *state.Record // not yet in the spec
	// For a hand-over: the claim, who has it, and their record.
	claim   state.Claim
	owner   *state.Spec
	offered *state.Record
}

func decideAdoption(h *holdings, w *want, f facts) verdict {
	if f.offered != nil {
		return decideHandover(h, w, f)
	}
	if w.decl.Virtual {
		return refusal("a %s has no object to import: declare it, and nothing is deployed that is there already", w.decl.Type)
	}
	if !w.placeKnown {
		return refusal("import needs to know where the object lives, but that depends on a resource that does not exist yet")
	}
	if f.live == nil {
		return refusal("there is no %q in %s to import", w.options.Import, w.place)
	}
	r := &state.Record{
		Address: state.Address{Type: w.decl.Type, Place: w.place, Name: f.live.Name}, ID: f.live.ID,
		// As if the spec had made it: what the spec sets is compared, and sizes stay as they are.
		Contents: state.Contents{Applied: known(w.named(f.live.Name))},
		Options:  state.Options{Import: w.options.Import},
	}
	if other := h.rival(w, r.Address); other != nil {
		return heldBy(other)
	}
	v := decideUpdate(h, w, r, f)
	v.adoption = &adoption{record: r}
	if v.action == update {
		v.permits = append(v.permits, insistOn("change", r, "the imported object differs from the spec"))
	}
	if h.spec.Policy.Approval == spec.ApprovalNever {
		v.permits = append(v.permits, insistOn("expose", r, "this spec could then delete it without approval"))
	}
	return v
}

func decideHandover(h *holdings, w *want, f facts) verdict {
	r := *f.offered
	r.Serial, r.Offer, r.Spare, r.Failure, r.Order, r.UpdatedBy = 0, nil, false, "", nil, 0
	r.Sizing = state.Sizing{Unscaled: r.Sizing.Unscaled, Sent: r.Sizing.Sent}
	if why := h.obstacle(w, &r); why != "" {
		return refusal("%q cannot pass from %q as it is, since %s: take it over first, and change it in the next drop", r.Name, f.claim.Spec, why)
	}
	if i := slices.IndexFunc(f.namesakes, func(live resource.Live) bool { return live.ID == r.ID }); i >= 0 {
		f.live = &f.namesakes[i]
	}
	if w.decl.Virtual {
		f.live = &resource.Live{ID: r.ID}
	}
	v := verdict{action: create, vanished: true}
	if f.live != nil {
		v = decideUpdate(h, w, &r, f)
	}
	v.adoption = &adoption{record: &r, claim: f.claim, owner: f.owner, offered: f.offered}
	for _, why := range lowered(f.offered.Offer, guardsOf(h.spec)) {
		v.permits = append(v.permits, insistOn("expose "+why, &r, why))
	}
	if why := weakening(&r, w.options); why != "" {
		v.permits = append(v.permits, insistOn("weaken", &r, why))
	}
	return v
}

// guardAdopted keeps the `approval: never` of an earlier revision from reaching an object that it never had.
func guardAdopted(revision *state.Revision, s *spec.Spec, v verdict) {
	if v.adoption != nil && s.Policy.Approval != spec.ApprovalNever {
		revision.Unguarded = false
	}
}

// known drops what cannot be stored.
func known(values resource.Values) resource.Values {
	kept := resource.Values{}
	for name, value := range values {
		if resource.IsKnown(value) {
			kept[name] = value
		}
	}
	return kept
}

// adopt makes the adopted record w's, to be compared with the spec when its turn comes.
func (p *pass) adopt(w *want, a *adoption) {
	if w.record != nil {
		p.state.Drop(w.record) // It stood for an object that was never found.
	}
	w.record, w.desired = a.record, w.desiredFor(a.record)
	w.record.Unsettled = true
	p.attach(w)
	if a.owner != nil {
		w.record.FormerOwner = a.owner.Name
		p.state.TakeOver(w.record, a.claim, a.owner, a.offered)
	}
}

// attach makes w's record the one that stands for its key.
func (p *pass) attach(w *want) {
	r := w.record
	importing, before := w.importing(), r.Options
	r.Options, r.Spare = w.options, false
	if w.restoring { // A rollback lowers no guard.
		for _, other := range append(p.state.RecordsOf(w.key), &state.Record{Options: before}) {
			r.Protect, r.Retain = r.Protect || other.Protect, r.Retain || other.Retain
		}
	}
	if importing {
		r.Import = "" // It counts as done only once there is an object.
	}
	// The cloud still holds a value that was secret, until it is overwritten.
	r.Secrets, r.Sealed = distinct(slices.Concat(before.Secrets, r.Secrets)), distinct(slices.Concat(before.Sealed, r.Sealed))
	p.state.Place(r, w.key)
	for _, other := range p.state.RecordsOf(w.key) {
		if other != r {
			other.Spare, other.Sizing.Target, other.Sizing.Doing = true, nil, nil
			p.state.Touch(other)
		}
	}
}
