package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
)

// shipOptions are the flags that plan and push share, so that a plan is that of the push with the same ones.
type shipOptions struct {
	as             string
	prune, noMoves bool
	// moveFlags are written OLD=NEW.
	moveFlags []string
	timeout   time.Duration
}

func (o *shipOptions) addFolderFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.prune, "prune", false, "remove the specs, values and files that the folder no longer has")
	cmd.Flags().StringArrayVar(&o.moveFlags, "move", nil, "say that a spec has a new name, as `OLD=NEW`")
	cmd.Flags().BoolVar(&o.noMoves, "no-moves", false, "take no new spec for one that has moved, unless --move says so")
}

// shipment is a local spec or folder on its way to a site: what plan and push both start from.
type shipment struct {
	*site
	shipOptions
	app *app
	src *source
	// files are the one that was named, or those that the folder has. specs names the specs and pipelines among them.
	files parcel
	specs []string
	// libraries are the keys of the libraries among them, and of their files.
	libraries []string
	survey

	// fetched and readings hold a function for each key and spec, which does the work once.
	fetched, readings sync.Map
}

// withShipment opens the site, and the file or folder at path, for the length of do.
func (a *app) withShipment(ctx context.Context, path string, o shipOptions, do func(*shipment) error) error {
	if o.as != "" && !layout.IsSpecName(o.as) {
		return notASpecName(o.as)
	}
	if name, ok := strings.CutPrefix(o.as, layout.Specs); ok {
		return usageError("--as takes the key after specs/: did you mean %q?", name)
	}
	return a.with(ctx, func(s *site) error {
		src, err := openSource(path, o.as, s.prefix)
		if err != nil {
			return err
		}
		defer src.root.Close()
		sh := &shipment{site: s, shipOptions: o, app: a, src: src}
		switch {
		case src.name == "":
			err = sh.openFolder(ctx)
		case o.prune || len(o.moveFlags) > 0:
			err = usageError("--prune and --move are for a folder, and %s is a file", path)
		default:
			err = sh.load([]string{layout.SpecKey(src.name)})
		}
		if err == nil {
			err = sh.refuseSplitMoves(ctx)
		}
		if err != nil {
			return err
		}
		return do(sh)
	})
}

func (sh *shipment) openFolder(ctx context.Context) error {
	src := sh.src
	keys, err := src.walk(src.folder)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return fmt.Errorf("%s has no specs, values or files for %s", src.root.Name(), src.folder)
	}
	if err := sh.load(keys); err != nil {
		return err
	}
	return sh.surveyFolder(ctx, keys)
}

func (sh *shipment) load(keys []string) (err error) {
	src := sh.src
	sh.files = parcel{}
	for _, key := range keys {
		if sh.files[key], err = src.read(key); err != nil {
			return err
		}
		if readers, ok := layout.ReadersOf(key); ok && !readers.Below && len(sh.files[key]) > spec.MaxFileBytes {
			sh.app.err.printf("warning: %s is left out, as no spec can read it: %v", src.shown(key), spec.ErrFileTooLarge)
			delete(sh.files, key)
		}
	}
	sh.specs, sh.libraries = sh.files.specs(), sh.files.libraryKeys(sh.files.keys())
	return nil
}

// once gives what compute gave the first time that it was asked for with this key.
func once[T any](cache *sync.Map, key string, compute func() (T, error)) (T, error) {
	entry, _ := cache.LoadOrStore(key, sync.OnceValues(compute))
	return entry.(func() (T, error))()
}

// fromBucket reads each key once, as many specs ask for the same values files.
func (sh *shipment) fromBucket(ctx context.Context, key string) ([]byte, error) {
	return once(&sh.fetched, key, func() ([]byte, error) {
		object, err := sh.Platform.Bucket.Get(ctx, key, spec.MaxFileBytes)
		return object.Body, err
	})
}

// reading is what the command can tell of a local spec without the worker.
type reading struct {
	name string
	text []byte
	// draft has the local files that the spec read, and those that it looked for and that are pruned.
	draft engine.Draft
	// One of spec and faults is set.
	spec   *spec.Spec
	faults error
	// unseen says that the spec asked for a file that the command may not read.
	unseen bool
}

