package source

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// files reads a spec's inputs from the bucket, and notes what it read and how fresh that is.
type files struct {
	bucket platform.Bucket
	name   string
	newest time.Time
	// usesFiles is set once the spec has asked for a library, or something under files/.
	usesFiles bool
	// digests has every key that was asked for, with an empty digest for one that could not be read.
	digests map[string]string
	// early has the answers that came beside the spec's, until they are asked for.
	early map[string]answer
}

type answer struct {
	object platform.Object
	err    error
}

func newFiles(bucket platform.Bucket, name string) *files {
	return &files{bucket: bucket, name: name, digests: map[string]string{}, early: map[string]answer{}}
}

// mostEarlyValues bounds what is held in memory for a spec in a very deep folder.
const mostEarlyValues = 8

// clockDoubt is more than the bucket's times can differ by from this process's.
const clockDoubt = time.Minute

// readEarly fetches the spec and its nearest values files side by side. It gives the values' answers for earlyValuesHold,
// unless the spec is sure to be older than they are.
func (f *files) readEarly(ctx context.Context) (doubtful map[string]answer) {
	values, asked := list.First(layout.ValuesKeys(f.name), mostEarlyValues), time.Now()
	specKey := layout.SpecKey(f.name)
	f.early = getAll(ctx, f.bucket, append([]string{specKey}, values...))
	if f.early[specKey].object.Modified.Before(asked.Add(-clockDoubt)) {
		return nil
	}
	doubtful = maps.Clone(f.early)
	delete(doubtful, specKey)
	return doubtful
}

// earlyValuesHold reads again the values that were read beside a spec. Whoever uploads values
// and then the spec expects that spec to get those values, and both may have landed between the two reads.
func earlyValuesHold(ctx context.Context, bucket platform.Bucket, early map[string]answer) (bool, error) {
	keys := slices.Sorted(maps.Keys(early))
	now := getAll(ctx, bucket, keys)
	for _, key := range keys {
		if _, failed := errors.AsType[unreadableError](now[key].err); failed {
			return false, now[key].err
		}
		if now[key].object.VersionID != early[key].object.VersionID {
			return false, nil
		}
	}
	return true, nil
}

func getAll(ctx context.Context, bucket platform.Bucket, keys []string) map[string]answer {
	answers, byKey := make([]answer, len(keys)), map[string]answer{}
	cloud.SideBySide(keys, func(i int, key string) { answers[i].object, answers[i].err = bucket.Get(ctx, key, spec.MaxFileBytes) })
	for i, key := range keys {
		byKey[key] = answers[i]
	}
	return byKey
}

func (f *files) fetch(ctx context.Context, key string) (platform.Object, error) {
	if a, ok := f.early[key]; ok {
		delete(f.early, key)
		return a.object, a.err
	}
	return f.bucket.Get(ctx, key, spec.MaxFileBytes)
}

func (f *files) get(ctx context.Context, key string) (platform.Object, error) {
	object, err := f.fetch(ctx, key)
	f.newest = timing.Later(f.newest, object.Modified)
	f.digests[key] = ""
	switch {
	case err == nil:
		f.digests[key] = state.Digest(object.Body)
	case errors.Is(err, platform.ErrTooLarge):
		err = errors.Join(spec.ErrFileTooLarge, WholeFileFault(strings.TrimPrefix(key, layout.Specs), spec.ErrFileTooLarge.Error()))
	}
	return object, err
}

// input gives the spec's text, with the bucket's values, files and libraries.
func (f *files) input(ctx context.Context, text []byte) (spec.Input, error) {
	values, err := f.values(ctx)
	read := func(key string) ([]byte, error) {
		f.usesFiles = true
		object, err := f.get(ctx, key)
		if errors.Is(err, platform.ErrNotFound) {
			return nil, fs.ErrNotExist
		}
		return object.Body, err
	}
	return spec.Input{
		Name: f.name, Spec: spec.Source{Name: f.name, Text: text}, Values: values,
		ReadFile:    func(path string) ([]byte, error) { return read(layout.FileKey(f.name, path)) },
		ReadLibrary: func(name string) ([]byte, error) { return read(layout.Specs + name) },
	}, err
}

func (f *files) values(ctx context.Context) ([]spec.Source, error) {
	var sources []spec.Source
	size := 0
	for _, key := range layout.ValuesKeys(f.name) {
		if size > 4*spec.MaxFileBytes { // That is more than a spec may have, as the spec reader will say.
			break
		}
		switch object, err := f.get(ctx, key); {
		case err == nil:
			size += len(object.Body)
			sources = append(sources, spec.Source{Name: strings.TrimPrefix(key, layout.Specs), Text: object.Body})
		case !errors.Is(err, platform.ErrNotFound):
			return nil, err
		}
	}
	return sources, nil
}
