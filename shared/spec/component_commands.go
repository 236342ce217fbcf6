package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
)

// This file joins the schedules and triggers of components to the spec's own.

func (x *expansion) schedules(own *value) map[string]Schedule {
	return joinEntries(x, "schedule", own, func(c *component) *value { return c.schedules }, x.r.evaluated, x.r.schedules)
}

func (x *expansion) triggers(own *value) map[string]*Trigger {
	evaluate := func(written *value) *value {
		x.r.inTrigger = true
		defer func() { x.r.inTrigger = false }()
		return x.r.evaluated(written)
	}
	return joinEntries(x, "trigger", own, func(c *component) *value { return c.triggers }, evaluate, x.r.triggers)
}

// joinEntries evaluates the entries of the spec, and of each use, in their own namespace. It gives read their final names and targets.
func joinEntries[Entry any](
	x *expansion, noun string, own *value, of func(*component) *value, evaluate func(*value) *value, read func(*value) map[string]Entry,
) map[string]Entry {
	r, claims := x.r, map[string]claim{}
	prepare := func(written *value, u *use) *value {
		all := evaluate(written)
		if all == nil || all.kind != mapKind || !r.afford(len(all.fields)*madeWeight, all.at) {
			return asEvaluated(all)
		}
		var fields []field
		for _, f := range all.fields {
			f.key = u.childKey(f.key)
			if other, taken := claims[f.key]; taken {
				r.fail(f.at, "two %ss get the name %s: this one, and the one at %s%s", noun, quoted(f.key), other.at, other.use.whose())
			} else if f.value = x.retargeted(f.value, u, subject(noun+"s").key(f.key)); f.value != nil {
				fields, claims[f.key] = append(fields, f), claim{f.at, u}
			}
		}
		if u != nil && len(claims) > MaxEntries {
			r.fail(u.at, "the spec has more than %d %ss once components are expanded", MaxEntries, noun)
			r.halted = true
		}
		return asEvaluated(newMap(fields, all.at).replacing(all))
	}
	entries := read(prepare(own, nil))
	for _, inside := range x.commanding {
		if r.halted {
			break
		}
		leave := r.enter(inside)
		maps.Copy(entries, read(prepare(of(inside.use.component), inside.use)))
		leave()
	}
	return entries
}

// asEvaluated keeps a value from being evaluated again, which would fill in a ${...} from a values file. It takes nil too.
func asEvaluated(v *value) *value {
	if v == nil {
		return nil
	}
	done := *v
	done.contains &^= someExpression
	return &done
}

// retargeted gives an entry whose `resource` is in terms of the expanded keys. It gives nil for a
// disabled entry whose resource is disabled too.
func (x *expansion) retargeted(entry *value, u *use, name *trail) *value {
	r := x.r
	if values := entry.get(valuesKey); values != nil && x.probing { // Only a spec can tell which config keys there are.
		entry = withEntry(entry, valuesKey, newUnknown(values.at))
	}
	target := entry.get("resource")
	if action := entry.get("action"); u != nil && target == nil && action != nil && slices.Contains(resourceActions, command.Action(action.text)) {
		target = newText("*", action.at) // Naming none means all, which must stop at the component.
	}
	if target == nil || !target.isScalar() || target.secret || target.text == "" || u == nil && !x.incomplete && !x.leftOut {
		return entry
	}
	pattern := u.childKey(target.text)
	if _, exact := x.claims[pattern]; !exact {
		if u != nil {
			pattern = globEscaper.Replace(u.key) + "-" + target.text
		}
		if !r.affordGlob(newText(pattern, target.at)) {
			return nil
		}
	}
	matched, _ := command.Command{Resource: pattern}.Resources(x.keys) // Reading the entry reports a glob that matches nothing.
	switch {
	case len(matched) == 0 && x.incomplete:
		return withEntry(entry, "resource", newUnknown(target.at))
	case len(matched) == 0 && x.leftOut && isFalse(entry.get("enabled")):
		return nil
	}
	if i := slices.IndexFunc(matched, func(key string) bool { return !x.claims[key].use.within(u) }); i >= 0 {
		stray := r.reject(target, "%s would also act on %s, which is outside the component: name a resource, or rename one of the two", name, quoted(matched[i]))
		return withEntry(entry, "resource", stray)
	}
	return withEntry(entry, "resource", newText(pattern, target.at).replacing(target))
}

var resourceActions = []command.Action{command.Scale, command.Roll, command.Stop, command.Start}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func isFalse(v *value) bool {
	if v == nil || v.secret || !v.isScalar() {
		return false
	}
	truth, ok := parseBool(v.text)
	return ok && !truth
}

// within reports whether a use is another, or lies inside it.
func (u *use) within(outer *use) bool {
	for u != outer && u != nil {
		u = u.outer
	}
	return u == outer
}

// withEntry is a map with this value for the key.
func withEntry(entries *value, key string, v *value) *value {
	others := slices.DeleteFunc(slices.Clone(entries.fields), func(f field) bool { return f.key == key })
	return newMap(append(others, field{key, entries.placeOf(key), v}), entries.at).replacing(entries)
}
