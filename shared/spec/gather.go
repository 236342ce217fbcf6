package spec

import (
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// gather lets a kind complete its properties from the spec's files. A file that
// it asks for and does without is optional; one that its error wraps is missing.
// The files are those beside a library only if the properties were read from one of them.
func (r *reader) gather(d *resource.Declaration, properties *value, name *trail) *value {
	folder := r.namespace.file.filesFolder()
	if folder != "" && !r.files.comesFrom(properties, folder) {
		folder = ""
	}
	gathered, err := d.Gather(resource.AsValues(properties.plain()), func(path string) (string, error) {
		content, err := r.files.read(folder, path, textOnly)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", quoted(path), err)
		}
		return content, nil
	}, func(names ...string) string { return strings.TrimPrefix(r.files.sourceOf(properties, names), folder) })
	g := graft{secrets: map[string]bool{}}
	collectSecrets(properties, g.secrets)
	switch {
	case err == nil:
	case r.files.noteMissing(err, properties.at):
		return newUnknown(properties.at)
	default:
		return r.fail(properties.at, "%s: %s", name, newSecretSet(g.secrets).redact(err.Error()))
	}
	completed := g.restore(fromPlain(gathered, properties.at), properties)
	if completed.has(someUnknown) && !properties.has(someUnknown) {
		if properties.has(someUnaskedLookUp | someConcealed) {
			return newUnknown(properties.at)
		}
		return r.fail(properties.at, "%s takes from another resource, or a looked-up secret, a value that is needed to find its files", name)
	}
	if !r.fits(completed.size-properties.size, properties.at) {
		return newUnknown(properties.at)
	}
	return r.coerce(completed, blockType(d), name)
}

// withoutRules leaves the checks that hold even though gathering failed to add its part.
func withoutRules(fields []resource.Property) []resource.Property {
	return convertAll(fields, func(p resource.Property) resource.Property {
		p.Traits &^= resource.Required
		p.Rules, p.Fields = nil, withoutRules(p.Fields)
		if p.Item != nil {
			p.Item = &withoutRules([]resource.Property{*p.Item})[0]
		}
		return p
	})
}

// graft puts back what a kind cannot see in plain values: positions, secrecy and deferred values.
type graft struct{ secrets map[string]bool }

// restore takes nil for old where the kind added something.
func (g graft) restore(gathered, old *value) *value {
	if old == nil {
		old = newUnknown(gathered.at)
	}
	switch gathered.kind {
	case unknownKind:
		if old.isDeferred() {
			return old
		}
		return gathered
	case listKind:
		items := make([]*value, len(gathered.items))
		for i, item := range gathered.items {
			items[i] = g.restore(item, old.child(newNumber(float64(i), old.at)))
		}
		return newList(items, old.at).replacing(old)
	case mapKind:
		return newMap(convertAll(gathered.fields, func(f field) field {
			was, written := old.field(f.key)
			if written {
				f.at = was.at
			}
			return field{f.key, f.at, g.restore(f.value, was.value)}
		}), old.at).replacing(old)
	default:
		restored := newScalar(gathered.kind, gathered.text, old.at).replacing(old)
		return restored.secretIf(g.secrets[gathered.text]) // The kind may have moved it.
	}
}
