package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// observer reads the clouds in batches, and remembers the answers for one pass.
// Ask with wantID and wantName, fetch, and then read with byID and byName.
type observer struct {
	caller  *caller
	catalog *resource.Catalog
	sites   map[siteKey]*site
	asked   []*site
}

type siteKey struct {
	typeName string
	place    resource.Place
}

// site is what is known of one type in one place.
type site struct {
	siteKey
	ids     map[string]*resource.Live // nil for an object that does not exist
	names   map[string][]resource.Live
	pending resource.Query
	queued  bool
	err     error // of the last fetch
}

func newObserver(caller *caller, catalog *resource.Catalog) *observer {
	return &observer{caller: caller, catalog: catalog, sites: map[siteKey]*site{}}
}

func (o *observer) site(a state.Address) *site {
	key := siteKey{a.Type, a.Place}
	if o.sites[key] == nil {
		o.sites[key] = &site{siteKey: key, ids: map[string]*resource.Live{}, names: map[string][]resource.Live{}}
	}
	return o.sites[key]
}

func (o *observer) wantID(a state.Address, id string) {
	s := o.site(a)
	if _, known := s.ids[id]; !known && id != "" {
		s.pending.IDs = append(s.pending.IDs, id)
		o.queue(s)
	}
}

func (o *observer) wantName(a state.Address) {
	s := o.site(a)
	if _, known := s.names[a.Name]; !known {
		s.pending.Names = append(s.pending.Names, a.Name)
		o.queue(s)
	}
}

func (o *observer) queue(s *site) {
	if !s.queued {
		s.queued = true
		o.asked = append(o.asked, s)
	}
}

func (o *observer) fetch(ctx context.Context) {
	sideBySide(o.asked, func(_ int, s *site) {
		q := resource.Query{Place: s.place, IDs: distinct(s.pending.IDs), Names: distinct(s.pending.Names)}
		s.pending, s.queued = resource.Query{}, false
		if s.err == nil { // A site that has failed in this pass is not asked again.
			s.err = o.fetchSite(ctx, s, q)
		}
	})
	o.asked = nil
}

func (o *observer) fetchSite(ctx context.Context, s *site, q resource.Query) error {
	found, err := o.observe(ctx, s, q)
	if err != nil {
		return err
	}
	for _, name := range q.Names {
		s.names[name] = nil
	}
	for _, live := range found {
		s.ids[live.ID] = &live
		if _, asked := slices.BinarySearch(q.Names, live.Name); asked {
			s.names[live.Name] = append(s.names[live.Name], live)
		}
	}
	for _, id := range q.IDs {
		if s.ids[id] != nil {
			continue
		}
		if len(q.IDs)+len(q.Names) == 1 {
			s.ids[id] = nil
		} else if err := o.fetchSite(ctx, s, resource.Query{Place: q.Place, IDs: []string{id}}); err != nil {
			return err // Taking a list that was cut short for "gone" would make a duplicate.
		}
	}
	return nil
}

func (o *observer) observe(ctx context.Context, s *site, q resource.Query) (found []resource.Live, err error) {
	kind, err := kindOf(o.catalog, s.typeName)
	if err != nil {
		return nil, err
	}
	err = o.caller.call(ctx, s.place, func(ctx context.Context) error {
		found, err = kind.Observe(ctx, q)
		return err
	})
	return found, err
}

func (o *observer) byID(a state.Address, id string) (*resource.Live, error) {
	s := o.site(a)
	if live, known := s.ids[id]; known || id == "" {
		return live, nil
	}
	return nil, s.err
}

func (o *observer) byName(a state.Address) ([]resource.Live, error) {
	s := o.site(a)
	if lives, known := s.names[a.Name]; known {
		return lives, nil
	}
	return nil, s.err
}

// forget drops what a write to the record's object has outdated.
func (o *observer) forget(r *state.Record) {
	s := o.site(r.Address)
	delete(s.ids, r.ID)
	delete(s.names, r.Name)
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func kindOf(catalog *resource.Catalog, typeName string) (resource.Kind, error) {
	kind, ok := catalog.Kind(typeName)
	if !ok {
		return nil, resource.Refuse(fmt.Errorf("this release does not know the type %q", typeName))
	}
	return kind, nil
}
