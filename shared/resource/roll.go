package resource

import (
	"context"
	"errors"
	"time"
)

// ErrNothingToRoll is StartRoll's answer for a group without instances.
var ErrNothingToRoll = errors.New("no instances to roll")

// Roller is a Kind whose running instances take new settings only through a roll.
type Roller interface {
	// RollPolicy picks out the settings of the roll that a change asks for, or nil if it asks for none.
	RollPolicy(desired Values) Values
	// Rolls lists the object's recent rolls, whoever started them.
	Rolls(ctx context.Context, r RollRef) ([]Roll, error)
	// StartRoll is unsafe to repeat.
	StartRoll(ctx context.Context, r RollRef) (id string, err error)
	ReadRoll(ctx context.Context, r RollRef) (Progress, error)
	// StopRoll succeeds when the roll has already ended.
	StopRoll(ctx context.Context, r RollRef) error
}

type RollRef struct {
	Ref
	Policy Values
	// RollID and StartedAt are set for ReadRoll and StopRoll.
	RollID    string
	StartedAt time.Time
}

type Roll struct {
	ID        string
	StartedAt time.Time
	Running   bool
}
