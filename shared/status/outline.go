package status

import (
	"encoding/json"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
)

// Outline is a revision as people may see it: components are expanded, values are filled in, and secrets are masked.
type Outline struct {
	Spec     string `json:"spec"`
	Revision int    `json:"revision"`
	// Time is when the worker first outlined the revision.
	Time   time.Time `json:"time"`
	Source Source    `json:"source"`
	// Cause is the id of the command or the push that made it, if either did.
	Cause string `json:"cause,omitempty"`
	command.Attribution
	Values    map[string]Value            `json:"values"`
	Resources map[string]OutlinedResource `json:"resources"`
	// Settings are the spec's other sections, such as its policy and its schedules.
	Settings map[string]json.RawMessage `json:"settings"`
	// Partial is set if the spec was too large to keep more than its values and its resources' types.
	Partial bool `json:"partial,omitempty"`
}

type OutlinedResource struct {
	Type       string                     `json:"type"`
	Properties map[string]json.RawMessage `json:"properties,omitempty"`
	Options    map[string]json.RawMessage `json:"options,omitempty"`
}

// FailedRoll is what a service said about the targets of a roll that failed. It is in no status or event.
type FailedRoll struct {
	Time     time.Time               `json:"time"`
	Resource string                  `json:"resource"`
	ID       string                  `json:"id"`
	Targets  []resource.FailedTarget `json:"targets"`
}
