package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/internal/order"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// Draft is a spec for live objects.
type Draft struct {
	// YAML has the notes and the faults too, as comments.
	YAML []byte
	// Files are those that the spec reads, by their paths from its folder.
	Files map[string][]byte
	// Notes say what was left out.
	Notes []string
	// Faults are what a person must fix before the spec adopts all the objects with no change.
	Faults []string
}

// entry is one resource of the spec.
type entry struct {
	*object
	key string
	// properties hold a reference or a file in place of some texts.
	properties resource.Values
	left       omissions
	// needs are the keys of the entries that it refers to.
	needs []string
}

func newEntry(o *object, key string) *entry {
	d := o.declaration()
	e := &entry{object: o, key: key, left: omissions{undeclared: o.live.Undeclared}}
	e.properties = e.left.block(d.Properties, o.live.Properties, "").With(o.where.properties)
	if d.NameProperty != "" && o.live.Name != "" {
		e.properties[d.NameProperty] = o.live.Name
	}
	if repeats := guideOf(o.kind).Repeats; repeats != nil {
		e.left.dropRepeats(e.properties, repeats(o.live.Properties))
	}
	e.left.dropRefused(d, e.properties)
	e.left.dropDiffering(d, e.properties, o.live.Properties)
	return e
}

// Draft puts scripts and templates into files under files/FOLDER. With no folder, they stay in the spec.
func (s Selection) Draft(folder string) (Draft, error) {
	entries := make([]*entry, len(s.objects))
	for i, key := range keysFor(s.objects) {
		entries[i] = newEntry(s.objects[i], key)
	}
	cabinet := cabinet{folder, map[string][]byte{}}
	for _, e := range entries {
		e.link(entries)
		cabinet.file(e)
	}
	entries = inOrder(entries)

	draft := Draft{Files: cabinet.files}
	for _, note := range s.notes {
		draft.Notes = append(draft.Notes, note+".")
	}
	if slices.ContainsFunc(entries, func(e *entry) bool { return e.left.defaults }) {
		draft.Notes = append(draft.Notes, "Left out: values that equal their defaults.")
	}
	if len(entries) == 1 {
		draft.Notes = append(draft.Notes, entries[0].left.notes()...)
	}
	body, err := write(entries)
	if err != nil {
		return Draft{}, fmt.Errorf("writing the spec: %w", err)
	}
	draft.Faults = slices.Concat(s.gaps, faultsOf(entries, body, draft.Files))
	draft.YAML = append(draft.heading(), body...)
	for i := 0; i < len(entries) && len(entries) > 1; i++ { // These stand above their own resources.
		for _, note := range entries[i].left.notes() {
			draft.Notes = append(draft.Notes, entries[i].key+": "+note)
		}
	}
	return draft, nil
}

// inOrder puts each entry after those that it refers to.
func inOrder(entries []*entry) (ordered []*entry) {
	var keys []string
	byKey := map[string]*entry{}
	for _, e := range entries {
		keys, byKey[e.key] = append(keys, e.key), e
	}
	for _, key := range order.ByDependency(keys, func(key string) []string { return byKey[key].needs }, nil) {
		ordered = append(ordered, byKey[key])
	}
	return ordered
}

// faultsOf reads the text back as the worker would, and compares it with the objects.
func faultsOf(entries []*entry, text []byte, files map[string][]byte) (faults []string) {
	var kinds []resource.Kind
	values := map[string]resource.Values{}
	for _, e := range entries {
		kinds = append(kinds, e.kind)
		values[e.key] = e.live.Properties.With(e.live.Outputs)
		maps.Copy(values[e.key], resource.Values{"id": e.live.ID, e.declaration().NameProperty: e.live.Name})
	}
	readFile := func(path string) ([]byte, error) {
		if content, found := files[path]; found {
			return content, nil
		}
		return nil, fs.ErrNotExist
	}
	s, err := spec.Read(spec.Input{Spec: spec.Source{Text: text}, Catalog: resource.NewCatalog(kinds...), ReadFile: readFile})
	if invalid, ok := errors.AsType[spec.Errors](err); ok {
		for _, fault := range invalid {
			faults = append(faults, fault.Message)
		}
		return faults
	}
	if err != nil {
		return []string{err.Error()}
	}
	for _, e := range entries {
		properties, err := s.Resolve(e.key, e.declaration(), func(key string) (resource.Values, bool) { return values[key], true })
		if err != nil {
			faults = append(faults, err.Error())
			continue
		}
		for _, change := range e.declaration().Drift(properties, e.live.Properties) {
			faults = append(faults, e.key+"."+change.Name+" cannot be written as the cloud has it, so the plan will show a change")
		}
	}
	return faults
}
