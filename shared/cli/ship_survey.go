package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// survey is how the bucket differs from a folder, in which specs it has.
type survey struct {
	// held has every key below the folder's.
	held map[string]bool
	// lacking has the keys of the specs, values and files that the folder does not have, and that have not moved.
	lacking map[string]bool
	// lackingLibraries has those of them that are libraries.
	lackingLibraries map[string]bool
	// deleting are the specs that have a file in neither place, and whose deletion has yet to end.
	deleting []string
	moves    []move
	// staleNotes has the keys of the notes of moves that have been made or given up.
	staleNotes map[string]bool
}

func (sh *shipment) removes(key string) bool { return sh.prune && sh.lacking[key] }

func (s survey) moveTo(name string) (move, bool) {
	i, found := slices.BinarySearchFunc(s.moves, name, func(m move, name string) int { return strings.Compare(m.To, name) })
	if !found {
		return move{}, false
	}
	return s.moves[i], true
}

func (s survey) lackingKeys() []string {
	return append([]string{}, slices.Sorted(maps.Keys(s.lacking))...)
}

// lackingSpecs names the specs and pipelines that the folder does not have.
func (s survey) lackingSpecs() []string {
	return specsAmong(slices.DeleteFunc(s.lackingKeys(), func(key string) bool { return s.lackingLibraries[key] }))
}

// specsAmong gives the names of the keys that have the form of a spec's.
func specsAmong(keys []string) (names []string) {
	for _, key := range keys {
		if name, ok := layout.SpecName(key); ok {
			names = append(names, name)
		}
	}
	return names
}

// shipped reports whether a push of a folder would upload a file with this key.
func shipped(key string) bool {
	if readers, ok := layout.ReadersOf(key); ok {
		return !layout.Hidden(readers.Prefix)
	}
	name, ok := layout.SpecName(key)
	return ok && !layout.Hidden(name)
}

// surveyFolder takes the keys that the folder has.
func (sh *shipment) surveyFolder(ctx context.Context, keys []string) error {
	entries, err := sh.Platform.Bucket.List(ctx, sh.src.folder)
	if err != nil {
		return err
	}
	sh.held, sh.lacking = map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		if sh.held[entry.Key] = true; shipped(entry.Key) {
			sh.lacking[entry.Key] = true
		}
	}
	for _, key := range keys {
		delete(sh.lacking, key)
	}
	if err := sh.findLackingLibraries(ctx); err != nil {
		return err
	}
	finder, err := sh.newMoveFinder(ctx, specsAmong(keys))
	if err != nil {
		return err
	}
	if sh.moves, err = finder.find(ctx); err != nil {
		return err
	}
	moved := map[string]bool{}
	for _, m := range sh.moves {
		moved[m.From] = true
		delete(sh.lacking, layout.SpecKey(m.From))
	}
	for _, name := range finder.absent {
		if !moved[name] && !sh.held[layout.SpecKey(name)] {
			sh.deleting = append(sh.deleting, name)
		}
	}
	sh.findStaleNotes(finder.notes, moved)
	return sh.checkPrune()
}

func (sh *shipment) findLackingLibraries(ctx context.Context) error {
	var mu sync.Mutex
	sh.lackingLibraries = map[string]bool{}
	return inParallel(ctx, specsAmong(sh.lackingKeys()), func(ctx context.Context, name string) error {
		text, err := sh.fromBucket(ctx, layout.SpecKey(name))
		mu.Lock()
		defer mu.Unlock()
		sh.lackingLibraries[layout.SpecKey(name)] = spec.KindOf(text) == spec.LibraryFile
		return unlessAbsentOrLong(err)
	})
}

// findStaleNotes spares the note that keeps a spec which is left behind from making a second fleet,
// and one whose other spec lies outside the folder.
func (sh *shipment) findStaleNotes(notes map[string]layout.Move, moved map[string]bool) {
	sh.staleNotes = map[string]bool{}
	for name, note := range notes {
		_, arrives := sh.moveTo(name)
		leftBehind := note.To == name && sh.lacking[layout.SpecKey(name)] && !sh.prune
		inFolder := strings.HasPrefix(layout.SpecKey(note.From), sh.src.folder) && strings.HasPrefix(layout.SpecKey(note.To), sh.src.folder)
		if !arrives && !moved[name] && !leftBehind && (inFolder || sh.noMoves || sh.removes(layout.SpecKey(name))) {
			sh.staleNotes[layout.MoveKey(name)] = true
		}
	}
}

// checkPrune refuses what looks like a failed checkout, or the wrong folder.
func (sh *shipment) checkPrune() error {
	if !sh.prune {
		return nil
	}
	const advice = "nothing is pruned. Check the path, or remove specs one by one with destroy"
	local, removed := sh.specs, len(sh.lackingSpecs())
	shared := slices.ContainsFunc(local, func(name string) bool { return sh.held[layout.SpecKey(name)] })
	switch folder := sh.src.root.Name(); {
	case len(local) == 0:
		return fmt.Errorf("%s has no specs for %s, so %s", folder, sh.src.folder, advice)
	case !shared && removed > len(sh.moves):
		return fmt.Errorf("%s has none of the %s that the bucket has in %s, so %s", folder, count(removed+len(sh.moves), "spec"), sh.src.folder, advice)
	}
	return nil
}

// statusesOf leaves out the specs that have no status, and gives a damaged one as the zero status.
func (s *site) statusesOf(ctx context.Context, names []string) (map[string]status.Status, error) {
	var mu sync.Mutex
	found := map[string]status.Status{}
	err := inParallel(ctx, names, func(ctx context.Context, name string) error {
		current, err := s.status(ctx, name)
		if errors.Is(err, platform.ErrNotFound) {
			return nil
		} else if err != nil && !errors.Is(err, errDamagedStatus) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		found[name] = current
		return nil
	})
	return found, err
}
