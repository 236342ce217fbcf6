package state

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// Checks are a record's checks, and what they and its alarms showed at its latest roll.
type Checks struct {
	// Declared are those of the revision in force, sorted by name.
	Declared []resource.Check `json:"declared,omitempty"`
	// Results stay after the bake, until the next roll that is not a rollback.
	Results []status.Check `json:"results,omitempty"`
	// OwesBake is set from a write that is itself the roll, as an update of a Google deployment is, until its bake has passed.
	OwesBake bool         `json:"owesBake,omitempty"`
	Silence  AlarmSilence `json:"silence,omitzero"`
}

// AlarmSilence follows the alarms that have had no data at any reading of one bake.
type AlarmSilence struct {
	// Since is the start of the bake. Ended is set once the bake has passed.
	Since  time.Time `json:"since"`
	Ended  bool      `json:"ended,omitempty"`
	Alarms []string  `json:"alarms,omitempty"`
}

// Findings are what all of a spec's alarms and metric checks have shown since some time, as a pipeline keeps them for a member.
type Findings struct {
	// Verdict is a pass for a spec that has neither. Message gives the reason for any other.
	Verdict status.Verdict `json:"verdict,omitempty"`
	Message string         `json:"message,omitempty"`
	// Early is set if the verdict is not known only because it is too early for one.
	Early  bool      `json:"early,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	ReadAt time.Time `json:"readAt,omitzero"`
	// Checks are by the resource's key. The last measurement of each says where the next reading starts.
	Checks map[string][]status.Check `json:"checks,omitempty"`
	// NoData names the alarms that have had no data at any reading. AlarmsRead is set once there has been a whole one.
	NoData     []string `json:"noData,omitempty"`
	AlarmsRead bool     `json:"alarmsRead,omitempty"`
}
