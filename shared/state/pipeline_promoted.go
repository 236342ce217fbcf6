package state

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// This file has what a member knows of its pipelines.

// Promoter is a pipeline's claim on one config key of a spec. It lies in that spec's partition.
type Promoter struct {
	Key      string `json:"key"`
	Pipeline string `json:"pipeline"`
}

// PromoterChange makes or gives up a claim in a member.
type PromoterChange struct {
	Member, Key string
	GiveUp      bool
}

// PromoterOf names the pipeline that sets a config key of the spec, or is empty if none does.
func (s *Spec) PromoterOf(key string) string {
	if i := slices.IndexFunc(s.Promoters, func(p Promoter) bool { return p.Key == key }); i >= 0 {
		return s.Promoters[i].Pipeline
	}
	return ""
}

// ChangePromoters is for a pipeline that holds its lease. It fails with platform.ErrConflict if another has a key that it claims.
func (s *Spec) ChangePromoters(ctx context.Context, changes []PromoterChange) error {
	units := make([][]platform.Op, len(changes))
	for i, c := range changes {
		key, data := specKey(c.Member, "promoter#"+Digest([]byte(c.Key))), encodeItem(Promoter{Key: c.Key, Pipeline: s.Name})
		units[i] = []platform.Op{{Key: key, Data: data, If: platform.Absent()}}
		if c.GiveUp {
			units[i] = []platform.Op{{Action: platform.Delete, Key: key, If: platform.Unchanged(data)}}
		}
	}
	for _, ops := range transactions(units) {
		if len(ops) == 0 {
			continue
		}
		if err := s.lease.write(ctx, ops...); err != nil {
			return fmt.Errorf("claiming the keys that %q sets: %w", s.Name, err)
		}
	}
	return nil
}

const pipelineOrigin = "pipeline "

// FromPipeline is the request that a pipeline sends to a member.
func FromPipeline(pipeline string, o Order) Request {
	return Request{Command: o.Command, Origin: pipelineOrigin + pipeline}
}

// Pipeline names the pipeline that sent the request, if one did.
func (r Request) Pipeline() (name string, sent bool) {
	return strings.CutPrefix(r.Origin, pipelineOrigin)
}

// OrderID is the id of a pipeline's numbered command. No sender may use one that starts as these do.
func OrderID(pipeline string, number int) string { return orderPrefix(pipeline) + strconv.Itoa(number) }

// IsOrderOf reports whether a command's id is one of the pipeline's.
func IsOrderOf(pipeline, id string) bool { return strings.HasPrefix(id, orderPrefix(pipeline)) }

func orderPrefix(pipeline string) string {
	return "specdrop:release:" + Digest([]byte(pipeline))[:16] + "-"
}

// pipelineBehind names the pipeline that also tells of a failure or a rollback, because its release or its command is the cause.
func (s *Spec) pipelineBehind(e status.Event) string {
	head := &s.Head
	caused := false
	switch {
	case e.Phase != status.RollingBack && e.Phase != status.RolledBack && e.Phase != status.Failed:
	case e.Rollback != nil && head.Undone != nil:
		caused = e.Rollback.Failure == "" || IsOrderOf(head.LedBy, head.Undone.Cause)
	default:
		caused = IsOrderOf(head.LedBy, e.Cause) && (head.InForce == nil || head.InForce.Mode() == Rollout)
	}
	if !caused {
		return ""
	}
	return head.LedBy
}

// DirectSet is kept from a direct `set` of a key that a pipeline sets, until that value is removed. It holds the spec against releases.
type DirectSet struct {
	// Digests are, by key, those of the values that were set directly. A rollback to any other value ends the hold too.
	Digests map[string][]string `json:"digests"`
	// Deferred are the values that the spec would have from the pipeline, and gets when the hold ends. Null stands for none.
	Deferred SetValues `json:"deferred"`
}

// ValueDigest is the same for a config value however its JSON is spaced or escaped. No value counts as null.
func ValueDigest(value json.RawMessage) string {
	compact, _ := json.Marshal(value) // It has been read as JSON.
	return Digest(compact)
}

// HeldKeys are the sorted keys whose direct values hold the spec against a pipeline's releases.
func (s *Spec) HeldKeys(pipeline string) (keys []string) {
	for key, digests := range s.Head.DirectSets[pipeline].Digests {
		if s.PromoterOf(key) == pipeline && slices.Contains(digests, ValueDigest(s.Head.Values[key])) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
