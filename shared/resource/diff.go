package resource

import "slices"

// Change is one property that has to be sent.
type Change struct {
	Name string
	Old  any // the live value, or nil
	New  any // nil to clear it; in a plan, it may hold Unknown
	// Rolls and Fixed say that a part with that trait is among what differs.
	Rolls, Fixed bool
}

// Diff is the three-way comparison. It sends what the spec sets and the cloud
// lacks, clears what the spec no longer sets, and leaves everything else alone.
// previous holds what was last applied, then anything that may have been sent since.
func (d *Declaration) Diff(desired Values, previous []Values, live Values) []Change {
	var changes []Change
	for i := range d.Properties {
		p := &d.Properties[i]
		c := comparison{desired: desired, previous: previous, live: live}.field(p)
		if c.differs() {
			changes = append(changes, Change{
				Name: p.Name, Old: c.live, New: c.desired,
				Rolls: c.touches(Rolls), Fixed: c.touches(Fixed),
			})
		}
	}
	return d.Sizes.fit(changes, live)
}

// Drift lists what the cloud no longer has as it was applied. Sizes never drift.
func (d *Declaration) Drift(applied, live Values) []Change {
	return d.Diff(applied, []Values{applied}, live)
}

// Replaces names the fixed properties that the spec has changed. observed holds
// what the cloud chose for those that the spec used to omit.
func (d *Declaration) Replaces(desired, applied, observed Values) []string {
	var names []string
	for i := range d.Properties {
		p := &d.Properties[i]
		if !p.Contains(Fixed) || p.Has(Placing) {
			continue
		}
		was := applied[p.Name]
		if was == nil && desired[p.Name] != nil {
			was = observed[p.Name]
		}
		if !p.sameWhereFixed(desired[p.Name], was) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (p *Property) sameWhereFixed(a, b any) bool {
	if !p.Contains(Fixed) {
		return true
	}
	if _, unknown := a.(Unknown); unknown || p.Has(Fixed) || p.Type != ObjectType {
		a, b = p.orDefault(a), p.orDefault(b)
		if p.Contains(Unread|Local) || !IsKnown(a) {
			return p.matches(a, b, exactly)
		}
		return p.matches(p.asRead(a), p.asRead(b), exactly)
	}
	return !slices.ContainsFunc(p.Fields, func(field Property) bool {
		return !field.sameWhereFixed(AsValues(a)[field.Name], AsValues(b)[field.Name])
	})
}

// asRead is what a faithful API would give back for value. Comparing in this form
// makes spellings that mean the same thing, and nested defaults, no difference.
func (p *Property) asRead(value any) any {
	if value = p.decode(p.encode(p.orDefault(value))); isEmpty(value) {
		return nil
	}
	return value
}

// comparison is the three sides of one block.
type comparison struct {
	desired, live Values
	previous      []Values
}

// sides is the three sides of one property.
type sides struct {
	*Property
	desired, live any
	previous      []any
}

func (c comparison) field(p *Property) sides {
	s := sides{Property: p, desired: c.desired[p.Name], live: c.live[p.Name]}
	for _, values := range c.previous {
		s.previous = append(s.previous, values[p.Name])
	}
	return s
}

func (s sides) differs() bool {
	if s.Has(Local | Placing) {
		return false
	}
	if !IsKnown(s.desired) {
		return true
	}
	edited := slices.ContainsFunc(s.previous, func(was any) bool { return !s.matches(s.desired, was, exactly) })
	switch {
	case s.Has(Size):
		return edited && s.desired != nil && s.desired != s.live
	case edited && s.Contains(Unread):
		return true
	case edited:
		return !s.matches(s.asRead(s.desired), s.live, exactly)
	case s.desired == nil || s.Has(Unread):
		return false
	}
	want := s.asRead(s.desired)
	if want == nil && s.Type != ObjectType { // The spec says "none", which is not "never mind".
		return s.live != nil
	}
	return !s.matches(want, s.live, asFarAsSet)
}

// touches reports whether a part with the trait differs, given that the whole does.
func (s sides) touches(trait Trait) bool {
	if s.Has(trait) || s.Type != ObjectType || !IsKnown(s.desired) {
		return s.Contains(trait)
	}
	block := comparison{desired: AsValues(s.desired), live: AsValues(s.live)}
	for _, was := range s.previous {
		block.previous = append(block.previous, AsValues(was))
	}
	for i := range s.Fields {
		if field := block.field(&s.Fields[i]); field.Contains(trait) && field.differs() && field.touches(trait) {
			return true
		}
	}
	return false
}
