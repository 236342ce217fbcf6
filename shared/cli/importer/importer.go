// Package importer writes the spec that adopts live objects. It knows kinds only through package resource,
// and only reads from the clouds. One, Related and Tagged select the objects, and Selection.Draft writes them down.
package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// Selection is the objects for one spec.
type Selection struct {
	objects []*object
	// notes say what was passed over on purpose, and gaps what could not be read.
	notes, gaps []string
}

// Read is the spec for one object, with no file beside it.
func Read(ctx context.Context, kind resource.Kind, id string, at At) (Draft, error) {
	selected, err := One(ctx, kind, id, at)
	if err != nil {
		return Draft{}, err
	}
	return selected.Draft("")
}

// One selects one object, by the id that the import option takes.
func One(ctx context.Context, kind resource.Kind, id string, at At) (Selection, error) {
	o, err := readNamed(ctx, kind, id, at, nil)
	return Selection{objects: []*object{o}}, err
}

// Related selects an object, and all that belongs with it.
func Related(ctx context.Context, catalog *resource.Catalog, kind resource.Kind, id string, at At) (Selection, error) {
	root, err := readNamed(ctx, kind, id, at, settingNames())
	if err != nil {
		return Selection{}, err
	}
	f := newFamily(newSurvey(catalog, at.with(root.where)))
	f.addCore(ctx, root, true)
	return f.complete(ctx)
}

// Tagged selects the objects that have all the tags, and all that belongs with them. If only is not nil, no other kind is searched for tags.
func Tagged(ctx context.Context, catalog *resource.Catalog, only resource.Kind, tags resource.Tags, at At) (Selection, error) {
	s := newSurvey(catalog, at)
	if err := at.fitsAny(s.kinds); err != nil {
		return Selection{}, err
	}
	kinds := s.kinds
	if only != nil {
		if _, finds := only.(resource.Finder); !finds {
			return Selection{}, &UsageError{fmt.Sprintf("a %s has no tags", only.Declaration().Type)}
		}
		kinds = []resource.Kind{only}
	}
	f := newFamily(s)
	for _, kind := range kinds {
		for _, o := range s.tagged(ctx, kind, tags) {
			f.addCore(ctx, o, false)
		}
	}
	selected, err := f.complete(ctx)
	selected.notes = append(s.unsearched.sentences("Did not search for"), selected.notes...)
	if err == nil && len(selected.objects) == 0 {
		err = errors.New(strings.Join(slices.Concat([]string{"nothing" + s.region() + " has those tags"}, selected.notes, selected.gaps), "\n"))
	}
	return selected, err
}

// readNamed reads the object that was asked for. The others are names that at may have for objects of other types.
func readNamed(ctx context.Context, kind resource.Kind, id string, at At, others []string) (*object, error) {
	d := kind.Declaration()
	if d.Virtual {
		return nil, fmt.Errorf("a %s cannot be imported, since its cloud keeps no object for it: declare it, and nothing is deployed that is there already", d.Type)
	}
	if strings.TrimSpace(id) == "" {
		return nil, &UsageError{"the id is empty. " + d.IDHelp}
	}
	where, err := at.locate(ctx, kind)
	if err == nil {
		err = at.within("a "+d.Type, append(where.names, others...))
	}
	if err != nil {
		return nil, err
	}
	return readExactly(ctx, kind, where, id)
}

func readExactly(ctx context.Context, kind resource.Kind, where whereabouts, id string) (*object, error) {
	d, place := kind.Declaration(), where.Place
	found, err := resource.Patiently(ctx, func() ([]resource.Live, error) {
		return kind.Observe(ctx, resource.Query{Place: place, IDs: []string{id}, Exact: true})
	})
	if err != nil {
		return nil, fmt.Errorf("reading %q in %s: %w", id, place, err)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no %s %q in %s. The id to give: %s", d.Type, id, place, d.IDHelp)
	}
	switch live := found[0]; {
	case live.Region != "" && place.Region != "" && live.Region != place.Region:
		return nil, fmt.Errorf("%q is not in %s: add --at %s=%s", id, place.Region, region, live.Region)
	case live.Busy:
		return nil, fmt.Errorf("%q is being changed: import it once that has ended", id)
	default:
		o := newObject(kind, where, live)
		o.exact = true
		return o, nil
	}
}
