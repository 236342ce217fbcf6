package spec

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// setValues are what `set` commands gave, as one reading of a spec sees them.
type setValues struct {
	given map[string]json.RawMessage
	// conceals picks the keys whose value this reading must not look at. secret is what the spec declares.
	conceals func(key string, secret bool) bool
	// concealsInline does the same for the secrets in the text and in values files. wasPrivate are further keys to take for secret there.
	concealsInline bool
	wasPrivate     map[string]bool

	// The reading notes where each secret key that has such a value is declared, which keys are
	// sure not to be secret, and which are sure to be.
	secret          map[string]position
	public, private map[string]bool
	// overridden becomes Spec.Overridden.
	overridden map[string]string
}

func concealNothing(string, bool) bool          { return false }
func concealSecrets(_ string, secret bool) bool { return secret }

func newSetValues(given map[string]json.RawMessage, conceals func(string, bool) bool) *setValues {
	return &setValues{given: given, conceals: conceals, secret: map[string]position{}, public: map[string]bool{}, private: map[string]bool{}}
}

// setValue is what a `set` command gave to a declared key, or nil. It is data, and is never evaluated.
func (r *reader) setValue(f field, wanted *resource.Property, secret bool) *value {
	given, found := r.set.given[f.key]
	if !found || !r.declares(f.key) || string(bytes.TrimSpace(given)) == "null" {
		return nil
	}
	if secret {
		r.set.secret[f.key] = f.at
	}
	v := r.parseSetValue(f, given, wanted, secret)
	r.noteOverridden(f, v, secret)
	return v
}

func (r *reader) parseSetValue(f field, given json.RawMessage, wanted *resource.Property, secret bool) *value {
	if r.set.conceals(f.key, secret) {
		return newConcealed(f.key, wanted, f.at)
	}
	source, rank := Source{Name: "set", Text: given}, math.MaxInt
	if !json.Valid(given) {
		return r.fail(position{&document{source.Name, rank}, 1, 1}, "%s is not valid JSON", named(f.key))
	}
	return r.typed(parse(source, rank, &r.used, &r.errors), wanted, subject("config").key(f.key))
}

func newConcealed(key string, shape *resource.Property, at position) *value {
	v := newDeferred(concealedKind, key, nil, at)
	v.link = &link{shape: shape}
	return v.secretIf(true)
}

// misfit is the one error for every fault that comes from a secret's value. Its text and place
// depend on no value: which check failed, or where, would tell something about the secret.
func (set *setValues) misfit() Errors {
	keys := slices.Sorted(maps.Keys(set.secret))
	var found findings
	found.add(set.secret[keys[0]], "a secret value from set (%s) %s", strings.Join(keys, ", "), misfitWords)
	return found.list()
}

const misfitWords = "does not fit where the spec uses it; the cause is withheld, as it would tell about the value"
