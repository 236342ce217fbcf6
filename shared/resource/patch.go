package resource

import "slices"

// Change returns the change to a property, if the update has one.
func (u Update) Change(name string) (Change, bool) {
	i := slices.IndexFunc(u.Changes, func(c Change) bool { return c.Name == name })
	if i < 0 {
		return Change{}, false
	}
	return u.Changes[i], true
}

// Replacements is the body for an API that keeps what is omitted and replaces each
// block that is sent. A removed or emptied property goes as its Cleared value or its Default.
func (d *Declaration) Replacements(u Update) Document {
	doc := Document{}
	for i := range d.Properties {
		p := &d.Properties[i]
		change, changed := u.Change(p.Name)
		switch {
		case changed && p.Cleared != nil && IsEmpty(p.encode(change.New)):
			doc.add(p.Path, p.Cleared)
		case changed:
			doc.add(p.Path, p.encode(p.orDefault(change.New)))
		case d.sharesChangedList(p, u):
			kept := u.Properties[p.Name]
			if kept == nil {
				kept = u.Live.Properties[p.Name]
			}
			doc.add(p.Path, p.encode(kept))
		}
	}
	return doc
}

// sharesChangedList is true when sending another property's list would wipe out p's part of it.
func (d *Declaration) sharesChangedList(p *Property, u Update) bool {
	return p.Type == ListType && !p.Has(Local) && slices.ContainsFunc(u.Changes, func(c Change) bool {
		return d.Property(c.Name).Path == p.Path
	})
}

// MergePatch is the body for an API that takes a JSON merge patch: the changed
// properties, and null for each part that was sent before and is now gone.
func (d *Declaration) MergePatch(u Update) Document {
	patch := d.Replacements(u)
	for _, change := range u.Changes {
		p := d.Property(change.Name)
		if p.Path != Inline && patch.Get(p.Path) == nil {
			patch.Set(p.Path, nil)
			continue
		}
		before := Document{}
		for _, previous := range u.Previous {
			before.add(p.Path, p.encode(previous[p.Name]))
		}
		if p.Type != ObjectType { // Only a block has parts that a spec can leave to others.
			before.add(p.Path, p.encode(change.Old))
		}
		nullMissing(patch, before, p.Path == Inline)
	}
	return patch
}

// nullMissing adds null wherever before has a key that patch lacks. With
// leavesOnly it never nulls a whole block, which other properties may share.
func nullMissing(patch, before map[string]any, leavesOnly bool) {
	for key, old := range before {
		oldBlock, wasBlock := old.(map[string]any)
		if _, sent := patch[key]; !sent {
			patch[key] = nil
			if wasBlock && leavesOnly {
				patch[key] = map[string]any{}
			}
		}
		if block, isBlock := patch[key].(map[string]any); isBlock && wasBlock {
			nullMissing(block, oldBlock, leavesOnly)
		}
	}
}
