package spec

import (
	"bytes"
	"slices"

	"github.com/specdrop/specdrop/shared/status"
)

// lineage follows plain values into secrets. A config value that is not declared secret is still one
// if fn::secret, or a property that is declared secret, makes a secret of it.
//
// It goes by where values were written, and never by their text, so a mask cannot confirm a guess at a secret.
type lineage struct {
	// arguments has what went into the function at each place, unless a part of that was secret already.
	arguments map[position][]*value
	secret    map[position]bool
	visited   map[*value]bool
}

func newLineage() *lineage {
	return &lineage{arguments: map[position][]*value{}, secret: map[position]bool{}, visited: map[*value]bool{}}
}

func writtenAt(v *value) position {
	if v.origin != nil {
		return *v.origin
	}
	return v.at
}

// noteCall hears of each function that is applied. It does nothing on nil.
func (l *lineage) noteCall(args []*value, at position) {
	switch {
	case l == nil:
	case slices.ContainsFunc(args, func(arg *value) bool { return arg.has(someSecret) }):
		for _, arg := range args { // What is only joined to a secret does not become one.
			l.findSecrets(arg)
		}
	default:
		l.arguments[at] = append(l.arguments[at], args...)
	}
}

// findSecrets notes all that went into the secret parts of a value. It takes nil too.
func (l *lineage) findSecrets(v *value) {
	switch {
	case v == nil || !v.has(someSecret):
	case v.secret && v.kind != callKind:
		l.markAll(v)
	default:
		l.markAt(writtenAt(v), v.secret)
		for part := range v.parts() {
			l.findSecrets(part)
		}
	}
}

func (l *lineage) markAll(v *value) {
	if l.visited[v] {
		return
	}
	l.visited[v] = true
	l.markAt(writtenAt(v), true)
	for part := range v.parts() {
		l.markAll(part)
	}
}

func (l *lineage) markAt(at position, secret bool) {
	if secret && !l.secret[at] {
		l.secret[at] = true
		for _, arg := range l.arguments[at] {
			l.markAll(arg)
		}
	}
}

func (l *lineage) reachesSecret(v *value) bool {
	if v.has(someSecret) || l.secret[writtenAt(v)] {
		return true
	}
	for part := range v.parts() {
		if l.reachesSecret(part) {
			return true
		}
	}
	return false
}

// shownValues gives each config value as people may see it.
func shownValues(r *reader, s *Spec) map[string]status.Value {
	shown := map[string]status.Value{}
	if len(r.configTypes) == 0 {
		return shown
	}
	r.lineage.findSecrets(s.outputs)
	for _, res := range s.Resources {
		r.lineage.findSecrets(res.properties)
	}
	for key := range r.configTypes {
		if v := r.symbols[key].result; v != nil && !r.lineage.reachesSecret(v) && !r.set.private[key] {
			shown[key] = status.Value{Value: string(readable(conceal.appendValue(nil, v)))}
		} else {
			shown[key] = status.Value{Value: Mask}
		}
	}
	return shown
}

// withOrigins says where each value came from.
func withOrigins(values map[string]status.Value, in Input, files map[string]string) map[string]status.Value {
	for key, value := range values {
		switch given := bytes.TrimSpace(in.Set[key]); {
		case len(given) > 0 && string(given) != "null":
			value.From = status.FromSet
		case files[key] != "":
			value.From, value.File = status.FromFile, files[key]
		default:
			value.From = status.FromSpec
		}
		values[key] = value
	}
	return values
}
