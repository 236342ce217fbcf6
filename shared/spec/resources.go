package spec

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/resource"
)

var resourceKeys = keys{known: []string{"type", "name", "properties", "options", "get", "forEach", "enabled"}, required: []string{"type"}}

// draft is a resource while it is being read.
type draft struct {
	Resource
	key         string
	at          position
	declaration *resource.Declaration
	needs       []edge
	// use is that of the component which it lies in, or nil.
	use *use
}

func (r *reader) declareResources(resources *value) {
	if count := len(resources.fields); count > MaxResources {
		inFileOrder := slices.SortedFunc(slices.Values(resources.fields), func(a, b field) int { return a.at.compare(b.at) })
		r.fail(inFileOrder[MaxResources].at, "the spec has %d resources, and at most %d are allowed", count, MaxResources)
		r.halted = true
		return
	}
	for _, f := range resources.fields {
		r.declare(f, resourceRole, func() *value { return r.expansion.entry(f) })
	}
}

func (r *reader) checkKey(key string, at position, what string, maxBytes int) (ok bool) {
	if key == "" || len(key) > maxBytes || strings.ContainsFunc(key, unicode.IsControl) {
		r.fail(at, "%s must have 1 to %d bytes and no control characters, unlike %s", what, maxBytes, quoted(key))
		return false
	}
	return true
}

// resource reads one resource, and returns the value of a reference to it. The declaration is nil if its type has a fault.
func (r *reader) resource(m member, declaration *resource.Declaration) *value {
	name, body := named(m.key), m.body
	counts := r.expansion.claim(m)
	d := &draft{key: m.key, at: m.at, declaration: declaration, use: m.use}
	d.Name = unlessDefault(r.expansion.logicalName(m), m.key)
	written, get := r.present(r.evaluated(d.withSecretsMarked(body.get("properties")))), r.present(r.evaluated(body.get("get")))
	if get != nil {
		if written != nil {
			r.fail(body.placeOf("properties"), "%s cannot have both get and properties: it only reads the object", name)
		}
		d.Get, written = r.get(get, name.key("get"))
	}
	ref := newUnknown(m.at)
	if declaration != nil {
		ref = r.readProperties(d, cmp.Or(written, newMap(nil, m.at)), name)
	}
	r.namespace.self = field{key: m.entry, value: ref}
	options := r.evaluated(body.get("options"))
	r.namespace.self = field{}
	r.options(d, options, name.key("options"))
	m.use.bequeath(r, d)
	if counts && declaration != nil {
		r.drafts = append(r.drafts, d)
	}
	return ref
}

// readProperties returns the value of a reference to the draft.
func (r *reader) readProperties(d *draft, written *value, name *trail) *value {
	d.Type = d.declaration.Type
	if d.Get != "" {
		d.properties = r.state(d, written, name.key("get").key("state"))
	} else {
		d.properties = r.properties(d.declaration, written, name, d.at)
	}
	for _, p := range d.properties.fields {
		if d.declaration.Property(p.key).Contains(resource.Secret) {
			d.sensitive = append(d.sensitive, p.key)
		}
		if p.value.has(someSecretLookUp) {
			d.lookedUp = append(d.lookedUp, p.key)
		}
	}
	if r.readable[d.declaration] == nil {
		r.readable[d.declaration] = readableType(d.declaration)
	}
	return newResourceRef(d.key, &link{shape: r.readable[d.declaration], written: d.properties, unowned: d.Get != ""})
}

func (d *draft) withSecretsMarked(properties *value) *value {
	if properties == nil || d.declaration == nil {
		return properties
	}
	return markSecretTemplates(properties, blockType(d.declaration), false)
}

// markSecretTemplates marks each text with a $ that is declared secret, so that no message quotes a part of it.
func markSecretTemplates(written *value, p *resource.Property, secret bool) *value {
	if p == nil || !written.has(someExpression) {
		return written
	}
	secret = secret || p.Has(resource.Secret)
	switch {
	case written.kind == textKind:
		return written.secretIf(secret)
	case !secret && !p.Contains(resource.Secret):
		return written
	}
	marked := *written
	marked.items = convertAll(written.items, func(item *value) *value { return markSecretTemplates(item, p.Item, secret) })
	marked.fields = convertAll(written.fields, func(f field) field {
		return field{f.key, f.at, markSecretTemplates(f.value, cmp.Or(resource.Field(p.Fields, f.key), p.Item), secret)}
	})
	return &marked
}

