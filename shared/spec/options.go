package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	optionKeys  = keys{known: []string{"dependsOn", "protect", "retainOnDelete", "ignoreChanges", "import", "customTimeouts", "rollout", "waitForHealthy"}}
	timeoutKeys = keys{known: []string{"create", "update", "delete"}}
)

func (r *reader) options(d *draft, v *value, name *trail) {
	if v == nil || !r.fits(v.size, v.at) {
		return
	}
	options := r.presentOptions(r.section(v, name, optionKeys))
	option := func(key string) (*value, *trail) { return options.get(key), name.key(key) }

	d.needs = r.dependsOn(option("dependsOn"))
	if d.Get != "" {
		r.refuseOwnersOptions(options, name)
		return
	}
	d.Options = Options{
		Protect:        r.flag(option("protect")),
		RetainOnDelete: r.flag(option("retainOnDelete")),
		IgnoreChanges:  r.ignoreChanges(d.declaration, options.get("ignoreChanges"), name.key("ignoreChanges")),
		Import:         r.word(option("import")),
		Timeouts:       r.timeouts(option("customTimeouts")),
		Rollout:        r.rollout(option("rollout")),
	}
	if wait, name := option("waitForHealthy"); wait != nil && wait.kind != nullKind {
		d.Options.SkipHealth = !r.flag(wait, name)
	}
}

// presentOptions refuses what takes from something absent, except in dependsOn.
func (r *reader) presentOptions(options *value) *value {
	if !options.has(someAbsent) {
		return options
	}
	return options.withFields(convertAll(options.fields, func(f field) field {
		if f.key != "dependsOn" {
			f.value = r.present(f.value)
		}
		return f
	}))
}

func (r *reader) dependsOn(v *value, name *trail) []edge {
	const example = `such as ["${network}"]`
	if v == nil || v.kind == unknownKind {
		return nil
	}
	if v.kind != listKind {
		r.reject(v, "%s must be a list of resources, %s", name, example)
		return nil
	}
	var needs []edge
	for _, item := range v.items {
		switch {
		case item.kind == refKind && len(item.items) == 0:
			needs = append(needs, edge{item.text, item.at})
		case item.link != nil && item.link.group:
			if r.afford(len(item.link.members)*valueWeight, item.at) {
				needs = append(needs, convertAll(item.link.members, func(key string) edge { return edge{key, item.at} })...)
			}
		case item.kind != unknownKind:
			r.reject(item, "%s takes only whole resources, %s", name, example)
		}
	}
	return needs
}

func (r *reader) timeouts(v *value, name *trail) Timeouts {
	timeouts := r.section(v, name, timeoutKeys)
	limit := func(verb string) time.Duration { return r.duration(timeouts.get(verb), name.key(verb), time.Second) }
	return Timeouts{Create: limit("create"), Update: limit("update"), Delete: limit("delete")}
}

func (r *reader) ignoreChanges(d *resource.Declaration, v *value, name *trail) []string {
	var paths []string
	for _, item := range r.setting(v, textListType, name).items {
		if d != nil && item.kind == textKind {
			paths = append(paths, r.declaredPath(d, item, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// declaredPath checks a dotted path through blocks, and spells it in declared names.
func (r *reader) declaredPath(d *resource.Declaration, written *value, name *trail) string {
	var steps []string
	p := blockType(d)
	for step := range strings.SplitSeq(written.text, ".") {
		if p.Type != resource.ObjectType || strings.ContainsAny(step, "[*") {
			r.reject(written, "%s cannot take %s: a path goes through blocks only, so name the whole list or map", name, quoted(written.text))
			break
		}
		next := resource.Field(p.Fields, step)
		if next == nil || next.Retired != "" {
			r.reject(written, "%s names no property %s%s", name, quoted(step), suggestProperty(step, p.Fields))
			break
		}
		p, steps = next, append(steps, next.Name)
	}
	return strings.Join(steps, ".")
}
