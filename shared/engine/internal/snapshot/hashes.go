package snapshot

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// hashMark starts the text that is stored in place of a secret one. It is part of the stored format.
// Each text is hashed by itself, so that a block keeps its shape, which clearing a part of it needs.
const hashMark = "\x00sealed:"

// Hasher hashes secrets with the installation's key.
type Hasher struct {
	loadKey func(context.Context) ([]byte, error)
	hashKey []byte
}

// NewHasher takes the way to the key, which is asked for only when a secret needs it.
func NewHasher(loadKey func(context.Context) ([]byte, error)) *Hasher {
	return &Hasher{loadKey: loadKey}
}

// LoadKey has to come before secrets are hashed, and before a record with Encrypted properties is saved.
func (h *Hasher) LoadKey(ctx context.Context) (err error) {
	if h.hashKey == nil {
		h.hashKey, err = h.loadKey(ctx)
	}
	return err
}

func (h *Hasher) hash(text string) string {
	mac := hmac.New(sha256.New, h.hashKey)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (h *Hasher) hashText(text string) string {
	if strings.HasPrefix(text, hashMark) {
		return text
	}
	return hashMark + h.hash(text)
}

// Hash is a keyed hash, from which nobody without the installation's key can tell or guess the text.
func (h *Hasher) Hash(ctx context.Context, text string) (string, error) {
	err := h.LoadKey(ctx)
	return h.hash(text), err
}

// HashSecrets copies values, with a keyed hash for each text in the named properties.
func (h *Hasher) HashSecrets(values resource.Values, properties []string) resource.Values {
	return mapTexts(values, properties, h.hashText)
}

// RestoreSecrets puts back into a record, in memory only, each hashed text that the written properties
// still have. Any other stays a hash, which equals no text, and so shows as a change.
func (s *Store) RestoreSecrets(r *state.Record, written resource.Values) {
	if s.hashKey == nil {
		return
	}
	if r.Contents = s.decrypt(r.Contents); len(r.Hashed) == 0 { // A record from another spec is still encrypted.
		return
	}
	texts := map[string]string{}
	mapTexts(written, r.Hashed, func(text string) string {
		texts[s.hashText(text)] = text
		return text
	})
	r.Contents = mapContents(r, func(stored string) string {
		if text, ok := texts[stored]; ok {
			return text
		}
		return stored
	})
}

func mapContents(r *state.Record, convert func(string) string) state.Contents {
	contents := r.Contents
	contents.Applied, contents.Tried = mapTexts(r.Applied, r.Hashed, convert), nil
	for _, tried := range r.Tried {
		contents.Tried = append(contents.Tried, mapTexts(tried, r.Hashed, convert))
	}
	return contents
}

// mapTexts copies values, converting every text in the named properties.
func mapTexts(values resource.Values, properties []string, convert func(string) string) resource.Values {
	if values == nil || len(properties) == 0 {
		return values
	}
	converted := values.With(nil)
	for name, value := range values.Only(properties...) {
		converted[name] = mapText(value, convert)
	}
	return converted
}

func mapText(value any, convert func(string) string) any {
	switch v := value.(type) {
	case string:
		return convert(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapText(item, convert)
		}
		return items
	case map[string]any:
		block := make(map[string]any, len(v))
		for name, item := range v {
			block[name] = mapText(item, convert)
		}
		return block
	}
	return value
}
