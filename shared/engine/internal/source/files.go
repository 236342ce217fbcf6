package source

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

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
}

func newFiles(bucket platform.Bucket, name string) *files {
	return &files{bucket: bucket, name: name, digests: map[string]string{}}
}

func (f *files) get(ctx context.Context, key string) (platform.Object, error) {
	object, err := f.bucket.Get(ctx, key, spec.MaxFileBytes)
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
