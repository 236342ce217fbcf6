package state

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Address is what a spec claims before it creates an object.
type Address struct {
	Type  string         `json:"type"`
	Place resource.Place `json:"place"`
	Name  string         `json:"name"`
}

// MaxRepairs keeps specdrop from fighting for ever with whoever makes the same change again.
const MaxRepairs = 3

// Record is one object that a spec owns, or is about to. A key has two records while a
// replacement stands beside what it replaces. Only the engine's executor package changes one.
type Record struct {
	Serial int    `json:"serial"`
	Key    string `json:"key"`
	Address
	// ID is empty until the object is known to exist.
	ID string `json:"id,omitempty"`
	// Reference is the id of an object that the spec only reads, with `get`. ID is then empty.
	Reference string `json:"borrowed,omitempty"`
	// Copied is set when ID is that of a copy which another service put in the object's place.
	Copied bool `json:"copied,omitempty"`
	// Copying names the objects that this one's service has begun to replace with copies.
	Copying []string `json:"copying,omitempty"`
	// Renaming is a name that was claimed for an update that has not been confirmed.
	Renaming string `json:"renaming,omitempty"`
	Contents `json:"-"`
	Options

	// Obsolete marks an object that the revision in force has no use for.
	Obsolete bool `json:"spare,omitempty"`
	// Replaced marks an obsolete object that serves its key until its successor does. Deleting is set once its delete has begun.
	Replaced bool `json:"replaced,omitempty"`
	Deleting bool `json:"deleting,omitempty"`
	// Leftover marks an obsolete fleet that a service made or kept: a copy that does not serve, or what a copy took over from.
	// No resource is ever bound to one, and it is deleted only once a plan has Condemned it.
	Leftover  bool `json:"leftover,omitempty"`
	Condemned bool `json:"condemned,omitempty"`
	// Former is set on a leftover that has served.
	Former bool `json:"former,omitempty"`
	// Offer lets another spec take the object, which its owner no longer declares.
	// It carries the owner's guards, so that taking the object cannot shed them.
	Offer *Guards `json:"offer,omitempty"`

	// FormerOwner is the spec that the object was taken from, until that spec has been woken.
	FormerOwner string `json:"formerOwner,omitempty"`

	// NeedsDiff means that the object has to be compared with the spec, whatever Applied says.
	NeedsDiff bool       `json:"unsettled,omitempty"`
	Intent    *Intent    `json:"intent,omitempty"`
	Operation *Operation `json:"operation,omitempty"`
	Roll      *Roll      `json:"roll,omitempty"`
	Checks    Checks     `json:"checks,omitzero"`
	Step      *Step      `json:"order,omitempty"`
	Sizing    Sizing     `json:"sizing,omitzero"`
	// AwaitingHealth is set on a new fleet until it has been seen healthy, and has baked.
	AwaitingHealth bool `json:"unproven,omitempty"`
	// NeedsHealth is set from a change to a fleet until it has been seen healthy. Later waves wait for that.
	NeedsHealth bool `json:"needsHealth,omitempty"`
	// NeedsLastLook is set from a change until the object has been looked at once more, when all else is done.
	NeedsLastLook bool   `json:"needsLastLook,omitempty"`
	Health        Health `json:"health,omitzero"`
	// Anew is set from before a fleet is made in place of another, until what releases to its key has been told.
	Anew bool `json:"anew,omitempty"`
	// CarryFrom is the serial of the object whose attachments this one has yet to be given.
	CarryFrom int `json:"carryFrom,omitempty"`
	// NeedsEnroll is set while a fleet that this object names has been made anew, and lacks what this one installs on it.
	NeedsEnroll bool `json:"needsEnroll,omitempty"`
	// NewFleets are the serials of the fleets that have been made anew, and lack this resource's release.
	NewFleets []int `json:"newFleets,omitempty"`
	// Running names the image, template version or release that last reached the object's instances. It is only for the status.
	Running string `json:"running,omitempty"`
	// Stamp is the object's Live.Stamp when all of it was last known.
	Stamp string `json:"stamp,omitempty"`
	// UpdatedBy is the last revision that may have changed the object.
	UpdatedBy int `json:"updatedBy,omitempty"`
	// Repairs counts how often each difference was repaired. Unrepaired are the properties that specdrop gave up on.
	Repairs    map[string]int `json:"repairs,omitempty"`
	Unrepaired []string       `json:"unmended,omitempty"`
	// WrittenAt is when a write last took effect, or may have.
	WrittenAt time.Time `json:"writtenAt,omitzero"`
	// StartedAt is when the present work began, and is zero while there is none. Timeouts count from it.
	StartedAt time.Time `json:"startedAt,omitzero"`
	Backoff   Backoff   `json:"backoff,omitzero"`

	// Failure is why the record's work has failed, and Waiting what outside help it waits for.
	Failure string        `json:"failure,omitempty"`
	Waiting status.Reason `json:"waiting,omitempty"`
	// Note tells people what is going on. Nothing is decided by it.
	Note string `json:"note,omitempty"`
}

