package resource

import "slices"

// Change is one property that has to be sent.
type Change struct {
	Name string
	Old  any // the live value, less the Filled fields that are not the spec's, or nil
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
		if c.differs() && (p.Yields == nil || !p.Yields(desired, live, c.edited())) {
			changes = append(changes, Change{
				Name: p.Name, Old: c.concerned(), New: c.desired,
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
		if !p.Has(Placing) && !p.sameWhereFixed(desired[p.Name], applied[p.Name], observed[p.Name]) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (p *Property) sameWhereFixed(desired, applied, observed any) bool {
	if !p.Contains(Fixed) {
		return true
	}
	if p.Type == ObjectType && !p.Has(Fixed) && !isUnknown(desired) {
		return !slices.ContainsFunc(p.Fields, func(f Property) bool {
			return !f.sameWhereFixed(AsValues(desired)[f.Name], AsValues(applied)[f.Name], AsValues(observed)[f.Name])
		})
	}
	if applied == nil && desired != nil {
		applied = observed
	}
	desired, applied = p.orDefault(desired), p.orDefault(applied)
	if p.Contains(Unread|Local) || !IsKnown(desired) {
		return p.matches(desired, applied, exactly)
	}
	return p.matches(p.asRead(desired), p.asRead(applied), exactly)
}

// asRead is what a faithful API would give back for value. Comparing in this form
// makes spellings that mean the same thing, and nested defaults, no difference.
func (p *Property) asRead(value any) any {
	if value = p.decode(p.encode(p.orDefault(value))); IsEmpty(value) {
		return nil
	}
	return value
}

// readsAsAbsent is true of a block that is sent, but that its Codec takes for none, such as a disabled one.
func (p *Property) readsAsAbsent(block any) bool {
	sent := p.encode(block)
	return !IsEmpty(sent) && p.decode(sent) == nil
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

// fields views the sides of a block.
func (s sides) fields() comparison {
	block := comparison{desired: AsValues(s.desired), live: AsValues(s.live)}
	for _, was := range s.previous {
		block.previous = append(block.previous, AsValues(was))
	}
	return block
}

// item gives the sides of a list's item.
func (s sides) item(i int) sides {
	at := func(list any) any {
		if items, _ := list.([]any); i < len(items) {
			return items[i]
		}
		return nil
	}
	item := sides{Property: s.Item, desired: at(s.desired), live: at(s.live)}
	for _, was := range s.previous {
		item.previous = append(item.previous, at(was))
	}
	return item
}

// concerned is the live value without the Filled fields that the spec neither sets nor used to, where it has their block.
func (s sides) concerned() any {
	if !s.Contains(Filled) || isUnknown(s.desired) {
		return s.live
	}
	isOwn := s.desired != nil || slices.ContainsFunc(s.previous, func(was any) bool { return was != nil })
	switch {
	case s.live == nil, !isOwn && s.Has(Filled):
		return nil
	case isOwn && s.Type == ObjectType:
		return s.concernedFields()
	case isOwn && s.Type == ListType:
		live, _ := s.live.([]any)
		items := make([]any, len(live))
		for i := range live {
			items[i] = s.item(i).concerned()
		}
		return items
	}
	return s.live
}

func (s sides) concernedFields() map[string]any {
	block, kept := s.fields(), map[string]any{}
	for i := range s.Fields {
		if value := block.field(&s.Fields[i]).concerned(); value != nil {
			kept[s.Fields[i].Name] = value
		}
	}
	return kept
}

func (s sides) edited() bool {
	return slices.ContainsFunc(s.previous, func(was any) bool { return !s.matches(s.desired, was, asWritten) })
}

func (s sides) differs() bool {
	if s.Has(Local | Placing) {
		return false
	}
	if !IsKnown(s.desired) {
		return true
	}
	switch edited := s.edited(); {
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
	if want == nil && (s.Type != ObjectType || s.readsAsAbsent(s.desired)) { // The spec says "none", which is not "never mind".
		return s.live != nil
	}
	return !s.matches(want, s.live, asFarAsSet) || s.Has(Whole) && !s.matches(s.live, want, asFarAsTolerated)
}

// touches reports whether a part with the trait differs, given that the whole does.
func (s sides) touches(trait Trait) bool {
	if trait == Rolls && s.Has(Rolls) && s.Has(Choices|Allowlist|Denylist) && IsKnown(s.desired) {
		return s.narrows()
	}
	if s.Has(trait) || s.Type != ObjectType || isUnknown(s.desired) {
		return s.Contains(trait)
	}
	block := s.fields()
	for i := range s.Fields {
		if field := block.field(&s.Fields[i]); field.Contains(trait) && field.differs() && field.touches(trait) {
			return true
		}
	}
	return false
}

// narrows reports whether a list now rules out something that a running instance may use.
// That instance may have started under the live list, or under one that was sent earlier.
func (s sides) narrows() bool {
	wanted, _ := s.asRead(s.desired).([]any)
	earlier := []any{s.live}
	for _, was := range s.previous {
		if was != nil {
			earlier = append(earlier, s.asRead(was))
		}
	}
	return slices.ContainsFunc(earlier, func(list any) bool {
		had, _ := list.([]any)
		switch {
		case s.Has(Denylist):
			return !s.holdsAll(had, wanted)
		case len(wanted) == 0:
			return s.Has(Choices) && len(had) > 0
		}
		return len(had) == 0 || !s.holdsAll(wanted, had)
	})
}

func (p *Property) holdsAll(list, items []any) bool {
	return !slices.ContainsFunc(items, func(item any) bool {
		return !slices.ContainsFunc(list, func(held any) bool { return p.Item.matches(item, held, exactly) })
	})
}
