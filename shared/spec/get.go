package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var getKeys = keys{known: []string{"id", "state"}, required: []string{"id"}}

// get gives an id that is never empty, and the state as written or nil.
func (r *reader) get(v *value, name *trail) (id string, state *value) {
	get := r.section(v, name, getKeys)
	return cmp.Or(r.word(get.get("id"), name.key("id")), notLookedUp), get.get("state")
}

func (r *reader) refuseOwnersOptions(options *value, name *trail) {
	for _, f := range options.fields {
		if f.key != "dependsOn" && f.value.kind != nullKind && slices.Contains(optionKeys.known, f.key) {
			r.fail(f.at, "%s cannot be used with get, which only reads the object", name.key(f.key))
		}
	}
}

// state reads what a get says about where its object lives.
func (r *reader) state(d *draft, written *value, name *trail) *value {
	if r.entries(written, name) != written {
		return newUnknown(d.at)
	}
	placing := placingOnly(d.declaration)
	allowed := cmp.Or(strings.Join(convertAll(placing.Properties, func(p resource.Property) string { return p.Name }), ", "), "nothing for this type")
	fields := slices.DeleteFunc(slices.Clone(written.fields), func(f field) bool {
		misplaced := placing.Property(f.key) == nil && d.declaration.Property(f.key) != nil
		if misplaced {
			r.fail(f.at, "%s cannot have %s: it takes only what says where the object lives (%s)", name, quoted(f.key), allowed)
		}
		return misplaced
	})
	return r.properties(placing, newMap(fields, written.at).replacing(written), name, d.at)
}

// placingOnly is the declaration that a get is checked against.
func placingOnly(d *resource.Declaration) *resource.Declaration {
	placing := slices.DeleteFunc(slices.Clone(d.Properties), func(p resource.Property) bool { return !p.Has(resource.Placing) })
	return &resource.Declaration{Type: d.Type, Properties: placing}
}
