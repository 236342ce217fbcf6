// Package resourcetest holds the tests that every kind must pass, and the
// generator of valid properties that they run on.
package resourcetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	mostDraws   = 200
	mostRepairs = 30
)

// Generator draws properties that pass Declaration.Check. They always hold the name.
// A property with Samples takes only those, so give Samples to whatever has a format.
type Generator struct {
	Declaration *resource.Declaration
	// Adjust, if set, pins or edits values in place. It runs before each check, so
	// it may meet the same values again, or values that are not valid yet.
	Adjust func(r *rand.Rand, properties resource.Values)
}

// Rand is the source of randomness for a seed.
func Rand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Draw gives properties for a new object.
func (g Generator) Draw(r *rand.Rand) (resource.Values, error) { return g.Redraw(r, nil) }

// Redraw gives properties that an object made from base can be updated to: they
// have its name and its Fixed and Placing values.
func (g Generator) Redraw(r *rand.Rand, base resource.Values) (resource.Values, error) {
	var problems []resource.Problem
	for range mostDraws {
		d := newDrawer(r)
		properties := d.block(g.Declaration.Properties)
		for range mostRepairs {
			g.pin(d, properties, base)
			if problems = refusals(g.Declaration, properties); len(problems) == 0 {
				return properties, nil
			}
			for _, problem := range problems {
				d.repair(g.Declaration.Properties, properties, problem.Path)
			}
		}
	}
	return nil, fmt.Errorf("found no valid properties for %s; add Samples or an Adjust hook for: %v", g.Declaration.Type, problems)
}

func (g Generator) pin(d drawer, properties, base resource.Values) {
	keepIdentity := func() {
		switch name := g.Declaration.NameProperty; {
		case name == "":
		case base != nil:
			properties[name] = base[name]
		case properties.Text(name) == "":
			properties[name] = d.value(g.Declaration.Property(name))
		}
		if base != nil {
			keepFixed(g.Declaration.Properties, base, properties)
		}
	}
	keepIdentity()
	if g.Adjust != nil {
		g.Adjust(d.Rand, properties)
		keepIdentity()
	}
}

func keepFixed(fields []resource.Property, base, block resource.Values) {
	const kept = resource.Fixed | resource.Placing
	for i := range fields {
		field := &fields[i]
		was, now := base.Block(field.Name), block.Block(field.Name)
		switch {
		case !field.Contains(kept):
		case field.Type == resource.ObjectType && !field.Has(kept) && now != nil:
			keepFixed(field.Fields, was, now)
		case base.Has(field.Name):
			block[field.Name] = clone(base[field.Name])
		default:
			delete(block, field.Name)
		}
	}
}

func refusals(d *resource.Declaration, properties resource.Values) []resource.Problem {
	return slices.DeleteFunc(d.Check(properties), func(p resource.Problem) bool { return p.Warning })
}

// repair changes what path leads to. Now and then it stops short and changes an
// enclosing block, as the property that a rule blames may not be able to satisfy it.
func (d drawer) repair(fields []resource.Property, block resource.Values, path []string) {
	if len(fields) == 0 {
		return
	}
	field := &fields[d.IntN(len(fields))]
	if len(path) > 0 {
		if named := resource.Field(fields, path[0]); named != nil {
			field = named
		}
		if d.IntN(8) > 0 && d.repairInside(field, block[field.Name], path[1:]) {
			return
		}
	}
	if field.Retired != "" || block.Has(field.Name) && !field.Has(resource.Required) && d.IntN(2) == 0 {
		delete(block, field.Name)
		return
	}
	block[field.Name] = d.value(field)
}

func (d drawer) repairInside(p *resource.Property, value any, path []string) bool {
	if len(path) == 0 {
		return false
	}
	switch v := value.(type) {
	case map[string]any:
		if p.Type == resource.ObjectType {
			d.repair(p.Fields, v, path)
			return true
		}
		return p.Item != nil && d.repairInside(p.Item, v[path[0]], path[1:])
	case []any:
		i, err := strconv.Atoi(path[0])
		return err == nil && i < len(v) && p.Item != nil && d.repairInside(p.Item, v[i], path[1:])
	}
	return false
}

func clone(value any) any {
	switch v := value.(type) {
	case map[string]any:
		block := maps.Clone(v)
		for key, item := range block {
			block[key] = clone(item)
		}
		return block
	case []any:
		list := slices.Clone(v)
		for i, item := range list {
			list[i] = clone(item)
		}
		return list
	}
	return value
}
