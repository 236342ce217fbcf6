package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/cli/renames"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// move is a spec that has a new name in the folder.
type move struct {
	layout.Move
	// resumed says that an earlier push began it.
	resumed bool
}

// moveFinder pairs the specs that a folder no longer has with those that are new in it.
type moveFinder struct {
	*shipment
	local []string
	// absent are the specs that the folder lacks, and that have a file in the bucket or are not yet deleted.
	absent   []string
	statuses map[string]status.Status
	// notes are those of earlier moves, by the spec that they lie beside.
	notes map[string]layout.Move
	// justGone names specs that count as moved away even if the worker has begun to ask for their deletion.
	justGone map[string]bool
}

func (sh *shipment) newMoveFinder(ctx context.Context, local []string) (*moveFinder, error) {
	f := &moveFinder{shipment: sh, local: slices.Sorted(slices.Values(local)), notes: map[string]layout.Move{}}
	entries, err := sh.Platform.Bucket.List(ctx, layout.Status+strings.TrimPrefix(sh.src.folder, layout.Specs))
	if err != nil {
		return nil, err
	}
	known := sh.lackingSpecs()
	for _, entry := range entries {
		if name, ok := layout.StatusName(entry.Key); ok && !layout.Hidden(name) && !f.isLocal(name) {
			known = append(known, name)
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	if f.statuses, err = sh.statusesOf(ctx, known); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(known, f.local) {
		if !sh.held[layout.MoveKey(name)] {
			continue
		}
		if f.notes[name], err = layout.ReadMove(ctx, sh.Platform.Bucket, name); err != nil {
			return nil, err
		}
	}
	f.absent = slices.DeleteFunc(known, func(name string) bool { return !sh.held[layout.SpecKey(name)] && vacant(f.statuses[name]) })
	return f, nil
}

func (f *moveFinder) isLocal(name string) bool {
	_, found := slices.BinarySearch(f.local, name)
	return found
}

// vacant reports whether a status has no revision in force.
func vacant(s status.Status) bool { return s.InForce == nil || s.InForce.Phase == status.Deleted }

// find gives the moves in the order of their new names.
func (f *moveFinder) find(ctx context.Context) ([]move, error) {
	var arrivals []string
	if len(f.absent)+len(f.moveFlags) > 0 {
		statuses, err := f.statusesOf(ctx, f.local)
		if err == nil && !f.noMoves && len(f.moveFlags) == 0 {
			err = f.refuseOverwrites(statuses)
		}
		if err != nil {
			return nil, err
		}
		arrivals = slices.DeleteFunc(slices.Clone(f.local), func(name string) bool {
			current, found := statuses[name]
			return found && (current.Spec == "" || !vacant(current))
		})
	}
	moves, err := f.stated(arrivals)
	if err == nil && !f.noMoves {
		moves, err = f.infer(ctx, arrivals, moves)
	}
	for _, m := range moves {
		if begun := f.notes[m.From]; begun.To == m.From && vacant(f.statuses[m.From]) && slices.Contains(f.absent, begun.From) {
			return nil, fmt.Errorf("%s is still being moved to %s: let that end first", begun.From, begun.To)
		}
	}
	slices.SortFunc(moves, func(a, b move) int { return strings.Compare(a.To, b.To) })
	return moves, err
}

// refuseOverwrites stops a spec that was renamed to a name which is in use. As an edit, that would
// turn one service's fleet into the other's. statuses are those of the local specs.
func (f *moveFinder) refuseOverwrites(statuses map[string]status.Status) error {
	gone, edited := map[string]string{}, map[string]string{} // by the digest of their text
	for _, name := range f.absent {
		if current := f.statuses[name]; f.held[layout.SpecKey(name)] && len(current.Resources) > 0 {
			gone[current.Source.SHA256] = name
		}
	}
	for _, name := range f.local {
		digest := platform.Address(f.files[layout.SpecKey(name)])
		if current := statuses[name]; vacant(current) {
			delete(gone, digest) // That one has moved here.
		} else if current.Source.SHA256 != digest {
			edited[digest] = name
		}
	}
	for _, digest := range slices.Sorted(maps.Keys(edited)) {
		if from, to := gone[digest], edited[digest]; from != "" {
			return fmt.Errorf("%s now has the text of %s, but is another spec, so nothing can move there: "+
				"move or delete %[1]s in a push of its own first. If it is an edit, give --no-moves", to, from)
		}
	}
	return nil
}

// stated gives the moves that --move names, and those that an earlier push began.
func (f *moveFinder) stated(arrivals []string) (moves []move, err error) {
	paired := map[string]bool{}
	for _, given := range f.moveFlags {
		from, to, _ := strings.Cut(given, "=")
		switch {
		case !layout.IsSpecName(from) || !layout.IsSpecName(to):
			return nil, usageError("--move takes two specs' names, such as shop/web.yaml=shop/api.yaml, and not %q", given)
		case paired[from] || paired[to]:
			return nil, usageError("--move %s names a spec that another --move does", given)
		case !f.isLocal(to) || f.isLocal(from):
			return nil, fmt.Errorf("--move %s: the folder must have %s, and must not have %s", given, to, from)
		case f.statuses[from].Phase == status.Deleted && !slices.Contains(f.absent, from) && !slices.Contains(arrivals, to):
			continue // A job that is run again finds it done.
		case !slices.Contains(f.absent, from):
			return nil, fmt.Errorf("--move %s: there is no spec %s in %s%s", given, from, f.src.folder, resource.Suggest(from, f.absent))
		case !slices.Contains(arrivals, to):
			return nil, fmt.Errorf("--move %s: %s has a revision of its own, so no spec can move there", given, to)
		}
		if text, _ := f.src.read(layout.SpecKey(to)); !declaresResources(text) {
			return nil, fmt.Errorf("--move %s: only a spec with resources moves", given)
		}
		paired[from], paired[to] = true, true
		moves = append(moves, move{Move: layout.Move{ID: uuid.NewString(), From: from, To: to}})
	}
	for _, name := range arrivals {
		if note := f.notes[name]; note.To == name && !f.noMoves && !paired[name] && !paired[note.From] && slices.Contains(f.absent, note.From) {
			paired[note.From] = true
			moves = append(moves, move{Move: note, resumed: true})
		}
	}
	return moves, nil
}

// infer adds the moves that show only in how alike two specs are.
func (f *moveFinder) infer(ctx context.Context, arrivals []string, moves []move) ([]move, error) {
	paired := map[string]bool{}
	for _, m := range moves {
		paired[m.From], paired[m.To] = true, true
	}
	arrivals = slices.DeleteFunc(arrivals, func(name string) bool { return paired[name] })
	var gone, added []renames.Spec
	for _, name := range f.absent {
		if len(arrivals) == 0 || paired[name] {
			continue
		}
		if old, movable, err := f.departed(ctx, name); err != nil {
			return nil, err
		} else if movable {
			gone = append(gone, old)
		}
	}
	for i := 0; i < len(arrivals) && len(gone) > 0; i++ {
		r, err := f.read(ctx, arrivals[i])
		if err != nil {
			return nil, err
		}
		if declaresResources(r.text) {
			added = append(added, renames.Spec{Name: arrivals[i], Text: r.text, SHA256: platform.Address(r.text), Objects: declaredObjects(r.spec, f.Catalog)})
		}
	}
	pairs, err := renames.Find(gone, added)
	if err != nil {
		return nil, fmt.Errorf("%w: say which with --move OLD=NEW, or that none has with --no-moves", err)
	}
	for _, pair := range pairs {
		moves = append(moves, move{Move: layout.Move{ID: uuid.NewString(), From: pair.From, To: pair.To, Inferred: true}})
	}
	return moves, nil
}

// departed describes a spec that the folder lacks. One whose deletion has been asked for has not moved.
func (f *moveFinder) departed(ctx context.Context, name string) (old renames.Spec, movable bool, err error) {
	current := f.statuses[name]
	old = renames.Spec{Name: name, SHA256: current.Source.SHA256, HasSetValues: len(current.Set) > 0}
	for key, r := range current.Resources {
		if kind, ok := f.Catalog.Kind(r.Type); ok && !kind.Declaration().Virtual {
			old.Objects = append(old.Objects, renames.Object{Key: key, Type: r.Type, Name: r.Name})
		}
	}
	if !f.held[layout.SpecKey(name)] {
		return old, (old.SHA256 != "" || f.justGone[name]) && len(old.Objects) > 0, nil
	}
	old.Text, err = f.fromBucket(ctx, layout.SpecKey(name))
	old.SHA256 = platform.Address(old.Text)
	return old, declaresResources(old.Text), unlessAbsentOrLong(err)
}

// declaresResources is false for a library and a pipeline, which own nothing.
func declaresResources(text []byte) bool { return spec.KindOf(text) == spec.SpecFile }

// declaredObjects takes nil for a spec that cannot be read without the worker.
func declaredObjects(s *spec.Spec, catalog *resource.Catalog) (objects []renames.Object) {
	if s == nil || s.Incomplete {
		return nil
	}
	for key, declared := range s.Resources {
		kind, ok := catalog.Kind(declared.Type)
		if !ok || kind.Declaration().Virtual {
			continue
		}
		decl := kind.Declaration()
		written, _ := s.Resolve(key, decl, func(string) (resource.Values, bool) { return nil, false }) // A name that is not known fits any.
		objects = append(objects, renames.Object{Key: key, Type: declared.Type, Name: written.Text(decl.NameProperty)})
	}
	return objects
}

// refuseMove says why a push may not make a move, given the worker's plan for the new name. It is nil if it may.
func (sh *shipment) refuseMove(m move, answer engine.Answer) error {
	switch {
	case answer.Phase == status.Invalid:
		return nil // Its faults are reason enough.
	case answer.MovedFrom != m.From && answer.Phase == engine.Planned:
		return fmt.Errorf("%s cannot move to %s, as the stack is of a release that would make a second fleet: upgrade it", m.From, m.To)
	case answer.MovedFrom != m.From:
		return fmt.Errorf("%s cannot move to %s (%s). If they are two specs, give --no-moves", m.From, m.To, answer.Message)
	case !m.Inferred || m.resumed || sh.prune || !sh.held[layout.SpecKey(m.From)]:
		return nil
	case answer.Phase != engine.Planned || answer.NeedsApproval:
		// Without --prune, nothing says that the old spec is this folder's to give up.
		return fmt.Errorf("%s looks like %s under a new name, but is not the same. If it is that spec, give --prune or --move %s=%s. If not, give --no-moves", m.To, m.From, m.From, m.To)
	}
	return nil
}

// noteFolderMoves does for a folder that is its own bucket what push does: it notices the specs that were renamed in it.
// changed are the keys that have just changed. It holds nothing up for a move that it cannot tell from a copy.
func noteFolderMoves(ctx context.Context, a *app, s *site, changed []string) error {
	entries, err := s.Platform.Bucket.List(ctx, layout.Specs)
	if err != nil {
		return err
	}
	sh := &shipment{site: s, app: a, src: &source{folder: layout.Specs}, survey: survey{held: map[string]bool{}}}
	var local []string
	for _, entry := range entries {
		sh.held[entry.Key] = true
		if name, ok := layout.SpecName(entry.Key); ok && !layout.Hidden(name) {
			local = append(local, name)
		}
	}
	finder, err := sh.newMoveFinder(ctx, local)
	if err != nil {
		return err
	}
	// A push has decided about what it uploaded.
	finder.local = slices.DeleteFunc(finder.local, func(name string) bool { return sh.held[layout.PushKey(name)] })
	finder.justGone = map[string]bool{}
	for _, name := range specsAmong(changed) {
		finder.justGone[name] = true
	}
	moves, err := finder.find(ctx)
	if err != nil && ctx.Err() == nil {
		a.err.printf("warning: no spec is taken to have moved: %v", err)
	}
	for _, m := range moves {
		if err := layout.WriteMove(ctx, s.Platform.Bucket, m.Move); err != nil {
			return err
		}
	}
	return nil
}
