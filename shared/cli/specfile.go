package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
)

// specFile is a spec on disk, which may or may not lie in a specs folder.
type specFile struct {
	path string
	// root is the nearest folder above it that is called specs, and name its path from there.
	root, name string
}

func locate(path string) (specFile, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return specFile{}, err
	}
	root := filepath.Dir(absolute)
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir)+"/" == layout.Specs {
			root = dir
			break
		}
	}
	name, err := filepath.Rel(root, absolute)
	return specFile{path: path, root: root, name: filepath.ToSlash(name)}, err
}

// values are the values files that the worker would find, if root were the bucket's specs/.
func (f specFile) values() ([]spec.Source, error) {
	var sources []spec.Source
	for _, key := range layout.ValuesKeys(f.name) {
		path := filepath.Join(f.root, filepath.FromSlash(key[len(layout.Specs):]))
		switch text, err := readAtMost(path, spec.MaxFileBytes+1); {
		case err == nil:
			sources = append(sources, spec.Source{Name: path, Text: text})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return sources, nil
}

// input has the spec's text and files.
func (f specFile) input() (spec.Input, error) {
	text, err := readAtMost(f.path, spec.MaxFileBytes+1) // One byte more, for the reader to see that it is too long.
	if err != nil {
		return spec.Input{}, err
	}
	return spec.Input{
		Spec: spec.Source{Name: f.path, Text: text}, Catalog: declarations(),
		ReadFile: func(path string) ([]byte, error) {
			content, err := readAtMost(filepath.Join(filepath.Dir(f.path), filepath.FromSlash(path)), spec.MaxFileBytes+1)
			if len(content) > spec.MaxFileBytes {
				return nil, spec.ErrFileTooLarge
			}
			return content, err
		},
	}, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// printFaults prints why a spec could not be read, an error to a line.
func (a *app) printFaults(path string, err error) {
	faults, ok := errors.AsType[spec.Errors](err)
	if !ok {
		a.err.printf("%s: %v", path, err)
	}
	for _, fault := range faults {
		a.err.printf("%v", fault)
	}
}
