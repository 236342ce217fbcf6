package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// SecretOverridden stands in Spec.Overridden for a value that nothing may be said about.
const SecretOverridden = "secret"

// noteOverridden notes the value that a key would have from the files, if `set` had not given it one.
// It goes by how the value is written, so nothing that an expression there refers to can show in the result.
func (r *reader) noteOverridden(f field, set *value, secret bool) {
	if r.set.overridden == nil {
		r.set.overridden = map[string]string{}
	}
	written := f.value
	if given, found := r.override(f.key); found {
		written = given.value
	} else if _, isCall := callIn(written); !isCall && written.kind == mapKind {
		if written = f.value.get("default"); written == nil {
			written = f.value.get("value")
		}
	}
	switch {
	case written == nil || written.kind == nullKind:
	case secret || r.set.wasPrivate[f.key]:
		r.set.overridden[f.key] = SecretOverridden
	case set.isDeferred() || digestOf(written) != digestOf(set):
		r.set.overridden[f.key] = digestOf(written)
	}
}

// digestOf is the same for 102 and "102", as a config key's type makes one of the other.
func digestOf(v *value) string {
	hash := sha256.New()
	writeOutline(hash, v)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func writeOutline(w io.Writer, v *value) {
	fmt.Fprintf(w, "%q %d %d ", v.text, len(v.items), len(v.fields))
	for _, item := range v.items {
		writeOutline(w, item)
	}
	for _, f := range v.fields {
		fmt.Fprintf(w, "%q ", f.key)
		writeOutline(w, f.value)
	}
}
