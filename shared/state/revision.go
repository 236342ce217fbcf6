package state

import (
	"encoding/json"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Revision is one content of a spec, and how far it has come. Only the engine's lifecycle package changes one.
type Revision struct {
	Number int `json:"number"`
	// Snapshot is the blob that holds the spec's normal form. It is empty when the file was deleted.
	Snapshot string        `json:"snapshot,omitempty"`
	Source   status.Source `json:"source,omitzero"`
	status.Condition
	Plan *status.Plan `json:"-"`
	Origin
	// By is who sent the command, or made the push, that made it.
	By command.Attribution `json:"by,omitzero"`
	// ValueFiles names the values file that gave each config key. Fallbacks are the keys whose file has since become empty or gone.
	ValueFiles map[string]string `json:"valueFiles,omitempty"`
	Fallbacks  []string          `json:"fallbacks,omitempty"`
	// MovedTo is set on the last revision of a name whose spec has moved to another.
	MovedTo string `json:"movedTo,omitempty"`
	// DeletedAt is when it reached the phase deleted. It is zero if an older release took it there.
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	// Retried is set by `retry`, which lets the revision bring back what was rolled back.
	Retried bool `json:"retried,omitempty"`
	// AutoRestored is set on a revision that a failure put back in force, until someone has sent `rollback` too.
	AutoRestored bool `json:"autoRestored,omitempty"`
	// RollbackCause is why the revision is being, or was, rolled back.
	RollbackCause string `json:"undoing,omitempty"`
	// Restored is set on a revision that a rollback put back in force, with its RestorePoint's Pinned.
	Restored bool                       `json:"restored,omitempty"`
	Pinned   map[string]resource.Values `json:"pinned,omitempty"`
	// Repairing is set while a revision that was ready repairs drift.
	Repairing bool `json:"mending,omitempty"`
	// Reruns counts repairs and retries, so that each has plan ids of its own.
	Reruns    int             `json:"reruns,omitempty"`
	Overrides []command.Guard `json:"overrides,omitempty"`
	// Announced is the condition that the last event about this revision reported.
	Announced string `json:"announced,omitempty"`

	// Asked are the permits that approving Plan would give, and Granted those given so far.
	Asked   []string `json:"asked,omitempty"`
	Granted []string `json:"granted,omitempty"`
	// ApprovalWaived is set when the revision before said `approval: never`.
	ApprovalWaived bool `json:"unguarded,omitempty"`
	// Replan is set on a refused revision that is planned again at each reconcile, because the cause may end
	// without a new upload: another spec may take its protected objects, or the operator may widen its scope.
	Replan  bool    `json:"protected,omitempty"`
	Backoff Backoff `json:"backoff,omitzero"`
}

// SetValues are the config values that `set` commands have given, as JSON.
type SetValues = map[string]json.RawMessage

// Origin is how a revision came about.
type Origin struct {
	// Cause is the id of the command that made it, and Push that of the push, if either did.
	Cause string `json:"cause,omitempty"`
	Push  string `json:"push,omitempty"`
	// Values are those that it was read with. They are nil if an older release made it, and did not keep them.
	Values SetValues `json:"setValues,omitzero"`
	// Renewed is set if it has the snapshot of the revision before it, and differs only by what `get` has read.
	Renewed bool `json:"renewed,omitempty"`
}

// MadeBy reports whether the command or push with that id made the revision.
func (o Origin) MadeBy(id string) bool { return o.Cause == id || o.Push == id }

// RevisionStage is where a revision is in its life. It is derived from its place in the head and its phase.
type RevisionStage string

const (
	// Absent is the stage of no revision, and of one that the head no longer has.
	Absent RevisionStage = "absent"

	// Proposed is being planned, or waits for earlier work to end. It is the first of the stages before the gate.
	Proposed RevisionStage = "proposed"
	// Held has a plan that a guard holds back.
	Held RevisionStage = "held"
	// Refused ended before the gate: its plan failed, or it was cancelled.
	Refused RevisionStage = "refused"

	// Running is in force, and is being applied.
	Running RevisionStage = "running"
	// Blocked is in force, but cannot go on until a person, another spec or the clock lets it.
	Blocked RevisionStage = "blocked"
	// Complete is in force, and is ready.
	Complete RevisionStage = "complete"
	// Abandoned is in force, but failed or was cancelled part way.
	Abandoned RevisionStage = "abandoned"
	// Removed has deleted the spec.
	Removed RevisionStage = "removed"

	// Undone is being, or was, rolled back.
	Undone RevisionStage = "undone"
)

// StageOf takes nil too.
func (h *Head) StageOf(r *Revision) RevisionStage {
	switch r {
	case nil:
	case h.Next:
		return stageBeforeGate(r.Phase)
	case h.InForce:
		return stageInForce(r.Phase)
	case h.Undone:
		return Undone
	}
	return Absent
}

func stageBeforeGate(phase status.Phase) RevisionStage {
	switch phase {
	case status.Applying:
		return Proposed
	case status.Waiting:
		return Held
	}
	return Refused
}

func stageInForce(phase status.Phase) RevisionStage {
	switch phase {
	case status.Applying:
		return Running
	case status.Waiting:
		return Blocked
	case status.Ready:
		return Complete
	case status.Deleted:
		return Removed
	}
	return Abandoned
}

// Mode is why a revision is applied.
type Mode int

const (
	// Rollout is a revision's first time, or a retry of that.
	Rollout Mode = iota
	Rollback
	// Repair brings drifted objects back to a revision that was ready.
	Repair
)

func (r *Revision) Mode() Mode {
	switch {
	case r.Repairing:
		return Repair
	case r.Restored:
		return Rollback
	}
	return Rollout
}

func (r *Revision) DeletesSpec() bool { return r.Snapshot == "" }

// Applying reports whether the revision is Proposed or Running.
func (r *Revision) Applying() bool { return r != nil && r.Phase == status.Applying }

// Open reports whether the revision has yet to end.
func (r *Revision) Open() bool {
	return r != nil && (r.Phase == status.Applying || r.Phase == status.Waiting)
}

// MayStart reports whether a revision before the gate can still pass it without a `retry`. It takes nil too.
func (r *Revision) MayStart() bool { return r.Open() || r != nil && r.Replan }
