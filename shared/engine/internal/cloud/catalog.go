package cloud

import (
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Catalog answers questions about the types of records. A newer release may have stored a type that this one lacks.
type Catalog struct{ Kinds *resource.Catalog }

// Kind refuses a type that this release does not know.
func (c Catalog) Kind(typeName string) (resource.Kind, error) {
	kind, ok := c.Kinds.Kind(typeName)
	if !ok {
		return nil, resource.Refuse(fmt.Errorf("this version of specdrop does not know the type %q", typeName))
	}
	return kind, nil
}

// KindAs gives the type's kind if it implements the optional interface T.
func KindAs[T any](c Catalog, typeName string) (T, bool) {
	kind, _ := c.Kinds.Kind(typeName)
	found, ok := kind.(T)
	return found, ok
}

var undeclared = &resource.Declaration{}

// Declaration is empty for an unknown type.
func (c Catalog) Declaration(typeName string) *resource.Declaration {
	if kind, ok := c.Kinds.Kind(typeName); ok {
		return kind.Declaration()
	}
	return undeclared
}

// Virtual reports whether the record stands for no object in a cloud.
func (c Catalog) Virtual(r *state.Record) bool { return c.Declaration(r.Type).Virtual }

// ParentOf is the address of what contains the record's object. For most types that is the zero address.
func (c Catalog) ParentOf(r *state.Record) state.Address {
	return ParentAddress(c.Declaration(r.Type), r.Place)
}

// PartsOf lists the spec's objects that the one at address contains.
func (c Catalog) PartsOf(stored *state.Spec, address state.Address) []*state.Record {
	return list.Filter(stored.Records(), func(r *state.Record) bool {
		return r.ID != "" && r.Place.Parent == address.Name && c.ParentOf(r) == address
	})
}

// Lists reports whether a parent with these properties declares the part in a list of its own. The part's object is then the parent's to keep.
func (c Catalog) Lists(parent *state.Record, properties resource.Values, part *state.Record) bool {
	return part.Place.Parent == parent.ID && c.ParentOf(part) == parent.AsParent() && c.Declaration(part.Type).IsListedBy(properties, part.Name)
}

// ActsOn reports whether rolling a virtual resource rolls the target, as a deployment does its deployment group.
func (c Catalog) ActsOn(virtual, target *state.Record) bool {
	if target.Place.Parent == "" || Outermost(virtual.Place) != Outermost(target.Place) {
		return false
	}
	parentType := c.Declaration(target.Type).ParentType()
	return slices.ContainsFunc(c.Declaration(virtual.Type).Mentions(virtual.Applied), func(m resource.Mention) bool {
		return m.Type == target.Type && m.Text == target.Name && m.Beside[parentType] == target.Place.Parent
	})
}

// ParentAddress is the address of what contains an object of this type and place.
func ParentAddress(decl *resource.Declaration, place resource.Place) state.Address {
	if decl.ParentProperty == "" {
		return state.Address{}
	}
	return state.Address{Type: decl.ParentType(), Place: Outermost(place), Name: place.Parent}
}

// Outermost is the place without its parent: a cloud, an account and a region.
func Outermost(place resource.Place) resource.Place {
	place.Parent = ""
	return place
}
