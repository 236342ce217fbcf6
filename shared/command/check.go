package command

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

const (
	MaxIDBytes     = 256
	maxReasonBytes = 1000
	// Matching a glob takes the product of its length and each name's.
	maxSpecBytes     = 1024
	maxResourceBytes = 256
	maxSize          = 1_000_000
)

// Check finds the first thing that is wrong with the command, whatever spec it meets.
func (c Command) Check() error {
	if err := c.CheckAction(); err != nil {
		return err
	}
	if c.Spec == "" {
		return errors.New(`"spec" is required`)
	}
	return nil
}

// CheckAction is Check for a schedule's or a trigger's command, which names no spec.
func (c Command) CheckAction() error {
	if err := c.Action.check(); err != nil {
		return err
	}
	shape, given := shapes[c.Action], c.given()
	for _, field := range shape.needs {
		if !given[field] {
			return fmt.Errorf("%s needs %q", c.Action, field)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if given[field] && !slices.Contains(shape.needs, field) && !slices.Contains(shape.alsoTake, field) {
			return fmt.Errorf("%s takes no %q", c.Action, field)
		}
	}
	if err := c.CheckLimits(); err != nil {
		return err
	}
	if _, err := c.Until.MarshalJSON(); err != nil { // Go reads some offsets that it cannot write.
		return errUntil
	}
	switch {
	case len(c.ID) > MaxIDBytes:
		return fmt.Errorf(`"id" is at most %d bytes`, MaxIDBytes)
	case len(c.Spec) > maxSpecBytes:
		return fmt.Errorf(`"spec" is at most %d bytes`, maxSpecBytes)
	case len(c.Resource) > maxResourceBytes:
		return fmt.Errorf(`"resource" is at most %d bytes`, maxResourceBytes)
	case len(c.Reason) > maxReasonBytes:
		return fmt.Errorf(`"reason" is at most %d bytes`, maxReasonBytes)
	case len(c.Of) > MaxIDBytes:
		return fmt.Errorf(`"of" is at most %d bytes`, MaxIDBytes)
	case c.Of != "" && c.To != 0:
		return errors.New(`rollback takes "to" or "of", and not both`)
	case c.Previewed && c.To == 0:
		return errors.New(`"previewed" needs "to"`)
	case c.To < 0:
		return errors.New(`"to" is the number of a revision`)
	case slices.ContainsFunc(c.Override, func(g Guard) bool { return !slices.Contains(guards, g) }):
		return fmt.Errorf(`"override" lists any of %q`, guards)
	case len(c.Override) > 0 && c.Reason == "":
		return errors.New(`an override needs a "reason", for the history`)
	case len(c.Stage) > maxResourceBytes:
		return fmt.Errorf(`"stage" is at most %d bytes`, maxResourceBytes)
	case c.Action == Promote && c.Reason == "":
		return errors.New(`promote needs a "reason", for the history`)
	case c.Action == Scale:
		return c.checkScale()
	}
	return nil
}

// given leaves out id, action, spec, reason and the attribution, which every action takes.
func (c Command) given() map[string]bool {
	return map[string]bool{
		"resource": c.Resource != "", "min": c.Min != nil, "max": c.Max != nil, "desired": c.Desired != nil,
		"by": c.By != nil, "byPercent": c.ByPercent != nil, "reset": c.Reset, "values": len(c.Values) > 0,
		"correct": c.Correct, "to": c.To != 0, "schedule": c.Schedule != "", "until": !c.Until.IsZero(),
		"plan": c.Plan != "", "override": len(c.Override) > 0, "of": c.Of != "", "dryRun": c.DryRun,
		"previewed": c.Previewed, "stage": c.Stage != "",
	}
}

func (c Command) checkScale() error {
	ways := 0
	for _, used := range []bool{c.Min != nil || c.Max != nil || c.Desired != nil, c.By != nil, c.ByPercent != nil, c.Reset} {
		if used {
			ways++
		}
	}
	if ways != 1 {
		return errors.New(`scale takes any of "min", "max" and "desired"; or "by"; or "byPercent"; or "reset"`)
	}
	if c.Reset && !c.Until.IsZero() {
		return errors.New(`"until" holds a size, and "reset" gives none`)
	}
	if c.By != nil && math.Abs(float64(*c.By)) > maxSize || c.ByPercent != nil && !(math.Abs(*c.ByPercent) <= maxSize) {
		return fmt.Errorf("a step is at most %d either way", maxSize)
	}
	low := 0
	for _, size := range []*int{c.Min, c.Desired, c.Max} {
		if size == nil {
			continue
		}
		if *size < low || *size > maxSize {
			return fmt.Errorf(`sizes must keep 0 <= "min" <= "desired" <= "max" <= %d`, maxSize)
		}
		low = *size
	}
	return nil
}
