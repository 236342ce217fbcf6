package state

import (
	"cmp"
	"maps"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Head is all that is known of a spec, apart from its objects. It outlives the spec's file,
// and a purge keeps its numbers, so that no revision number, and no plan id, is used twice.
type Head struct {
	// Scope is the prefix of the scope that the spec was last in.
	Scope string `json:"scope,omitempty"`
	// Source is the newest upload, and Unusable is set if that did not become a revision.
	Source   status.Source `json:"source,omitzero"`
	Unusable *Unusable     `json:"rejected,omitempty"`

	// InForce is the latest revision that passed the gate, and Next a newer one that has not.
	InForce *Revision `json:"inForce,omitempty"`
	Next    *Revision `json:"next,omitempty"`
	// Undone is the revision that is being, or was, rolled back. InForce is then an earlier one.
	Undone *Revision `json:"undone,omitempty"`
	// Halt is set from `cancel` or `rollback` until what was rolling has stopped.
	Halt *Halt `json:"halt,omitempty"`
	// Guards are those of the last revision that passed the gate. A rollback does not lower them.
	Guards *Guards `json:"guards,omitempty"`
	// Ready are the revisions that a rollback can return to, oldest first.
	Ready []RestorePoint `json:"ready,omitempty"`

	// Rejections are the revisions that were rolled back, oldest first, until what they brought is let in again.
	Rejections []Rejection `json:"rejections,omitempty"`
	// Rebase is set from when a rollback restores Values until the upload has been read with them. Baseline is then
	// the content that it gave, if the files had not changed. That content is the rollback's doing, and makes no revision.
	Rebase   *Rebase `json:"rebase,omitempty"`
	Baseline string  `json:"baseline,omitempty"`
	// ValueFiles names the values file that gave each config key to the last revision that passed the gate.
	ValueFiles map[string]string `json:"valueFiles,omitempty"`
	// Push is the id of the last push whose uploads have been read.
	Push string `json:"push,omitempty"`
	// UnreadableSince is when the bucket began to fail to give the upload.
	UnreadableSince time.Time `json:"unreadableSince,omitzero"`

	// Values are what `set` keeps, and LookUps what the newest revision found, by their arguments.
	Values  SetValues           `json:"values,omitempty"`
	LookUps map[string]LookedUp `json:"lookUps,omitempty"`
	// ShownValues are the config values of the newest valid upload, for the status. Outlined names the last revision that has an outline.
	ShownValues map[string]status.Value `json:"shownValues,omitempty"`
	Outlined    string                  `json:"outlined,omitempty"`
	// Overridden is the Spec.Overridden of the newest upload, by which a preview tells an edit that `set` hides.
	Overridden map[string]string `json:"overridden,omitzero"`
	Move       Move              `json:"move,omitzero"`

	Links Links `json:"links,omitzero"`
	// Pipeline is set once the file has been a pipeline.
	Pipeline *Pipeline `json:"pipeline,omitempty"`
	// DirectSets hold the spec against releases, by the name of their pipeline.
	DirectSets map[string]DirectSet `json:"directSets,omitempty"`
	// LedBy names the pipeline that last sent the spec a command, until someone cancels, retries or rolls back.
	LedBy string `json:"ledBy,omitempty"`

	Pause *Pause `json:"pause,omitempty"`
	// Holds are the sizes that `scale` keeps until a time, by resource key.
	Holds map[string]Hold `json:"holds,omitempty"`
	// Skips holds each schedule up to and including a time.
	Skips map[string]time.Time `json:"skips,omitempty"`
	// ScheduledTo is the time up to which schedules have been applied, and WakeAt the one that the scheduler has.
	ScheduledTo time.Time `json:"scheduledTo,omitzero"`
	WakeAt      time.Time `json:"wakeAt,omitzero"`
	// Fired is when each trigger last fired.
	Fired map[string]time.Time `json:"fired,omitempty"`
	// DriftCheck is set from `sync` until the check has been made.
	DriftCheck *DriftCheck `json:"driftCheck,omitempty"`

	// Job is the command that is being carried out on resources. Revisions wait for it.
	Job *Job `json:"errand,omitempty"`
	// HeldCommand is the first job that a guard keeps from starting.
	HeldCommand *status.HeldCommand `json:"heldCommand,omitempty"`
	// Revisions, Serials, Jobs and Events are the last numbers given out.
	Revisions int `json:"revisions"`
	Serials   int `json:"serials"`
	Jobs      int `json:"errands,omitempty"`
	Events    int `json:"events"`

	// Failures are snapshots that run again only on `retry`, oldest first.
	Failures []Failure       `json:"failures,omitempty"`
	Outputs  resource.Values `json:"outputs,omitempty"`
	// DeletedAt is when an object was last deleted. Reads may show it for a while after.
	DeletedAt time.Time `json:"deletedAt,omitzero"`

	// Subjects are what the spec is listed as a listener for, sorted.
	Subjects []Subject `json:"subjects,omitempty"`

	// Outbox holds events until they are published.
	Outbox    []status.Event `json:"outbox,omitempty"`
	UpdatedAt time.Time      `json:"updatedAt,omitzero"`
}

// Newest is the revision that the newest valid upload made, or nil.
func (h *Head) Newest() *Revision { return cmp.Or(h.Next, h.Undone, h.InForce) }

// Seen reports whether the spec has ever had a file.
func (h *Head) Seen() bool { return h.Newest() != nil || h.Unusable != nil }

// Paused reports whether a `pause` holds now.
func (h *Head) Paused() bool {
	return h.Pause != nil && (h.Pause.Until.IsZero() || time.Now().Before(h.Pause.Until))
}

func (h *Head) revisions() map[string]*Revision {
	slots := map[string]*Revision{"inForce": h.InForce, "next": h.Next, "undone": h.Undone}
	maps.DeleteFunc(slots, func(_ string, r *Revision) bool { return r == nil })
	return slots
}

// Halt is a `cancel` or a `rollback` that waits for rolls to stop.
type Halt struct {
	// To is the revision to roll back to, or 0 to cancel.
	To int `json:"to,omitempty"`
}

// RestorePoint is a revision that reached ready.
type RestorePoint struct {
	Number   int           `json:"number"`
	Snapshot string        `json:"snapshot"`
	Source   status.Source `json:"source,omitzero"`
	// Pinned holds, by key, the outputs that updates change, such as a template's version.
	Pinned map[string]resource.Values `json:"pinned,omitempty"`
	Origin
}

// Rebase holds the `set` values from before a rollback restored others.
type Rebase struct {
	Values SetValues `json:"values"`
}

// Rejection is a revision that was rolled back.
type Rejection struct {
	Revision int `json:"revision"`
	// Snapshot is its content, and Restored that of the revision which took its place.
	Snapshot string `json:"snapshot"`
	Restored string `json:"restored"`
	// Commanded is set if a person asked for the rollback, or has since agreed with it.
	Commanded bool `json:"commanded,omitempty"`
	// Builds are keyed hashes of the images and releases that it brought. They are worked out when a plan first needs them.
	Builds []string `json:"builds,omitempty"`
	Hashed bool     `json:"hashed,omitempty"`
}

// LookedUp is a look-up's answer. It has no Value for a secret, only a keyed Hash.
type LookedUp struct {
	Value   string `json:"value,omitempty"`
	Version string `json:"version,omitempty"`
	Secret  bool   `json:"secret,omitempty"`
	Hash    string `json:"hash,omitempty"`
}

// Pause lasts until `resume` if Until is zero.
type Pause struct {
	Until time.Time `json:"until,omitzero"`
}

// DriftCheck is a check for drift that `sync` has asked for.
type DriftCheck struct {
	Correct bool `json:"correct,omitempty"`
	// Commands are the ids of the `sync` commands whose outcome waits for the check.
	Commands []string `json:"commands,omitempty"`
	// Backoff is set while the objects cannot be read.
	Backoff Backoff `json:"backoff,omitzero"`
}

// Job is a `roll`, `stop` or `start` command that is under way. Each of its records has a Step.
type Job struct {
	Cancelled bool   `json:"cancelled,omitempty"`
	Number    int    `json:"number"`
	CommandID string `json:"commandId"`
	Serials   []int  `json:"serials"`
	// SkipsChecks is set once an approval has let the job past the checks that are not known.
	SkipsChecks bool `json:"skipsChecks,omitempty"`
}

// Unusable says why an upload did not become a revision: it is invalid, or waits for a file or a look-up.
type Unusable struct {
	status.Condition
	Errors []status.SourceError `json:"errors,omitempty"`
}

// Failure is content that failed, was cancelled or was rolled back as the numbered revision.
type Failure struct {
	Snapshot string `json:"snapshot"`
	Revision int    `json:"revision"`
}

// Backoff tracks a series of transient faults.
type Backoff struct {
	Attempts  int       `json:"attempts,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Blind is set if the last of them was a read's.
	Blind bool `json:"blind,omitempty"`
	// Patience is that of the last fault which had one, and PatientSince when the first such fault came.
	Patience     time.Duration `json:"patience,omitempty"`
	PatientSince time.Time     `json:"patientSince,omitzero"`
	// Refused is set if the last of them was a refusal that a roll may have caused.
	Refused bool `json:"refused,omitempty"`
}
