package resource

import (
	"math"
	"slices"
)

type Type int

const (
	StringType Type = iota
	IntType
	NumberType
	BoolType
	ListType
	MapType
	ObjectType
	// JSONType takes any value, for APIs that do. It is no way to avoid declaring a block.
	JSONType
)

// Trait is one fact about a property. Fixed and Rolls also work on the fields of a block.
type Trait uint

const (
	Required Trait = 1 << iota
	// Fixed cannot be updated: a change replaces the object.
	Fixed
	// Secret never appears in a plan, status or message.
	Secret
	// Unordered lists are compared as multisets.
	Unordered
	// Rolls reaches running instances only through a roll.
	Rolls
	// Size is also moved by autoscalers and commands, so it is sent only when the spec changes it.
	Size
	// Local steers specdrop's own calls, and is never part of the object.
	Local
	// Unread is sent, but the API does not give it back.
	Unread
	// Placing says where the object lives. It is compared through Place, not in a diff.
	Placing
	// CaseBlind text may come back in another case.
	CaseBlind
	// Volatile is an output that an update may change.
	Volatile
	// Version is a Volatile output that numbers the object's content. Earlier versions stay usable.
	Version
	// Whole is a block in which a field that only the cloud has is a difference too, unless it is zero.
	Whole
	// Choices narrows Rolls, on a list of which each instance uses one item. It rolls only when an item
	// goes, or when the list is first set, as the cloud chose freely until then.
	Choices
	// Allowlist is like Choices, but no list allows everything, so removing it does not roll.
	Allowlist
	// Denylist narrows Rolls, on a list of what instances may not use. It rolls only when an item comes.
	Denylist
	// HoldsID says that RefersTo or Touches goes by the other object's id, and not its name.
	HoldsID
	// Costly takes a call for each object to read, so a brief Query may leave it out.
	Costly
	// Carried is a top-level property that others may set where the spec does not, such as a group's
	// target groups. A replacement is then created with the live value.
	Carried
	// Build names what instances run, such as an image or a release. Once a person has rolled one back, it does not return by itself.
	Build
	// OneOrMany is a list of which a spec may write a single item without the brackets.
	OneOrMany
	// Tolerated is a field inside a Whole block that is no difference when only the cloud has it.
	Tolerated
	// Filled is a field that the cloud fills in, and that an update leaves alone unless the spec sets it or used to.
	// Until then a Change does not show it, as it would seem to be removed.
	Filled
	// Transient is a top-level list to which services add items that come and go, such as a fleet's instances. An import leaves it out.
	Transient
	// Blank is text for which a spec may write "" to mean that it is not set. The kind never sees that.
	Blank
)

// Property declares one property, once. Build it with String, Int and the like,
// then chain. The chained methods return a copy, so a declaration can be shared.
type Property struct {
	Name   string
	Type   Type
	Help   string
	Traits Trait
	// Path is the dotted place in the API's document, relative to the enclosing
	// block. Lists that share a path are sent as one list.
	Path    string
	Item    *Property  // of a list or map
	Fields  []Property // of an object
	Aliases []string
	// Retired says why a property that once existed is now refused.
	Retired string

	Enum []string
	// Min and Max bound a number, a string's length or a list's length.
	Min, Max float64
	// Pattern is a regular expression that a string must match, and PatternHelp says it in words.
	Pattern, PatternHelp string
	Rules                []Rule // of an object
	// RefersTo is the type whose name this holds. Naming such a resource of the same spec depends on it.
	RefersTo string
	// Touches is the same without the dependency, and Identity says that this names what the object acts as.
	Touches  string
	Identity Identity
	// Permissions are what AWS checks on the caller when this is set.
	Permissions []Permission
	Follows     *Following

	// Default is sent when the property is omitted at create, or removed later. It is never drift.
	Default any
	// Cleared is sent, as is, to remove the property, where null does not.
	Cleared any
	Codec   *Codec
	// Yields, if set, reports that the cloud has taken over a top-level property, which then
	// never differs. It gets whole objects, and whether the spec has changed this property.
	Yields func(desired, live Values, edited bool) bool
	// Samples are valid values, for docs and generated tests.
	Samples []any
}

