package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// set keeps values only if the spec is valid with them, so that a bad message cannot block the next upload.
func (p *pass) set(ctx context.Context, c command.Command) (*state.Revision, error) {
	values, added := map[string]json.RawMessage{}, []string{}
	maps.Copy(values, p.head.Values)
	for key, value := range c.Values {
		if delete(values, key); string(value) != "null" {
			values[key], added = value, append(added, key)
		}
	}
	u, err := p.fetchUpload(ctx, values)
	switch {
	case err != nil:
		return nil, err
	case !u.settlesAt.IsZero():
		p.alarm.workAt(u.settlesAt)
		return nil, errNotNow
	case u.rejection != nil && len(added) == 0 && p.head.Rejected != nil:
		p.head.Values = values // Removing a value may be one step towards a valid spec.
		return nil, nil
	case u.rejection != nil:
		return nil, declinedError{fmt.Errorf("the spec would not be valid: %s", u.rejection.Message)}
	case u.spec == nil:
		return nil, declinedError{errors.New("the spec's file is deleted")}
	}
	for _, key := range distinct(added) {
		if !slices.Contains(u.spec.ConfigKeys, key) {
			return nil, declinedError{fmt.Errorf("the spec has no config key %.100q%s", key, resource.Suggest(key, u.spec.ConfigKeys))}
		}
	}
	p.head.Values = values
	return p.causedBy(c, func() error { return p.noteUpload(ctx, u) })
}

// sync repeats the look-ups, and asks for a check for drift.
func (p *pass) sync(ctx context.Context, c command.Command) (*state.Revision, error) {
	correct := c.Correct || p.head.DriftCheck != nil && p.head.DriftCheck.Correct
	p.head.LookUps, p.head.DriftCheck = nil, &state.DriftCheck{Correct: correct}
	return p.causedBy(c, func() error { return p.readUpload(ctx) })
}

// causedBy puts the command's id on the revision that change makes, if it makes one.
func (p *pass) causedBy(c command.Command, change func() error) (*state.Revision, error) {
	before := p.head.Revisions
	err := change()
	if p.head.Revisions > before {
		p.head.Next.Cause = c.ID
	}
	return p.head.Newest(), err
}