// Contents are the parts of a record that can be large.
type Contents struct {
	Applied resource.Values `json:"applied,omitempty"`
	// Tried holds what may have been sent since Applied, newest last.
	Tried []resource.Values `json:"tried,omitempty"`
	// Outputs are the type's outputs, and the properties that the spec leaves to the cloud.
	Outputs resource.Values `json:"outputs,omitempty"`
	// ReadBack is set when Outputs come from a read, and not only from a create's reply.
	ReadBack bool `json:"readBack,omitempty"`
	// Inherited holds the sizes and the Carried properties of the object that this one replaces.
	Inherited resource.Values         `json:"inherited,omitempty"`
	Drift     []status.PropertyChange `json:"drift,omitempty"`
	Aliases   []Alias                 `json:"aliases,omitempty"`
	// Ciphertext holds the Encrypted properties of all of these, in the store only.
	Ciphertext []byte `json:"ciphertext,omitempty"`
}

// Alias says that a rollback has made a version with the content of an earlier one. While that version
// is the Actual value of the output, references see the earlier one, so that nothing moves for the number alone.
type Alias struct {
	Output string `json:"output"`
	Actual string `json:"actual"`
	Shown  string `json:"shown"`
}

// Options are what the spec said about the resource, kept for when it no longer does.
type Options struct {
	DependsOn []string `json:"dependsOn,omitempty"`
	Protect   bool     `json:"protect,omitempty"`
	Retain    bool     `json:"retain,omitempty"`
	Import    string   `json:"import,omitempty"`
	Secrets   []string `json:"secrets,omitempty"`
	// SecretPaths narrow Secrets down, where only a part of a property is secret.
	SecretPaths []string `json:"secretPaths,omitempty"`
	// Encrypted are the properties with a secret that was read from a cloud, which may not have it for long.
	Encrypted []string `json:"encrypted,omitempty"`
	// Hashed are the properties made from a looked-up secret. Their text is stored only as keyed hashes.
	Hashed []string `json:"sealed,omitempty"`
	// Sizes are the spec's own, which `reset` returns to.
	Sizes  resource.Values `json:"sizes,omitempty"`
	Alarms []string        `json:"alarms,omitempty"`
	Bake   time.Duration   `json:"bake,omitempty"`
	// SkipHealth is set by `waitForHealthy: false`.
	SkipHealth bool `json:"skipHealth,omitempty"`
	// RollTimeout is the type's default, if it has one.
	RollTimeout   time.Duration `json:"rollTimeout,omitempty"`
	CreateTimeout time.Duration `json:"createTimeout,omitempty"`
	UpdateTimeout time.Duration `json:"updateTimeout,omitempty"`
	DeleteTimeout time.Duration `json:"deleteTimeout,omitempty"`
}