// Inline is the Path of a block whose fields sit directly in the enclosing block.
const Inline = "."

// Codec bridges a difference of shape that a Path cannot express. ToAPI gets
// the value with its fields already mapped. Either may return nil for "absent".
type Codec struct {
	ToAPI   func(value any) any
	FromAPI func(value any) any
}

func declare(name string, t Type, help string) Property {
	return Property{Name: name, Type: t, Help: help, Path: name, Min: math.Inf(-1), Max: math.Inf(1)}
}

func String(name, help string) Property { return declare(name, StringType, help) }
func Int(name, help string) Property    { return declare(name, IntType, help) }
func Number(name, help string) Property { return declare(name, NumberType, help) }
func Bool(name, help string) Property   { return declare(name, BoolType, help) }
func JSON(name, help string) Property   { return declare(name, JSONType, help) }

func Object(name, help string, fields ...Property) Property {
	p := declare(name, ObjectType, help)
	p.Fields = fields
	return p
}

// List turns the declaration of one item into a list of them, under the item's name and help.
func List(item Property) Property { return collection(ListType, item) }

// Map is like List, for items under keys that the user chooses.
func Map(item Property) Property { return collection(MapType, item) }

func collection(t Type, item Property) Property {
	p := declare(item.Name, t, item.Help)
	p.Item = &item
	return p
}

func (p Property) At(path string) Property            { p.Path = path; return p }
func (p Property) Is(traits Trait) Property           { p.Traits |= traits; return p }
func (p Property) Alias(names ...string) Property     { p.Aliases = names; return p }
func (p Property) Retire(why string) Property         { p.Retired = why; return p }
func (p Property) OneOf(values ...string) Property    { p.Enum = values; return p }
func (p Property) AtLeast(low float64) Property       { p.Min = low; return p }
func (p Property) AtMost(high float64) Property       { p.Max = high; return p }
func (p Property) Refers(typeName string) Property    { p.RefersTo = typeName; return p }
func (p Property) Via(codec Codec) Property           { p.Codec = &codec; return p }
func (p Property) ClearedBy(apiValue any) Property    { p.Cleared = apiValue; return p }
func (p Property) Between(low, high float64) Property { return p.AtLeast(low).AtMost(high) }

func (p Property) Matching(pattern, inWords string) Property {
	p.Pattern, p.PatternHelp = pattern, inWords
	return p
}

func (p Property) Obeying(rules ...Rule) Property {
	p.Rules = slices.Concat(p.Rules, rules)
	return p
}

func (p Property) Yielding(when func(desired, live Values, edited bool) bool) Property {
	p.Yields = when
	return p
}

// Or sets the Default.
func (p Property) Or(value any) Property { p.Default = plain(value); return p }

// Like sets the Samples.
func (p Property) Like(samples ...any) Property {
	p.Samples = make([]any, len(samples))
	for i, sample := range samples {
		p.Samples[i] = plain(sample)
	}
	return p
}

// plain lets a declaration write 1 where Values hold 1.0.
func plain(value any) any {
	if n, ok := value.(int); ok {
		return float64(n)
	}
	return value
}

// Has reports whether the property itself has any of the traits.
func (p *Property) Has(traits Trait) bool { return p.Traits&traits != 0 }

// Contains reports whether the property, or anything inside it, has any of the traits.
func (p *Property) Contains(traits Trait) bool {
	if p.Has(traits) || p.Item != nil && p.Item.Contains(traits) {
		return true
	}
	for i := range p.Fields {
		if p.Fields[i].Contains(traits) {
			return true
		}
	}
	return false
}

// Field finds a property among fields by its name or an alias.
func Field(fields []Property, name string) *Property {
	for i := range fields {
		if fields[i].Name == name || slices.Contains(fields[i].Aliases, name) {
			return &fields[i]
		}
	}
	return nil
}
