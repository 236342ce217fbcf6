package resource

import "slices"

// Fit moves the sizes that are not in sent just far enough to agree with those
// that are, as an API refuses a desired size outside its bounds. Where the
// desired size meets a bound that is not being sent, the bound wins.
func (s Sizes) Fit(sent, live Values) Values {
	sizes := live.With(sent)
	low, hasLow := sizes.Number(s.Min)
	high, hasHigh := sizes.Number(s.Max)
	fitted := sent.With(nil)
	if hasLow && hasHigh && low > high {
		if sent.Has(s.Max) {
			low, fitted[s.Min] = high, high
		} else {
			high, fitted[s.Max] = low, low
		}
	}
	desired, hasDesired := sizes.Number(s.Desired)
	switch {
	case hasDesired && hasLow && desired < low:
		fitted[s.Desired] = low
	case hasDesired && hasHigh && desired > high:
		fitted[s.Desired] = high
	}
	return fitted
}

// Names are the three properties, or none for a type without a size.
func (s Sizes) Names() []string {
	return slices.DeleteFunc([]string{s.Min, s.Max, s.Desired}, func(name string) bool { return name == "" })
}

func (s Sizes) fit(changes []Change, live Values) []Change {
	sent := Values{}
	changes = slices.DeleteFunc(changes, func(c Change) bool {
		isSize := slices.Contains(s.Names(), c.Name)
		if isSize {
			sent[c.Name] = c.New
		}
		return isSize
	})
	if len(sent) == 0 {
		return changes
	}
	return append(changes, s.Changes(sent, live)...)
}

// Changes are what has to be sent to bring the live sizes to the wanted ones.
func (s Sizes) Changes(wanted, live Values) []Change {
	var changes []Change
	fitted := s.Fit(wanted, live)
	for _, name := range s.Names() {
		if fitted.Has(name) && fitted[name] != live[name] {
			changes = append(changes, Change{Name: name, Old: live[name], New: fitted[name]})
		}
	}
	return changes
}

// Inherit gives a replacement the live sizes of what it replaces, except those that the spec has just changed.
func (d *Declaration) Inherit(desired, applied, live Values) Values {
	inherited, edited := Values{}, Values{}
	for i := range d.Properties {
		switch name := d.Properties[i].Name; {
		case !d.Properties[i].Has(Size):
		case desired.Has(name) && desired[name] != applied[name]:
			edited[name] = desired[name]
		case live.Has(name):
			inherited[name] = live[name]
		}
	}
	return desired.With(inherited).With(d.Sizes.Fit(edited, inherited))
}
