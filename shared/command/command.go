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
	// Roll replaces a resource's instances, though nothing has changed.
	Roll  Action = "roll"
	Stop  Action = "stop"
	Start Action = "start"
	// Continue shifts the traffic of a blue/green deployment that waits for it.
	Continue Action = "continue"
)

var actions = []string{string(Approve), string(Retry), string(Roll), string(Stop), string(Start), string(Continue)}

// MaxBytes is the size of an SNS message.
const MaxBytes = 256 << 10

const maxIDBytes = 256

type Command struct {
	// ID makes the command take effect once, however often it is delivered.
	ID     string `json:"id,omitempty"`
	Action Action `json:"action"`
	// Spec is a spec's name, or a glob over names.
	Spec string `json:"spec"`
	// Resource is a key in the spec, or a glob over keys.
	Resource string `json:"resource,omitempty"`
	Plan     string `json:"plan,omitempty"`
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
	case c.Resource == "" && (c.Action == Roll || c.Action == Stop || c.Action == Start):
		return fmt.Errorf(`%s needs "resource": a key in the spec, or a glob`, c.Action)
	case c.Resource != "" && (c.Action == Approve || c.Action == Retry):
		return fmt.Errorf(`%s is for a whole spec, and takes no "resource"`, c.Action)
	case c.Action != Approve && c.Plan != "":
		return fmt.Errorf(`%s takes no "plan"`, c.Action)
	}
	return nil
}

// Specs picks the specs that the command is for.
func (c Command) Specs(names []string) ([]string, error) { return match("spec", c.Spec, names) }

// Resources picks the keys that the command is for. Naming none means all.
func (c Command) Resources(keys []string) ([]string, error) {
	if c.Resource == "" {
		return keys, nil
	}
	return match("resource", c.Resource, keys)
}

// match never reads a name that exists as a glob.
func match(noun, pattern string, names []string) ([]string, error) {
	if slices.Contains(names, pattern) {
		return []string{pattern}, nil
	}
	var matched []string
	for _, name := range names {
		matches, err := path.Match(pattern, name)
		if err != nil {
			return nil, fmt.Errorf("%.200q is neither the name of a %s nor a valid glob", pattern, noun)
		}
		if matches {
			matched = append(matched, name)
		}
	}
	if len(matched) == 0 {
		return nil, fmt.Errorf("no %s matches %.200q%s", noun, pattern, resource.Suggest(pattern, names))
	}
	return matched, nil
}