// Intent is saved before a call that is unsafe to repeat, and cleared when its outcome is known.
type Intent struct {
	At time.Time `json:"at"`
}

// Operation is a write that the cloud is still carrying out.
type Operation struct {
	Verb      resource.Verb `json:"verb"`
	Token     string        `json:"token,omitempty"`
	StartedAt time.Time     `json:"startedAt"`
}

// Sizing is the state of `scale` commands, which run beside all other work on the record.
type Sizing struct {
	// Target is the absolute result of the commands in Doing, saved before it is sent.
	Target  resource.Values `json:"target,omitempty"`
	Doing   []string        `json:"doing,omitempty"`
	Backoff Backoff         `json:"backoff,omitzero"`
	// Notes say, by command id, where a command in Doing was stopped by a bound.
	Notes map[string]string `json:"notes,omitempty"`
	// Before has, by command id, the sizes that a command with an `until` found. Its hold returns to them.
	Before map[string]resource.Values `json:"before,omitempty"`
	// Owed are sizes that no command waits for, and that are sent once the object serves: those that were
	// asked of another fleet of its key, or, if Retrying, those of a schedule's or a trigger's command that failed.
	Owed     resource.Values `json:"owed,omitempty"`
	Retrying bool            `json:"retrying,omitempty"`
	// DuringRelease are the sizes that were sent while a release was on its way to the fleet. A copy that it makes is owed them.
	DuringRelease resource.Values `json:"duringRelease,omitempty"`
	// Results are by command id, until all of a command's resources have one.
	Results map[string]SizingResult `json:"results,omitempty"`
	// Unscaled are the sizes from before commands moved them.
	Unscaled resource.Values `json:"unscaled,omitempty"`
	// Sent are the sizes after the last write, which reads may not show until some time after SentAt.
	Sent   resource.Values `json:"sent,omitempty"`
	SentAt time.Time       `json:"sentAt,omitzero"`
	// Seen are the sizes as last read or written, for the status.
	Seen resource.Values `json:"seen,omitempty"`
	// Drain is set from before a fleet's delete is first sent, until a spec that wants the fleet after all has looked at it.
	Drain *Drain `json:"drain,omitempty"`
}

// Drain notes that a fleet may have been emptied, as the first step of a delete which may then have stopped.
type Drain struct {
	// Before are the sizes as last seen.
	Before resource.Values `json:"before,omitempty"`
}

// Health is what was last seen of a fleet's instances.
type Health struct {
	// Seen is set once there are counts.
	Seen    bool `json:"seen,omitempty"`
	Healthy int  `json:"healthy,omitempty"`
	Desired int  `json:"desired,omitempty"`
	// Cause is why the fleet is short, or, if Blind, why the last look failed.
	Cause string `json:"cause,omitempty"`
	Blind bool   `json:"blind,omitempty"`
	// ShortSince is zero while the fleet has all its instances. Degraded is set once that has lasted, and has been announced.
	ShortSince time.Time `json:"shortSince,omitzero"`
	Degraded   bool      `json:"degraded,omitempty"`
	// Stale is set when the fleet's size has changed since the counts.
	Stale bool `json:"stale,omitempty"`
}

// Unsettled reports whether the fleet has to be counted again: it is short, has changed size or could not be seen.
func (h Health) Unsettled() bool { return h.Stale || h.Blind || !h.ShortSince.IsZero() }

type SizingResult struct {
	Outcome status.Outcome `json:"outcome"`
	Message string         `json:"message"`
}

