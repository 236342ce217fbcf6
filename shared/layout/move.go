package layout

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

const (
	moveSuffix   = ".move"
	maxMoveBytes = 16 << 10
)

// Move is the note that says that a spec has a new name. The same note lies beside both names, so only
// someone who may write both specs can move one. It is written before either file changes, and counts once.
// Every JSON name here is a stored format.
type Move struct {
	ID   string `json:"id"`
	From string `json:"from"`
	To   string `json:"to"`
	// Inferred is set if the two files only look alike, and nobody has said that they are one spec.
	Inferred bool `json:"inferred,omitempty"`

	WrittenAt time.Time `json:"-"`
}

// MoveKey is beside the spec.
func MoveKey(name string) string { return noteKey(name, moveSuffix) }

// MoveName is the inverse of MoveKey.
func MoveName(key string) (string, bool) { return notedSpec(key, moveSuffix) }

// ReadMove gives the zero Move where there is no note, or something else in its place.
func ReadMove(ctx context.Context, bucket platform.Bucket, name string) (Move, error) {
	object, err := bucket.Get(ctx, MoveKey(name), maxMoveBytes)
	if err != nil && !errors.Is(err, platform.ErrNotFound) && !errors.Is(err, platform.ErrTooLarge) {
		return Move{}, err
	}
	move := Move{WrittenAt: object.Modified}
	if json.Unmarshal(object.Body, &move) == nil && move.ID != "" && IsSpecName(move.From) && IsSpecName(move.To) && move.From != move.To {
		return move, nil
	}
	return Move{}, nil
}

// WriteMove writes the new name's note first, as that is the one which keeps a second fleet from being made.
func WriteMove(ctx context.Context, bucket platform.Bucket, move Move) error {
	body, err := json.Marshal(move)
	for _, name := range []string{move.To, move.From} {
		if err == nil {
			_, err = bucket.Put(ctx, MoveKey(name), body)
		}
	}
	return err
}
