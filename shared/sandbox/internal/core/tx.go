package core

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Tx is the state at one instant. A storage error inside it fails the whole call.
type Tx struct {
	// Now lies in the past for a read that lags.
	Now time.Time
	Timing

	stored  reader
	overlay changes
	// replayed is nil where another process may change the state.
	replayed *replay
	err      error
}

func (tx *Tx) get(key string) []byte {
	if value, changed := tx.overlay[key]; changed {
		return value
	}
	return tx.stored.get(key)
}

func (tx *Tx) keys(prefix string) []string {
	found := slices.DeleteFunc(tx.stored.keys(prefix), func(key string) bool {
		_, changed := tx.overlay[key]
		return changed
	})
	for key, value := range tx.overlay {
		if value != nil && strings.HasPrefix(key, prefix) {
			found = append(found, key)
		}
	}
	slices.Sort(found)
	return found
}

func (tx *Tx) check(key string, err error) {
	if err != nil && tx.err == nil {
		tx.err = fmt.Errorf("%s: %w", key, err)
	}
}

// Table names a set of objects. Each is stored as JSON under a key of several
// parts, widest scope first.
type Table[T any] string

func (t Table[T]) key(parts []string) string {
	var key strings.Builder
	key.WriteString(string(t) + "/")
	for _, part := range parts {
		key.WriteString(url.PathEscape(part) + "/")
	}
	return key.String()
}

func (t Table[T]) load(tx *Tx, key string) (object T, found bool) {
	value := tx.get(key)
	if value != nil {
		tx.check(key, json.Unmarshal(value, &object))
	}
	return object, value != nil
}

func (t Table[T]) Get(tx *Tx, key ...string) (T, bool) { return t.load(tx, t.key(key)) }

func (t Table[T]) Has(tx *Tx, key ...string) bool { return tx.get(t.key(key)) != nil }

func (t Table[T]) Put(tx *Tx, object T, key ...string) {
	value, err := json.Marshal(object)
	tx.check(t.key(key), err)
	tx.overlay[t.key(key)] = value
}

// Delete removes every object whose key starts with the given parts.
func (t Table[T]) Delete(tx *Tx, scope ...string) {
	for _, key := range tx.keys(t.key(scope)) {
		tx.overlay[key] = nil
	}
}

// List returns, in key order, the objects whose keys start with the given parts.
func (t Table[T]) List(tx *Tx, scope ...string) []T {
	keys := tx.keys(t.key(scope))
	objects := make([]T, len(keys))
	for i, key := range keys {
		objects[i], _ = t.load(tx, key)
	}
	return objects
}

// Names returns, sorted, the last part of each key that starts with the given parts.
func (t Table[T]) Names(tx *Tx, scope ...string) []string {
	names := tx.keys(t.key(scope))
	for i, key := range names {
		key = strings.TrimSuffix(key, "/")
		name, err := url.PathUnescape(key[strings.LastIndex(key, "/")+1:])
		tx.check(key, err)
		names[i] = name
	}
	slices.Sort(names)
	return names
}

func (t Table[T]) Count(tx *Tx, scope ...string) int { return len(tx.keys(t.key(scope))) }

const sequences Table[uint64] = "sequence"

// Next counts from 1. Ids are counted, never random, so that a seeded run replays.
func (tx *Tx) Next(sequence string) uint64 {
	last, _ := sequences.Get(tx, sequence)
	sequences.Put(tx, last+1, sequence)
	return last + 1
}

// NextID returns an id such as sig-00000001.
func (tx *Tx) NextID(prefix string) string { return fmt.Sprintf("%s%08x", prefix, tx.Next(prefix)) }

func (tx *Tx) NextUUID() string {
	return uuid.NewSHA1(uuid.NameSpaceOID, strconv.AppendUint(nil, tx.Next("uuid"), 10)).String()
}

// Unhealthy is the text that makes an image, or anything else that holds it, fail.
const Unhealthy = "unhealthy"

const unhealthySince Table[time.Time] = "unhealthy"

func (tx *Tx) MarkUnhealthy(imageID string) {
	if !unhealthySince.Has(tx, imageID) {
		unhealthySince.Put(tx, tx.Now, imageID)
	}
}

// ImageFails reports whether instances of the image fail their health check at
// the given time. A mark leaves alone what had finished before it.
func (tx *Tx) ImageFails(imageID string, at time.Time) bool {
	since, marked := unhealthySince.Get(tx, imageID)
	return strings.Contains(imageID, Unhealthy) || (marked && !since.After(at))
}
