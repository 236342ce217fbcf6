package state

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Head is where a spec stands. It outlives the spec's file, so that no revision number, and no plan id, comes twice.
type Head struct {
	// Source is the newest upload, and Rejected is set if that did not become a revision.
	Source   status.Source `json:"source,omitzero"`
	Rejected *Rejection    `json:"rejected,omitempty"`

	// InForce is the latest revision that was let through, and Next a newer one that has not been.
	InForce *Revision `json:"inForce,omitempty"`
	Next    *Revision `json:"next,omitempty"`
	// Errand is the command that is being carried out on resources. Revisions wait for it.
	Errand *Errand `json:"errand,omitempty"`
	// Revisions, Serials, Errands and Events are the last numbers given out.
	Revisions int `json:"revisions"`
	Serials   int `json:"serials"`
	Errands   int `json:"errands,omitempty"`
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

// Newest is the latest revision, or nil.
func (h *Head) Newest() *Revision {
	if h.Next != nil {
		return h.Next
	}
	return h.InForce
}

type Errand struct {
	Number    int    `json:"number"`
	CommandID string `json:"commandId"`
	Serials   []int  `json:"serials"`
}

type Rejection struct {
	status.Standing
	Errors []status.SourceError `json:"errors,omitempty"`
}

type Failure struct {
	Snapshot string `json:"snapshot"`
	Revision int    `json:"revision"`
}

type Revision struct {
	Number int `json:"number"`
	// Snapshot is the blob that holds the spec's normal form. It is empty when the file was deleted.
	Snapshot string        `json:"snapshot,omitempty"`
	Source   status.Source `json:"source,omitzero"`
	status.Standing
	Plan *status.Plan `json:"plan,omitempty"`
	// Announced is the standing that the last event about this revision told of.
	Announced string `json:"announced,omitempty"`

	// Asked are the permits that approving Plan would give, and Granted those given so far.
	Asked   []string `json:"asked,omitempty"`
	Granted []string `json:"granted,omitempty"`
	// Unguarded is set when the revision before said `approval: never`.
	Unguarded bool `json:"unguarded,omitempty"`
	// Protected marks a failure that lasts only while this spec owns the protected objects.
	Protected bool    `json:"protected,omitempty"`
	Backoff   Backoff `json:"backoff,omitzero"`
}

func (r *Revision) DeletesSpec() bool { return r.Snapshot == "" }

// Open reports whether the revision may still move without a command.
func (r *Revision) Open() bool {
	return r != nil && (r.Phase == status.Applying || r.Phase == status.Waiting)
}

// Backoff tracks a run of passing faults.
type Backoff struct {
	Attempts  int       `json:"attempts,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	NotBefore time.Time `json:"notBefore,omitzero"`
}
