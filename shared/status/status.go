// Package status holds what specdrop tells its users: status files, plans and
// the events on the results topic. Every JSON name here is a public contract.
package status

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// Format is the version of status files and events.
const Format = 1

// MaxBytes is more than the status of the largest spec.
const MaxBytes = 64 << 20

type Phase string

const (
	Invalid     Phase = "invalid"
	Waiting     Phase = "waiting"
	Applying    Phase = "applying"
	Ready       Phase = "ready"
	Failed      Phase = "failed"
	RollingBack Phase = "rollingBack"
	RolledBack  Phase = "rolledBack"
	Cancelled   Phase = "cancelled"
	Superseded  Phase = "superseded"
	Deleted     Phase = "deleted"
	// Pending is the phase of a resource whose turn has not come.
	Pending Phase = "pending"
)

// Reason says what a waiting revision or resource waits for.
type Reason string

const (
	ForApproval Reason = "approval"
	ForLookUp   Reason = "lookUp"
	ForFreeze   Reason = "freeze"
	ForAlarm    Reason = "alarm"
	Paused      Reason = "paused"
	ForFile     Reason = "file"
	ForOwner    Reason = "owner"
	ForContinue Reason = "continue"
	ForCapacity Reason = "capacity"
	Ambiguous   Reason = "ambiguous"
	// Rejected holds a revision that would roll out again what a person has rolled back.
	Rejected Reason = "rejected"
	// ForNewer holds the rolls of an unfinished revision that a newer one, which waits, would change again.
	ForNewer Reason = "newer"
	// ForReference holds an upload until a spec whose outputs it reads has them.
	ForReference Reason = "reference"
	// ForData lengthens a bake or a soak while a check has no verdict.
	ForData Reason = "data"
)

// Condition is a phase, with the reason for it.
type Condition struct {
	Phase   Phase  `json:"phase"`
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message"`
}

// Status is the content of status/<spec>.json. Its top level is about the newest upload.
type Status struct {
	Format int    `json:"format"`
	Spec   string `json:"spec"`
	// Revision is 0 for an upload that did not become one.
	Revision int `json:"revision"`
	Condition
	Source    Source              `json:"source"`
	Errors    []SourceError       `json:"errors,omitempty"`
	InForce   *InForce            `json:"inForce"`
	Plan      *Plan               `json:"plan"`
	Outputs   resource.Values     `json:"outputs"`
	Resources map[string]Resource `json:"resources"`
	Read
	// Pipeline is filled in for a pipeline. The top level is then about its newest release.
	Pipeline
	// LedBy names the pipeline that last sent the spec a command, until someone cancels, retries or rolls back.
	LedBy string `json:"ledBy,omitempty"`
	// HeldCommand is set while a `roll` waits for a guard before it can start.
	HeldCommand *HeldCommand `json:"heldCommand,omitempty"`
	// Warnings are about the spec's stored state, rather than about one revision.
	Warnings []string `json:"warnings,omitempty"`
	// Paused is set while a `pause` holds.
	Paused *Pause `json:"paused,omitempty"`
	// Set names the config keys whose values come from `set` commands.
	Set []string `json:"set,omitempty"`
	// Values are the config values of the newest valid upload.
	Values map[string]Value `json:"values,omitempty"`
	// Schedules are those of the revision in force. Their runs up to ScheduledTo have been dealt with.
	Schedules   map[string]Schedule `json:"schedules,omitempty"`
	ScheduledTo time.Time           `json:"scheduledTo,omitzero"`
	// Freeze has the windows in which changes wait.
	Freeze []Freeze `json:"freeze,omitempty"`
	// Sequence and UpdatedAt are those of the latest event that this status includes.
	Sequence  int       `json:"sequence"`
	UpdatedAt time.Time `json:"updatedAt"`
}

type HeldCommand struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	Condition
	// PlanID is what `approve` takes to end a wait for data.
	PlanID string `json:"planId,omitempty"`
}

type Pause struct {
	Until time.Time `json:"until,omitzero"`
}

// Source identifies an upload. It is empty for a deleted file.
type Source struct {
	VersionID string `json:"versionId"`
	SHA256    string `json:"sha256"`
}

type SourceError struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// InForce is the latest revision that was allowed to touch the clouds.
type InForce struct {
	Revision int `json:"revision"`
	Condition
}

type Resource struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Condition
	// Running is the image, template version or release that the last finished roll brought, and RollingTo the one that a roll is bringing.
	Running   string `json:"running,omitempty"`
	RollingTo string `json:"rollingTo,omitempty"`
	// DependsOn has the keys that it comes after, by dependsOn or by a reference.
	DependsOn []string `json:"dependsOn,omitempty"`
	// Drift names what differed from the last applied values at the last look, and has not been repaired.
	// Old is the cloud's value, and New the spec's.
	Drift []PropertyChange `json:"drift"`
	Roll  *Roll            `json:"roll,omitempty"`
	// RollDetail is the message without the percentage that Roll gives, for a display that draws a bar.
	RollDetail string `json:"rollDetail,omitempty"`
	// Sizes is set for a resource that a schedule scales, or that is held.
	Sizes *Sizes `json:"sizes,omitempty"`
	// Hold is set from a `scale` with `until` to the end of that hold.
	Hold *Hold `json:"hold,omitempty"`
	// Health is set for a fleet.
	Health *Health `json:"health,omitempty"`
	// Checks are the results of the latest roll that was not a rollback.
	Checks []Check `json:"checks,omitempty"`
	// Others are the key's objects that still run, but do not serve. The next plan offers to delete them.
	Others []Other `json:"others,omitempty"`
}

// Roll is a roll that is owed. ID is empty until it has started.
type Roll struct {
	ID      string `json:"id"`
	Percent int    `json:"percent"`
	// BakeUntil is set during a bake. One that waits for a check's data goes on beyond it.
	BakeUntil time.Time `json:"bakeUntil,omitzero"`
}