// Step is a record's part in a Job.
type Step struct {
	Job     int    `json:"errand"`
	Sent    bool   `json:"sent,omitempty"`
	Done    bool   `json:"done,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// Of reports whether there is a step, and it belongs to the job rather than to an earlier one.
func (s *Step) Of(job *Job) bool { return s != nil && s.Job == job.Number }

// RecordStage is derived from a record's fields, and is not stored.
type RecordStage int

const (
	// RecordPending has work whose turn has not come.
	RecordPending RecordStage = iota
	// RecordWorking is being written to, followed, baked or tried again.
	RecordWorking
	// RecordWaiting needs a person or another spec, so no timeout runs.
	RecordWaiting
	RecordFailed
	// RecordOwesRoll has its settings, but its instances do not yet.
	RecordOwesRoll
	// RecordObsolete is of no use to the revision in force.
	RecordObsolete
	// RecordSettled matches the spec.
	RecordSettled
)

func (r *Record) Stage() RecordStage {
	switch {
	case r.Failure != "":
		return RecordFailed
	case r.Waiting != "":
		return RecordWaiting
	case r.InFlight() || !r.StartedAt.IsZero():
		return RecordWorking
	case r.Obsolete:
		return RecordObsolete
	case r.Roll != nil:
		return RecordOwesRoll
	case r.NeedsDiff || r.AwaitingHealth || r.NeedsHealth || r.OwesFleets() || r.ID == "" && r.Reference == "":
		return RecordPending
	}
	return RecordSettled
}

func (r *Record) Failed() bool { return r.Stage() == RecordFailed }

// MayExist reports whether the object exists, or a create of it got no answer.
func (r *Record) MayExist() bool { return r.ID != "" || r.Intent != nil }

// InFlight reports whether a cloud is, or may be, doing something that this record asked of it.
func (r *Record) InFlight() bool { return r.Intent != nil || r.Operation != nil || r.Roll.InFlight() }

// Busy reports whether the record has work in flight that will end without a person's help.
func (r *Record) Busy() bool { return r.InFlight() && !r.Failed() && r.Waiting != status.Ambiguous }

// WarmingUp reports whether the object is a new fleet that has all its settings, and waits only for its health or its bake.
func (r *Record) WarmingUp() bool { return r.AwaitingHealth && (r.Roll == nil || r.Roll.BakeOnly) }

// OwesFleets reports whether the record has yet to give something to a new fleet, or to get something from an old one.
func (r *Record) OwesFleets() bool { return r.CarryFrom != 0 || r.NeedsEnroll || len(r.NewFleets) > 0 }

// Previous is what was applied, then what may have been since.
func (r *Record) Previous() []resource.Values {
	return append([]resource.Values{r.Applied}, r.Tried...)
}

// Ref names the object, with the properties that were sent last.
func (r *Record) Ref() resource.Ref {
	previous := r.Previous()
	return resource.Ref{Place: r.Place, ID: r.ID, Name: r.Name, Properties: previous[len(previous)-1]}
}

// AsParent is the address by which the object's parts know it. A copy's parts go by its id, and not the record's name.
func (r *Record) AsParent() Address { return Address{Type: r.Type, Place: r.Place, Name: r.ID} }

// HandedOver is the record that another spec starts from when it takes the object. It lacks what concerned only this one.
func (r *Record) HandedOver() *Record {
	taken := *r
	taken.Serial, taken.UpdatedBy = 0, 0
	taken.Offer, taken.Obsolete, taken.Failure, taken.Step = nil, false, "", nil
	taken.Replaced, taken.Deleting, taken.CarryFrom, taken.NewFleets = false, false, 0, nil
	taken.Checks = Checks{OwesBake: r.Checks.OwesBake}
	taken.Sizing = Sizing{Unscaled: r.Sizing.Unscaled, Sent: r.Sizing.Sent, Drain: r.Sizing.Drain}
	return &taken
}

// Claims are the addresses that the record needs its spec to own.
func (r *Record) Claims() []Address {
	if !r.MayExist() {
		return nil
	}
	if r.Renaming == "" || r.Renaming == r.Name {
		return []Address{r.Address}
	}
	return []Address{r.Address, {Type: r.Type, Place: r.Place, Name: r.Renaming}}
}
