// Package resource is the contract between the engine and the kinds of thing it
// manages: how a kind declares its properties, and what calls it must offer.
// Requests, read-back, checks and diffs are all derived from the declaration.
package resource

import (
	"context"
	"strings"
	"time"
)

// Kind speaks to one cloud about one type of object. Its calls return quickly,
// keep no state between them, and may run side by side. Errors are classified
// as in Fault; a call that is unsafe to repeat must not be retried by its SDK.
type Kind interface {
	Declaration() *Declaration
	// Locate says where an object with these properties lives, filling in the
	// operator's defaults. It calls no fleet API. The engine sets Parent if the type has a ParentProperty.
	Locate(ctx context.Context, config Config, properties Values) (Place, error)
	// Observe returns every object that has one of the ids or names, in as few
	// calls as the API allows. An object that does not exist is left out.
	Observe(ctx context.Context, q Query) ([]Live, error)
	// Create is unsafe to repeat. The properties always hold the name. A create
	// of several calls that fails part way returns the ID together with the error.
	Create(ctx context.Context, place Place, properties Values) (Result, error)
	// Update is safe to repeat, and is called only with at least one change.
	Update(ctx context.Context, u Update) (Result, error)
	// Delete succeeds when the object is already gone.
	Delete(ctx context.Context, ref Ref) (Result, error)
}

// Config holds a spec's provider settings, such as "aws:region".
type Config map[string]string

// Place is where an object lives. With a type and a name, it is what a spec owns.
type Place struct {
	Cloud   string `json:"cloud"`
	Account string `json:"account,omitempty"` // or Google project; empty for the AWS account of the caller
	Region  string `json:"region,omitempty"`
	Parent  string `json:"parent,omitempty"`
}

func (p Place) String() string {
	parts := []string{p.Cloud}
	for _, part := range []string{p.Account, p.Region, p.Parent} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}

type Query struct {
	Place Place
	IDs   []string
	Names []string
	// Brief says that nobody will look at the Costly properties.
	Brief bool
	// Exact asks for each of IDs to be read by itself, where the service's list may leave properties out.
	Exact bool
	// Hint says that nothing is done on the answer's word alone, so it may come from a list that is up to a minute old.
	Hint bool
}

// Live is an object as the cloud reports it.
type Live struct {
	ID         string
	Name       string
	Region     string // set if the API finds an object by its id in whichever region it is
	Properties Values // from Declaration.Decode
	Outputs    Values
	CreatedAt  time.Time // zero if the API does not say
	// Busy is set while an operation runs on the object. Only a Follower sets it.
	Busy bool
	// Incomplete marks what a failed create left behind.
	Incomplete bool
	// Health is set if the read itself counts a Fleet's instances. It need not have a Cause.
	Health *Health
	// Undeclared names, by their paths in the API, the object's settings that no property can express.
	// An update keeps them, unless the kind's Destroys names them. A replacement loses them.
	Undeclared []string
	// Listed is set if this comes from a list that may leave things out, and so only hints at what the object
	// is. Omitted names the properties that the list is known to leave out, whole or in part.
	Listed  bool
	Omitted []string
	// Stamp, if the service has one, changes whenever the object does. It is the same in a list and in an exact read.
	Stamp string
}

// Ref names an object that specdrop owns.
type Ref struct {
	Place Place
	ID    string
	Name  string
	// Properties are the ones last sent, local ones included.
	Properties Values
}

// Update asks for some properties of an object to change.
type Update struct {
	Ref // Properties are the desired ones
	// Previous holds what was last applied, then what may have been sent since.
	Previous []Values
	Live     Live
	Changes  []Change
	// WillRoll says that a roll follows, for APIs where new settings travel in the roll.
	WillRoll bool
}

// Result is the answer to a write.
type Result struct {
	ID      string // set by Create
	Outputs Values
	// Operation is set when the work goes on after the call. A Follower gets it back.
	Operation string
	// Stamp is the object's Live.Stamp after the write, if the reply gives it.
	Stamp string
}

// Follower is a Kind whose writes take time.
type Follower interface {
	Follow(ctx context.Context, ref Ref, op Operation) (Progress, error)
}

type Verb string

const (
	Creating Verb = "create"
	Updating Verb = "update"
	Deleting Verb = "delete"
	Stopping Verb = "stop"
	Starting Verb = "start"
)

type Operation struct {
	Verb Verb
	// Token is Result.Operation, or empty if the reply was lost: then follow the object's latest operation.
	Token     string
	StartedAt time.Time
}

// Switcher is a Follower whose object can be stopped and started again.
type Switcher interface {
	// Switch takes Stopping or Starting. It is safe to repeat, and succeeds if the object is in that state already.
	Switch(ctx context.Context, ref Ref, verb Verb) (Result, error)
}

// Copier is a Kind whose service replaces objects that it refers to with copies of its own.
type Copier interface {
	// MakesCopies reports whether an object with these properties does.
	MakesCopies(properties Values) bool
	// Copies compares what the spec last applied with the live object. It calls no cloud.
	Copies(applied Values, live Live) []Copy
}

// Copy says that the object of this type and name, in the same account and region, now goes by another id.
type Copy struct{ Type, Name, ID string }

// Destroyer is a Kind whose updates can destroy things inside the object.
type Destroyer interface {
	// Destroys names what the update would destroy. Desired properties may hold Unknown.
	Destroys(u Update) []string
}

type State int

const (
	Running State = iota
	Succeeded
	Failed
	// Overdue is still running, but past a limit that the spec set. The engine stops it and fails.
	Overdue
)

// Progress is how far an operation or a roll has come.
type Progress struct {
	State   State
	Percent int
	Message string // on failure, the service's own reason
	// WaitingFor is a status reason, such as "capacity", while only outside help can move it on.
	WaitingFor string
	Outputs    Values
	// NeedsStop is set on a roll that has failed, but whose new instances run on until it is stopped.
	NeedsStop bool
	// Copies are the fleets that a roll has made so far, whether or not they serve or still exist.
	// Each has the Name of the fleet that it is a copy of.
	Copies []Copy
	// Targets are the first few at which a roll has failed.
	Targets []FailedTarget
}
