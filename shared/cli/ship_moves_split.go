package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/layout"
)

// refuseSplitMoves stops a file or a subfolder that has one end of a move, and would so make a second fleet.
// It goes by equal text alone, since the rest of the bucket may be another repository's.
func (sh *shipment) refuseSplitMoves(ctx context.Context) error {
	src := sh.src
	if !src.mirrors || sh.noMoves || src.folder == src.reach {
		return nil
	}
	if unsettled, err := sh.addsOrPrunesSpecs(ctx); !unsettled || err != nil {
		return err
	}
	gone, added, err := sh.unpairedSpecs(ctx)
	if err != nil {
		return err
	}
	addedByText := map[string][]string{}
	for _, name := range added {
		if text, err := src.read(layout.SpecKey(name)); err == nil && declaresResources(text) {
			addedByText[string(text)] = append(addedByText[string(text)], name)
		}
	}
	return inParallel(ctx, gone, func(ctx context.Context, from string) error {
		text, err := sh.fromBucket(ctx, layout.SpecKey(from))
		for _, to := range addedByText[string(text)] {
			if _, arrives := sh.files[layout.SpecKey(to)]; err == nil && (arrives || sh.removes(layout.SpecKey(from))) {
				return fmt.Errorf("%s looks like %s under a new name. To move it, give a folder that has both, such as %s. If they are two specs, give --no-moves",
					to, from, src.root.Name())
			}
		}
		return unlessAbsentOrLong(err)
	})
}

// addsOrPrunesSpecs spares the usual push, which only edits specs, a listing of the whole bucket.
func (sh *shipment) addsOrPrunesSpecs(ctx context.Context) (bool, error) {
	if sh.src.name != "" {
		version, err := sh.versionOf(ctx, sh.src.name)
		return version == "", err
	}
	isNew := func(name string) bool { return !sh.held[layout.SpecKey(name)] }
	return slices.ContainsFunc(sh.specs, isNew) || sh.prune && len(sh.lackingSpecs()) > 0, nil
}

// unpairedSpecs names the specs that only the bucket has, and those that only the whole source has, apart from the shipment's moves.
func (sh *shipment) unpairedSpecs(ctx context.Context) (gone, added []string, err error) {
	entries, err := sh.Platform.Bucket.List(ctx, sh.src.reach)
	if err != nil {
		return nil, nil, err
	}
	paired := map[string]bool{}
	for _, m := range sh.moves {
		paired[m.From], paired[m.To] = true, true
	}
	for _, entry := range entries {
		name, isSpec := layout.SpecName(entry.Key)
		if !isSpec || paired[name] || layout.Hidden(name) {
			continue
		}
		paired[name] = true
		if _, err := sh.src.root.Lstat(strings.TrimPrefix(entry.Key, layout.Specs)); errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, name)
		}
	}
	local, _ := sh.src.specsBelow(sh.src.reach) // What lies beside the shipment must not fail it.
	return gone, slices.DeleteFunc(distinct(slices.Concat(sh.specs, local)), func(name string) bool { return paired[name] }), nil
}
