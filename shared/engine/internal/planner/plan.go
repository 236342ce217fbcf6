package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Plan is what applying a spec would do.
type Plan struct {
	// Plan is the part that people read. It has no id yet.
	status.Plan
	Entries []Entry
	Permits []guard.Permit
	// Obsolete are the records that no resource has a use for. Unprotected are those of them
	// that lose their protection with their key, and Offered those that another spec may take.
	Obsolete, Unprotected, Offered []*state.Record

	// Outputs is set if any of the spec's outputs may change. changedOutputs names those.
	Outputs        *status.PlannedOutputs
	changedOutputs []string

	// BringsBack are the numbers of the rolled-back revisions whose images or releases it would roll out again.
	BringsBack []int

	// What keeps the plan from being complete: refusals, a transient fault,
	// other specs that own what it needs, and reads that may be out of date until some time.
	Refusals   []error
	Fault      error
	Owners     []Decision
	StaleUntil time.Time
}

// Entry is a resource that can go ahead, and what it needs.
type Entry struct {
	*Desired
	Decision
}

// Plan plans a spec whose secrets have been revealed. Its error is the store's.
func (p *Planner) Plan(ctx context.Context, s *spec.Spec, deletesSpec bool) (*Plan, error) {
	keys, inv := Order(s), p.Inventory(s)
	inv.planning = true
	// The records are nearly always right about which objects the plan will look at, so those are read in one batch.
	likely, _ := p.fromRecords(ctx, inv, keys)
	if err := p.Prefetch(ctx, likely); err != nil {
		return nil, err
	}
	plan := &Plan{Plan: status.Plan{Changes: []status.Change{}}}
	expected, declaredBy := expectations{}, map[state.Address]string{}
	for _, key := range keys {
		if !expected.cover(s.Resources[key].DependsOn) {
			continue
		}
		d, err := p.Resolve(ctx, s, key, expected.lookup)
		if err != nil {
			plan.Block(key, err)
			continue
		}
		inv.Bind(d)
		decision, err := p.Decide(ctx, inv, d)
		if err != nil {
			return nil, err
		}
		entry := Entry{d, decision}.amongOthers(expected, declaredBy)
		if plan.add(entry) {
			expected[key] = entry.expectation()
			plan.Warnings = append(plan.Warnings, entry.alarmWarnings(p.client.Kinds)...)
		}
		if entry.Action == Evict {
			inv.evicted[d.Address()] = true
		}
	}
	plan.addObsolete(inv, expected)
	plan.addOutputs(s, p.stored.Head.Outputs, expected)
	if closed := p.scope.own.CheckOpen(); closed != nil && !deletesSpec {
		plan.Refusals = []error{closed}
	}
	plan.addPolicy(p.stored.Head.Guards, guard.Of(s), deletesSpec)
	if head := &p.stored.Head; head.MoveInDoubt() && len(plan.Changes) > 0 && !deletesSpec {
		plan.Demand(toChangeWhileMoving(head.Move))
	}
	p.snapshots.RedactPlan(&plan.Plan)
	return plan, nil
}

// amongOthers corrects a decision by what the resources before it do. It notes the entry's address in declaredBy.
func (e Entry) amongOthers(expected expectations, declaredBy map[state.Address]string) Entry {
	inPlace := e.Exists() && (e.Action == Keep || e.Action == Update)
	if e.Decl.Virtual && inPlace && expected.makeAny(e.Options.DependsOn) {
		e.Decision = Decision{Action: Create, Vanished: true} // What it was applied to may be new, and empty.
	}
	if !e.located() || e.Get != "" {
		return e
	}
	address := e.Address()
	if e.Adoption != nil {
		address = e.Adoption.Record.Address
	}
	if other, taken := declaredBy[address]; taken {
		e.Decision = Refusal("%q declares the same object", other)
	}
	declaredBy[address] = e.Key
	return e
}

// Block notes an error that keeps a resource from being planned.
func (p *Plan) Block(key string, err error) {
	err = fmt.Errorf("%s: %w", key, err)
	if resource.Classify(err).Class == resource.Refused {
		p.Refusals = append(p.Refusals, err)
	} else if p.Fault == nil {
		p.Fault = err
	}
}

// OnlyProtected reports whether the plan would go through if its protected objects were another spec's.
func (p *Plan) OnlyProtected() bool {
	return list.All(p.Refusals, func(err error) bool { return errors.Is(err, ErrProtected) })
}

// Adopts reports whether the plan takes on an object that the spec did not have.
func (p *Plan) Adopts() bool {
	return slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.Adoption != nil })
}

// add reports whether the resources that depend on the entry can be planned.
func (p *Plan) add(e Entry) bool {
	switch e.Action {
	case Refuse:
		p.Block(e.Key, e.Err)
	case AwaitOwner:
		p.Owners = append(p.Owners, e.Decision)
	case AwaitReads:
		p.StaleUntil = timing.Later(p.StaleUntil, e.Until)
	case Reference:
		p.Entries = append(p.Entries, e)
		return true
	default:
		p.Entries = append(p.Entries, e)
		p.Permits = append(p.Permits, e.Permits...)
		p.Changes = append(p.Changes, e.Describe()...)
		p.Warnings = append(p.Warnings, e.warnings()...)
		p.addWeakening(e)
		return true
	}
	return false
}

