package status

// Plan is what a revision does to the clouds.
type Plan struct {
	// ID binds the revision and what it destroys. A preview has none.
	ID       string   `json:"id"`
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings,omitempty"`
}

type Action string

const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Adopt takes on an object that exists: by import, from another spec or from another key.
	Adopt Action = "adopt"
	// Release gives up an object and leaves it running.
	Release Action = "release"
	// Weaken lowers a guard.
	Weaken Action = "weaken"
	// Reroll is a roll that an earlier revision still owes.
	Reroll Action = "roll"
)

type Change struct {
	Action Action `json:"action"`
	// Resource is the key in the spec, or empty for a change to the spec as a whole.
	Resource    string           `json:"resource"`
	Type        string           `json:"type,omitempty"`
	ID          string           `json:"id,omitempty"`
	Name        string           `json:"name,omitempty"`
	Reason      string           `json:"reason,omitempty"`
	Destructive bool             `json:"destructive"`
	Rolls       bool             `json:"rolls"`
	Properties  []PropertyChange `json:"properties,omitempty"`
}

// PropertyChange shows both sides for people to read: as JSON, shortened, and
// with secrets masked. A side is empty when the property is not set there.
type PropertyChange struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}
