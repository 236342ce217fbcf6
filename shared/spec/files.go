package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/layout"
)

const (
	// maxFiles bounds the calls that one spec can cause to a bucket.
	maxFiles     = 1000
	maxPathBytes = 1024
)

type fileEncoding bool

const (
	textOnly fileEncoding = false
	anyBytes fileEncoding = true
)

var (
	errBadPath       = errors.New(`a spec reads only paths under the files/ beside it, without ".." or backslashes`)
	errNotText       = errors.New("it is not UTF-8 text; such a file can only go straight into fn::toBase64")
	errFilesTooLarge = errors.New("the spec and its files are larger than 8 MiB together")
	errTooManyFiles  = errors.New("a spec may read at most 1000 files")
)

// absentError is a file that is not there, which may only be a matter of time.
type absentError struct{ path string }

func (e *absentError) Error() string { return fmt.Sprintf("%s does not exist", quoted(e.path)) }
func (e *absentError) Unwrap() error { return fs.ErrNotExist }

// files reads each of a spec's files once. A path that starts with "specs/" is that of a library, or of a file beside one.
type files struct {
	source func(path string) ([]byte, error)
	known  map[string]file
	// bytes counts the spec and its values files too.
	bytes   int
	missing map[string]position
	// sources has the path behind each text that was read into a value.
	sources map[fileText]string
	// outage is a failure to read that is no fault of the spec's.
	outage error
}

func newFiles(in Input, bytes int) *files {
	source := func(path string) ([]byte, error) {
		read := in.ReadFile
		if name, isLibrary := strings.CutPrefix(path, layout.Specs); isLibrary {
			read, path = in.ReadLibrary, name
		}
		if read == nil {
			return nil, fs.ErrNotExist
		}
		return read(path)
	}
	return &files{source: source, bytes: bytes, known: map[string]file{}, missing: map[string]position{}, sources: map[fileText]string{}}
}

// splitPaths tells the paths beside the spec from the names of libraries and their files.
func splitPaths(paths []string) (beside, libraries []string) {
	for _, path := range paths {
		if name, isLibrary := strings.CutPrefix(path, layout.Specs); isLibrary {
			libraries = append(libraries, name)
		} else {
			beside = append(beside, path)
		}
	}
	return beside, libraries
}

// fileText includes the place of the call, as two files may hold the same text.
type fileText struct {
	at      position
	content string
}

// sourceOf is the path of the file that is the whole of the value at a path of names, or "".
func (f *files) sourceOf(v *value, names []string) string {
	for _, name := range names {
		if v = v.get(name); v == nil {
			return ""
		}
	}
	return f.sources[fileText{*cmp.Or(v.origin, &v.at), v.text}]
}

// comesFrom reports whether a value holds the whole text of a file in the folder.
func (f *files) comesFrom(v *value, folder string) bool {
	if v.kind == textKind {
		return strings.HasPrefix(f.sourceOf(v, nil), folder+"files/")
	}
	return slices.ContainsFunc(slices.Collect(v.parts()), func(part *value) bool { return f.comesFrom(part, folder) })
}

type file struct {
	content string
	isText  bool
	err     error
}

func cleanPath(written string) (string, error) {
	clean := path.Clean(written)
	if len(written) > maxPathBytes || !strings.HasPrefix(clean, "files/") || strings.HasSuffix(written, "/") ||
		slices.Contains(strings.Split(written, "/"), "..") || hasOddCharacters(written) {
		return "", errBadPath
	}
	return clean, nil
}

func hasOddCharacters(path string) bool {
	return strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

// read takes the folder of the library that asks, or none for the spec itself.
func (f *files) read(folder, written string, encoding fileEncoding) (string, error) {
	clean, err := cleanPath(written)
	if err != nil {
		return "", err
	}
	return f.get(folder+clean, encoding)
}

func (f *files) get(clean string, encoding fileEncoding) (string, error) {
	found, seen := f.known[clean]
	if !seen {
		found = f.fetch(clean)
		f.known[clean] = found
	}
	if found.err == nil && !found.isText && encoding == textOnly {
		return "", errNotText
	}
	return found.content, found.err
}

func (f *files) fetch(clean string) file {
	switch {
	case f.outage != nil:
		return file{err: f.outage}
	case f.bytes > maxTotalBytes:
		return file{err: errFilesTooLarge}
	case len(f.known) >= maxFiles:
		return file{err: errTooManyFiles}
	}
	content, err := f.source(clean)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file{err: &absentError{clean}}
	case errors.Is(err, ErrFileTooLarge) || len(content) > MaxFileBytes:
		return file{err: ErrFileTooLarge}
	case errors.Is(err, ErrOtherScope):
		return file{err: ErrOtherScope}
	case err != nil:
		f.outage = err
		return file{err: err}
	}
	if f.bytes += len(content); f.bytes > maxTotalBytes {
		return file{err: errFilesTooLarge}
	}
	return file{content: string(content), isText: utf8.Valid(content)}
}

// noteMissing records the absent files that an error names, and reports whether it is about nothing else.
func (f *files) noteMissing(err error, at position) bool {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself, to find every match.
	case *absentError:
		if _, noted := f.missing[e.path]; !noted {
			f.missing[e.path] = at
		}
		return true
	case interface{ Unwrap() error }:
		return f.noteMissing(e.Unwrap(), at)
	case interface{ Unwrap() []error }:
		return !slices.Contains(convertAll(e.Unwrap(), func(inner error) bool { return f.noteMissing(inner, at) }), false)
	}
	return false
}

func (f *files) pathsRead() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.known)), func(clean string) bool { return f.known[clean].err != nil })
}

// evaluatePath refuses a computed path in a library. A spec could otherwise read any file beside the library by way of an input.
func (r *reader) evaluatePath(written *value) *value {
	if r.namespace.file.filesFolder() != "" && written.has(someExpression) {
		return r.fail(written.at, "a file's path in a library must be plain text: choose between files with fn::select, or take the content as an input")
	}
	return r.evaluate(written)
}

func (r *reader) readFile(written *value, encoding fileEncoding) *value {
	name := r.setting(written, textType, subject("a file's path"))
	if name.kind == unknownKind {
		return name
	}
	folder := r.namespace.file.filesFolder()
	content, err := r.files.read(folder, name.text, encoding)
	switch {
	case err == nil && encoding == anyBytes: // Its bytes are never escaped.
		return newScalar(textKind, content, name.at)
	case err == nil:
		r.files.sources[fileText{name.at, content}] = folder + path.Clean(name.text)
		return newText(content, name.at)
	case r.files.noteMissing(err, name.at):
		return newUnknown(name.at)
	}
	return r.reject(name, "cannot read %s: %v", quoted(name.text), err)
}
