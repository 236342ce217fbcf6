package importer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// survey searches the clouds, and asks nothing twice. A search that fails finds nothing, and is noted in failures.
type survey struct {
	catalog *resource.Catalog
	// kinds are those that have objects.
	kinds []resource.Kind
	at    At
	// lists are keyed by a type and a parent, and mentioned by what a mention says.
	lists     map[identity][]*object
	mentioned map[identity][]*object
	// unsearched are the types whose cloud is not set up.
	failures, unsearched causes
}

func newSurvey(catalog *resource.Catalog, at At) *survey {
	s := &survey{
		catalog: catalog, at: at, lists: map[identity][]*object{}, mentioned: map[identity][]*object{},
		failures: causes{}, unsearched: causes{},
	}
	for _, d := range catalog.Declarations() {
		if kind, _ := catalog.Kind(d.Type); !d.Virtual {
			s.kinds = append(s.kinds, kind)
		}
	}
	return s
}

// causes holds the types that each error was met with, since one lack of credentials fails them all.
type causes map[string][]string

func (c causes) add(kind resource.Kind, err error) {
	if name := kind.Declaration().Type; !slices.Contains(c[err.Error()], name) {
		c[err.Error()] = append(c[err.Error()], name)
	}
}

func (c causes) sentences(opening string) (all []string) {
	for _, cause := range slices.Sorted(maps.Keys(c)) {
		all = append(all, opening+" "+strings.Join(c[cause], ", ")+": "+strings.TrimSuffix(cause, "."))
	}
	return all
}

// region is for a message.
func (s *survey) region() string {
	if s.at[region] == "" {
		return ""
	}
	return " in " + s.at[region]
}

// locate holds later searches to the same region, so that Spot's is the one that AWS's settings gave.
func (s *survey) locate(ctx context.Context, kind resource.Kind, parent string) (whereabouts, error) {
	at := s.at.with(whereabouts{})
	if d := kind.Declaration(); d.ParentProperty != "" {
		at[d.ParentProperty] = parent
	}
	where, err := at.locate(ctx, kind)
	if err == nil {
		s.at = s.at.with(where)
	}
	return where, err
}

// find lists in one parent, or in none for a type that has none.
func (s *survey) find(ctx context.Context, kind resource.Kind, parent string, tags resource.Tags) (whereabouts, []string) {
	finder, finds := kind.(resource.Finder)
	if !finds {
		return whereabouts{}, nil
	}
	where, err := s.locate(ctx, kind, parent)
	if err != nil {
		s.unsearched.add(kind, err)
		return where, nil
	}
	ids, err := resource.Patiently(ctx, func() ([]string, error) { return finder.Find(ctx, where.Place, tags) })
	if err != nil {
		s.failures.add(kind, err)
		return where, nil
	}
	return where, slices.Compact(slices.Sorted(slices.Values(ids)))
}

// observe leaves out what a service keeps for itself.
func (s *survey) observe(ctx context.Context, kind resource.Kind, where whereabouts, q resource.Query) (objects []*object) {
	if len(q.IDs)+len(q.Names) == 0 {
		return nil
	}
	q.Place, q.Brief = where.Place, true
	found, err := resource.Patiently(ctx, func() ([]resource.Live, error) { return kind.Observe(ctx, q) })
	if err != nil {
		s.failures.add(kind, err)
		return nil
	}
	isServicesOwn := guideOf(kind).IsServicesOwn
	for _, live := range found {
		if isServicesOwn == nil || !isServicesOwn(live) {
			objects = append(objects, newObject(kind, where, live))
		}
	}
	slices.SortFunc(objects, func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.live.Name, b.live.Name), cmp.Compare(a.live.ID, b.live.ID))
	})
	return objects
}

// inside gives the objects of a kind in one parent, or all of them for a type that has none.
func (s *survey) inside(ctx context.Context, kind resource.Kind, parent string) []*object {
	key := identity{typeName: kind.Declaration().Type, parent: parent}
	if _, listed := s.lists[key]; !listed {
		where, ids := s.find(ctx, kind, parent, nil)
		s.lists[key] = s.observe(ctx, kind, where, resource.Query{IDs: ids})
	}
	return s.lists[key]
}

// parentsFor gives every parent that an object of a kind may lie in. A type without a parent has the one with no name.
func (s *survey) parentsFor(ctx context.Context, kind resource.Kind) (parents []string) {
	parentKind, isPart := s.catalog.Kind(kind.Declaration().ParentType())
	if !isPart {
		return []string{""}
	}
	for _, parent := range s.inside(ctx, parentKind, "") {
		parents = append(parents, parent.live.ID)
	}
	return parents
}

func (s *survey) tagged(ctx context.Context, kind resource.Kind, tags resource.Tags) (objects []*object) {
	if d := kind.Declaration(); d.ParentProperty != "" && d.Property("tags") == nil { // This spares a call for each parent.
		return nil
	}
	for _, parent := range s.parentsFor(ctx, kind) {
		where, ids := s.find(ctx, kind, parent, tags)
		objects = append(objects, s.observe(ctx, kind, where, resource.Query{IDs: ids})...)
	}
	return objects
}

// partsOf leaves out those that the object's own properties list.
func (s *survey) partsOf(ctx context.Context, o *object) (parts []*object) {
	for _, kind := range s.kinds {
		if d := kind.Declaration(); d.ParentType() == o.declaration().Type && d.ListedIn == "" {
			parts = append(parts, s.inside(ctx, kind, o.live.ID)...)
		}
	}
	return parts
}

// usersOf gives the objects that name one, apart from its parts and from alarms.
func (s *survey) usersOf(ctx context.Context, o *object) []*object { return s.naming(ctx, o, false) }

func (s *survey) alarmsOn(ctx context.Context, o *object) []*object { return s.naming(ctx, o, true) }

func (s *survey) naming(ctx context.Context, o *object, alarms bool) (found []*object) {
	for _, kind := range s.kinds {
		if kind.Declaration().IsAlarm != alarms || !mayName(kind, o.declaration().Type) {
			continue
		}
		for _, parent := range s.parentsFor(ctx, kind) {
			for _, other := range s.inside(ctx, kind, parent) {
				if other.names(o) {
					found = append(found, other)
				}
			}
		}
	}
	return found
}

// usedBy gives the objects that one names.
func (s *survey) usedBy(ctx context.Context, o *object) (used []*object) {
	for _, m := range o.mentions {
		for _, other := range s.candidatesFor(ctx, m) {
			if other.attributeFor(m) != "" {
				used = append(used, other)
			}
		}
	}
	return used
}

func (s *survey) candidatesFor(ctx context.Context, m mention) []*object {
	kind, known := s.catalog.Kind(m.Type)
	if !known {
		return nil
	}
	key := identity{m.Type, m.parentAs(kind.Declaration()), m.text}
	if m.Split != nil {
		_, key.id = m.Split(m.text)
	}
	if found, asked := s.mentioned[key]; asked || key.id == "" || key.parent == "" && kind.Declaration().ParentProperty != "" {
		return found
	}
	q := resource.Query{Names: []string{key.id}}
	if m.ByID {
		q = resource.Query{IDs: q.Names}
	}
	where, err := s.locate(ctx, kind, key.parent)
	if err != nil {
		s.failures.add(kind, err)
		return nil
	}
	s.mentioned[key] = s.observe(ctx, kind, where, q)
	return s.mentioned[key]
}
