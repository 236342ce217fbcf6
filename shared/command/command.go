// Package command reads the JSON messages that tell specdrop to act on a spec.
package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/specdrop/specdrop/shared/resource"
)

type Action string

const (
	// Approve lets the plan named in Plan go ahead, once.
	Approve Action = "approve"
	// Retry tries failed content again.
	Retry Action = "retry"
)

var actions = []string{string(Approve), string(Retry)}

// MaxBytes is the size of an SNS message.
const MaxBytes = 256 << 10

const maxIDBytes = 256

type Command struct {
	// ID makes the command take effect once, however often it is delivered.
	ID     string `json:"id,omitempty"`
	Action Action `json:"action"`
	// Spec is a spec's name, or a glob over names.
	Spec string `json:"spec"`
	Plan string `json:"plan,omitempty"`
}

// Parse reads and checks one command.
func Parse(message []byte) (Command, error) {
	if len(message) > MaxBytes {
		return Command{}, fmt.Errorf("a command is at most %d KiB", MaxBytes>>10)
	}
	message, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), message)
	if err != nil {
		return Command{}, fmt.Errorf("a command is text: %w", err)
	}
	// An unknown action explains unknown fields better than they do.
	var c Command
	if json.Unmarshal(message, &c) == nil {
		if err := c.checkAction(); err != nil {
			return Command{}, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return Command{}, fmt.Errorf("a command is a JSON object with action and spec: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Command{}, errors.New("a message holds one command, but more text follows it")
	}
	return c, c.Check()
}

func (c Command) checkAction() error {
	if slices.Contains(actions, string(c.Action)) {
		return nil
	}
	return fmt.Errorf("action %.80q is not one of %q%s", c.Action, actions, resource.Suggest(string(c.Action), actions))
}

func (c Command) Check() error {
	switch {
	case c.checkAction() != nil:
		return c.checkAction()
	case c.Spec == "":
		return errors.New(`"spec" is required`)
	case len(c.ID) > maxIDBytes:
		return fmt.Errorf(`"id" is at most %d bytes`, maxIDBytes)
	case c.Action == Approve && c.Plan == "":
		return errors.New(`approve needs "plan": the id in the spec's status`)
	case c.Action != Approve && c.Plan != "":
		return fmt.Errorf(`%s takes no "plan"`, c.Action)
	}
	return nil
}

// Targets picks the specs that the command is for. A name that exists is never read as a glob.
func (c Command) Targets(specs []string) ([]string, error) {
	if slices.Contains(specs, c.Spec) {
		return []string{c.Spec}, nil
	}
	var targets []string
	for _, name := range specs {
		matches, err := path.Match(c.Spec, name)
		if err != nil {
			return nil, fmt.Errorf("spec %q is neither a spec's name nor a valid glob", c.Spec)
		}
		if matches {
			targets = append(targets, name)
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("no spec matches %q%s", c.Spec, resource.Suggest(c.Spec, specs))
	}
	return targets, nil
}
