// Package state is what specdrop remembers, and how that lies in the store.
// Every JSON name here is a stored format: add fields, and never change one.
//
//	partition        sort key            item
//	spec#<name>      head                Head
//	                 lease, again        Lease, and the flag that makes its holder go round again
//	                 record#<serial>     Record
//	                 command#<time>#<id> a command that waits its turn
//	                 waiter#<hash>       another spec that wants one of this one's objects
//	specs            <name>              the index of specs
//	rest             <name>              Rest
//	claim#<hash>     owner               the spec that owns an Address
//	                 freed               when its owner gave it up, for an hour
//	secrets#<hash>   paths               where an object that no claim leads to holds secrets
//	receipt#<name>   <id>                that a command was seen, and its outcome
//	digest#<name>    <id>                what that command asked for, to tell a repeat from another command
//	history#<name>   <sequence>          status.Event; with no name, refusals that concern no spec
//	listener#<hash>  <name>              that a spec listens for an alarm, a topic or an object
//	key              hash                the key that looked-up secrets are hashed with
//	fence            <shard>             when the last collection of blobs began
//	collection       progress            Collection
//	                 marks#<number>      the blobs that it has found in use
//	                 arrival#<hash>      a name that a spec has moved to
//	purged           <shard>             the last numbers of the names that have been purged
//	throttle         <cloud>/<account>   when that account may be called again
package state

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/specdrop/specdrop/shared/platform"
)

// Format is the version of every stored item.
const Format = 1

// ErrNewerFormat keeps an older release from misreading, and then overwriting, a newer one's state.
var ErrNewerFormat = errors.New("stored by a newer release of specdrop")

// inlineBytes is the most that a value takes in an item. DynamoDB bills each write by its size.
const inlineBytes = 32 << 10

type Store struct {
	items platform.Store
	blobs platform.Blobs
}

func New(items platform.Store, blobs platform.Blobs) *Store {
	return &Store{items: items, blobs: blobs}
}

func specKey(spec, sort string) platform.Key {
	return platform.Key{Partition: "spec#" + spec, Sort: sort}
}

// Digest is the address that data has as a blob.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// encodeItem wraps a value with the format's version. It is for the types of this package, which always marshal.
func encodeItem[T any](value T) []byte {
	data, err := json.Marshal(envelope[T]{Format: Format, Value: value})
	if err != nil {
		panic(fmt.Errorf("storing %T: %w", value, err))
	}
	return data
}

// decodeItem takes one pass over a sound item of a known format, since every turn decodes all of its spec's.
func decodeItem[T any](data []byte) (T, error) {
	var item envelope[*T]
	if err := json.Unmarshal(data, &item); err == nil && item.Format <= Format && item.Value != nil {
		return *item.Value, nil
	}
	return decodeFormatFirst[T](data)
}

// decodeFormatFirst tells an item of a newer format, whose value may have any shape, from a damaged one.
func decodeFormatFirst[T any](data []byte) (T, error) {
	var value T
	var raw envelope[json.RawMessage]
	if err := json.Unmarshal(data, &raw); err != nil {
		return value, fmt.Errorf("reading stored %T: %w", value, err)
	}
	if raw.Format > Format {
		return value, fmt.Errorf("%w: format %d, and this release reads up to %d", ErrNewerFormat, raw.Format, Format)
	}
	if err := json.Unmarshal(raw.Value, &value); err != nil {
		return value, fmt.Errorf("reading stored %T: %w", value, err)
	}
	return value, nil
}

// read gives the zero value and nil data for an absent item.
func read[T any](ctx context.Context, s *Store, key platform.Key) (value T, data []byte, err error) {
	data, err = s.items.Get(ctx, key)
	if errors.Is(err, platform.ErrNotFound) {
		return value, nil, nil
	}
	if err != nil {
		return value, nil, fmt.Errorf("reading %q of %q: %w", key.Sort, key.Partition, err)
	}
	value, err = decodeItem[T](data)
	return value, data, err
}

// parcel holds a value that may be too large for an item.
type parcel struct {
	Inline json.RawMessage `json:"inline,omitempty"`
	Blob   string          `json:"blob,omitempty"`
}

func (p parcel) equal(other parcel) bool {
	return p.Blob == other.Blob && bytes.Equal(p.Inline, other.Inline)
}

// pack uploads a large value, unless it is the one that the earlier parcel holds.
func pack[T any](ctx context.Context, blobs *blobWriter, value T, earlier parcel) (parcel, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return parcel{}, fmt.Errorf("storing %T: %w", value, err)
	}
	if len(data) <= inlineBytes {
		return parcel{Inline: data}, nil
	}
	if Digest(data) == earlier.Blob {
		return earlier, nil
	}
	address, err := blobs.put(ctx, data)
	if err != nil {
		return parcel{}, fmt.Errorf("storing %T: %w", value, err)
	}
	return parcel{Blob: address}, nil
}

func unpack[T any](ctx context.Context, s *Store, p parcel) (value T, err error) {
	data := []byte(p.Inline)
	if p.Blob != "" {
		data, err = s.blobs.Get(ctx, p.Blob)
	}
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return value, fmt.Errorf("reading stored %T: %w", value, err)
	}
	return value, nil
}

const specIndex = "specs"

// Specs names every spec that the worker has seen, and deleted ones until they are purged.
func (s *Store) Specs(ctx context.Context) ([]string, error) { return s.SpecsAfter(ctx, "", 0) }

// SpecsAfter is a page of Specs.
func (s *Store) SpecsAfter(ctx context.Context, after string, limit int) ([]string, error) {
	return s.sortKeys(ctx, platform.Range{Partition: specIndex, After: after, Limit: limit})
}

// SpecsUnder gives the first names that start with prefix, or with a limit of 0 all of them.
func (s *Store) SpecsUnder(ctx context.Context, prefix string, limit int) ([]string, error) {
	return s.sortKeys(ctx, platform.Range{Partition: specIndex, Prefix: prefix, Limit: limit})
}

func (s *Store) sortKeys(ctx context.Context, r platform.Range) ([]string, error) {
	items, err := s.items.List(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("listing %q: %w", r.Partition, err)
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Key.Sort
	}
	return names, nil
}

// HashKey gives the installation's key for hashing secrets, making it on first use.
func (s *Store) HashKey(ctx context.Context) ([]byte, error) {
	at := platform.Key{Partition: "key", Sort: "hash"}
	for {
		key, data, err := read[string](ctx, s, at)
		if err != nil || data != nil {
			return []byte(key), err
		}
		err = s.items.Write(ctx, platform.Op{Key: at, Data: encodeItem(rand.Text() + rand.Text()), If: platform.Absent()})
		if err != nil && !errors.Is(err, platform.ErrConflict) {
			return nil, fmt.Errorf("storing the hash key: %w", err)
		}
	}
}
