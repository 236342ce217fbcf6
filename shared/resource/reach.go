package resource

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// Identity is a kind of thing that an object can be made to act as. Scopes limit which a spec may name.
type Identity int

const (
	InstanceProfile Identity = iota + 1
	ServiceRole
	ServiceAccount
	// CopiedProfile is on the id of something whose settings, its instance profile among them, are taken over.
	CopiedProfile
	// ProjectMember is on a full name that starts with projects/PROJECT/, and so may reach into another project.
	ProjectMember
	// AnyInstance is on an action that a service takes with rights of its own, on an instance that may be anyone's.
	AnyInstance
)

// Versioned is a Kind whose object keeps earlier versions, which can still be used.
type Versioned interface {
	// Identities gives those of every version.
	Identities(ctx context.Context, ref Ref) ([]Mention, error)
}

func (p Property) Grants(identity Identity) Property { p.Identity = identity; return p }

// Touching is like Refers, but makes no dependency.
func (p Property) Touching(typeName string) Property { p.Touches = typeName; return p }

// Mention is a text that reaches beyond the object that holds it: an identity, or another object.
type Mention struct {
	// Property is the top-level one that holds it.
	Property string
	Text     string
	Identity Identity
	// Type is the other object's, and ByID says that Text is its id and not its name.
	Type string
	ByID bool
	// Beside names, by type, the objects that the same block mentions. One of them may be the other object's parent.
	Beside map[string]string
}

// Mentions lists those that are known, in the order of the declaration.
func (d *Declaration) Mentions(values Values) []Mention {
	mentions := blockMentions(d.Properties, values, "")
	if d.Reaches != nil {
		mentions = append(mentions, d.Reaches(values)...)
	}
	return mentions
}

func blockMentions(fields []Property, block Values, top string) []Mention {
	var found []Mention
	var beside map[string]string
	for i := range fields {
		p := &fields[i]
		if text := block.Text(p.Name); p.RefersTo != "" && text != "" {
			if beside == nil {
				beside = map[string]string{}
			}
			beside[p.RefersTo] = text
		}
	}
	for i := range fields {
		if p := &fields[i]; block.Has(p.Name) {
			found = append(found, valueMentions(p, block[p.Name], Mention{Property: cmp.Or(top, p.Name), Beside: beside})...)
		}
	}
	return found
}

func valueMentions(p *Property, value any, m Mention) (found []Mention) {
	m.Identity, m.Type, m.ByID = cmp.Or(p.Identity, m.Identity), cmp.Or(p.RefersTo, p.Touches, m.Type), m.ByID || p.Has(HoldsID)
	switch p.Type {
	case ObjectType:
		return blockMentions(p.Fields, AsValues(value), m.Property)
	case ListType:
		items, _ := value.([]any)
		for _, item := range items {
			found = append(found, valueMentions(p.Item, item, m)...)
		}
	case MapType:
		items := AsValues(value)
		for _, key := range slices.Sorted(maps.Keys(items)) {
			found = append(found, valueMentions(p.Item, items[key], m)...)
		}
	case StringType:
		if m.Text, _ = value.(string); m.Text != "" && (m.Identity != 0 || m.Type != "") {
			return []Mention{m}
		}
	}
	return found
}
