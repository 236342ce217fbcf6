package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Linker gives a spec the libraries and the other specs' outputs that its scope allows.
type Linker struct {
	Name  string
	Store *state.Store
	// Scope is the spec's, and Scopes are all that there are.
	Scope  scope.Scope
	Scopes scope.Set
}

// Linked is what one reading of a spec has asked for, whether or not it got it.
type Linked struct {
	watched []state.Subject
	needs   []string
}

// Watched are the subjects whose change may change the result of the reading, sorted.
func (l *Linked) Watched() []state.Subject { return list.Distinct(l.watched) }

// Needs names the specs that it refers to, sorted.
func (l *Linked) Needs() []string { return list.Distinct(l.needs) }

// Connect gives the input its ReadOutputs, and holds its ReadLibrary to the scope. The result is filled in as the input is read.
func (l Linker) Connect(ctx context.Context, in *spec.Input) *Linked {
	linked, readLibrary := &Linked{}, in.ReadLibrary
	if readLibrary != nil {
		in.ReadLibrary = func(name string) ([]byte, error) {
			// A file outside every scope is the operator's. One inside a scope must never run with other rights than that scope's.
			if home := l.Scopes.Of(name); home.Limits() && home.Prefix != l.Scope.Prefix {
				return nil, spec.ErrOtherScope
			}
			if layout.IsSpecName(name) { // A change in the files beside a library wakes that library.
				linked.watched = append(linked.watched, state.LibrarySubject(name))
			}
			return readLibrary(name)
		}
	}
	others := &referents{Linker: l, linked: linked, heads: map[string]state.Head{}, acyclic: map[string]bool{}}
	in.ReadOutputs = func(name string) (spec.Referred, error) { return others.outputs(ctx, name) }
	return linked
}

// referents are the specs that one reading refers to, and those that they refer to in turn.
type referents struct {
	Linker
	linked *Linked
	heads  map[string]state.Head
	// acyclic has the specs from which no way leads back, or that are being searched for one.
	acyclic map[string]bool
}

func (r *referents) outputs(ctx context.Context, name string) (spec.Referred, error) {
	if r.Scopes.Of(name).Prefix != r.Scope.Prefix { // Whether it exists is for that scope alone to know.
		return spec.Referred{Refusal: "it is not in this spec's scope"}, nil
	}
	r.linked.needs = append(r.linked.needs, name)
	r.linked.watched = append(r.linked.watched, state.OutputsSubject(name))
	ring, err := r.wayBack(ctx, name)
	if err != nil {
		return spec.Referred{}, err
	}
	for _, other := range ring { // Any of them may end the cycle.
		r.linked.watched = append(r.linked.watched, state.OutputsSubject(other))
	}
	switch head := r.heads[name]; {
	case ring != nil:
		return spec.Referred{Refusal: "these specs would refer to each other in a cycle: " + describeRing(r.Name, ring)}, nil
	case head.HasOutputs():
		return spec.Referred{Outputs: head.Outputs.With(nil)}, nil
	}
	return spec.Referred{Pending: "does not exist, or has not been ready yet"}, nil
}

// wayBack gives the specs by which the named one refers to the one that is read, starting with itself. It is nil if there is no such way.
func (r *referents) wayBack(ctx context.Context, name string) ([]string, error) {
	if r.acyclic[name] {
		return nil, nil
	}
	head, err := r.Store.ReadHead(ctx, name)
	if err != nil {
		return nil, unreadableError{fmt.Errorf("cannot read the outputs of %q: %w", name, err)}
	}
	r.heads[name], r.acyclic[name] = state.Head{Ready: head.Ready, Outputs: head.Outputs}, true
	if slices.Contains(head.Links.Needs, r.Name) {
		r.acyclic[name] = false
		return []string{name}, nil
	}
	for _, next := range head.Links.Needs {
		if r.Scopes.Of(next).Prefix != r.Scope.Prefix { // A scope has been added since.
			continue
		}
		way, err := r.wayBack(ctx, next)
		if err != nil {
			return nil, err
		}
		if way != nil {
			r.acyclic[name] = false
			return append([]string{name}, way...), nil
		}
	}
	return nil, nil
}

func describeRing(own string, others []string) string {
	return strings.Join(slices.Concat([]string{own}, others, []string{own}), " -> ")
}
