package state

import (
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

// Pipeline is how far a pipeline's releases have come. Only the engine's pipeline package changes one.
// It outlives the file, so that no release number, plan id or command id is used twice.
type Pipeline struct {
	// Releases are oldest first, and Stages in the order of the file in force.
	Releases []*Release `json:"releases,omitempty"`
	Stages   []*Stage   `json:"stages,omitempty"`
	// Enrolled holds, by name, each spec in which the pipeline has, or may have, claimed keys.
	Enrolled map[string]*Enrolment `json:"enrolled,omitempty"`
	// Surveyed is the snapshot of the file whose members were last looked for, and Problems what would then have refused a release.
	Surveyed string   `json:"surveyed,omitempty"`
	Problems []string `json:"problems,omitempty"`
	// LastRelease and LastOrder are the last numbers given out.
	LastRelease int `json:"lastRelease,omitempty"`
	LastOrder   int `json:"lastOrder,omitempty"`
}

// Enrolment is what a pipeline remembers of a member from one release to the next.
type Enrolment struct {
	// First is the first release that it was sent.
	First int `json:"first,omitempty"`
	// Original holds the value that each key had from `set` before that, or null.
	Original SetValues `json:"original,omitempty"`
}

// Release is a numbered, fixed set of values.
type Release struct {
	Number int       `json:"number"`
	Values SetValues `json:"values"`
	// Public are the keys whose values are secret in no member.
	Public []string `json:"public,omitempty"`
	// Cause is the id of the command that made it. Retries counts `retry` commands, so that each try has plan ids of its own.
	Cause   string `json:"cause"`
	Retries int    `json:"retries,omitempty"`

	// Passed names the stages that have proved it, and those that `promote` took it past, which Skipped names too.
	Passed     []string `json:"passed,omitempty"`
	Skipped    []string `json:"skipped,omitempty"`
	PromotedTo string   `json:"promotedTo,omitempty"`
	// Granted are the waits that approvers have ended, and Asked the one that approving the plan in Progress would end.
	Granted []Gate `json:"granted,omitempty"`
	Asked   Gate   `json:"asked,omitzero"`
	// NotBefore is when to try the next stage again, after something was wrong with its members.
	NotBefore time.Time `json:"notBefore,omitzero"`

	// End is empty while the release is on its way. Why says how it came to end.
	End ReleaseEnd `json:"end,omitempty"`
	Why string     `json:"why,omitempty"`
	// Commanded is set on a rejected release if a person asked for the rollback, or has since agreed with it.
	Commanded bool `json:"commanded,omitempty"`

	Progress status.Progress `json:"progress,omitzero"`
	// Announced is the progress that the last event about this release reported.
	Announced string `json:"announced,omitempty"`
}

type ReleaseEnd string

const (
	// Arrived has been proved by the last stage.
	Arrived    ReleaseEnd = "arrived"
	Superseded ReleaseEnd = "superseded"
	Cancelled  ReleaseEnd = "cancelled"
	// Rejected has failed or was rolled back. No stage takes it until `retry`.
	Rejected ReleaseEnd = "rejected"
)

// Gate is a wait at one stage that an approver can end: a guard, or with none the stage's own approval.
type Gate struct {
	Stage string        `json:"stage"`
	Guard command.Guard `json:"guard,omitempty"`
}

// Stage is how far one stage has come with the release that it has.
type Stage struct {
	Name    string    `json:"name"`
	Release int       `json:"release,omitempty"`
	Step    StageStep `json:"step,omitempty"`
	// Proved are the latest releases that every member has run, oldest first. The stage returns to the last that is not rejected.
	Proved []int `json:"proved,omitempty"`
	// ReturnsTo is the release that a returning stage is on its way to, or 0 for the values from before any.
	ReturnsTo int `json:"returnsTo,omitempty"`
	// Members are those that the globs matched when the release entered.
	Members []*Member `json:"members,omitempty"`
	// OrderedAt is when a member was last sent a command.
	OrderedAt time.Time `json:"orderedAt,omitzero"`
	// SoakFrom is when the soak began, or began again: nothing earlier counts. LookedAt is when the members were last judged.
	SoakFrom time.Time `json:"soakFrom,omitzero"`
	LookedAt time.Time `json:"lookedAt,omitzero"`
	// Suspended is for how much of the soak the stage has had no instances. It lasts that much longer.
	Suspended time.Duration `json:"suspended,omitempty"`

	// Shown is the stage in the status, without its members.
	Shown status.Stage `json:"shown,omitzero"`
}

type StageStep string

const (
	// Resting can take a release.
	Resting StageStep = ""
	Rolling StageStep = "rolling"
	Soaking StageStep = "soaking"
	// Stopping waits for the members of a cancelled release to come to rest.
	Stopping StageStep = "stopping"
	// Returning takes a rejected release off its members.
	Returning StageStep = "returning"
)

// Member is one spec's part in what its stage is doing.
type Member struct {
	Spec string     `json:"spec"`
	Step MemberStep `json:"step,omitempty"`
	// Order is the command whose outcome is awaited. Ordered are the actions of all that it has been sent in this step of the stage.
	Order   *Order           `json:"order,omitempty"`
	Ordered []command.Action `json:"ordered,omitempty"`
	// Refusal is why it refused the last one.
	Refusal string `json:"refusal,omitempty"`
	// Begun is set once a revision with the release has passed its gate, and Revision is the newest that it had when it was sent the release, or last seen ready.
	Begun    bool `json:"begun,omitempty"`
	Revision int  `json:"revision,omitempty"`
	// Findings are what its alarms and checks have shown since the soak began.
	Findings Findings `json:"findings,omitzero"`
	// CountedAt is when its fleets were last seen with all their instances, at the end of a soak.
	CountedAt time.Time `json:"countedAt,omitzero"`
	// Empty is set while it has fleets, and all have a desired size of 0.
	Empty bool `json:"empty,omitempty"`

	status.Condition
	Next *status.Step `json:"next,omitempty"`
}

type MemberStep string

const (
	// MemberPending has not had its turn.
	MemberPending MemberStep = ""
	MemberMoving  MemberStep = "moving"
	MemberDone    MemberStep = "done"
	// MemberHeld has a value from a direct `set`, and so proves nothing.
	MemberHeld MemberStep = "held"
	// MemberGone has had its file deleted.
	MemberGone MemberStep = "gone"
)

// Order is a command for a member. It is saved before it is sent, and its id makes sending it again harmless.
type Order struct {
	command.Command
	Sent bool `json:"sent,omitempty"`
}
