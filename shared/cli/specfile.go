package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	root, below, _, err := specsFolderOf(filepath.Dir(path))
	return specFile{path: path, root: root, name: below + filepath.Base(path)}, err
}

// specsFolderOf finds the nearest folder called specs that is or holds dir, and else gives dir.
// below is the way back down to dir, as the start of a key.
func specsFolderOf(dir string) (root, below string, found bool, err error) {
	absolute, err := filepath.Abs(dir)
	for root = dir; err == nil && absolute != filepath.Dir(absolute); absolute = filepath.Dir(absolute) {
		step := filepath.Base(absolute) + "/"
		if step == layout.Specs {
			if strings.HasPrefix(root, "..") { // In a working folder that was reached by a link, ".." leads elsewhere.
				root = absolute
			}
			return root, below, true, nil
		}
		root, below = filepath.Join(root, ".."), step+below
	}
	return dir, "", false, err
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

// misnamedValues are the paths of the files above the spec that look meant as values files.
func (f specFile) misnamedValues() (paths []string) {
	if layout.MisnamedValues(filepath.Base(f.path)) {
		return nil // Reading it says so.
	}
	for _, key := range layout.ValuesKeys(f.name) {
		folder := filepath.Dir(filepath.Join(f.root, filepath.FromSlash(key[len(layout.Specs):])))
		entries, _ := os.ReadDir(folder) // They are only for a warning.
		for _, entry := range entries {
			if layout.MisnamedValues(entry.Name()) {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}

// input has the spec's text and files.
func (f specFile) input() (spec.Input, error) {
	text, err := readAtMost(f.path, spec.MaxFileBytes+1) // One byte more, for the reader to see that it is too long.
	if err != nil {
		return spec.Input{}, err
	}
	return spec.Input{
		Name: f.name, Spec: spec.Source{Name: f.path, Text: text}, Catalog: declarations(),
		ReadFile: func(path string) ([]byte, error) {
			return readBeside(filepath.Join(filepath.Dir(f.path), filepath.FromSlash(path)))
		},
	}, nil
}

// readBeside reads a file that a spec asks for.
func readBeside(path string) ([]byte, error) {
	content, err := readAtMost(path, spec.MaxFileBytes+1)
	if len(content) > spec.MaxFileBytes {
		return nil, spec.ErrFileTooLarge
	}
	return content, err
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
	for _, line := range faultLines(path, err) {
		a.err.printf("%s", line)
	}
}

func faultLines(path string, err error) (lines []string) {
	faults, ok := errors.AsType[spec.Errors](err)
	if !ok {
		return []string{path + ": " + err.Error()}
	}
	for _, fault := range faults {
		lines = append(lines, fault.Error())
	}
	return lines
}
