package layout

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
)

const (
	pushSuffix   = ".push"
	maxPushBytes = 8 << 20
)

// Push is the note that makes several uploads one revision of a spec. A push opens
// the note, uploads values and files, uploads the spec last, and closes the note.
// Every JSON name here is a stored format.
type Push struct {
	ID   string `json:"id"`
	Open bool   `json:"open,omitempty"`
	// SpecWas is the version that the spec had when the push began.
	SpecWas string `json:"specWas,omitempty"`
	// Changes holds, by key, the SHA-256 of what the push uploads, or nothing for what it removes.
	Changes map[string]string `json:"changes,omitempty"`
	// Torn says that the push before this one did not finish.
	Torn bool `json:"torn,omitempty"`
	// Pushed is the spec's version in a folder, where that is a hash and so tells no two pushes apart.
	Pushed string `json:"pushed,omitempty"`
	command.Attribution

	WrittenAt time.Time `json:"-"`
}

// PushKey is beside the spec, so whoever may write the one may write the other.
func PushKey(name string) string { return noteKey(name, pushSuffix) }

// PushName is the inverse of PushKey.
func PushName(key string) (string, bool) { return notedSpec(key, pushSuffix) }

func noteKey(name, suffix string) string {
	dir := folder(name)
	return Specs + dir + "." + name[len(dir):] + suffix
}

func notedSpec(key, suffix string) (string, bool) {
	dir := folder(key)
	file, hidden := strings.CutPrefix(key[len(dir):], ".")
	file, isNote := strings.CutSuffix(file, suffix)
	name, isSpec := SpecName(dir + file)
	return name, hidden && isNote && isSpec
}

// ReadPush gives the zero Push where there is no note, or something else in its place.
func ReadPush(ctx context.Context, bucket platform.Bucket, name string) (Push, error) {
	object, err := bucket.Get(ctx, PushKey(name), maxPushBytes)
	if err != nil && !errors.Is(err, platform.ErrNotFound) && !errors.Is(err, platform.ErrTooLarge) {
		return Push{}, err
	}
	if push := (Push{WrittenAt: object.Modified}); json.Unmarshal(object.Body, &push) == nil {
		return push, nil
	}
	return Push{}, nil
}

func WritePush(ctx context.Context, bucket platform.Bucket, name string, push Push) error {
	body, err := json.Marshal(push)
	if err == nil {
		_, err = bucket.Put(ctx, PushKey(name), body)
	}
	return err
}

// Version is what a status calls that version of the spec.
func (p Push) Version(version string) string {
	if version == "" || version != p.Pushed {
		return version
	}
	return version + "+" + p.ID
}

// Awaited names a key that has not arrived, if the spec was read from a mix of old and new.
// read holds the SHA-256 of each key that was read, or nothing for a missing one.
// Any upload of the spec itself ends the push, whoever makes it.
func (p Push) Awaited(spec platform.Object, read map[string]string) (key string, mixed bool) {
	if !p.Open || spec.VersionID != p.SpecWas || spec.Modified.After(p.WrittenAt) {
		return "", false
	}
	arrived := p.Torn
	for changed, want := range p.Changes {
		switch got, wasRead := read[changed]; {
		case wasRead && got == want:
			arrived = true
		case wasRead && (key == "" || changed < key):
			key = changed
		}
	}
	return key, arrived && key != ""
}
