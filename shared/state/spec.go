package state

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// Spec is everything stored about one spec. One that Lease.Load gave can be changed and saved.
type Spec struct {
	Name     string
	Head     Head
	Commands []PendingCommand // in the order recorded
	Waiters  []Waiter
	// Promoters are the claims of pipelines on the spec's config keys.
	Promoters []Promoter
	// HashSecrets gives a record's contents as they may be stored. Save needs it for records that have Hashed or Encrypted properties.
	HashSecrets func(*Record) Contents

	store      *Store
	lease      *Lease // nil if the spec is only read
	blobs      *blobWriter
	records    map[int]*Record
	byKey      map[string][]*Record
	stored     map[int]storedRecord
	storedHead headItem
	claims     map[Address]int // how many stored records need each
	touched    map[int]*Record
	handovers  map[int]handover
	details    details
}

// headItem keeps plans apart from the head, which changes far more often than they do.
type headItem struct {
	Head  parcel            `json:"head"`
	Plans map[string]parcel `json:"plans,omitempty"`
}

type recordItem struct {
	Record   *Record `json:"record"`
	Contents parcel  `json:"contents"`
}

// storedRecord is what Save needs to know of a record's last saved form.
type storedRecord struct {
	data     []byte
	contents parcel
	claims   []Address
	offered  bool
}

func recordKey(spec string, serial int) platform.Key {
	return specKey(spec, fmt.Sprintf("record#%010d", serial))
}

// Load reads a spec's state, which cannot be saved. A name with none has only the numbers to count on from.
func (s *Store) Load(ctx context.Context, name string) (*Spec, error) {
	items, err := s.items.List(ctx, platform.Range{Partition: specKey(name, "").Partition})
	if err != nil {
		return nil, fmt.Errorf("reading the state of %q: %w", name, err)
	}
	spec := &Spec{
		Name: name, store: s, blobs: &blobWriter{store: s, fence: fenceOf(name)},
		records: map[int]*Record{}, byKey: map[string][]*Record{}, stored: map[int]storedRecord{},
		claims: map[Address]int{}, touched: map[int]*Record{}, handovers: map[int]handover{},
	}
	for _, item := range items {
		if err := spec.load(ctx, item); err != nil {
			return nil, fmt.Errorf("reading the state of %q: %w", name, err)
		}
	}
	if !spec.Known() {
		if err := spec.countOn(ctx); err != nil {
			return nil, fmt.Errorf("reading the state of %q: %w", name, err)
		}
	}
	for serial := range spec.records { // Records are saved before the head that counts them.
		spec.Head.Serials = max(spec.Head.Serials, serial)
	}
	return spec, nil
}

// Load reads the state of the lease's spec. Every write of it checks that the lease is still held.
func (l *Lease) Load(ctx context.Context) (*Spec, error) {
	spec, err := l.store.Load(ctx, l.spec)
	if err == nil {
		spec.lease = l
	}
	return spec, err
}

func (s *Spec) load(ctx context.Context, item platform.Item) (err error) {
	switch kind, _, _ := strings.Cut(item.Key.Sort, "#"); kind {
	case "head":
		return s.loadHead(ctx, item.Data)
	case "record":
		return s.loadRecord(ctx, item.Data)
	case "command":
		pending := PendingCommand{key: item.Key}
		pending.Request, err = decodeItem[Request](item.Data)
		s.Commands = append(s.Commands, pending)
	case "waiter":
		var waiter Waiter
		waiter, err = decodeItem[Waiter](item.Data)
		s.Waiters = append(s.Waiters, waiter)
	case "promoter":
		var promoter Promoter
		promoter, err = decodeItem[Promoter](item.Data)
		s.Promoters = append(s.Promoters, promoter)
	}
	return err
}

func (s *Spec) loadHead(ctx context.Context, data []byte) (err error) {
	if s.storedHead, err = decodeItem[headItem](data); err == nil {
		s.Head, err = unpack[Head](ctx, s.store, s.storedHead.Head)
	}
	for slot, revision := range s.Head.revisions() {
		if plan, ok := s.storedHead.Plans[slot]; ok && err == nil {
			revision.Plan, err = unpack[*status.Plan](ctx, s.store, plan)
		}
	}
	return err
}

func (s *Spec) loadRecord(ctx context.Context, data []byte) error {
	item, err := decodeItem[recordItem](data)
	if err != nil {
		return err
	}
	r := item.Record
	if r.Contents, err = unpack[Contents](ctx, s.store, item.Contents); err != nil {
		return err
	}
	s.index(r)
	s.stored[r.Serial] = storedRecord{data: data, contents: item.Contents, claims: r.Claims(), offered: r.Offer != nil}
	for _, address := range r.Claims() {
		s.claims[address]++
	}
	return nil
}

// Logger adds the spec's name and its current revision to each line.
func (s *Spec) Logger(log *slog.Logger) *slog.Logger {
	revision := cmp.Or(s.Head.InForce, s.Head.Newest(), &Revision{})
	return log.With("spec", s.Name, "revision", revision.Number)
}

// Known reports whether the spec has ever been saved.
func (s *Spec) Known() bool { return s.storedHead.Head.Inline != nil || s.storedHead.Head.Blob != "" }

// Records are in the order in which they were made.
func (s *Spec) Records() []*Record {
	records := make([]*Record, 0, len(s.records))
	for _, r := range s.records {
		records = append(records, r)
	}
	slices.SortFunc(records, func(a, b *Record) int { return a.Serial - b.Serial })
	return records
}

// RecordsOf gives a key's records, newest first, and the obsolete ones last.
func (s *Spec) RecordsOf(key string) []*Record {
	return slices.SortedFunc(slices.Values(s.byKey[key]), func(a, b *Record) int {
		switch {
		case a.Obsolete == b.Obsolete:
			return b.Serial - a.Serial
		case a.Obsolete:
			return 1
		}
		return -1
	})
}

// Record is nil if there is none with the serial.
func (s *Spec) Record(serial int) *Record { return s.records[serial] }

// Has reports whether r is one of the spec's records.
func (s *Spec) Has(r *Record) bool { return r != nil && s.records[r.Serial] == r }

// Owns reports whether a saved record needs the address.
func (s *Spec) Owns(address Address) bool { return s.claims[address] > 0 }

// Place puts a new or existing record under a key.
func (s *Spec) Place(r *Record, key string) {
	if s.Has(r) {
		s.unindex(r)
	} else {
		s.Head.Serials++
		r.Serial = s.Head.Serials
	}
	r.Key = key
	s.index(r)
	s.Touch(r)
}

// Drop forgets a record, and frees its address.
func (s *Spec) Drop(r *Record) {
	s.unindex(r)
	s.Touch(r)
}

// Touch marks a record for the next Save, which writes it only if it has changed.
func (s *Spec) Touch(r *Record) { s.touched[r.Serial] = r }

func (s *Spec) index(r *Record) {
	s.records[r.Serial] = r
	s.byKey[r.Key] = append(s.byKey[r.Key], r)
}

func (s *Spec) unindex(r *Record) {
	delete(s.records, r.Serial)
	s.byKey[r.Key] = slices.DeleteFunc(s.byKey[r.Key], func(other *Record) bool { return other == r })
}
