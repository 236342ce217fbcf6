package state

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// This file keeps what `show`, `diff` and `why` read: outlines of revisions, and the targets of failed rolls.
// They have a partition beside the history's, with the same start, so whoever may read the one may read the other.

const (
	// KeptOutlines is how many revisions back a spec has outlines.
	KeptOutlines = 50
	// failureMemory is short, as a script's log may hold what nobody meant to keep.
	failureMemory = 14 * 24 * time.Hour
	compressFrom  = 4 << 10

	outlinePrefix, failurePrefix = "revision#", "failure#"
)

// detailsPartition is no spec's history, as a spec's name ends in an extension.
func detailsPartition(spec string) string { return historyKey(spec, 0).Partition + "#details" }

func outlineKey(spec string, revision int) platform.Key {
	return platform.Key{Partition: detailsPartition(spec), Sort: fmt.Sprintf("%s%010d", outlinePrefix, revision)}
}

// details are those that the next Save writes, by sort key.
type details struct {
	unsaved map[string]platform.Op
	// last is the outline that this Spec was last given.
	last *status.Outline
}

func (d *details) add(op platform.Op) {
	if d.unsaved == nil {
		d.unsaved = map[string]platform.Op{}
	}
	d.unsaved[op.Key.Sort] = op
}

// take gives a unit for each, oldest first. So if a save stops half way, no outline is there without the deletes that it called for.
func (d *details) take() (units [][]platform.Op) {
	for _, sort := range slices.Sorted(maps.Keys(d.unsaved)) {
		units = append(units, []platform.Op{d.unsaved[sort]})
	}
	clear(d.unsaved)
	return units
}

// outlineItem has one of its fields.
type outlineItem struct {
	Plain json.RawMessage `json:"plain,omitempty"`
	Gzip  []byte          `json:"gzip,omitempty"`
}

func encodeOutline(outline status.Outline) []byte {
	plain, _ := json.Marshal(outline) // Its raw parts are valid JSON.
	if len(plain) < compressFrom {
		return encodeItem(outlineItem{Plain: plain})
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(plain) // A buffer takes everything.
	_ = writer.Close()
	return encodeItem(outlineItem{Gzip: packed.Bytes()})
}

func decodeOutline(data []byte) (*status.Outline, error) {
	item, err := decodeItem[outlineItem](data)
	if err != nil {
		return nil, err
	}
	outline := &status.Outline{}
	if item.Gzip == nil {
		return outline, json.Unmarshal(item.Plain, outline)
	}
	reader, err := gzip.NewReader(bytes.NewReader(item.Gzip))
	if err != nil {
		return nil, err
	}
	return outline, json.NewDecoder(reader).Decode(outline)
}

// KeepOutline has the next Save store an outline, or as much of it as fits in an item.
func (s *Spec) KeepOutline(outline status.Outline) {
	before := cmp.Or(s.details.last, &outline).Revision
	s.details.last = new(outline)
	data := encodeOutline(outline)
	if len(data) > platform.MaxItemBytes {
		types := map[string]status.OutlinedResource{}
		for key, r := range outline.Resources {
			types[key] = status.OutlinedResource{Type: r.Type}
		}
		outline.Partial, outline.Values, outline.Resources, outline.Settings = true, s.Head.ShownValues, types, nil
		data = encodeOutline(outline)
	}
	s.details.add(platform.Op{Key: outlineKey(s.Name, outline.Revision), Data: data})
	// The revisions since the one before have no outline, as a deletion has none, and so have removed none.
	tooOld := outline.Revision - KeptOutlines
	for revision := max(min(before-KeptOutlines+1, tooOld), 1); revision <= min(before, tooOld); revision++ {
		s.details.add(platform.Op{Action: platform.Delete, Key: outlineKey(s.Name, revision)})
	}
}

// DropOutlines has the next Save remove the outlines up to and including a revision's.
func (s *Spec) DropOutlines(upTo int) {
	for revision := max(upTo-KeptOutlines, 1); revision <= upTo; revision++ {
		s.details.add(platform.Op{Action: platform.Delete, Key: outlineKey(s.Name, revision)})
	}
}

// LastOutline is nil if the spec has none that can be decoded.
func (s *Spec) LastOutline(ctx context.Context) (*status.Outline, error) {
	if s.details.last != nil || s.Head.Outlined == "" {
		return s.details.last, nil
	}
	items, err := s.store.items.List(ctx, platform.Range{Partition: detailsPartition(s.Name), Prefix: outlinePrefix, Reverse: true, Limit: 1})
	if err != nil {
		return nil, fmt.Errorf("reading the revisions of %q: %w", s.Name, err)
	}
	for _, item := range items {
		if outline, err := decodeOutline(item.Data); err == nil { // A damaged one must not hold up the next revision.
			s.details.last = outline
		}
	}
	return s.details.last, nil
}

// Outline gives platform.ErrNotFound for a revision that has none. It lists, as readers may query the table but not get from it.
func (s *Store) Outline(ctx context.Context, spec string, revision int) (*status.Outline, error) {
	key := outlineKey(spec, revision)
	items, err := s.items.List(ctx, platform.Range{Partition: key.Partition, Prefix: key.Sort, Limit: 1})
	var outline *status.Outline
	switch {
	case err != nil:
	case len(items) == 0:
		err = platform.ErrNotFound
	default:
		outline, err = decodeOutline(items[0].Data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of %q: %w", revision, spec, err)
	}
	return outline, nil
}

// KeepFailedRoll has the next Save store what has been redacted already.
func (s *Spec) KeepFailedRoll(roll status.FailedRoll) {
	sort := failurePrefix + strings.Join([]string{roll.Time.Format(time.RFC3339), roll.Resource}, "#")
	s.details.add(platform.Op{Key: platform.Key{Partition: detailsPartition(s.Name), Sort: sort}, Data: encodeItem(roll), Expires: roll.Time.Add(failureMemory)})
}

// FailedRolls gives a spec's latest, newest first.
func (s *Store) FailedRolls(ctx context.Context, spec string, limit int) ([]status.FailedRoll, error) {
	items, err := s.items.List(ctx, platform.Range{Partition: detailsPartition(spec), Prefix: failurePrefix, Reverse: true, Limit: limit})
	rolls := make([]status.FailedRoll, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		rolls[i], err = decodeItem[status.FailedRoll](items[i].Data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the failed rolls of %q: %w", spec, err)
	}
	return rolls, nil
}
