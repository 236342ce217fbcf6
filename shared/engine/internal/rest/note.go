// Package rest lets a sweep pass over the specs that have nothing to do. A turn that leaves its spec at rest writes down
// all that its reconcile depended on. A sweep checks those notes for a whole batch, with a few listings.
//
// So whatever makes a reconcile depend on something new, such as the clock or another spec's state,
// must either be in the note, or keep the spec from resting.
package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// lookAhead is more than the time between two sweeps of a spec. One whose time comes sooner is
// swept in full, so that a schedule or a wake-up that has been lost is set again before it is due.
const lookAhead = 30 * time.Minute

func dueSoon(until time.Time) bool { return !until.IsZero() && time.Until(until) < lookAhead }

// Noter writes the note at the end of one reconcile.
type Noter struct {
	Stored    *state.Spec
	Snapshots *snapshot.Store
	Catalog   cloud.Catalog
	Files     *Files
	// Scope is the one that the spec ran in, and Scopes are all that there are.
	Scope  scope.Scope
	Scopes scope.Set
}

// Rests reports whether the state and the next wake-up let the spec rest. What is wrong, waits or
// has drifted does not rest, as it may be put right from outside. Nor does a pipeline, which reads its members.
func (n Noter) Rests(ctx context.Context, next timing.Requeue) bool {
	head := &n.Stored.Head
	stage := head.StageOf(head.InForce)
	busy := next.Working || dueSoon(next.At) || dueSoon(head.WakeAt) || len(n.Stored.Commands)+len(head.Outbox) > 0 ||
		head.Next != nil || head.Job != nil || head.Halt != nil || head.Rebase != nil || head.DriftCheck != nil
	moving := head.Move.From+head.Move.To+head.Move.InferredFrom != "" || len(head.Links.Renamed) > 0
	troubled := head.Unusable != nil || !head.UnreadableSince.IsZero() || n.Scope.CheckOpen() != nil
	if busy || moving || troubled || stage != state.Complete && stage != state.Removed && stage != state.Absent {
		return false
	}
	inForce, err := n.Snapshots.InForce(ctx)
	return err == nil && n.Snapshots.Damage(head.InForce) == nil && inForce.Pipeline == nil && !slices.ContainsFunc(n.Stored.Records(), restless)
}

// restless is true of a `get` too, since the object's owner may make one of its values secret at any time.
func restless(r *state.Record) bool {
	sizing := len(r.Sizing.Target)+len(r.Sizing.Doing)+len(r.Sizing.Owed)+len(r.Sizing.DuringRelease) > 0
	return r.Stage() != state.RecordSettled || sizing || r.Health.Unsettled() || len(r.Drift)+len(r.Tried) > 0 ||
		r.Reference != "" || r.Offer != nil || r.FormerOwner != ""
}

// Note is nil unless the spec is at rest. The reconcile must have read the upload.
func (n Noter) Note(ctx context.Context, next timing.Requeue) *state.Rest {
	if !n.Rests(ctx, next) {
		return nil
	}
	head := &n.Stored.Head
	inForce, err := n.Snapshots.InForce(ctx)
	files, known := n.Files.versions(ctx)
	if err != nil || !known || !head.Seen() && !hasFile(files, n.Stored.Name) { // Nothing is kept for a name that stands for nothing.
		return nil
	}
	next.IdleUntil(head.WakeAt)
	next.IdleUntil(report.NextWarning(inForce))
	note := &state.Rest{Setting: setting(n.Scopes, n.Stored.Name), Until: next.At, Files: files, Outputs: head.Links.Read.References}
	for _, r := range n.Stored.Records() {
		if expected := n.expected(r, inForce); expected.Compared || expected.Health != nil {
			note.Objects = append(note.Objects, expected)
		}
	}
	return note
}

func (n Noter) expected(r *state.Record, inForce *spec.Spec) state.Expected {
	// The record holds these in clear only while it is in memory.
	hashed := list.Filter(list.Distinct(r.Hashed, r.Encrypted), r.Applied.Has)
	e := state.Expected{
		Serial: r.Serial, Key: r.Key, Address: r.Address, ID: r.ID, Stamp: r.Stamp, WrittenAt: r.WrittenAt,
		Applied: n.hashAsRead(r, hashed), Hashed: hashed,
	}
	spent := n.Catalog.Declaration(r.Type).Spent
	if declared := inForce.Resources[r.Key]; declared != nil && inForce.Policy.Drift != spec.DriftIgnore {
		e.Compared, e.Ignored = spent == nil || !spent(r.Applied), declared.Options.IgnoreChanges
	}
	if n.Catalog.IsFleet(r) {
		e.Health = new(r.Health)
	}
	return e
}

// hashAsRead hashes each secret text as its cloud gives it back, such as a script without its base64, since the hashes of two
// spellings differ. If one is hashed already, the next sweep may suspect the spec, and that turn has it in clear.
func (n Noter) hashAsRead(r *state.Record, secret []string) resource.Values {
	decl, applied := n.Catalog.Declaration(r.Type), n.Snapshots.HashSecrets(r.Applied, secret)
	for _, name := range secret {
		if applied.Text(name) == r.Applied.Text(name) { // It is no text, or is hashed already.
			continue
		}
		if read, _ := decl.Decode(decl.Encode(r.Applied.Only(name))); read.Text(name) != "" {
			applied = applied.With(n.Snapshots.HashSecrets(read.Only(name), secret))
		}
	}
	return applied
}

var release = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
})

// setting covers the other scopes' prefixes too, as they decide which libraries and outputs the spec may read.
func setting(all scope.Set, name string) string {
	own, _ := json.Marshal(all.Of(name)) // It was read as JSON.
	prefixes := make([]string, len(all))
	for i, s := range all {
		prefixes[i] = s.Prefix
	}
	return state.Digest(fmt.Appendf(own, "%q %q", release(), list.Distinct(prefixes)))[:16]
}