func (p *Plan) addWeakening(e Entry) {
	for _, r := range []*state.Record{e.Record, e.Replaced} {
		if r == nil || r.ID == "" {
			continue
		}
		if why := guard.Weakening(r, e.Options); why != "" {
			p.Permits = append(p.Permits, guard.To("weaken", r))
			p.Changes = append(p.Changes, ChangeTo(r, status.Weaken, why))
		}
	}
}

func (p *Plan) addObsolete(inv *Inventory, expected expectations) {
	bound, replaced := map[*state.Record]bool{}, map[*state.Record]bool{}
	for _, e := range p.Entries {
		bound[e.Record], replaced[e.Replaced] = true, true
	}
	for _, r := range inv.stored.Records() {
		unplanned := inv.declares(r) && expected[r.Key].values == nil
		if bound[r] || unplanned || r.Leftover && inv.keepsLeftovers(r.Key) {
			continue
		}
		p.Obsolete = append(p.Obsolete, r)
		if inv.canOffer(r) {
			p.Offered = append(p.Offered, r)
		}
		if r.ID != "" && !replaced[r] {
			p.addRemoval(inv, r)
		}
	}
}

// addRemoval plans the end of an object that nothing takes the place of.
func (p *Plan) addRemoval(inv *Inventory, r *state.Record) {
	// A rollback leaves a replacement beside the original, and both protected. No revision
	// can keep both in order to unprotect them, so the key's own protection counts for the two.
	losesProtection := r.Protect && r.Obsolete && inv.declares(r) && !inv.spec.Resources[r.Key].Options.Protect
	if losesProtection {
		const why = "protect is turned off for what a rollback left"
		p.Unprotected = append(p.Unprotected, r)
		p.Permits = append(p.Permits, guard.AlwaysTo("weaken", r, why))
		p.Changes = append(p.Changes, ChangeTo(r, status.Weaken, why))
	}
	switch {
	case slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.Exists() && inv.catalog.Lists(e.Record, e.Properties, r) }):
		p.Changes = append(p.Changes, ChangeTo(r, status.Release, "what holds it now declares it in its own list"))
	case r.Protect && !losesProtection:
		p.Block(r.Key, resource.Refuse(fmt.Errorf("%q %w", r.Name, ErrProtected)))
	case r.Retain:
		p.Changes = append(p.Changes, ChangeTo(r, status.Release, "it is retained on delete"))
	case inv.catalog.Virtual(r):
		p.Changes = append(p.Changes, ChangeTo(r, status.Release, "what it deployed keeps running"))
	default:
		p.Permits = append(p.Permits, inv.PermitsToDestroy(r)...)
		p.Changes = append(p.Changes, ChangeTo(r, status.Delete, whyObsolete(r)))
	}
}

func whyObsolete(r *state.Record) string {
	if r.Leftover {
		return "a blue/green deployment left it running, and the deployment group does not list it"
	}
	return ""
}

// Demand makes the whole plan need a permit, and says why.
func (p *Plan) Demand(permit guard.Permit) {
	p.Permits = append(p.Permits, permit)
	p.Warnings = append(p.Warnings, permit.Why)
}

// toChangeWhileMoving keeps one service's fleet from being turned into another's, only because their files look alike.
func toChangeWhileMoving(move state.Move) guard.Permit {
	why := fmt.Sprintf("it is taken for %q under a new name, and changes what that made: approve only if the two are one spec", move.InferredFrom)
	return guard.Permit{Token: "move " + move.ID, Why: why, Always: true}
}

// addPolicy adds what the guards ask for. before is nil if no revision is in force.
func (p *Plan) addPolicy(before, after *state.Guards, deletesSpec bool) {
	if deletesSpec {
		if slices.ContainsFunc(p.Obsolete, (*state.Record).MayExist) {
			p.Permits = append(p.Permits, guard.Permit{Token: "delete the spec", Always: true})
		}
		return
	}
	for _, why := range guard.Lowered(before, after) {
		p.Permits = append(p.Permits, guard.Permit{Token: why})
		p.Changes = append(p.Changes, status.Change{Action: status.Weaken, Reason: why, Destructive: true})
	}
	if after.Automation != cmp.Or(before, &state.Guards{}).Automation {
		p.Changes = append(p.Changes, status.Change{Action: status.Update, Reason: "schedules or triggers change"})
	}
	approvesAll := guard.ApprovalIs(before, spec.ApprovalAlways) || guard.ApprovalIs(after, spec.ApprovalAlways)
	if approvesAll && len(p.Changes) > 0 {
		p.Permits = append(p.Permits, guard.Permit{Token: "apply", Always: true})
	}
}
