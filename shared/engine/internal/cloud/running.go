package cloud

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

const longestRunning = 200

// Running names the image, template version or release that was last applied to a record. Nothing secret goes into it.
func (c Catalog) Running(stored *state.Spec, r *state.Record) string {
	decl := c.Declaration(r.Type)
	if _, isFleet := KindAs[resource.Fleet](c, r.Type); r.ID == "" || !isFleet && decl.Runs == nil {
		return ""
	}
	return text.Shorten(decl.Running(public(r, r.Applied), func(typeName, nameOrID string) resource.Values {
		for _, key := range r.DependsOn {
			if other := stored.Serving(key); other != nil && other.Type == typeName && (other.Name == nameOrID || other.ID == nameOrID) {
				return public(other, withAliases(other).With(other.Applied))
			}
		}
		return nil
	}), longestRunning)
}

// withAliases gives a record's outputs as references see them.
func withAliases(r *state.Record) resource.Values {
	outputs := r.Outputs.With(nil)
	for _, alias := range r.Aliases {
		if outputs.Text(alias.Output) == alias.Actual {
			outputs[alias.Output] = alias.Shown
		}
	}
	return outputs
}

// public leaves out what the record knows to be secret, and the properties that may hold hashes in place of their text.
func public(r *state.Record, values resource.Values) resource.Values {
	for _, path := range slices.Concat(r.Hidden(), r.Hashed) {
		values = without(values, strings.Split(path, "."))
	}
	return values
}

func without(values resource.Values, path []string) resource.Values {
	values = maps.Clone(values)
	if inside := values.Block(path[0]); len(path) > 1 && inside != nil {
		values[path[0]] = map[string]any(without(inside, path[1:]))
	} else {
		delete(values, path[0])
	}
	return values
}
