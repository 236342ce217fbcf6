package spec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// This file follows the secrets that no spec's text shows: those in what is read from a cloud.
// A path is dotted, and goes through blocks and maps, but not into lists.

// scriptNames are the properties that hold a script or a configuration, in any type.
var scriptNames = []string{"userData", "shutdownScript", "content", "inputValues"}

// Scripts gives the paths of a type's user data and the like. Whoever wrote one may have put a secret in it.
func Scripts(d *resource.Declaration) []string { return scriptsIn(d.Properties, "") }

func scriptsIn(fields []resource.Property, prefix string) (paths []string) {
	for i := range fields {
		switch p := &fields[i]; {
		case slices.Contains(scriptNames, p.Name), p.Item != nil && len(scriptsIn(p.Item.Fields, "")) > 0:
			paths = append(paths, prefix+p.Name)
		case p.Type == resource.ObjectType:
			paths = append(paths, scriptsIn(p.Fields, prefix+p.Name+".")...)
		}
	}
	return paths
}

// Within reports whether a path is one of the others, or lies inside one.
func Within(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return path == other || strings.HasPrefix(path, other+".") })
}

// Overlaps reports whether a path lies inside one of the others, or has one inside it.
func Overlaps(path string, others []string) bool {
	return Within(path, others) || slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, path+".") })
}

// Hide makes secret what references take from these paths of a resource's object, where the resource
// does not set them itself. It only adds, and it leaves the normal form as it is.
func (s *Spec) Hide(key string, paths []string) {
	if s.secrets == nil {
		return
	}
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	for _, path := range paths {
		if !Within(path, s.secrets.hidden[key]) {
			s.secrets.hidden[key] = append(s.secrets.hidden[key], path)
			clear(s.secrets.marked)
		}
	}
}

// Sets reports whether a resource writes a top-level property.
func (s *Spec) Sets(key, property string) bool { return s.propertiesOf(key).get(property) != nil }

// SecretPaths says where a resource's own properties hold secrets.
func (s *Spec) SecretPaths(key string) []string {
	return pathsWith(someSecret, s.marked(s.propertiesOf(key)), "")
}

// HiddenPaths are those of SecretPaths that take from what was given to Hide.
func (s *Spec) HiddenPaths(key string) []string {
	return pathsWith(someHidden, s.marked(s.propertiesOf(key)), "")
}

// SecretOutputs names the outputs that are masked.
func (s *Spec) SecretOutputs() []string {
	outputs := s.marked(s.outputs)
	if outputs == nil {
		return nil
	}
	return slices.DeleteFunc(outputs.keys(), func(name string) bool { return !entryAt(outputs, name).has(someSecret) })
}

// Uses reports whether any resource or output refers to a top-level property of a resource.
func (s *Spec) Uses(key, property string) (used bool) {
	visit := func(ref *value) { used = used || ref.text == key && ref.items[0].text == property }
	for _, res := range s.Resources {
		if slices.Contains(res.DependsOn, key) {
			referencesIn(res.properties, visit)
			res.Options.Rollout.references(visit)
		}
	}
	if s.outputs != nil {
		referencesIn(s.outputs, visit)
	}
	return used
}

// propertiesOf is nil for a key that the spec does not have.
func (s *Spec) propertiesOf(key string) *value {
	if res := s.Resources[key]; res != nil {
		return res.properties
	}
	return nil
}

func pathsWith(wanted content, v *value, path string) (paths []string) {
	if v == nil || !v.has(wanted) {
		return nil
	}
	dotted := slices.ContainsFunc(v.fields, func(f field) bool { return strings.Contains(f.key, ".") })
	if path != "" && (v.kind != mapKind || v.secret || dotted) {
		return []string{path}
	}
	if path != "" {
		path += "."
	}
	for _, f := range v.fields {
		paths = append(paths, pathsWith(wanted, f.value, path+f.key)...)
	}
	return paths
}

// marked is a value in which each reference that leads to something hidden is secret. It takes nil too.
func (s *Spec) marked(v *value) *value {
	if v == nil || s.secrets == nil {
		return v
	}
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	return s.mark(v)
}

func (s *Spec) mark(v *value) *value {
	if len(s.secrets.hidden) == 0 || !v.has(someReference) {
		return v
	}
	if known := s.secrets.marked[v]; known != nil {
		return known
	}
	marked := v
	switch v.kind {
	case refKind:
		if s.leadsToHidden(v) {
			marked = new(*v.secretIf(true))
			marked.contains |= someHidden
		}
	case callKind:
		if items := convertAll(v.items, s.mark); !slices.Equal(items, v.items) {
			marked = newDeferred(callKind, v.text, items, v.at).replacing(v)
		}
	case listKind:
		marked = v.withItems(convertAll(v.items, s.mark))
	case mapKind:
		marked = v.withFields(convertAll(v.fields, func(f field) field { return field{f.key, f.at, s.mark(f.value)} }))
	}
	s.secrets.marked[v] = marked
	return marked
}

func (s *Spec) leadsToHidden(ref *value) bool {
	steps := stepsOf(ref)
	if written := valueAt(s.propertiesOf(ref.text), steps); written != nil {
		return s.mark(written).has(someHidden)
	}
	return Overlaps(strings.Join(steps, "."), s.secrets.hidden[ref.text])
}

func stepsOf(ref *value) []string {
	return convertAll(ref.items, func(step *value) string { return step.text })
}

// valueAt stops early at a value that is deferred or unknown. It is nil if nothing is written there.
func valueAt(v *value, steps []string) *value {
	for _, step := range steps {
		if v == nil || v.isDeferred() || v.kind == unknownKind {
			break
		}
		if i, err := strconv.Atoi(step); err == nil && v.kind == listKind {
			v = itemAt(v, i)
		} else {
			v = entryAt(v, step)
		}
	}
	return v
}
