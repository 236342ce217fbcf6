package spec

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
)

const packagesKey = "packages"

var (
	libraryKeys = keys{known: []string{"name", "runtime", "description", packagesKey, componentsKey}}

	errBadLibraryPath = errors.New("must be the path from this file to a library under specs/, such as ../lib/platform.yaml")
)

// LibraryKeys are those that a library may have at its top level.
func LibraryKeys() []string { return slices.Clone(libraryKeys.known) }

// CheckLibrary finds the faults that a library has whoever uses it. It reads no other file. Its error is Errors.
func CheckLibrary(library Source, catalog *resource.Catalog) error {
	texts := newReading(Input{Spec: library, Catalog: catalog})
	r := texts.newReader(newLookUps(nil), newSetValues(nil, concealNothing))
	r.builtins.spec = ""
	file := r.packages.define(texts.texts.spec, library.Name)
	for _, name := range slices.Sorted(maps.Keys(file.components)) {
		r.lookUps = newLookUps(nil) // The limit on look-ups is for those of one spec.
		r.expansion.checkAlone(file.components[name])
	}
	if r.errors.count > 0 {
		return r.errors.list()
	}
	return nil
}

// parsedLibraries has each library as a tree, however often a spec is checked.
type parsedLibraries struct {
	byName map[string]*parsedLibrary
	// used goes on from what the spec and its values files have used.
	used tally
	// rank puts the errors of each library after those of the files before it.
	rank int
}

type parsedLibrary struct {
	root   *value
	kind   FileKind
	faults findings
}

func (p *parsedLibraries) parse(name, content string) *parsedLibrary {
	if p.byName[name] == nil {
		library, text := &parsedLibrary{}, []byte(content)
		p.rank++
		library.root = parse(Source{name, text}, p.rank, &p.used, &library.faults)
		library.kind = kindOfParsed(library.root, text)
		p.byName[name] = library
	}
	return p.byName[name]
}

// packages loads the libraries that one reading of a spec names.
type packages struct {
	r      *reader
	parsed *parsedLibraries
	// loaded has nil for a library that cannot be used.
	loaded map[string]*definitions
	// loading are the libraries whose own packages are being loaded, outermost first.
	loading []string
}

// define reads a library's top level, and loads the libraries that it names.
func (p *packages) define(root *value, name string) *definitions {
	r := p.r
	top := r.section(root, subject("a library, which is a file with components and no resources"), libraryKeys)
	r.checkRuntime(top.get("runtime"))
	r.setting(top.get("description"), textType, subject("description"))
	file := newDefinitions(r, top, name)
	file.library = true
	p.loading = append(p.loading, name)
	p.loadAll(file)
	p.loading = p.loading[:len(p.loading)-1]
	return file
}

func (p *packages) loadAll(file *definitions) {
	for _, f := range file.packages.fields {
		p.named(file, f)
	}
}

// named gives the library that an entry of a file's packages names, or nil if that cannot be used.
func (p *packages) named(file *definitions, entry field) *definitions {
	library, known := file.imported[entry.key]
	if known {
		return library
	}
	r, written, name := p.r, entry.value, subject(packagesKey).key(entry.key)
	switch {
	case !identifier().MatchString(entry.key):
		written = r.fail(entry.at, "a package's name %s, unlike %s", identifierWords, quoted(entry.key))
	case !file.library:
		leave := r.enter(&namespace{symbols: r.symbols, file: file}) // The first to ask may be one of the spec's own components.
		written = r.evaluate(written)
		leave()
	case written.has(someExpression):
		written = r.fail(written.at, "%s must be plain text: a library has no config", name)
	}
	if relative := r.checked(written, name, func(text string) error { return checkLibraryPath(file.name, text) }); relative != "" {
		library = p.load(path.Join(path.Dir(file.name), relative), entry)
	}
	file.imported[entry.key] = library
	return library
}

func checkLibraryPath(from, relative string) error {
	name := path.Join(path.Dir(from), relative)
	if path.IsAbs(relative) || hasOddCharacters(relative) || !layout.IsSpecName(name) || layout.Hidden(name) {
		return errBadLibraryPath
	}
	return nil
}

func (p *packages) load(name string, entry field) *definitions {
	r, at := p.r, entry.value.at
	if i := slices.Index(p.loading, name); i >= 0 {
		r.fail(at, "these libraries name each other in a cycle: %s", strings.Join(append(slices.Clone(p.loading[i:]), name), " -> "))
		return nil
	}
	if library, known := p.loaded[name]; known {
		return library
	}
	if len(p.loaded) == MaxEntries {
		r.fail(at, "a spec may use at most %d libraries", MaxEntries)
		return nil
	}
	p.loaded[name] = nil
	content, err := r.files.get(layout.Specs+name, anyBytes)
	if err != nil {
		if !r.files.noteMissing(err, at) {
			r.fail(at, "cannot read the library %s: %v", quoted(name), err)
		}
		return nil
	}
	parsed := p.parsed.parse(name, content)
	if parsed.kind != LibraryFile { // Its faults could show what another spec holds.
		r.fail(at, "%s is not a library, which has components and no resources", quoted(name))
		return nil
	}
	defer r.explain(explanation("in the package %s, named at %s", quoted(entry.key), entry.at))()
	for _, fault := range parsed.faults.kept {
		r.fail(fault.at, fault.format, fault.args...)
	}
	if parsed.faults.count == 0 && parsed.root.kind == mapKind {
		p.loaded[name] = p.define(parsed.root, name)
	}
	return p.loaded[name]
}
