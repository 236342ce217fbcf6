package schema

import (
	"math"
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/resource"
)

const quotedNumber = `^([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+)$`

// describer turns declared properties into schemas.
type describer struct {
	// gathers is set for a type that completes its properties from files, and so may lack required ones.
	gathers bool
}

func (d describer) fields(fields []resource.Property) *node {
	n := block(map[string]*node{})
	required := &node{}
	for i := range fields {
		p := &fields[i]
		if p.Retired != "" {
			continue
		}
		n.Properties[p.Name] = d.property(p)
		spellings := []*node{{Required: []string{p.Name}}}
		for _, alias := range p.Aliases {
			n.Properties[alias] = d.property(p).described("Another name for " + p.Name + ".")
			spellings = append(spellings, &node{Required: []string{alias}})
		}
		switch {
		case !p.Has(resource.Required) || d.gathers:
		case len(spellings) == 1:
			required.Required = append(required.Required, p.Name)
		default:
			required.AllOf = append(required.AllOf, &node{AnyOf: spellings})
		}
	}
	if len(required.Required)+len(required.AllOf) > 0 {
		n.If, n.Then = spelledOut(), required
	}
	return n
}

func (d describer) property(p *resource.Property) *node {
	n := d.value(p).described(p.Help)
	n.Default, n.Examples = p.Default, p.Samples
	return n
}

func (d describer) value(p *resource.Property) *node {
	switch p.Type {
	case resource.StringType:
		return text(p)
	case resource.IntType:
		return number(p, "integer")
	case resource.NumberType:
		return number(p, "number")
	case resource.BoolType:
		return boolean()
	case resource.ListType:
		return listOf(d.value(p.Item))
	case resource.MapType:
		n := block(nil)
		n.AdditionalProperties = d.value(p.Item)
		return n
	case resource.ObjectType:
		return d.fields(p.Fields)
	default:
		return &node{}
	}
}

// listOf is one schema for the same reason as block.
func listOf(item *node) *node {
	return &node{Type: []string{"array", "string", "object", "null"}, Items: item, If: &node{Not: ofType("array")}, Then: ref(computedName)}
}

func anyText() *node { return orComputed(ofType("string", "number", "boolean")) }

func text(p *resource.Property) *node {
	if len(p.Enum) == 0 {
		return anyText()
	}
	literals := []*node{{Enum: p.Enum}}
	if p.Has(resource.CaseBlind) {
		literals = append(literals, oneOfInAnyCase(p.Enum...))
	}
	if p.Has(resource.Blank) {
		literals = append(literals, &node{Enum: []string{""}})
	}
	if slices.ContainsFunc(p.Enum, mayLoseItsQuotes) {
		literals = append(literals, ofType("number", "boolean"))
	}
	return orComputed(literals...)
}

// mayLoseItsQuotes reports whether YAML reads the word as something other than text.
func mayLoseItsQuotes(word string) bool {
	_, notNumber := strconv.ParseFloat(word, 64)
	_, notBool := strconv.ParseBool(word)
	return notNumber == nil || notBool == nil
}

func number(p *resource.Property, jsonType string) *node {
	n := ofType(jsonType)
	if !math.IsInf(p.Min, 0) {
		n.Minimum = &p.Min
	}
	if !math.IsInf(p.Max, 0) {
		n.Maximum = &p.Max
	}
	return orComputed(n, matching(quotedNumber))
}

func duration(help string) *node {
	return orComputed(matching(`^[-+]?(([0-9.]+(ns|us|µs|μs|ms|s|m|h))+|0)$`), &node{Type: []string{"integer"}, Maximum: new(0.0)}).described(help)
}

func boolean() *node {
	return orComputed(ofType("boolean"), oneOfInAnyCase("true", "false", "yes", "no", "on", "off"))
}
