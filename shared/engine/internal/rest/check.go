package rest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Checker finds the specs of a sweep's batch that are still at rest. It takes no lease, and writes nothing.
type Checker struct {
	Store  *state.Store
	Bucket platform.Bucket
	Scopes scope.Set
	// Catalog gives the kinds that a scope's specs are read with.
	Catalog func(scope.Scope) *resource.Catalog
}

// Resting gives, for each spec whose note holds, what is left to check: its objects in the clouds.
func (c Checker) Resting(ctx context.Context, names []string) (map[string]operate.Batched, error) {
	notes, err := c.holding(ctx, names)
	if err != nil {
		return nil, err
	}
	hasher := snapshot.NewHasher(c.Store.HashKey)
	resting := map[string]operate.Batched{}
	for name, note := range notes {
		if slices.ContainsFunc(note.Objects, func(e state.Expected) bool { return len(e.Hashed) > 0 }) {
			if err := hasher.LoadKey(ctx); err != nil {
				return nil, err
			}
		}
		own := c.Scopes.Of(name)
		one := operate.Batched{Spec: name, Scope: own, Catalog: c.Catalog(own), Hash: hasher.HashSecrets}
		if addObjects(&one, note.Objects) {
			resting[name] = one
		}
	}
	return resting, nil
}

// holding gives the notes of which all is still true.
func (c Checker) holding(ctx context.Context, names []string) (map[string]state.Rest, error) {
	notes, err := c.Store.Rests(ctx, names)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(notes, func(name string, note state.Rest) bool {
		return note.Setting != setting(c.Scopes, name) || dueSoon(note.Until)
	})
	keys, referred := map[string]string{}, map[string]string{}
	for _, note := range notes {
		maps.Copy(keys, note.Files)
		maps.Copy(referred, note.Outputs)
	}
	files, err := currentVersions(ctx, c.Bucket, slices.Sorted(maps.Keys(keys)))
	if err != nil {
		return nil, err
	}
	outputs := c.currentOutputs(ctx, slices.Sorted(maps.Keys(referred)))
	maps.DeleteFunc(notes, func(_ string, note state.Rest) bool {
		return differs(note.Files, files) || differs(note.Outputs, outputs)
	})
	return notes, nil
}

func differs(noted, current map[string]string) bool {
	for key, value := range noted {
		if current[key] != value {
			return true
		}
	}
	return false
}

// currentOutputs leaves out the specs that have none, or cannot be read. Their readers' own turns will say so.
func (c Checker) currentOutputs(ctx context.Context, names []string) map[string]string {
	digests := map[string]string{}
	for _, name := range names {
		if head, err := c.Store.ReadHead(ctx, name); err == nil && head.HasOutputs() {
			digests[name] = status.OutputsDigest(head.Outputs.With(nil))
		}
	}
	return digests
}

// addObjects reports whether the catalog knows all their types.
func addObjects(one *operate.Batched, objects []state.Expected) bool {
	for _, expected := range objects {
		kind, err := cloud.Catalog{Kinds: one.Catalog}.Kind(expected.Type)
		if err != nil {
			return false
		}
		r := expected.Record()
		if expected.Compared && !timing.MayLag(time.Now(), r.WrittenAt) {
			one.Resources = append(one.Resources, planner.Resting(kind, r, expected.Ignored))
		}
		if expected.Health != nil {
			one.Fleets = append(one.Fleets, r)
		}
	}
	return true
}