// read reads a spec as it would be after a push: from local files where there are any, and else from the bucket.
func (sh *shipment) read(ctx context.Context, name string) (*reading, error) {
	return once(&sh.readings, name, func() (*reading, error) {
		if err := sh.refuseIgnored(ctx, name); err != nil {
			return nil, err
		}
		r := &reading{name: name, draft: engine.Draft{}}
		input, err := sh.input(ctx, name, r)
		if err != nil {
			return nil, err
		}
		if r.spec, err = spec.Read(input); isFault(err) {
			r.faults, err = err, nil
		}
		return r, err
	})
}

func (sh *shipment) input(ctx context.Context, name string, r *reading) (spec.Input, error) {
	fetch := func(key string) ([]byte, error) {
		content, err := sh.src.read(key)
		if err == nil || sh.removes(key) {
			r.draft[key] = content
		}
		if !errors.Is(err, fs.ErrNotExist) || sh.removes(key) {
			return content, err
		}
		if content, err = sh.fromBucket(ctx, key); err != nil {
			r.unseen = r.unseen || !errors.Is(err, platform.ErrNotFound)
			return nil, fs.ErrNotExist
		}
		return content, nil
	}
	var err error
	if r.text, err = fetch(layout.SpecKey(name)); err != nil {
		return spec.Input{}, err
	}
	input := spec.Input{
		Name: name, Spec: spec.Source{Name: name, Text: r.text}, Catalog: sh.Catalog,
		ReadLibrary: func(library string) ([]byte, error) { return fetch(layout.Specs + library) },
		ReadFile:    func(path string) ([]byte, error) { return fetch(layout.FileKey(name, path)) },
	}
	for _, key := range layout.ValuesKeys(name) {
		if content, err := fetch(key); err == nil {
			input.Values = append(input.Values, spec.Source{Name: strings.TrimPrefix(key, layout.Specs), Text: content})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return spec.Input{}, err
		}
	}
	return input, nil
}

func isFault(err error) bool {
	_, invalid := errors.AsType[spec.Errors](err)
	_, incomplete := errors.AsType[*spec.MissingFilesError](err)
	return invalid || incomplete
}

// workerKnowsMore reports whether the worker has values or files for the spec that the command cannot see.
func (sh *shipment) workerKnowsMore(ctx context.Context, name string, r *reading) bool {
	if _, moves := sh.moveTo(name); moves || r.unseen {
		return true
	}
	current, err := sh.status(ctx, name)
	return err == nil && len(current.Set) > 0
}

// preview has the worker plan a local spec, as it would be after the push.
func (sh *shipment) preview(ctx context.Context, name string) (engine.Answer, error) {
	return sh.previewWith(ctx, name, nil)
}

// previewWith takes the outputs that other specs would have.
func (sh *shipment) previewWith(ctx context.Context, name string, others plannedOutputs) (engine.Answer, error) {
	r, err := sh.read(ctx, name)
	if err != nil {
		return engine.Answer{}, err
	}
	draft := maps.Clone(r.draft)
	if err := draft.Foresee(others); err != nil {
		return engine.Answer{}, err
	}
	if sh.workerKnowsMore(ctx, name, r) {
		sh.addOtherFiles(draft, name)
	}
	if move, moves := sh.moveTo(name); moves {
		if draft[layout.MoveKey(name)], err = json.Marshal(move.Move); err != nil {
			return engine.Answer{}, err
		}
	} else if sh.staleNotes[layout.MoveKey(name)] {
		draft[layout.MoveKey(name)] = nil
	}
	return sh.app.ask(ctx, sh.site, name, draft)
}

// addOtherFiles adds the files beside the spec, and the folder's libraries, while they fit. Values that only the worker has may name them.
func (sh *shipment) addOtherFiles(draft engine.Draft, name string) {
	room, folder := engine.MaxDraftBytes/2, layout.FileKey(name, "files/")
	for _, content := range draft {
		room -= len(content)
	}
	keys, _ := sh.src.walk(folder) // What cannot be read cannot be pushed either.
	if usesLibraries(draft[layout.SpecKey(name)]) {
		keys = append(keys, sh.libraries...)
	}
	for _, key := range keys {
		if content, err := sh.src.read(key); err == nil && draft[key] == nil && len(content) <= room {
			draft[key], room = content, room-len(content)
		}
	}
	for key := range sh.lacking {
		if sh.prune && (strings.HasPrefix(key, folder) || sh.lackingLibraries[key]) {
			draft[key] = nil
		}
	}
}
