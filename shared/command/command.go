// Package command reads the JSON messages that tell specdrop to act on a spec.
// One shape serves SNS, schedules, triggers and the CLI.
package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/internal/text"
)

// MaxBytes is the size of an SNS message.
const MaxBytes = 256 << 10

type Command struct {
	// ID makes the command take effect once, however often it is delivered.
	ID     string `json:"id,omitempty"`
	Action Action `json:"action"`
	// Spec and Resource are a spec's name and a key in it, or globs over those.
	Spec     string `json:"spec,omitempty"`
	Resource string `json:"resource,omitempty"`

	Min       *int     `json:"min,omitempty"`
	Max       *int     `json:"max,omitempty"`
	Desired   *int     `json:"desired,omitempty"`
	By        *int     `json:"by,omitempty"`
	ByPercent *float64 `json:"byPercent,omitempty"`
	Reset     bool     `json:"reset,omitempty"`

	// Values are config values as JSON, so that a number keeps its digits. Null removes one.
	Values  map[string]json.RawMessage `json:"values,omitempty"`
	Correct bool                       `json:"correct,omitempty"`
	// To is the revision to roll back to.
	To int `json:"to,omitempty"`
	// Previewed says that To is not the sender's choice, but what a dry run gave for a rollback that named no revision.
	Previewed bool `json:"previewed,omitempty"`
	// Of is the id of the command or push whose revisions a rollback undoes. It leaves every other spec alone.
	Of string `json:"of,omitempty"`
	// DryRun has a rollback say what it would return to, and change nothing.
	DryRun   bool      `json:"dryRun,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Until    time.Time `json:"until,omitzero"`

	// Stage is the one that `promote` takes a pipeline's newest release to.
	Stage string `json:"stage,omitempty"`

	Plan     string  `json:"plan,omitempty"`
	Override []Guard `json:"override,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	Attribution
}

// Guard is something that an approval can override.
type Guard string

const (
	Freeze Guard = "freeze"
	Alarms Guard = "alarms"
	Checks Guard = "checks"
)

var guards = []Guard{Freeze, Alarms, Checks}

// Parse reads and checks one command. Even with an error it gives what it
// could read, so that the refusal can name the id and the spec.
func Parse(message []byte) (Command, error) {
	var c Command
	if len(message) > MaxBytes {
		return c, fmt.Errorf("a command is at most %d KiB", MaxBytes>>10)
	}
	message, err := text.Decode(message)
	if err != nil {
		return c, fmt.Errorf("a command is text: %w", err)
	}
	if !utf8.Valid(message) {
		return c, errors.New("a command is UTF-8 text")
	}
	// An unknown action explains unknown fields better than they do.
	if json.Unmarshal(message, &c) == nil {
		if err := c.Action.check(); err != nil {
			return c, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, explainJSON(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return c, errors.New("a message holds one command, but more text follows it")
	}
	return c, c.Check()
}

var errUntil = errors.New(`"until" must be a time with its zone, such as 2027-01-04T07:00:00Z`)

func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%q cannot be a JSON %.80s", wrong.Field, wrong.Value)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return errUntil
	}
	return fmt.Errorf("a command is a JSON object with action and spec: %.200s", err.Error())
}

// Effect is the command without what may differ when a job sends it again: the reason, the attribution, the way that the
// spec is named, and what the CLI works out, which is the exact end of a hold and the target of a previewed rollback.
func (c Command) Effect() Command {
	c.ID, c.Spec, c.Reason, c.Attribution = "", "", "", Attribution{}
	if !c.Until.IsZero() {
		c.Until = time.Unix(0, 0).UTC()
	}
	if c.Previewed {
		c.To, c.Previewed = 0, false
	}
	return c
}
