package operate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/state"
)

// rememberedDirectSets is how many direct values of one key a rollback can return to, and still be held.
const rememberedDirectSets = 20

// promoted is `set` for a spec whose keys a pipeline may set too. A direct value holds the spec: releases
// are then only noted, and removing the value gives the spec the last of them rather than the file's value.
type promoted struct {
	stored  *state.Spec
	uploads Uploads
}

func (p promoted) set(ctx context.Context, c state.PendingCommand) (*state.Revision, error) {
	head, holds := &p.stored.Head, p.holds()
	pipeline, sent := c.Pipeline()
	if hold, held := holds[pipeline]; sent && held {
		maps.Copy(hold.Deferred, c.Values)
		head.DirectSets = holds
		return nil, nil
	}
	if !sent {
		if err := p.checkRemovals(holds, c.Values); err != nil {
			return nil, err
		}
		c.Values = p.applyDirect(holds, c.Values)
	}
	editWaits := head.Next.Open()
	revision, err := p.uploads.Set(ctx, c)
	if err != nil {
		return revision, err
	}
	head.DirectSets = holds
	// Only a pipeline that takes a release back overrides guards with `set`. It takes no one's edit past them.
	if sent && len(c.Override) > 0 {
		p.uploads.Revisions.DropPointsAfter(c.Values)
		if !editWaits && head.Next.Open() && head.Next.Cause == c.ID {
			p.uploads.Revisions.OverrideNext(c.Override)
		}
	}
	return revision, nil
}

// holds copies those that still hold, so that a refused command changes none.
func (p promoted) holds() map[string]state.DirectSet {
	holds := map[string]state.DirectSet{}
	for pipeline, hold := range p.stored.Head.DirectSets {
		for _, key := range p.stored.HeldKeys(pipeline) {
			if _, copied := holds[pipeline]; !copied {
				holds[pipeline] = state.DirectSet{Digests: map[string][]string{}, Deferred: maps.Clone(hold.Deferred)}
			}
			holds[pipeline].Digests[key] = slices.Clone(hold.Digests[key])
		}
	}
	return holds
}

// checkRemovals keeps a hold that is ended twice from taking a release off the spec, which would then run its file's default.
// An invalid spec is let through, as removing a value may be what makes it valid.
func (p promoted) checkRemovals(holds map[string]state.DirectSet, given state.SetValues) error {
	head := &p.stored.Head
	for _, key := range slices.Sorted(maps.Keys(given)) {
		pipeline := p.stored.PromoterOf(key)
		if pipeline != "" && string(given[key]) == "null" && head.Values[key] != nil && holds[pipeline].Digests[key] == nil && head.Unusable == nil {
			return refusal("no direct set holds %.100q, so there is none to remove: a pipeline gives it its value", key)
		}
	}
	return nil
}

// applyDirect starts and ends holds, and gives the values that the spec is to take.
func (p promoted) applyDirect(holds map[string]state.DirectSet, given state.SetValues) state.SetValues {
	values := maps.Clone(given)
	for key, value := range given {
		pipeline := p.stored.PromoterOf(key)
		hold, held := holds[pipeline]
		switch removes := string(value) == "null"; {
		case pipeline == "" || removes && hold.Digests[key] == nil:
		case removes:
			delete(hold.Digests, key)
			values[key] = hold.Deferred[key]
		default:
			if !held {
				hold = state.DirectSet{Digests: map[string][]string{}, Deferred: state.SetValues{}}
				holds[pipeline] = hold
			}
			if _, noted := hold.Deferred[key]; !noted {
				hold.Deferred[key], _ = json.Marshal(p.stored.Head.Values[key]) // No value comes out as null.
			}
			hold.Digests[key] = list.Last(append(hold.Digests[key], state.ValueDigest(value)), rememberedDirectSets)
		}
	}
	for pipeline, hold := range holds {
		if len(hold.Digests) == 0 {
			maps.Copy(values, hold.Deferred)
			delete(holds, pipeline)
		}
	}
	return values
}