func (r *reader) properties(d *resource.Declaration, written *value, name *trail, at position) *value {
	if r.entries(written, name.key("properties")) != written || !r.fits(written.size, at) {
		return newUnknown(at)
	}
	properties := r.concealInline(spreadSecrecy(r.coerce(written, blockType(d), name)), withheld)
	checks := d
	if checks.Gather != nil {
		if gathered := r.gather(checks, properties, name); gathered.kind == mapKind {
			properties = gathered
		} else {
			checks = &resource.Declaration{Properties: withoutRules(checks.Properties)}
		}
	}
	r.check(checks, properties, name, at)
	r.checkDynamicReferences(properties, name)
	for _, f := range properties.fields {
		if identifies(d, f.key) && f.value.has(someSecret) {
			r.reject(f.value, "%s %s", name.key(f.key), identifiesWords)
		}
	}
	return properties
}

func identifies(d *resource.Declaration, property string) bool {
	return property == d.NameProperty || d.Property(property).Contains(resource.Placing)
}

const identifiesWords = "cannot be secret: it identifies the object in plans and statuses"

// typedName is a name among the resources of one type.
type typedName struct{ typeName, name string }

// resources finishes the drafts with what they depend on.
func (r *reader) resources() map[string]*Resource {
	r.checkLogicalNames()
	owners := ownersOfNames(r.drafts)
	resources, needs := make(map[string]*Resource, len(r.drafts)), make(graph, len(r.drafts))
	for _, d := range r.drafts {
		if r.halted {
			return nil
		}
		r.checkRollout(d)
		d.findNeeds(owners)
		finished := d.Resource
		for _, need := range d.needs {
			r.fits(valueWeight+len(need.to), need.at)
			finished.DependsOn = append(finished.DependsOn, need.to)
		}
		resources[d.key], needs[d.key] = &finished, d.needs
	}
	if !r.expansion.cyclic {
		r.sort(needs)
	}
	r.checkAcross()
	return resources
}

// ownersOfNames gives the keys of the resources that have each literal name.
func ownersOfNames(drafts []*draft) map[typedName][]string {
	owners := map[typedName][]string{}
	for _, d := range drafts {
		if name := d.properties.get(d.declaration.NameProperty); name != nil && name.kind == textKind {
			id := typedName{d.Type, name.text}
			owners[id] = append(owners[id], d.key)
		}
	}
	return owners
}

// checkLogicalNames refuses two resources that would be given the same derived name.
func (r *reader) checkLogicalNames() {
	taken := map[typedName]string{}
	for _, d := range r.drafts {
		id := typedName{d.Type, cmp.Or(d.Name, d.key)}
		if other, repeated := taken[id]; repeated {
			restore := r.explain(d.use.note())
			r.fail(d.at, "%s and %s have the same type and the same name, %s", named(other), named(d.key), quoted(id.name))
			restore()
		}
		taken[id] = d.key
	}
}

// findNeeds adds what the properties name to what dependsOn lists.
func (d *draft) findNeeds(owners map[typedName][]string) {
	listed := len(d.needs)
	referencesIn(d.properties, func(ref *value) { d.needs = append(d.needs, edge{ref.text, ref.at}) })
	d.needs = append(d.needs, d.rolloutNeeds()...)
	seen := map[typedName]bool{}
	mentionsIn(d.properties, blockType(d.declaration), "", func(id typedName, at position) {
		if seen[id] {
			return
		}
		seen[id] = true
		for _, owner := range owners[id] {
			if owner != d.key {
				d.needs = append(d.needs, edge{owner, at})
			}
		}
	})
	d.alsoAwaits = common(d.needs[:listed], d.needs[listed:])
	slices.SortStableFunc(d.needs, func(a, b edge) int { return strings.Compare(a.to, b.to) })
	d.needs = slices.CompactFunc(d.needs, func(a, b edge) bool { return a.to == b.to })
}

// mentionsIn visits each literal text that is declared to be the name of another object.
func mentionsIn(v *value, p *resource.Property, refersTo string, visit func(id typedName, at position)) {
	refersTo = cmp.Or(p.RefersTo, refersTo)
	switch {
	case v.kind == textKind && refersTo != "":
		visit(typedName{refersTo, v.text}, v.at)
	case v.isDeferred():
	case p.Type == resource.ObjectType:
		for _, f := range v.fields {
			mentionsIn(f.value, resource.Field(p.Fields, f.key), "", visit)
		}
	case p.Item != nil:
		for part := range v.parts() {
			mentionsIn(part, p.Item, refersTo, visit)
		}
	}
}
