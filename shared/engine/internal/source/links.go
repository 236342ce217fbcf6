package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Linker gives a spec the libraries and the other specs' outputs that its scope allows.
type Linker struct {
	Name  string
	Store *state.Store
	// Scope is the spec's, and Scopes are all that there are.
	Scope  scope.Scope
	Scopes scope.Set
	// Planned stand in for other specs' outputs in a preview.
	Planned map[string]status.PlannedOutputs
}

// Linked is what one reading of a spec has asked for, whether or not it got it.
type Linked struct {
	watched []state.Subject
	needs   []string
	// Found is as status.Read.References.
	Found   map[string]string
	Renamed state.Renamed
}

// Uses gives the outputs that the spec takes from each other one, by the name which that has now.
func (l *Linked) Uses(s *spec.Spec) map[string][]string {
	uses := map[string][]string{}
	for written, outputs := range s.References {
		name := cmp.Or(l.Renamed[written], written)
		uses[name] = list.Distinct(uses[name], outputs)
	}
	return uses
}

// Watched are the subjects whose change may change the result of the reading, sorted.
func (l *Linked) Watched() []state.Subject { return list.Distinct(l.watched) }

// Needs names the specs that it refers to, sorted.
func (l *Linked) Needs() []string { return list.Distinct(l.needs) }

// Connect gives the input its ReadOutputs, and holds its ReadLibrary to the scope. The result is filled in as the input is read.
func (l Linker) Connect(ctx context.Context, in *spec.Input) *Linked {
	linked, readLibrary := &Linked{Found: map[string]string{}, Renamed: state.Renamed{}}, in.ReadLibrary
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
	others := &referents{Linker: l, linked: linked, heads: map[string]published{}, acyclic: map[string]bool{}}
	in.ReadOutputs = func(name string) (spec.Referred, error) { return others.outputs(ctx, name) }
	return linked
}

// referents are the specs that one reading refers to, and those that they refer to in turn.
type referents struct {
	Linker
	linked *Linked
	heads  map[string]published
	// acyclic has the specs from which no way leads back, or that are being searched for one.
	acyclic map[string]bool
}

// published is what a stack reference reads in another spec's head.
type published struct {
	// outputs is nil until a revision has been ready.
	outputs resource.Values
	movedTo string
}

// outputs follows a spec through its moves.
func (r *referents) outputs(ctx context.Context, written string) (spec.Referred, error) {
	for way := []string{written}; ; {
		name := way[len(way)-1]
		found, err := r.outputsAt(ctx, name)
		next := r.heads[name].movedTo
		if err != nil || found.Pending == "" || next == "" || slices.Contains(way, next) { // It may be moving back just now.
			return found, err
		}
		delete(r.linked.Found, name)
		way, r.linked.Renamed[written] = append(way, next), next
	}
}

func (r *referents) outputsAt(ctx context.Context, name string) (spec.Referred, error) {
	if name == r.Name {
		return spec.Referred{Refusal: "that is this spec's own former name, and references cannot form a cycle"}, nil
	}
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
	planned, foreseen := r.Planned[name]
	r.linked.Found[name] = ""
	switch head := r.heads[name]; {
	case ring != nil:
		return spec.Referred{Refusal: "these specs would refer to each other in a cycle: " + describeRing(r.Name, ring)}, nil
	case foreseen:
		return spec.Referred{Outputs: planned.Values.With(nil), Unknown: planned.Unknown}, nil
	case head.outputs != nil:
		r.linked.Found[name] = status.OutputsDigest(head.outputs)
		return spec.Referred{Outputs: head.outputs}, nil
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
	found := published{movedTo: head.MovedTo()}
	if head.HasOutputs() {
		found.outputs = head.Outputs.With(nil)
	}
	r.heads[name], r.acyclic[name] = found, true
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
